package snapshot

import (
	"cmp"
	"slices"

	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/vks/addon"
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
	"github.com/vks-cmp/vks-cmp/internal/vks/redact"
	"github.com/vks-cmp/vks-cmp/internal/vks/release"
)

// Export returns the objects as a snapshot file holds them: sorted, without secrets, and without the fields
// that change while nothing that matters does. It also names what keep had no reason to keep.
func Export(record Record, objects []*manifest.Object, keep redact.Keep) (exported []*manifest.Object, hidden []string, err error) {
	state, err := New("", objects)
	if err != nil {
		return nil, nil, err
	}
	for _, cause := range causes {
		keep.AddText(cause.text)
	}
	for _, live := range objects {
		if isPublished(live) {
			keep.AddPublished(live)
		}
	}
	for _, live := range objects {
		var class *cluster.Class
		if c, isCluster := cluster.From(live); isCluster {
			class = state.Class(c)
		}
		masked, names := keep.Object(export(live), class)
		exported = append(exported, masked)
		hidden = append(hidden, names...)
	}
	slices.Sort(hidden)
	slices.SortFunc(exported, func(a, b *manifest.Object) int {
		return cmp.Or(cmp.Compare(a.GetKind(), b.GetKind()), cmp.Compare(a.QualifiedName(), b.QualifiedName()))
	})
	return append([]*manifest.Object{record.Object()}, exported...), slices.Compact(hidden), nil
}

// isPublished reports whether the vendor has written an object, so that its texts are no user's.
func isPublished(o *manifest.Object) bool {
	isStockClass := cluster.IsClass(o) && (&cluster.Class{Object: o}).Ref().IsStock()
	return isStockClass || o.Is(crdGroup, KindSchema)
}

// keptOfNodes is all that is kept of control planes, MachineDeployments and machine
// templates. The rest of a control plane holds the files of its nodes, keys among them.
var keptOfNodes = []string{
	"spec clusterName", "spec replicas", "spec version", "status version", "status versions",
	"spec machineTemplate infrastructureRef", "spec machineTemplate spec infrastructureRef",
	"spec template spec version", "spec template spec infrastructureRef", "spec template spec imageName",
}

// keptOfProgress tells how far a control plane or a MachineDeployment is.
var keptOfProgress = []string{
	"status replicas", "status updatedReplicas", "status upToDateReplicas", "status readyReplicas", "status v1beta2 upToDateReplicas",
	"status deprecated v1beta1 updatedReplicas", "status conditions", "status v1beta2 conditions",
}

// keptOfNeighbours is by kind. It has no usage, which changes all the time, and no add-on's values, which may be secret.
var keptOfNeighbours = map[string][]string{
	KindQuota:        {"spec hard"},
	KindPolicyQuota:  {"spec limit", "status total"},
	KindStorageQuota: {"spec limit"},
	KindVMClass: {
		"spec hardware cpus", "spec hardware memory", "spec configSpec memoryMB", "spec configSpec memoryAllocation reservation",
	},
	KindImage:         {"status disks"},
	addon.KindInstall: {"spec"},
	addon.KindConfig:  {"spec clusterName", "spec addonConfigDefinitionRef"},
	addon.KindRelease: {"spec addonRef", "spec kubernetesVersionConstraints"},
}

func export(live *manifest.Object) *manifest.Object {
	ownsMachines := false
	kept := []string{"apiVersion", "kind", "metadata name", "metadata namespace", "metadata labels"}
	switch {
	case live.Is(cluster.APIGroup, "Cluster"):
		kept = append(
			kept,
			"metadata annotations",
			"metadata finalizers",
			"metadata ownerReferences",
			"metadata deletionTimestamp",
			"metadata resourceVersion",
			"metadata managedFields",
			"spec",
			"status phase",
			"status conditions",
			"status v1beta2 conditions",
		)
	case live.Is(cluster.APIGroup, "ClusterClass"):
		kept = append(kept, "metadata annotations", "spec", "status variables")
	case live.Is(cluster.APIGroup, "MachineDeployment"):
		kept = append(kept, keptOfProgress...)
		kept = append(kept, "metadata annotations", "metadata deletionTimestamp", "metadata managedFields", "spec", "status versions")
		ownsMachines = true
	case cluster.IsTKC(live):
		kept = append(kept, "metadata annotations", "metadata managedFields", "spec", "status phase", "status conditions")
	case release.IsRelease(live) || live.GetKind() == "OSImage":
		kept = append(kept, "spec", "status conditions")
	case live.Is(crdGroup, KindSchema):
		return live
	case keptOfNeighbours[live.GetKind()] != nil:
		kept = append(kept, keptOfNeighbours[live.GetKind()]...)
	default:
		kept, ownsMachines = slices.Concat(kept, keptOfNodes, keptOfProgress), true
	}
	o := live.Pick(kept...).Copy()
	if ownsMachines || live.Is(cluster.APIGroup, "Cluster") {
		keepGenerationsWhileBusy(o, live)
	}
	steadyConditions(o, !ownsMachines)
	dropChurn(o)
	return o
}

// keepGenerationsWhileBusy lets a snapshot tell of work that Cluster API has yet to do. At rest, generations are only churn.
func keepGenerationsWhileBusy(exported, live *manifest.Object) {
	isBusy := hasUnseenChange(live) || HasUnsettledMachines(live)
	if !isBusy || live.GetGeneration() == 0 {
		return
	}
	exported.Set(manifest.At("metadata", "generation"), live.GetGeneration())
	// A Cluster's observed generation moves here from its condition, since steadyConditions removes it there.
	if observed, isKnown := observedGeneration(live); isKnown {
		exported.Set(status.Field("observedGeneration"), observed)
	}
}

func dropChurn(o *manifest.Object) {
	for _, total := range o.List(status.Field("total")) {
		manifest.New(total, "").Remove(manifest.At("scQuotaUsage"))
	}
	managers := manifest.At("metadata", "managedFields")
	if entries := o.List(managers); entries != nil {
		entries = slices.DeleteFunc(entries, func(entry any) bool {
			return manifest.New(entry, "").Text(manifest.At("subresource")) == "status"
		})
		for _, entry := range entries {
			manifest.New(entry, "").Remove(manifest.At("time"))
		}
		// The API server orders them by time.
		slices.SortFunc(entries, func(a, b any) int { return cmp.Compare(managerKey(a), managerKey(b)) })
		o.Set(managers, entries)
	}
	o.Prune(cluster.Annotations.Field(cluster.APIGroup + "/conversion-data"))
	if cluster.IsClass(o) {
		o.Prune(cluster.Annotations.Field(cluster.AnnotationLastApplied))
	}
}

func managerKey(entry manifest.Value) string {
	o := manifest.New(entry, "")
	return o.Text(manifest.At("manager")) + "\x00" + o.Text(manifest.At("operation")) + o.Text(manifest.At("apiVersion"))
}
