package cluster

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/vks/release"
)

// ControlPlane is the control plane's name among the node groups.
const ControlPlane = "control-plane"

// Group is the control plane or one pool.
type Group struct {
	Name    string
	Path    manifest.Path
	cluster *Cluster
}

// Groups returns the control plane, then the pools in their order.
func (c *Cluster) Groups() []Group {
	groups := []Group{{ControlPlane, Topology.Field("controlPlane"), c}}
	for _, name := range itemNames(c.List(Pools)) {
		groups = append(groups, Group{name, Pools.Named(name), c})
	}
	return groups
}

// Counterpart returns c's group at the place that g has in another Cluster.
func (c *Cluster) Counterpart(g Group) (Group, bool) {
	return Group{g.Name, g.Path, c}, g.IsControlPlane() || c.Has(g.Path)
}

// IsControlPlane tells the control plane from a pool, even one of the same name.
func (g Group) IsControlPlane() bool { return len(g.Path) == len(Topology)+1 }

// Title names the group in a message.
func (g Group) Title() string {
	if g.IsControlPlane() {
		return "the control plane"
	}
	return fmt.Sprintf("pool %q", g.Name)
}

// ClassPath is where a pool names its worker class.
func (g Group) ClassPath() manifest.Path { return g.Path.Field("class") }

// ReplicasPath is where the group's size stands.
func (g Group) ReplicasPath() manifest.Path { return g.Path.Field("replicas") }

// MetadataPath is where the labels and annotations of the group's nodes stand.
func (g Group) MetadataPath() manifest.Path { return g.Path.Field("metadata") }

// Class is a pool's worker class.
func (g Group) Class() string { return g.cluster.Text(g.ClassPath()) }

// Annotation returns one of the group's annotations.
func (g Group) Annotation(key string) (string, bool) {
	return manifest.Scalar(g.cluster.Get(g.Path.Field("metadata", "annotations", key)))
}

// SelectorPath is where the group's OS selector stands.
func (g Group) SelectorPath() manifest.Path {
	return g.Path.Field("metadata", "annotations", AnnotationOSSelector)
}

// OwnSelector is the group's OS selector, if it has a valid one. Validate reports the others.
func (g Group) OwnSelector() (release.Selector, bool) {
	text, present := g.Annotation(AnnotationOSSelector)
	if !present {
		return release.Selector{}, false
	}
	selector, err := release.ParseSelector(text)
	return selector, err == nil
}

// KeepsImage reports whether the user wants the group's pin left alone.
func (g Group) KeepsImage() bool {
	text, own := g.Annotation(AnnotationKeepImage)
	if !own {
		text = g.cluster.annotation(AnnotationKeepImage)
	}
	keep, _ := strconv.ParseBool(text)
	return keep
}

// Replicas is the group's declared size, if it has one.
func (g Group) Replicas() (int64, bool) {
	replicas, set := g.cluster.Get(g.ReplicasPath()).(int64)
	return replicas, set
}

const autoscalerPrefix = APIGroup + "/cluster-api-autoscaler-node-group-"

// Autoscaled reports whether the cluster autoscaler sizes the pool.
func (g Group) Autoscaled() bool {
	_, hasMin := g.Annotation(autoscalerPrefix + "min-size")
	_, hasMax := g.Annotation(autoscalerPrefix + "max-size")
	return hasMin && hasMax
}

// Overrides is the path of the group's own variables.
func (g Group) Overrides() manifest.Path { return g.Path.Field("variables", "overrides") }

// override returns the group's own item for a variable. Every rule asks this, so it builds no path on the heap.
func (g Group) override(name string) (variable manifest.Value, exists bool) {
	return manifest.Path{{Field: "variables"}, {Field: "overrides"}, {By: "name", Is: name}}.Lookup(g.cluster.Get(g.Path))
}

// VariablePath is the value that the group receives: an override replaces the whole variable.
func (g Group) VariablePath(name string) manifest.Path {
	list := Variables
	if _, isOverridden := g.override(name); isOverridden {
		list = g.Overrides()
	}
	return slices.Concat(list, manifest.Path{{By: "name", Is: name}, {Field: "value"}})
}

// Variable is the value at VariablePath, or nil.
func (g Group) Variable(name string) manifest.Value {
	variable, isOverridden := g.override(name)
	if !isOverridden {
		variable, _ = manifest.Path{{By: "name", Is: name}}.Lookup(g.cluster.Get(Variables))
	}
	value, _ := manifest.Path{{Field: "value"}}.Lookup(variable)
	return value
}

// VariableNames lists the variables that the group receives.
func (g Group) VariableNames() []string {
	names := append(g.cluster.VariableNames(Variables), g.cluster.VariableNames(g.Overrides())...)
	slices.Sort(names)
	return slices.Compact(names)
}

// RecordedImage is the image that TKR_DATA gives the group for a Kubernetes version, or nil.
func (g Group) RecordedImage(version release.Version) *release.Image {
	return release.ImageOfEntry(string(version), g.Entry(version))
}

// Entry is what TKR_DATA gives the group for a Kubernetes version, or nil.
func (g Group) Entry(version release.Version) manifest.Value {
	return g.cluster.Get(g.VariablePath(TKRData).Field(string(version)))
}

// Deferral says why Cluster API postpones the pool's upgrade, or is "".
func (g Group) Deferral() string {
	const deferring, holding = "topology.cluster.x-k8s.io/defer-upgrade", "topology.cluster.x-k8s.io/hold-upgrade-sequence"
	if g.IsControlPlane() {
		return ""
	}
	if _, deferred := g.Annotation(deferring); deferred {
		return "its upgrade is deferred by " + deferring
	}
	for _, pool := range g.cluster.Groups()[1:] {
		if _, holds := pool.Annotation(holding); holds {
			return "its upgrade is held by " + holding + " on " + pool.Title()
		}
		if pool.Name == g.Name {
			break
		}
	}
	return ""
}

// Receives reports whether a field of the Cluster bears on the group.
func (g Group) Receives(path manifest.Path) bool {
	if owner, _, inGroup := SplitGroup(path); inGroup {
		return slices.Equal(owner, g.Path)
	}
	if name, _, isVariable := SplitVariable(path); isVariable {
		return g.VariablePath(name).Within(Variables)
	}
	return true
}

// Selector is the OS selector in force: the group's own, else its class's. The
// class may be nil; known is then false for a custom class.
func (g Group) Selector(class *Class) (selector release.Selector, known bool) {
	if own, has := g.OwnSelector(); has {
		return own, true
	}
	text := "os-name=photon"
	if class != nil {
		text = class.selectorFor(g)
	}
	selector, err := release.ParseSelector(text)
	isClassKnown := class != nil || g.cluster.Class().IsStock()
	return selector, err == nil && isClassKnown
}

// Locate returns the field that a denial of c's Query is about, and the cause with its node group.
func (c *Cluster) Locate(denial release.Denial) (manifest.Path, string) {
	if denial.Group < 0 {
		return VersionPath, denial.Cause
	}
	group := c.Groups()[denial.Group]
	return group.SelectorPath(), group.Title() + ": " + denial.Cause
}

// Query is what the Supervisor would resolve for c, as an update of live or, if
// that is nil, as a new Cluster. known is false where the missing class decides.
func (c *Cluster) Query(class *Class, live *Cluster) (query release.Query, known bool) {
	releases, own := c.Annotation(annotationReleases)
	if !own && class != nil {
		releases, _ = class.Annotation(annotationReleases)
	}
	query, known = release.Query{Version: c.Version()}, true
	query.Releases, _ = release.ParseSelector(releases)
	if live != nil {
		query.Recorded = live.RecordedRelease()
	}
	for _, group := range c.Groups() {
		selector, selectorKnown := group.Selector(class)
		known = known && selectorKnown
		resolved := release.Group{Name: group.Name, Selector: selector}
		if live != nil {
			if current, exists := live.Counterpart(group); exists {
				resolved.Current = current.RecordedImage(live.Version())
			}
		}
		query.Groups = append(query.Groups, resolved)
	}
	return query, known
}

// Bounds are those of an autoscaled pool.
func (g Group) Bounds() (least, most string) {
	least, _ = g.Annotation(autoscalerPrefix + "min-size")
	most, _ = g.Annotation(autoscalerPrefix + "max-size")
	return least, most
}

// Holds names what keeps changes from reaching the group's nodes, and releases them when it goes.
func (g Group) Holds() (holds []string) {
	if _, paused := g.Annotation(APIGroup + "/paused"); paused {
		holds = append(holds, "the group's pause")
	}
	if _, isSpared := g.Annotation(APIGroup + "/skip-remediation"); isSpared {
		holds = append(holds, "skip-remediation")
	}
	if g.cluster.Get(g.Path.Field("machineHealthCheck", "enable")) == false || g.cluster.Get(g.Path.Field("healthCheck", "enabled")) == false {
		holds = append(holds, "the suspension of its health check")
	}
	strategy := cmp.Or(g.cluster.Text(g.Path.Field("strategy", "type")), g.cluster.Text(g.Path.Field("rollout", "strategy", "type")))
	if strategy == "OnDelete" {
		holds = append(holds, "the strategy OnDelete")
	}
	for _, key := range manifest.Keys(g.cluster.Get(Annotations)) {
		if strings.HasPrefix(key, "before-upgrade.hook.cluster."+APIGroup) {
			holds = append(holds, "the upgrade hook "+key)
		}
	}
	return holds
}

// FailureDomain is the group's own, or else its class's. The class may be nil.
func (g Group) FailureDomain(class *Class) string {
	inherited, _ := class.Inherited(g, "failureDomain").(string)
	return cmp.Or(g.cluster.Text(g.Path.Field("failureDomain")), inherited)
}

// BoundPaths are where the autoscaler's least and most stand in a group's metadata.
var BoundPaths = []manifest.Path{
	manifest.At("annotations", autoscalerPrefix+"min-size"),
	manifest.At("annotations", autoscalerPrefix+"max-size"),
}

// HasBound reports whether the pool or its worker class has either of the autoscaler's bounds. The class may be nil.
func (g Group) HasBound(class *Class) bool {
	own, inherited := manifest.New(g.cluster.Get(g.MetadataPath()), ""), manifest.New(class.Inherited(g, "metadata"), "")
	hasEither := slices.ContainsFunc(BoundPaths, own.Has) || slices.ContainsFunc(BoundPaths, inherited.Has)
	return g.Path.Within(Pools) && hasEither
}

// MostNodes is the largest size that the group can reach.
func (g Group) MostNodes() int64 {
	if replicas, set := g.Replicas(); set {
		return replicas
	}
	_, most := g.Bounds()
	limit, _ := strconv.ParseInt(most, 10, 32)
	return max(limit, 1)
}

// BoundsIn is Bounds, with the worker class's where the pool lacks one. The class may be nil.
func (g Group) BoundsIn(class *Class) (least, most string) {
	least, most = g.Bounds()
	inherited := manifest.New(class.Inherited(g, "metadata"), "")
	return cmp.Or(least, inherited.Text(BoundPaths[0])), cmp.Or(most, inherited.Text(BoundPaths[1]))
}
