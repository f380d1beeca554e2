package plan

import (
	"context"
	"path"
	"slices"

	"github.com/vks-cmp/vks-cmp/internal/argocd/delivery"
	"github.com/vks-cmp/vks-cmp/internal/base/filetree"
	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/base/report"
	"github.com/vks-cmp/vks-cmp/internal/commands/supervisors"
	"github.com/vks-cmp/vks-cmp/internal/repo"
)

// Routers are those of the two sides of a change.
type Routers struct{ Base, Head *supervisors.Router }

// RoutersOf gives each side its own project file and snapshots. A --snapshot that Git does not track serves both from the disk.
func RoutersOf(sides repo.Sides, router *supervisors.Router) Routers {
	var before, after filetree.Path
	if name, isInside := sides.NameOf(router.SnapshotFile); router.SnapshotFile != "" && isInside && sides.After.Join(name).Exists() {
		before, after = sides.Before.Join(name), sides.After.Join(name)
	}
	return Routers{router.In(sides.BaseProject, before), router.In(sides.Project, after)}
}

// OfComparison opens the Supervisors of both trees, and plans the step between them. It also returns the work tree's states.
func OfComparison(ctx context.Context, both repo.Comparison, routers Routers) (Result, States, error) {
	router := routers.Head
	states, err := statesOf(ctx, both, router)
	if err != nil {
		return Result{}, nil, err
	}
	given, _ := both.NameOf(router.SnapshotFile)
	changesSnapshot := slices.ContainsFunc(both.Changes, func(change repo.Change) bool {
		return change.Name == given || path.Ext(change.Name) == ".snapshot"
	})
	var baseStates States
	readsChangedSnapshot := changesSnapshot && !router.Live
	if readsChangedSnapshot || !slices.Equal(both.BaseProject.Supervisors, both.Project.Supervisors) {
		// A snapshot of the base that cannot be read may be just what the change mends. Nothing is known of it then.
		baseStates, _ = statesOf(ctx, both, routers.Base)
	}
	result := AgainstBase(both, states, baseStates)
	isNew := func(entry report.Acceptance) bool { return !slices.Contains(both.BaseProject.Accept, entry) }
	result.Accept(slices.DeleteFunc(slices.Clone(both.Project.Accept), isNew))
	return result, states, nil
}

func statesOf(ctx context.Context, both repo.Comparison, router *supervisors.Router) (States, error) {
	deliveries := slices.Concat(both.Head.Deliveries, both.Base.Deliveries)
	for _, node := range slices.Concat(both.Head.Nodes, both.Base.Nodes) {
		if !node.IsSet() && len(node.Deliveries) == 0 {
			deliveries = append(deliveries, delivery.Delivery{App: node.App, Namespace: node.App.DestinationNamespace()})
		}
	}
	states := States{}
	sites, err := router.Route(ctx, deliveries)
	for _, site := range sites {
		for _, d := range site.Deliveries {
			states[d.Server()] = site.Snapshot
		}
	}
	return states, err
}

// Narrowed leaves out of the tables the Clusters for which the user's paths do not stand.
func (r Result) Narrowed(both repo.Comparison) Result {
	r.Clusters = slices.DeleteFunc(slices.Clone(r.Clusters), func(c Cluster) bool {
		return !both.Shows(c.Supervisor, manifest.JoinName(c.Namespace, c.Name))
	})
	return r
}
