package plan

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/vks-cmp/vks-cmp/internal/argocd"
	"github.com/vks-cmp/vks-cmp/internal/argocd/appset"
	"github.com/vks-cmp/vks-cmp/internal/argocd/delivery"
	"github.com/vks-cmp/vks-cmp/internal/argocd/diff"
	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/base/report"
	"github.com/vks-cmp/vks-cmp/internal/repo"
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
	"github.com/vks-cmp/vks-cmp/internal/vks/syncoption"
)

// outcome is what becomes of something that the base has, from the mildest to the worst.
type outcome int

const (
	kept outcome = iota
	// released lives on, and nothing in Git manages it.
	released
	// mayBeDeleted depends on the order of two syncs, or on what could not be read.
	mayBeDeleted
	deleted
)

// fate is an outcome with its cause.
type fate struct {
	outcome outcome
	why     string
	// guard is the option under which the deletion waits for a confirmation, or "".
	guard string
	// byHand is set where a person deletes a root, at a time of their choosing.
	byHand bool
}

func (f fate) reason() reason {
	switch {
	case f.outcome != deleted:
		return reason{cluster.Unknown, f.why}
	case f.guard != "":
		return reason{cluster.Delete, f.why + "; " + f.guard + " holds that until someone confirms it"}
	}
	return reason{cluster.Delete, f.why + "; no guard holds that"}
}

func worse(a, b fate) fate {
	if b.outcome > a.outcome {
		return b
	}
	return a
}

// pairNodes finds each node of the base in the work tree. Two Argo CDs may have namesakes, so the same file is matched first.
func (c *comparison) pairNodes() {
	c.successors, c.predecessors = map[*repo.Node]*repo.Node{}, map[*repo.Node]*repo.Node{}
	byKey := map[string][]*repo.Node{}
	for _, node := range c.Head.Nodes {
		byKey[node.Key] = append(byKey[node.Key], node)
	}
	isSameContent := func(old, node *repo.Node) bool { return manifest.Equal(old.Content(), node.Content()) }
	isSameFile := func(old, node *repo.Node) bool { return old.Origin().Name() == node.Origin().Name() }
	isAny := func(_, _ *repo.Node) bool { return true }
	for _, matches := range []func(old, node *repo.Node) bool{isSameContent, isSameFile, isAny} {
		for _, old := range c.Base.Nodes {
			for _, node := range byKey[old.Key] {
				if c.successors[old] == nil && c.predecessors[node] == nil && matches(old, node) {
					c.successors[old], c.predecessors[node] = node, old
				}
			}
		}
	}
}

// fateOfNode passes a loss down the tree, from the owners of a node of the base.
func (c *comparison) fateOfNode(node *repo.Node) fate {
	if known := c.fates[node]; known != nil {
		return *known
	}
	// A root that manages itself meets this while its own fate is being worked out.
	c.fates[node] = &fate{}
	successor := c.successors[node]
	var heirs []*repo.Node
	if successor != nil {
		heirs = successor.Owners
	}
	var f fate
	for _, owner := range node.Owners {
		f = worse(f, c.fateUnder(owner, node.Object, heirs))
	}
	if len(node.Owners) == 0 && successor == nil {
		f = c.fateOfLoose(node.Label() + " leaves Git")
	}
	switch {
	case f.outcome == deleted && node.MayNotExist:
		f.outcome = mayBeDeleted
	case f.outcome == released && successor != nil:
		f = fate{}
	case f.outcome == kept && successor != nil && c.isRecreated(node, successor):
		f = fate{outcome: deleted, why: "a sync of its parent deletes " + node.Label() + " and creates it again"}
	}
	c.fates[node] = &f
	return f
}

// isRecreated reports whether a child has Force=true or is a hook, and the change syncs its parent.
func (c *comparison) isRecreated(old, node *repo.Node) bool {
	return isRecreatedBySync(node.Object) && slices.ContainsFunc(node.Owners, func(parent *repo.Node) bool {
		if parent.IsSet() {
			return false
		}
		return c.syncs[parent] || !manifest.Equal(old.Content(), node.Content())
	})
}

func isRecreatedBySync(o *manifest.Object) bool {
	return slices.Contains(cluster.SyncOptions(o), syncoption.Force) || cluster.HookPath(o) != nil
}

// fateOfLoose is that of a root, or of an object that no Application delivers, once Git no longer shows it.
func (c *comparison) fateOfLoose(why string) fate {
	for _, gap := range c.Head.Gaps {
		if gap.Node == nil && gap.Matters && gap.Kind != repo.Doubtful && !c.stays(gap) {
			return fate{outcome: mayBeDeleted, why: "it is not in the part of the work tree that could be read"}
		}
	}
	return fate{outcome: deleted, why: why, byHand: true}
}

// fateOfObject is that of an object of the base, whether the work tree still has it or not.
func (c *comparison) fateOfObject(old delivery.Declared) (f fate) {
	switch {
	case old.Delivery.App == nil && c.Head.Covers(old.Delivery.Path):
		return fate{why: "is now a part of something else, which has its own entries"}
	case old.Delivery.App == nil:
		return c.fateOfLoose(old.Title() + " leaves Git")
	}
	holders := c.before.holders[old.Key()]
	for _, holder := range holders {
		own := c.fateUnder(holder.node, holder.object, c.after.holdersOf(old))
		if own.outcome == deleted && len(holders) > 1 {
			own.outcome, own.why = mayBeDeleted, own.why+", if that Application was the last to sync it"
		}
		f = worse(f, own)
	}
	return f
}

// fateUnder is what one owner of the base does to an object. heirs are the nodes that hold the object in the work tree.
func (c *comparison) fateUnder(owner *repo.Node, o *manifest.Object, heirs []*repo.Node) fate {
	ownerFate, successor := c.fateOfNode(owner), c.successors[owner]
	others := slices.DeleteFunc(slices.Clone(heirs), func(heir *repo.Node) bool { return heir == successor })
	var f fate
	switch {
	case ownerFate.outcome >= mayBeDeleted:
		f = fateWithOwner(owner, ownerFate, o)
		if successor != nil && len(others) == len(heirs) {
			// The owner may live on, and then it prunes what has left it.
			f = worse(f, fateOnLeaving(owner, successor, o, len(others) > 0))
		}
	case ownerFate.outcome == released:
		f = ownerFate
	case len(others) < len(heirs):
		return fate{}
	default:
		// Only a root that manages itself has no successor here.
		f = fateOnLeaving(owner, cmp.Or(successor, owner), o, len(others) > 0)
	}
	if f.outcome == released && len(heirs) > 0 {
		return fate{}
	}
	// A set deletes its Application whoever else wants it. An Application spares what another has taken over by then.
	mayBeTakenOver := f.byHand || slices.ContainsFunc(others, takesOverByItself)
	isRace := len(others) > 0 && !owner.IsSet() && mayBeTakenOver
	if f.outcome == deleted && isRace {
		f.outcome = mayBeDeleted
		f.why = fmt.Sprintf("%s moves from %s to %s, and the first deletes it unless the second has synced by then",
			o.Title(), owner.Label(), others[0].GetName())
	}
	return f
}

func takesOverByItself(heir *repo.Node) bool { return heir.IsSet() || heir.App.AutoSyncs() }

// fateWithOwner is that of an object whose owner is deleted, or may be.
func fateWithOwner(owner *repo.Node, ownerFate fate, o *manifest.Object) fate {
	f := ownerFate
	if owner.IsSet() {
		// Kubernetes collects them, whatever the set's policy says.
		f.why += ", with the Applications that it owns"
		return f
	}
	switch guard := owner.App.Guard(syncoption.Delete, o); {
	case !owner.App.Cascades() && f.outcome == deleted:
		return fate{outcome: released, why: "its " + owner.Label() + " goes without a cascade"}
	case !owner.App.Cascades():
		return fate{outcome: released, why: "its " + owner.Label() + " may go, without a cascade"}
	case guard == "false":
		return fate{outcome: released, why: "its " + owner.Label() + " goes, and Delete=false keeps it"}
	case guard == "confirm":
		f.guard = "Delete=confirm"
	}
	f.why += "; " + owner.Label() + " takes its objects with it"
	return f
}

// fateOnLeaving is that of an object whose owner stays and no longer has it.
func fateOnLeaving(old, owner *repo.Node, o *manifest.Object, isTakenOver bool) fate {
	leaves := o.Title() + " leaves " + owner.Label()
	switch {
	case slices.ContainsFunc(owner.Gaps, func(gap repo.Gap) bool { return gap.Kind != repo.LiveGenerator }):
		return fate{outcome: mayBeDeleted, why: o.Title() + " is not in the part of " + owner.Label() + " that could be read"}
	case owner.IsSet() && !appset.DeletesApplications(owner.Object):
		return fate{outcome: released, why: leaves + ", whose policy deletes no Application"}
	case owner.IsSet():
		return fate{outcome: deleted, why: leaves}
	case old.App.Server() != owner.App.Server():
		// Two spellings of one Supervisor cannot be told from two Supervisors.
		const text = "%s moves from the Supervisor %s to %s, and leaves %s behind"
		return fate{outcome: mayBeDeleted, why: fmt.Sprintf(text, owner.Label(), old.App.Server(), owner.App.Server(), o.Title())}
	}
	// The live object has the base's annotations. The Application may sync before its own change arrives, or after.
	before, after := old.App.Guard(syncoption.Prune, o), owner.App.Guard(syncoption.Prune, o)
	prunesBefore := old.App.AutoPrunes() && before == ""
	prunesAfter := owner.App.AutoPrunes() && after == ""
	prunesUnasked := prunesBefore || prunesAfter
	switch {
	case isTakenOver && !prunesUnasked:
		return fate{}
	case after == "false" && prunesUnasked:
		return fate{outcome: mayBeDeleted, why: leaves + ", which prunes it if it syncs before Prune=false arrives"}
	case after == "false":
		return fate{outcome: released, why: leaves + ", and Prune=false keeps it"}
	case after == "confirm" && !prunesUnasked:
		return fate{outcome: deleted, why: leaves, guard: "Prune=confirm"}
	}
	return fate{outcome: deleted, why: leaves}
}

// deliveryReasons say what becomes of a Cluster that stays in Git, through what delivers it.
func (c *comparison) deliveryReasons(old, current delivery.Declared) (reasons []reason) {
	before, after := old.Delivery.App, current.Delivery.App
	if before == nil || after == nil {
		return nil
	}
	if f := c.fateOfObject(old); f.outcome >= mayBeDeleted {
		reasons = append(reasons, f.reason())
	}
	moves := c.successors[c.before.nodeOf(old.Delivery)] != c.after.nodeOf(current.Delivery)
	if moves {
		message := fmt.Sprintf("moves from Application %s to %s", before.GetName(), after.GetName())
		const cure = "protect it with Prune=false,Delete=false and sync that first"
		c.Findings.Add(report.Warning, report.ClusterMoved, current.Object, nil, message, cure)
	}
	if cluster.IsTKC(current.Object) {
		return reasons
	}
	becomesClientSide := moves || !old.Delivery.ClientSide(old.Object)
	if current.Delivery.ClientSide(current.Object) && becomesClientSide {
		reasons = append(reasons, reason{cluster.Unknown, clientSideSync})
	}
	if diff.ReleasesEdits(*before, *after, current.Object) {
		reasons = append(reasons, reason{cluster.Unknown, "an ignore rule goes, which releases any edit that it has hidden"})
	}
	if isSkipped(old.Object) && !isSkipped(current.Object) {
		reasons = append(reasons, reason{cluster.Unknown, "the hook Skip ends, and the edits that it has held back take effect"})
	}
	return reasons
}

func isSkipped(o *manifest.Object) bool {
	phases, _ := o.Annotation(cluster.AnnotationHook)
	return slices.Contains(syncoption.Split(phases), "Skip")
}

// compareInterim is for an Application that may sync the new files while it still has its old settings.
func (c *comparison) compareInterim(old *repo.Node) {
	app := old.App
	rendered := map[string]*manifest.Object{}
	for _, one := range delivery.UniqueObjects(old.Interim.Deliveries, nil, func(*manifest.Object) bool { return true }) {
		rendered[one.Key()] = one.Object
	}
	// An automatic sync does not prune everything, unless it is allowed to.
	mayPrune := len(rendered) > 0 || app.Get(argocd.AutomatedPath.Field("allowEmpty")) == true
	prunes := app.AutoPrunes() && mayPrune
	race := old.Label() + " may sync the new files with its old settings"
	for _, one := range c.before.clustersOf[old] {
		interim := rendered[one.Key()]
		isLike := func(h holding) bool { return manifest.Equal(h.object.Get(cluster.Spec), interim.Get(cluster.Spec)) }
		switch {
		case interim == nil && prunes && app.Guard(syncoption.Prune, one.Object) == "":
			c.bearOn([]delivery.Declared{one}, reason{cluster.Unknown, race + ", which prunes the Cluster"})
		case interim == nil || isLike(holding{object: one.Object}) || slices.ContainsFunc(c.after.holders[one.Key()], isLike):
		default:
			c.bearOn([]delivery.Declared{one}, reason{cluster.Unknown, race + ", which gives the Cluster another spec"})
		}
	}
	if !prunes {
		return
	}
	isRendered := map[string]bool{}
	for _, o := range delivery.Select(old.Interim.Deliveries, argocd.MakesApplications) {
		isRendered[o.Identity()] = true
	}
	for _, child := range old.Children {
		if !isRendered[child.Identity()] && app.Guard(syncoption.Prune, child.Object) == "" {
			f := worse(fate{outcome: mayBeDeleted, why: race + ", which prunes " + child.Label()}, c.fateOfNode(child))
			c.fates[child] = &f
		}
	}
}
