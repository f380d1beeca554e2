package sourceedit

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/vks-cmp/vks-cmp/internal/argocd"
	"github.com/vks-cmp/vks-cmp/internal/argocd/appset"
	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/base/yamlsplice"
)

// passOnCandidates are for a value that an ApplicationSet's template does not hand to the chart yet.
// Each gives the value to one element, and makes the template pass it on.
func passOnCandidates(t *target, files []document, change FieldChange, s setting) (found []candidate) {
	if t.Owner == nil || !argocd.IsApplicationSet(t.Owner) {
		return nil
	}
	for _, file := range files {
		for _, source := range file.templateSources(t.Owner) {
			pass, key := file.passOn(t, source, s)
			for _, holder := range files {
				for _, at := range holder.elementsOf(t, change) {
					own := holder.setAt(t, at, key, s.value)
					own.before, own.kind = &pass, "pass on "+own.kind
					found = append(found, own)
				}
			}
		}
	}
	return found
}

// templateSources are the sources in a set's template, if this file holds the set.
func (d document) templateSources(set *manifest.Object) (sources []place) {
	for i, value := range d.values {
		if manifest.New(value, "").Identity() != set.Identity() {
			continue
		}
		template := place{i, "spec", "template"}
		walk(template.get(d.values), template, func(at place, value manifest.Value) {
			if isSource(manifest.New(value, "")) {
				sources = append(sources, at)
			}
		})
	}
	return sources
}

// passOn returns the edit of the template, and the key that it reads from an element.
func (d document) passOn(t *target, source place, s setting) (candidate, manifest.Path) {
	text, object := manifest.At("helm", "values"), manifest.At("helm", "valuesObject")
	if t.Plugin {
		parameters := manifest.At("plugin", "parameters")
		text, object = parameters.Named("helm-values").Field("string"), parameters.Named("helm-values-object").Field("string")
	}
	written := manifest.New(source.get(d.values), "")
	isGoTemplate := t.Owner.Get(manifest.At("spec", "goTemplate")) == true
	edit := candidate{file: d.name, what: fmt.Sprint("pass on ", source, s.key)}

	// Only text can hold a condition, and Argo CD reads no values beside a valuesObject.
	if isGoTemplate && !written.Has(object) {
		edit.onValues = func(root []manifest.Value) {
			appendLines(manifest.New(source.get(root), ""), text, ifElementHas(s.key))
		}
		return edit, s.key
	}
	name := s.key[len(s.key)-1].Field
	placeholder := "{{" + name + "}}"
	if isGoTemplate {
		placeholder = "{{ index . " + strconv.Quote(name) + " }}"
	}
	edit.onValues = func(root []manifest.Value) {
		giveEachElement(source[:1].get(root), name, s.old)
		edited := manifest.New(source.get(root), "")
		switch {
		case !t.Plugin && !written.Has(text):
			edited.Set(slices.Concat(object, s.key), placeholder)
		case t.Plugin && written.Has(object):
			appendLines(edited, object, linesOfKey(s.key, "'"+placeholder+"'"))
		default:
			appendLines(edited, text, linesOfKey(s.key, "'"+placeholder+"'"))
		}
	}
	return edit, manifest.At(name)
}

// ifElementHas is a Go template that sets a key where the element has it, and otherwise leaves the chart's default.
func ifElementHas(key manifest.Path) string {
	var quoted []string
	for _, step := range key {
		quoted = append(quoted, strconv.Quote(step.Field))
	}
	return fmt.Sprintf("{{- with dig %s \"\" . }}\n%s{{- end }}\n", strings.Join(quoted, " "), linesOfKey(key, "{{ toJson . }}"))
}

// linesOfKey is YAML for one key, whose value stands as it is spelled.
func linesOfKey(key manifest.Path, spelled string) string {
	const marker = "marker"
	values := manifest.New(map[string]any{}, "")
	values.Set(key, marker)
	return strings.TrimSuffix(yamlsplice.Snippet(values.Object), marker+"\n") + spelled + "\n"
}

func appendLines(o *manifest.Object, path manifest.Path, lines string) {
	if before := strings.TrimRight(o.Text(path), "\n"); before != "" {
		lines = before + "\n" + lines
	}
	o.Set(path, lines)
}

// giveEachElement is for a template that cannot pass over an element without the key.
func giveEachElement(set manifest.Value, key string, value manifest.Value) {
	walk(manifest.New(set, "").Get(appset.GeneratorsPath), nil, func(at place, item manifest.Value) {
		if element := manifest.New(item, ""); at.isInElements() && element.Object != nil {
			element.Set(manifest.At(key), cmp.Or(element.Get(manifest.At(key)), value))
		}
	})
}

func (p place) isInElements() bool { return len(p) > 1 && p[len(p)-2] == "elements" }
