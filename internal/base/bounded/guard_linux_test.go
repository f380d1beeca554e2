package bounded_test

import (
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/vks-cmp/vks-cmp/internal/base/bounded"
	. "github.com/vks-cmp/vks-cmp/internal/testkit"
)

var (
	repeating *bounded.Task[int, int]
	frozen    *bounded.Task[int, error]
)

func init() {
	repeating = bounded.Define("repeating", func(count int) int { return len(strings.Repeat("x", count)) })
	frozen = bounded.Define("frozen", func(int) error { return syscall.Kill(os.Getpid(), syscall.SIGSTOP) })
}

func TestOneHugeTextIsStoppedBeforeItFillsTheMemory(t *testing.T) {
	t.Parallel()
	const textMiB = 4096
	// The worker's own watch sometimes comes first.
	for range 5 {
		_, err := repeating.Run(t.Context(), textMiB<<20, bounded.Limits{Time: time.Minute, MemoryMiB: 64})
		Fails(t, err, "the limit of 64 MiB")
	}
	var workers syscall.Rusage
	Must(t, syscall.Getrusage(syscall.RUSAGE_CHILDREN, &workers))
	if peakMiB := workers.Maxrss >> 10; peakMiB > textMiB/2 {
		t.Errorf("a worker took %d MiB", peakMiB)
	}
}

func TestAWorkerThatCannotWatchItselfIsStopped(t *testing.T) {
	t.Parallel()
	_, err := frozen.Run(t.Context(), 0, bounded.Limits{Time: time.Millisecond, MemoryMiB: 64})
	Fails(t, err, "gave no answer in 5.06s")
}

func TestTheGuardMeasuresItsOwnWorker(t *testing.T) {
	t.Parallel()
	// Any Go program is larger than this limit allows, and a frozen one cannot say so itself.
	_, err := frozen.Run(t.Context(), 0, bounded.Limits{Time: 10 * time.Second, MemoryMiB: 1})
	Fails(t, err, "the limit of 1 MiB")
}

// A sandbox may number its processes anew and keep the host's /proc, where the worker's number is then another's.
func TestTheGuardMeasuresItsOwnWorkerInAProcessNamespace(t *testing.T) {
	t.Parallel()
	var output strings.Builder
	inner := exec.CommandContext(t.Context(), os.Args[0], "-test.v", "-test.run=^TestTheGuardMeasuresItsOwnWorker$")
	inner.Stdout, inner.Stderr = &output, &output
	inner.SysProcAttr = &syscall.SysProcAttr{Cloneflags: syscall.CLONE_NEWPID}
	if os.Getuid() != 0 {
		inner.SysProcAttr.Cloneflags |= syscall.CLONE_NEWUSER
	}
	if err := inner.Start(); err != nil {
		t.Skipf("this system allows no process namespace: %v", err)
	}
	if err := inner.Wait(); err != nil || !strings.Contains(output.String(), "--- PASS") {
		t.Errorf("the test in the namespace ended with %v:\n%s", err, &output)
	}
}
