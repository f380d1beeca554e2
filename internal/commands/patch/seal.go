package patch

import (
	"slices"
	"strings"

	"github.com/vks-cmp/vks-cmp/internal/argocd"
	"github.com/vks-cmp/vks-cmp/internal/argocd/approval"
	"github.com/vks-cmp/vks-cmp/internal/argocd/appset"
	"github.com/vks-cmp/vks-cmp/internal/argocd/pluginspec"
	"github.com/vks-cmp/vks-cmp/internal/argocd/render"
	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
)

// seal sets that parameter on each source of the plugin, if it is asked for. It lets Argo CD send the approvals with any sealed one.
func (j *job) seal() {
	template := appset.Template(j.owner)
	sources := slices.DeleteFunc(template.Sources(), func(source render.Source) bool { return !source.UsesPlugin() })
	if j.options.Seal && len(sources) == 0 {
		j.note(argocd.SourcePath, "not sealed: only a source that names the plugin can be")
	}
	for _, source := range sources {
		if j.options.Seal && !pluginspec.IsSealed(source) {
			parameters := manifest.At("plugin", "parameters")
			source.Set(parameters.Named(pluginspec.Seal), map[string]any{"name": pluginspec.Seal, "string": "true"})
		}
		paths, _ := template.Annotation(approval.AnnotationPaths)
		if pluginspec.IsSealed(source) && !approval.IsAmong(paths, source.Path()) {
			template.Set(cluster.Annotations.Field(approval.AnnotationPaths), strings.TrimSuffix(paths, ";")+";/"+approval.Dir)
		}
	}
}
