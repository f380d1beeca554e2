package manifest

import (
	"runtime"
	"sync"
	"sync/atomic"
)

// InParallel returns work's result for each item, in their order. A panic reaches the caller.
func InParallel[Item, Result any](items []Item, work func(Item) Result) []Result {
	results := make([]Result, len(items))
	if len(items) == 1 {
		results[0] = work(items[0])
		return results
	}
	var next atomic.Int64
	var failure atomic.Pointer[any]
	var workers sync.WaitGroup
	for range min(len(items), runtime.GOMAXPROCS(0)) {
		workers.Add(1)
		go func() {
			defer workers.Done()
			defer func() {
				if cause := recover(); cause != nil {
					failure.Store(&cause)
				}
			}()
			for i := next.Add(1) - 1; i < int64(len(items)); i = next.Add(1) - 1 {
				results[i] = work(items[i])
			}
		}()
	}
	if workers.Wait(); failure.Load() != nil {
		panic(*failure.Load())
	}
	return results
}
