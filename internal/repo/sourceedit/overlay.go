package sourceedit

import (
	"fmt"
	"slices"

	"github.com/vks-cmp/vks-cmp/internal/argocd/render"
	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/base/yamlsplice"
)

// The edits in this file go into a source's own kustomization, where the place of a value also serves other Clusters.

// overlayCandidates each make all of one object's changes. Those in the style of what the overlay has come first.
func (e *Editor) overlayCandidates(t *target, accepted contentByName, changes []FieldChange) (found []candidate) {
	object := changes[0].Object
	own := slices.DeleteFunc(
		slices.Clone(changes),
		func(change FieldChange) bool {
			return change.Object != object || len(change.Path) == 0 || change.Reordered
		},
	)
	var kustomization string
	for _, read := range t.Reads {
		name := read.String()
		if read.Dir().Key() != t.Path.Key() || len(own) == 0 {
			continue
		}
		if render.IsKustomization(read.Base()) {
			kustomization = name
			continue
		}
		extension := candidate{file: name, what: "extend " + object.Identity(), kind: "extend " + read.Base()}
		extension.onValues = func(documents []manifest.Value) {
			for i, document := range documents {
				documents[i] = extendPatch(document, own)
			}
		}
		found = append(found, extension)
	}
	if kustomization == "" {
		return nil
	}
	inKustomization := func(kind string, edit func(fields *manifest.Object)) {
		what := kind + object.Identity()
		found = append(found, candidate{file: kustomization, what: what, kind: kind, onValues: func(documents []manifest.Value) {
			edit(manifest.New(documents[0], ""))
		}})
	}
	for i, entry := range e.patchesOf(accepted, kustomization) {
		if text := manifest.New(entry, "").Text(patchText); text != "" {
			inKustomization(fmt.Sprint("extend patch ", i), func(fields *manifest.Object) {
				extended := editText(text, func(patch manifest.Value) manifest.Value { return extendPatch(patch, own) })
				manifest.New(fields.List(patchesPath)[i], "").Set(patchText, extended)
			})
		}
	}
	for _, target := range []map[string]any{{"kind": object.GetKind()}, {"kind": object.GetKind(), "name": object.GetName()}} {
		inKustomization(fmt.Sprint("add patch ", len(target)), func(fields *manifest.Object) {
			entry := map[string]any{"target": target, "patch": yamlsplice.Snippet(operationsFor(own))}
			fields.Set(patchesPath, append(fields.List(patchesPath), entry))
		})
	}
	return found
}

var (
	patchesPath = manifest.At("patches")
	patchText   = manifest.At("patch")
)

func (e *Editor) patchesOf(accepted contentByName, kustomization string) []manifest.Value {
	documents := e.documentsOf(accepted, kustomization)
	if len(documents) == 0 {
		return nil
	}
	return manifest.New(documents[0], "").List(patchesPath)
}

// extendPatch adds changes to a JSON patch, or to a merge patch of their object. Anything else stays as it is.
func extendPatch(patch manifest.Value, changes []FieldChange) manifest.Value {
	if operations, isList := patch.([]any); isList && len(operations) > 0 && manifest.New(operations[0], "").Has(manifest.At("op")) {
		return append(operations, operationsFor(changes)...)
	}
	// Kustomize knows no merge keys of a Cluster, so a merge patch would replace a whole list.
	entersList := func(change FieldChange) bool {
		return slices.ContainsFunc(change.Path, func(step manifest.Step) bool { return step.By != "" })
	}
	mapping := manifest.New(patch, "")
	if mapping.GetKind() != changes[0].Object.GetKind() || slices.ContainsFunc(changes, entersList) {
		return patch
	}
	for _, change := range changes {
		mapping.Set(change.Path, manifest.CopyValue(change.New))
	}
	return patch
}

// operationsFor spells one object's changes as a JSON patch, which is to be applied after all others.
func operationsFor(changes []FieldChange) (operations []any) {
	current := changes[0].Object.Copy()
	exists := func(path manifest.Path) bool {
		_, found := path.Lookup(current.Content())
		return found
	}
	for _, change := range changes {
		if exists(change.Path) && change.New == nil {
			operations = append(operations, map[string]any{"op": "remove", "path": change.Path.Pointer(current.Content())})
			current.Remove(change.Path)
			continue
		}
		// A field whose parents are missing comes with them.
		path := change.Path
		for len(path) > 1 && !exists(path[:len(path)-1]) {
			path = path[:len(path)-1]
		}
		verb := "add"
		if exists(path) {
			verb = "replace"
		}
		current.Set(change.Path, manifest.CopyValue(change.New))
		operations = append(
			operations,
			map[string]any{"op": verb, "path": path.Pointer(current.Content()), "value": manifest.CopyValue(current.Get(path))},
		)
	}
	return operations
}
