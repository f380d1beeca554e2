package sourceedit

import (
	"context"
	"maps"
	"slices"

	"github.com/vks-cmp/vks-cmp/internal/argocd/delivery"
	"github.com/vks-cmp/vks-cmp/internal/base/filetree"
	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/base/parallel"
	"github.com/vks-cmp/vks-cmp/internal/base/safefile"
)

// The edits in this file are for objects that stand in their files as they are rendered, so that nothing has to be searched for.

// replacement is a file with the wanted objects in the place of the written ones.
type replacement struct {
	name    string
	content manifest.Content
	changes []FieldChange
	err     error
}

// replacements has one for each file of a delivery in which an object is to change.
func (e *Editor) replacements(t *target) (all []replacement) {
	type pair struct{ written, want *manifest.Object }
	byFile := map[string]map[string]pair{}
	for i, o := range t.Written {
		if t.want[i] == o {
			continue
		}
		if byFile[o.File] == nil {
			byFile[o.File] = map[string]pair{}
		}
		byFile[o.File][o.Identity()] = pair{o, t.want[i]}
	}
	for _, name := range slices.Sorted(maps.Keys(byFile)) {
		one, isStale := replacement{name: name}, false
		one.content, one.err = e.changed(name, func(o *manifest.Object) {
			own, isWanted := byFile[name][o.Identity()]
			if !isWanted {
				return
			}
			if !manifest.Equal(o.Object, own.written.Object) && !manifest.Equal(o.Object, own.want.Object) {
				isStale = true
			}
			one.changes = append(one.changes, differences([]*manifest.Object{o.Copy()}, []*manifest.Object{own.want})...)
			clear(o.Object)
			maps.Copy(o.Object, own.want.Copy().Object)
		})
		if isStale {
			one = replacement{name: name, err: safefile.ErrChanged}
		}
		all = append(all, one)
	}
	return all
}

// replace edits one delivery, file by file. It returns the first failure.
func (e *Editor) replace(ctx context.Context, t *target) (failure *EditError) {
	for _, one := range e.replacements(t) {
		contents, err := contentByName{one.name: one.content}, one.err
		if err == nil && len(one.changes) > 0 {
			err = e.verifyOtherSources(ctx, contents)
		}
		if err == nil {
			err = e.store(contents)
		}
		if err != nil && failure == nil {
			failure = &EditError{placed(one.name, err), one.changes}
		}
	}
	return failure
}

// draftedDelivery is a delivery with all its replacements.
type draftedDelivery struct {
	id    delivery.ID
	files []replacement
	// readsOnlyItsFiles is set where each of its objects stands in one of those files.
	readsOnlyItsFiles bool
}

// replaceTogether edits many deliveries at once, so that a source which reads all their files is rendered once and not for each.
// It leaves to replace those that fail, and those that share a file with an earlier one.
func (e *Editor) replaceTogether(ctx context.Context, targets []*target) {
	drafts := parallel.Map(targets, func(t *target) draftedDelivery {
		files := e.replacements(t)
		for i := range files {
			// They keep each file's whole syntax tree alive, and only a refusal needs them.
			files[i].changes = nil
		}
		standsElsewhere := func(o *manifest.Object) bool {
			return !slices.ContainsFunc(files, func(file replacement) bool { return file.name == o.File })
		}
		return draftedDelivery{t.ID(), files, !slices.ContainsFunc(t.Written, standsElsewhere)}
	})
	isTaken := map[string]bool{}
	drafts = slices.DeleteFunc(drafts, func(draft draftedDelivery) bool {
		isLeft := false
		for _, file := range draft.files {
			path := filetree.KeyOf(file.name)
			isLeft = isLeft || file.err != nil || isTaken[path]
			isTaken[path] = true
		}
		return isLeft
	})
	e.isReplaced = map[delivery.ID]bool{}
	e.storeHarmless(ctx, drafts)
}

// storeHarmless stores the drafts that harm no other source. It finds the others by halving.
func (e *Editor) storeHarmless(ctx context.Context, drafts []draftedDelivery) {
	if len(drafts) < 2 || ctx.Err() != nil {
		return
	}
	contents, isProved := contentByName{}, map[delivery.ID]bool{}
	for _, draft := range drafts {
		// Each splice has been read back, so only a delivery that also reads another draft's file is left to verify.
		isProved[draft.id] = draft.readsOnlyItsFiles
		for _, file := range draft.files {
			contents[file.name] = file.content
		}
	}
	if e.verifyAllBut(ctx, contents, isProved) != nil || e.store(contents) != nil {
		e.storeHarmless(ctx, drafts[:len(drafts)/2])
		e.storeHarmless(ctx, drafts[len(drafts)/2:])
		return
	}
	for _, draft := range drafts {
		e.isReplaced[draft.id] = true
	}
}
