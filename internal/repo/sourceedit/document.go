package sourceedit

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/vks-cmp/vks-cmp/internal/base/filetree"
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
	walkUnless(value, at, func(at place, value manifest.Value) bool {
		visit(at, value)
		return false
	})
}

// walkUnless does not go into a value for which visit returns true.
func walkUnless(value manifest.Value, at place, visit func(place, manifest.Value) (skips bool)) {
	if visit(at, value) {
		return
	}
	items, _ := value.([]any)
	for i, item := range items {
		walkUnless(item, append(slices.Clip(at), i), visit)
	}
	fields, _ := value.(map[string]any)
	for _, key := range manifest.Keys(value) {
		walkUnless(fields[key], append(slices.Clip(at), key), visit)
	}
}

// shape spells a place without its indexes.
func (p place) shape() string {
	return fmt.Sprint(slices.DeleteFunc(slices.Clone(p), func(step any) bool {
		_, isIndex := step.(int)
		return isIndex
	}))
}

// walkOwn is walk over the documents, without the elements and Applications that are another's by their names. It returns those.
func (d document) walkOwn(names []string, visit func(place, manifest.Value)) (anothers []place) {
	var walkValue func(at place, value manifest.Value) bool
	walkValue = func(at place, value manifest.Value) bool {
		visit(at, value)
		items, _ := value.([]any)
		if len(items) < 2 || !append(slices.Clip(at), 0).holdsElement(items[0]) {
			return false
		}
		likenesses := make([]int, len(items))
		for i, item := range items {
			likenesses[i] = likeness(item, names)
		}
		most := slices.Max(likenesses)
		for i, item := range items {
			if likenesses[i] == most || !append(slices.Clip(at), i).holdsElement(item) {
				walkUnless(item, append(slices.Clip(at), i), walkValue)
			} else {
				anothers = append(anothers, append(slices.Clip(at), i))
			}
		}
		return true
	}
	walkUnless(d.values, nil, walkValue)
	return anothers
}

// holdsElement reports whether the value at a place stands for one Application: it is an item of a generator, or that itself.
func (p place) holdsElement(value manifest.Value) bool {
	fields, isMapping := value.(map[string]any)
	_, isOperation := fields["op"]
	isItemOfFile := len(p) == 2 && !isOperation
	isApplication := len(p) == 1 && fields["kind"] == "Application"
	return isMapping && (p.isInElements() || isItemOfFile || isApplication)
}

// likeness adds up the lengths of an element's values that are a part of one of the names.
func likeness(element manifest.Value, names []string) (sum int) {
	fields, _ := element.(map[string]any)
	if metadata, isObject := fields["metadata"].(map[string]any); isObject {
		fields = metadata
	}
	for _, value := range fields {
		text, _ := value.(string)
		if slices.ContainsFunc(names, func(name string) bool { return strings.Contains(name, text) }) {
			sum += len(text)
		}
	}
	return sum
}

// namesOf are those by which an element may be known for a change's own.
func (t *target) namesOf(change FieldChange) []string {
	if t.App == nil {
		return []string{change.Object.GetName()}
	}
	return []string{change.Object.GetName(), t.App.GetName()}
}

func (d document) candidates(t *target, change FieldChange, where reach) (found []candidate) {
	penalty := 0
	add := func(at place, rank int, replace func(old manifest.Value) manifest.Value) {
		c := candidate{file: d.name, what: fmt.Sprint(at, rank, change.Old, change.New), rank: rank + penalty}
		if rank != holdsValue {
			c.what += change.Path.String()
		}
		c.kind = fmt.Sprint(at.shape(), rank, t.distanceOf(d.name))
		c.onValues = func(root []manifest.Value) { at.set(root, replace(at.get(root))) }
		found = append(found, c)
	}
	visit := func(at place, value manifest.Value) {
		text, _ := value.(string)
		if _, isScalar := manifest.Scalar(value); isScalar && change.New != nil && manifest.Equal(value, change.Old) {
			add(at, holdsValue, func(manifest.Value) manifest.Value { return change.New })
		} else if replaced, holds := change.respell(text); holds {
			add(at, holdsValue, func(manifest.Value) manifest.Value { return replaced })
		} else if inner, rank, fits := change.pathIn(value); fits {
			add(at, rank, func(old manifest.Value) manifest.Value { return change.applyAt(manifest.New(old, ""), inner) })
		}
	}
	anothers := d.walkOwn(t.namesOf(change), visit)
	if where == allElements {
		penalty = inAnothersElement
		for _, at := range anothers {
			walk(at.get(d.values), at, visit)
		}
	}
	return found
}

// distanceOf is how many files stand nearer to the objects than the one of this name.
func (t *target) distanceOf(name string) int {
	return len(t.Reads) - slices.IndexFunc(t.Reads, func(read filetree.Path) bool { return read.String() == name })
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

// documentsOf is empty for a file that is no YAML. The caller must not change them.
func (e *Editor) documentsOf(accepted contentByName, name string) []manifest.Value {
	content, err := e.content(accepted, name)
	if err != nil {
		return nil
	}
	parse := sync.OnceValue(func() []manifest.Value {
		file, err := content.ParseTemplate()
		if err != nil {
			return nil
		}
		return yamlsplice.Values(file)
	})
	once, _ := e.documents.LoadOrStore(sha256.Sum256(content.Data), parse)
	return once.(func() []manifest.Value)()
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
