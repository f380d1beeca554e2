//go:build unix

package testkit

import (
	"runtime"
	"syscall"
)

// PeakMiB is the ended command's peak memory. On Linux it is never below that of the process which started it.
func (p *Process) PeakMiB() float64 {
	usage, _ := p.ProcessState.SysUsage().(*syscall.Rusage)
	if runtime.GOOS == "darwin" {
		return float64(usage.Maxrss) / (1 << 20)
	}
	return float64(usage.Maxrss) / (1 << 10)
}
