package sidecar

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// CollectorStart says when a program begins to collect garbage.
type CollectorStart int

const (
	// CollectEarly is for the sidecar, of which many run at once within one container's memory.
	CollectEarly CollectorStart = iota
	// CollectLate waits until the process takes lateStart bytes, which it never does for a small fleet.
	CollectLate
)

const lateStart = 160 << 20

// tuneCollector trades memory for time while the heap is small: at Go's default, a sixth of a run goes into collecting it.
func tuneCollector(start CollectorStart) {
	if os.Getenv("GOGC")+os.Getenv("GOMEMLIMIT") != "" {
		return
	}
	if start == CollectEarly {
		limitMemory(struct{}{})
		return
	}
	debug.SetGCPercent(-1)
	debug.SetMemoryLimit(lateStart)
	runtime.AddCleanup(new(*int), limitMemory, struct{}{})
}

// limitMemory runs again after each collection, since the right limit depends on what is in use.
func limitMemory(struct{}) {
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	debug.SetGCPercent(250)
	debug.SetMemoryLimit(memoryLimit(int64(live[0].Value.Uint64())))
	runtime.AddCleanup(new(*int), limitMemory, struct{}{})
}

// memoryLimit is the size at which that trade ends, for so many bytes in use.
// A limit below twice what is in use would have the collector run nearly all the time, so it is raised then.
func memoryLimit(live int64) int64 {
	const small, large = 416 << 20, 2 << 30
	if 2*live <= small {
		return small
	}
	return max(large, 2*live)
}
