package redact

import (
	"slices"

	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
)

// Keep decides which texts of a live object may go into a file that is meant for Git. Nothing tells a
// custom class's token from its other settings, so a text stays only for a reason: its field is known to be plain,
// the repository or the vendor has published it, or the user has named what holds it.
type Keep struct {
	// Names are those of variables, of annotations, and of objects other than Clusters.
	Names []string
	known map[string]bool
}

// AddRepository makes known the texts that Git holds already.
func (k *Keep) AddRepository(objects []*manifest.Object) {
	for _, o := range objects {
		k.add(o.Object)
	}
}

// AddPublished makes known the texts of an object that the vendor has written. Anyone may have annotated it since.
func (k *Keep) AddPublished(o *manifest.Object) {
	k.add(o.Get(cluster.Spec))
	k.add(o.Get(manifest.At("status")))
}

// AddText makes known a text of vks-cmp's own.
func (k *Keep) AddText(text string) { k.add(text) }

func (k *Keep) add(value manifest.Value) {
	if k.known == nil {
		k.known = map[string]bool{}
	}
	manifest.ReplaceTexts(nil, value, func(_ manifest.Path, text string) string {
		k.known[text] = true
		return text
	})
}

func (k Keep) knows(text string) bool {
	return text == "" || text == cluster.Marker || k.known[text] || isSelfEvident(text)
}

// Object returns a copy with cluster.Marker in the place of each secret, and of each text that may be one.
// It also gives the names by which the second kind can be kept. class is a Cluster's, or nil.
func (k Keep) Object(o *manifest.Object, class *cluster.Class) (masked *manifest.Object, doubtful []string) {
	isPlain := plainWhenSaved(o, class)
	content := manifest.ReplaceTexts(nil, withoutRecognisedSecrets(o), func(path manifest.Path, text string) string {
		name := holderOf(o, path)
		if slices.Contains(k.Names, name) || k.knows(text) || isPlain(path, text) {
			return text
		}
		hidden := cluster.Marker
		if cluster.IsClass(o) && isClassTemplate(path) {
			hidden = k.maskTemplate(text)
		}
		if hidden != text {
			doubtful = append(doubtful, name)
		}
		return hidden
	})
	masked = manifest.New(content, o.File)
	if applied := cluster.LastApplied(o); applied != nil {
		applied, _ = k.Object(applied, class)
		masked.Set(cluster.Annotations.Field(cluster.AnnotationLastApplied), manifest.Compact(applied.Object))
	}
	slices.Sort(doubtful)
	return masked, slices.Compact(doubtful)
}

// withoutRecognisedSecrets returns a copy without what is secret by its name or its form, which no other reason keeps.
func withoutRecognisedSecrets(o *manifest.Object) manifest.Value {
	switch {
	case cluster.IsClass(o):
		content := o.Copy().Object
		redactLiterals(nil, content)
		content["metadata"] = cluster.Redact(cluster.Metadata, content["metadata"])
		return content
	case o.GetKind() == "CustomResourceDefinition":
		// A schema only names secrets.
		return o.Object
	}
	return cluster.Redact(nil, o.Object)
}

// holderOf is the name by which --keep keeps a field.
func holderOf(o *manifest.Object, path manifest.Path) string {
	if name, _, isVariable := cluster.SplitVariable(path); isVariable {
		return name
	}
	if key, isAnnotation := annotationOf(path); isAnnotation {
		return key
	}
	return o.GetName()
}
