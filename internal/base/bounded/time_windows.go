package bounded

import (
	"syscall"
	"time"
)

// processorTime is what this process has used so far.
func processorTime() time.Duration {
	var creation, exit, kernel, user syscall.Filetime
	// Neither call fails for the current process.
	self, _ := syscall.GetCurrentProcess()
	_ = syscall.GetProcessTimes(self, &creation, &exit, &kernel, &user)
	return durationOf(kernel) + durationOf(user)
}

func durationOf(ticks syscall.Filetime) time.Duration {
	const tick = 100 * time.Nanosecond
	return time.Duration(int64(ticks.HighDateTime)<<32+int64(ticks.LowDateTime)) * tick
}
