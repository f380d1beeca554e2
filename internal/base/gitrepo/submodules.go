package gitrepo

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/vks-cmp/vks-cmp/internal/base/filetree"
	"github.com/vks-cmp/vks-cmp/internal/base/report"
)

// submoduleEdits is the work tree of a submodule that has uncommitted edits.
type submoduleEdits struct {
	// commit is the one that is checked out, and tree has its files with the edits.
	commit, tree string
}

func (s stored) hasEditsBelow(name string) bool {
	for mount := range s.uncommitted {
		if filetree.IsWithin(path.Join(s.mount, name), mount) {
			return true
		}
	}
	return false
}

// submodule is a directory with the commit's files, since Argo CD checks submodules out.
func (s stored) submodule(name string, entry treeEntry) *filetree.Node {
	inner := stored{clone: s.clone, mount: path.Join(s.mount, name), uncommitted: s.uncommitted}
	hash, err := inner.open(entry.hash)
	node := &filetree.Node{Kind: filetree.Unavailable, Hash: entry.hash, Cause: cmp.Or(s.checkRegistered(name), err)}
	if node.Cause == nil {
		node = inner.root(hash)
	}
	node.Name, node.IsSubmodule = entry.name, true
	return node
}

// open finds the tree of a submodule's commit.
func (s *stored) open(commit string) (tree string, err error) {
	if s.objects, err = s.clone.reader(s.clone.submoduleObjects(s.mount)...); err != nil {
		return "", err
	}
	if edits := s.uncommitted[s.mount]; edits.commit == commit {
		return edits.tree, nil
	}
	if tree, err = s.objects.treeOf(commit); err == nil {
		return tree, nil
	}
	if isCheckedOut(filepath.Join(s.clone.Home.Dir(), s.mount)) {
		const text = "the submodule %s lacks the commit %s; run `%s`"
		return "", fmt.Errorf(text, s.mount, commit, report.Command("git", "-C", s.mount, "fetch", "origin", commit))
	}
	const text = "the submodule %s has not been fetched at %.12s; run `git submodule update --init --recursive` in a checkout of this revision"
	return "", fmt.Errorf(text, s.mount, commit)
}

func isCheckedOut(dir string) bool {
	_, err := os.Lstat(filepath.Join(dir, ".git"))
	return err == nil
}

// checkRegistered refuses a submodule that `git submodule update`, as Argo CD runs it, would not check out.
func (s stored) checkRegistered(name string) error {
	modules := s.modules()
	for _, module := range modules.subsections("submodule", "path") {
		key := "submodule." + module
		switch {
		case path.Clean(modules.value(key+".path")) != name || modules.value(key+".url") == "":
		case modules.value(key+".update") == "none":
			return errors.New("this submodule has update = none in .gitmodules, so Argo CD does not check it out")
		default:
			return nil
		}
	}
	return errors.New("this submodule has no address in .gitmodules, so Argo CD cannot check it out")
}

func (s stored) readModules(root string) settings {
	entries, _ := s.entries(root)
	for _, entry := range entries {
		if entry.name == ".gitmodules" {
			args := []string{"config", "--no-includes", "--list", "--null", "--blob", entry.hash}
			listing, _ := s.clone.run(call{args: args, environ: s.objects.environ})
			return parseSettings(listing)
		}
	}
	return nil
}

// submoduleObjects lists the directories that may have the objects of a submodule at this path. Git keeps
// those of one that was moved or removed under the name that it had first, so all that it keeps are among them.
func (c *Clone) submoduleObjects(mount string) (dirs []string) {
	found, _ := c.layout()
	for _, gitDir := range slices.Compact([]string{found.commonDir, found.gitDir}) {
		_ = filepath.WalkDir(filepath.Join(gitDir, "modules"), func(name string, entry fs.DirEntry, err error) error {
			if err != nil || entry.Name() != "objects" {
				return err
			}
			if _, err := os.Stat(filepath.Join(name, "..", "HEAD")); err == nil {
				dirs = append(dirs, name)
				return filepath.SkipDir
			}
			return nil
		})
	}
	if dir := filepath.Join(c.Home.Dir(), mount); isCheckedOut(dir) {
		if own, err := c.layoutOf(dir); err == nil && !slices.Contains(dirs, own.objects) {
			dirs = append(dirs, own.objects)
		}
	}
	return dirs
}
