package render

import (
	"cmp"
	"errors"
	"strings"

	"github.com/vks-cmp/vks-cmp/internal/base/filetree"
	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
)

const skipMarker = "+argocd:skip-file-rendering"

// manifests is a file of a source. File is nil after an error, and for Jsonnet.
type manifests struct {
	*manifest.File
	path    filetree.Path
	objects []*manifest.Object
	// marked is set where the file asks to be skipped.
	marked bool
	size   int
	err    error
}

func (m manifests) isJsonnet() bool { return strings.HasSuffix(m.path.Base(), ".jsonnet") }

// parseManifests changes nothing in j, so several may run at once. tally may be nil; past its limit nothing is parsed.
func (j *job) parseManifests(path filetree.Path, tally *manifest.Tally) manifests {
	content, err := path.ReadText()
	err = cmp.Or(err, manifest.CheckNotLFS(content.Name, content.Data))
	text := content.Text
	m := manifests{path: path, size: len(content.Data), marked: strings.Contains(text, skipMarker), err: err}
	if m.err != nil || m.isJsonnet() || !tally.Add(text) {
		return m
	}
	m.File, m.err = j.Cache.Store.Parse(path.Name(), content)
	if m.err == nil && j.Type == Directory && !strings.HasSuffix(text, "\n") && !m.JSON && !m.isMisread() {
		// Argo CD reads by lines and ends each, which a block scalar at the end of the file keeps.
		m.File, m.err = manifest.Parse(m.Name, []byte(text+"\n"))
	}
	if m.err != nil {
		return m
	}
	m.objects, m.err = m.Objects()
	if m.err == nil && strings.HasSuffix(path.Base(), ".json") && len(m.objects) == 0 && !strings.Contains(text, `"items"`) {
		m.err = &manifest.Error{
			File:    m.Name,
			Line:    1,
			Message: "Argo CD takes a .json file only if it is a Kubernetes object; exclude it",
		}
	}
	return m
}

// isMisread reports whether the line-based splitters of Argo CD and Kustomize would not give the file's objects.
func (m manifests) isMisread() bool {
	for _, document := range m.Documents {
		// They unwrap one level of Lists only.
		for _, item := range manifest.New(document.Value, "").List(manifest.At("items")) {
			if manifest.New(item, "").Has(manifest.At("items")) {
				return true
			}
		}
	}
	if m.JSON && len(m.Documents) == 1 {
		return false
	}
	return strings.HasSuffix(m.path.Base(), ".json") || hasStreamMarkup(m.Text)
}

// hasStreamMarkup finds YAML's document syntax beyond a plain --- line.
func hasStreamMarkup(text string) bool {
	for line := range strings.Lines(text) {
		rest, isSeparator := strings.CutPrefix(line, "---")
		rest = strings.TrimSpace(rest)
		loneReturn := strings.Contains(strings.TrimSuffix(strings.TrimSuffix(line, "\n"), "\r"), "\r")
		followsSeparator := isSeparator && rest != "" && rest[0] != '#'
		if loneReturn || strings.HasPrefix(line, "...") || strings.HasPrefix(line, "%") || followsSeparator {
			return true
		}
	}
	return strings.HasPrefix(strings.TrimSpace(text), "{")
}

// asList spells objects in the one form that every reader of Kustomize takes.
func asList(objects []*manifest.Object) []byte {
	items := make([]any, len(objects))
	for i, o := range objects {
		items[i] = o.Object
	}
	return []byte(manifest.Compact(map[string]any{"apiVersion": "v1", "kind": "List", "items": items}))
}

// objectsOf is File.Objects for text in which every document must be an object.
func objectsOf(file *manifest.File) ([]*manifest.Object, error) {
	objects, err := file.Objects()
	if err != nil || len(objects) > 0 {
		return objects, err
	}
	for _, document := range file.Documents {
		if document.Value != nil && !manifest.New(document.Value, "").Has(manifest.At("kind")) {
			return nil, &manifest.Error{
				File:    file.Name,
				Line:    document.Node.Line,
				Message: "not a Kubernetes object: it has no apiVersion and no kind",
			}
		}
	}
	return nil, nil
}

// parseOutput reads the values of the objects that a program printed. Those stand in no file, so a fault is placed at source.
func parseOutput(program, source, text string) (values []manifest.Value, err error) {
	file, err := manifest.Parse(source, []byte(text))
	var objects []*manifest.Object
	if err == nil {
		objects, err = objectsOf(file)
	}
	if fault := new(manifest.Error); errors.As(err, &fault) {
		return nil, &manifest.Error{
			File:    source,
			Message: "in the output of " + program + templateAt(text, fault.Line) + ": " + fault.Message,
		}
	}
	for _, o := range objects {
		values = append(values, o.Object)
	}
	return values, err
}

// templateAt names the template that printed a line of Helm's output, or is "".
func templateAt(output string, line int) string {
	template := ""
	for text := range strings.Lines(output) {
		if name, found := strings.CutPrefix(text, "# Source: "); found {
			template = " for " + strings.TrimSpace(name)
		}
		line--
		if line <= 0 {
			break
		}
	}
	return template
}
