package models

import (
	"slices"

	"github.com/vks-cmp/vks-cmp/internal/argocd/delivery"
	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/base/report"
	"github.com/vks-cmp/vks-cmp/internal/change"
	"github.com/vks-cmp/vks-cmp/internal/predict"
	"github.com/vks-cmp/vks-cmp/internal/vks/addon"
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
)

// These are the models of a plan that has no base: it goes from the live Clusters to Git.

// OfOutcome claims one sync onto the live Cluster.
func OfOutcome(o *predict.Outcome) (one *change.Cluster, claims Claims) {
	one = change.ClusterOf(o)
	for _, stuck := range o.Stuck() {
		cause, cure := stuck.Explain(o.State(), o.Live())
		claims.Warnings.Add(report.Warning, report.RemovalBlocked, o.Declared().Object, stuck.Path, cause, cure)
	}
	if o.Before() == nil && !o.State().CoversClusters(o.Declared().GetNamespace()) {
		claims.affectOne(nil, one, cluster.Unknown, o.State().Lacks("Cluster")+" of this namespace", "")
	} else {
		claims.addSync(one, o)
	}
	return one, claims
}

// BesideOutcomes claims the rest of a sync of a whole fleet. synced are the Clusters of fleet.All, in their order.
// others are the further Clusters and TKCs that the claims concern.
func BesideOutcomes(fleet predict.Fleet, synced []*change.Cluster) (others []*change.Cluster, claims Claims) {
	state := fleet.State
	differs := func(declared *manifest.Object) bool {
		live, _ := state.Find(declared.Group(), declared.GetKind(), declared.GetNamespace(), declared.GetName())
		return live == nil || !covers(live.Get(cluster.Spec), declared.Get(cluster.Spec))
	}
	for _, o := range delivery.UniqueObjects(fleet.Deliveries, nil, makesMachines) {
		subject := change.SubjectOf(o.Object, o.Delivery)
		switch {
		case isClassPart(o.Object) && differsFromLive(state, o.Object):
			claims.changeClass(nil, o.Object, synced)
		case !change.HasTopologyOrIsTKC(o.Object) && !isClassPart(o.Object) && differs(o.Object):
			var findings report.Findings
			findings.Add(report.Unknown, report.NotChecked, o.Object, nil, "the Supervisor is not known to have it as it is"+onlyTopologies,
				readByHand)
			claims.add(nil, EntryOf(subject, findings[0]))
		}
	}

	live := state.Addons()
	addons := addonStep{addon.NewSet(live), addon.NewSet(slices.Concat(live, delivery.Select(fleet.Deliveries, addon.IsAddon))), true}
	for i, o := range fleet.Outcomes {
		switch {
		case o.Before() == nil:
			claims.Entries = append(claims.Entries, addons.entriesOf(synced[i], nil, o.After().Object)...)
		case len(live) > 0:
			// Without the live add-ons, each would seem new.
			claims.Entries = append(claims.Entries, addons.entriesOf(synced[i], o.Before().Object, o.After().Object)...)
		}
	}

	for _, absent := range fleet.Absent {
		gone := &change.Cluster{Subject: change.SubjectOf(absent.Object, absent.Delivery), State: state, Live: absent.Object}
		gone.Before = delivery.Declared{Object: absent.Object, Delivery: absent.Delivery}
		others = append(others, gone)
		why := "Application " + absent.Delivery.App.GetName() + " manages " + absent.Title()
		if absent.Delivery.AppPartlyRead {
			claims.affectOne(nil, gone, cluster.Unknown, why+", which is in no source that could be read", "")
		} else {
			claims.affectOne(nil, gone, cluster.Delete, why+", and Git no longer holds it", "")
			claims.warnOfDeletion(gone)
		}
	}
	return others, claims
}
