package sourceedit

import (
	"fmt"
	"slices"
	"strings"

	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/base/yamlsplice"
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
)

// document is a YAML file that a source reads: a manifest, a patch, values, an Application or a generator's file.
type document struct {
	name   string
	values []manifest.Value
}

// place leads from a file's documents to a value, by list indexes and keys.
type place []any

func (p place) get(root manifest.Value) manifest.Value {
	for _, step := range p {
		if index, isIndex := step.(int); isIndex {
			items, _ := root.([]any)
			if index >= len(items) {
				return nil
			}
			root = items[index]
		} else {
			root, _ = manifest.At(fmt.Sprint(step)).Lookup(root)
		}
	}
	return root
}

func (p place) set(root, value manifest.Value) {
	switch parent := p[:len(p)-1].get(root).(type) {
	case []any:
		index, _ := p[len(p)-1].(int)
		parent[index] = value
	case map[string]any:
		parent[fmt.Sprint(p[len(p)-1])] = value
	}
}

func walk(value manifest.Value, at place, visit func(place, manifest.Value)) {
	visit(at, value)
	items, _ := value.([]any)
	for i, item := range items {
		walk(item, append(slices.Clip(at), i), visit)
	}
	for _, key := range manifest.Keys(value) {
		walk(place{key}.get(value), append(slices.Clip(at), key), visit)
	}
}

func (d document) candidates(change FieldChange) (found []candidate) {
	add := func(at place, rank int, replace func(old manifest.Value) manifest.Value) {
		c := candidate{file: d.name, what: fmt.Sprint(at, rank, change.Old, change.New), rank: rank}
		c.onValues = func(root []manifest.Value) { at.set(root, replace(at.get(root))) }
		found = append(found, c)
	}
	walk(d.values, nil, func(at place, value manifest.Value) {
		text, _ := value.(string)
		if _, isScalar := manifest.Scalar(value); isScalar && change.New != nil && manifest.Equal(value, change.Old) {
			add(at, holdsValue, func(manifest.Value) manifest.Value { return change.New })
		} else if replaced, holds := change.respell(text); holds {
			add(at, holdsValue, func(manifest.Value) manifest.Value { return replaced })
		} else if inner, rank, fits := change.pathIn(value); fits {
			add(at, rank, func(old manifest.Value) manifest.Value { return change.applyAt(manifest.New(old, ""), inner) })
		}
	})
	return found
}

// pathIn tells whether a mapping stands for the change's object or a part of it, and where in it the field goes.
func (change FieldChange) pathIn(value manifest.Value) (inner manifest.Path, rank int, fits bool) {
	mapping := manifest.New(value, "")
	if len(mapping.Object) == 0 {
		return nil, 0, false
	}
	// An overlay may give the object of its base any other name.
	if mapping.GetKind() == change.Object.GetKind() && mapping.Has(manifest.At("apiVersion")) {
		rank = patchesObject
		if (&cluster.Cluster{Object: mapping}).Class().Name != "" || cluster.IsTKC(mapping) {
			rank = definesObject
		}
		if !strings.Contains(change.Object.GetName(), mapping.GetName()) {
			rank += hasAnotherName
		}
		return change.Path, rank, manifest.Equal(mapping.Get(change.Path), change.Old)
	}
	for depth := len(change.Path) - 1; depth > 0; depth-- {
		if manifest.Equal(value, change.Object.Get(change.Path[:depth])) && change.Path[depth].By == "" {
			return change.Path[depth:], definesObject, true
		}
	}
	return nil, 0, false
}

func (change FieldChange) applyAt(mapping *manifest.Object, path manifest.Path) manifest.Value {
	if change.New == nil {
		mapping.Prune(path)
	} else {
		mapping.Set(path, manifest.CopyValue(change.New))
	}
	return mapping.Object
}

func editValues(content manifest.Content, edits []candidate) (manifest.Content, error) {
	file, err := content.ParseTemplate()
	if err != nil {
		return manifest.Content{}, err
	}
	documents := yamlsplice.Values(file)
	for _, edit := range edits {
		edit.onValues(documents)
	}
	if file, err = yamlsplice.Edit(file, documents); err != nil {
		return manifest.Content{}, err
	}
	return file.Content, nil
}

// documentsOf is empty for a file that is no YAML.
func (e *Editor) documentsOf(accepted contentByName, name string) []manifest.Value {
	content, err := e.content(accepted, name)
	if err != nil {
		return nil
	}
	file, err := content.ParseTemplate()
	if err != nil {
		return nil
	}
	return yamlsplice.Values(file)
}

// editText changes the YAML in a text, and keeps its form. It returns the text as it is where that cannot be done.
func editText(text string, change func(manifest.Value) manifest.Value) string {
	edited, err := editValues(manifest.NewContent("patch", []byte(text)), []candidate{{onValues: func(documents []manifest.Value) {
		for i, document := range documents {
			documents[i] = change(document)
		}
	}}})
	if err != nil {
		return text
	}
	if !strings.HasSuffix(text, "\n") {
		return strings.TrimSuffix(string(edited.Data), "\n")
	}
	return string(edited.Data)
}
