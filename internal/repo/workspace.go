package repo

import (
	"context"
	"io"
	"sync"

	"github.com/vks-cmp/vks-cmp/internal/argocd/render"
	"github.com/vks-cmp/vks-cmp/internal/base/filetree"
)

// workspace is what the trees of one run share: the user's clones, and what has been rendered from them.
type workspace struct {
	ctx   context.Context
	scope Scope
	// readsRevisions is false where every source is read from the work tree.
	readsRevisions bool
	// baseRef is the revision that a Comparison was asked for, or "".
	baseRef string
	cache   *render.Cache
	// snapshots maps a file's key and hash to the function that loads it once.
	snapshots sync.Map

	// synced maps a live Application to the function that renders it once, at the commit that Argo CD has synced.
	synced sync.Map
	// turn guards the clones, since sources are rendered side by side.
	turn   sync.Mutex
	clones map[string]*clone
}

func newWorkspace(ctx context.Context, scope Scope) *workspace {
	return &workspace{ctx: ctx, scope: scope, cache: render.NewCache(), clones: map[string]*clone{}}
}

// close leaves the work trees readable, for the editors.
func (w *workspace) close() {
	w.cache.Close()
	for _, one := range w.clones {
		one.Close()
	}
}

// cloneAt returns the clone whose work tree is at home.
func (w *workspace) cloneAt(home filetree.Home) *clone {
	w.turn.Lock()
	defer w.turn.Unlock()
	if w.clones[home.Dir()] == nil {
		w.clones[home.Dir()] = newClone(w, home)
	}
	return w.clones[home.Dir()]
}

// locate finds a path that the user has typed. What the user names is read even if Git ignores it.
func (w *workspace) locate(typed string, stdin io.Reader) (filetree.Path, error) {
	if filetree.IsStream(typed) {
		return filetree.ReadStream(typed, stdin)
	}
	home, name := filetree.Find(typed)
	of := w.cloneAt(home)
	if found := of.workTree().Join(name); found.Exists() {
		return found, nil
	}
	return of.disk.Join(name), nil
}
