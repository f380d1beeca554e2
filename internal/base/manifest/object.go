// Package manifest reads Kubernetes objects from files as people save them.
// Values are the ones Argo CD's parser gives; positions are kyaml's.
package manifest

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	kyaml "sigs.k8s.io/kustomize/kyaml/yaml"
)

// Value is decoded JSON: nil, bool, int64, float64, string, or a map or list of those.
type Value = any

// Object is a Kubernetes object and the place it was read from.
type Object struct {
	unstructured.Unstructured
	// File is the file that holds the object, or the source that rendered it.
	File    string
	node    *kyaml.Node
	origins []*Object
	// original is set for an object that only restates another. It gives that one, and the field there that stands for a path.
	original func(Path) (*Object, Path)
}

// New wraps a decoded mapping.
func New(content Value, file string) *Object {
	fields, _ := content.(map[string]any)
	return &Object{Unstructured: unstructured.Unstructured{Object: fields}, File: file}
}

// FromJSON decodes one object, keeping 64-bit integers whole.
func FromJSON(data []byte, file string) (*Object, error) {
	var fields map[string]any
	if err := utiljson.Unmarshal(data, &fields); err != nil {
		return nil, err
	}
	return New(fields, file), nil
}

// Copy returns a deep copy from the same place.
func (o *Object) Copy() *Object { return o.WithContent(o.DeepCopy().Object) }

// WithContent returns an object that has these fields, and stands where o does.
func (o *Object) WithContent(content Value) *Object {
	other := *o
	other.Object, _ = content.(map[string]any)
	return &other
}

// InFile reports whether the object stands in File as written, not rendered from it.
func (o *Object) InFile() bool { return o.node != nil }

// Group is the API group.
func (o *Object) Group() string { return o.GroupVersionKind().Group }

// Is reports whether the object has this API group and kind.
func (o *Object) Is(group, kind string) bool { return o.GetKind() == kind && o.Group() == group }

// QualifiedName is "namespace/name", or the bare name.
func (o *Object) QualifiedName() string { return JoinName(o.GetNamespace(), o.GetName()) }

// JoinName spells a Name.
func JoinName(namespace, name string) string {
	if namespace == "" {
		return name
	}
	return namespace + "/" + name
}

// SplitName reads a Name.
func SplitName(joined string) (namespace, name string) {
	if namespace, name, found := strings.Cut(joined, "/"); found {
		return namespace, name
	}
	return "", joined
}

// Title names the object in a message.
func (o *Object) Title() string { return o.GetKind() + " " + o.QualifiedName() }

// Identity is equal for two manifests of one object, whatever their API versions.
func (o *Object) Identity() string { return o.Group() + "/" + o.Title() }

// Content returns the whole object as decoded JSON. It is no copy.
func (o *Object) Content() map[string]any { return o.Object }

// Get returns the value at path, or nil.
func (o *Object) Get(path Path) Value {
	value, _ := path.Lookup(o.Object)
	return value
}

// Has reports whether path holds a value other than null.
func (o *Object) Has(path Path) bool { return o.Get(path) != nil }

// Text returns the string at path, or "".
func (o *Object) Text(path Path) string {
	text, _ := o.Get(path).(string)
	return text
}

// List returns the list at path, or nil.
func (o *Object) List(path Path) []Value {
	list, _ := o.Get(path).([]any)
	return list
}

// Texts returns the strings of the list at path.
func (o *Object) Texts(path Path) []string {
	var texts []string
	for _, item := range o.List(path) {
		if text, ok := item.(string); ok {
			texts = append(texts, text)
		}
	}
	return texts
}

// Annotation returns one annotation. Unlike GetAnnotations it is not blinded by
// a neighbour that is no string.
func (o *Object) Annotation(key string) (string, bool) {
	return Scalar(o.Get(At("metadata", "annotations", key)))
}

// Label returns one label, like Annotation.
func (o *Object) Label(key string) (string, bool) {
	return Scalar(o.Get(At("metadata", "labels", key)))
}

// Scalar spells a string, number or boolean; ok is false for anything else.
func Scalar(value Value) (text string, ok bool) {
	switch value := value.(type) {
	case string:
		return value, true
	case bool, int64, float64:
		return fmt.Sprint(value), true
	}
	return "", false
}

// Convert fills the typed value out from decoded JSON, or the other way round.
func Convert(in, out any) error {
	data, err := json.Marshal(in)
	if err != nil {
		return err
	}
	return utiljson.Unmarshal(data, out)
}

// Compact spells a value as one line of JSON with sorted keys.
func Compact(value any) string {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		return fmt.Sprint(value)
	}
	return string(bytes.TrimSpace(out.Bytes()))
}

// CopyValue returns a deep copy.
func CopyValue(value Value) Value { return runtime.DeepCopyJSONValue(value) }

// ReplaceTexts returns a copy of the value at path, in which each text is replaced.
func ReplaceTexts[T any](path Path, value Value, replace func(Path, string) T) Value {
	switch typed := value.(type) {
	case map[string]any:
		fields := make(map[string]any, len(typed))
		for key, inner := range typed {
			fields[key] = ReplaceTexts(path.Field(key), inner, replace)
		}
		return fields
	case []any:
		items := make([]any, len(typed))
		for i, item := range typed {
			items[i] = ReplaceTexts(path.ItemOf(item), item, replace)
		}
		return items
	case string:
		return replace(path, typed)
	}
	return value
}

// Pick returns an object of only some fields, each spelled as words. It shares their values, and has no positions.
func (o *Object) Pick(fields ...string) *Object {
	picked := New(map[string]any{}, o.File)
	for _, words := range fields {
		if path := At(strings.Fields(words)...); o.Has(path) {
			picked.Set(path, o.Get(path))
		}
	}
	return picked
}
