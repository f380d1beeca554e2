// Package yamlsplice changes YAML and JSON files by splicing their bytes, so that
// comments, blank lines, indentation, quoting and line ends stay. Every result is
// parsed again and compared with what was intended.
package yamlsplice

import (
	"bytes"
	"fmt"
	"slices"
	"sort"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	kyaml "sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
)

// Refusal says that a file's layout does not allow an edit. Nothing was changed.
type Refusal struct{ Placed *manifest.Error }

func (r *Refusal) Error() string { return r.Placed.Error() }

// Unwrap returns the refusal as a fault of the file.
func (r *Refusal) Unwrap() error { return r.Placed }

// Edit returns the file changed so that its documents have the intended values,
// one for each. Any error is a *Refusal.
func Edit(file *manifest.File, intended []manifest.Value) (*manifest.File, error) {
	e := newEditor(file)
	for i, document := range file.Documents {
		e.learnStyle(document.Node)
		e.edit(slot{node: document.Node, indent: -1, flow: file.JSON}, document.Value, intended[i])
		e.placeComments()
	}
	if e.refusal != nil {
		return nil, e.refusal
	}
	edited := file
	if len(e.splices) > 0 {
		data, err := savedAs(file.Data).NewEncoder().Bytes([]byte(e.result()))
		if err == nil {
			edited, err = file.Reparse(data)
		}
		if err != nil {
			return nil, e.unverified()
		}
	}
	same := func(document manifest.Document, value manifest.Value) bool {
		return manifest.Equal(document.Value, value)
	}
	if !slices.EqualFunc(edited.Documents, intended, same) {
		return nil, e.unverified()
	}
	return edited, nil
}

// Values returns a copy of each document's value, for the caller to change and hand to Edit.
func Values(file *manifest.File) []manifest.Value {
	values := make([]manifest.Value, len(file.Documents))
	for i, document := range file.Documents {
		values[i] = manifest.CopyValue(document.Value)
	}
	return values
}

// EditObjects applies change to each Kubernetes object of the file, also inside Lists, and then edits.
func EditObjects(file *manifest.File, change func(*manifest.Object)) (*manifest.File, error) {
	draft := *file
	draft.Documents = slices.Clone(file.Documents)
	values := Values(file)
	for i := range values {
		draft.Documents[i].Value = values[i]
	}
	objects, err := draft.Objects()
	if err != nil {
		return nil, err
	}
	for _, object := range objects {
		change(object)
	}
	return Edit(file, values)
}

func savedAs(data []byte) encoding.Encoding {
	switch {
	case bytes.HasPrefix(data, []byte{0xFF, 0xFE}):
		return unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)
	case bytes.HasPrefix(data, []byte{0xFE, 0xFF}):
		return unicode.UTF16(unicode.BigEndian, unicode.UseBOM)
	case bytes.HasPrefix(data, []byte("\uFEFF")):
		return unicode.UTF8BOM
	}
	return encoding.Nop
}

type splice struct {
	from, to int
	text     string
}

type editor struct {
	source
	style
	file    *manifest.File
	splices []splice
	// blocks were added to the document at hand, and the moving comments removed from it.
	blocks []*block
	moving []comment
	// shared is the first line at which a change was left to an anchor's own edit.
	shared  int
	refusal *Refusal
}

func newEditor(file *manifest.File) *editor {
	return &editor{source: newSource(file.Text), file: file}
}

// slot is a node and what is known of its place.
type slot struct {
	node *kyaml.Node
	// indent is the column of the key or dash that the node belongs to.
	indent int
	// after is the offset just past that key's colon, or past the dash.
	after int
	item  bool
	flow  bool
}

func (e *editor) edit(at slot, old, intended manifest.Value) {
	if manifest.Equal(old, intended) {
		return
	}
	node := at.node
	isFirstAnchor := node.Anchor != "" && e.shared == 0
	if node.Kind == kyaml.AliasNode || isFirstAnchor {
		e.noteShared(node)
	}
	oldFields, _ := old.(map[string]any)
	newFields, _ := intended.(map[string]any)
	oldItems, _ := old.([]any)
	newItems, _ := intended.([]any)
	switch {
	case node.Kind == kyaml.AliasNode:
		// Right only if the anchor gets the same change, which Edit verifies.
	case node.Kind == kyaml.MappingNode && len(oldFields) > 0 && len(newFields) > 0:
		e.editMapping(at, oldFields, newFields)
	case node.Kind == kyaml.SequenceNode && len(oldItems) > 0 && len(newItems) > 0:
		e.editSequence(at, oldItems, newItems)
	default:
		e.replace(at, intended)
	}
}

func (e *editor) noteShared(node *kyaml.Node) {
	if e.shared == 0 {
		e.shared = node.Line
	}
}

func (e *editor) unverified() *Refusal {
	if e.shared != 0 {
		return &Refusal{
			&manifest.Error{File: e.file.Name, Line: e.shared, Message: "the field is shared through a YAML anchor, alias or merge key"},
		}
	}
	line := 0
	if len(e.splices) > 0 {
		line = sort.SearchInts(e.lineStarts, e.splices[0].from+1)
	}
	return &Refusal{
		&manifest.Error{File: e.file.Name, Line: line, Message: "this layout cannot be edited without changing its meaning"},
	}
}

func (e *editor) splice(from, to int, text string) {
	e.splices = append(e.splices, splice{from, to, strings.ReplaceAll(text, "\n", e.lineEndAt(from))})
}

func (e *editor) result() string {
	// Stable: at one offset, an inner collection's insertion comes before its parent's.
	sort.SliceStable(e.splices, func(i, j int) bool {
		a, b := e.splices[i], e.splices[j]
		endsEarlier := a.from == b.from && a.to < b.to
		return a.from < b.from || endsEarlier
	})
	var out strings.Builder
	done := 0
	for _, s := range e.splices {
		out.WriteString(string(e.text[done:max(done, s.from)]))
		out.WriteString(s.text)
		done = max(done, s.to)
	}
	out.WriteString(string(e.text[done:]))
	return out.String()
}

func (e *editor) refuse(node *kyaml.Node, format string, args ...any) {
	if e.refusal == nil {
		e.refusal = &Refusal{&manifest.Error{File: e.file.Name, Line: node.Line, Message: fmt.Sprintf(format, args...)}}
	}
}

// Reencode returns text in the encoding that data was saved in.
func Reencode(data []byte, text string) ([]byte, error) {
	return savedAs(data).NewEncoder().Bytes([]byte(text))
}
