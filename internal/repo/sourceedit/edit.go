// Package sourceedit makes a source render the objects that are wanted of it. It finds where each
// value is written, splices it there, and proves the edit by rendering every source that reads the file.
package sourceedit

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/vks-cmp/vks-cmp/internal/argocd/delivery"
	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/base/yamlsplice"
	"github.com/vks-cmp/vks-cmp/internal/vks/redact"
)

// Editor edits the sources of one run.
type Editor struct {
	Draft
	// Want returns what a delivery should render, object for object. It is also asked of the
	// repository's other deliveries, which an edit may bring nearer to that and change in no other way.
	Want func(delivery.Delivery) []*manifest.Object
	// Optional, if set, tells the changes that may be left out while the others are written.
	Optional func(FieldChange) bool
	// Neighbours are the deliveries that may read an edited file.
	Neighbours func() []delivery.Delivery
	// overrides lets a value that serves other Clusters too be overridden in a Cluster's own layer.
	overrides bool
	// readers are by the real path of a file.
	readers map[string][]*target
	// documents maps the hash of a file's content to its values, which nothing may change.
	documents sync.Map
	// isReplaced holds the deliveries whose files EditTogether has written whole.
	isReplaced map[delivery.ID]bool
}

// EditError is what could not be written.
type EditError struct {
	Cause   *manifest.Error
	Changes []FieldChange
}

// Err tells the user what to set by hand.
func (e *EditError) Err(v redact.Policy) error {
	if len(e.Changes) == 0 {
		return e.Cause
	}
	var snippets []string
	for i := 0; i < len(e.Changes); {
		object, fields := e.Changes[i].Object, manifest.New(map[string]any{}, "")
		for ; i < len(e.Changes) && e.Changes[i].Object == object; i++ {
			fields.Set(e.Changes[i].Path, v.Value(e.Changes[i].Path, e.Changes[i].New))
		}
		snippets = append(snippets, "# in "+object.Title()+"\n"+yamlsplice.Snippet(fields.Object))
	}
	return ByHand(e.Cause, snippets...)
}

// Edit edits the draft until the delivery renders what is wanted. It returns nil if it does.
func (e *Editor) Edit(ctx context.Context, d delivery.Delivery) *EditError {
	if e.isReplaced[d.ID()] {
		return nil
	}
	t := &target{Delivery: d, want: e.Want(d)}
	if len(t.want) > 0 && d.StandsInFiles() {
		return e.replace(ctx, t)
	}
	return e.search(ctx, t)
}

func placed(file string, err error) *manifest.Error {
	fault := &manifest.Error{File: file, Message: err.Error()}
	errors.As(err, &fault)
	return fault
}

// search tries the places where each value may be written, the nearest first, and keeps what a rendering shows to be right.
func (e *Editor) search(ctx context.Context, t *target) *EditError {
	cause := errors.New("no edit of a file's text renders the wanted result")
	left, err := t.remaining(ctx, e.with(nil))
	if err != nil {
		return &EditError{placed(t.Source, err), differences(t.Written, t.want)}
	}
	// contents are the edits that this search has accepted, by file name.
	contents := contentByName{}
	accepts := func(cures int, candidates ...candidate) bool {
		trial, err := e.build(contents, candidates)
		if err != nil {
			return false
		}
		fewer, err := t.remaining(ctx, e.with(trial))
		if err != nil {
			return false
		}
		unwanted := unexpectedChanges(fewer, left)
		if len(fewer)-len(unwanted) > len(left)-cures {
			return false
		}
		if len(unwanted) > 0 {
			cause = cmp.Or(t.sharedValueError(candidates[0].file, unwanted, left), cause)
			return false
		}
		if err := e.verifyOtherSources(ctx, trial); err != nil {
			cause = err
			return false
		}
		contents, left = trial, fewer
		return true
	}
	for progress := true; progress && len(left) > 0 && ctx.Err() == nil; {
		best, all := e.candidates(t, contents, left, allElements)
		// A base and its patches name one API version, and can only change it together.
		renames := slices.DeleteFunc(slices.Clone(all), func(c candidate) bool { return !c.renames })
		// The first attempt that is accepted counts. All at once is one rendering, and nearly always right.
		switch {
		case len(best) > 1 && accepts(len(best), best...):
		case len(renames) > 1 && accepts(len(best), slices.Concat(best, renames)...):
		case slices.ContainsFunc(all, func(c candidate) bool { return accepts(1, c) }):
		case len(renames) > 1 && accepts(1, renames...):
		case e.overrides && slices.ContainsFunc(e.ownLayerCandidates(t, contents, left),
			func(c candidate) bool { return accepts(1, c) }):
		default:
			progress = false
		}
	}
	if !slices.ContainsFunc(left, func(change FieldChange) bool { return e.Optional == nil || !e.Optional(change) }) {
		if err := e.store(contents); err != nil {
			return &EditError{placed(t.Source, err), left}
		}
	}
	if len(left) == 0 {
		return nil
	}
	return &EditError{placed(t.Source, cause), left}
}

func (e *Editor) ownLayerCandidates(t *target, accepted contentByName, changes []FieldChange) []candidate {
	if overlay := e.overlayCandidates(t, accepted, changes); len(overlay) > 0 {
		return overlay
	}
	return e.valuesCandidates(t, accepted, changes)
}
