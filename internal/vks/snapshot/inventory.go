package snapshot

import (
	"slices"
	"strings"

	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
)

// The kinds that tell what a namespace may use. Its quota names its storage classes, which its users seldom may list.
const (
	KindVMClass = "VirtualMachineClass"
	KindQuota   = "ResourceQuota"
	KindZone    = "Zone"
	// KindPolicyQuota is where newer Supervisors list the storage classes.
	KindPolicyQuota = "StoragePolicyQuota"
	// KindStorageQuota limits a namespace's storage over all policies.
	KindStorageQuota = "StorageQuota"
	// KindImage tells the size of an image's disks.
	KindImage = "ClusterVirtualMachineImage"
)

// InventoryGroups maps those kinds to their API groups.
var InventoryGroups = map[string]string{KindVMClass: "vmoperator.vmware.com", KindQuota: "", KindZone: "topology.tanzu.vmware.com"}

func isInventory(o *manifest.Object) bool {
	group, listed := InventoryGroups[o.GetKind()]
	return listed && o.Group() == group
}

// namesOf lists what an object of the inventory gives its namespace.
func namesOf(o *manifest.Object) (names []string) {
	if o.GetKind() != KindQuota {
		return []string{o.GetName()}
	}
	for _, quota := range quotasOf(o) {
		names = append(names, quota.Classes...)
	}
	return names
}

// Inventory lists a namespace's VM classes, storage classes or zones, by the kind that holds
// them. known is false where the snapshot does not tell.
func (s *Snapshot) Inventory(kind, namespace string) (names []string, known bool) {
	if s == nil {
		return nil, false
	}
	if namespace == "" {
		namespace = s.Record.Namespace
	}
	names = slices.Sorted(slices.Values(s.inventory[kind+" "+namespace]))
	// Some Supervisors keep storage limits in a kind of their own, and zones outside namespaces.
	isEmpty := kind == KindVMClass && s.Record.HasInventory && s.Record.Covers(kind, namespace) &&
		!strings.ContainsAny(namespace, ",*")
	// VM classes of the whole Supervisor do not tell which the namespace has.
	isKnownEmpty := isEmpty && len(s.inventory[kind+" "]) == 0
	return slices.Compact(names), len(names) > 0 || isKnownEmpty
}

type usedResource struct {
	namespace, name string
	resource        cluster.Resource
}

func (s *Snapshot) findUsedResources() map[usedResource]bool {
	used := map[usedResource]bool{}
	for _, live := range s.clusters {
		for _, use := range live.ResourceUses() {
			used[usedResource{live.GetNamespace(), use.Name, use.Resource}] = true
		}
	}
	return used
}

// IsUsedIn reports whether a live Cluster of a namespace shows that it has a VM class, a storage class or a zone.
func (s *Snapshot) IsUsedIn(namespace string, need cluster.ResourceUse) bool {
	return s != nil && s.usedResources()[usedResource{namespace, need.Name, need.Resource}]
}
