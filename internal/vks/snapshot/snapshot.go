// Package snapshot is a Supervisor's state as plain Kubernetes objects: how they
// are looked up, and how they are made safe to commit.
package snapshot

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/vks-cmp/vks-cmp/internal/base/filetree"
	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/vks/addon"
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
	"github.com/vks-cmp/vks-cmp/internal/vks/release"
)

// Snapshot answers questions about a Supervisor. A nil Snapshot knows nothing.
type Snapshot struct {
	// File is where it was read from, or "" for a live Supervisor.
	File   string
	Record Record
	// Route is for the commands that a report prints. Whoever opens the snapshot sets it.
	Route Route
	// Taken is the day of the Record, or else of the file's commit. It is the zero Time where nothing tells.
	// Staleness says that this is too long ago, or is "". Whoever opens the snapshot sets both.
	Taken     time.Time
	Staleness string
	catalog   *release.Catalog
	// byName holds the objects of one group, kind and name, in any namespace.
	byName   map[string][]*manifest.Object
	clusters []*cluster.Cluster
	classes  []*cluster.Class
	tkcs     []*manifest.Object
	// pools are the MachineDeployments of each "namespace/cluster", and machines those of its Machines that the state has.
	pools, machines map[string][]*manifest.Object
	// inventory holds the names of each "kind namespace".
	inventory map[string][]string
	// quotas are by namespace.
	quotas map[string][]Quota
	addons []*manifest.Object
	// clusterNamespaces are the namespaces in which a Cluster was seen.
	clusterNamespaces map[string]bool
	// usedResources has what the live Clusters use. Few runs ask for it.
	usedResources func() map[usedResource]bool
}

// Load reads a snapshot file, or the output of kubectl get -o yaml.
func Load(path string) (*Snapshot, error) {
	data, err := manifest.ReadFile(path, manifest.MaxSnapshotBytes)
	if err != nil {
		return nil, err
	}
	return Parse(path, data)
}

// Read is Load for a file of a repository.
func Read(file filetree.Path) (*Snapshot, error) {
	data, err := file.Read(manifest.MaxSnapshotBytes)
	if err != nil {
		return nil, err
	}
	return Parse(file.InWorkTree(), data)
}

// Parse is Load for bytes.
func Parse(name string, data []byte) (*Snapshot, error) {
	file, err := manifest.ParseShared(name, data)
	if err != nil {
		return nil, err
	}
	objects, err := file.Objects()
	if err != nil {
		return nil, err
	}
	if len(objects) == 0 {
		return nil, &manifest.Error{File: name, Message: "holds no Kubernetes object; make a snapshot with `vks-cmp snapshot`"}
	}
	return New(name, objects)
}

// New indexes objects.
func New(file string, objects []*manifest.Object) (*Snapshot, error) {
	s := &Snapshot{
		File: file, catalog: release.NewCatalog(objects), byName: map[string][]*manifest.Object{},
		pools: map[string][]*manifest.Object{}, clusterNamespaces: map[string]bool{}, inventory: map[string][]string{},
		quotas: map[string][]Quota{}, machines: map[string][]*manifest.Object{},
	}
	s.usedResources = sync.OnceValue(s.findUsedResources)
	for _, o := range objects {
		key := nameKey(o.Group(), o.GetKind(), o.GetName())
		if slices.ContainsFunc(s.byName[key], func(seen *manifest.Object) bool { return seen.GetNamespace() == o.GetNamespace() }) {
			if o.Is(cluster.APIGroup, "Cluster") {
				return nil, o.Errorf(nil, "is in the snapshot twice, so its live state is unclear; take one snapshot of one Supervisor")
			}
			continue
		}
		s.byName[key] = append(s.byName[key], o)
		if err := s.index(o); err != nil {
			return nil, err
		}
	}
	return s, nil
}

func (s *Snapshot) index(o *manifest.Object) (err error) {
	switch c, isCluster := cluster.From(o); {
	case isCluster:
		s.clusters = append(s.clusters, c)
		s.clusterNamespaces[c.GetNamespace()] = true
	case o.Is(cluster.APIGroup, "ClusterClass"):
		s.classes = append(s.classes, &cluster.Class{Object: o})
	case o.Is(cluster.APIGroup, "MachineDeployment"):
		s.pools[clusterOf(o)] = append(s.pools[clusterOf(o)], o)
	case o.Is(cluster.APIGroup, "Machine"):
		s.machines[clusterOf(o)] = append(s.machines[clusterOf(o)], o)
	case cluster.IsTKC(o):
		s.tkcs = append(s.tkcs, o)
	case o.Is(policyQuotaGroup, KindPolicyQuota), o.Is(policyQuotaGroup, KindStorageQuota):
		for _, quota := range quotasOf(o) {
			s.quotas[o.GetNamespace()] = append(s.quotas[o.GetNamespace()], quota)
			s.inventory[KindQuota+" "+o.GetNamespace()] = append(s.inventory[KindQuota+" "+o.GetNamespace()], quota.Classes...)
		}
	case addon.IsAddon(o):
		s.addons = append(s.addons, o)
	case isInventory(o):
		s.quotas[o.GetNamespace()] = append(s.quotas[o.GetNamespace()], quotasOf(o)...)
		key := o.GetKind() + " " + o.GetNamespace()
		s.inventory[key] = append(s.inventory[key], namesOf(o)...)
	case IsRecord(o):
		s.Record, err = readRecord(o)
	}
	return err
}

func nameKey(group, kind, name string) string { return group + "/" + kind + "/" + name }

// Catalog returns the releases and images.
func (s *Snapshot) Catalog() *release.Catalog {
	if s == nil {
		return nil
	}
	return s.catalog
}

// Find returns the object with this identity, or nil. With no namespace, the name
// must be that of one object only.
func (s *Snapshot) Find(group, kind, namespace, name string) (*manifest.Object, error) {
	if s == nil {
		return nil, nil
	}
	candidates := s.byName[nameKey(group, kind, name)]
	if namespace == "" && len(candidates) > 1 {
		return nil, fmt.Errorf("%s %s is in namespaces %s and %s; say which with -n or metadata.namespace",
			kind, name, candidates[0].GetNamespace(), candidates[1].GetNamespace())
	}
	for _, o := range candidates {
		if namespace == "" || o.GetNamespace() == namespace || o.GetNamespace() == "" {
			return o, nil
		}
	}
	return nil, nil
}

// Cluster returns a live Cluster as Find does.
func (s *Snapshot) Cluster(namespace, name string) (*cluster.Cluster, error) {
	o, err := s.Find(cluster.APIGroup, "Cluster", namespace, name)
	if o == nil {
		return nil, err
	}
	c, _ := cluster.From(o)
	return c, nil
}

// Addons are the live add-on objects.
func (s *Snapshot) Addons() []*manifest.Object {
	if s == nil {
		return nil
	}
	return s.addons
}

// ServiceVersion is that of the newest stock class, which comes with each release of VKS. It is "" where there is none.
func (s *Snapshot) ServiceVersion() (newest release.Version) {
	if s == nil {
		return ""
	}
	for _, class := range s.classes {
		ref := class.Ref()
		if !ref.IsStock() {
			continue
		}
		if newest == "" || ref.StockVersion().Compare(newest) > 0 {
			newest = ref.StockVersion()
		}
	}
	return newest
}

// TKC returns a live TanzuKubernetesCluster, or nil.
func (s *Snapshot) TKC(namespace, name string) *manifest.Object {
	o, _ := s.Find("run.tanzu.vmware.com", cluster.KindTKC, namespace, name)
	return o
}

// TKCs returns every live TanzuKubernetesCluster.
func (s *Snapshot) TKCs() []*manifest.Object {
	if s == nil {
		return nil
	}
	return s.tkcs
}

// HasTKC reports whether a TanzuKubernetesCluster still stands over the live Cluster.
// An export without TKCs shows that by the Cluster's owner.
func (s *Snapshot) HasTKC(live *cluster.Cluster) bool {
	if s.TKC(live.GetNamespace(), live.GetName()) != nil {
		return true
	}
	return !s.Record.Covers(cluster.KindTKC, live.GetNamespace()) && slices.ContainsFunc(live.GetOwnerReferences(),
		func(owner metav1.OwnerReference) bool { return owner.Kind == cluster.KindTKC })
}

// Lacks words why the snapshot has no object of a kind.
func (s *Snapshot) Lacks(kind string) string {
	switch {
	case s == nil:
		return "there is no snapshot"
	case s.Record.Unread[kind] == Forbidden, len(s.Record.ForbiddenIn[kind]) > 0:
		return "reading " + kind + " objects was forbidden"
	case s.Record.Unread[kind] == Failed:
		return "reading " + kind + " objects failed"
	case s.Record.Unread[kind] == Absent:
		return "the Supervisor does not serve " + kind
	}
	return "the snapshot lacks the " + kind + " objects"
}

// Clusters returns every live topology Cluster.
func (s *Snapshot) Clusters() []*cluster.Cluster {
	if s == nil {
		return nil
	}
	return s.clusters
}

// CoversClusters reports whether a Cluster of this namespace that the snapshot lacks does not exist.
func (s *Snapshot) CoversClusters(namespace string) bool {
	switch {
	case s == nil:
		return false
	case s.Record.Namespace != "":
		return s.Record.Covers("Cluster", namespace)
	}
	coversOwnNamespace := namespace == "" && len(s.clusters) > 0
	return s.clusterNamespaces[namespace] || coversOwnNamespace
}

// Class returns the Cluster's class, or nil. The Supervisor finds stock classes in
// the public namespace, and they are the same wherever they are copied to.
func (s *Snapshot) Class(c *cluster.Cluster) *cluster.Class {
	if s == nil {
		return nil
	}
	ref := c.Class()
	namespaces := []string{cmp.Or(ref.Namespace, c.GetNamespace()), cluster.PublicNamespace}
	for _, namespace := range namespaces {
		if o, _ := s.Find(cluster.APIGroup, "ClusterClass", namespace, ref.Name); o != nil {
			return &cluster.Class{Object: o}
		}
	}
	return s.StockClass(ref.Name)
}

// WithClasses returns the Supervisor as it is once Git's classes are synced. The variables of an
// external patch are those of the live class, or of the stock class that it behaves as.
func (s *Snapshot) WithClasses(declared []*manifest.Object) *Snapshot {
	if s == nil || len(declared) == 0 {
		return s
	}
	synced := *s
	synced.byName = maps.Clone(s.byName)
	for _, class := range declared {
		key := nameKey(cluster.APIGroup, "ClusterClass", class.GetName())
		namesakes := slices.Clone(synced.byName[key])
		i := slices.IndexFunc(namesakes, func(live *manifest.Object) bool {
			return class.GetNamespace() == "" || live.GetNamespace() == class.GetNamespace()
		})
		if i < 0 {
			namesakes = append(namesakes, s.withVariables(class, nil))
		} else {
			namesakes[i] = s.withVariables(class, namesakes[i])
		}
		synced.byName[key] = namesakes
	}
	return &synced
}

func (s *Snapshot) withVariables(declared, live *manifest.Object) *manifest.Object {
	class := &cluster.Class{Object: declared}
	source := &cluster.Class{Object: live}
	if live == nil || source.StockPatch() != class.StockPatch() {
		source = s.StockClass("builtin-generic-" + string(class.StockPatch()))
	}
	if class.HasVariables() || source == nil {
		return declared
	}
	return class.WithVariablesOf(source).Object
}

// StockClass returns any copy of the stock class of this name, or nil.
func (s *Snapshot) StockClass(name string) *cluster.Class {
	if s == nil {
		return nil
	}
	if copies := s.byName[nameKey(cluster.APIGroup, "ClusterClass", name)]; len(copies) > 0 &&
		(cluster.ClassRef{Name: name}).IsStock() {
		return &cluster.Class{Object: copies[0]}
	}
	return nil
}

// RebaseTarget returns the newest stock class whose labels say that it supports the version, or nil.
func (s *Snapshot) RebaseTarget(version release.Version) *cluster.Class {
	if s == nil {
		return nil
	}
	var target *cluster.Class
	for _, class := range s.classes {
		oldest, newest := class.Window()
		claimsNoVersions := oldest == "" && newest == ""
		if claimsNoVersions || !class.Ref().IsStock() || !class.Supports(version) {
			continue
		}
		if target == nil || class.Ref().StockVersion().Compare(target.Ref().StockVersion()) > 0 {
			target = class
		}
	}
	return target
}

// NodeHolders are the live TanzuKubernetesClusters, and the Clusters that belong to none.
func (s *Snapshot) NodeHolders() []*manifest.Object {
	holders := slices.Clone(s.TKCs())
	for _, c := range s.Clusters() {
		if !s.HasTKC(c) {
			holders = append(holders, c.Object)
		}
	}
	return holders
}
