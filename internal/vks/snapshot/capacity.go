package snapshot

import (
	"cmp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/version"

	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
)

const (
	policyQuotaGroup = "cns.vmware.com"
	// LateBinding ends the name of the twin that a namespace gets with each storage class.
	LateBinding = "-latebinding"
)

// OptionalGroups maps the kinds that not every Supervisor has, or lets its users read, to their API groups.
var OptionalGroups = map[string]string{
	KindPolicyQuota: policyQuotaGroup, KindStorageQuota: policyQuotaGroup, KindImage: InventoryGroups[KindVMClass],
}

// Quota limits the storage of one policy in a namespace, or of all.
type Quota struct {
	// Title names the object that sets it.
	Title   string
	Classes []string
	// IsForAll is set for one that counts every storage class.
	IsForAll bool
	// LimitGiB is 0 where it sets none.
	LimitGiB float64
	// CountsVMs is false for a ResourceQuota, which counts only volumes, and no image or swap file.
	CountsVMs bool
}

// Storage names what it limits.
func (q Quota) Storage() string {
	if q.IsForAll {
		return "storage"
	}
	return q.Classes[0]
}

func (q Quota) counts(class string) bool { return q.IsForAll || slices.Contains(q.Classes, class) }

// Quotas returns those of a namespace.
func (s *Snapshot) Quotas(namespace string) []Quota {
	if s == nil {
		return nil
	}
	return s.quotas[namespace]
}

func quotasOf(o *manifest.Object) (quotas []Quota) {
	withTwin := func(class string) []string {
		immediate := strings.TrimSuffix(class, LateBinding)
		return []string{immediate, immediate + LateBinding}
	}
	limit := gibibytes(o.Get(manifest.At("spec", "limit")))
	if o.GetKind() == KindStorageQuota {
		return []Quota{{Title: o.Title(), IsForAll: true, LimitGiB: limit, CountsVMs: true}}
	}
	if o.GetKind() == KindPolicyQuota {
		quota := Quota{Title: o.Title(), LimitGiB: limit, CountsVMs: true}
		for _, total := range o.List(status.Field("total")) {
			quota.Classes = append(quota.Classes, withTwin(manifest.New(total, "").Text(manifest.At("storageClassName")))...)
		}
		return []Quota{quota}
	}
	hard := manifest.At("spec", "hard")
	if overAll := hard.Field("requests.storage"); o.Has(overAll) {
		quotas = append(quotas, Quota{Title: o.Title(), IsForAll: true, LimitGiB: gibibytes(o.Get(overAll))})
	}
	for _, key := range manifest.Keys(o.Get(hard)) {
		class, limited, isStorage := strings.Cut(key, ".storageclass.storage.k8s.io/")
		if !isStorage {
			continue
		}
		quota := Quota{Title: o.Title(), Classes: withTwin(class)}
		if limited == "requests.storage" {
			quota.LimitGiB = gibibytes(o.Get(hard.Field(key)))
		}
		quotas = append(quotas, quota)
	}
	return quotas
}

// gibibytes is 0 for what is no quantity.
func gibibytes(value manifest.Value) float64 {
	text, _ := manifest.Scalar(value)
	// A huge exponent would take the parser minutes.
	const longest = 30
	if len(text) > longest || strings.ContainsAny(strings.TrimSuffix(strings.TrimSuffix(text, "i"), "E"), "eE") {
		return 0
	}
	quantity, _ := resource.ParseQuantity(text)
	return quantity.AsApproximateFloat64() / (1 << 30)
}

// Machine is what one node of a group takes. A size that the snapshot does not tell is 0.
type Machine struct {
	CPUs      int64
	MemoryGiB float64
	// ImageGiB are the image's disks, and SwapGiB the VM's swap file. Both stand on ImageClass.
	ImageGiB, SwapGiB float64
	ImageClass        string
	// VolumesGiB are by storage class.
	VolumesGiB map[string]float64
}

// Machine sizes a node of a group. image is the name of its image, or "".
func (s *Snapshot) Machine(c *cluster.Cluster, group cluster.Group, image string) Machine {
	m := Machine{VolumesGiB: map[string]float64{}}
	m.ImageClass, _ = group.Variable("storageClass").(string)
	vmClass, _ := group.Variable("vmClass").(string)
	if class, _ := s.Find(InventoryGroups[KindVMClass], KindVMClass, c.GetNamespace(), vmClass); class != nil {
		m.CPUs, _ = class.Get(manifest.At("spec", "hardware", "cpus")).(int64)
		m.MemoryGiB = gibibytes(class.Get(manifest.At("spec", "hardware", "memory")))
		m.SwapGiB = swapOf(class)
	}
	if found, _ := s.Find(OptionalGroups[KindImage], KindImage, c.GetNamespace(), image); found != nil {
		for _, item := range found.List(status.Field("disks")) {
			// Later API versions call the capacity a limit.
			disk := manifest.New(item, "")
			m.ImageGiB += cmp.Or(gibibytes(disk.Get(manifest.At("capacity"))), gibibytes(disk.Get(manifest.At("limit"))))
		}
	}
	for _, item := range group.Volumes() {
		// A legacy class nests the capacity.
		volume := manifest.New(item, "")
		size := cmp.Or(gibibytes(volume.Get(manifest.At("capacity"))), gibibytes(volume.Get(manifest.At("capacity", "storage"))))
		m.VolumesGiB[cmp.Or(volume.Text(manifest.At("storageClass")), m.ImageClass)] += size
	}
	etcd := manifest.New(group.Variable("kubernetes"), "").Get(manifest.At("etcdConfiguration", "maximumDBSizeGiB"))
	if size, isSet := etcd.(int64); isSet && group.IsControlPlane() {
		const withHeadroom = 1.25
		m.VolumesGiB[m.ImageClass] += withHeadroom * float64(size)
	}
	return m
}

// swapOf is the memory that a VM class does not reserve. VM Operator charges it from 1.10, and only where a reservation is stated.
// No snapshot tells that version, so an API version of at least v1alpha5 is taken for its sign.
func swapOf(class *manifest.Object) float64 {
	config := manifest.At("spec", "configSpec")
	memory, _ := class.Get(config.Field("memoryMB")).(int64)
	reserved, isStated := class.Get(config.Field("memoryAllocation", "reservation")).(int64)
	if !isStated || version.CompareKubeAwareVersionStrings(class.GroupVersionKind().Version, "v1alpha5") < 0 {
		return 0
	}
	const mebibytesInOne = 1 << 10
	return float64(max(memory-reserved, 0)) / mebibytesInOne
}

// Charge is what the machine takes of a quota, as far as its sizes are known.
func (m Machine) Charge(quota Quota) (gibibytes float64) {
	for class, size := range m.VolumesGiB {
		if quota.counts(class) {
			gibibytes += size
		}
	}
	if quota.CountsVMs && quota.counts(m.ImageClass) {
		gibibytes += m.ImageGiB + m.SwapGiB
	}
	return gibibytes
}
