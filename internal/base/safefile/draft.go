package safefile

import (
	"bytes"
	"cmp"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
)

// draft is a file's new content, on disk beside it and not yet in its place.
type draft struct {
	Change
	// target is the path with its symlinks followed, and temporary the draft's own.
	target, temporary string
}

// draftName is the pattern of a draft's. Argo CD would render a leftover whose name ended in .yaml.
const draftName = ".vks-cmp-*.tmp"

// clearOldDrafts removes what a killed run has left in the repositories of these files. The caller holds the lock.
func clearOldDrafts(changes []Change) {
	roots := map[string]bool{}
	for _, change := range changes {
		dir := filepath.Dir(change.Path)
		root := workTreeOf(dir)
		roots[cmp.Or(root, dir)] = root != ""
	}
	for root, isWorkTree := range roots {
		_ = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
			if err != nil || path == root {
				return nil //nolint:nilerr // A directory that cannot be read does not keep the edit from being written.
			}
			if isPassedOver := entry.Name() == ".git" || !isWorkTree; entry.IsDir() && isPassedOver {
				return filepath.SkipDir
			}
			if isDraft, _ := filepath.Match(draftName, entry.Name()); isDraft && !entry.IsDir() {
				_ = os.Remove(path)
			}
			return nil
		})
	}
}

func (d *draft) prepare() error {
	d.Path = filepath.Clean(d.Path)
	if err := refuseHeldLink(d.Path); err != nil {
		return err
	}
	original, err := d.findOriginal()
	if err == nil && d.New != nil {
		err = d.writeTemporary(original)
	}
	return manifest.FileError(d.Path, err)
}

// findOriginal checks that the file is as it was read. It returns nil for a file that is to be created.
func (d *draft) findOriginal() (_ fs.FileInfo, err error) {
	if d.Old == nil {
		if _, err := os.Lstat(d.Path); err == nil {
			return nil, ErrChanged
		}
		d.target = d.Path
		return nil, os.MkdirAll(filepath.Dir(d.Path), 0o755)
	}
	if d.target, err = filepath.EvalSymlinks(d.Path); err != nil {
		return nil, err
	}
	current, err := os.ReadFile(d.target)
	if err != nil {
		return nil, err
	}
	if !bytes.Equal(current, d.Old) {
		return nil, ErrChanged
	}
	return os.Stat(d.target)
}

func (d *draft) writeTemporary(original fs.FileInfo) error {
	file, err := os.CreateTemp(filepath.Dir(d.target), draftName)
	if err != nil {
		return err
	}
	d.temporary = file.Name()
	_, err = file.Write(d.New)
	mode := fs.FileMode(0o644)
	if original != nil {
		mode = original.Mode()
		err = cmp.Or(err, copyOwner(file, original))
	}
	return cmp.Or(err, file.Chmod(mode), file.Sync(), file.Close())
}

func (d *draft) commit() error {
	if d.New == nil {
		return manifest.FileError(d.Path, os.Remove(d.Path))
	}
	if err := os.Rename(d.temporary, d.target); err != nil {
		return manifest.FileError(d.Path, err)
	}
	d.temporary = ""
	return nil
}

func (d *draft) discard() {
	if d.temporary != "" {
		_ = os.Remove(d.temporary)
	}
}
