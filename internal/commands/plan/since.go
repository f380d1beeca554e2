package plan

import (
	"context"
	"path"
	"slices"

	"github.com/vks-cmp/vks-cmp/internal/argocd/delivery"
	"github.com/vks-cmp/vks-cmp/internal/base/report"
	"github.com/vks-cmp/vks-cmp/internal/commands/supervisors"
	"github.com/vks-cmp/vks-cmp/internal/repo"
)

// OfComparison opens the Supervisors of both trees, and plans the step between them. It also returns the work tree's states.
func OfComparison(ctx context.Context, both repo.Comparison, router *supervisors.Router) (Result, States, error) {
	states, err := statesOf(ctx, both, router)
	if err != nil {
		return Result{}, nil, err
	}
	changesSnapshot := slices.ContainsFunc(both.Changes, func(change repo.Change) bool {
		isGiven := router.SnapshotFile != "" && repo.RealPath(change.Path) == repo.RealPath(router.SnapshotFile)
		return isGiven || path.Ext(change.Relative) == ".snapshot"
	})
	var baseStates States
	readsChangedSnapshot := changesSnapshot && !router.Live
	if readsChangedSnapshot || !slices.Equal(both.BaseProject.Supervisors, both.Project.Supervisors) {
		// A snapshot of the base that cannot be read may be just what the change mends. Nothing is known of it then.
		baseStates, _ = statesOf(ctx, both, router.AsOf(both.BaseProject, both.InBase))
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
