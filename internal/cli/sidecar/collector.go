package sidecar

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// tuneCollector trades memory for time while the heap is small: at Go's default, a sixth of a run goes into collecting it.
func tuneCollector() {
	if os.Getenv("GOGC")+os.Getenv("GOMEMLIMIT") == "" {
		debug.SetGCPercent(250)
		limitMemory(struct{}{})
	}
}

// limitMemory runs again after each collection, since the right limit depends on what is in use.
func limitMemory(struct{}) {
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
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
