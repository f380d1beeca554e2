package manifest

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	kyaml "sigs.k8s.io/kustomize/kyaml/yaml"
)

// Error is a fault in a user's file.
type Error struct {
	File string
	// Line is 0 where the fault has no line, as in a chart's output.
	Line    int
	Message string
	// Block is text of several lines that follows the Message, or "".
	Block string
	cause error
}

func (e *Error) Error() string {
	if e.Block == "" {
		return Place(e.File, e.Line) + ": " + e.Message
	}
	return Place(e.File, e.Line) + ": " + e.Message + "\n\n" + e.Block
}

// Unwrap returns the operating system's error, if there was one.
func (e *Error) Unwrap() error { return e.cause }

// Place spells "file:line", or the file alone.
func Place(file string, line int) string {
	if line == 0 {
		return file
	}
	return fmt.Sprintf("%s:%d", file, line)
}

// Errorf returns an error that starts with the field's place and the object's identity.
func (o *Object) Errorf(path Path, format string, args ...any) *Error {
	file, line := o.Place(path)
	return &Error{File: file, Line: line, Message: o.Title() + ": " + fmt.Sprintf(format, args...)}
}

// RenderedFrom tells a rendered object which written ones it may come from, bases before patches.
func (o *Object) RenderedFrom(origins []*Object) { o.origins = origins }

// Restated returns an empty object that is to say the same in other fields. Its places are those of the fields that pathHere names.
func (o *Object) Restated(pathHere func(Path) Path) *Object {
	restated := New(map[string]any{}, o.File)
	restated.original = func(path Path) (*Object, Path) { return o, pathHere(path) }
	return restated
}

// Original returns the object and the field that were restated, or else the same ones.
func (o *Object) Original(path Path) (*Object, Path) {
	if o.original == nil {
		return o, path
	}
	return o.original(path)
}

// Place is where the field, or its nearest parent, is written. For a rendered object
// that is the last origin with the same value there, else the source with line 0.
func (o *Object) Place(path Path) (file string, line int) {
	o, path = o.Original(path)
	for _, origin := range slices.Backward(o.origins) {
		related := origin.GetKind() == o.GetKind() && strings.Contains(o.GetName(), origin.GetName())
		hasSameValue := o.Has(path) && Equal(origin.Get(path), o.Get(path))
		mayHoldIt := len(path) == 0 || hasSameValue
		if related && mayHoldIt {
			return origin.Place(path)
		}
	}
	return o.File, o.lineOf(path)
}

func (o *Object) lineOf(path Path) int {
	line, _ := o.locate(path)
	return line
}

// Spelling returns a scalar as text, and a number as it was typed, which tells 24.10 from 24.1.
func (o *Object) Spelling(path Path) string {
	value := o.Get(path)
	if _, isText := value.(string); !isText && value != nil {
		if _, node := o.locate(path); node != nil && node.Kind == kyaml.ScalarNode {
			return node.Value
		}
	}
	text, _ := Scalar(value)
	return text
}

func (o *Object) locate(path Path) (int, *kyaml.Node) {
	node := o.node
	if node == nil {
		return 0, nil
	}
	line := node.Line
	for _, step := range path {
		var at *kyaml.Node
		if at, node = child(node, step); node == nil {
			break
		}
		line = at.Line
	}
	return line, node
}

// child returns the node that marks a step's place, and the step's value.
func child(parent *kyaml.Node, step Step) (at, value *kyaml.Node) {
	if step.By != "" {
		for i, item := range parent.Content {
			if step.By == byPosition && step.Is == strconv.Itoa(i) {
				return item, unalias(item)
			}
			if _, key := child(unalias(item), Step{Field: step.By}); key != nil && key.Value == step.Is {
				return item, unalias(item)
			}
		}
		return nil, nil
	}
	if parent.Kind != kyaml.MappingNode {
		return nil, nil
	}
	var merged []*kyaml.Node
	for i := 0; i < len(parent.Content); i += 2 {
		key, value := parent.Content[i], unalias(parent.Content[i+1])
		switch {
		case key.Value == step.Field:
			return key, value
		case key.Tag == kyaml.MergeTag && value.Kind == kyaml.SequenceNode:
			merged = value.Content
		case key.Tag == kyaml.MergeTag:
			merged = []*kyaml.Node{value}
		}
	}
	for _, source := range merged {
		if at, value = child(unalias(source), step); value != nil {
			break
		}
	}
	return at, value
}

func unalias(node *kyaml.Node) *kyaml.Node {
	if node.Kind == kyaml.AliasNode {
		return node.Alias
	}
	return node
}
