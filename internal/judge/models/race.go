package models

import (
	"cmp"
	"slices"

	"github.com/vks-cmp/vks-cmp/internal/argocd/delivery"
	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/change"
	"github.com/vks-cmp/vks-cmp/internal/repo"
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
	"github.com/vks-cmp/vks-cmp/internal/vks/syncoption"
)

// An Application that syncs by itself, and that changes together with its files, may sync those before its own change arrives.
// Its Interim is what it delivers then.

func raceOf(old *repo.Node) string {
	return old.Label() + " may sync the new files with its old settings"
}

// findInInterim returns the interim copy of an object, or nil. isPruned is set where the interim sync deletes the object.
func findInInterim(old *repo.Node, o *manifest.Object) (interim *manifest.Object, isPruned bool) {
	all := delivery.Select(old.Interim.Deliveries, func(*manifest.Object) bool { return true })
	for _, one := range all {
		isInNamespace := cmp.Or(o.GetNamespace(), one.GetNamespace()) == one.GetNamespace()
		if one.Is(o.Group(), o.GetKind()) && one.GetName() == o.GetName() && isInNamespace {
			// Of an Application's sources, the last wins.
			interim = one
		}
	}
	// An automatic sync does not prune everything, unless it is allowed to.
	mayPrune := len(all) > 0 || old.App.AllowsEmpty()
	return interim, interim == nil && mayPrune && old.App.AutoPrunes() && old.App.Guard(syncoption.Prune, o) == ""
}

func isPrunedMeanwhile(owner, child *repo.Node) bool {
	if owner.Interim == nil {
		return false
	}
	_, isPruned := findInInterim(owner, child.Object)
	return isPruned
}

// raceFor says what an interim sync may do to a Cluster of the base, or is "".
func raceFor(c *change.Change, one *change.Cluster) string {
	for _, holder := range c.Before.Holders(one.Before) {
		if holder.Node.Interim == nil {
			continue
		}
		interim, isPruned := findInInterim(holder.Node, holder.Object)
		if isPruned {
			return raceOf(holder.Node) + ", which prunes the Cluster"
		}
		isLikeInterim := func(other change.Holder) bool {
			return manifest.Equal(other.Object.Get(cluster.Spec), interim.Get(cluster.Spec))
		}
		if interim != nil && !isLikeInterim(holder) && !slices.ContainsFunc(c.After.Holders(one.Before), isLikeInterim) {
			return raceOf(holder.Node) + ", which gives the Cluster another spec"
		}
	}
	return ""
}
