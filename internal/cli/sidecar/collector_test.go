package sidecar

import "testing"

func TestMemoryLimitLeavesRoomForTheHeapToDouble(t *testing.T) {
	t.Parallel()
	const mib = 1 << 20
	for liveMiB, wantMiB := range map[int64]int64{0: 416, 208: 416, 209: 2048, 1024: 2048, 3000: 6000} {
		if gotMiB := memoryLimit(liveMiB*mib) / mib; gotMiB != wantMiB {
			t.Errorf("with %d MiB in use the limit is %d MiB, want %d", liveMiB, gotMiB, wantMiB)
		}
	}
}
