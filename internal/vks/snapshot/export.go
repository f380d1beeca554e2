package snapshot

import (
	"cmp"
	"slices"
	"strings"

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
	for _, live := range objects {
		o := export(live)
		if c, isCluster := cluster.From(live); isCluster {
			var names []string
			o, names = redactCluster(o, keep, state.Class(c))
			hidden = append(hidden, names...)
		} else if !o.Is(crdGroup, crdKind) {
			o = redactObject(o)
		}
		exported = append(exported, o)
	}
	slices.Sort(hidden)
	slices.SortFunc(exported, func(a, b *manifest.Object) int {
		return cmp.Or(cmp.Compare(a.GetKind(), b.GetKind()), cmp.Compare(a.QualifiedName(), b.QualifiedName()))
	})
	return append([]*manifest.Object{record.Object()}, exported...), slices.Compact(hidden), nil
}

// keptOfNodes is all that is kept of control planes, MachineDeployments and machine
// templates. The rest of a control plane holds the files of its nodes, keys among them.
var keptOfNodes = []string{
	"spec clusterName", "spec replicas", "spec version", "status version",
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
	KindQuota:         {"spec hard"},
	KindPolicyQuota:   {"spec limit", "status total"},
	KindVMClass:       {"spec hardware cpus", "spec hardware memory"},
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
		kept = append(kept, "metadata annotations", "metadata deletionTimestamp", "metadata managedFields", "spec")
		ownsMachines = true
	case cluster.IsTKC(live):
		kept = append(kept, "metadata annotations", "spec", "status phase", "status conditions")
	case release.IsRelease(live) || live.GetKind() == "OSImage":
		kept = append(kept, "spec", "status conditions")
	case live.Is(crdGroup, crdKind):
		return live
	case keptOfNeighbours[live.GetKind()] != nil:
		kept = append(kept, keptOfNeighbours[live.GetKind()]...)
	default:
		kept, ownsMachines = slices.Concat(kept, keptOfNodes, keptOfProgress), true
	}
	o := manifest.New(nil, live.File)
	for _, words := range kept {
		if path := manifest.At(strings.Fields(words)...); live.Has(path) {
			o.Set(path, manifest.CopyValue(live.Get(path)))
		}
	}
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
}

func managerKey(entry manifest.Value) string {
	o := manifest.New(entry, "")
	return o.Text(manifest.At("manager")) + "\x00" + o.Text(manifest.At("operation")) + o.Text(manifest.At("apiVersion"))
}

func redactCluster(o *manifest.Object, keep redact.Keep, class *cluster.Class) (*manifest.Object, []string) {
	masked, hidden := keep.Cluster(o, class)
	if applied := cluster.LastApplied(o); applied != nil {
		applied, _ = keep.Cluster(applied, class)
		masked.Set(cluster.Annotations.Field(cluster.AnnotationLastApplied), manifest.Compact(applied.Object))
	}
	return masked, hidden
}

func redactObject(o *manifest.Object) *manifest.Object {
	lastApplied := cluster.Annotations.Field(cluster.AnnotationLastApplied)
	applied := cluster.LastApplied(o)
	if o.Is(cluster.APIGroup, "ClusterClass") {
		o.Prune(lastApplied)
		redactLiterals(nil, o.Object)
		return o
	}
	out := manifest.New(cluster.Redact(nil, o.Object), o.File)
	if applied != nil {
		out.Set(lastApplied, manifest.Compact(cluster.Redact(nil, applied.Object)))
	}
	return out
}

// redactLiterals hides the secrets among a class's defaults and patch values. Its
// schemas and templates only name secrets, and checks need them whole.
func redactLiterals(path manifest.Path, value manifest.Value) {
	switch typed := value.(type) {
	case map[string]any:
		if name, isText := typed["name"].(string); isText {
			path = cluster.Variables.Named(name).Field("value")
		}
		if pointer, isText := typed["path"].(string); isText {
			path = manifest.At(strings.Split(pointer, "/")...)
		}
		for key, inner := range typed {
			switch key {
			case "default", "example", "value":
				if _, isProperty := manifest.At("type").Lookup(inner); !isProperty {
					typed[key] = cluster.Redact(path, inner)
					continue
				}
				redactLiterals(path.Field(key), inner)
			case "schema", "openAPIV3Schema", "properties", "items", "definitions":
				redactLiterals(path, inner)
			default:
				redactLiterals(path.Field(key), inner)
			}
		}
	case []any:
		for _, item := range typed {
			redactLiterals(path, item)
		}
	}
}
