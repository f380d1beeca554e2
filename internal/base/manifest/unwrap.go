package manifest

import (
	"regexp"
	"strings"
)

// Objects returns the file's Kubernetes objects, with Lists unwrapped. A file in
// which no document looks like one, such as Helm values, has none.
func (f *File) Objects() ([]*Object, error) {
	var objects []*Object
	var foreign error
	for _, document := range f.Documents {
		if document.Value == nil {
			continue
		}
		object := New(document.Value, f.Name)
		object.node = document.Node
		if !looksLikeObject(object) {
			if foreign == nil {
				foreign = f.errorf(object.lineOf(nil), "this document is not a Kubernetes object: it has no apiVersion and no kind")
			}
			continue
		}
		items, err := object.unwrap()
		if err != nil {
			return nil, err
		}
		objects = append(objects, items...)
	}
	looksLikeManifests := func() bool { return len(objects) > 0 || manifestKeys.MatchString(f.Text) }
	if foreign != nil && looksLikeManifests() {
		return nil, foreign
	}
	return objects, nil
}

// manifestKeys finds a manifest that a slip, such as a leading "- ", made something else.
var manifestKeys = regexp.MustCompile(`(?s)apiVersion:.*kind:.*metadata:`)

func looksLikeObject(o *Object) bool {
	hasNameAndSpec := o.Has(At("metadata", "name")) && o.Has(At("spec"))
	return o.Has(At("kind")) || o.Has(At("apiVersion")) || hasNameAndSpec
}

func (o *Object) unwrap() ([]*Object, error) {
	for _, field := range []string{"kind", "apiVersion"} {
		if o.Text(At(field)) == "" {
			return nil, &Error{File: o.File, Line: o.lineOf(nil), Message: "the object has no " + field}
		}
	}
	items, listed := o.Object["items"]
	_, isList := items.([]any)
	_, hasSpec := o.Object["spec"]
	_, hasStatus := o.Object["status"]
	isEmptyList := listed && items == nil && !hasSpec && !hasStatus
	if !isList && !isEmptyList {
		return []*Object{o}, nil
	}
	var objects []*Object
	_, nodes := o.locate(At("items"))
	for i, item := range o.List(At("items")) {
		inner := New(item, o.File)
		if nodes != nil {
			inner.node = unalias(nodes.Content[i])
		}
		// The API server leaves the kind out of the items of a typed list.
		if kind := strings.TrimSuffix(o.GetKind(), "List"); inner.Object != nil && inner.GetKind() == "" && kind != "" {
			inner.SetKind(kind)
			inner.SetAPIVersion(o.GetAPIVersion())
		}
		unwrapped, err := inner.unwrap()
		if err != nil {
			return nil, err
		}
		objects = append(objects, unwrapped...)
	}
	return objects, nil
}
