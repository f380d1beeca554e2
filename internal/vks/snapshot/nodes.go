package snapshot

import (
	"cmp"
	"slices"
	"strings"

	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
	"github.com/vks-cmp/vks-cmp/internal/vks/release"
)

// poolLabel names the pool of a MachineDeployment.
const poolLabel = "topology.cluster.x-k8s.io/deployment-name"

// Nodes is what a live node group runs.
type Nodes struct {
	// Versions are the Kubernetes versions that its machines have or are getting, oldest first.
	Versions []release.Version
	// Template is the version that its machine template is for, and Image that template's image, if known.
	Template release.Version
	Image    string
	// Provisioning is set for a control plane that has no machine running yet.
	Provisioning bool
	// Count is the number of nodes, if HasCount.
	Count    int64
	HasCount bool
}

// NodeReferences lead from a Cluster to its control plane, and from that or a
// MachineDeployment to its machine template.
var NodeReferences = []manifest.Path{
	manifest.At("spec", "controlPlaneRef"),
	manifest.At("spec", "machineTemplate", "infrastructureRef"),
	manifest.At("spec", "machineTemplate", "spec", "infrastructureRef"),
	manifest.At("spec", "template", "spec", "infrastructureRef"),
}

// Nodes reads a live Cluster's group from its control plane or MachineDeployment;
// found is false where the snapshot lacks that.
func (s *Snapshot) Nodes(live *cluster.Cluster, group cluster.Group) (nodes Nodes, found bool) {
	owner := s.ownerOf(live, group)
	if owner == nil {
		return Nodes{}, false
	}
	wanted := cmp.Or(owner.Text(manifest.At("spec", "version")), owner.Text(manifest.At("spec", "template", "spec", "version")))
	nodes.Template = release.ParseVersion(wanted)
	reported := reportedVersions(owner)
	for _, text := range slices.Concat([]string{wanted}, reported, s.versionsOfMachines(live, group)) {
		if version := release.ParseVersion(text); version != "" && !slices.Contains(nodes.Versions, version) {
			nodes.Versions = append(nodes.Versions, version)
		}
	}
	slices.SortFunc(nodes.Versions, release.Version.Compare)
	for _, ref := range NodeReferences[1:] {
		if template := s.follow(owner, ref); template != nil {
			nodes.Image = template.Text(manifest.At("spec", "template", "spec", "imageName"))
		}
	}
	nodes.Provisioning = group.IsControlPlane() && len(reported) == 0
	nodes.Count, nodes.HasCount = owner.Get(manifest.At("spec", "replicas")).(int64)
	return nodes, true
}

// reportedVersions are those of a group's machines. Before Cluster API 1.14 only a control plane tells one, its oldest.
func reportedVersions(owner *manifest.Object) (versions []string) {
	if oldest := owner.Text(status.Field("version")); oldest != "" {
		versions = append(versions, oldest)
	}
	for _, item := range owner.List(status.Field("versions")) {
		versions = append(versions, manifest.New(item, "").Text(manifest.At("version")))
	}
	return versions
}

// versionsOfMachines are those of a pool's Machines that the state has.
func (s *Snapshot) versionsOfMachines(live *cluster.Cluster, pool cluster.Group) (versions []string) {
	for _, machine := range s.machinesOf(live) {
		if name, _ := machine.Label(poolLabel); name == pool.Name && !pool.IsControlPlane() {
			versions = append(versions, machine.Text(manifest.At("spec", "version")))
		}
	}
	return versions
}

// RollingPools are those that still have Machines of an older template, and do not tell which versions those have.
func (s *Snapshot) RollingPools(live *cluster.Cluster) (pools []cluster.Group) {
	for _, pool := range live.Groups()[1:] {
		owner := s.ownerOf(live, pool)
		if owner == nil || len(reportedVersions(owner)) > 0 {
			continue
		}
		if counts, areKnown := countsOf(owner); areKnown && counts.updated < counts.present {
			pools = append(pools, pool)
		}
	}
	return pools
}

// ownerOf returns a live group's control plane or MachineDeployment, or nil.
func (s *Snapshot) ownerOf(live *cluster.Cluster, group cluster.Group) *manifest.Object {
	if s == nil {
		return nil
	}
	if group.IsControlPlane() {
		return s.follow(live.Object, NodeReferences[0])
	}
	for _, deployment := range s.pools[live.QualifiedName()] {
		if name, _ := deployment.Label(poolLabel); name == group.Name {
			return deployment
		}
	}
	return nil
}

// follow returns the object that a reference of either API version points to, or nil.
func (s *Snapshot) follow(from *manifest.Object, ref manifest.Path) *manifest.Object {
	group, kind, name := Reference(from, ref)
	o, _ := s.Find(group, kind, from.GetNamespace(), name)
	return o
}

// Reference reads an object reference of either API version.
func Reference(from *manifest.Object, ref manifest.Path) (group, kind, name string) {
	fields, _ := from.Get(ref).(map[string]any)
	text := func(key string) string {
		value, _ := fields[key].(string)
		return value
	}
	group, _, _ = strings.Cut(cmp.Or(text("apiGroup"), text("apiVersion")), "/")
	return group, text("kind"), text("name")
}

// Running lists the versions that a live group's nodes may run, oldest first. kubectl's
// output seldom has the control plane; the pools tell of it, since they upgrade after it.
func (s *Snapshot) Running(live *cluster.Cluster, group cluster.Group) (versions []release.Version, known bool) {
	if nodes, found := s.Nodes(live, group); found || !group.IsControlPlane() {
		return nodes.Versions, found
	}
	for _, pool := range live.Groups()[1:] {
		nodes, _ := s.Nodes(live, pool)
		if nodes.Template == live.Version() {
			return nodes.Versions, true
		}
		versions = append(versions, nodes.Versions...)
	}
	slices.SortFunc(versions, release.Version.Compare)
	return slices.Compact(versions), len(versions) > 0
}

// Upgrading lists the groups of a live Cluster that do not run its version yet.
func (s *Snapshot) Upgrading(live *cluster.Cluster) (behind []string, known bool) {
	known = true
	for _, group := range live.Groups() {
		_, seen := s.Running(live, group)
		nodes, found := s.Nodes(live, group)
		known = known && seen
		isPending := group.IsControlPlane() && !found &&
			slices.Contains([]string{"Pending", "Provisioning"}, live.Text(manifest.At("status", "phase")))
		if nodes.Provisioning || isPending {
			behind = append(behind, "the control plane is still provisioning")
		} else if len(nodes.Versions) > 0 && nodes.Versions[0] != live.Version() {
			behind = append(behind, group.Title()+" runs "+string(nodes.Versions[0]))
		}
	}
	if hooks, _ := live.Annotation("runtime.cluster.x-k8s.io/pending-hooks"); strings.Contains(hooks, "AfterClusterUpgrade") {
		behind = append(behind, "the hook AfterClusterUpgrade is pending")
	}
	if reason := live.Condition(topologyReconciled).Reason; len(behind) == 0 && !known && strings.Contains(reason, "Upgrad") {
		behind = append(behind, "TopologyReconciled says "+reason)
	}
	return behind, known || len(behind) > 0
}

// NodeCount is a group's live size, else its declared one, else nil. live may be nil.
func (s *Snapshot) NodeCount(live *cluster.Cluster, group cluster.Group) *int64 {
	if live != nil {
		if nodes, _ := s.Nodes(live, group); nodes.HasCount {
			return &nodes.Count
		}
	}
	if replicas, set := group.Replicas(); set {
		return &replicas
	}
	return nil
}

// clusterOf spells the Cluster of a MachineDeployment or a Machine as "namespace/name".
func clusterOf(o *manifest.Object) string {
	label, _ := o.Label(cluster.APIGroup + "/cluster-name")
	return o.GetNamespace() + "/" + cmp.Or(o.Text(manifest.At("spec", "clusterName")), label)
}
