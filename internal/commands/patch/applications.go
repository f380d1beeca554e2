package patch

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/vks-cmp/vks-cmp/internal/argocd/appset"
	"github.com/vks-cmp/vks-cmp/internal/argocd/audit"
	"github.com/vks-cmp/vks-cmp/internal/argocd/delivery"
	"github.com/vks-cmp/vks-cmp/internal/argocd/render"
	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/repo"
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
	"github.com/vks-cmp/vks-cmp/internal/vks/snapshot"
)

// renderedApp is one Application and what its sources hold.
type renderedApp struct {
	appset.Instance
	sources []repo.Rendered
	// objects are those of all sources, as applied, with the namespace that they would get.
	objects []*manifest.Object
	// state is that of the Application's Supervisor. It may be nil.
	state *snapshot.Snapshot
	// partial is set where a source could not be read, and may hold more Clusters.
	partial bool
}

type renderedApps []renderedApp

func (p *Patcher) readClusters(ctx context.Context, paths []string) ([]*manifest.Object, error) {
	tree, err := repo.CollectWhole(ctx, repo.Query{Paths: paths, Stdin: strings.NewReader(""), Settings: p.repos.Settings})
	if err != nil {
		return nil, err
	}
	var objects []*manifest.Object
	for _, d := range tree.Deliveries {
		objects = append(objects, d.Objects...)
	}
	if len(cluster.Select(objects)) == 0 {
		return nil, fmt.Errorf("--clusters %s holds no VKS Cluster", strings.Join(paths, ", "))
	}
	return objects, nil
}

// renderApps renders every Application that the object stands for.
func (j *job) renderApps(ctx context.Context, o *manifest.Object) (renderedApps, error) {
	// A copy, since the object is changed while its first state is still needed.
	root := j.repos.CollectNode(ctx, o.Copy())
	var apps renderedApps
	var unread []error
	for _, node := range root.Subtree() {
		if err := node.Gaps.Err(); err != nil && !j.usesGivenClusters(node.Instance) {
			return nil, err
		}
		if node.IsSet() {
			continue
		}
		one, causes, err := j.newRenderedApp(node)
		if err != nil {
			return nil, err
		}
		apps, unread = append(apps, one), append(unread, causes...)
	}
	isLocal := func(cause error) bool { return repo.KindOf(cause) != repo.Foreign }
	if slices.ContainsFunc(unread, isLocal) && len(apps.clusters()) == 0 {
		const cure = `name its Clusters with --clusters, or annotate it ` + cluster.AnnotationManaged + `: "false" if it has none`
		return nil, repo.Unreadable(o, fmt.Errorf("%w; %s", unread[0], cure))
	}
	for _, cause := range unread {
		j.note(nil, "a source cannot be read and stays as it is: %v; if it holds Clusters, name them with --clusters", cause)
	}
	return apps, nil
}

// usesGivenClusters reports whether --clusters takes the place of what an instance renders, since that is not exact.
func (j *job) usesGivenClusters(instance appset.Instance) bool {
	isInexact := instance.Wildcard || instance.HasUnresolvedValues
	return j.given != nil && isInexact
}

// newRenderedApp also returns why any source could not be read.
func (j *job) newRenderedApp(node *repo.Node) (one renderedApp, unread []error, err error) {
	one.Instance = node.Instance
	if !slices.ContainsFunc(node.Sources, func(source repo.Rendered) bool { return source.Fails() }) {
		one.sources = node.Sources
	}
	unread = j.gather(&one)
	if j.options.StateOf != nil && len(one.objects) > 0 {
		one.state, err = j.options.StateOf(one.Server())
	}
	return one, unread, err
}

// gather fills in an instance's objects, and returns why any source could not be read.
func (j *job) gather(one *renderedApp) (elsewhere []error) {
	var objects []*manifest.Object
	for _, source := range one.sources {
		objects = append(objects, source.Applied...)
		if source.NotInRepoErr != nil {
			elsewhere = append(elsewhere, source.NotInRepoErr)
		}
		if source.Rendering != nil && source.Unreached != nil && !one.Wildcard {
			j.note(nil, "%v", source.Unreached)
		}
		if source.Rendering != nil && source.WrongHelm != nil {
			j.note(nil, "warning: %v", source.WrongHelm)
		}
	}
	one.partial = len(elsewhere) > 0 && j.given == nil
	if j.usesGivenClusters(one.Instance) {
		objects, one.HasUnresolvedValues = j.given, false
	} else if len(elsewhere) > 0 {
		objects = append(objects, j.given...)
	}
	one.objects = delivery.Delivery{Objects: objects, Namespace: one.DestinationNamespace()}.Select(audit.IsAudited)
	return elsewhere
}

func (j *job) targets(apps renderedApps) []audit.Target {
	var targets []audit.Target
	digested := apps.usesPlugin()
	for _, one := range apps {
		for _, o := range one.objects {
			t := audit.NewTarget(o, one.state, digested)
			t.NameIsUnresolved, t.AppPartlyRead = one.HasUnresolvedValues, one.partial
			targets = append(targets, t)
		}
	}
	return targets
}

func (s renderedApps) clusters() []*cluster.Cluster {
	var clusters []*cluster.Cluster
	for _, one := range s {
		clusters = append(clusters, cluster.Select(one.objects)...)
	}
	return clusters
}

func (j *job) holdsClusters(apps renderedApps) bool {
	holds := len(apps.clusters()) > 0
	if !holds && slices.ContainsFunc(apps, func(one renderedApp) bool { return one.Wildcard }) {
		j.note(
			nil,
			"left alone: no directory that its path may stand for holds a VKS Cluster; if it has any, name them with --clusters",
		)
	}
	return holds
}

// usesPlugin reports whether every Cluster comes through the plugin, and so has a digest.
func (s renderedApps) usesPlugin() bool {
	for _, one := range s {
		for _, source := range one.sources {
			standsIn := source.NotInRepoErr != nil && !one.partial
			holdsClusters := standsIn || len(cluster.Select(source.Applied)) > 0
			if holdsClusters && !source.Source.UsesPlugin() {
				return false
			}
		}
		if one.sources == nil && slices.ContainsFunc(one.Sources(), func(s render.Source) bool { return !s.UsesPlugin() }) {
			return false
		}
	}
	return true
}
