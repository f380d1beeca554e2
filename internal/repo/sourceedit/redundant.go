package sourceedit

import (
	"cmp"
	"context"
	"maps"
	"regexp"
	"slices"

	"github.com/vks-cmp/vks-cmp/internal/argocd"
	"github.com/vks-cmp/vks-cmp/internal/argocd/delivery"
	"github.com/vks-cmp/vks-cmp/internal/base/filetree"
	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/base/parallel"
	"github.com/vks-cmp/vks-cmp/internal/repo"
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
)

// override is what an earlier wave may have written for the same change.
type override struct {
	value manifest.Value
	// pointer is the path of a patch's operation, without its indexes. It is "" for a text, which is known under any key.
	pointer string
}

var indexInPointer = regexp.MustCompile(`/(\d+|-)(/|$)`)

func withoutIndexes(pointer string) string { return indexInPointer.ReplaceAllString(pointer, "/") }

func overridesOf(targets []*target) (overrides []override) {
	isKnown := map[string]bool{}
	add := func(one override) {
		if key := one.pointer + manifest.Compact(one.value); !isKnown[key] {
			isKnown[key], overrides = true, append(overrides, one)
		}
	}
	for _, t := range targets {
		for _, change := range differences(t.Written, t.want) {
			if len(change.Path) == 0 || change.Reordered {
				continue
			}
			if _, isText := change.New.(string); isText && change.Old != nil && change.Path.Within(cluster.Spec) {
				add(override{value: change.New})
			}
			operation := manifest.New(operationsFor([]FieldChange{change})[0], "")
			add(override{operation.Get(manifest.At("value")), withoutIndexes(operation.Text(manifest.At("path")))})
		}
	}
	return overrides
}

// foldsInto are the edits that take the overrides out of the own files of those who share a file.
func (e *Editor) foldsInto(shared string, overrides []override) (folds []candidate) {
	key := filetree.KeyOf(shared)
	readers := e.readersOf(shared)
	if !e.overrides || !e.isShared(key) || slices.ContainsFunc(readers, func(t *target) bool { return t.AppPartlyRead }) {
		return nil
	}
	isTried := map[string]bool{key: true}
	for _, t := range readers {
		for _, read := range t.Reads {
			isItsSet := t.Owner != nil && argocd.IsApplicationSet(t.Owner) && t.Owner.File == read.String()
			if t.StandsInFiles() || isTried[read.Key()] {
				continue
			}
			if !isItsSet && !e.isOwnLayer(t, read) {
				continue
			}
			isTried[read.Key()] = true
			if drop, dropsAny := e.dropFrom(read.String(), overrides, e.readers[read.Key()]); dropsAny {
				folds = append(folds, drop)
			}
		}
	}
	return folds
}

// dropRedundantOverrides removes the overrides that say nothing new once a shared file has their value, and that did not go
// with that edit. A rendering verifies each removal.
func (e *Editor) dropRedundantOverrides(ctx context.Context, edited []delivery.Delivery) {
	var targets []*target
	for _, d := range edited {
		targets = append(targets, &target{Delivery: d, want: e.Want(d)})
	}
	values := overridesOf(targets)
	var sharers []*target
	isListed := map[*target]bool{}
	for _, path := range slices.Sorted(maps.Keys(e.with(nil))) {
		for _, reader := range e.readers[path] {
			isItsSet := reader.Owner != nil && filetree.KeyOf(reader.Owner.File) == path
			if !isListed[reader] && !reader.StandsInFiles() && !isItsSet && e.isShared(path) {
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
func (e *Editor) findRedundant(ctx context.Context, t *target, values []override) contentByName {
	for _, read := range t.Reads {
		if !e.isOwnLayer(t, read) {
			continue
		}
		if contents := e.withoutOverrides(ctx, read.String(), values, e.readers[read.Key()]...); contents != nil {
			return contents
		}
	}
	return nil
}

func (e *Editor) isOwnLayer(t *target, file filetree.Path) bool {
	// An Application's file is also read as a plain manifest, which does not make its values another source's.
	isAnotherRendering := func(other *target) bool { return !other.StandsInFiles() && !isSameSource(other.Delivery, t.Delivery) }
	return !slices.ContainsFunc(e.readers[file.Key()], isAnotherRendering) && repo.ChartOf(file).IsZero()
}

// dropFrom is the edit that takes the overrides out of a file.
func (e *Editor) dropFrom(name string, values []override, readers []*target) (drop candidate, dropsAny bool) {
	drop = candidate{file: name, what: "drop the overrides", onValues: func(documents []manifest.Value) {
		for i, document := range documents {
			if !isAnotherApplication(manifest.New(document, name), readers) {
				documents[i] = without(document, values)
			}
		}
	}}
	documents := e.documentsOf(nil, name)
	rest, _ := manifest.CopyValue(documents).([]any)
	drop.onValues(rest)
	return drop, !manifest.Equal(documents, rest)
}

// withoutOverrides returns a file's content without the values, or nil if it has none or one of its readers would then change.
func (e *Editor) withoutOverrides(ctx context.Context, name string, values []override, readers ...*target) contentByName {
	// A source that was not rendered may read the same value, and no rendering would show its loss.
	if slices.ContainsFunc(readers, func(t *target) bool { return t.AppPartlyRead }) {
		return nil
	}
	drop, dropsAny := e.dropFrom(name, values, readers)
	if !dropsAny {
		return nil
	}
	contents, err := e.build(contentByName{}, []candidate{drop})
	if err != nil {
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
func without(value manifest.Value, values []override) manifest.Value {
	isOverride := func(v manifest.Value, pointer string) bool {
		return slices.ContainsFunc(values, func(written override) bool {
			return cmp.Or(written.pointer, pointer) == pointer && manifest.Equal(v, written.value)
		})
	}
	switch typed := value.(type) {
	case []any:
		var items []any
		for _, item := range typed {
			entry := manifest.New(item, "")
			pointer := withoutIndexes(entry.Text(manifest.At("path")))
			if entry.Has(manifest.At("op")) && isOverride(entry.Get(manifest.At("value")), pointer) {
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
			if isOverride(inner, "") || becameEmpty {
				delete(typed, key)
			}
		}
	}
	return value
}
