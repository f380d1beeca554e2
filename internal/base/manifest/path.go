package manifest

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Step is one step of a Path: a mapping's field, or the list item whose field By has the value Is.
type Step struct {
	Field  string
	By, Is string
}

// Path addresses a field. List items go by name, since the Supervisor moves them.
type Path []Step

// At is the path of nested fields.
func At(fields ...string) Path {
	// With a constant capacity, a path that is only looked up needs no allocation.
	path := make(Path, 0, 4)
	for _, field := range fields {
		path = append(path, Step{Field: field})
	}
	return slices.Clip(path)
}

// Field extends the path by nested fields.
func (p Path) Field(fields ...string) Path {
	out := append(make(Path, 0, len(p)+len(fields)), p...)
	for _, field := range fields {
		out = append(out, Step{Field: field})
	}
	return out
}

// Named extends the path by the list item with this name.
func (p Path) Named(name string) Path { return p.item("name", name) }

// byPosition is the By of a Step that counts a list's items from 0.
const byPosition = "#"

// Index extends the path by the list item at a position. It is for lists that nobody else reorders.
func (p Path) Index(position int) Path { return p.item(byPosition, strconv.Itoa(position)) }

func (p Path) item(by, is string) Path {
	return append(append(make(Path, 0, len(p)+1), p...), Step{By: by, Is: is})
}

// Within reports whether p is parent or lies below it.
func (p Path) Within(parent Path) bool {
	return len(p) >= len(parent) && slices.Equal(p[:len(parent)], parent)
}

// Overlaps reports whether one path lies within the other.
func (p Path) Overlaps(other Path) bool { return p.Within(other) || other.Within(p) }

var plainField = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]*$`)

// String spells the path for people: spec.topology.variables[vmClass].value.
func (p Path) String() string {
	var out strings.Builder
	for _, step := range p {
		switch {
		case step.By != "":
			out.WriteString("[" + step.Is + "]")
		case plainField.MatchString(step.Field):
			out.WriteString("." + step.Field)
		default:
			out.WriteString("[" + strconv.Quote(step.Field) + "]")
		}
	}
	return strings.TrimPrefix(out.String(), ".")
}

// JQ spells the path as a null-safe jq expression that selects that field alone.
func (p Path) JQ() string {
	var stages []string
	stage := ""
	for _, step := range p {
		if step.By != "" {
			stages = append(stages, stage+"[]?", "select(."+step.By+" == "+jqString(step.Is)+")")
			stage = ""
			continue
		}
		switch {
		case plainField.MatchString(step.Field):
			stage += "." + step.Field
		case stage == "":
			stage = ".[" + jqString(step.Field) + "]"
		default:
			stage += "[" + jqString(step.Field) + "]"
		}
	}
	if stage != "" {
		stages = append(stages, stage)
	}
	return strings.Join(stages, " | ")
}

// braces are escaped, since an ApplicationSet would read them as a placeholder.
var braces = strings.NewReplacer("{", `\u007b`, "}", `\u007d`)

func jqString(text string) string { return braces.Replace(Compact(text)) }

// Pointer spells the path as a JSON Pointer into root. Every list item on the way must exist.
func (p Path) Pointer(root Value) string {
	var out strings.Builder
	for _, step := range p {
		if list, ok := root.([]any); ok && step.By != "" {
			out.WriteString("/" + strconv.Itoa(step.index(list)))
		} else {
			out.WriteString("/" + strings.NewReplacer("~", "~0", "/", "~1").Replace(step.Field))
		}
		root, _ = step.lookup(root)
	}
	return out.String()
}

// Lookup returns the value at the path below root.
func (p Path) Lookup(root Value) (Value, bool) {
	for _, step := range p {
		var found bool
		if root, found = step.lookup(root); !found {
			return nil, false
		}
	}
	return root, true
}

func (s Step) lookup(parent Value) (Value, bool) {
	if s.By == "" {
		fields, _ := parent.(map[string]any)
		value, found := fields[s.Field]
		return value, found
	}
	list, _ := parent.([]any)
	if i := s.index(list); i >= 0 {
		return list[i], true
	}
	return nil, false
}

func (s Step) index(list []any) int {
	if s.By == byPosition {
		if position, err := strconv.Atoi(s.Is); err == nil && position < len(list) {
			return position
		}
	}
	return slices.IndexFunc(list, func(item any) bool {
		fields, _ := item.(map[string]any)
		if key, isText := fields[s.By].(string); isText {
			return key == s.Is
		}
		key, ok := Scalar(fields[s.By])
		return ok && key == s.Is
	})
}

// Set stores value at path, creating the mappings and list items on the way.
func (o *Object) Set(path Path, value Value) {
	o.Object, _ = set(o.Object, path, value).(map[string]any)
}

func set(parent Value, path Path, value Value) Value {
	if len(path) == 0 {
		return value
	}
	step := path[0]
	if step.By == "" {
		fields, _ := parent.(map[string]any)
		if fields == nil {
			fields = map[string]any{}
		}
		fields[step.Field] = set(fields[step.Field], path[1:], value)
		return fields
	}
	list, _ := parent.([]any)
	i := step.index(list)
	if i < 0 {
		i, list = len(list), append(list, map[string]any{step.By: step.Is})
	}
	list[i] = set(list[i], path[1:], value)
	return list
}

// Remove deletes the value at path and reports whether there was one.
func (o *Object) Remove(path Path) bool {
	if _, found := path.Lookup(o.Object); !found {
		return false
	}
	parent, last := path[:len(path)-1], path[len(path)-1]
	switch container := o.Get(parent).(type) {
	case map[string]any:
		delete(container, last.Field)
	case []any:
		i := last.index(container)
		o.Set(parent, slices.Delete(container, i, i+1))
	}
	return true
}

// Prune deletes the value at path, and then the containers which that left empty.
func (o *Object) Prune(path Path) {
	for o.Remove(path) && len(path) > 1 {
		if path = path[:len(path)-1]; !IsEmpty(o.Get(path)) {
			return
		}
	}
}

// IsEmpty reports whether value is null, or a mapping or list with nothing in it.
func IsEmpty(value Value) bool {
	switch value := value.(type) {
	case map[string]any:
		return len(value) == 0
	case []any:
		return len(value) == 0
	}
	return value == nil
}

// Keys returns a mapping's keys in order, or nil for another value.
func Keys(value Value) []string {
	fields, _ := value.(map[string]any)
	keys := make([]string, 0, len(fields))
	for key := range fields {
		keys = append(keys, key)
	}
	slices.Sort(keys)
	return keys
}

// ItemOf is the path of an item in the list at p. An item without a name has none, and gets the list's.
func (p Path) ItemOf(item Value) Path {
	if name := New(item, "").Text(At("name")); name != "" {
		return p.Named(name)
	}
	return p
}
