package models

import (
	"cmp"
	"fmt"
	"path"
	"slices"

	"github.com/vks-cmp/vks-cmp/internal/argocd"
	"github.com/vks-cmp/vks-cmp/internal/argocd/delivery"
	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/base/report"
	"github.com/vks-cmp/vks-cmp/internal/change"
	"github.com/vks-cmp/vks-cmp/internal/judge/ledger"
	"github.com/vks-cmp/vks-cmp/internal/repo"
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
)

// claimCascade knows what is deleted when something leaves Git or changes its owner.
func claimCascade(c *change.Change) (claims Claims) {
	s := newCascade(c)
	for node := range change.Each[*change.Node](c) {
		claims.harmless(node, "what it delivers has its own entries")
		for _, namesake := range node.Namesakes {
			text := "a second " + node.After.Label() + " comes, and takes the place of this Cluster's if one Argo CD gets both"
			claims.affect(node, c.Below(namesake), cluster.Unknown, text, "give the new one a name of its own")
		}
	}
	// A node can be lost without a difference of its own: with its parent, or with its namespace.
	for _, old := range c.Before.Nodes {
		if f := s.ofNode(old); f.loss >= mayBeDeleted {
			claims.loseUnseen(c, old, f)
		} else if f.loss == orphaned && changesIfLeftRunning(c, old) {
			text := old.Label() + " stays in Argo CD though it leaves Git, and its next sync brings what changes in its files"
			claims.affect(nil, c.Below(old), cluster.Unknown, text, cureOfRace)
		}
	}
	claims.loseObjects(s)

	departures := map[*change.Cluster]change.Difference{}
	for difference := range change.Each[*change.OfCluster](c) {
		switch difference.Part {
		case change.Departure:
			departures[difference.Cluster] = difference
		case change.Holders:
			claims.moveCluster(c, difference)
		}
	}
	for _, one := range c.Clusters {
		if race := raceFor(c, one); race != "" {
			claims.affectOne(nil, one, cluster.Unknown, race, cureOfRace)
		}
		if departure := departures[one]; departure != nil {
			claims.loseCluster(s, one, departure)
		} else if one.Stays() && one.Before.Delivery.App != nil {
			claims.lose(nil, one, s.ofObject(one.Before))
		}
	}
	return claims
}

// lose enters a Cluster's deletion, if that is its fate or may be. cause may be nil.
func (claims *Claims) lose(cause change.Difference, one *change.Cluster, f fate) {
	switch f.loss {
	case mayBeDeleted:
		claims.affectOne(cause, one, cluster.Unknown, f.why, cmp.Or(f.cure, "protect it with Prune=false,Delete=false, and sync that first"))
	case deleted:
		held := "no guard holds that"
		if f.guard != "" {
			held = f.guard + " holds that until someone confirms it"
		}
		claims.affectOne(cause, one, cluster.Delete, f.why+"; "+held, "")
		claims.warnOfDeletion(one)
	}
}

func (claims *Claims) warnOfDeletion(one *change.Cluster) {
	const message = "this change DELETES THE CLUSTER with all its nodes"
	claims.warn(report.ClusterDeleted, one, message, "if that is not meant, undo what the plan names as the cause")
}

// loseCluster is for one that only the base has.
func (claims *Claims) loseCluster(s *cascade, one *change.Cluster, departure change.Difference) {
	takesItsPlace := func(other *change.Cluster) bool {
		return !other.IsTKC() && other.Before.Object == nil && other.After.Object != nil
	}
	// A Cluster that takes its place too early has an entry of its own.
	isRetired := isKnownRetired(one) || slices.ContainsFunc(s.Namesakes(one), takesItsPlace)
	if one.IsTKC() && isRetired {
		claims.harmless(departure, "it is retired")
		return
	}
	if twin := twinOf(s.Change, one); twin != nil && manifest.Equal(twin.After.Get(cluster.Spec), one.Before.Get(cluster.Spec)) {
		claims.harmless(departure, "it was a copy, and the same Cluster stays in "+twin.Subject.Source)
		return
	} else if twin != nil {
		claims.affectOne(departure, one, cluster.Unknown, "this copy goes, and another with another spec stays in "+twin.Subject.Source, "")
		return
	}

	switch f := s.ofObject(one.Before); f.loss {
	case kept:
		claims.harmless(departure, cmp.Or(f.why, "nothing deletes it"))
	case orphaned:
		claims.affectOne(departure, one, ledger.Orphan, "orphaned: "+f.why, "")
		message := "is orphaned: " + f.why + ", so it runs on and no edit reaches it"
		claims.warn(report.ClusterOrphaned, one, message, "give it another Application, or delete it by hand")
	default:
		claims.lose(departure, one, f)
	}
}

// twinOf returns a loose Cluster of the same name that stays in the same directory, or nil.
// One in another directory may be meant for another Supervisor.
func twinOf(c *change.Change, one *change.Cluster) *change.Cluster {
	for _, other := range c.Namesakes(one) {
		areLooseFiles := one.Subject.Source != "" && other.Subject.Source != "" && one.Before.InFile()
		if areLooseFiles && other.Stays() && path.Dir(other.Subject.Source) == path.Dir(one.Subject.Source) {
			return other
		}
	}
	return nil
}

// moveCluster is for a Cluster that stays, and whose Applications are others.
func (claims *Claims) moveCluster(c *change.Change, difference *change.OfCluster) {
	one := difference.Cluster
	if one.Subject.Source != "" {
		const text = "it moves from %s to %s, and its Application, which is not in Git, deletes it unless it reads both"
		cause := fmt.Sprintf(text, one.Before.Delivery.Path.Name(), one.Subject.Source)
		claims.affectOne(difference, one, cluster.Unknown, cause, change.CureOfMissingApplication)
		return
	}
	if before, after := c.Before.Holders(one.Before), c.After.Holders(one.After); len(before) > 1 || len(after) > 1 {
		differs := func(holder change.Holder) bool {
			return !manifest.Equal(holder.Object.Get(cluster.Spec), one.Before.Get(cluster.Spec))
		}
		if slices.ContainsFunc(slices.Concat(before, after), differs) {
			const text = "several Applications deliver it, and a copy changes"
			claims.affectOne(difference, one, cluster.Unknown, text, "keep it in one Application")
		}
	}
	claims.harmless(difference, "whatever deletes it on the way has its own entries")
	old, current := c.Before.NodeOf(one.Before.Delivery), c.After.NodeOf(one.After.Delivery)
	if old != nil && current != nil && old.GetName() != current.GetName() {
		message := fmt.Sprintf("moves from Application %s to %s", old.GetName(), current.GetName())
		claims.warn(report.ClusterMoved, one, message, "protect it with Prune=false,Delete=false and sync that first")
	}
}

// loseUnseen is for a node that goes. It takes with it what could not be read, and what left Git earlier and still runs.
func (claims *Claims) loseUnseen(c *change.Change, old *repo.Node, f fate) {
	if !old.IsSet() && !old.Cascades() {
		return
	}
	isUnread := func(gap repo.Gap) bool { return c.IsUnread(gap) && gap.Kind != repo.Absent }
	if slices.ContainsFunc(old.Gaps, isUnread) {
		claims.unknownOfNode(c, old, f.why+", and not all that it holds could be read", readByHand)
	}
	if old.IsSet() {
		claims.loseOutsideGit(c, old, f.why)
		return
	}
	f.why += ", and it still tracks the Cluster, which Git does not give it"
	for _, one := range trackedBy(c, old) {
		if own := withOwner(old, f, one.Live); own.loss >= mayBeDeleted {
			claims.lose(nil, one, own)
		}
	}
	claims.loseNamespacesLeftBy(c, nil, old, old.Label()+" goes with a cascade")
	if lacksState(c, old) {
		claims.unknownOfNode(c, old, "it goes with a cascade, and no snapshot tells which Clusters it still tracks", takeSnapshot)
	}
	if mayBeParent(c, old) {
		claims.loseOutsideGit(c, old, f.why)
	}
}

// loseOutsideGit is for a set or a parent that goes. An Application that left Git earlier may still be its own.
func (claims *Claims) loseOutsideGit(c *change.Change, old *repo.Node, why string) {
	text := old.Label() + " goes, and may still own the Application of this Cluster: " + why
	claims.affect(nil, c.LeftBehindBy(old), cluster.Unknown, text, readByHand)
	if slices.ContainsFunc(c.Before.Holds(old), argocd.Hold.StopsPrunes) {
		claims.affect(nil, c.OfUnknownApplications(), cluster.Unknown, text, readByHand)
	}
}

// loseNamespacesLeftBy is for an Application that may now delete all that it tracks. cause may be nil.
func (claims *Claims) loseNamespacesLeftBy(c *change.Change, cause change.Difference, node *repo.Node, why string) {
	if node.Live == nil {
		return
	}
	for _, resource := range node.Live.Resources {
		if resource.Kind == "Namespace" && resource.RequiresPruning {
			text := why + ", and still tracks this Cluster's Namespace, which left Git earlier"
			claims.affect(cause, c.ClustersIn(node.App.Server(), resource.Name), cluster.Unknown, text, "put the Namespace back")
		}
	}
}

// unknownOfNode is for a node of the base, and prefers the place where the user can still open it.
func (claims *Claims) unknownOfNode(c *change.Change, old *repo.Node, message, cure string) {
	var findings report.Findings
	findings.Add(report.Unknown, report.NotChecked, cmp.Or(c.Counterpart(old), old).Written, nil, message, cure)
	finding := findings[0]
	finding.Object, finding.Binding = old.Title(), change.Hash(old.Content())
	claims.add(nil, EntryOf(change.Subject{Kind: old.GetKind(), Namespace: old.GetNamespace(), Name: old.GetName()}, finding))
}

// loseObjects passes the loss of a namespace on to the Clusters in it, and claims what leaves Git and is not deleted.
func (claims *Claims) loseObjects(s *cascade) {
	differences := map[*manifest.Object]change.Difference{}
	for object := range change.Each[*change.Object](s.Change) {
		switch {
		case object.Before.Object == nil && isNamespace(object.After.Object):
			claims.harmless(object, "whatever a sync does to a namespace that exists has its own entries")
			if isRecreatedBySync(object.After.Object) {
				recreation := fate{loss: deleted, why: "a sync deletes " + object.Subject.String() + " and creates it again"}
				claims.loseNamespace(s.Change, object.After, recreation, object)
			}
		case object.After.Object == nil && isNamespace(object.Before.Object):
			claims.harmless(object, "whatever it takes with it has its own entries")
			differences[object.Before.Object] = object
		case object.After.Object != nil && isNamespace(object.After.Object):
			differences[object.Before.Object] = object
		case object.After.Object == nil && s.ofObject(object.Before).loss <= orphaned:
			claims.harmless(object, "it is not deleted")
		}
	}
	for _, old := range s.Before.Objects {
		if !isNamespace(old.Object) {
			continue
		}
		if f := s.ofNamespace(old); f.loss >= mayBeDeleted {
			claims.loseNamespace(s.Change, old, f, differences[old.Object])
		}
	}
}

func isNamespace(o *manifest.Object) bool {
	return o.Is("", "Namespace") || o.GetKind() == "SupervisorNamespace"
}

// loseNamespace takes the difference that deletes it, or nil.
func (claims *Claims) loseNamespace(c *change.Change, old delivery.Declared, f fate, cause change.Difference) {
	// A SupervisorNamespace stands on another server than its Clusters.
	server := old.Delivery.Server()
	if old.GetKind() != "Namespace" {
		server = ""
	}
	f.why += "; a namespace takes all that is in it"
	inIt := slices.DeleteFunc(c.ClustersIn(server, old.GetName()), (*change.Cluster).IsNew)
	for _, one := range inIt {
		own := f
		isElsewhere := server != "" && one.Subject.Supervisor != server && one.State != c.State(server)
		mayBeElsewhere := server != "" && one.Subject.Supervisor != server && one.State == nil
		if isElsewhere || mayBeElsewhere || one.Subject.Namespace == "" {
			own.loss = mayBeDeleted
		}
		claims.lose(cause, one, own)
	}

	// Applications and Clusters that are not in Git may stand in it.
	holdsApplications := slices.ContainsFunc(c.Before.Nodes, func(node *repo.Node) bool { return node.Home == old.GetName() })
	isArgoCDs := holdsApplications || old.GetName() == "argocd"
	mayRunArgoCD := server == "" || c.MayHoldApplications(server)
	switch {
	case cause == nil:
	case isArgoCDs && mayRunArgoCD:
		claims.unknown(cause, "it is deleted, with every Application that stands in it", readByHand)
	case len(inIt) == 0 && c.MayBeSupervisor(server) && !c.KnowsClustersIn(server, old.GetName()):
		claims.unknown(cause, "it is deleted, and no snapshot tells which Clusters stand in it", takeSnapshot)
	}
}
