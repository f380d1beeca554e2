// Package parallel runs one piece of work for each item of a list, on every core.
package parallel

import (
	"errors"
	"runtime"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
)

// Map returns work's result for each item, in the order of the items. A panic in work reaches the caller.
func Map[Item, Result any](items []Item, work func(Item) Result) []Result {
	results := make([]Result, len(items))
	if len(items) == 1 {
		results[0] = work(items[0])
		return results
	}
	var group errgroup.Group
	var next atomic.Int64
	for range min(len(items), runtime.GOMAXPROCS(0)) {
		group.Go(func() (err error) {
			defer func() {
				if cause := recover(); cause != nil {
					err = panicked{cause}
				}
			}()
			for i := next.Add(1) - 1; i < int64(len(items)); i = next.Add(1) - 1 {
				results[i] = work(items[i])
			}
			return nil
		})
	}
	if failure := (panicked{}); errors.As(group.Wait(), &failure) {
		panic(failure.cause)
	}
	return results
}

// panicked carries a worker's panic to the goroutine that can report it.
type panicked struct{ cause any }

func (panicked) Error() string { return "a worker panicked" }

// TryMap is Map for work that can fail. It returns the error of the first item that has one,
// so that the same input always gives the same message.
func TryMap[Item, Result any](items []Item, work func(Item) (Result, error)) ([]Result, error) {
	type attempt struct {
		result Result
		err    error
	}
	attempts := Map(items, func(item Item) attempt {
		result, err := work(item)
		return attempt{result, err}
	})
	results := make([]Result, len(items))
	for i, one := range attempts {
		if one.err != nil {
			return nil, one.err
		}
		results[i] = one.result
	}
	return results, nil
}
