package models

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/vks-cmp/vks-cmp/internal/argocd"
	"github.com/vks-cmp/vks-cmp/internal/argocd/delivery"
	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/change"
	"github.com/vks-cmp/vks-cmp/internal/repo"
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
	"github.com/vks-cmp/vks-cmp/internal/vks/syncoption"
)

// loss is how far something of the base is lost, from the mildest to the worst.
type loss int

const (
	kept loss = iota
	// orphaned lives on, and nothing in Git manages it.
	orphaned
	// mayBeDeleted depends on the order of two syncs, or on what could not be read.
	mayBeDeleted
	deleted
)

// fate is what Argo CD and Kubernetes do to something of the base, with the cause.
type fate struct {
	loss loss
	why  string
	// cure is set where a guard is not the way to settle a doubt.
	cure string
	// guard is the option under which the deletion waits for a confirmation, or "".
	guard string
	// byHand is set where a person deletes a root, at a time of their choosing.
	byHand bool
}

func worse(a, b fate) fate {
	if b.loss > a.loss {
		return b
	}
	return a
}

// cascade passes losses down from owners to what they own. It works out each node's fate once.
type cascade struct {
	*change.Change
	fates map[*repo.Node]fate
	// namespaces are the base's Namespace objects by name, and clusters the base's Clusters by their keys.
	namespaces map[string][]delivery.Declared
	clusters   map[string]*change.Cluster
	// hasNewGap is set where a loose file that may hold anything can no longer be read.
	hasNewGap bool
}

func newCascade(c *change.Change) *cascade {
	s := &cascade{Change: c, fates: map[*repo.Node]fate{}, namespaces: map[string][]delivery.Declared{}}
	for _, o := range c.Before.Objects {
		if o.Is("", "Namespace") {
			s.namespaces[o.GetName()] = append(s.namespaces[o.GetName()], o)
		}
	}
	s.clusters = map[string]*change.Cluster{}
	for _, one := range c.Clusters {
		if one.Before.Object != nil {
			s.clusters[one.Before.Key()] = one
		}
	}
	for difference := range change.Each[*change.Gap](c) {
		if gap := difference.After; gap != nil && gap.Node == nil && gap.Matters && gap.Kind != repo.Doubtful {
			s.hasNewGap = true
		}
	}
	return s
}

// ofNode is the fate of an Application or an ApplicationSet of the base.
func (s *cascade) ofNode(node *repo.Node) fate {
	if known, isKnown := s.fates[node]; isKnown {
		return known
	}
	// A root that manages itself meets this while its own fate is being worked out.
	s.fates[node] = fate{}

	successor := s.Counterpart(node)
	var newOwners []*repo.Node
	if successor != nil {
		newOwners = successor.Owners
	}
	var f fate
	for _, owner := range node.Owners {
		f = worse(f, s.under(owner, node.Object, newOwners))
	}
	if len(node.Owners) == 0 && successor == nil {
		f = s.ofLoose(node.Label() + " leaves Git")
	}
	isRoot := len(node.Owners) == 0 && successor != nil && len(successor.Owners) == 0
	switch {
	case isRoot && !node.IsOnlyLive && !change.StaysInPlace(node.Holder(), successor.Holder()):
		f = fateOfMove(node.Label())
	case f.loss == deleted && node.MayNotExist:
		f.loss = mayBeDeleted
	case f.loss == orphaned && successor != nil:
		f = fate{}
	}
	if f.loss == kept && successor != nil && s.isRecreated(node, successor) {
		f = fate{loss: deleted, why: "a sync of its parent deletes " + node.Label() + " and creates it again"}
	}
	f = worse(f, s.withItsNamespace(node))
	s.fates[node] = f
	return f
}

// fateOfMove is that of something loose which is no longer where its unknown Application reads.
func fateOfMove(what string) fate {
	why := what + " moves, and whatever applies it may take that for its removal"
	return fate{loss: mayBeDeleted, why: why, cure: change.CureOfMissingApplication}
}

// withItsNamespace is the fate that a node gets from the Namespace in which it stands.
func (s *cascade) withItsNamespace(node *repo.Node) (f fate) {
	home := argocd.InCluster
	if len(node.Owners) > 0 && !node.Owners[0].IsSet() {
		home = node.Owners[0].App.Server()
	}
	for _, namespace := range s.namespaces[node.Home] {
		server := namespace.Delivery.Server()
		if own := s.ofNamespace(namespace); own.loss >= mayBeDeleted && s.Policy.MayBeSame(server, home) {
			own.why += "; it takes " + node.Label() + " with it"
			if server != home {
				own.loss = mayBeDeleted
			}
			f = worse(f, own)
		}
	}
	return f
}

// isRecreated reports whether a child has Force=true or is a hook, and the change syncs its parent.
func (s *cascade) isRecreated(old, node *repo.Node) bool {
	return isRecreatedBySync(node.Object) && slices.ContainsFunc(node.Owners, func(parent *repo.Node) bool {
		if parent.IsSet() {
			return false
		}
		return s.Syncs(parent) || !manifest.Equal(old.Content(), node.Content())
	})
}

func isRecreatedBySync(o *manifest.Object) bool {
	return slices.Contains(cluster.SyncOptions(o), syncoption.Force) || cluster.HookPath(o) != nil
}

// ofLoose is the fate of a root, or of an object that no Application delivers, once Git no longer shows it.
func (s *cascade) ofLoose(why string) fate {
	if s.hasNewGap {
		return fate{loss: mayBeDeleted, why: "it is not in the part of the work tree that could be read"}
	}
	return fate{loss: deleted, why: why, byHand: true}
}

// ofNamespace is the fate of a Namespace or a SupervisorNamespace of the base, whether it stays in Git or not.
func (s *cascade) ofNamespace(old delivery.Declared) fate {
	isIt := func(o delivery.Declared) bool {
		isLooseCopy := old.Delivery.App == nil && o.Identity() == old.Identity()
		return isLooseCopy || o.Key() == old.Key()
	}
	at := slices.IndexFunc(s.After.Objects, isIt)
	if at < 0 {
		return s.ofObject(old)
	}
	current := s.After.Objects[at]
	switch {
	case isRecreatedBySync(current.Object) && s.Syncs(s.After.NodeOf(current.Delivery)):
		return fate{loss: deleted, why: "a sync deletes " + old.Title() + " and creates it again"}
	case old.Delivery.App == nil && current.Delivery.App == nil && !change.StaysInPlace(old.Delivery, current.Delivery):
		return fateOfMove(old.Title())
	case old.Delivery.App == nil:
		return fate{}
	}
	return s.ofObject(old)
}

// ofObject is the fate of an object of the base. A loose one must have left Git.
func (s *cascade) ofObject(old delivery.Declared) (f fate) {
	if old.Delivery.App == nil {
		return s.ofLooseObject(old)
	}
	holders := s.Before.Holders(old)
	for _, holder := range holders {
		var newHolders []*repo.Node
		for _, other := range s.After.Holders(old) {
			if other.Node == s.Counterpart(holder.Node) || !s.mayBeApart(holder.Node, other.Node) {
				newHolders = append(newHolders, other.Node)
			}
		}
		own := s.under(holder.Node, holder.Object, newHolders)
		if one := s.clusters[old.Key()]; one != nil {
			own = worse(own, s.withLiveGuards(one, holder.Node, newHolders))
		}
		mayBeAnothers := len(holders) > 1 || len(newHolders) < len(s.After.Holders(old))
		if own.loss == deleted && mayBeAnothers {
			own.loss, own.why = mayBeDeleted, own.why+", unless another Application has synced this very object since"
		}
		f = worse(f, own)
	}
	return f
}

// mayBeApart reports whether two Applications may reach different servers, though they spell their destination alike.
// old is of the base, and other of the change.
func (s *cascade) mayBeApart(old, other *repo.Node) bool {
	server := old.App.Server()
	if manifest.Placeholder.MatchString(server) || old.Key == other.Key {
		return true
	}
	// Each of several Argo CDs has its own in-cluster destination.
	sharesOwner := slices.ContainsFunc(change.Ancestry(old), func(owner *repo.Node) bool {
		return slices.Contains(change.Ancestry(other), s.Counterpart(owner))
	})
	return argocd.IsInCluster(server) && !sharesOwner
}

// ofLooseObject is the fate of an object that no known Application has delivered, and that Git no longer shows.
func (s *cascade) ofLooseObject(old delivery.Declared) fate {
	one := s.clusters[old.Key()]
	isLive := one != nil && one.Live != nil
	isGuarded := func(o *manifest.Object) bool {
		options := cluster.SyncOptions(o)
		return syncoption.Value(options, syncoption.Prune) == "false" && syncoption.Value(options, syncoption.Delete) == "false"
	}
	isRepackedInPlace := slices.ContainsFunc(s.After.Deliveries, func(d delivery.Delivery) bool {
		return d.IsPackage && change.StaysInPlace(old.Delivery, d)
	})
	switch isCovered := s.After.Covers(old.Delivery.Path); {
	case isCovered && !isLive && !isRepackedInPlace:
		return fate{why: "it is now a part of something else, which has its own entries"}
	case isLive && isGuarded(old.Object) && isGuarded(one.Live):
		return fate{loss: orphaned, why: old.Title() + " leaves Git, and Prune=false and Delete=false keep it"}
	}
	return s.ofLoose(old.Title() + " leaves Git")
}

// withLiveGuards is the fate of a Cluster by the options that it has on the Supervisor, which are the ones that Argo CD reads.
func (s *cascade) withLiveGuards(one *change.Cluster, owner *repo.Node, newHolders []*repo.Node) fate {
	if one.Live != nil {
		f := s.under(owner, one.Live, newHolders)
		if len(cluster.SyncOptions(one.Before.Object)) > 0 {
			f.why += ", since the live Cluster lacks the options that Git gives it"
		}
		return f
	}
	mayLackThem := !one.IsStateKnown() && len(s.Before.HoldsOnEdits(owner)) > 0
	unguarded := one.Before.Copy()
	unguarded.Remove(cluster.Annotations)
	if f := s.under(owner, unguarded, newHolders); mayLackThem && f.loss >= mayBeDeleted {
		return fate{loss: mayBeDeleted, why: f.why + "; Git guards it, and only a snapshot tells whether that has been synced"}
	}
	return fate{}
}

// under is what one owner of the base does to an object. newHolders are the nodes that hold the object after the change.
func (s *cascade) under(owner *repo.Node, o *manifest.Object, newHolders []*repo.Node) fate {
	f := s.onceArrived(owner, o, newHolders)
	if isPrunedMeanwhile(owner, o) {
		f = worse(f, fate{loss: mayBeDeleted, why: raceOf(owner) + ", which deletes " + o.Title(), cure: cureOfRace})
	}
	return f
}

// onceArrived is under for an owner that gets all of the change at once.
func (s *cascade) onceArrived(owner *repo.Node, o *manifest.Object, newHolders []*repo.Node) fate {
	ownerFate, successor := s.ofNode(owner), s.Counterpart(owner)
	others := slices.DeleteFunc(slices.Clone(newHolders), func(holder *repo.Node) bool { return holder == successor })
	staysWithOwner := len(others) < len(newHolders)
	var f fate
	switch {
	case ownerFate.loss >= mayBeDeleted:
		f = withOwner(owner, ownerFate, o)
		if successor != nil && !staysWithOwner {
			// The owner may live on, and then it prunes what has left it.
			f = worse(f, onLeaving(owner, successor, o, len(others) > 0))
		}
	case ownerFate.loss == orphaned:
		f = ownerFate
	case staysWithOwner:
		return fate{}
	default:
		// Only a root that manages itself has no successor here.
		f = onLeaving(owner, cmp.Or(successor, owner), o, len(others) > 0)
	}
	if f.loss == orphaned && len(newHolders) > 0 {
		return fate{}
	}

	// A set deletes its Application whoever else wants it. An Application spares what another has taken over by then.
	mayBeTakenOver := f.byHand || slices.ContainsFunc(others, takesOverByItself)
	isRace := len(others) > 0 && !owner.IsSet() && mayBeTakenOver
	if f.loss == deleted && isRace {
		const text = "%s moves from %s to %s, and the first deletes it unless the second has synced by then"
		f.loss, f.why = mayBeDeleted, fmt.Sprintf(text, o.Title(), owner.Label(), others[0].GetName())
	}
	return f
}

func takesOverByItself(node *repo.Node) bool { return node.IsSet() || node.App.AutoSyncs() }

// withOwner is the fate of an object whose owner is deleted, or may be.
func withOwner(owner *repo.Node, ownerFate fate, o *manifest.Object) fate {
	f := ownerFate
	if owner.IsSet() {
		// Kubernetes collects them, whatever the set's policy says.
		f.why += ", with the Applications that it owns"
		return f
	}
	switch guard := owner.App.Guard(syncoption.Delete, o); {
	case !owner.Cascades() && f.loss == deleted:
		return fate{loss: orphaned, why: "its " + owner.Label() + " goes without a cascade"}
	case !owner.Cascades():
		return fate{loss: orphaned, why: "its " + owner.Label() + " may go, without a cascade"}
	case guard == "false":
		return fate{loss: orphaned, why: "its " + owner.Label() + " goes, and Delete=false keeps it"}
	case guard == "confirm":
		f.guard = "Delete=confirm"
	}
	f.why += "; " + owner.Label() + " takes its objects with it"
	return f
}

// onLeaving is the fate of an object whose owner stays and no longer has it.
func onLeaving(old, owner *repo.Node, o *manifest.Object, isTakenOver bool) fate {
	leaves := o.Title() + " leaves " + owner.Label()
	switch {
	case slices.ContainsFunc(owner.Gaps, func(gap repo.Gap) bool { return gap.Kind != repo.LiveGenerator }):
		return fate{loss: mayBeDeleted, why: o.Title() + " is not in the part of " + owner.Label() + " that could be read"}
	case owner.IsSet() && !deletesApplications(owner) && !deletesApplications(old):
		return fate{loss: orphaned, why: leaves + ", whose policy deletes no Application"}
	case owner.IsSet() && !deletesApplications(owner):
		return fate{loss: mayBeDeleted, why: leaves + ", which deletes it if it sees the files before its new policy"}
	case owner.IsSet():
		return fate{loss: deleted, why: leaves}
	case old.App.Server() != owner.App.Server():
		// Two spellings of one Supervisor cannot be told from two Supervisors.
		const text = "%s moves from the Supervisor %s to %s, and leaves %s behind"
		return fate{loss: mayBeDeleted, why: fmt.Sprintf(text, owner.Label(), old.App.Server(), owner.App.Server(), o.Title())}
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
		return fate{loss: mayBeDeleted, why: leaves + ", which prunes it if it syncs before Prune=false arrives"}
	case after == "false":
		return fate{loss: orphaned, why: leaves + ", and Prune=false keeps it"}
	case after == "confirm" && !prunesUnasked:
		return fate{loss: deleted, why: leaves, guard: "Prune=confirm"}
	}
	return fate{loss: deleted, why: leaves}
}
