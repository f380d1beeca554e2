//go:build !unix

package safefile

import (
	"io/fs"
	"os"
)

// copyOwner has nothing to do on Windows, where a new file inherits its directory's access rights.
func copyOwner(*os.File, fs.FileInfo) error { return nil }
