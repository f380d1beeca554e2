package plan

import (
	"slices"
	"strings"

	"github.com/vks-cmp/vks-cmp/internal/cluster"
	"github.com/vks-cmp/vks-cmp/internal/delivery"
	"github.com/vks-cmp/vks-cmp/internal/manifest"
	"github.com/vks-cmp/vks-cmp/internal/report"
)

var specPath = manifest.At("spec")

// classParts are the ClusterClasses and templates that the deliveries hold.
func classParts(deliveries []delivery.Delivery) (parts []*manifest.Object) {
	for _, d := range deliveries {
		for _, o := range d.Objects {
			if cluster.IsClusterAPI(o) && (o.GetKind() == "ClusterClass" || strings.HasSuffix(o.GetKind(), "Template")) {
				parts = append(parts, d.Placed(o))
			}
		}
	}
	return parts
}

// noteClasses finds the classes that change, by themselves or through a template. Such a
// change can replace the nodes of every Cluster of the class, also of those not planned here.
func (p *planner) noteClasses(parts []*manifest.Object, changes func(*manifest.Object) bool) {
	changed := slices.DeleteFunc(slices.Clone(parts), func(o *manifest.Object) bool { return !changes(o) })
	for _, class := range parts {
		uses := func(o *manifest.Object) bool {
			return o == class || strings.Contains(manifest.Compact(class.Get(specPath)), `"name":`+manifest.Compact(o.GetName()))
		}
		if class.GetKind() == "ClusterClass" && slices.ContainsFunc(changed, uses) {
			p.changedClasses = append(p.changedClasses, class.GetName())
			p.Findings.Add(report.Unknown, report.NotChecked, class, nil, "the class or one of its templates changes, which can replace the nodes of every Cluster that uses it",
				"put the change into a class with a new name, and move Clusters to it one at a time")
		}
	}
}

// covers is equality but for the fields that only live has, which are the server's defaults.
func covers(live, declared manifest.Value) bool {
	switch typed := declared.(type) {
	case []any:
		items, _ := live.([]any)
		return slices.EqualFunc(items, typed, covers)
	case map[string]any:
		return !slices.ContainsFunc(manifest.Keys(typed), func(key string) bool { return !covers(manifest.New(live, "").Object[key], typed[key]) })
	}
	return manifest.Equal(live, declared)
}
