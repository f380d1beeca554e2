package filetree

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
)

// Home is the directory on disk for which a tree stands. The zero Home is none.
type Home struct {
	// dir is absolute and has no symlink.
	dir string
	// from is the working directory, from which messages spell paths. It is "" where the user gave an absolute path.
	from         string
	isRepository bool
}

// Dir is the absolute path, without symlinks.
func (h Home) Dir() string { return h.dir }

// IsRepository is false for the Home of what is in no Git work tree, which is the whole disk.
func (h Home) IsRepository() bool { return h.isRepository }

func (h Home) spell(name string) string {
	absolute := filepath.Join(h.dir, filepath.FromSlash(name))
	if relative, err := filepath.Rel(h.from, absolute); h.from != "" && err == nil {
		return relative
	}
	return absolute
}

func (h Home) key(name string) string { return path.Join(filepath.ToSlash(h.dir), name) }

// KeyOf is Path.Key for a file of a work tree, as the user or a message spells it.
func KeyOf(typed string) string {
	if typed == "" || typed == "-" || typed == manifest.Stdin {
		return typed
	}
	return filepath.ToSlash(realPath(typed))
}

// realPath is absolute, and follows the symlinks in as much of a path as exists.
func realPath(typed string) string {
	if !filepath.IsAbs(typed) {
		// The shell's own spelling of the working directory may have symlinks, which a .. would leave the wrong way.
		here, _ := syscall.Getwd()
		typed = filepath.Join(here, typed)
	}
	if resolved, err := filepath.EvalSymlinks(typed); err == nil {
		return resolved
	}
	if parent := filepath.Dir(typed); parent != typed {
		return filepath.Join(realPath(parent), filepath.Base(typed))
	}
	return typed
}

// HomeAt takes a directory for the root of a repository.
func HomeAt(typed string) Home {
	return Home{dir: realPath(typed), isRepository: true}.SpelledAs(typed)
}

// SpelledAs makes messages spell the Home's paths from the working directory if the user has typed a relative path.
func (h Home) SpelledAs(typed string) Home {
	if !filepath.IsAbs(typed) {
		h.from = realPath(".")
	}
	return h
}

// Find returns the Git work tree in which a path that the user has typed starts or ends, and the path's name there.
// A symlink in that work tree is not followed, since its author chose where it leads.
func Find(typed string) (home Home, name string) {
	home = HomeAt(typed)
	absolute := filepath.Clean(typed)
	if home.from != "" {
		absolute = filepath.Join(home.from, typed)
	}
	if typed == "-" || typed == manifest.Stdin {
		return Find(".")
	}
	// A link outside any repository is the user's own, so the path is tried once more without it.
	for _, start := range []string{absolute, home.dir} {
		for dir := start; ; dir = filepath.Dir(dir) {
			if _, err := os.Lstat(filepath.Join(dir, ".git")); err == nil && !isHeldLink(dir) {
				home.dir = realPath(dir)
				return home, nameIn(dir, start)
			}
			if filepath.Dir(dir) == dir {
				break
			}
		}
	}
	name = home.dir
	home.dir, home.isRepository = filepath.VolumeName(name)+string(filepath.Separator), false
	return home, nameIn(home.dir, name)
}

func isHeldLink(absolute string) bool {
	info, err := os.Lstat(absolute)
	if err != nil || info.Mode()&fs.ModeSymlink == 0 {
		return false
	}
	home, _ := Find(filepath.Dir(absolute))
	return home.isRepository
}

// RootOf spells the Git work tree that holds a path which the user has typed. It is "" outside any.
func RootOf(typed string) string {
	if home, _ := Find(typed); home.isRepository {
		return home.spell(".")
	}
	return ""
}

// RootAt returns the root of a new tree of all that is on disk in a directory, which is taken for a repository.
func RootAt(typed string) Path { return OnDisk(HomeAt(typed), nil).Root() }

// NameOf is the name in the Home of a path that the user has typed. It starts with .. for one outside.
func (h Home) NameOf(typed string) string { return nameIn(h.dir, realPath(typed)) }

func nameIn(dir, absolute string) string {
	relative, err := filepath.Rel(dir, absolute)
	if err != nil {
		return ".."
	}
	return filepath.ToSlash(relative)
}

// IsStream reports whether a path that the user has typed is "-", a pipe or a device, which is in no tree.
func IsStream(typed string) bool {
	info, err := os.Stat(typed)
	isSpecial := err == nil && !info.IsDir() && !info.Mode().IsRegular() && !isHeldLink(typed)
	return typed == "-" || isSpecial
}

// OnDisk returns the tree of a directory. It reads each entry when that is first asked for, and keeps what it saw.
// Where a name is among the exceptions, that node stands in the place of what is on disk.
func OnDisk(home Home, exceptions map[string]*Node) *Tree {
	d := disk{dir: home.dir, exceptions: map[string][]*Node{}}
	for name, node := range exceptions {
		d.exceptions[path.Dir(name)] = append(d.exceptions[path.Dir(name)], node)
	}
	return d.tree(home)
}

// Unpacked is OnDisk for the copy of a repository that Argo CD has sent to a plugin. Some versions make each symlink
// absolute as they unpack it, so such a link counts as a relative one to the same place.
func Unpacked(home Home) *Tree { return disk{dir: home.dir, isUnpacked: true}.tree(home) }

func (d disk) tree(home Home) *Tree {
	root := d.node(".", fs.ModeDir)
	if info, err := os.Stat(home.dir); err != nil || !info.IsDir() {
		root = absent
	}
	return New(root, home, "")
}

// Locate returns a path that the user has typed, in a new tree of all that is on disk at its Home.
func Locate(typed string) Path {
	home, name := Find(typed)
	return OnDisk(home, nil).Root().Join(name)
}

type disk struct {
	dir string
	// exceptions are by the name of their directory.
	exceptions map[string][]*Node
	isUnpacked bool
}

func (d disk) node(name string, mode fs.FileMode) *Node {
	node := &Node{Name: path.Base(name)}
	absolute := filepath.Join(d.dir, filepath.FromSlash(name))
	switch {
	case mode.IsDir():
		node.Kind = Dir
		node.List = func() ([]*Node, error) { return d.list(name, absolute) }
		node.Find = func(entry string) *Node { return d.find(name, entry) }
	case mode&fs.ModeSymlink != 0:
		node.Kind = Link
		node.Read = func(int64) (Content, error) {
			target, err := os.Readlink(absolute)
			if d.isUnpacked && filepath.IsAbs(target) {
				target = nameIn(filepath.Dir(absolute), realPath(target))
			}
			return Content{Data: []byte(target)}, err
		}
	case mode.IsRegular():
		node.Kind, node.IsExecutable = File, mode&0o100 != 0
		node.Read = func(limit int64) (Content, error) {
			data, err := ReadFile(absolute, limit)
			return Content{Data: data}, err
		}
	default:
		// Opening a pipe would never return.
		node.Kind, node.Cause = Unavailable, errors.New("not a regular file")
	}
	return node
}

func (d disk) find(dir, entry string) *Node {
	if at := slices.IndexFunc(d.exceptions[dir], func(node *Node) bool { return node.Name == entry }); at >= 0 {
		return d.exceptions[dir][at]
	}
	name := path.Join(dir, entry)
	info, err := os.Lstat(filepath.Join(d.dir, filepath.FromSlash(name)))
	switch {
	case errors.Is(err, fs.ErrPermission):
		return &Node{Name: entry, Kind: Unavailable, Cause: err}
	case err != nil:
		return nil
	}
	return d.node(name, info.Mode())
}

func (d disk) list(dir, absolute string) ([]*Node, error) {
	entries, err := os.ReadDir(absolute)
	nodes := slices.Clone(d.exceptions[dir])
	isException := map[string]bool{}
	for _, node := range nodes {
		isException[node.Name] = true
	}
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && !isException[entry.Name()] {
			nodes = append(nodes, d.node(path.Join(dir, entry.Name()), info.Mode()))
		}
	}
	return nodes, err
}

// ReadFile is the Read of a Node whose content is a regular file on disk.
func ReadFile(absolute string, limit int64) ([]byte, error) {
	if info, err := os.Stat(absolute); err == nil && info.Size() > limit {
		return nil, ErrTooLarge
	}
	return os.ReadFile(absolute)
}

// Labelled returns the root of a directory that is no file of the user's, such as a download. Messages spell its files LABEL:PATH.
func Labelled(dir, label string) Path {
	tree := OnDisk(HomeAt(dir), nil)
	tree.revision = label
	return tree.Root()
}

// ReadStream reads stdin for "-", or a pipe that the user has named, into a tree of that one file.
func ReadStream(typed string, stdin io.Reader) (Path, error) {
	name, data, err := manifest.ReadInput(typed, stdin)
	tree := FromFiles(map[string][]byte{filepath.Base(name): data})
	tree.home.dir = filepath.Dir(name)
	return tree.Root().Join(filepath.Base(name)), err
}
