// Package redact decides what a report, a diff or an error may show of users' values: only those known to be plain.
package redact

import (
	"fmt"
	"slices"
	"strings"

	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
)

// Hidden stands for a value that is not known to be plain.
const Hidden = "<hidden>"

// Hint tells how to see one.
const Hint = "--show-values prints it"

// Policy hides values. The zero value hides all that is not known to be plain.
type Policy struct {
	// ShowValues shows all but the fields that the table marks as secret.
	ShowValues bool
	// Class may be nil. The values that its schemas list are plain.
	Class *cluster.Class
}

// ForClass returns the policy for a Cluster of this class.
func (v Policy) ForClass(class *cluster.Class) Policy { return Policy{v.ShowValues, class} }

// Value returns a copy of the value at path in a Cluster, with what may not be shown replaced.
func (v Policy) Value(path manifest.Path, value manifest.Value) manifest.Value {
	return v.mask(
		path,
		value,
		func(path manifest.Path, text string) bool { return cluster.IsPlain(path) || v.Class.Lists(path, text) },
	)
}

// Object is Value for any object, or for a document that is none, such as Helm values.
func (v Policy) Object(o *manifest.Object) *manifest.Object {
	if o.Group() == cluster.APIGroup {
		return manifest.New(
			v.mask(nil, o.Object, func(path manifest.Path, text string) bool { return len(path) == 1 || cluster.IsPlain(path) }),
			o.File,
		)
	}
	return manifest.New(v.mask(nil, o.Object, plainIn(o)), o.File)
}

type plainTest func(path manifest.Path, text string) bool

func (v Policy) mask(path manifest.Path, value manifest.Value, isPlain plainTest) manifest.Value {
	if !v.ShowValues {
		value = cluster.Redact(path, value)
	}
	return manifest.ReplaceTexts(path, value, func(path manifest.Path, text string) string {
		isEncryptionKey := len(path) > 0 && path[len(path)-1].Field == cluster.EncryptionConfig
		switch {
		case text == "" || text == cluster.Marker:
		case cluster.Describe(path).Secret || isEncryptionKey:
			return cluster.Marker
		case !v.ShowValues && !isSelfEvident(text) && !isPlain(path, text):
			return Hidden
		}
		return text
	})
}

// Hides reports whether nothing of the value may be shown.
func (v Policy) Hides(path manifest.Path, value manifest.Value) bool {
	masked := v.Value(path, value)
	return masked == Hidden || masked == cluster.Marker
}

// Show spells the value at path for a report. Of a large one it gives the keys, or the number of items.
func (v Policy) Show(path manifest.Path, value manifest.Value) string {
	return v.spell(path, v.Value(path, value))
}

// ShowItem is Show for one item of the list at path.
func (v Policy) ShowItem(path manifest.Path, item manifest.Value) string {
	if masked, isList := v.Value(path, []any{item}).([]any); isList {
		return v.spell(path, masked[0])
	}
	return Hidden
}

func (v Policy) spell(path manifest.Path, masked manifest.Value) string {
	const longest = 100
	shown := manifest.Compact(masked)
	switch typed := masked.(type) {
	case nil:
		return "(unset)"
	case string:
		if typed == Hidden {
			return Hidden
		}
	case map[string]any:
		if len(shown) > longest && !v.ShowValues {
			return "{" + strings.Join(keysOf(path, typed), ", ") + "}"
		}
	case []any:
		if len(shown) > longest && !v.ShowValues {
			return fmt.Sprintf("(a list of %d)", len(typed))
		}
	}
	return shown
}

// keysOf passes over the name and value around a variable.
func keysOf(path manifest.Path, fields map[string]any) []string {
	if _, inner, isVariable := cluster.SplitVariable(path); isVariable && len(inner) == 0 && len(manifest.Keys(fields["value"])) > 0 {
		return manifest.Keys(fields["value"])
	}
	return manifest.Keys(fields)
}

// Path returns the path without the values by which it picks list items, unless those are names or plain.
func (v Policy) Path(path manifest.Path) manifest.Path {
	shown := slices.Clone(path)
	for i, step := range path {
		if step.By != "" && step.By != "name" && v.Hides(path[:i+1].Field(step.By), step.Is) {
			shown[i].Is = Hidden
		}
	}
	return shown
}
