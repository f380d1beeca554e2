package cluster

import (
	"path"
	"slices"

	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/vks/release"
)

// A TanzuKubernetesCluster is retired by giving it LabelRetire.
const (
	KindTKC     = "TanzuKubernetesCluster"
	LabelRetire = "kubernetes.vmware.com/retire-tkc"
	groupOfTKC  = "run.tanzu.vmware.com"
)

// IsTKC reports whether the object is a TanzuKubernetesCluster, as written or as FromTKC gives it.
func IsTKC(o *manifest.Object) bool { return o.Is(groupOfTKC, KindTKC) }

// The places of a TKC's groups. v1alpha1 has workers, and the later versions have nodePools.
var (
	tkcControlPlane = Topology.Field("controlPlane")
	tkcWorkers      = Topology.Field("workers")
	tkcPools        = Topology.Field("nodePools")
	tkcRelease      = manifest.At("tkr", "reference", "name")
	tkcNetwork      = Spec.Field("settings", "network")
	tkcStorage      = Spec.Field("settings", "storage")
)

// unpaired is the key under which a restated TKC keeps the fields that no Cluster has. The table knows none, so an edit there is unknown.
const unpaired = "tkc"

// pairing is a field of a TKC, and its place in a Cluster.
type pairing struct{ inTKC, inCluster manifest.Path }

func valueIn(list manifest.Path, name string) manifest.Path { return list.Named(name).Field("value") }

// pairingsOfSettings are those outside the groups. Of several with one place in the Cluster, the first that is set counts.
var pairingsOfSettings = []pairing{
	{slices.Concat(tkcControlPlane, tkcRelease), VersionPath},
	{Spec.Field("distribution", "fullVersion"), VersionPath},
	{Spec.Field("distribution", "version"), VersionPath},
	{tkcNetwork.Field("pods"), Network.Field("pods")},
	{tkcNetwork.Field("services"), Network.Field("services")},
	{tkcNetwork.Field("serviceDomain"), Network.Field("serviceDomain")},
	{tkcNetwork.Field("proxy"), valueIn(Variables, "proxy")},
	{tkcNetwork.Field("trust"), valueIn(Variables, "trust")},
	{tkcStorage.Field("classes"), valueIn(Variables, "storageClasses")},
	{tkcStorage.Field("defaultClass"), valueIn(Variables, "defaultStorageClass")},
}

// pairingsOfGroup gives each pool overrides of its own, since it inherits nothing from a TKC's control plane.
func pairingsOfGroup(inTKC manifest.Path, group Group) []pairing {
	list, volumes := group.Overrides(), "nodePoolVolumes"
	if group.IsControlPlane() {
		list, volumes = Variables, "controlPlaneVolumes"
	}
	return []pairing{
		{inTKC.Field("replicas"), group.ReplicasPath()},
		{inTKC.Field("count"), group.ReplicasPath()},
		{inTKC.Field("vmClass"), valueIn(list, "vmClass")},
		{inTKC.Field("class"), valueIn(list, "vmClass")},
		{inTKC.Field("storageClass"), valueIn(list, "storageClass")},
		{inTKC.Field("volumes"), valueIn(list, volumes)},
		{inTKC.Field("labels"), valueIn(list, "nodePoolLabels")},
		{inTKC.Field("taints"), valueIn(list, "nodePoolTaints")},
		{inTKC.Field("failureDomain"), group.Path.Field("failureDomain")},
		{inTKC.Field("nodeDrainTimeout"), group.Path.Field("nodeDrainTimeout")},
	}
}

// restatement moves a TKC's fields into a Cluster.
type restatement struct {
	// rest has what has not been moved yet.
	rest    *manifest.Object
	cluster *Cluster
	// moved leads from a place in the Cluster back to the TKC. Single fields stand before the groups that hold them.
	moved []pairing
}

// FromTKC restates a TanzuKubernetesCluster of any API version as a Cluster of the legacy class, so that the same rules and
// models serve both. The pairing of the fields is inferred. The result keeps the TKC's kind, and its places are those in the TKC.
func FromTKC(tkc *manifest.Object) *Cluster {
	r := &restatement{rest: tkc.Copy()}
	c := &Cluster{tkc.Restated(r.pathInTKC)}
	r.cluster = c
	c.SetAPIVersion(groupOfTKC + "/v1alpha3")
	c.SetKind(KindTKC)
	c.Set(Metadata, r.rest.Get(Metadata))
	c.Set(className, "tanzukubernetescluster")

	r.move(pairingsOfSettings)
	r.moveGroup(tkcControlPlane, c.Groups()[0])
	if r.rest.Has(tkcWorkers) {
		r.movePool(tkcWorkers, "workers")
	}
	for _, name := range itemNames(r.rest.List(tkcPools)) {
		r.movePool(tkcPools.Named(name), name)
	}
	r.settleVersion()
	r.keepRest(Spec, Spec)
	return c
}

func (r *restatement) move(pairings []pairing) {
	for _, one := range pairings {
		if value := r.rest.Get(one.inTKC); value != nil && value != "" && !r.cluster.Has(one.inCluster) {
			r.cluster.Set(one.inCluster, value)
			r.rest.Remove(one.inTKC)
			r.moved = append(r.moved, one)
		}
	}
}

// settleVersion gives the release one spelling, and drops the fields that only repeat it.
func (r *restatement) settleVersion() {
	version := r.cluster.Version()
	if version == "" {
		return
	}
	r.cluster.Set(VersionPath, version.Name())
	for _, one := range pairingsOfSettings {
		if slices.Equal(one.inCluster, VersionPath) && release.ParseVersion(r.rest.Text(one.inTKC)) == version {
			r.rest.Remove(one.inTKC)
		}
	}
}

func (r *restatement) movePool(inTKC manifest.Path, name string) {
	pool := Group{name, Pools.Named(name), r.cluster}
	r.cluster.Set(pool.ClassPath(), StockWorkerClass)
	r.moveGroup(inTKC, pool)
}

func (r *restatement) moveGroup(inTKC manifest.Path, group Group) {
	if labels, isMapping := r.rest.Get(inTKC.Field("labels")).(map[string]any); isMapping {
		var items []any
		for _, key := range manifest.Keys(labels) {
			items = append(items, map[string]any{"key": key, "value": labels[key]})
		}
		r.rest.Set(inTKC.Field("labels"), items)
	}
	r.move(pairingsOfGroup(inTKC, group))

	if selector := Annotations.Field(AnnotationOSSelector); r.rest.Has(selector) {
		r.cluster.Set(group.SelectorPath(), r.rest.Get(selector))
		r.moved = append(r.moved, pairing{selector, group.SelectorPath()})
	}
	// The Supervisor repeats the control plane's release in each pool. Another one is not understood.
	if own := r.rest.Text(slices.Concat(inTKC, tkcRelease)); own == "" || release.ParseVersion(own) == r.cluster.Version() {
		r.rest.Remove(inTKC.Field("tkr"))
	}
	r.keepRest(inTKC, group.Path)
}

// keepRest ends the move of a group, or of the whole spec.
func (r *restatement) keepRest(inTKC, inCluster manifest.Path) {
	rest := withoutEmpty(r.rest.Get(inTKC))
	r.rest.Remove(inTKC)
	if fields, isMapping := rest.(map[string]any); isMapping && inTKC.Within(tkcPools) {
		delete(fields, "name")
	}
	if !manifest.IsEmpty(rest) {
		r.cluster.Set(inCluster.Field(unpaired), rest)
	}
	r.moved = append(r.moved, pairing{inTKC, inCluster.Field(unpaired)}, pairing{inTKC, inCluster})
}

// withoutEmpty drops the mappings and lists that the moves have emptied.
func withoutEmpty(value manifest.Value) manifest.Value {
	fields, _ := value.(map[string]any)
	for key, inner := range fields {
		if manifest.IsEmpty(withoutEmpty(inner)) {
			delete(fields, key)
		}
	}
	return value
}

// pathInTKC takes the first move that holds a path.
func (r *restatement) pathInTKC(path manifest.Path) manifest.Path {
	for _, one := range r.moved {
		if path.Within(one.inCluster) {
			return slices.Concat(one.inTKC, path[len(one.inCluster):])
		}
	}
	return path
}

// OptionalSettingsOfTKC are those of a restated TKC that replace nodes, and that only some Supervisors fill in.
var OptionalSettingsOfTKC = []manifest.Path{valueIn(Variables, "proxy"), valueIn(Variables, "trust")}

// TakeDefaultsOfTKC gives a restated TKC what the Supervisor has filled into the live one, and an apply therefore leaves.
// wasApplied tells the fields of the live TKC that came from Git.
func (c *Cluster) TakeDefaultsOfTKC(live *Cluster, wasApplied func(inTKC manifest.Path) bool) {
	settings := []manifest.Path{Spec.Field(unpaired)}
	for _, one := range pairingsOfSettings {
		settings = append(settings, one.inCluster)
	}
	for _, group := range c.Groups() {
		settings = append(settings, group.SelectorPath())
		// Whoever applies the pools may own their list whole, so ownership tells nothing there.
		c.takeMissing(live, group.Path.Field(unpaired), func(manifest.Path) bool { return false })
	}
	for _, path := range settings {
		c.takeMissing(live, path, wasApplied)
	}
}

func (c *Cluster) takeMissing(live *Cluster, path manifest.Path, wasApplied func(inTKC manifest.Path) bool) {
	if _, inTKC := live.Original(path); !c.Has(path) && live.Has(path) && !wasApplied(inTKC) {
		c.Set(path, manifest.CopyValue(live.Get(path)))
	} else if _, isMapping := c.Get(path).(map[string]any); isMapping || !c.Has(path) {
		for _, key := range manifest.Keys(live.Get(path)) {
			c.takeMissing(live, path.Field(key), wasApplied)
		}
	}
}

// ValidateTKC reports each slip that would make a TanzuKubernetesCluster mean something else than it seems to.
func ValidateTKC(tkc *manifest.Object) error {
	for _, path := range []manifest.Path{Spec, Topology, tkcControlPlane, tkcWorkers} {
		if _, isMapping := tkc.Get(path).(map[string]any); !isMapping && tkc.Has(path) {
			return tkc.Errorf(path, "%s must be a mapping", path)
		}
	}
	if err := (&Cluster{tkc}).validateList(tkcPools); err != nil {
		return err
	}
	if err := validateNamesOfTKC(tkc); err != nil {
		return err
	}
	return FromTKC(tkc).Validate()
}

// validateNamesOfTKC finds a field of another API version, which the API server would drop.
func validateNamesOfTKC(tkc *manifest.Object) error {
	// Each field stands as v1alpha1 spells it, and then as the later versions do.
	renamed := [][2]manifest.Path{{tkcWorkers, tkcPools}}
	groups := []manifest.Path{tkcControlPlane, tkcWorkers}
	for _, name := range itemNames(tkc.List(tkcPools)) {
		groups = append(groups, tkcPools.Named(name))
	}
	for _, group := range groups {
		renamed = append(renamed, [2]manifest.Path{group.Field("count"), group.Field("replicas")})
		renamed = append(renamed, [2]manifest.Path{group.Field("class"), group.Field("vmClass")})
	}
	version := path.Base(tkc.GetAPIVersion())
	for _, pair := range renamed {
		foreign, own := pair[0], pair[1]
		if version == "v1alpha1" {
			foreign, own = own, foreign
		}
		if tkc.Has(foreign) {
			return tkc.Errorf(foreign, "%s is a field of another API version; %s has %s", foreign, version, own[len(own)-1].Field)
		}
	}
	return nil
}
