package plugin

import (
	"fmt"

	"github.com/vks-cmp/vks-cmp/internal/argocd/approval"
	"github.com/vks-cmp/vks-cmp/internal/argocd/pluginspec"
	"github.com/vks-cmp/vks-cmp/internal/argocd/render"
	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
)

// checkSeal refuses the objects of a sealed source unless each Cluster among them is as it was approved.
func checkSeal(request render.Request, values pluginspec.Values, objects []*manifest.Object) error {
	if !values.On(pluginspec.Seal) {
		return nil
	}
	source := approval.SourceOf(request, values)
	verdicts := source.Check(objects)
	if request.RootPath != "" && len(verdicts) > 0 {
		const text = "the seal needs the approvals, and Argo CD has sent only %s of the repository; add /%s to the Application's %s"
		return fmt.Errorf(text, request.RootPath, approval.Dir, approval.AnnotationPaths)
	}
	return source.Err(verdicts)
}
