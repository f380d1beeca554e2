package repo

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/vks-cmp/vks-cmp/internal/argocd"
	"github.com/vks-cmp/vks-cmp/internal/argocd/render"
	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/vks/snapshot"
)

// Repos finds the work tree of each file. Its zero value reads every source from there, whatever its revision.
type Repos struct {
	// Root, if set, is the work tree of every file.
	Root string
	render.Settings
	Scope
	// Store may be nil.
	Store *manifest.Store

	shared *workspace
	// byRoot maps a root to its *Repo.
	byRoot sync.Map
}

// Of returns the work tree in which the sources of a file's Applications are looked for.
func (r *Repos) Of(file string) *Repo {
	if r.Root != "" {
		return r.at(r.Root)
	}
	return r.at(render.GitRoot(file))
}

func (r *Repos) workspace() *workspace {
	if r.shared == nil {
		r.shared = &workspace{scope: r.Scope}
	}
	return r.shared
}

func (r *Repos) at(root string) *Repo {
	if known, isKnown := r.byRoot.Load(root); isKnown {
		return known.(*Repo)
	}
	made := &Repo{
		Root:       root,
		Settings:   r.Settings,
		all:        r,
		clone:      r.workspace().cloneOf(root),
		isCheckout: r.workspace().checkoutOf(root) != nil,
	}
	made.listing = sync.OnceValues(made.list)
	first, _ := r.byRoot.LoadOrStore(root, made)
	return first.(*Repo)
}

// Repo is a work tree, or the checkout of one revision. Root is "" where there is neither.
type Repo struct {
	Root string
	render.Settings
	all        *Repos
	clone      *clone
	isCheckout bool
	listing    func() (Listing, error)
	// snapshots maps a path to the function that loads it once.
	snapshots sync.Map
}

// With returns the same work tree, rendered with other settings.
func (r *Repo) With(settings render.Settings) *Repo {
	return (&Repos{Root: r.Root, Settings: settings, Scope: r.all.Scope, shared: r.all.shared}).at(r.Root)
}

// ignored has the real paths that Git ignores. A checkout has none.
func (r *Repo) ignored() pathSet {
	if r.isCheckout {
		return nil
	}
	return r.clone.ignored()
}

func (r *Repo) loadSnapshot(path string) (*snapshot.Snapshot, error) {
	load, _ := r.snapshots.LoadOrStore(path, sync.OnceValues(func() (*snapshot.Snapshot, error) { return snapshot.Load(path) }))
	return load.(func() (*snapshot.Snapshot, error))()
}

// holds reports whether an address may be that of the work tree. One whose remotes no Application
// names is a fork or a mirror, and stands for any repository. siblings are the other sources of its Application.
func (r *Repo) holds(url string, siblings []render.Source) bool {
	switch {
	case r.clone.isOwn(url) || len(r.clone.remotes()) == 0 || url == "" || manifest.Placeholder.MatchString(url):
		return true
	case slices.ContainsFunc(siblings, func(source render.Source) bool { return r.clone.isOwn(source.RepoURL()) }):
		return false
	}
	isGiven := r.all.Root != ""
	return isGiven || !r.clone.isNamed()
}

// IsForeign reports whether the work tree has remotes, and none is a repository of the Application.
func (r *Repo) IsForeign(app argocd.Application) bool {
	isOwn := func(source render.Source) bool { return r.clone.isOwn(source.RepoURL()) }
	return len(r.clone.remotes()) > 0 && !slices.ContainsFunc(app.Sources(), isOwn)
}

// location is where the files of a targetRevision are read.
type location struct {
	*Repo
	// isPinned is set where the revision does not follow the work tree.
	isPinned bool
	// doubt is set where the work tree has to stand in for the revision.
	doubt error
}

func (r *Repo) locateRevision(ctx context.Context, name string) location {
	found := r.clone.resolve(ctx, name)
	switch {
	case found.follows:
		return location{Repo: r}
	case !r.all.shared.readsRevisions:
		return location{Repo: r, isPinned: true}
	case found.commit == "":
		return location{
			Repo:  r,
			doubt: fmt.Errorf("the clone lacks %s, so the work tree was read in its place; fetch that revision", name),
		}
	}
	root, err := r.all.shared.checkOut(ctx, r.clone, found.commit, name)
	if err != nil {
		return location{Repo: r, doubt: fmt.Errorf("the revision %s cannot be checked out: %w", name, err)}
	}
	return location{Repo: r.all.at(root), isPinned: true}
}
