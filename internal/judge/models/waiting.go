package models

import (
	"slices"

	"github.com/vks-cmp/vks-cmp/internal/argocd/delivery"
	"github.com/vks-cmp/vks-cmp/internal/base/report"
	"github.com/vks-cmp/vks-cmp/internal/change"
	"github.com/vks-cmp/vks-cmp/internal/judge/ledger"
	"github.com/vks-cmp/vks-cmp/internal/judge/rules"
	"github.com/vks-cmp/vks-cmp/internal/predict"
	"github.com/vks-cmp/vks-cmp/internal/repo"
	"github.com/vks-cmp/vks-cmp/internal/repo/config"
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
	"github.com/vks-cmp/vks-cmp/internal/vks/syncoption"
)

const takeSnapshot = "list its Supervisor in " + config.FileName + ", and commit what `vks-cmp snapshot` writes"

// Charge is the syncs that a change answers for on one Cluster. Either or both may be nil.
type Charge struct {
	// FromBase is its own edit, which starts from a base that has arrived or may have.
	FromBase *predict.Outcome
	// FromLive is all that separates the live Cluster from the change. It counts where the base does not arrive by itself.
	FromLive *predict.Outcome
	// heldBy says what has kept the base from arriving.
	heldBy string
}

// Outcomes are those of the two that are set.
func (c Charge) Outcomes() []*predict.Outcome {
	return slices.DeleteFunc([]*predict.Outcome{c.FromBase, c.FromLive}, func(o *predict.Outcome) bool { return o == nil })
}

// ChargeOf says where the syncs of a Cluster start. Only a base that will arrive by itself is taken as synced.
func ChargeOf(c *change.Change, one *change.Cluster) Charge {
	if one.Before.Object == nil {
		return Charge{FromLive: one.FromLive}
	}
	if one.FromLive == nil || !one.HasBacklog() {
		return Charge{FromBase: one.FromBase}
	}

	const denial = "a denial, or a snapshot that is several steps behind,"
	both := Charge{FromBase: one.FromBase, FromLive: one.FromLive}
	wasDenied := one.BaseFromLive != one.FromLive && isDenied(c, one.BaseFromLive)
	switch {
	case wasDenied && !isDenied(c, one.FromLive):
		// The base never ran, so there is no step from it.
		return Charge{FromLive: one.FromLive, heldBy: denial}
	case wasDenied && one.IsEdited:
		both.heldBy = denial
	case len(one.Holds) > 0 && one.IsEdited:
		// The edit arrives only with a sync that brings the rest too.
		both.heldBy = one.Holds[0].Name
	case len(one.Lifted) > 0:
		both.heldBy = slices.Concat(one.Holds, one.Lifted)[0].Name
	default:
		return Charge{FromBase: one.FromBase}
	}
	// The step from the base is moot only where a current state shows that nobody has synced the base.
	// A TKC keeps it, since its live copy does not always tell a removed setting from a default.
	if len(one.Holds) > 0 && one.IsStateCurrent && !one.IsTKC() {
		both.FromBase = nil
	}
	return both
}

// isDenied takes an error that the base accepts for none: the project then knows better than the snapshot.
func isDenied(c *change.Change, o *predict.Outcome) bool {
	denials := c.Policy.Accept.Filter(rules.Admission([]*predict.Outcome{o})).Of(report.Error)
	return slices.ContainsFunc(denials, func(denial report.Finding) bool { return denial.Rule != report.ClusterShared })
}

// claimWaitingWork charges a change with the work that it releases.
func claimWaitingWork(c *change.Change) (claims Claims) {
	for difference := range change.Each[*change.OfCluster](c) {
		if difference.Part == change.Backlog {
			claims.claimBacklog(c, difference)
		}
	}
	for _, one := range c.Clusters {
		if one.Stays() && len(one.Lifted) > 0 && !knowsBacklog(one) {
			text := one.Lifted[0].Name + " ends, which releases any edit that it has held back, and no snapshot tells of those"
			claims.affectOne(nil, one, cluster.Unknown, text, takeSnapshot)
		}
	}
	for lifted := range change.Each[*change.LiftedHold](c) {
		claims.harmless(lifted, "whatever that releases has its own entries")
		for _, node := range lifted.Node.Subtree() {
			claims.releaseUnseen(c, lifted, node)
		}
	}
	for node := range change.Each[*change.Node](c) {
		if node.Before == nil && !node.After.IsSet() && node.After.App.AutoPrunes() {
			claims.prune(c, nil, node.After, node.Sentence())
		}
	}
	return claims
}

// knowsBacklog reports whether the state tells what waits for a Cluster.
func knowsBacklog(one *change.Cluster) bool {
	if one.IsTKC() && one.FromLive != nil && len(one.FromLive.Unsure()) > 0 {
		return false
	}
	return one.IsStateKnown()
}

func (claims *Claims) claimBacklog(c *change.Change, backlog *change.OfCluster) {
	one := backlog.Cluster
	charge := ChargeOf(c, one)
	claims.harmless(backlog, "it has entries of its own if this change releases that")

	if charge.FromLive == nil {
		return
	}
	var own ledger.Ledger
	if charge.FromBase != nil {
		own = OfSync(one, charge.FromBase)
	}
	for _, entry := range OfSync(one, charge.FromLive) {
		repeatsOwn := slices.ContainsFunc(own, func(other ledger.Entry) bool {
			isSameField := len(entry.Clue.Edit.Path) > 0 && slices.Equal(other.Clue.Edit.Path, entry.Clue.Edit.Path)
			saysSame := isSameField || other.Cause == entry.Cause
			return other.Group == entry.Group && other.Effect == entry.Effect && saysSame
		})
		if !repeatsOwn {
			entry.Cause += "; measured from the live Cluster, since " + charge.heldBy + " keeps it from being as the base says"
			claims.add(nil, entry)
		}
	}
}

// releaseUnseen is for what waits at or below a freed node, and stands on neither side: a Cluster or an Application that left Git.
func (claims *Claims) releaseUnseen(c *change.Change, lifted *change.LiftedHold, node *repo.Node) {
	hold := lifted.Hold
	isOwnHold := node == lifted.Node
	if hold.OnlyPrunes && !isOwnHold {
		return
	}
	prunes := hold.OnlyPrunes || node.IsSet() || node.App.AutoPrunes()
	if prunes && !node.IsSet() {
		claims.prune(c, lifted, node, lifted.Sentence())
	}

	isParent := node.IsSet() || len(node.Children) > 0
	switch {
	case slices.ContainsFunc(node.Gaps, c.IsUnread):
		claims.unknown(lifted, "it "+lifted.Text+", and not all that "+node.Label()+" holds could be read", readByHand)
	case hold.IsUnlikely && !node.IsSet() && !c.IsSupervisor(node.App.Server()) && !isParent:
	case prunes && lacksState(c, node) && !mayBeParent(c, node):
		claims.unknown(lifted, "it "+lifted.Text+", which lets Argo CD prune whatever has left "+node.Label()+" before", takeSnapshot)
	case mayBeParent(c, node):
		claims.releaseApplications(c, lifted, node)
	}
}

// mayBeParent also holds for an Application whose last child has left Git, and may still run.
func mayBeParent(c *change.Change, node *repo.Node) bool {
	if node.IsSet() || len(node.Children) > 0 || len(c.LeftBehindBy(node)) > 0 {
		return true
	}
	deliversBesideItself := node.App.DestinationNamespace() == node.Home && c.MayHoldApplications(node.App.Server())
	reachesArgoCD := deliversBesideItself || node.App.DeliversToArgoCD()
	return reachesArgoCD && len(node.Deliveries) > 0 && isEmpty(node)
}

func isEmpty(node *repo.Node) bool {
	return !slices.ContainsFunc(node.Deliveries, func(d delivery.Delivery) bool { return len(d.Objects) > 0 })
}

// releaseApplications is for a set or a parent. An Application that it still has to delete shows only in the Clusters that it tracks.
func (claims *Claims) releaseApplications(c *change.Change, lifted *change.LiftedHold, node *repo.Node) {
	text := lifted.Text + ", which lets it delete an Application that has left it before"
	lacksAnyState := slices.ContainsFunc(node.Subtree(), func(below *repo.Node) bool { return lacksState(c, below) })
	knowsNoSupervisor := len(node.Children) == 0 && !c.KnowsAnyState()
	if lacksAnyState || knowsNoSupervisor {
		claims.unknown(lifted, "it "+text, takeSnapshot)
	}
	exposed := slices.Concat(c.OfUnknownApplications(), c.LeftBehindBy(node))
	for _, one := range c.Clusters {
		if one.Stays() && one.After.Delivery.App == nil && !one.IsStateKnown() {
			exposed = append(exposed, one)
		}
	}
	claims.affect(lifted, exposed, cluster.Unknown, lifted.Subject.String()+" "+text+", such as this Cluster's", readByHand)
}

// prune deletes the live Clusters that an Application tracks, and that Git does not give it. cause may be nil.
func (claims *Claims) prune(c *change.Change, cause change.Difference, node *repo.Node, why string) {
	if node.IsPartlyRead() {
		return
	}
	claims.loseNamespacesLeftBy(c, cause, node, why)
	for _, one := range trackedBy(c, node) {
		f := fate{loss: deleted, why: why + ", and it still tracks " + one.Subject.String() + ", which left it earlier"}
		switch guard := node.App.Guard(syncoption.Prune, one.Live); guard {
		case "false":
			continue
		case "confirm":
			f.guard = "Prune=confirm"
		}
		claims.lose(cause, one, f)
	}
}

// trackedBy returns the live Clusters that belong to an Application, and that it delivers on neither side.
func trackedBy(c *change.Change, node *repo.Node) (clusters []*change.Cluster) {
	isIt := func(other *repo.Node) bool { return other == node || c.Counterpart(other) == node }
	for _, one := range c.Clusters {
		if !isIt(one.Tracker) {
			continue
		}
		holders := slices.Concat(c.Before.Holders(one.Before), c.After.Holders(one.After))
		if !slices.ContainsFunc(holders, func(holder change.Holder) bool { return isIt(holder.Node) }) {
			clusters = append(clusters, one)
		}
	}
	return clusters
}

// lacksState reports whether an Application may have Clusters at a destination of which no snapshot tells.
func lacksState(c *change.Change, node *repo.Node) bool {
	if node.IsSet() || !c.MayBeSupervisor(node.App.Server()) {
		return false
	}
	own := slices.DeleteFunc(c.Below(node), func(one *change.Cluster) bool {
		return c.Before.NodeOf(one.Before.Delivery) != node && c.After.NodeOf(one.After.Delivery) != node
	})
	switch {
	case len(own) > 0:
		return slices.ContainsFunc(own, func(one *change.Cluster) bool { return !one.IsStateKnown() })
	case len(node.Children) > 0 || node.App.DeliversToArgoCD():
		return false
	}
	return c.State(node.App.Server()) == nil
}
