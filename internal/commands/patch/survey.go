package patch

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/vks-cmp/vks-cmp/internal/argocd"
	"github.com/vks-cmp/vks-cmp/internal/argocd/appset"
	"github.com/vks-cmp/vks-cmp/internal/argocd/audit"
	"github.com/vks-cmp/vks-cmp/internal/argocd/delivery"
	"github.com/vks-cmp/vks-cmp/internal/argocd/render"
	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/predict"
	"github.com/vks-cmp/vks-cmp/internal/predict/merge"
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
	// partial is set where a source could not be read, and may hold more Clusters.
	partial bool
}

type renderedApps []renderedApp

func (p *Patcher) readClusters(ctx context.Context, paths []string) ([]*manifest.Object, error) {
	collection, err := repo.CollectWhole(ctx, repo.Query{Paths: paths, Stdin: strings.NewReader(""), Settings: p.repos.Settings})
	if err != nil {
		return nil, err
	}
	var objects []*manifest.Object
	for _, d := range collection.Deliveries {
		objects = append(objects, d.Objects...)
	}
	if len(cluster.Select(objects)) == 0 {
		return nil, fmt.Errorf("--clusters %s holds no VKS Cluster", strings.Join(paths, ", "))
	}
	return objects, nil
}

// renderApps renders every Application that the object stands for.
func (j *job) renderApps(ctx context.Context, o *manifest.Object) (renderedApps, error) {
	workTree := j.repos.Of(o.File)
	instances, err := workTree.Instances(o)
	if err != nil {
		return nil, err
	}
	apps := make(renderedApps, len(instances))
	var elsewhere []error
	for i, one := range instances {
		apps[i].Instance = one
		// A copy, since the object is changed while its first state is still needed.
		apps[i].Application = one.Copy()
		standsIn := j.given != nil && (one.Wildcard || one.HasUnresolvedValues)
		if apps[i].sources, err = workTree.Render(ctx, apps[i].Application, nil); err != nil && !standsIn && workTree.MayHoldClusters(apps[i].Application) {
			return nil, repo.Unreadable(o, err)
		}
		for _, source := range apps[i].sources {
			if source.Malformed != nil && !standsIn {
				return nil, repo.Unreadable(o, source.Malformed)
			}
		}
		elsewhere = append(elsewhere, j.gather(&apps[i])...)
	}
	isLocal := func(cause error) bool { return !errors.As(cause, new(*repo.Foreign)) }
	if slices.ContainsFunc(elsewhere, isLocal) && len(apps.clusters()) == 0 {
		return nil, repo.Unreadable(o, fmt.Errorf(`%w; name its Clusters with --clusters, or annotate it %s: "false" if it has none`, elsewhere[0], cluster.AnnotationManaged))
	}
	for _, cause := range elsewhere {
		j.note(nil, "a source cannot be read and stays as it is: %v; if it holds Clusters, name them with --clusters", cause)
	}
	return apps, nil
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
	if j.given != nil && (one.Wildcard || one.HasUnresolvedValues) {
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
			t := audit.NewTarget(o, j.snapshot, digested)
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
		j.note(nil, "left alone: no directory that its path may stand for holds a VKS Cluster; if it has any, name them with --clusters")
	}
	return holds
}

// usesPlugin reports whether every Cluster comes through the plugin, and so has a digest.
func (s renderedApps) usesPlugin() bool {
	for _, one := range s {
		for _, source := range one.sources {
			standsIn := source.NotInRepoErr != nil && !one.partial
			if (standsIn || len(cluster.Select(source.Applied)) > 0) && !source.Source.UsesPlugin() {
				return false
			}
		}
		if one.sources == nil && slices.ContainsFunc(one.Sources(), func(s render.Source) bool { return !s.UsesPlugin() }) {
			return false
		}
	}
	return true
}

// checkSupervisor refuses where the snapshot shows that no setting is safe, and points out old managers.
func (j *job) checkSupervisor(apps renderedApps) error {
	for _, declared := range apps.clusters() {
		live, _ := j.snapshot.Cluster(declared.GetNamespace(), declared.GetName())
		if err := j.snapshot.CheckLists(live); err != nil {
			return j.errorf(nil, "not patched for %s: %v; %s", declared.Title(), err, snapshot.AtomicListsCure)
		}
		if live == nil {
			continue
		}
		owners, err := merge.OwnersOf(live.Object)
		if err != nil {
			return err
		}
		if managers := owners.Leftovers(declared); len(managers) > 0 {
			j.note(nil, "the field manager %q also owns parts of %s, so removing them from Git will not remove them; after the first sync run `%s`",
				strings.Join(managers, ", "), live.Title(), merge.ReleaseCommand(live.Object))
		}
	}
	return nil
}

// checkUnmask refuses to release edits that a mask may be holding back, unless a person syncs them.
func (j *job) checkUnmask(ctx context.Context, apps renderedApps) error {
	for _, one := range apps {
		if !one.AutoSyncs() {
			continue
		}
		for _, declared := range cluster.Select(one.objects) {
			if doubt := j.pending(ctx, declared); doubt != "" {
				return j.errorf(argocd.IgnorePath, "not patched: its settings hide edits, and it syncs automatically, so removing them can release old edits and replace nodes; %s. "+
					"See what is pending with `vks-cmp plan`, then pass --unmask", doubt)
			}
		}
	}
	return nil
}

// pending says why a sync of the Cluster may change it, or is "".
func (j *job) pending(ctx context.Context, declared *cluster.Cluster) string {
	synced, err := predict.Predictor{Snapshot: j.snapshot}.Predict(ctx, delivery.Declared{Object: declared.Object})
	if err != nil {
		return err.Error()
	} else if synced.Live() == nil {
		return "no snapshot shows the live " + declared.Title()
	}
	for _, change := range synced.Changes() {
		return fmt.Sprintf("a sync would change %s of %s", change.Path, declared.Title())
	}
	for _, unsure := range synced.Unsure() {
		return fmt.Sprintf("%s of %s is in doubt: %s", unsure.Path, declared.Title(), unsure.Cause)
	}
	return ""
}
