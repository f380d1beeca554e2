package sourceedit

import (
	"fmt"
	"slices"
	"strings"

	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/repo"
)

// valuesCandidates repeat the key of a shared value, with the new value, in a place that may be the Cluster's own:
// a later values file, its Application, or its generator's element. A rendering tells which of them works.
func (e *Editor) valuesCandidates(g *target, accepted map[string][]byte, changes []FieldChange) (found []candidate) {
	var files []document
	for _, name := range slices.Backward(g.Reads) {
		if repo.ChartOf(name) != "" || isKustomization(name) {
			continue
		}
		files = append(files, document{name, e.documentsOf(accepted, name)})
	}
	for _, n := range changes {
		for _, shared := range sharedKeys(files, n) {
			for _, file := range files {
				found = append(found, file.overrides(g, n, shared)...)
			}
		}
	}
	return found
}

// setting is a key of some values, with the value that it is to get.
type setting struct {
	key   manifest.Path
	value manifest.Value
}

// sharedKeys finds the keys that hold a change's old value.
func sharedKeys(files []document, n FieldChange) (settings []setting) {
	for _, file := range files {
		walk(file.values, nil, func(at place, value manifest.Value) {
			text, _ := value.(string)
			wanted := n.New
			if respelled, holds := n.respell(text); holds {
				wanted = respelled
			} else if n.Old == nil || !manifest.Equal(value, n.Old) {
				return
			}
			one := setting{at.trailingKeys(), wanted}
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
func (d document) overrides(g *target, n FieldChange, s setting) (found []candidate) {
	names := []string{n.Object.GetName()}
	if g.App != nil {
		names = append(names, g.App.GetName())
	}
	walk(d.values, nil, func(at place, value manifest.Value) {
		mapping, key := manifest.New(value, ""), s.key
		isValuesFile := len(at) == 1 && !mapping.Has(manifest.At("apiVersion"))
		switch {
		case mapping.Object == nil:
			return
		case mapping.Has(manifest.At("repoURL")) && mapping.Has(manifest.At("path")) && !g.Plugin:
			key = slices.Concat(manifest.At("helm", "valuesObject"), key)
		case !isValuesFile && !isElementOf(at, mapping, names):
			return
		}
		if !mapping.Has(key) {
			found = append(
				found,
				candidate{file: d.name, what: fmt.Sprint(at, key), rank: len(key), onValues: func(root []manifest.Value) {
					manifest.New(at.get(root), "").Set(key, manifest.CopyValue(s.value))
				}},
			)
		}
	})
	return found
}

// isElementOf reports whether a mapping is an item of a generator's list, with one of the names as a value.
func isElementOf(at place, mapping *manifest.Object, names []string) bool {
	isInElements := len(at) > 1 && (at[len(at)-2] == "elements" || len(at) == 2)
	return isInElements && slices.ContainsFunc(manifest.Keys(mapping.Object), func(key string) bool {
		text := mapping.Text(manifest.At(key))
		return text != "" && slices.ContainsFunc(names, func(name string) bool { return strings.Contains(name, text) })
	})
}
