package sourceedit

import (
	"context"
	"slices"

	"github.com/vks-cmp/vks-cmp/internal/argocd"
	"github.com/vks-cmp/vks-cmp/internal/argocd/delivery"
	"github.com/vks-cmp/vks-cmp/internal/base/filetree"
	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/base/parallel"
	"github.com/vks-cmp/vks-cmp/internal/repo"
)

// dropRedundantOverrides removes the overrides that say nothing new once a shared file has their value.
// values are those that the edits have written. A rendering verifies each removal.
func (e *Editor) dropRedundantOverrides(ctx context.Context, values []manifest.Value) {
	var sharers []*target
	isListed := map[*target]bool{}
	for path := range e.with(nil) {
		for _, reader := range e.readers[path] {
			if !isListed[reader] && !reader.StandsInFiles() && e.isShared(path) {
				isListed[reader] = true
				sharers = append(sharers, reader)
			}
		}
	}
	removals := parallel.Map(sharers, func(t *target) contentByName { return e.findRedundant(ctx, t, values) })
	for _, contents := range removals {
		// The file was read a moment ago, and an override that stays does no harm.
		_ = e.store(contents)
	}
	isTried := map[string]bool{}
	for _, t := range sharers {
		if t.Owner != nil && argocd.IsApplicationSet(t.Owner) && t.Owner.InFile() && !isTried[t.Owner.File] {
			isTried[t.Owner.File] = true
			_ = e.store(e.withoutOverrides(ctx, t.Owner.File, values, e.readers[filetree.KeyOf(t.Owner.File)]...))
		}
	}
}

func (e *Editor) isShared(path string) bool {
	readers := e.readers[path]
	return slices.ContainsFunc(readers, func(other *target) bool { return !isSameSource(other.Delivery, readers[0].Delivery) })
}

func isSameSource(a, b delivery.Delivery) bool {
	areOfTwoApplications := a.App != nil && b.App != nil && a.App.GetName() != b.App.GetName()
	return !areOfTwoApplications && isSamePath(a.Source, b.Source)
}

// findRedundant returns the new content of a file that is rendered for this delivery alone, or nil.
func (e *Editor) findRedundant(ctx context.Context, t *target, values []manifest.Value) contentByName {
	for _, read := range t.Reads {
		// An Application's file is also read as a plain manifest, which does not make its values another source's.
		readers := e.readers[read.Key()]
		isAnotherRendering := func(other *target) bool {
			return !other.StandsInFiles() && !isSameSource(other.Delivery, t.Delivery)
		}
		if slices.ContainsFunc(readers, isAnotherRendering) || !repo.ChartOf(read).IsZero() {
			continue
		}
		if contents := e.withoutOverrides(ctx, read.String(), values, readers...); contents != nil {
			return contents
		}
	}
	return nil
}

// withoutOverrides returns a file's content without the values, or nil if it has none or one of its readers would then change.
func (e *Editor) withoutOverrides(ctx context.Context, name string, values []manifest.Value, readers ...*target) contentByName {
	// A source that was not rendered may read the same value, and no rendering would show its loss.
	if slices.ContainsFunc(readers, func(t *target) bool { return t.AppPartlyRead }) {
		return nil
	}
	drop := candidate{file: name, onValues: func(documents []manifest.Value) {
		for i, document := range documents {
			if !isAnotherApplication(manifest.New(document, name), readers) {
				documents[i] = without(document, values)
			}
		}
	}}
	contents, err := e.build(contentByName{}, []candidate{drop})
	if err != nil || manifest.Equal(e.documentsOf(nil, name), e.documentsOf(contents, name)) {
		return nil
	}
	kept, dropped := e.with(nil), e.with(contents)
	for _, t := range readers {
		with, withErr := t.Render(ctx, kept)
		rest, restErr := t.Render(ctx, dropped)
		if withErr != nil || restErr != nil || len(differences(rest, with)) > 0 {
			return nil
		}
	}
	return contents
}

// isAnotherApplication reports whether a document is an Application or a set that delivers none of the readers.
func isAnotherApplication(document *manifest.Object, readers []*target) bool {
	ownsReader := func(t *target) bool { return t.Owner != nil && t.Owner.Title() == document.Title() }
	return argocd.MakesApplications(document) && !slices.ContainsFunc(readers, ownsReader)
}

// without returns a value without the keys and patch operations that set one of the values, and without what that leaves empty.
func without(value manifest.Value, values []manifest.Value) manifest.Value {
	isOverride := func(v manifest.Value) bool {
		return slices.ContainsFunc(values, func(written manifest.Value) bool { return manifest.Equal(v, written) })
	}
	switch typed := value.(type) {
	case []any:
		var items []any
		for _, item := range typed {
			entry := manifest.New(item, "")
			if entry.Has(manifest.At("op")) && isOverride(entry.Get(manifest.At("value"))) {
				continue
			}
			if text := entry.Text(patchText); text != "" {
				isEmptied := false
				entry.Set(patchText, editText(text, func(patch manifest.Value) manifest.Value {
					rest := without(patch, values)
					isEmptied = manifest.IsEmpty(rest)
					return rest
				}))
				if isEmptied {
					continue
				}
			}
			items = append(items, without(item, values))
		}
		return append([]any{}, items...)
	case map[string]any:
		for key, inner := range typed {
			wasEmpty := manifest.IsEmpty(inner)
			typed[key] = without(inner, values)
			becameEmpty := manifest.IsEmpty(typed[key]) && !wasEmpty
			if isOverride(inner) || becameEmpty {
				delete(typed, key)
			}
		}
	}
	return value
}
