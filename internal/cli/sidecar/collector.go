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

// limitMemory ends that trade at a size that any CI runner has. A larger heap may double, as at Go's default.
// It runs again after each collection.
func limitMemory(struct{}) {
	const small = 416 << 20
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	debug.SetMemoryLimit(max(small, 2*int64(live[0].Value.Uint64())))
	runtime.AddCleanup(new(*int), limitMemory, struct{}{})
}
