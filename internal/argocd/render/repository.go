package render

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
)

// repository is the tree that a source may read, and what a copy of it must hold.
type repository struct {
	// root and dir, the source's directory, are absolute and free of symlinks.
	root, dir string
	// name is dir as messages spell it.
	name string
	// unbounded is set outside any repository, where root grows to hold what a relative path names.
	unbounded bool
	// isClone is set for a remote base, which stands in the scratch space already.
	isClone bool
	// edits replace the contents of the files at these real paths.
	edits map[string][]byte
	store *manifest.Store
	// ignored are the real paths that Git ignores.
	ignored map[string]bool
	// reached are the paths that the source refers to, as it spells them.
	reached []string
	// lenders are the roots of the other checkouts from which values were borrowed.
	lenders []string
	// rewrites replace files in the copy alone.
	rewrites map[string][]byte
}

func openRepository(request Request) (*repository, error) {
	dir, err := RealPath(request.Dir)
	if err != nil {
		return nil, manifest.FileError(request.Dir, err)
	}
	r := &repository{
		root:      dir,
		dir:       dir,
		name:      request.Dir,
		unbounded: request.Root == "",
		edits:     request.Edits,
		store:     request.Store,
		ignored:   request.Ignored,
		rewrites:  map[string][]byte{},
	}
	if !r.unbounded {
		if r.root, err = RealPath(request.Root); err != nil {
			return nil, manifest.FileError(request.Root, err)
		}
	}
	_, err = r.reach(dir)
	return r, err
}

// display spells an absolute path the way that the user spelled the source's directory.
func (r *repository) display(path string) string {
	isLent := !r.unbounded && !Within(r.root, path) && r.isLent(path)
	if relative, err := filepath.Rel(r.dir, path); err == nil && !isLent {
		return filepath.Join(r.name, relative)
	}
	return path
}

// resolve returns the real path of what a file in the real directory from refers to. It need not exist.
func (r *repository) resolve(from, reference string) (string, error) {
	if filepath.IsAbs(reference) || strings.HasPrefix(reference, "/") {
		return "", leadsOut(reference)
	}
	for {
		// A path that leaves and comes back would leave the copy too.
		relative, _ := filepath.Rel(r.root, from)
		if filepath.IsLocal(filepath.Join(relative, reference)) {
			return r.reach(filepath.Join(from, reference))
		}
		if !r.unbounded || filepath.Dir(r.root) == r.root {
			return "", leadsOut(r.display(filepath.Join(from, reference)))
		}
		r.root = filepath.Dir(r.root)
	}
}

// reach returns the real path of an absolute one, and has it copied with the source.
func (r *repository) reach(path string) (string, error) {
	target, err := r.confine(path)
	if err == nil {
		r.reached = append(r.reached, path)
	}
	return target, err
}

// confine returns the real path of an absolute one, which need not exist and may not leave the repository.
func (r *repository) confine(path string) (string, error) {
	target := resolveExisting(path)
	if !isContent(r.root, path) || !isContent(r.root, target) {
		return "", leadsOut(r.display(path))
	}
	return target, nil
}

// resolveExisting follows the symlinks in as much of a path as exists.
func resolveExisting(path string) string {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		return target
	}
	if parent := filepath.Dir(path); parent != path {
		return filepath.Join(resolveExisting(parent), filepath.Base(path))
	}
	return path
}

// isIgnored reports whether Git ignores a real path. A chart's downloaded dependencies still count, as Argo CD would fetch the
// same.
func (r *repository) isIgnored(path string) bool {
	if len(r.ignored) == 0 || strings.HasSuffix(path, ".tgz") {
		return false
	}
	for ; path != r.root && Within(r.root, path); path = filepath.Dir(path) {
		if r.ignored[path] {
			return true
		}
	}
	return false
}

func (r *repository) isLent(path string) bool {
	return slices.ContainsFunc(r.lenders, func(root string) bool { return Within(root, path) })
}

// borrow returns the real path of a file in the checkout of a source that lends values.
func (r *repository) borrow(root, reference string) (string, error) {
	lender, err := openRepository(Request{Dir: root, Root: root})
	if err != nil {
		return "", err
	}
	r.lenders = append(r.lenders, lender.root)
	return lender.resolve(lender.root, reference)
}

// stat checks that a confined path is a file that can be read to its end.
func (r *repository) stat(path string) (fs.FileInfo, error) {
	if r.isIgnored(path) {
		return nil, &manifest.Error{File: r.display(path), Message: "Git ignores this file, so Argo CD does not get it"}
	}
	info, err := os.Stat(path)
	if err != nil {
		return nil, manifest.FileError(r.display(path), err)
	}
	if !info.Mode().IsRegular() {
		return nil, &manifest.Error{File: r.display(path), Message: "not a regular file"}
	}
	return info, nil
}

// read returns a confined file, as edited.
func (r *repository) read(path string) ([]byte, error) {
	if len(r.edits) > 0 {
		if data, edited := r.edits[resolveExisting(path)]; edited {
			return data, nil
		}
	}
	data, err := manifest.ReadFileAs(r.display(path), path, manifest.MaxManifestBytes)
	return data, errors.Join(err, manifest.CheckNotLFS(r.display(path), data))
}

// readRegular is read for a path that stat has not seen. Opening a pipe would never return.
func (r *repository) readRegular(path string) ([]byte, error) {
	if _, err := r.stat(path); err != nil {
		return nil, err
	}
	return r.read(path)
}

// load parses a confined file, as edited.
func (r *repository) load(path string) (*manifest.File, error) {
	data, err := r.readRegular(path)
	if err != nil {
		return nil, err
	}
	return r.store.Parse(manifest.NewContent(r.display(path), data))
}

// files is the repository for a glob, which lists no directory outside it.
func (r *repository) files() fs.FS { return confinedFS{r} }

type confinedFS struct{ repo *repository }

func (c confinedFS) Open(name string) (fs.File, error) {
	if isGitDir(filepath.Base(name)) {
		return nil, fs.ErrNotExist
	}
	path, err := c.repo.confine(filepath.Join(c.repo.root, name))
	if err != nil {
		return nil, err
	}
	return os.Open(path)
}

// Stat tells of a symlink that leads out too, so that a glob matches it, and it is refused by name.
func (c confinedFS) Stat(name string) (fs.FileInfo, error) {
	return os.Stat(filepath.Join(c.repo.root, name))
}
