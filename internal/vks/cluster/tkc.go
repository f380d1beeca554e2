package cluster

import (
	"slices"

	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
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
	moved   []pairing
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
	if own := r.rest.Text(slices.Concat(inTKC, tkcRelease)); own == "" || own == r.cluster.Text(VersionPath) {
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

// pathInTKC takes the first move that holds a path. Those of single fields stand before those of whole groups.
func (r *restatement) pathInTKC(path manifest.Path) manifest.Path {
	for _, one := range r.moved {
		if path.Within(one.inCluster) {
			return slices.Concat(one.inTKC, path[len(one.inCluster):])
		}
	}
	return path
}

// TakeDefaultsOfTKC gives a restated TKC what the Supervisor has filled into the live one, and an apply therefore leaves.
func (c *Cluster) TakeDefaultsOfTKC(live *Cluster) {
	defaulted := []manifest.Path{Spec.Field(unpaired)}
	for _, one := range pairingsOfSettings {
		defaulted = append(defaulted, one.inCluster)
	}
	for _, group := range c.Groups() {
		defaulted = append(defaulted, group.SelectorPath(), group.Path.Field(unpaired))
	}
	for _, path := range defaulted {
		c.takeMissing(live, path)
	}
}

func (c *Cluster) takeMissing(other *Cluster, path manifest.Path) {
	if !c.Has(path) && other.Has(path) {
		c.Set(path, manifest.CopyValue(other.Get(path)))
	} else if _, isMapping := c.Get(path).(map[string]any); isMapping {
		for _, key := range manifest.Keys(other.Get(path)) {
			c.takeMissing(other, path.Field(key))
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
	if tkc.Has(tkcWorkers) && tkc.Has(tkcPools) {
		return tkc.Errorf(tkcPools, "it has both workers, which v1alpha1 has, and the nodePools of the later versions")
	}
	if err := (&Cluster{tkc}).validateList(tkcPools); err != nil {
		return err
	}
	return FromTKC(tkc).Validate()
}
