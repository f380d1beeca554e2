// Package filetree is a tree of files that does not change: a directory on disk, or a revision as Git stores it.
// It names each file by its content's hash, and lets no path or symlink lead out of the tree or into Git's own files.
package filetree

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"slices"
	"strings"
	"sync"
)

// Kind is what stands at a path.
type Kind int

// The kinds.
const (
	Absent Kind = iota
	File
	Dir
	Link
	// Unavailable is something that the tree cannot supply, such as a submodule that was not fetched, or a pipe.
	// Reading or listing it gives the cause, so it is never taken for empty.
	Unavailable
)

// Node is an entry of a directory, as a source of trees supplies it. The tree calls each function at most once,
// except that it may read a large file again.
type Node struct {
	Name         string
	Kind         Kind
	IsExecutable bool
	IsSubmodule  bool
	// Hash is Git's name for the content. The tree computes one for a file that has none.
	Hash string
	// Cause says why the node is Unavailable, or why it counts as Absent though it is on disk. It may be nil for the second.
	Cause error
	// List returns a directory's entries.
	List func() ([]*Node, error)
	// Find, if set, looks for one entry without listing them all. It returns nil if there is none.
	Find func(name string) *Node
	// Read returns a file's content or a link's target.
	Read func(limit int64) (Content, error)

	// turn guards what has been learned from those functions.
	turn     sync.Mutex
	children map[string]*Node
	listing  []*Node
	isListed bool
	content  *Content
	ownHash  string
}

// Content is what a file holds.
type Content struct {
	Data []byte
	// IsFiltered is set where Git stores something else, such as an LFS pointer, and a filter gives this.
	IsFiltered bool
}

// ErrTooLarge is a Read's refusal of a file past the limit.
var ErrTooLarge = errors.New("too large")

var absent = &Node{}

func (n *Node) list() ([]*Node, error) {
	n.turn.Lock()
	defer n.turn.Unlock()
	if n.isListed {
		return n.listing, nil
	}
	entries, err := n.List()
	if err != nil {
		return nil, err
	}
	if n.children == nil {
		n.children = make(map[string]*Node, len(entries))
	}
	for _, entry := range entries {
		// An entry that was looked for earlier stays what it was then.
		if n.children[entry.Name] == nil {
			n.children[entry.Name] = entry
		}
		if entry = n.children[entry.Name]; entry.Kind != Absent && !isGitDir(entry.Name) {
			n.listing = append(n.listing, entry)
		}
	}
	slices.SortFunc(n.listing, func(a, b *Node) int { return strings.Compare(a.Name, b.Name) })
	n.isListed = true
	return n.listing, nil
}

// child is never nil. Below what is Unavailable, all is.
func (n *Node) child(name string) *Node {
	switch {
	case n.Kind == Unavailable || n.Kind == Absent:
		return n
	case n.Kind != Dir:
		return absent
	case n.Find == nil:
		if _, err := n.list(); err != nil {
			return &Node{Kind: Unavailable, Hash: n.Hash, Cause: err}
		}
	}
	n.turn.Lock()
	defer n.turn.Unlock()
	if n.children[name] == nil && !n.isListed {
		if n.children == nil {
			n.children = map[string]*Node{}
		}
		n.children[name] = cmp.Or(n.Find(name), absent)
	}
	return cmp.Or(n.children[name], absent)
}

// largestKept is the size up to which a file stays in memory once it has been read.
const largestKept = 256 << 10

func (n *Node) read(limit int64) (Content, error) {
	n.turn.Lock()
	defer n.turn.Unlock()
	if n.content != nil {
		return *n.content, nil
	}
	content, err := n.Read(limit)
	if err == nil && len(content.Data) <= largestKept {
		n.content = &content
	}
	return content, err
}

// knownHash is "" until the file has been hashed.
func (n *Node) knownHash() string {
	n.turn.Lock()
	defer n.turn.Unlock()
	return n.ownHash
}

// hashOf names the node's content. data is what has just been read of it.
func (n *Node) hashOf(data []byte) (string, error) {
	if n.Hash != "" {
		return n.Hash, nil
	}
	n.turn.Lock()
	defer n.turn.Unlock()
	if n.ownHash != "" && n.content != nil {
		return n.ownHash, nil
	}
	hash := hashOf(data)
	if n.ownHash = cmp.Or(n.ownHash, hash); n.ownHash != hash {
		return "", errors.New("it changed while vks-cmp was reading it; run again")
	}
	return hash, nil
}

func hashOf(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}

// isGitDir tells Git's own files, which on a CI runner hold the token of the checkout.
func isGitDir(name string) bool { return strings.EqualFold(name, ".git") }

// Tree is the files below one root. It is safe for concurrent use.
type Tree struct {
	root *Node
	home Home
	// revision is "" for the work tree, and for what merging it gives.
	revision string
	// edits replace the contents of files, by their keys.
	edits map[string][]byte
}

// New returns the tree of a revision of the repository at home. Messages spell its files REVISION:PATH, unless revision is "".
func New(root *Node, home Home, revision string) *Tree {
	return &Tree{root: root, home: home, revision: revision}
}

// Root is the tree's top directory.
func (t *Tree) Root() Path { return Path{tree: t, name: "."} }

// FromFiles returns a tree that has these contents, by slash-separated path, and that is in no directory.
func FromFiles(files map[string][]byte) *Tree { return New(directoryOf(files), Home{}, "") }

func directoryOf(files map[string][]byte) *Node {
	var entries []*Node
	below := map[string]map[string][]byte{}
	for name, data := range files {
		dir, rest, isNested := strings.Cut(name, "/")
		if !isNested {
			read := func(int64) (Content, error) { return Content{Data: data}, nil }
			entries = append(entries, &Node{Name: name, Kind: File, Hash: hashOf(data), Read: read})
			continue
		}
		if below[dir] == nil {
			below[dir] = map[string][]byte{}
		}
		below[dir][rest] = data
	}
	for name, inner := range below {
		dir := directoryOf(inner)
		dir.Name = name
		entries = append(entries, dir)
	}
	return &Node{Kind: Dir, List: func() ([]*Node, error) { return entries, nil }}
}
