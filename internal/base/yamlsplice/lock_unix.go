//go:build unix

package yamlsplice

import (
	"os"
	"syscall"
)

// lock keeps other runs from replacing a file of the directory between a comparison and a write.
// On a file system without locks, the comparison stands alone.
func lock(dir string) (unlock func()) {
	handle, err := os.Open(dir)
	if err != nil {
		return func() {}
	}
	_ = syscall.Flock(int(handle.Fd()), syscall.LOCK_EX)
	return func() { _ = handle.Close() }
}
