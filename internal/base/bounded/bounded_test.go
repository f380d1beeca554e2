package bounded_test

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/vks-cmp/vks-cmp/internal/base/bounded"
	. "github.com/vks-cmp/vks-cmp/internal/testkit"
)

var task *bounded.Task[string, int]

func init() {
	task = bounded.Define("test", func(kind string) int {
		var kept []string
		for kind != "ends" {
			if kind == "grows" {
				kept = append(kept, strings.Repeat("x", 1<<20))
			}
		}
		return len(kept) + 1
	})
}

func TestARunPastALimitIsStoppedAndTheNextOneWorks(t *testing.T) {
	t.Parallel()
	_, err := task.Run(t.Context(), "spins", bounded.Limits{Time: 50 * time.Millisecond, MemoryMiB: 64})
	Fails(t, err, "the limit of 50ms")
	generous := bounded.Limits{Time: time.Minute, MemoryMiB: 64}
	_, err = task.Run(t.Context(), "grows", generous)
	Fails(t, err, "the limit of 64 MiB")
	for range 3 {
		result, err := task.Run(t.Context(), "ends", generous)
		Must(t, err)
		Equal(t, result, 1)
	}
}

func TestACancelledRunEnds(t *testing.T) {
	t.Parallel()
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	_, err := task.Run(ctx, "spins", bounded.Limits{Time: time.Hour, MemoryMiB: 64})
	Equal(t, errors.Is(err, context.DeadlineExceeded), true)
}
