package repo

import (
	"cmp"
	"maps"
	"slices"
	"sync"

	"github.com/vks-cmp/vks-cmp/internal/argocd"
	"github.com/vks-cmp/vks-cmp/internal/argocd/delivery"
	"github.com/vks-cmp/vks-cmp/internal/argocd/livestate"
	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/base/parallel"
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
)

// notListed are the kinds that Argo CD 3 leaves out of an Application's resources by default.
var notListed = []string{"Endpoints", "EndpointSlice", "Lease"}

// addSynced renders each Application that Argo CD reports as Synced, as it is live and at the commit that was synced.
// What Argo CD made of that commit is known, so this shows whether vks-cmp renders as it does.
func (c *collector) addSynced(nodes []*Node) {
	wanted := slices.DeleteFunc(slices.Clone(nodes), func(node *Node) bool {
		if node.IsSet() || node.Live == nil || node.Live.Sync != "Synced" || len(node.Deliveries) == 0 {
			return true
		}
		return !node.Live.HasClustersOrApplications() && len(delivery.Select(node.Deliveries, isOurs)) == 0
	})
	all := parallel.Map(wanted, func(node *Node) *delivery.Synced {
		// Both sides of a change have the same live Application.
		once, _ := c.shared.synced.LoadOrStore(node.Live, sync.OnceValue(func() *delivery.Synced { return c.renderSynced(node) }))
		return once.(func() *delivery.Synced)()
	})
	for i, node := range wanted {
		node.Deliveries[0].Synced = all[i]
	}
}

// renderSynced is nil where the clone lacks a commit, or something else that the rendering needs.
func (c *collector) renderSynced(node *Node) *delivery.Synced {
	app := argocd.Application{Object: node.Live.Copy(), Install: node.App.Install}
	sources := app.Sources()
	if len(sources) != len(node.Live.Revisions) || cluster.HasMarker(app.Get(cluster.Spec)) || app.IsHydrated() {
		return nil
	}
	for i, source := range sources {
		source.Set(manifest.At("targetRevision"), node.Live.Revisions[i])
		source.Remove(manifest.At("tagPrefix"))
	}

	var deliveries []delivery.Delivery
	for _, source := range node.repo.renderEach(c.ctx, app, nil) {
		isAtItsCommit := func(from location) bool { return from.isPinned && from.doubt == nil }
		isElsewhere := func(from location) bool { return !isAtItsCommit(from) }
		switch {
		case cmp.Or(source.err, source.NotInRepoErr, source.Malformed) != nil:
			return nil
		case source.Rendering == nil:
			continue
		case !isAtItsCommit(source.from) || slices.ContainsFunc(slices.Collect(maps.Values(source.lenders)), isElsewhere):
			return nil
		}
		deliveries = append(deliveries, source.delivery(delivery.Delivery{Namespace: app.DestinationNamespace()}))
	}
	objects := delivery.Select(deliveries, func(o *manifest.Object) bool {
		_, isHook := o.Annotation(cluster.AnnotationHook)
		return !isHook && cluster.HookPath(o) == nil
	})
	synced := &delivery.Synced{Commit: node.Live.Revisions[0], Clusters: cluster.Select(objects)}
	synced.Unrendered, synced.Unlisted = compareResources(node.Live.Resources, objects)
	return synced
}

// compareResources names what Argo CD lists and vks-cmp does not render, and the other way round.
// An export may lack the list, which then tells nothing.
func compareResources(resources []livestate.Resource, objects []*manifest.Object) (unrendered, unlisted []string) {
	if len(resources) == 0 {
		return nil, nil
	}
	// Only Argo CD knows which kinds have no namespace.
	type key struct{ group, kind, namespace, name string }
	isListed, isRendered := map[key]bool{}, map[key]bool{}
	for _, o := range objects {
		isRendered[key{o.Group(), o.GetKind(), o.GetNamespace(), o.GetName()}] = true
		isRendered[key{o.Group(), o.GetKind(), "", o.GetName()}] = true
	}
	for _, r := range resources {
		own := key{r.Group, r.Kind, r.Namespace, r.Name}
		isListed[own] = true
		if !isRendered[own] && !r.Hook && !r.RequiresPruning {
			unrendered = append(unrendered, r.Kind+" "+manifest.JoinName(r.Namespace, r.Name))
		}
	}
	for _, o := range objects {
		isThere := isListed[key{o.Group(), o.GetKind(), o.GetNamespace(), o.GetName()}] || isListed[key{o.Group(), o.GetKind(), "", o.GetName()}]
		if !isThere && !slices.Contains(notListed, o.GetKind()) {
			unlisted = append(unlisted, o.Title())
		}
	}
	return unrendered, unlisted
}
