package sourceedit

import (
	"fmt"
	"slices"

	"github.com/vks-cmp/vks-cmp/internal/argocd/render"
	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/repo"
)

// valuesCandidates repeat the key of a shared value, with the new value, in a place that may be the Cluster's own:
// a later values file, its generator's element, or its Application. A rendering tells which of them works.
func (e *Editor) valuesCandidates(t *target, accepted contentByName, changes []FieldChange) (found []candidate) {
	var files []document
	for _, read := range slices.Backward(t.Reads) {
		name := read.String()
		if !repo.ChartOf(read).IsZero() || render.IsKustomization(read.Base()) {
			continue
		}
		files = append(files, document{name, e.documentsOf(accepted, name)})
	}
	var passing []candidate
	for _, change := range changes {
		for _, shared := range sharedKeys(t, files, change) {
			for _, file := range files {
				found = append(found, file.overrides(t, change, shared)...)
			}
			passing = append(passing, passOnCandidates(t, files, change, shared)...)
		}
	}
	// A values file or an element comes before the Application's own source, and an edit of a template last.
	slices.SortStableFunc(found, func(a, b candidate) int { return a.rank - b.rank })
	return append(found, passing...)
}

// setting is a key of some values, with the value that it has and the one that it is to get.
type setting struct {
	key        manifest.Path
	old, value manifest.Value
}

// sharedKeys finds the keys whose value decides a change. Helm merges no lists, so a value in one takes the whole list along.
func sharedKeys(t *target, files []document, change FieldChange) (settings []setting) {
	for _, file := range files {
		file.walkOwn(t.namesOf(change), func(at place, value manifest.Value) {
			wanted, decides := change.madeIn(value)
			key, length := at.keyInValues()
			isKnown := func(other setting) bool { return other.key.String() == key.String() }
			if !decides || len(key) == 0 || slices.ContainsFunc(settings, isKnown) {
				return
			}
			old := at[:length].get(file.values)
			root := []any{manifest.CopyValue(old)}
			append(place{0}, at[length:]...).set(root, wanted)
			settings = append(settings, setting{key, old, root[0]})
		})
	}
	return settings
}

// madeIn returns a value of a chart's values with the change, if it is the changed field or a part of the Cluster around it.
func (change FieldChange) madeIn(value manifest.Value) (wanted manifest.Value, decides bool) {
	text, _ := value.(string)
	if respelled, holds := change.respell(text); holds {
		return respelled, true
	}
	if change.Old != nil && manifest.Equal(value, change.Old) {
		return change.New, true
	}
	for depth := len(change.Path) - 1; depth > 0 && !manifest.IsEmpty(value); depth-- {
		if manifest.Equal(value, change.Object.Get(change.Path[:depth])) {
			edited := change.Object.Copy()
			change.applyAt(edited, change.Path)
			return edited.Get(change.Path[:depth]), true
		}
	}
	return nil, false
}

// keyInValues leads from the document, element or valuesObject above a place to the first list on the way there, or to the place
// itself. length is that of the place of this key.
func (p place) keyInValues() (key manifest.Path, length int) {
	start := 1
	for i, step := range p {
		_, isIndex := step.(int)
		isItemOfFile := i == 1 && isIndex
		if step == "valuesObject" || isItemOfFile || p[:i+1].isInElements() {
			start = i + 1
		}
	}
	for length = start; length < len(p); length++ {
		name, isKey := p[length].(string)
		if !isKey {
			break
		}
		key = key.Field(name)
	}
	return key, min(length, len(p))
}

// overrides put a setting into each mapping of a file that may be the Cluster's own, and that lacks the key.
func (d document) overrides(t *target, change FieldChange, s setting) (found []candidate) {
	add := func(at place, key manifest.Path) {
		if !manifest.New(at.get(d.values), "").Has(key) {
			found = append(found, d.setAt(t, at, key, s.value))
		}
	}
	for _, at := range d.elementsOf(t, change) {
		add(at, s.key)
	}
	d.walkOwn(t.namesOf(change), func(at place, value manifest.Value) {
		if isSource(manifest.New(value, "")) && !t.Plugin {
			add(at, slices.Concat(manifest.At("helm", "valuesObject"), s.key))
		}
	})
	return found
}

func isSource(mapping *manifest.Object) bool {
	return mapping.Has(manifest.At("repoURL")) && mapping.Has(manifest.At("path"))
}

func (d document) setAt(t *target, at place, key manifest.Path, value manifest.Value) candidate {
	kind := fmt.Sprint(at.shape(), key, t.distanceOf(d.name))
	return candidate{file: d.name, what: fmt.Sprint(at, key), kind: kind, rank: len(key), onValues: func(root []manifest.Value) {
		manifest.New(at.get(root), "").Set(key, manifest.CopyValue(value))
	}}
}

// elementsOf finds the mappings that may give the Cluster its values: a file without a kind, or an item of a generator's list.
func (d document) elementsOf(t *target, change FieldChange) (found []place) {
	names := t.namesOf(change)
	d.walkOwn(names, func(at place, value manifest.Value) {
		mapping := manifest.New(value, "")
		isValuesFile := len(at) == 1 && mapping.Object != nil && !mapping.Has(manifest.At("apiVersion"))
		isListItem := at.isInElements() || len(at) == 2
		isOwnItem := isListItem && likeness(value, names) > 0
		if isValuesFile || isOwnItem {
			found = append(found, at)
		}
	})
	return found
}
