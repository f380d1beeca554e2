package sourceedit

import (
	"context"
	"maps"
	"slices"

	"github.com/vks-cmp/vks-cmp/internal/argocd/delivery"
	"github.com/vks-cmp/vks-cmp/internal/base/filetree"
	"github.com/vks-cmp/vks-cmp/internal/base/parallel"
)

// EditTogether edits many deliveries at once, with about one rendering of each, and leaves Edit little to search for.
// It keeps only what brings some delivery nearer to what is wanted, and harms none.
func (e *Editor) EditTogether(ctx context.Context, deliveries []delivery.Delivery) {
	var rendered, plain []*target
	for _, d := range deliveries {
		t := &target{Delivery: d, want: e.Want(d)}
		switch t.left = differences(t.Written, t.want); {
		case len(t.left) == 0:
		case d.StandsInFiles():
			plain = append(plain, t)
		default:
			rendered = append(rendered, t)
		}
	}
	e.replaceTogether(ctx, plain)
	if len(rendered) == 0 {
		return
	}
	e.editWhereWritten(ctx, rendered)
	if e.overrides {
		e.editAlike(ctx, rendered)
	}
}

// editWhereWritten makes the likeliest edit for each change, in each file where that harms no other source.
func (e *Editor) editWhereWritten(ctx context.Context, targets []*target) {
	isTarget := map[delivery.ID]bool{}
	for _, t := range targets {
		isTarget[t.ID()] = true
	}
	byFile := map[string][]candidate{}
	for _, best := range parallel.Map(targets, func(t *target) []candidate {
		best, _ := e.candidates(t, nil, t.left, onlyOwnElements)
		return best
	}) {
		for _, c := range best {
			byFile[c.file] = append(byFile[c.file], c)
		}
	}

	var chosen []candidate
	overrides := overridesOf(targets)
	for _, name := range slices.Sorted(maps.Keys(byFile)) {
		// With the last Clusters, the overrides of the earlier ones say nothing new. Some would even repeat an item of a list.
		for _, trial := range [][]candidate{slices.Concat(e.foldsInto(name, overrides), byFile[name]), byFile[name]} {
			if e.leavesOthersAlone(ctx, name, trial, isTarget) {
				chosen = append(chosen, trial...)
				break
			}
		}
	}
	contents, err := e.build(contentByName{}, chosen)
	if err != nil || len(contents) == 0 {
		return
	}
	lefts := e.progressOf(ctx, targets, contents)
	isUnmet := func(left []FieldChange) bool { return len(left) > 0 }
	// A caller that takes half an edit would not get it undone.
	if e.overrides || !slices.ContainsFunc(lefts, isUnmet) {
		e.keepProgress(ctx, targets, lefts, contents, func(t *target) []candidate {
			return slices.DeleteFunc(slices.Clone(chosen), func(c candidate) bool { return !t.reads(c.file) })
		})
	}
}

// leavesOthersAlone tries the edits of one file on its readers that are to stay as they are.
func (e *Editor) leavesOthersAlone(ctx context.Context, name string, trial []candidate, isTarget map[delivery.ID]bool) bool {
	if !slices.ContainsFunc(e.readersOf(name), func(reader *target) bool { return !isTarget[reader.ID()] }) {
		return true
	}
	contents, err := e.build(contentByName{}, trial)
	return err == nil && e.verifyAllBut(ctx, contents, isTarget) == nil
}

// progressOf renders each target with some contents, and returns what is then left of its changes.
// Where the contents do harm, that is all of them.
func (e *Editor) progressOf(ctx context.Context, targets []*target, contents contentByName) [][]FieldChange {
	edits := e.with(contents)
	return parallel.Map(targets, func(t *target) []FieldChange {
		left, err := t.remaining(ctx, edits)
		if err != nil || len(unexpectedChanges(left, t.left)) > 0 {
			return t.left
		}
		return left
	})
}

// keepProgress stores the edits of those targets that got nearer, and reports whether there was any.
// contents have the edits of all, and editsOf returns one target's.
func (e *Editor) keepProgress(
	ctx context.Context,
	targets []*target,
	lefts [][]FieldChange,
	contents contentByName,
	editsOf func(*target) []candidate,
) bool {
	var nearer []*target
	for i, t := range targets {
		if len(lefts[i]) < len(t.left) {
			nearer = append(nearer, t)
		}
	}
	if len(nearer) == 0 {
		return false
	}
	if len(nearer) < len(targets) {
		var err error
		if contents, err = e.build(contentByName{}, slices.Concat(parallel.Map(nearer, editsOf)...)); err != nil {
			return false
		}
		lefts = e.progressOf(ctx, targets, contents)
	}
	// Edit meets the same error again, and reports it.
	if e.verifyOtherSources(ctx, contents) != nil || e.store(contents) != nil {
		return false
	}
	for i, t := range targets {
		t.left = lefts[i]
	}
	return true
}

// editAlike finds by trial the kind of edit that works for one target, and makes that kind for all. A fleet has few layouts.
func (e *Editor) editAlike(ctx context.Context, targets []*target) {
	const mostFailures = 3
	for failures := 0; failures < mostFailures && ctx.Err() == nil; {
		targets = slices.DeleteFunc(slices.Clone(targets), func(t *target) bool { return len(t.left) == 0 })
		if len(targets) < 2 {
			return
		}
		kind := e.kindThatWorks(ctx, targets[0])
		own := map[*target][]candidate{}
		for i, found := range parallel.Map(targets, func(t *target) []candidate { return e.firstOfKind(t, kind) }) {
			own[targets[i]] = found
		}
		tried := slices.DeleteFunc(slices.Clone(targets), func(t *target) bool { return own[t] == nil })
		editsOf := func(t *target) []candidate { return own[t] }
		contents, err := e.build(contentByName{}, slices.Concat(parallel.Map(tried, editsOf)...))
		if err != nil || !e.keepProgress(ctx, tried, e.progressOf(ctx, tried, contents), contents, editsOf) {
			failures++
			targets = targets[1:]
		}
	}
}

func (e *Editor) likelyCandidates(t *target) []candidate {
	_, direct := e.candidates(t, nil, t.left, onlyOwnElements)
	return append(direct, e.ownLayerCandidates(t, nil, t.left)...)
}

// kindThatWorks is that of the first candidate which brings a target nearer, and harms none of a few other sources. It may be "".
func (e *Editor) kindThatWorks(ctx context.Context, t *target) string {
	for _, c := range e.likelyCandidates(t) {
		contents, err := e.build(contentByName{}, []candidate{c})
		if err == nil && len(e.progressOf(ctx, []*target{t}, contents)[0]) < len(t.left) && e.verifySample(ctx, contents) == nil {
			return c.kind
		}
	}
	return ""
}

func (e *Editor) firstOfKind(t *target, kind string) []candidate {
	if kind == "" {
		return nil
	}
	candidates := e.likelyCandidates(t)
	if at := slices.IndexFunc(candidates, func(c candidate) bool { return c.kind == kind }); at >= 0 {
		return candidates[at : at+1]
	}
	return nil
}

func (t *target) reads(name string) bool {
	return slices.ContainsFunc(t.Reads, func(read filetree.Path) bool { return read.String() == name })
}
