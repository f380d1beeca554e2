//go:build unix

package safefile

import (
	"fmt"
	"io/fs"
	"os"
	"syscall"
)

// copyOwner keeps a run as root, as in a container over a mounted clone, from taking a file from its owner.
func copyOwner(file *os.File, original fs.FileInfo) error {
	info, err := file.Stat()
	if err != nil {
		return err
	}
	have, _ := info.Sys().(*syscall.Stat_t)
	want, _ := original.Sys().(*syscall.Stat_t)
	if have.Uid == want.Uid && have.Gid == want.Gid {
		return nil
	}
	// A user may own a file of a group to which they cannot give a new one.
	if file.Chown(int(want.Uid), int(want.Gid)) != nil && have.Uid != want.Uid {
		return fmt.Errorf("it belongs to user %d, who would lose it; run vks-cmp as that user", want.Uid)
	}
	return nil
}
