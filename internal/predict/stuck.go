package predict

import (
	"fmt"
	"slices"
	"strings"

	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
	"github.com/vks-cmp/vks-cmp/internal/vks/schema"
	"github.com/vks-cmp/vks-cmp/internal/vks/snapshot"
)

// Stuck is a field that a sync does not remove.
type Stuck struct {
	Path manifest.Path
	// Managers hold it; there are none where its owners are gone.
	Managers []string
	// Removed is set where Git surely means it to go: Argo CD applied it before, or it is a pool or a pin.
	Removed bool
}

// Explain words why a sync leaves the field, and how to remove it.
func (s Stuck) Explain(state *snapshot.Snapshot, live *cluster.Cluster) (cause, cure string) {
	cause = fmt.Sprintf("Git lacks %s, but a sync will not remove it: ", s.Path)
	if len(s.Managers) == 0 {
		return cause + "Argo CD has never applied it", "declare it in Git as it is live, sync, and then remove it"
	}
	return cause + fmt.Sprintf("the field manager %q owns it", strings.Join(s.Managers, ", ")),
		"keep it in Git for one sync, run `" + state.ReleaseCommand(live.Object) + "`, and then remove it"
}

func (o *Outcome) findStuck(declared *cluster.Cluster) {
	class := o.state.Class(o.live)
	for _, change := range manifest.Diff(o.applied.Get(cluster.Topology), declared.Get(cluster.Topology)) {
		path := append(slices.Clone(cluster.Topology), change.Path...)
		if change.New != nil || manifest.IsEmpty(change.Old) {
			continue
		}
		claims := o.owners.On(path)
		variable, inner, isVariable := cluster.SplitVariable(path)
		writer := o.owners.Writer(path)
		isDeclaredByArgo := writer == cluster.WrittenByEither && claims.HasArgo()
		isUsers := writer == cluster.WrittenByUser || isDeclaredByArgo
		isDefaulted := isVariable && !claims.HasArgo() && isDefault(class, declared, path, variable, inner, change.Old)
		if !isUsers || isDefaulted {
			continue
		}
		_, inGroup, isGroup := cluster.SplitGroup(path)
		isPoolOrSelector := len(inGroup) == 0 || path[len(path)-1].Field == cluster.AnnotationOSSelector
		isPoolOrPin := isGroup && isPoolOrSelector
		switch {
		case len(o.owners) == 0:
			o.unsure = append(
				o.unsure,
				Unsure{
					path,
					"Git lacks it, and without managedFields the snapshot does not tell whether a sync removes it; " +
						"export with --show-managed-fields",
				},
			)
		case len(claims) > 0 || isPoolOrPin:
			o.stuck = append(o.stuck, Stuck{Path: path, Managers: claims.Others(), Removed: claims.HasArgo() || isPoolOrPin})
		}
	}
}

// isDefault reports whether a live value that Git lacks is the class's or the Supervisor's default.
func isDefault(
	class *cluster.Class,
	declared *cluster.Cluster,
	path manifest.Path,
	variable string,
	inner manifest.Path,
	live manifest.Value,
) bool {
	if len(inner) > 0 {
		value, _ := inner.Lookup(schema.Defaulted(class, variable, declared.Get(path[:len(path)-len(inner)])))
		return manifest.Equal(value, live)
	}
	value, _ := manifest.At("value").Lookup(live)
	for _, key := range manifest.Keys(value) {
		if cluster.Describe(path.Field("value", key)).Writer == cluster.WrittenByUser {
			return manifest.Equal(schema.Defaulted(class, variable, nil), value)
		}
	}
	return len(manifest.Keys(value)) > 0 || manifest.Equal(schema.Defaulted(class, variable, nil), value)
}
