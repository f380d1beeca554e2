package repo

import (
	"context"
	"fmt"
	"sync"

	"github.com/vks-cmp/vks-cmp/internal/base/filetree"
	"github.com/vks-cmp/vks-cmp/internal/base/gitrepo"
	"github.com/vks-cmp/vks-cmp/internal/repo/config"
)

// Sides are the two revisions of a change. Nothing that is read of one can come from the other. They must be closed.
type Sides struct {
	// Before is the root of the base's tip. After is that of what merging the work tree into the base gives.
	Before, After filetree.Path
	// BaseProject is Before's project file, and Project is After's.
	BaseProject, Project config.Project
	// Ref is the base as the user has named it.
	Ref string

	commit string
	clone  *clone
	shared *workspace
}

// OpenSides takes the repository that holds a path. It leaves the work tree and the index alone.
// outputs are files that this run writes, which count as Git's index has them.
func OpenSides(ctx context.Context, typed, ref string, outputs ...string) (s Sides, err error) {
	s = Sides{Ref: ref, shared: newWorkspace(ctx, Scope{})}
	s.shared.readsRevisions, s.shared.baseRef = true, ref
	if err = s.open(typed, outputs); err != nil {
		s.Close()
		return s, fmt.Errorf("--base: %w", err)
	}
	// One that cannot be read excludes nothing.
	s.BaseProject, _ = config.Read(s.Before)
	if s.Project, err = config.Read(s.After); err != nil {
		s.Close()
	}
	return s, err
}

func (s *Sides) open(typed string, outputs []string) (err error) {
	home, _ := filetree.Find(typed)
	if !home.IsRepository() || filetree.IsStream(typed) {
		return fmt.Errorf("%s is in no Git repository", typed)
	}
	s.clone = s.shared.cloneAt(home)
	if err := s.clone.Err(); err != nil {
		return err
	}
	if s.commit = s.clone.Commit(s.Ref); s.commit == "" {
		return fmt.Errorf("the repository has no revision %q; in a shallow clone, run `%s` first", s.Ref, fetchCommand(s.Ref))
	}
	if s.Before, err = s.clone.Tree(s.commit, s.Ref); err != nil {
		return err
	}
	var names []string
	for _, output := range outputs {
		_, name := filetree.Find(output)
		names = append(names, name)
	}
	s.After, err = s.clone.Merge(s.commit, s.Ref, names...)
	return err
}

// Close ends the programs that read the two revisions.
func (s Sides) Close() { s.shared.close() }

// NameOf is the name in the repository of a path that the user has typed. isInside is false for any other path.
func (s Sides) NameOf(typed string) (name string, isInside bool) {
	name = s.clone.Home.NameOf(typed)
	return name, !filetree.IsStream(typed) && !filetree.IsWithin("..", name)
}

// trunk returns the default branch's tip, and the commit at which the base left it, if the base is another branch.
func (s Sides) trunk() (tip, fork filetree.Path) {
	branch, trunk := s.clone.BranchOf(s.Ref), s.clone.Trunk()
	if branch == "" || trunk == "" || branch == trunk {
		return tip, fork
	}
	commit := s.clone.Tip(trunk)
	// A revision that cannot be read is the zero Path.
	tip, _ = s.clone.Tree(commit, trunk)
	if forked := s.clone.MergeBase(commit, s.commit); forked != "" {
		fork, _ = s.clone.Tree(forked, trunk)
	}
	return tip, fork
}

// WhenLastChanged returns the base as it was in the last commit that changed a file.
// It is the zero Path where the base lacks the file, or the clone its history.
func (s Sides) WhenLastChanged(name string) filetree.Path {
	find := sync.OnceValue(func() (root filetree.Path) {
		if s.Before.Join(name).Exists() && !s.clone.IsShallow() {
			// A revision that cannot be read is the zero Path.
			root, _ = s.clone.Tree(s.clone.LastChange(s.commit, name), s.Ref)
		}
		return root
	})
	once, _ := s.clone.revisions.LoadOrStore([3]string{s.commit, "last change", name}, find)
	return once.(func() filetree.Path)()
}

// Clone is the repository that both sides are read from, and BaseCommit the base's tip in it.
func (s Sides) Clone() (clone *gitrepo.Clone, baseCommit string) { return s.clone.Clone, s.commit }
