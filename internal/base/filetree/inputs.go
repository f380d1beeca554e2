package filetree

import (
	"cmp"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
)

// Inputs are the files, listings and absent files on which some work has depended. They are safe for concurrent use.
type Inputs struct {
	// outer get all that these do.
	outer *Inputs
	turn  sync.Mutex
	seen  map[place]*observation
}

type place struct {
	tree *Tree
	name string
}

// observation is what has been learned of one place.
type observation struct {
	node *Node
	// target is a link's. hash is set for a file that was read, and listing for a directory that was listed.
	target, hash, listing string
	isRead, isFiltered    bool
}

// Watched returns the same path, and the Inputs that note all that is learned through it.
// Those that watched it before go on doing so.
func (p Path) Watched() (Path, *Inputs) {
	p.inputs = &Inputs{outer: p.inputs}
	return p, p.inputs
}

// WatchedBy returns the same path, of which these Inputs now note all that is learned.
func (p Path) WatchedBy(inputs *Inputs) Path {
	p.inputs = inputs
	return p
}

func (p Path) note(name string, learn func(*observation)) {
	for in := p.inputs; in != nil; in = in.outer {
		in.turn.Lock()
		if in.seen == nil {
			in.seen = map[place]*observation{}
		}
		at := place{p.tree, name}
		if in.seen[at] == nil {
			in.seen[at] = &observation{node: p.tree.root}
		}
		learn(in.seen[at])
		in.turn.Unlock()
	}
}

func (p Path) noteNode(names []string, node *Node, target string) {
	if p.inputs != nil {
		p.note(strings.Join(names, "/"), func(seen *observation) { seen.node, seen.target = node, cmp.Or(target, seen.target) })
	}
}

func (p Path) noteContent(name, hash string, isFiltered bool) {
	p.note(name, func(seen *observation) {
		seen.hash, seen.isRead, seen.isFiltered = hash, true, seen.isFiltered || isFiltered
	})
}

func (p Path) noteListing(name string, nodes []*Node) {
	if p.inputs == nil {
		return
	}
	var listing []byte
	for _, node := range nodes {
		listing = append(append(listing, node.Name...), 0, byte(node.Kind))
	}
	hash := hashOf(listing)
	p.note(name, func(seen *observation) { seen.listing = hash })
}

// Digest is equal for two pieces of work only if each has learned the same of the same paths, in whatever tree.
func (in *Inputs) Digest() string {
	var lines []string
	for at, seen := range in.all() {
		// Git knows a hash even of what it cannot supply.
		missing := ""
		if seen.node.Kind == Unavailable {
			missing = seen.node.Hash
		}
		isExecutable := seen.isRead && seen.node.IsExecutable
		lines = append(lines, fmt.Sprintf("%q %d %t %q %s %s %s\n",
			at.name, seen.node.Kind, isExecutable, seen.target, seen.hash, seen.listing, missing))
	}
	slices.Sort(lines)
	return hashOf([]byte(strings.Join(slices.Compact(lines), "")))
}

func (in *Inputs) all() map[place]*observation {
	if in == nil {
		return nil
	}
	in.turn.Lock()
	defer in.turn.Unlock()
	return maps.Clone(in.seen)
}

// Files returns the files and links that were read or looked for, whether they exist or not.
func (in *Inputs) Files() []Path {
	return in.paths(func(seen *observation) bool { return seen.node.Kind != Dir })
}

// Filtered returns the files for which Git stores something else than was read.
func (in *Inputs) Filtered() []Path {
	return in.paths(func(seen *observation) bool { return seen.isFiltered })
}

func (in *Inputs) paths(isWanted func(*observation) bool) (paths []Path) {
	for at, seen := range in.all() {
		if isWanted(seen) {
			paths = append(paths, Path{tree: at.tree, name: at.name})
		}
	}
	slices.SortFunc(paths, func(a, b Path) int { return strings.Compare(a.name, b.name) })
	return paths
}

// Export writes into a new directory what was read of one tree, with the directories and symlinks on the way to it.
// A program that runs there can read nothing that is no input. rewrites replace contents, by name.
func (in *Inputs) Export(of Path, dir string, rewrites map[string][]byte) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	all := in.all()
	// A directory sorts before what it holds.
	for _, at := range slices.SortedFunc(maps.Keys(all), func(a, b place) int { return strings.Compare(a.name, b.name) }) {
		if at.tree != of.tree || at.name == "." {
			continue
		}
		if err := export(Path{tree: at.tree, name: at.name}, all[at], filepath.Join(dir, at.name), rewrites[at.name]); err != nil {
			return err
		}
	}
	return nil
}

func export(p Path, seen *observation, destination string, data []byte) (err error) {
	switch {
	case seen.node.Kind == Dir:
		return os.Mkdir(destination, 0o700)
	case seen.node.Kind == Link:
		// The link is written anew, so that it leads to the copy by the shortest way, and never out of it.
		if target, err := p.Real(); err == nil && seen.target != "" {
			return os.Symlink(filepath.FromSlash(target.From(p.Dir())), destination)
		}
		return nil
	case seen.node.Kind != File || !seen.isRead:
		return nil
	}
	if data == nil {
		if data, err = p.Read(manifest.MaxSnapshotBytes); err != nil {
			return err
		}
	}
	mode := fs.FileMode(0o600)
	if seen.node.IsExecutable {
		// A function of Kustomize that the operator allows must stay executable.
		mode = 0o700
	}
	return os.WriteFile(destination, data, mode)
}
