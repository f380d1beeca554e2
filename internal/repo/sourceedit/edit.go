// Package sourceedit makes a source render the objects that are wanted of it. It finds where each
// value is written, splices it there, and proves the edit by rendering every source that reads the file.
package sourceedit

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/vks-cmp/vks-cmp/internal/argocd/delivery"
	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/base/parallel"
	"github.com/vks-cmp/vks-cmp/internal/base/safefile"
	"github.com/vks-cmp/vks-cmp/internal/base/yamlsplice"
	"github.com/vks-cmp/vks-cmp/internal/repo"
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
	t := &target{Delivery: d, want: e.Want(d)}
	if len(t.want) > 0 && standsInFiles(d) {
		return e.replace(ctx, t)
	}
	return e.search(ctx, t)
}

func standsInFiles(d delivery.Delivery) bool {
	return !slices.ContainsFunc(d.Written, func(o *manifest.Object) bool { return !o.InFile() })
}

// replace is for objects that stand in their files as they are rendered.
func (e *Editor) replace(ctx context.Context, t *target) (failure *EditError) {
	type change struct{ written, want *manifest.Object }
	byFile := map[string]map[string]change{}
	for i, o := range t.Written {
		if t.want[i] == o {
			continue
		}
		if byFile[o.File] == nil {
			byFile[o.File] = map[string]change{}
		}
		byFile[o.File][o.Identity()] = change{o, t.want[i]}
	}
	for _, name := range slices.Sorted(maps.Keys(byFile)) {
		var changes []FieldChange
		var stale error
		data, err := e.changed(name, func(o *manifest.Object) {
			if pair, isWanted := byFile[name][o.Identity()]; isWanted {
				want := pair.want
				if !manifest.Equal(o.Object, pair.written.Object) && !manifest.Equal(o.Object, want.Object) {
					stale = safefile.ErrChanged
				}
				changes = append(changes, differences([]*manifest.Object{o.Copy()}, []*manifest.Object{want})...)
				clear(o.Object)
				maps.Copy(o.Object, want.Copy().Object)
			}
		})
		if stale != nil {
			return &EditError{Cause: placed(name, stale)}
		}
		contents := map[string][]byte{name: data}
		if err == nil && len(changes) > 0 {
			err = e.verifyOtherSources(ctx, contents)
		}
		if err == nil {
			err = e.store(contents)
		}
		if err != nil && failure == nil {
			failure = &EditError{placed(name, err), changes}
		}
	}
	return failure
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
	contents := map[string][]byte{}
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
		best, all := e.candidates(t.Reads, contents, left)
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

func (e *Editor) ownLayerCandidates(t *target, accepted map[string][]byte, changes []FieldChange) []candidate {
	if overlay := e.overlayCandidates(t, accepted, changes); len(overlay) > 0 {
		return overlay
	}
	return e.valuesCandidates(t, accepted, changes)
}

// verifyOtherSources refuses contents that would take any delivery where it is not wanted to go.
func (e *Editor) verifyOtherSources(ctx context.Context, contents map[string][]byte) error {
	if e.readers == nil {
		e.readers = map[string][]*target{}
		for _, d := range e.Neighbours() {
			t := &target{Delivery: d}
			for _, name := range d.Reads {
				e.readers[repo.RealPath(name)] = append(e.readers[repo.RealPath(name)], t)
			}
		}
	}
	edits := sync.OnceValue(func() delivery.Edits { return e.with(contents) })
	for _, name := range slices.Sorted(maps.Keys(contents)) {
		others := e.readers[repo.RealPath(name)]
		for _, other := range others {
			if other.want == nil {
				other.want = e.Want(other.Delivery)
				other.wantedChanges = len(differences(other.Written, other.want))
			}
		}
		// A few that are harmed are reason enough, so those that are to stay as they are go first.
		const atOnce = 8
		others = slices.Clone(others)
		slices.SortStableFunc(others, func(a, b *target) int { return a.wantedChanges - b.wantedChanges })
		for some := range slices.Chunk(others, atOnce) {
			harmed := parallel.Map(some, func(other *target) []string { return other.harmedObjects(ctx, name, contents[name], edits) })
			if names := slices.Concat(harmed...); len(names) > 0 {
				return sharedValue(name, names)
			}
		}
	}
	return nil
}

// TakenAlong names the objects of other deliveries than these that the draft changes too.
func (e *Editor) TakenAlong(ctx context.Context, own []delivery.Delivery) (names []string) {
	edits, isOwn := e.with(nil), map[string]bool{}
	for _, d := range own {
		isOwn[repo.RealPath(d.Source)] = true
	}
	for path := range edits {
		for _, other := range e.readers[path] {
			if source := repo.RealPath(other.Source); !isOwn[source] {
				isOwn[source] = true
				edited, err := other.Render(ctx, edits)
				if err == nil && len(edited) == len(other.Written) {
					// An object that stands in one of the own files is shown by its diff.
					isShown := func(change FieldChange) bool { return change.Object.InFile() }
					names = append(names, other.names(slices.DeleteFunc(differences(other.Written, edited), isShown), nil)...)
				}
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func sharedValue(file string, harmed []string) error {
	slices.Sort(harmed)
	const cause = " reads it too, and would change in a way that is not wanted there; give each its own value"
	return &manifest.Error{File: file, Message: strings.Join(slices.Compact(harmed), ", ") + cause}
}
