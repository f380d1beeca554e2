package filetree

import (
	"cmp"
	"errors"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
)

// Path is a place in a Tree, where nothing need exist. It may spell a place outside the tree, which nothing then reads.
// The zero Path is in no tree.
type Path struct {
	tree *Tree
	// name is clean and has slashes. It is "." for the root.
	name string
	// inputs notes what is learned through this Path, and through those that are made from it. It may be nil.
	inputs *Inputs
}

// IsZero reports whether the Path is in no tree.
func (p Path) IsZero() bool { return p.tree == nil }

// Name is the path from the tree's root, with slashes.
func (p Path) Name() string { return p.name }

// Base is the last element.
func (p Path) Base() string { return path.Base(p.name) }

// Join follows a relative path with slashes, without looking at any symlink.
func (p Path) Join(relative string) Path { return p.at(path.Join(p.name, relative)) }

// Dir is the directory that holds the path.
func (p Path) Dir() Path { return p.Join("..") }

// Root is the top of the path's tree.
func (p Path) Root() Path { return p.at(".") }

func (p Path) at(name string) Path {
	p.name = name
	return p
}

// Is reports whether two paths name one place of one tree.
func (p Path) Is(other Path) bool { return p.tree == other.tree && p.name == other.name }

// From spells the path from a directory of the same tree.
func (p Path) From(dir Path) string {
	// Both are relative to one root, so there is no error.
	relative, _ := filepath.Rel(filepath.FromSlash(dir.name), filepath.FromSlash(p.name))
	return filepath.ToSlash(relative)
}

// IsWithin reports whether a name from a tree's root is dir, or lies below it.
func IsWithin(dir, name string) bool {
	return dir == "." || name == dir || strings.HasPrefix(name, dir+"/")
}

// String spells the path for a message: as the user would type it, or as REVISION:PATH.
func (p Path) String() string {
	switch {
	case p.tree == nil || p.tree.revision == "":
		return p.InWorkTree()
	case p.name == ".":
		return p.tree.revision
	}
	return p.tree.revision + ":" + p.name
}

// InWorkTree spells the path as the user would type its counterpart in the work tree. It is "" for the zero Path.
func (p Path) InWorkTree() string {
	if p.tree == nil {
		return ""
	}
	return p.tree.home.spell(p.name)
}

// Key is the same for every way to a file through symlinks, and for its counterparts in the repository's other revisions.
// It has slashes, and below a directory it starts with the directory's.
func (p Path) Key() string {
	p.inputs = nil
	name, _, err := p.resolve(true)
	if err != nil {
		name = p.name
	}
	return p.tree.home.key(name)
}

// IsInRepository is false in a tree that is all of a disk, or none of it.
func (p Path) IsInRepository() bool { return p.tree != nil && p.tree.home.isRepository }

// Home is the directory on disk for which the path's tree stands.
func (p Path) Home() Home { return p.tree.home }

// AsRoot returns a directory as the root of a tree of its own.
func (p Path) AsRoot() (Path, error) {
	name, node, err := p.open()
	if err != nil || name == "." {
		return p.Root(), err
	}
	inner := *p.tree
	inner.root, inner.home.dir = node, filepath.Join(inner.home.dir, filepath.FromSlash(name))
	return inner.Root(), nil
}

// WithEdits returns the same path in a tree that has other contents for the files with these keys.
func (p Path) WithEdits(edits map[string][]byte) Path {
	if len(edits) > 0 && p.tree != nil {
		edited := *p.tree
		edited.edits = edits
		p.tree = &edited
	}
	return p
}

// ErrLeadsOut is the refusal of a path or a symlink that leaves the tree, or enters Git's own files.
var ErrLeadsOut = errors.New("leads out of the repository")

// mostLinks ends a loop of symlinks, as Linux does.
const mostLinks = 40

// resolve follows the symlinks of a path, and returns the name without them and what stands there.
func (p Path) resolve(followsLast bool) (name string, found *Node, err error) {
	var names []string
	nodes := []*Node{p.tree.root}
	links := 0
	for pending := strings.Split(p.name, "/"); len(pending) > 0; {
		element := pending[0]
		pending = pending[1:]
		switch {
		case element == "" || element == ".":
			continue
		case isGitDir(element), element == ".." && len(names) == 0:
			return "", nil, ErrLeadsOut
		case element == "..":
			names, nodes = names[:len(names)-1], nodes[:len(nodes)-1]
			continue
		}
		node := nodes[len(nodes)-1].child(element)
		isFollowed := followsLast || len(pending) > 0
		if node.Kind != Link || !isFollowed {
			names, nodes = append(names, element), append(nodes, node)
			p.noteNode(names, node, "")
			continue
		}
		content, err := node.read(largestKept)
		if err != nil {
			return "", nil, err
		}
		target := filepath.ToSlash(string(content.Data))
		p.noteNode(append(slices.Clip(names), element), node, target)
		links++
		switch {
		case links > mostLinks:
			return "", nil, errors.New("too many levels of symbolic links")
		case path.IsAbs(target) && p.IsInRepository():
			return "", nil, ErrLeadsOut
		case path.IsAbs(target):
			names, nodes = nil, nodes[:1]
		}
		pending = append(strings.Split(target, "/"), pending...)
	}
	return cmp.Or(strings.Join(names, "/"), "."), nodes[len(nodes)-1], nil
}

// Real returns the path without symlinks. The file need not exist.
func (p Path) Real() (Path, error) {
	name, _, err := p.resolve(true)
	if err != nil {
		return p, p.fault(err)
	}
	return p.at(name), nil
}

// Kind follows symlinks, so it is never Link. A path that leads out is Unavailable.
func (p Path) Kind() Kind {
	_, node, err := p.resolve(true)
	if err != nil {
		return Unavailable
	}
	return node.Kind
}

// Exists is true for what is Unavailable too, so that a caller goes on to read it and gets the cause.
func (p Path) Exists() bool { return p.Kind() != Absent }

// IsDir follows symlinks.
func (p Path) IsDir() bool { return p.Kind() == Dir }

// IsLink reports whether the last element is a symlink.
func (p Path) IsLink() bool {
	_, node, err := p.resolve(false)
	return err == nil && node.Kind == Link
}

// Err says why nothing can be read at the path. It is nil for a file and a directory.
func (p Path) Err() error {
	_, _, err := p.open()
	return err
}

func (p Path) open() (name string, node *Node, err error) {
	name, node, err = p.resolve(true)
	if err == nil && node.Kind != File && node.Kind != Dir {
		err = cmp.Or(node.Cause, error(syscall.ENOENT))
	}
	return name, node, p.fault(err)
}

func (p Path) fault(err error) error {
	if err == nil {
		return nil
	}
	return manifest.FileError(p.String(), err)
}

// Read returns a file's bytes, which the caller must not change. It refuses more than limit.
func (p Path) Read(limit int64) ([]byte, error) {
	name, node, err := p.open()
	if err != nil {
		return nil, err
	}
	if node.Kind == Dir {
		return nil, p.fault(errors.New("is a directory"))
	}
	var content Content
	var hash string
	if edited, isEdited := p.tree.edit(name); isEdited {
		content, hash = Content{Data: edited}, hashOf(edited)
	} else if content, err = node.read(limit); err == nil && p.inputs != nil {
		hash, err = node.hashOf(content.Data)
	}
	p.noteContent(name, cmp.Or(hash, node.Hash), content.IsFiltered)
	if errors.Is(err, ErrTooLarge) {
		return nil, manifest.TooLarge(p.String(), limit)
	}
	return content.Data, p.fault(err)
}

func (t *Tree) edit(name string) (data []byte, isEdited bool) {
	if len(t.edits) > 0 {
		data, isEdited = t.edits[t.home.key(name)]
	}
	return data, isEdited
}

// ReadText reads a file of manifests, under the name that messages give it.
func (p Path) ReadText() (manifest.Content, error) {
	data, err := p.Read(manifest.MaxManifestBytes)
	return manifest.NewContent(p.String(), data), err
}

// Parse reads and parses a file of manifests. store may be nil.
func (p Path) Parse(store *manifest.Store) (*manifest.File, error) {
	content, err := p.ReadText()
	if err != nil {
		return nil, err
	}
	return store.Parse(p.name, content)
}

// Hash names a file's content, without reading it where Git knows it. It is "" for anything but a file.
func (p Path) Hash() string {
	name, node, err := p.open()
	if err != nil || node.Kind != File {
		return ""
	}
	hash := node.Hash
	if edited, isEdited := p.tree.edit(name); isEdited {
		hash = hashOf(edited)
	} else if hash = cmp.Or(hash, node.knownHash()); hash == "" {
		// A file that cannot be read has the hash of an empty one. Whoever needs its content meets the error.
		content, _ := node.read(manifest.MaxSnapshotBytes)
		hash, _ = node.hashOf(content.Data)
	}
	p.noteContent(name, hash, false)
	return hash
}

// StoredHash is Hash where that takes no reading, as in a revision of Git. It is "" on disk.
func (p Path) StoredHash() string {
	_, node, err := p.open()
	if err != nil {
		return ""
	}
	return node.Hash
}

// Entry is a path in a listing. Its Kind may be Link.
type Entry struct {
	Path
	Kind        Kind
	IsSubmodule bool
}

// List returns a directory's entries by name, without Git's own.
func (p Path) List() ([]Entry, error) {
	name, node, err := p.open()
	if err != nil {
		return nil, err
	}
	if node.Kind != Dir {
		return nil, p.fault(errors.New("not a directory"))
	}
	nodes, err := node.list()
	p.noteListing(name, nodes)
	entries := make([]Entry, len(nodes))
	for i, one := range nodes {
		entries[i] = Entry{p.Join(one.Name), one.Kind, one.IsSubmodule}
	}
	return entries, p.fault(err)
}

// Walk visits all that is below a directory, by name and each directory before its entries. It follows no symlink.
// visit may return fs.SkipDir.
func (p Path) Walk(visit func(Entry) error) error {
	entries, err := p.List()
	if err != nil {
		return err
	}
	for _, entry := range entries {
		err := visit(entry)
		if err == nil && entry.Kind == Dir {
			err = entry.Walk(visit)
		}
		if err != nil && !errors.Is(err, fs.SkipDir) {
			return err
		}
	}
	return nil
}
