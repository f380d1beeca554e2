package redact

import (
	"slices"

	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
)

// Keep decides which free text of a live Cluster may go into a file that is meant for Git. Nothing tells a
// custom class's token from its other settings, so a text stays only for a reason: it is known to be plain,
// the repository holds it already, or the user has named its variable or annotation.
type Keep struct {
	// Names are those of variables and annotations.
	Names        []string
	inRepository map[string]bool
}

// AddRepository makes known the texts that Git holds already.
func (k *Keep) AddRepository(objects []*manifest.Object) {
	if k.inRepository == nil {
		k.inRepository = map[string]bool{}
	}
	for _, o := range objects {
		replaceTexts(nil, o.Object, func(_ manifest.Path, text string) string {
			k.inRepository[text] = true
			return text
		})
	}
}

// Cluster returns a copy with cluster.Marker in the place of each secret, and of each text that may be one.
// It also names the variables and annotations that hold the second kind. class may be nil.
func (k Keep) Cluster(c *manifest.Object, class *cluster.Class) (masked *manifest.Object, doubtful []string) {
	content := replaceTexts(nil, cluster.Redact(nil, c.Object), func(path manifest.Path, text string) string {
		name, isFreeText := holderOf(path)
		if !isFreeText || slices.Contains(k.Names, name) || k.inRepository[text] {
			return text
		}
		if text == "" || text == cluster.Marker || isSelfEvident(text) || cluster.IsPlain(path) || class.Lists(path, text) {
			return text
		}
		doubtful = append(doubtful, name)
		return cluster.Marker
	})
	slices.Sort(doubtful)
	return manifest.New(content, c.File), slices.Compact(doubtful)
}

// holderOf names the variable or the user's annotation that a field lies in. The other fields hold no free text.
func holderOf(path manifest.Path) (name string, found bool) {
	if name, _, isVariable := cluster.SplitVariable(path); isVariable {
		// Items are told apart by their names, so those stay.
		isItemName := path[len(path)-1].Field == "name" && path[len(path)-2].By != ""
		return name, !isItemName
	}
	isAnnotation := len(path) > 1 && path[len(path)-2].Field == "annotations"
	if isAnnotation && cluster.Describe(path).Writer == cluster.WrittenByUser {
		return path[len(path)-1].Field, true
	}
	return "", false
}
