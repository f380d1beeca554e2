package models

import (
	"cmp"
	"slices"

	"github.com/vks-cmp/vks-cmp/internal/argocd/appset"
	"github.com/vks-cmp/vks-cmp/internal/argocd/delivery"
	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/change"
	"github.com/vks-cmp/vks-cmp/internal/repo"
	"github.com/vks-cmp/vks-cmp/internal/vks/addon"
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
	"github.com/vks-cmp/vks-cmp/internal/vks/syncoption"
)

// A node that acts by itself, and that changes together with its files, may see those before its own change arrives.
// Its Interims are what it delivers then.

func raceOf(old *repo.Node) string {
	return old.Label() + " may act on the new files with settings that are not yet the new ones"
}

const cureOfRace = "change it and its files in two pull requests"

// copyIn returns an interim Application's copy of an object, or nil. An object that stays in the base's namespace is the same one.
func copyIn(interim *repo.Node, o *manifest.Object) (found *manifest.Object) {
	for _, one := range delivery.Select(interim.Deliveries, func(one *manifest.Object) bool { return one.GetName() == o.GetName() }) {
		if one.Is(o.Group(), o.GetKind()) && cmp.Or(o.GetNamespace(), one.GetNamespace()) == one.GetNamespace() {
			// Of an Application's sources, the last wins.
			found = one
		}
	}
	return found
}

// isPrunedMeanwhile reports whether an owner deletes an object or a child before the change has arrived whole.
func isPrunedMeanwhile(owner *repo.Node, o *manifest.Object) bool {
	return slices.ContainsFunc(owner.Interims, func(interim *repo.Node) bool {
		if interim.IsSet() {
			return deletesApplications(interim) && interim.ChildLike(&repo.Node{Object: o}) == nil
		}
		// An automatic sync does not prune everything, unless it is allowed to.
		mayPrune := !isEmpty(interim) || interim.App.AllowsEmpty()
		return mayPrune && interim.App.AutoPrunes() && interim.App.Guard(syncoption.Prune, o) == "" && copyIn(interim, o) == nil
	})
}

// changesIfLeftRunning reports whether the next sync of an Application that leaves Git would change anything that matters.
// A Cluster's labels matter only where an add-on may select by them.
func changesIfLeftRunning(c *change.Change, old *repo.Node) bool {
	if old.IfLeftRunning == nil || len(old.IfLeftRunning.Deliveries) == 0 {
		return false
	}
	hasAddons := len(delivery.Select(c.Before.Deliveries, addon.IsAddon))+len(c.State(old.App.Server()).Addons()) > 0
	contents := func(node *repo.Node) (all []any) {
		for _, o := range delivery.Select(node.Deliveries, func(*manifest.Object) bool { return true }) {
			own := o.Copy()
			if cluster.HoldsNodes(o) && !hasAddons {
				own.Remove(cluster.Labels)
			}
			all = append(all, own.Content())
		}
		return all
	}
	return !manifest.Equal(contents(old), contents(old.IfLeftRunning))
}

func deletesApplications(set *repo.Node) bool {
	return set.IgnoresPolicy || appset.DeletesApplications(set.Object)
}

// raceFor says why a Cluster of the base may get a spec for a while that neither side gives it, or is "".
func raceFor(c *change.Change, one *change.Cluster) string {
	for _, holder := range c.Before.Holders(one.Before) {
		for _, interim := range holder.Node.Interims {
			own := copyIn(interim, holder.Object)
			isLikeInterim := func(other change.Holder) bool {
				return manifest.Equal(other.Object.Get(cluster.Spec), own.Get(cluster.Spec))
			}
			if own != nil && !isLikeInterim(holder) && !slices.ContainsFunc(c.After.Holders(one.Before), isLikeInterim) {
				return raceOf(holder.Node) + ", which gives the Cluster another spec"
			}
		}
	}
	return ""
}
