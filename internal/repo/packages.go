package repo

import (
	"context"
	"path/filepath"

	"github.com/vks-cmp/vks-cmp/internal/argocd/delivery"
	"github.com/vks-cmp/vks-cmp/internal/argocd/pluginspec"
	"github.com/vks-cmp/vks-cmp/internal/argocd/render"
	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/base/parallel"
)

// addPackages renders charts and kustomizations side by side.
func (c *collector) addPackages(dirs []string, named bool) {
	var requests []render.Request
	for _, dir := range dirs {
		if !c.isFirst(RealPath(dir)) {
			continue
		}
		repo := c.repos.Of(dir)
		request := render.Request{
			Dir:      dir,
			Root:     repo.Root,
			Settings: c.Settings,
			Snapshot: c.Values.Text(pluginspec.Snapshot),
			Store:    c.repos.Store,
		}
		request.Namespace, request.APIVersions = c.Namespace, c.apiVersionsFor(dir, "")
		if !named {
			request.Ignored = repo.ignored()
		}
		requests = append(requests, request)
	}
	for _, one := range parallel.Map(requests, c.renderPackage) {
		if one.fault == nil {
			c.cover(one.rendering, one.Source)
		}
		one.named = named
		c.add(one)
	}
	c.renderWaiting()
}

func (c *collector) renderPackage(request render.Request) *candidate {
	c.reportProgress("rendering " + request.Dir)
	one := &candidate{Delivery: delivery.Delivery{Source: request.Dir}}
	if request.Source, one.fault = c.Values.Source(render.NewSource()); one.fault == nil {
		one.rendering, one.fault = render.Path(c.ctx, request, nil)
	}
	if one.fault == nil {
		one.Objects, one.Reads = one.rendering.Objects, readsOf(one.rendering)
	}
	one.Render = memoize(one.Reads, one.Objects, func(ctx context.Context, edits delivery.Edits) ([]*manifest.Object, error) {
		request.Edits = edits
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
func contentKindOf(dir string) contentKind {
	kustomization := readInside(boundaryOf(dir), filepath.Join(dir, "kustomization.yaml"))
	if kustomization.Mentions("kind: Component") {
		return nothing
	}
	switch shown := evidenceOf(dir); {
	case shown.showsApplication:
		return makesApplications
	case shown.mayHoldClusters, !shown.remote && kustomization.Mentions("argocd-cm"):
		return holdsClusters
	}
	return nothing
}
