package plan

import (
	"slices"

	"github.com/vks-cmp/vks-cmp/internal/argocd"
	"github.com/vks-cmp/vks-cmp/internal/argocd/delivery"
	"github.com/vks-cmp/vks-cmp/internal/argocd/diff"
	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/predict"
	"github.com/vks-cmp/vks-cmp/internal/repo"
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
	"github.com/vks-cmp/vks-cmp/internal/vks/syncoption"
)

// compareNodes enters each Application and ApplicationSet that comes, goes or changes.
func (c *comparison) compareNodes() {
	for _, node := range c.Head.Nodes {
		old := c.predecessors[node]
		c.syncs[node] = old == nil || !manifest.Equal(old.Get(cluster.Spec), node.Get(cluster.Spec)) || !deliverSame(old, node)
	}
	// Owners come before what they own, so a child's fate is raised before its own children's are asked for.
	for _, old := range c.Base.Nodes {
		if old.Interim != nil {
			c.compareInterim(old)
		}
	}
	for _, old := range c.Base.Nodes {
		if f := c.fateOfNode(old); f.outcome != kept {
			c.recordLoss(old, f)
		}
	}
	for _, node := range c.Head.Nodes {
		if old := c.predecessors[node]; old != nil {
			c.compareFields(old, node)
		} else {
			c.record(Cascade, cluster.None, node.Label(), "comes; what it delivers has its own entries")
		}
	}
}

func deliverSame(old, node *repo.Node) bool {
	sameObject := func(a, b *manifest.Object) bool { return a == b || manifest.Equal(a.Content(), b.Content()) }
	return slices.EqualFunc(old.Deliveries, node.Deliveries, func(a, b delivery.Delivery) bool {
		return slices.EqualFunc(a.Objects, b.Objects, sameObject)
	})
}

// recordLoss enters a node that goes. Its Clusters get their effects by themselves; what was not read cannot.
func (c *comparison) recordLoss(old *repo.Node, f fate) {
	c.record(Cascade, cluster.None, old.Label(), f.why+"; what it delivered has its own entries")
	takesObjects := old.IsSet() || old.App.Cascades()
	if f.outcome < mayBeDeleted || !takesObjects {
		return
	}
	for _, gap := range old.Gaps {
		if c.matters(gap) && gap.Kind != repo.Doubtful && gap.Kind != repo.Absent {
			c.unknown(c.inWorkTree(old), f.why+", and not all that it holds could be read")
		}
	}
	if !old.IsSet() {
		c.planStragglers(old, old.App, syncoption.Delete, f.why)
	}
}

// inWorkTree prefers the work tree's copy of an Application or ApplicationSet, whose place the user can open.
func (c *comparison) inWorkTree(old *repo.Node) *manifest.Object {
	if successor := c.successors[old]; successor != nil {
		return successor.Written
	}
	return old.Written
}

func (c *comparison) compareFields(old, node *repo.Node) {
	if manifest.Equal(old.Content(), node.Content()) {
		c.planResumedPruning(old, node)
		return
	}
	for _, change := range diff.ClaimChanges(old.Object, node.Object) {
		switch change.Claim {
		case diff.Harmless:
			c.record(ApplicationTable, cluster.None, node.Label(), change.Text)
		case diff.FreesPrunes:
			if node.IsSet() {
				continue
			}
			c.planFreedPrunes(node, change.Text)
		case diff.FreesApplications:
			// The Applications that the set has held are in no file, so nothing below it need show a Cluster.
			if c.mayHoldClusters(node) {
				c.unknown(node.Written, change.Text)
			} else {
				c.record(HarmlessThings, cluster.None, node.Label(), change.Text+", and no Cluster is below it")
			}
		default:
			c.leaveUnclaimed(node, "its "+node.GetKind()+"'s "+change.Text)
		}
	}
	c.planResumedPruning(old, node)
}

// mayHoldClusters is false where nothing below a node is a Cluster, or goes to a destination that has some.
func (c *comparison) mayHoldClusters(node *repo.Node) bool {
	return hidesClusters(node) || len(node.Children)+len(node.Deliveries) == 0 ||
		slices.ContainsFunc(node.Subtree(), func(below *repo.Node) bool {
			return !below.IsSet() && c.mayBeSupervisor(below.App.Server())
		})
}

func (c *comparison) mayBeSupervisor(server string) bool {
	_, isListed := c.Project.Supervisor(server)
	isItsServer := func(one delivery.Declared) bool { return one.Delivery.Server() == server }
	return isListed || slices.ContainsFunc(c.before.clusters, isItsServer) || slices.ContainsFunc(c.after.clusters, isItsServer)
}

// planFreedPrunes is for an Application that stops holding back what left Git earlier.
func (c *comparison) planFreedPrunes(node *repo.Node, change string) {
	isKnown := c.planStragglers(node, node.App, syncoption.Prune, change)
	isParent := len(node.Children) > 0 && c.mayHoldClusters(node)
	mayHoldOwn := c.mayBeSupervisor(node.App.Server()) || hidesClusters(node)
	mayHoldUnknown := mayHoldOwn && !isKnown
	if isParent || mayHoldUnknown {
		c.unknown(node.Written, change+", which lets Argo CD prune whatever has left the Application before")
	} else {
		c.record(ApplicationTable, cluster.None, node.Label(), change)
	}
}

// planResumedPruning is for an Application that could not sync in the base, or did not by itself, and now prunes what has left it.
func (c *comparison) planResumedPruning(old, node *repo.Node) {
	if node.IsSet() || node.IsPartlyRead() {
		return
	}
	turnsPruningOn := node.App.AutoPrunes() && !old.App.AutoPrunes()
	if old.IsPartlyRead() || turnsPruningOn {
		c.planStragglers(node, node.App, syncoption.Prune, node.Label()+" starts to prune")
	}
}

// planStragglers deletes the live Clusters that an Application tracks and that neither tree has.
// isKnown is false where no state tells of them.
func (c *comparison) planStragglers(node *repo.Node, app *argocd.Application, action, why string) (isKnown bool) {
	c.state = c.states[app.Server()]
	holder := delivery.Delivery{App: app, Owner: node.Written, Source: node.Written.File}
	for _, absent := range (predict.Predictor{Snapshot: c.state}).Absent([]delivery.Delivery{holder}) {
		gone := delivery.Declared{Object: absent.Object, Delivery: holder}
		isInGit := c.before.hasNamesake(gone.GetKind(), gone) || c.after.hasNamesake(gone.GetKind(), gone)
		isPlanned := slices.ContainsFunc(c.Clusters, func(planned Cluster) bool {
			return planned.Title() == gone.Title() && mayBeSameServer(planned.Supervisor, app.Server())
		})
		guard := app.Guard(action, absent.Object)
		if isInGit || isPlanned || guard == "false" {
			continue
		}
		f := fate{outcome: deleted, why: why + ", and it still tracks " + gone.Title() + ", which left Git earlier"}
		if guard != "" {
			f.guard = action + "=" + guard
		}
		c.setAllGroups(gone, f.reason())
		c.warnOfDeletion(gone, holder.Source)
	}
	return c.state.CoversClusters(app.DestinationNamespace())
}
