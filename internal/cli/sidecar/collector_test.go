package sidecar

import (
	"runtime"
	"runtime/metrics"
	"testing"
	"time"
)

// A limit that stayed at the late start would have a large fleet collect garbage all the time.
func TestALateStartEndsWithTheFirstCollection(t *testing.T) {
	t.Setenv("GOGC", "")
	t.Setenv("GOMEMLIMIT", "")
	tuneCollector(CollectLate)

	settings := []metrics.Sample{{Name: "/gc/gogc:percent"}, {Name: "/gc/gomemlimit:bytes"}}
	// The runtime calls a cleanup some time after the collection.
	for range 1000 {
		runtime.GC()
		metrics.Read(settings)
		if settings[0].Value.Uint64() == 250 && settings[1].Value.Uint64() > lateStart {
			return
		}
		time.Sleep(10 * time.Millisecond)
	}
	t.Errorf("GOGC stays at %d, and the limit at %d bytes", settings[0].Value.Uint64(), settings[1].Value.Uint64())
}

func TestMemoryLimitLeavesRoomForTheHeapToDouble(t *testing.T) {
	t.Parallel()
	const mib = 1 << 20
	for liveMiB, wantMiB := range map[int64]int64{0: 416, 208: 416, 209: 2048, 1024: 2048, 3000: 6000} {
		if gotMiB := memoryLimit(liveMiB*mib) / mib; gotMiB != wantMiB {
			t.Errorf("with %d MiB in use the limit is %d MiB, want %d", liveMiB, gotMiB, wantMiB)
		}
	}
}
