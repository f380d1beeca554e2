package change

import (
	"cmp"
	"context"
	"slices"

	"github.com/vks-cmp/vks-cmp/internal/argocd/delivery"
	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/base/parallel"
	"github.com/vks-cmp/vks-cmp/internal/predict"
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
	"github.com/vks-cmp/vks-cmp/internal/vks/snapshot"
)

// predictSyncs foresees each Cluster's syncs between its three states. It sends no dry run, since the Supervisor may hold
// something else than either side.
func (c *Change) predictSyncs(ctx context.Context, classes []*manifest.Object) {
	keepsClasses := haveSameContent(c.Before.classes, classes)
	before, after := map[*snapshot.Snapshot]predict.Predictor{}, map[*snapshot.Snapshot]predict.Predictor{}
	for _, state := range c.states {
		if _, isKnown := after[state]; !isKnown {
			before[state] = predict.Predictor{Snapshot: state.WithClasses(c.Before.classes)}
			after[state] = predict.Predictor{Snapshot: state.WithClasses(classes)}
		}
	}

	foreseeable := slices.DeleteFunc(slices.Clone(c.Clusters), func(one *Cluster) bool { return one.Err != nil })
	// Each Cluster is written by one goroutine only.
	errs := parallel.Map(foreseeable, func(one *Cluster) error {
		var faults [3]error
		if one.After.Object != nil {
			one.FromLive, faults[0] = after[one.State].Predict(ctx, one.After)
		}
		mayDiffer := one.IsEdited || one.Before.Rival != one.After.Rival
		if one.Stays() && mayDiffer {
			one.FromBase, faults[1] = after[one.State].PredictFromBase(ctx, &cluster.Cluster{Object: one.Before.Object}, one.After)
		}
		if !one.IsEdited && one.Stays() && keepsClasses && isDeliveredAlike(one.Before, one.After) {
			one.BaseFromLive = one.FromLive
		} else if one.Before.Object != nil {
			one.BaseFromLive, faults[2] = before[one.State].Predict(ctx, one.Before)
		}
		one.hasBacklog = changesLiveCluster(one.BaseFromLive)
		return cmp.Or(faults[:]...)
	})
	for i, one := range foreseeable {
		one.Err = errs[i]
	}
}

// isDeliveredAlike reports whether two sides apply a Cluster in the same way, and with the same objects beside it.
func isDeliveredAlike(old, current delivery.Declared) bool {
	before, after := old.Delivery, current.Delivery
	if old.Rival != current.Rival || !haveSameContent(before.Objects, after.Objects) {
		return false
	}
	if before.App == nil || after.App == nil {
		return before.App == after.App
	}
	return isSameContent(before.App.Object, after.App.Object)
}

// Fleets returns what syncing one of the two sides onto the live Clusters does to each Supervisor.
func (c *Change) Fleets(side *Side) (fleets []predict.Fleet) {
	indexes := map[*snapshot.Snapshot]int{}
	for _, d := range side.Deliveries {
		state := c.states[d.Server()]
		if _, isKnown := indexes[state]; !isKnown {
			indexes[state] = len(fleets)
			fleets = append(fleets, predict.Fleet{State: state})
		}
		fleets[indexes[state]].Deliveries = append(fleets[indexes[state]].Deliveries, d)
	}
	for i, fleet := range fleets {
		fleets[i].Absent = predict.Predictor{Snapshot: fleet.State}.Absent(fleet.Deliveries)
	}
	for _, one := range c.Clusters {
		o := one.FromLive
		if side == c.Before {
			o = one.BaseFromLive
		}
		if o != nil && o.Declared().IsVKS() {
			fleets[indexes[one.State]].Add(o)
		}
	}
	return fleets
}
