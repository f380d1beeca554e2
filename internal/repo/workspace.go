package repo

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
)

// workspace is what the trees of one run share: the user's clones, and the checkouts of their other revisions.
type workspace struct {
	scope Scope
	// readsRevisions is false where every source is read from the work tree.
	readsRevisions bool
	// baseRef is the revision that a Comparison was asked for, and base the root of its checkout. Both may be "".
	baseRef, base string

	// turn guards the rest, since sources are rendered side by side.
	turn      sync.Mutex
	scratch   string
	checkouts []checkout
	clones    map[string]*clone
}

// checkout is the files of one commit of a clone, in scratch space.
type checkout struct {
	root, commit string
	// label is the revision as the user spells it.
	label string
	of    *clone
}

func (w *workspace) remove() {
	if w.scratch != "" {
		_ = os.RemoveAll(w.scratch)
	}
}

// checkOut returns the root of a commit's checkout, which it makes once for each label.
func (w *workspace) checkOut(ctx context.Context, of *clone, commit, label string) (root string, err error) {
	w.turn.Lock()
	defer w.turn.Unlock()
	for _, made := range w.checkouts {
		if made.of == of && made.commit == commit && made.label == label && made.root != w.base {
			return made.root, nil
		}
	}
	if w.scratch == "" {
		if w.scratch, err = os.MkdirTemp("", "vks-cmp-"); err != nil {
			return "", err
		}
		w.scratch = RealPath(w.scratch)
	}
	// No root's name starts another's, so that text can be respelled.
	root = filepath.Join(w.scratch, fmt.Sprintf("%d-tree", len(w.checkouts)))
	if err := checkOut(ctx, of.root, commit, root); err != nil {
		return "", err
	}
	w.checkouts = append(w.checkouts, checkout{root, commit, label, of})
	return root, nil
}

// checkoutOf returns the checkout in which an absolute path lies, or nil.
func (w *workspace) checkoutOf(path string) *checkout {
	w.turn.Lock()
	defer w.turn.Unlock()
	for i, made := range w.checkouts {
		if strings.HasPrefix(path, made.root) {
			return &w.checkouts[i]
		}
	}
	return nil
}

// inWorkTree spells a path of a checkout as its counterpart in the work tree. Any other path stays as it is.
func (w *workspace) inWorkTree(path string) string {
	if made := w.checkoutOf(path); made != nil {
		return filepath.Join(made.of.root, strings.TrimPrefix(path, made.root))
	}
	return path
}

// key is the same for every spelling of a path, and for its counterparts in other revisions.
func (w *workspace) key(path string) string { return w.keyOfReal(RealPath(path)) }

func (w *workspace) keyOfReal(path string) string {
	if made := w.checkoutOf(path); made != nil {
		return made.of.realRoot + strings.TrimPrefix(path, made.root)
	}
	return path
}

// cloneOf returns the clone that a work tree is, or that a checkout was made from. root may be "".
func (w *workspace) cloneOf(root string) *clone {
	root = w.inWorkTree(root)
	realRoot := ""
	if root != "" {
		realRoot = RealPath(root)
	}
	w.turn.Lock()
	defer w.turn.Unlock()
	if w.clones == nil {
		w.clones = map[string]*clone{}
	}
	if w.clones[realRoot] == nil {
		w.clones[realRoot] = newClone(w, root, realRoot)
	}
	return w.clones[realRoot]
}

// respell takes scratch paths out of all that a report may show. A file of a checkout becomes REVISION:PATH.
func (w *workspace) respell(tree *Tree) {
	if len(w.checkouts) == 0 {
		return
	}
	var pairs []string
	for _, made := range w.checkouts {
		pairs = append(pairs, made.root+string(filepath.Separator), made.label+":", made.root, made.label)
	}
	rename := strings.NewReplacer(pairs...).Replace
	for i, d := range tree.Deliveries {
		tree.Deliveries[i].Source = w.inWorkTree(d.Source)
		for _, o := range slices.Concat(d.Objects, d.Written) {
			o.RenameFiles(rename)
		}
	}
	for _, node := range tree.Nodes {
		node.RenameFiles(rename)
		node.Written.RenameFiles(rename)
		node.Gaps.respell(rename)
	}
	tree.Gaps.respell(rename)
}

func (g Gaps) respell(rename func(string) string) {
	for i := range g {
		g[i].Cause = respellError(g[i].Cause, rename)
	}
}

func respellError(err error, rename func(string) string) error {
	if joined, isJoined := err.(interface{ Unwrap() []error }); isJoined {
		var parts []error
		for _, part := range joined.Unwrap() {
			parts = append(parts, respellError(part, rename))
		}
		return errors.Join(parts...)
	}
	if placed := new(manifest.Error); errors.As(err, &placed) {
		return &manifest.Error{File: rename(placed.File), Line: placed.Line, Message: rename(placed.Message), Block: placed.Block}
	}
	return errors.New(rename(err.Error()))
}
