package bounded

import (
	"context"
	"fmt"
	"os"
	"time"
)

// guard watches a worker from outside, until the context ends or the worker is well past a limit.
// The worker also watches itself, but Go halts all its goroutines for a collection, which waits for a long copy to end.
func guard(ctx context.Context, memoryFile string, limits Limits) error {
	// The margins are for what the limits do not count: sending the input and output, and the worker's code and garbage.
	const timeToSend, memoryFactor = 5 * time.Second, 2
	// The clock only ends a worker that is frozen. One that gets a sixtieth of a core still reaches its own limit first.
	const slowestMachine = 60
	patience := slowestMachine*limits.Time + timeToSend
	timeout, poll := time.NewTimer(patience), time.NewTicker(10*time.Millisecond)
	defer timeout.Stop()
	defer poll.Stop()
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-timeout.C:
			return &UnfinishedError{cause: "gave no answer in " + patience.String() + ", so this machine may be overloaded"}
		case <-poll.C:
			if residentMiB(memoryFile) > memoryFactor*limits.MemoryMiB {
				return PastLimit(limits.memory())
			}
		}
	}
}

// residentMiB is a process's memory as Linux tells it. It is 0 on other systems, and once the process has ended.
func residentMiB(memoryFile string) uint64 {
	var size, residentPages uint64
	text, _ := os.ReadFile(memoryFile)
	_, _ = fmt.Sscan(string(text), &size, &residentPages)
	return residentPages * uint64(os.Getpagesize()) >> 20
}
