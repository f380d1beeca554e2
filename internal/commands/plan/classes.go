package plan

import (
	"slices"
	"strings"

	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/base/report"
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
	"github.com/vks-cmp/vks-cmp/internal/vks/snapshot"
)

// isClassPart reports whether the object is a ClusterClass, or a template that one may use.
func isClassPart(o *manifest.Object) bool {
	isClassOrTemplate := o.GetKind() == "ClusterClass" || strings.HasSuffix(o.GetKind(), "Template")
	return cluster.IsClusterAPI(o) && isClassOrTemplate
}

// noteClasses finds the classes that change, by themselves or through a template. Such a
// change can replace the nodes of every Cluster of the class, also of those not planned here.
func (p *planner) noteClasses(parts []*manifest.Object, changes func(*manifest.Object) bool) {
	changed := slices.DeleteFunc(slices.Clone(parts), func(o *manifest.Object) bool { return !changes(o) })
	for _, class := range parts {
		uses := func(o *manifest.Object) bool {
			return o == class || strings.Contains(manifest.Compact(class.Get(cluster.Spec)), `"name":`+manifest.Compact(o.GetName()))
		}
		if class.GetKind() == "ClusterClass" && slices.ContainsFunc(changed, uses) {
			p.changedClasses = append(p.changedClasses, class.GetName())
			p.Findings.Add(
				report.Unknown,
				report.NotChecked,
				class,
				nil,
				"the class or one of its templates changes, which can replace the nodes of every Cluster that uses it",
				"put the change into a class with a new name, and move Clusters to it one at a time",
			)
			p.Findings.Last().Binding = fingerprint(changed...)
		}
	}
}

func (p *planner) usesChangedClass(o *manifest.Object) bool {
	return slices.Contains(p.changedClasses, (&cluster.Cluster{Object: o}).Class().Name)
}

// differsFromLive is false for a class or a template that the state lacks.
func differsFromLive(state *snapshot.Snapshot, o *manifest.Object) bool {
	live, _ := state.Find(o.Group(), o.GetKind(), o.GetNamespace(), o.GetName())
	if live == nil || !cluster.IsClass(o) {
		return false
	}
	return !covers(live.Get(cluster.Spec), o.Get(cluster.Spec)) || losesKey(live.Get(cluster.Spec), o.Get(cluster.Spec))
}

// covers is equality but for the fields that only live has, which are the server's defaults.
func covers(live, declared manifest.Value) bool {
	switch typed := declared.(type) {
	case []any:
		items, _ := live.([]any)
		return slices.EqualFunc(items, typed, covers)
	case map[string]any:
		fields, _ := live.(map[string]any)
		return !slices.ContainsFunc(manifest.Keys(typed), func(key string) bool { return !covers(fields[key], typed[key]) })
	}
	return manifest.Equal(live, declared)
}

// losesKey reports whether live has a value that declared lacks, and that is none of the server's defaults.
func losesKey(live, declared manifest.Value) bool {
	items, _ := live.([]any)
	counterparts, _ := declared.([]any)
	for i := range min(len(items), len(counterparts)) {
		if losesKey(items[i], counterparts[i]) {
			return true
		}
	}
	was, now := manifest.New(live, "").Object, manifest.New(declared, "").Object
	return slices.ContainsFunc(manifest.Keys(was), func(key string) bool {
		if _, isMapping := was[key].(map[string]any); isMapping || now[key] != nil {
			return losesKey(was[key], now[key])
		}
		return key != "namespace" && was[key] != false && was[key] != "" && !manifest.IsEmpty(was[key])
	})
}
