package bounded

import (
	"context"
	"fmt"
	"os"
	"time"
)

// guard watches a worker from outside, until the context ends or the worker is well past a limit.
// The worker's own watch is exact, but Go halts it for each collection, and a collection waits for a long copy to end.
func guard(ctx context.Context, pid int, limits Limits) error {
	// The margins are for what the limits do not count: the start of the process, its code and its garbage.
	const timeToStart, memoryFactor = 5 * time.Second, 2
	timeout, poll := time.NewTimer(limits.Time+timeToStart), time.NewTicker(10*time.Millisecond)
	defer timeout.Stop()
	defer poll.Stop()
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-timeout.C:
			return &LimitError{limits.Time.String()}
		case <-poll.C:
			if residentMiB(pid) > memoryFactor*limits.MemoryMiB {
				return &LimitError{limits.memory()}
			}
		}
	}
}

// residentMiB is a process's memory as Linux tells it. It is 0 on other systems, and once the process has ended.
func residentMiB(pid int) uint64 {
	var size, residentPages uint64
	text, _ := os.ReadFile(fmt.Sprintf("/proc/%d/statm", pid))
	_, _ = fmt.Sscan(string(text), &size, &residentPages)
	return residentPages * uint64(os.Getpagesize()) >> 20
}
