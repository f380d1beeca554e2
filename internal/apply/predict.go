package apply

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/vks-cmp/vks-cmp/internal/cluster"
	"github.com/vks-cmp/vks-cmp/internal/manifest"
	"github.com/vks-cmp/vks-cmp/internal/release"
	"github.com/vks-cmp/vks-cmp/internal/snapshot"
)

// Prediction is a live Cluster before and after a sync, both in Git's API version.
type Prediction struct {
	Before *cluster.Cluster
	// Applied is after the apply, and After is after what is known of the Supervisor's webhooks too.
	Applied, After *cluster.Cluster
	Owners         Owners
	// Stuck are the user's fields that Git lacks and that the sync leaves in place.
	Stuck []Stuck
	// Absorbed are the fields that the sync deletes only because it takes over a client-side apply.
	Absorbed []manifest.Path
	// Unsure are the fields whose fate cannot be told: the snapshot hides their value or their owners.
	Unsure []Unsure
}

// Stuck is a field that a sync does not remove.
type Stuck struct {
	Path manifest.Path
	// Managers hold it; there are none where its owners are gone.
	Managers []string
	// Removed is set where Git surely means it to go: Argo CD applied it before, or it is a pool or a pin.
	Removed bool
}

// Unsure is a field and why nothing can be said of it.
type Unsure struct {
	Path  manifest.Path
	Cause string
}

// Predict syncs declared onto live.
func Predict(state *snapshot.Snapshot, live, declared *cluster.Cluster, clientSide bool) (*Prediction, error) {
	p := &Prediction{Before: Align(live, declared)}
	declared = declared.Copy()
	cluster.Strip(declared.Object, cluster.Server)
	if hidden := MaskSecrets(p.Before.Object, declared.Object); !SameDigest(live.Object, declared.Object) {
		for _, path := range hidden {
			p.Unsure = append(p.Unsure, Unsure{path, "the snapshot hides its live value; use --live"})
		}
	}
	var applied *manifest.Object
	var err error
	if p.Owners, err = OwnersOf(live.Object); err != nil {
		return nil, err
	}
	if clientSide {
		applied, err = ClientSide(p.Before.Object, declared.Object)
	} else {
		applied, err = ServerSide(p.Before.Object, declared.Object, state.Lists(live), true)
	}
	if err != nil {
		return nil, err
	}
	p.Applied = &cluster.Cluster{Object: applied}
	p.After = Admit(state, p.Before, p.Applied)
	if !clientSide {
		p.findStuck(state.Class(live), declared)
		err = p.findAbsorbed(declared, state.Lists(live))
	}
	return p, err
}

func (p *Prediction) findAbsorbed(declared *cluster.Cluster, lists snapshot.Lists) error {
	if !slices.ContainsFunc(p.Owners, Claim.Absorbed) {
		return nil
	}
	unmigrated, err := ServerSide(p.Before.Object, declared.Object, lists, false)
	if err != nil {
		return err
	}
	for _, change := range manifest.Diff(unmigrated.Object, p.Applied.Object.Object) {
		if change.New == nil && change.Path[0].Field == "spec" {
			p.Absorbed = append(p.Absorbed, change.Path)
		}
	}
	return nil
}

// versionedFields are a node group's fields that only one API version has. None replaces a node.
var versionedFields = []string{"nodeDrainTimeout", "nodeVolumeDetachTimeout", "nodeDeletionTimeout", "machineHealthCheck", "strategy", "deletion", "healthCheck"}

// Align returns a copy of live in declared's API version. The fields that only one
// version has are taken from declared, so they are not compared.
func Align(live, declared *cluster.Cluster) *cluster.Cluster {
	aligned := live.Copy()
	if live.GetAPIVersion() == declared.GetAPIVersion() {
		return aligned
	}
	oldName, oldNamespace := live.ClassPaths()
	aligned.Prune(oldNamespace)
	aligned.Prune(oldName)
	aligned.SetAPIVersion(declared.GetAPIVersion())
	setClass(aligned, live.Class())
	for _, group := range aligned.Groups() {
		paths := []manifest.Path{group.Path.Field("rollout", "strategy")}
		for _, field := range versionedFields {
			paths = append(paths, group.Path.Field(field))
		}
		for _, path := range paths {
			if aligned.Prune(path); declared.Has(path) {
				aligned.Set(path, manifest.CopyValue(declared.Get(path)))
			}
		}
	}
	return aligned
}

func setClass(c *cluster.Cluster, class cluster.ClassRef) {
	name, namespace := c.ClassPaths()
	if c.Set(name, class.Name); class.Namespace != "" {
		c.Set(namespace, class.Namespace)
	}
}

// MaskSecrets gives declared the Marker where live has one, since a Marker is no value
// to compare. It returns those fields.
func MaskSecrets(live, declared *manifest.Object) (hidden []manifest.Path) {
	for _, change := range manifest.Diff(live.Object, declared.Object) {
		if change.New != nil && !change.Reordered && cluster.OnlyHiddenDiffer(change.Path, change.Old, change.New) {
			declared.Set(change.Path, manifest.CopyValue(change.Old))
			hidden = append(hidden, change.Path)
		}
	}
	return hidden
}

// SameDigest reports whether the plugin's digest shows that Git has not changed since the last sync.
func SameDigest(live, declared *manifest.Object) bool {
	digest, hasDigest := declared.Annotation(cluster.AnnotationDigest)
	synced, _ := live.Annotation(cluster.AnnotationDigest)
	return hasDigest && digest == synced
}

// Explain words why a sync leaves the field, and how to remove it.
func (s Stuck) Explain(live *cluster.Cluster) (cause, cure string) {
	cause = fmt.Sprintf("Git lacks %s, but a sync will not remove it: ", s.Path)
	if len(s.Managers) == 0 {
		return cause + "Argo CD has never applied it", "declare it in Git as it is live, sync, and then remove it"
	}
	return cause + fmt.Sprintf("the field manager %q owns it", strings.Join(s.Managers, ", ")),
		"keep it in Git for one sync, run `" + ReleaseCommand(live.Object) + "`, and then remove it"
}

func (p *Prediction) findStuck(class *cluster.Class, declared *cluster.Cluster) {
	for _, change := range manifest.Diff(p.Applied.Get(cluster.Topology), declared.Get(cluster.Topology)) {
		path := append(slices.Clone(cluster.Topology), change.Path...)
		if change.New != nil || manifest.IsEmpty(change.Old) {
			continue
		}
		claims := p.Owners.Of(path)
		variable, inner, isVariable := cluster.SplitVariable(path)
		writer := cluster.Describe(path).Writer
		isUsers := writer == cluster.User || writer == cluster.Either && claims.HasArgo()
		if !isUsers || isVariable && !claims.HasArgo() && isDefault(class, declared, path, variable, inner, change.Old) {
			continue
		}
		_, inGroup, isGroup := cluster.SplitGroup(path)
		isPoolOrPin := isGroup && (len(inGroup) == 0 || path[len(path)-1].Field == cluster.AnnotationOSSelector)
		switch {
		case len(p.Owners) == 0:
			p.Unsure = append(p.Unsure, Unsure{path, "Git lacks it, and without managedFields the snapshot does not tell whether a sync removes it; export with --show-managed-fields"})
		case len(claims) > 0 || isPoolOrPin:
			p.Stuck = append(p.Stuck, Stuck{Path: path, Managers: claims.Others(), Removed: claims.HasArgo() || isPoolOrPin})
		}
	}
}

// isDefault reports whether a live value that Git lacks is the class's or the Supervisor's default.
func isDefault(class *cluster.Class, declared *cluster.Cluster, path manifest.Path, variable string, inner manifest.Path, live manifest.Value) bool {
	if len(inner) > 0 {
		value, _ := inner.Lookup(class.Defaulted(variable, declared.Get(path[:len(path)-len(inner)])))
		return manifest.Equal(value, live)
	}
	value, _ := manifest.At("value").Lookup(live)
	for _, key := range manifest.Keys(value) {
		if cluster.Describe(path.Field("value", key)).Writer == cluster.User {
			return manifest.Equal(class.Defaulted(variable, nil), value)
		}
	}
	return len(manifest.Keys(value)) > 0 || manifest.Equal(class.Defaulted(variable, nil), value)
}

// Admit returns applied as the Supervisor's webhooks would store it over before: the
// version resolved, a rebased class kept, and the class's defaults filled in. It
// invents no variable, since their values cannot be known.
func Admit(state *snapshot.Snapshot, before, applied *cluster.Cluster) *cluster.Cluster {
	after := applied.Copy()
	if IsRebased(before, after) {
		setClass(after, before.Class())
	}
	class := state.Class(after)
	version, recorded := after.Version(), before.RecordedRelease()
	stillMatches := release.ParseVersion(cmp.Or(recorded, string(before.Version()))).HasPrefix(version) ||
		recorded == "" && before.Version() == version.Kubernetes()
	query, _ := after.Query(class, before)
	switch resolution, _ := state.Catalog().Resolve(query); {
	case resolution != nil && (!stillMatches || state.Catalog().Release(recorded) != nil):
		version, recorded = resolution.Release.Kubernetes, resolution.Release.Name
	case stillMatches:
		version = before.Version()
	default:
		version, recorded = version.Kubernetes(), version.Name()
	}
	after.Set(cluster.VersionPath, string(version))
	if before.RecordedRelease() != "" {
		after.Set(cluster.ReleasePath, recorded)
	}
	if class == nil {
		return after
	}
	for i, list := range after.VariableLists() {
		names := after.VariableNames(list)
		if i == 0 {
			names = append(names, before.VariableNames(list)...)
		}
		for _, name := range names {
			path := list.Named(name).Field("value")
			if manifest.Equal(before.Get(path), after.Get(path)) {
				continue
			}
			if value := class.Defaulted(name, after.Get(path)); value != nil {
				after.Set(path, value)
			}
		}
	}
	return after
}

// IsRebased reports whether the Supervisor has moved live to a newer stock class
// than declared names. It then keeps the newer one.
func IsRebased(live, declared *cluster.Cluster) bool {
	have, want := live.Class(), declared.Class()
	return have.IsStock() && want.IsStock() && have.StockVersion().Compare(want.StockVersion()) > 0
}

// Changes are the differences that the sync makes to the spec, and to the release in use.
func (p *Prediction) Changes() []manifest.Change {
	return slices.DeleteFunc(manifest.Diff(p.Before.Object.Object, p.After.Object.Object), func(change manifest.Change) bool {
		return IsNoise(change) || change.Path[0].Field != "spec" && !change.Path.Within(cluster.ReleasePath)
	})
}

// IsNoise reports a change of order in a list that the API server merges by name.
func IsNoise(change manifest.Change) bool {
	_, _, inVariable := cluster.SplitVariable(change.Path)
	return change.Reordered && !inVariable && change.Path.Within(cluster.Topology)
}
