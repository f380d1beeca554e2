package manifest

import (
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	utiljson "k8s.io/apimachinery/pkg/util/json"
	kyaml "sigs.k8s.io/kustomize/kyaml/yaml"
	goyaml "sigs.k8s.io/yaml/goyaml.v2"
)

// File is a parsed YAML or JSON file.
type File struct {
	Content
	// JSON is set for one JSON value or a stream of them.
	JSON      bool
	Documents []Document
	template  bool
	// sharer is set where equal values are kept once.
	sharer *sharer
}

// Document is one document of a File. An empty one has a nil Value.
type Document struct {
	Value Value
	Node  *kyaml.Node
}

// Object returns a copy of a mapping that need be no Kubernetes object, with its positions.
func (d Document) Object(file string) *Object {
	o := New(CopyValue(d.Value), file)
	o.node = d.Node
	return o
}

// HasMergeKey reports whether the document, parsed with positions, has a << key anywhere.
func (d Document) HasMergeKey() bool { return hasMergeNode(d.Node) }

func hasMergeNode(node *kyaml.Node) bool {
	return node.Tag == kyaml.MergeTag || node.Value == "<<" || slices.ContainsFunc(node.Content, hasMergeNode)
}

// Parse reads every document of a file, or fails: it never skips one.
func Parse(name string, data []byte) (*File, error) { return NewContent(name, data).Parse() }

// Parse is the function Parse, for a file that is decoded already.
func (c Content) Parse() (*File, error) { return parse(&File{Content: c}, true) }

// ParseValues is Parse without positions, in a fraction of the memory.
func ParseValues(name string, data []byte) (*File, error) {
	return parse(&File{Content: NewContent(name, data)}, false)
}

// ParseShared is ParseValues for a snapshot. Equal values are one value, so nothing may change them, and the file keeps no text.
func ParseShared(name string, data []byte) (*File, error) {
	f, err := parse(&File{Content: NewContent(name, data), sharer: newSharer()}, false)
	if err == nil {
		f.Text, f.sharer = "", nil
	}
	return f, err
}

// Reparse reads other bytes the way that f was read.
func (f *File) Reparse(data []byte) (*File, error) {
	return parse(&File{Content: NewContent(f.Name, data), template: f.template}, true)
}

func parse(f *File, positions bool) (_ *File, err error) {
	if err := CheckNotLFS(f.Name, f.Data); err != nil {
		return nil, err
	}

	if f.sharer != nil {
		f.Data = nil
	}
	if err := cmp.Or(f.checkText(), f.checkCount()); err != nil {
		return nil, err
	}
	if pieces := splitJSON(f.Text); pieces != nil {
		f.JSON = true
		err = f.parseJSON(pieces, positions)
	} else if f.isLargeList() {
		err = f.parseItems()
	} else {
		err = f.parseYAML(positions)
	}
	if err != nil {
		return nil, err
	}
	for _, document := range f.Documents {
		if err := f.checkKeys(document.Node); err != nil {
			return nil, err
		}
	}
	return f, nil
}

func (f *File) parseYAML(positions bool) error {
	text := f.Text
	if f.template {
		text = maskPlaceholders(text)
	}
	var nodes []*kyaml.Node
	if positions {
		var err error
		if nodes, err = parseNodes(text); err != nil {
			return f.syntaxError(text, err)
		}
		for _, node := range nodes {
			if key := complexKey(node); key != nil {
				return f.errorf(key.Line, "a mapping key is not text; quote a value that starts with {{")
			}
		}
	}
	budget := valueBudget{bytes: 8*len(text) + maxAliasBytes, unmask: f.template}
	decoder := goyaml.NewDecoder(strings.NewReader(text))
	for i := 0; ; i++ {
		var raw any
		document := Document{}
		if i < len(nodes) {
			document.Node = nodes[i]
		}
		err := decoder.Decode(&raw)
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err == nil {
			document.Value, err = budget.convert(raw, 0)
		}
		if err != nil {
			return f.valueError(document.Node, text, err)
		}
		if f.sharer != nil {
			document.Value = f.sharer.keep(document.Value)
		}
		f.Documents = append(f.Documents, document)
	}
}

func parseNodes(text string) ([]*kyaml.Node, error) {
	var nodes []*kyaml.Node
	for decoder := kyaml.NewDecoder(strings.NewReader(text)); ; {
		var document kyaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return nodes, nil
		} else if err != nil {
			return nil, err
		}
		nodes = append(nodes, document.Content[0])
	}
}

// splitJSON cuts a stream of JSON objects after each one; it is nil for other text.
func splitJSON(text string) []string {
	if !strings.HasPrefix(strings.TrimSpace(text), "{") {
		return nil
	}
	var pieces []string
	decoder := json.NewDecoder(strings.NewReader(text))
	for start := int64(0); ; start = decoder.InputOffset() {
		if err := decoder.Decode(&struct{}{}); errors.Is(err, io.EOF) {
			return pieces
		} else if err != nil {
			return nil
		}
		pieces = append(pieces, text[start:decoder.InputOffset()])
	}
}

// jsonOnlyEscapes are the escapes that the YAML parser, which gives the positions, refuses.
var jsonOnlyEscapes = strings.NewReplacer(`\\`, `\\`, `\/`, `//`, `\ud`, `\u0`, `\uD`, `\u0`, "\t", " ")

func (f *File) parseJSON(pieces []string, positions bool) error {
	budget := valueBudget{bytes: math.MaxInt}
	line, column := 0, 0
	for _, piece := range pieces {
		var document Document
		if positions {
			nodes, err := parseNodes(jsonOnlyEscapes.Replace(piece))
			if err != nil {
				return f.syntaxError(piece, err)
			}
			document.Node = nodes[0]
			shift(document.Node, line, column)
		}
		err := utiljson.Unmarshal([]byte(piece), &document.Value)
		if err == nil {
			document.Value, err = budget.convert(document.Value, 0)
		}
		if err != nil {
			return f.errorf(line+1, "%v", err)
		}
		f.Documents = append(f.Documents, document)
		if last := strings.LastIndexByte(piece, '\n'); last >= 0 {
			line, column, piece = line+strings.Count(piece, "\n"), 0, piece[last+1:]
		}
		column += utf8.RuneCountInString(piece)
	}
	return nil
}

func shift(node *kyaml.Node, lines, columns int) {
	if node.Line == 1 {
		node.Column += columns
	}
	node.Line += lines
	for _, inner := range node.Content {
		shift(inner, lines, columns)
	}
}
