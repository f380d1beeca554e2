package livestate

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/vks-cmp/vks-cmp/internal/argocd"
	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
	"github.com/vks-cmp/vks-cmp/internal/vks/redact"
)

// savedSettings start the keys of Argo CD's ConfigMaps that bear on a route.
var savedSettings = map[string][]string{
	argocd.SettingsName: {
		"application.instanceLabelKey", "application.resourceTrackingMethod", "installationID", "kustomize.buildOptions",
		"resource.compareoptions", "resource.customizations.ignoreDifferences", "resource.exclusions", "resource.inclusions",
		"resource.selectors",
	},
	argocd.ParametersName: {
		"application.namespaces", "applicationsetcontroller.enable.", "applicationsetcontroller.policy", "controller.diff.server.side",
	},
}

// Export returns the objects as a snapshot holds them: sorted, with no credential, and with only the free text that keep
// has a reason to keep. It also gives the names by which the rest can be kept.
func (r Reading) Export(keep redact.Keep) (exported []*manifest.Object, hidden []string) {
	for _, live := range r.Objects {
		masked, names := keep.OfArgoCD(export(live))
		exported, hidden = append(exported, masked), append(hidden, names...)
	}
	slices.SortFunc(exported, func(a, b *manifest.Object) int {
		return cmp.Or(cmp.Compare(a.GetKind(), b.GetKind()), cmp.Compare(a.QualifiedName(), b.QualifiedName()))
	})
	data := map[string]any{
		"format": format, "server": r.Server, "version": r.Version, "taken": r.Taken,
		"destinations": strconv.FormatBool(r.HasDestinations),
	}
	first := map[string]any{"apiVersion": "v1", "kind": "ConfigMap", "metadata": map[string]any{"name": RecordName}, "data": data}
	return append([]*manifest.Object{manifest.New(first, "")}, exported...), slices.Compact(slices.Sorted(slices.Values(hidden)))
}

func export(live *manifest.Object) *manifest.Object {
	o := live.Pick("apiVersion", "kind", "metadata name", "metadata namespace")
	switch {
	case live.GetKind() == "Secret":
		exportDestination(live, o)
	case live.GetKind() == "ConfigMap":
		for _, key := range manifest.Keys(live.Get(manifest.At("data"))) {
			if slices.ContainsFunc(savedSettings[live.GetName()], func(start string) bool { return strings.HasPrefix(key, start) }) {
				o.Set(manifest.At("data", key), live.Get(manifest.At("data", key)))
			}
		}
	case argocd.IsProject(live):
		for _, field := range append(slices.Clone(argocd.ProjectPermissions), "syncWindows") {
			if path := cluster.Spec.Field(field); live.Has(path) {
				o.Set(path, live.Get(path))
			}
		}
	default:
		return exportApplication(live)
	}
	return o
}

// exportDestination takes nothing from the Secret but its name and address, its labels and its annotations.
func exportDestination(secret, into *manifest.Object) {
	destination := argocd.DestinationOf(secret)
	for key, value := range map[string]string{"name": destination.Name, "server": destination.Server, "project": destination.Project} {
		if value != "" {
			into.Set(manifest.At("stringData", key), value)
		}
	}
	for key, value := range destination.Labels {
		into.Set(cluster.Labels.Field(key), value)
	}
	for key, value := range destination.Annotations {
		// Those of a tool may repeat the whole Secret.
		if !strings.Contains(key, "last-applied") && !strings.Contains(key, "original") {
			into.Set(cluster.Annotations.Field(key), value)
		}
	}
}

func exportApplication(live *manifest.Object) *manifest.Object {
	// What is no Application has no spec, and was refused when it was read.
	app, _ := newApplication(live, nil)
	o := app.Copy()
	o.Prune(cluster.Annotations.Field("argocd.argoproj.io/refresh"))
	o.Prune(cluster.Spec.Field("info"))
	if tool := appliedBy(live); tool != "" {
		o.Set(cluster.Annotations.Field(annotationAppliedBy), tool)
	}
	if set, isGenerated := strings.CutPrefix(app.Owner, "ApplicationSet "); isGenerated {
		o.Set(cluster.Metadata.Field("ownerReferences"), []any{map[string]any{"kind": "ApplicationSet", "name": set}})
	}
	if argocd.IsApplicationSet(live) {
		return o
	}

	status := live.Pick("status sync status", "status sync revision", "status sync revisions").Get(manifest.At("status"))
	if status != nil {
		o.Set(manifest.At("status"), status)
	}
	// This tells a revision that has changed something from one that has only moved on.
	if finished := live.Text(manifest.At("status", "operationState", "finishedAt")); finished != "" {
		o.Set(manifest.At("status", "lastSyncAt"), finished)
	}
	var resources []any
	for _, value := range live.List(manifest.At("status", "resources")) {
		resources = append(resources, manifest.New(value, "").Pick("group", "kind", "namespace", "name", "hook", "requiresPruning").Content())
	}
	if len(resources) > 0 {
		o.Set(manifest.At("status", "resources"), resources)
	}
	return o
}
