package sourceedit

import (
	"fmt"
	"slices"
	"strings"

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
		for _, shared := range sharedKeys(files, change) {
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

// sharedKeys finds the keys that hold a change's old value.
func sharedKeys(files []document, change FieldChange) (settings []setting) {
	for _, file := range files {
		walk(file.values, nil, func(at place, value manifest.Value) {
			text, _ := value.(string)
			wanted := change.New
			if respelled, holds := change.respell(text); holds {
				wanted = respelled
			} else if change.Old == nil || !manifest.Equal(value, change.Old) {
				return
			}
			one := setting{at.trailingKeys(), value, wanted}
			isKnown := func(other setting) bool { return other.key.String() == one.key.String() }
			if len(one.key) > 0 && !slices.ContainsFunc(settings, isKnown) {
				settings = append(settings, one)
			}
		})
	}
	return settings
}

// trailingKeys lead to the place from the nearest list item, document or valuesObject above it.
func (p place) trailingKeys() (path manifest.Path) {
	for _, step := range p {
		key, isKey := step.(string)
		if isKey && key != "valuesObject" {
			path = path.Field(key)
		} else {
			path = nil
		}
	}
	return path
}

// overrides put a setting into each mapping of a file that may be the Cluster's own, and that lacks the key.
func (d document) overrides(t *target, change FieldChange, s setting) (found []candidate) {
	add := func(at place, key manifest.Path) {
		if !manifest.New(at.get(d.values), "").Has(key) {
			found = append(found, d.setAt(at, key, s.value))
		}
	}
	for _, at := range d.elementsOf(t, change) {
		add(at, s.key)
	}
	walk(d.values, nil, func(at place, value manifest.Value) {
		if isSource(manifest.New(value, "")) && !t.Plugin {
			add(at, slices.Concat(manifest.At("helm", "valuesObject"), s.key))
		}
	})
	return found
}

func isSource(mapping *manifest.Object) bool {
	return mapping.Has(manifest.At("repoURL")) && mapping.Has(manifest.At("path"))
}

func (d document) setAt(at place, key manifest.Path, value manifest.Value) candidate {
	return candidate{file: d.name, what: fmt.Sprint(at, key), rank: len(key), onValues: func(root []manifest.Value) {
		manifest.New(at.get(root), "").Set(key, manifest.CopyValue(value))
	}}
}

// elementsOf finds the mappings that may give the Cluster its values: a file without a kind, or an item of a generator's list.
func (d document) elementsOf(t *target, change FieldChange) (found []place) {
	names := []string{change.Object.GetName()}
	if t.App != nil {
		names = append(names, t.App.GetName())
	}
	walk(d.values, nil, func(at place, value manifest.Value) {
		mapping := manifest.New(value, "")
		isValuesFile := len(at) == 1 && mapping.Object != nil && !mapping.Has(manifest.At("apiVersion"))
		isListItem := at.isInElements() || len(at) == 2
		isOwnItem := isListItem && holdsPartOf(mapping, names)
		if isValuesFile || isOwnItem {
			found = append(found, at)
		}
	})
	return found
}

// holdsPartOf reports whether one of a mapping's values is a part of one of the names.
func holdsPartOf(mapping *manifest.Object, names []string) bool {
	return slices.ContainsFunc(manifest.Keys(mapping.Object), func(key string) bool {
		text := mapping.Text(manifest.At(key))
		return text != "" && slices.ContainsFunc(names, func(name string) bool { return strings.Contains(name, text) })
	})
}
