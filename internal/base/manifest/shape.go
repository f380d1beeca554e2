package manifest

import (
	"fmt"
	"reflect"
	"strings"
)

// DecodeInto fills a struct from a file of settings. It refuses an unknown key and a value of the wrong type, each at its line.
func (o *Object) DecodeInto(target any) error {
	if err := o.checkShape(nil, reflect.TypeOf(target).Elem()); err != nil {
		return err
	}
	return FileError(o.File, Convert(o.Object, target))
}

// FaultAt is an error at a field of a file that holds no Kubernetes object.
func (o *Object) FaultAt(path Path, format string, args ...any) error {
	file, line := o.Place(path)
	return &Error{File: file, Line: line, Message: fmt.Sprintf(format, args...)}
}

// shapeNames are the words for the kinds of Go's types, and of decoded values.
var shapeNames = map[reflect.Kind]string{
	reflect.Struct:  "a mapping",
	reflect.Map:     "a mapping",
	reflect.Slice:   "a list",
	reflect.String:  "text",
	reflect.Bool:    "true or false",
	reflect.Int:     "a whole number",
	reflect.Int64:   "a whole number",
	reflect.Float64: "a number",
}

func (o *Object) checkShape(path Path, wanted reflect.Type) error {
	value := o.Get(path)
	if value == nil {
		return nil
	}
	if wanted.Kind() == reflect.Pointer {
		wanted = wanted.Elem()
	}
	if want, have := shapeNames[wanted.Kind()], shapeNames[reflect.TypeOf(value).Kind()]; want != have {
		cure := ""
		if _, isScalar := Scalar(value); isScalar && wanted.Kind() == reflect.String {
			cure = "; put it in quotes"
		}
		return o.FaultAt(path, "%s must be %s, and is %s%s", path, want, have, cure)
	}
	for i := range o.List(path) {
		if err := o.checkShape(path.Index(i), wanted.Elem()); err != nil {
			return err
		}
	}
	for _, key := range Keys(value) {
		inner, keys := typeOfKey(wanted, key)
		if inner == nil {
			return o.FaultAt(path.Field(key), "there is no key %s; the keys there are %s", path.Field(key), strings.Join(keys, ", "))
		}
		if err := o.checkShape(path.Field(key), inner); err != nil {
			return err
		}
	}
	return nil
}

// typeOfKey returns the type of a key's value, or else the keys that a struct has.
func typeOfKey(mapping reflect.Type, key string) (found reflect.Type, keys []string) {
	if mapping.Kind() == reflect.Map {
		return mapping.Elem(), nil
	}
	for _, field := range reflect.VisibleFields(mapping) {
		switch name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name {
		case "", "-":
		case key:
			return field.Type, nil
		default:
			keys = append(keys, name)
		}
	}
	return nil, keys
}
