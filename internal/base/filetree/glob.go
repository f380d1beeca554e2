package filetree

import (
	"errors"
	"io/fs"
	"path"
	"time"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/vks-cmp/vks-cmp/internal/base/globs"
)

// Glob returns the paths that match this one, in which * and ? stay within a directory, and ** and braces work.
// A directory that cannot be listed is an error, since a match may be in it.
func (p Path) Glob() ([]Path, error) {
	if err := globs.Check(p.name); err != nil {
		return nil, p.fault(err)
	}
	names, err := doublestar.Glob(asFS{p.Root()}, p.name, doublestar.WithFailOnIOErrors())
	if errors.Is(err, doublestar.ErrBadPattern) {
		err = p.fault(err)
	}
	matches := make([]Path, len(names))
	for i, name := range names {
		matches[i] = p.at(name)
	}
	return matches, err
}

// asFS is as much of a file system as a glob asks for.
type asFS struct{ root Path }

func (asFS) Open(string) (fs.File, error) { return nil, errors.ErrUnsupported }

func (f asFS) Stat(name string) (fs.FileInfo, error) {
	p := f.root.at(path.Clean(name))
	kind := p.Kind()
	if kind == Absent {
		return nil, fs.ErrNotExist
	}
	if kind == Unavailable && p.IsLink() {
		// It matches as a file, and is refused by name when it is read.
		kind = File
	}
	return fileInfo{p.Base(), kind}, nil
}

func (f asFS) ReadDir(name string) ([]fs.DirEntry, error) {
	entries, err := f.root.at(path.Clean(name)).List()
	listing := make([]fs.DirEntry, len(entries))
	for i, entry := range entries {
		listing[i] = fs.FileInfoToDirEntry(fileInfo{entry.Base(), entry.Kind})
	}
	return listing, err
}

type fileInfo struct {
	name string
	kind Kind
}

func (i fileInfo) Name() string     { return i.name }
func (fileInfo) Size() int64        { return 0 }
func (fileInfo) ModTime() time.Time { return time.Time{} }
func (i fileInfo) IsDir() bool      { return i.Mode().IsDir() }
func (fileInfo) Sys() any           { return nil }

func (i fileInfo) Mode() fs.FileMode {
	switch i.kind {
	case Dir, Unavailable:
		return fs.ModeDir
	case Link:
		return fs.ModeSymlink
	}
	return 0
}
