package cluster

import (
	"regexp"
	"strings"

	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
)

// InVersionOf returns a copy of a live Cluster in declared's API version. The fields
// that only one version has are taken from declared, so they are not compared.
func (c *Cluster) InVersionOf(declared *Cluster) *Cluster {
	aligned := c.Copy()
	if c.GetAPIVersion() == declared.GetAPIVersion() {
		return aligned
	}
	oldName, oldNamespace := c.ClassPaths()
	aligned.Prune(oldNamespace)
	aligned.Prune(oldName)
	aligned.SetAPIVersion(declared.GetAPIVersion())
	aligned.SetClass(c.Class())
	for _, change := range manifest.Diff(aligned.Content(), declared.Content()) {
		switch {
		case !Describe(change.Path).OneVersion:
		case change.New == nil:
			aligned.Prune(change.Path)
		default:
			aligned.Set(change.Path, manifest.CopyValue(change.New))
		}
	}
	return aligned
}

// SetClass names a class in this API version's spelling.
func (c *Cluster) SetClass(class ClassRef) {
	name, namespace := c.ClassPaths()
	c.Set(name, class.Name)
	if class.Namespace != "" {
		c.Set(namespace, class.Namespace)
	}
}

// IsRebased reports whether the Supervisor has moved live to a newer stock class
// than declared names. It then keeps the newer one.
func IsRebased(live, declared *Cluster) bool {
	have, want := live.Class(), declared.Class()
	return have.IsStock() && want.IsStock() && have.StockVersion().Compare(want.StockVersion()) > 0
}

// MaskSecrets gives declared the Marker where live has one, since a Marker is no value to
// compare. It returns those fields, unless the digest shows that Git has not changed.
func MaskSecrets(live, declared *manifest.Object) (hidden []manifest.Path) {
	for _, change := range manifest.Diff(live.Object, declared.Object) {
		if change.New != nil && !change.Reordered && HasMarker(change.Old) && fitsMarkers(change.Old, change.New) {
			declared.Set(change.Path, manifest.CopyValue(change.Old))
			hidden = append(hidden, change.Path)
		}
	}
	if SameDigest(live, declared) {
		return nil
	}
	return hidden
}

// SameDigest reports whether the plugin's digest shows that Git has not changed since the last sync.
func SameDigest(live, declared *manifest.Object) bool {
	digest, hasDigest := declared.Annotation(AnnotationDigest)
	synced, _ := live.Annotation(AnnotationDigest)
	return hasDigest && digest == synced
}

// IsNoise reports a change of order in a list that the API server merges by name.
func IsNoise(change manifest.Change) bool {
	_, _, inVariable := SplitVariable(change.Path)
	return change.Reordered && !inVariable && change.Path.Within(Topology)
}

// IsReference reports whether the field is one of the Supervisor's references to other objects, which the API versions spell
// differently.
func IsReference(path manifest.Path) bool {
	return path.Within(Spec) && !path.Within(Topology) && Describe(path).Writer == WrittenBySupervisor
}

// IsStalled reports whether Cluster API has failed to carry out a live Cluster's topology.
func (c *Cluster) IsStalled() bool {
	condition := c.Condition("TopologyReconciled")
	return condition.IsFalse() && strings.Contains(condition.Reason, "Failed")
}

// OnlyRespells reports whether a change to a field of the group's Cluster leaves Cluster API with nothing to do. The class may be
// nil.
func OnlyRespells(change manifest.Change, old, current Group, class *Class) bool {
	_, classNamespace := current.cluster.ClassPaths()
	comesOrGoes := change.Old == nil || change.New == nil
	switch {
	case change.Path.Within(current.Path.Field("failureDomain")):
		return old.FailureDomain(class) == current.FailureDomain(class)
	case change.Path.Within(current.Path.Field("rollout", "after")), change.Path.Within(Topology.Field("rolloutAfter")):
		return change.New == nil
	case change.Path.Within(classNamespace) && comesOrGoes:
		home := current.cluster.GetNamespace()
		namesPublicNamespace := change.Old == PublicNamespace || change.New == PublicNamespace
		isStockDefault := current.cluster.Class().IsStock() && namesPublicNamespace
		return change.Old == home || change.New == home || isStockDefault
	}
	return false
}

// inPlaceFields are those of a control plane's template that reach its machines without a rollout.
var inPlaceFields = regexp.MustCompile(
	`^/spec/template/(metadata|spec/(rolloutStrategy|rollout/strategy|remediation(Strategy)?|` +
		`machineTemplate/(metadata|node\w+Timeout|spec/deletion)))(/|$)`,
)

// ChangesInPlace reports whether a class's patch to this field of a template replaces no node.
func ChangesInPlace(templateKind, pointer string) bool {
	return strings.HasSuffix(templateKind, "ControlPlaneTemplate") && inPlaceFields.MatchString(pointer)
}
