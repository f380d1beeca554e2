package fix

import (
	"regexp"
	"slices"
	"strings"

	"github.com/vks-cmp/vks-cmp/internal/cluster"
	"github.com/vks-cmp/vks-cmp/internal/manifest"
	"github.com/vks-cmp/vks-cmp/internal/normalize"
	"github.com/vks-cmp/vks-cmp/internal/workspace"
	"github.com/vks-cmp/vks-cmp/internal/yamledit"
)

// candidate is an edit that may meet a need: to a YAML file's values, or to a template's lines.
type candidate struct {
	file     string
	onValues func(documents []manifest.Value)
	// onLines keeps the number of elements, so that other candidates' indexes hold.
	onLines func(lines []string)
	widens  bool
	// fallback marks one that is tried only if the others do not do.
	fallback bool
}

// build returns the files with the candidates' edits.
func (f *fixer) build(candidates []candidate) (map[string][]byte, error) {
	byFile := map[string][]candidate{}
	for _, c := range candidates {
		byFile[c.file] = append(byFile[c.file], c)
	}
	files := map[string][]byte{}
	for name, edits := range byFile {
		data, err := f.current(name)
		if err == nil && edits[0].onLines != nil {
			files[name], err = editLines(data, edits)
		} else if err == nil {
			files[name], err = editValues(name, data, edits)
		}
		if err != nil {
			return nil, err
		}
	}
	return files, nil
}

func linesOf(data []byte) []string {
	text, _ := manifest.DecodeText("", data)
	return strings.SplitAfter(text, "\n")
}

func editLines(data []byte, edits []candidate) ([]byte, error) {
	lines := linesOf(data)
	for _, edit := range edits {
		edit.onLines(lines)
	}
	return yamledit.Reencode(data, strings.Join(lines, ""))
}

func editValues(name string, data []byte, edits []candidate) ([]byte, error) {
	file, err := manifest.Parse(name, data)
	if err != nil {
		return nil, err
	}
	documents := yamledit.Values(file)
	for _, edit := range edits {
		edit.onValues(documents)
	}
	if file, err = yamledit.Edit(file, documents); err != nil {
		return nil, err
	}
	return file.Data, nil
}

// respelling is a pin's text and the selector that replaces it.
type respelling struct{ old, new string }

// in replaces the pin where it is not the start of a longer name.
func (r respelling) in(text string) (string, bool) {
	if !strings.Contains(text, r.old) {
		return text, false
	}
	pattern := regexp.MustCompile(`(^|[^\w./-])` + regexp.QuoteMeta(r.old) + `($|[^\w.-])`)
	replaced := pattern.ReplaceAllString(text, "${1}"+r.new+"${2}")
	return replaced, replaced != text
}

func (f *fixer) candidates(inputs []string, needs []need) []candidate {
	var respellings []respelling
	needsOption := false
	for _, n := range needs {
		old, _ := n.Old.(string)
		wanted, _ := n.New.(string)
		if one := (respelling{strings.TrimSpace(old), wanted}); !n.isSelector() {
			needsOption = true
		} else if !slices.Contains(respellings, one) {
			respellings = append(respellings, one)
		}
	}
	var found []candidate
	for _, name := range inputs {
		data, err := f.current(name)
		if err != nil {
			continue
		}
		if workspace.ChartOf(name) != "" && !strings.HasSuffix(name, "values.yaml") {
			found = append(found, f.templateCandidates(name, linesOf(data), respellings, needsOption)...)
		} else if file, err := manifest.Parse(name, data); err == nil {
			found = append(found, f.valueCandidates(file, respellings, needsOption)...)
		}
	}
	return found
}

func (f *fixer) valueCandidates(file *manifest.File, respellings []respelling, needsOption bool) (found []candidate) {
	var documents []manifest.Value
	for _, document := range file.Documents {
		documents = append(documents, document.Value)
	}
	var walk func(value manifest.Value, reach func([]manifest.Value) manifest.Value, set func([]manifest.Value, string))
	walk = func(value manifest.Value, reach func([]manifest.Value) manifest.Value, set func([]manifest.Value, string)) {
		switch typed := value.(type) {
		case string:
			for _, one := range respellings {
				if _, holds := one.in(typed); holds {
					found = append(found, candidate{file: file.Name, widens: true, onValues: func(root []manifest.Value) {
						text, _ := reach(root).(string)
						replaced, _ := one.in(text)
						set(root, replaced)
					}})
				}
			}
		case []any:
			for i, item := range typed {
				items := func(root []manifest.Value) []any { list, _ := reach(root).([]any); return list }
				walk(item, func(root []manifest.Value) manifest.Value { return items(root)[i] }, func(root []manifest.Value, text string) { items(root)[i] = text })
			}
		case map[string]any:
			object := func(root []manifest.Value) *manifest.Object { return manifest.New(reach(root), "") }
			if c := (cluster.Cluster{Object: manifest.New(typed, "")}); needsOption && c.Is(cluster.APIGroup, "Cluster") {
				found = append(found, f.optionCandidate(file.Name, &c, object))
			}
			for _, key := range manifest.Keys(typed) {
				walk(typed[key], func(root []manifest.Value) manifest.Value { return object(root).Object[key] }, func(root []manifest.Value, text string) { object(root).Object[key] = text })
			}
		}
	}
	walk(documents, func(root []manifest.Value) manifest.Value { return root }, nil)
	return found
}

// optionCandidate prefers the Cluster's full definition, and a patch that sets the annotation itself.
func (f *fixer) optionCandidate(file string, c *cluster.Cluster, object func([]manifest.Value) *manifest.Object) candidate {
	options := strings.Join(normalize.SyncOptions(c.SyncOptions(), f.options.Protect), ",")
	return candidate{file: file, fallback: c.Class().Name == "" && len(c.SyncOptions()) == 0, onValues: func(root []manifest.Value) {
		object(root).Set(cluster.Annotations.Field(cluster.AnnotationSyncOptions), options)
	}}
}
