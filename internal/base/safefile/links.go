package safefile

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
)

// heldLink returns the first symlink on the way to a file that stands in a Git work tree, or "".
// Whoever wrote that repository chose where it leads. Any other link is the user's own, such as /dev/stdout.
func heldLink(path string) string {
	path = filepath.Clean(path)
	parent := filepath.Dir(path)
	if parent == path {
		return ""
	}
	if link := heldLink(parent); link != "" {
		return link
	}
	if info, err := os.Lstat(path); err == nil && info.Mode()&fs.ModeSymlink != 0 && workTreeOf(parent) != "" {
		return path
	}
	return ""
}

func refuseHeldLink(path string) error {
	if link := heldLink(path); link != "" {
		return fmt.Errorf("%s is a symlink in a repository, and no write follows one; remove it, or give the real path", link)
	}
	return nil
}

// workTreeOf returns the real path of the Git work tree that holds a directory, or "".
func workTreeOf(dir string) string {
	absolute, _ := filepath.Abs(dir)
	dir, err := filepath.EvalSymlinks(absolute)
	for ; err == nil; dir = filepath.Dir(dir) {
		if _, err := os.Lstat(filepath.Join(dir, ".git")); err == nil {
			return dir
		}
		if filepath.Dir(dir) == dir {
			break
		}
	}
	return ""
}

// WriteReport writes a file of output, which may be a pipe. A link of a repository on the way to it is removed,
// since a later step of a CI job would otherwise read what the link's author has put at its end.
func WriteReport(path, text string) error {
	if link := heldLink(path); link != "" {
		if err := os.Remove(link); err != nil {
			return manifest.FileError(link, err)
		}
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return manifest.FileError(path, err)
	}
	return manifest.FileError(path, os.WriteFile(filepath.Clean(path), []byte(text), 0o644))
}

// IsStream reports whether a path is the user's own pipe or device, on which a second write does not replace the first.
func IsStream(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && heldLink(path) == "" && !info.Mode().IsRegular() && !info.IsDir()
}
