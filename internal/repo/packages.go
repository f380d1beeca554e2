package repo

import (
	"context"
	"slices"

	"github.com/vks-cmp/vks-cmp/internal/argocd/delivery"
	"github.com/vks-cmp/vks-cmp/internal/argocd/pluginspec"
	"github.com/vks-cmp/vks-cmp/internal/argocd/render"
	"github.com/vks-cmp/vks-cmp/internal/base/filetree"
	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/base/parallel"
)

// addPackages renders charts and kustomizations side by side.
func (c *collector) addPackages(dirs []filetree.Path, values pluginspec.Values, named bool) {
	dirs = slices.DeleteFunc(dirs, func(dir filetree.Path) bool { return !c.isFirst(dir) })
	for _, one := range parallel.Map(dirs, func(dir filetree.Path) *candidate { return c.renderPackage(dir, values) }) {
		if one.fault == nil {
			c.cover(one.rendering, one.Path, one.inputs)
		}
		one.named, one.hasValues = named, len(values) > 0
		c.add(one)
	}
	c.renderWaiting()
}

func (c *collector) renderPackage(dir filetree.Path, values pluginspec.Values) *candidate {
	c.reportProgress("rendering " + dir.String())
	one := &candidate{Delivery: delivery.Delivery{Source: dir.InWorkTree(), Path: dir, IsPackage: true}}
	request := render.Request{Settings: c.Settings, SnapshotKey: filetree.KeyOf(values.Text(pluginspec.Snapshot)), Cache: c.shared.cache}
	request.Dir, one.inputs = dir.Watched()
	request.Namespace, request.APIVersions = c.Namespace, c.apiVersionsFor(dir, "")
	if request.Source, one.fault = values.Source(render.NewSource()); one.fault == nil {
		one.rendering, one.fault = render.Render(c.ctx, request)
	}
	if one.fault == nil {
		one.Objects, one.Reads = one.rendering.Objects, one.rendering.Texts
	}
	one.Render = memoize(one.Reads, one.Objects, func(ctx context.Context, edits delivery.Edits) ([]*manifest.Object, error) {
		request.Dir = dir.WithEdits(edits)
		edited, err := render.Render(ctx, request)
		if err != nil {
			return nil, err
		}
		return edited.Objects, nil
	})
	return one
}

// contentKind is what a package's text promises.
type contentKind int

const (
	nothing contentKind = iota
	holdsClusters
	makesApplications
)

// contentKindOf passes over components, which do not build alone, and over what shows nothing of ours.
func contentKindOf(dir filetree.Path) contentKind {
	kustomization, _ := dir.Join("kustomization.yaml").ReadText()
	if kustomization.Mentions("kind: Component") {
		return nothing
	}
	switch outlined := outlineOf(dir); {
	case outlined.mentionsApplications:
		return makesApplications
	case outlined.mayHoldOurs(), !outlined.downloads && kustomization.Mentions("argocd-cm"):
		return holdsClusters
	}
	return nothing
}
