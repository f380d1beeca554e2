package repo

import (
	"context"
	"slices"
	"sync"

	"github.com/vks-cmp/vks-cmp/internal/argocd"
	"github.com/vks-cmp/vks-cmp/internal/argocd/render"
	"github.com/vks-cmp/vks-cmp/internal/base/filetree"
	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
)

// Repos finds the work tree of each file. Its zero value reads every source from there, whatever its revision.
type Repos struct {
	// Root, if set, is the work tree of every file, as the user has typed it.
	Root string
	render.Settings
	Scope

	shared *workspace
	// side, if set, takes the place of every work tree.
	side *Repo
	// byClone maps a *clone to its *Repo.
	byClone sync.Map
}

// Of returns the work tree in which the sources of a file's Applications are looked for.
func (r *Repos) Of(file string) *Repo {
	if r.side != nil {
		return r.side
	}
	home, _ := filetree.Find(file)
	if r.Root != "" {
		home = filetree.HomeAt(r.Root)
	}
	return r.ofClone(r.workspace().cloneAt(home))
}

// Locate finds a file of a work tree, as the user or a message spells it.
func (r *Repos) Locate(typed string) filetree.Path {
	home, name := filetree.Find(typed)
	return r.workspace().cloneAt(home).disk.Join(name)
}

// holding is Of for a file that has been found already.
func (r *Repos) holding(file filetree.Path) *Repo {
	if r.side != nil || r.Root != "" || !file.IsInRepository() {
		return r.Of(file.InWorkTree())
	}
	return r.ofClone(r.workspace().cloneAt(file.Home()))
}

func (r *Repos) ofClone(of *clone) *Repo {
	if known, isKnown := r.byClone.Load(of); isKnown {
		return known.(*Repo)
	}
	first, _ := r.byClone.LoadOrStore(of, &Repo{root: of.workTree(), Settings: r.Settings, all: r, clone: of})
	return first.(*Repo)
}

func (r *Repos) workspace() *workspace {
	if r.shared == nil {
		r.shared = newWorkspace(context.Background(), r.Scope)
		// Nobody closes the zero value, so it may keep no scratch space.
		r.shared.close()
	}
	return r.shared
}

// Forget lets later calls see what has changed on disk meanwhile.
func (r *Repos) Forget() {
	r.shared = nil
	r.byClone.Clear()
}

// Repo is what a source reads if it follows the work tree: the work tree itself, or one side of a Comparison.
type Repo struct {
	root filetree.Path
	render.Settings
	all   *Repos
	clone *clone
	// commit stands for the hash of the commit that holds the root, or is "".
	commit string
}

// Root is the top directory. Outside any repository it is that of the disk.
func (r *Repo) Root() filetree.Path { return r.root }

// With returns the same files, rendered with other settings.
func (r *Repo) With(settings render.Settings) *Repo {
	other := *r
	other.Settings = settings
	return &other
}

// holds reports whether an address may be that of the work tree, or is that of a checkout.
func (r *Repo) holds(url string) bool {
	return r.isSurely(url) || r.clone.mayBeCopyOf(url) || r.all.checkoutOf(url) != nil
}

// isSurely takes a clone without any address for whatever is asked, and so one that the user has named with --repo.
func (r *Repo) isSurely(url string) bool {
	isOpen := url == "" || manifest.Placeholder.MatchString(url)
	isGiven := r.all.Root != "" && len(r.all.Project.Repositories) == 0
	return isOpen || isGiven || r.clone.isOwn(url) || len(r.clone.remotes()) == 0
}

// IsForeign reports whether the work tree has remotes, and neither it nor a checkout is a repository of the Application.
func (r *Repo) IsForeign(app argocd.Application) bool {
	isOwn := func(source render.Source) bool {
		return r.clone.isOwn(source.RepoURL()) || r.all.checkoutOf(source.RepoURL()) != nil
	}
	return len(r.clone.remotes()) > 0 && !slices.ContainsFunc(app.Sources(), isOwn)
}
