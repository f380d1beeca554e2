package gitrepo

import (
	"bytes"
	"encoding/hex"
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"strings"
	"sync"

	"github.com/vks-cmp/vks-cmp/internal/base/filetree"
	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
)

// Tree returns the files of a commit. Messages spell them REVISION:PATH.
func (c *Clone) Tree(commit, revision string) (filetree.Path, error) {
	objects, err := c.reader()
	if err != nil {
		return filetree.Path{}, err
	}
	hash, err := objects.treeOf(commit)
	if err != nil {
		return filetree.Path{}, fmt.Errorf("%s: %w", revision, err)
	}
	return filetree.New(stored{clone: c, objects: objects}.root(hash), c.Home, revision).Root(), nil
}

// stored makes the nodes of one repository's tree: the clone's, or a submodule's.
type stored struct {
	clone   *Clone
	objects *objectReader
	// mount is the path of the repository in the clone, or "" for the clone itself.
	mount string
	// uncommitted has, by a submodule's path, what its work tree holds. It is nil for a commit.
	uncommitted map[string]submoduleEdits
	// modules returns the repository's .gitmodules.
	modules func() settings
}

// The modes of a tree's entries.
const (
	modeDir        = "40000"
	modeExecutable = "100755"
	modeLink       = "120000"
	modeSubmodule  = "160000"
)

func (s stored) root(hash string) *filetree.Node {
	s.modules = sync.OnceValue(func() settings { return s.readModules(hash) })
	return s.node(".", treeEntry{mode: modeDir, hash: hash})
}

type treeEntry struct{ mode, name, hash string }

// entries reads a tree object, in which each entry is a mode, a space, a name, a zero and a raw hash.
func (s stored) entries(hash string) (entries []treeEntry, err error) {
	data, err := s.objects.read(hash, manifest.MaxManifestBytes)
	for hashSize := len(hash) / 2; len(data) > 0; {
		head, rest, _ := bytes.Cut(data, []byte{0})
		mode, name, _ := strings.Cut(string(head), " ")
		if len(rest) < hashSize || !filepath.IsLocal(name) || name == "." || strings.Contains(name, "/") {
			return nil, fmt.Errorf("the tree %s is malformed", hash)
		}
		entries = append(entries, treeEntry{strings.TrimLeft(mode, "0"), name, hex.EncodeToString(rest[:hashSize])})
		data = rest[hashSize:]
	}
	return entries, explain(err)
}

// explain adds the cure to the error of a missing tree or blob.
func explain(err error) error {
	if errors.Is(err, errNoObject) {
		return errors.New("this partial clone lacks it, and could not fetch it; run `git fetch --refetch --no-filter`")
	}
	return err
}

// node takes the entry's path in its own repository.
func (s stored) node(name string, entry treeEntry) *filetree.Node {
	node := &filetree.Node{Name: entry.name, Hash: entry.hash}
	switch entry.mode {
	case modeSubmodule:
		return s.submodule(name, entry)
	case modeDir:
		node.Kind = filetree.Dir
		node.List = func() (nodes []*filetree.Node, err error) {
			entries, err := s.entries(entry.hash)
			for _, inner := range entries {
				nodes = append(nodes, s.node(path.Join(name, inner.name), inner))
			}
			return nodes, err
		}
		if s.hasEditsBelow(name) {
			// Git's hash does not cover those.
			node.Hash += " with edits"
		}
		return node
	case modeLink:
		node.Kind = filetree.Link
	default:
		node.Kind, node.IsExecutable = filetree.File, entry.mode == modeExecutable
	}
	node.Read = func(limit int64) (filetree.Content, error) {
		data, err := s.objects.read(entry.hash, limit)
		if err != nil || node.Kind == filetree.Link {
			return filetree.Content{Data: data}, explain(err)
		}
		return s.clone.unfilter(entry.hash, data, limit)
	}
	return node
}
