package bounded_test

import (
	"context"
	"errors"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/vks-cmp/vks-cmp/internal/base/bounded"
	. "github.com/vks-cmp/vks-cmp/internal/testkit"
)

var (
	task        *bounded.Task[string, int]
	unstartable *bounded.Task[int, int]
)

func init() {
	task = bounded.Define("test", func(kind string) int {
		if kind == "waits" {
			time.Sleep(time.Second)
			return 1
		}
		var kept []string
		for kind != "ends" {
			if kind == "grows" {
				kept = append(kept, strings.Repeat("x", 1<<20))
			}
		}
		return len(kept) + 1
	})
	if os.Getenv("VKS_CMP_WORKER") == "unstartable" {
		os.Exit(3)
	}
	unstartable = bounded.Define("unstartable", func(input int) int { return input })
}

func TestARunPastALimitIsStoppedAndTheNextOneWorks(t *testing.T) {
	t.Parallel()
	_, err := task.Run(t.Context(), "spins", bounded.Limits{Time: 50 * time.Millisecond, MemoryMiB: 64})
	Fails(t, err, "the limit of 50ms of processor time")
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

func TestAWorkerThatFailsToStartIsNotSaidToHavePassedALimit(t *testing.T) {
	t.Parallel()
	_, err := unstartable.Run(t.Context(), 0, bounded.Limits{Time: time.Minute, MemoryMiB: 64})
	Fails(t, err, "could not run, because its process did not start: exit status 3")
	unfinished := new(bounded.UnfinishedError)
	Equal(t, errors.As(err, &unfinished), true)
	Equal(t, unfinished.IsPastLimit, false)
}

// A busy machine makes a worker wait in the same way.
func TestTimeWithoutAProcessorDoesNotCount(t *testing.T) {
	t.Parallel()
	result, err := task.Run(t.Context(), "waits", bounded.Limits{Time: 500 * time.Millisecond, MemoryMiB: 64})
	Must(t, err)
	Equal(t, result, 1)
}
