package change

import (
	"cmp"
	"maps"
	"path"
	"slices"

	"github.com/vks-cmp/vks-cmp/internal/argocd"
	"github.com/vks-cmp/vks-cmp/internal/argocd/delivery"
	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/predict"
	"github.com/vks-cmp/vks-cmp/internal/repo"
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
	"github.com/vks-cmp/vks-cmp/internal/vks/snapshot"
)

// Cluster is a VKS Cluster or a TanzuKubernetesCluster in its three states.
type Cluster struct {
	Subject Subject
	// The Object of Before or After is nil on a side that lacks it.
	Before, After delivery.Declared
	// State is its Supervisor, and Live the object there. Either may be nil.
	State *snapshot.Snapshot
	Live  *manifest.Object
	// TrackedBy names the Application that the live object belongs to, or is "".
	TrackedBy string
	// Tracker is that Application after the change, or else before it. It is nil where Git has none of that name.
	Tracker *repo.Node

	// The syncs that can be foreseen. Each is nil where one of its ends is missing.
	// BaseFromLive is FromLive itself where the change alters nothing that a sync depends on.
	BaseFromLive, FromLive *predict.Outcome
	// FromBase is also nil where the Cluster is not edited, and gets no rival Application.
	FromBase *predict.Outcome
	// Err says why no sync can be foreseen.
	Err error

	// Holds keep the base from arriving by itself, and Lifted are those of its route that the change ends.
	Holds, Lifted []argocd.Hold
	// IsStateCurrent is set for a Cluster with Holds if its state was read after the base last changed it.
	IsStateCurrent bool
	// IsEdited is set where Git renders it otherwise than in the base.
	IsEdited bool

	hasBacklog bool
}

// ClusterOf is the Cluster of a sync that has no base.
func ClusterOf(o *predict.Outcome) *Cluster {
	one := &Cluster{Subject: SubjectOf(o.Declared().Object, o.Delivery()), State: o.State(), FromLive: o}
	written, _ := o.Declared().Original(nil)
	one.After = delivery.Declared{Object: written, Delivery: o.Delivery(), Rival: o.Rival()}
	if o.Live() != nil {
		one.Live = o.Live().Object
	}
	return one
}

// Latest is the Cluster as Git last has it, or else the live one.
func (c *Cluster) Latest() delivery.Declared {
	switch {
	case c.After.Object != nil:
		return c.After
	case c.Before.Object != nil:
		return c.Before
	}
	return delivery.Declared{Object: c.Live}
}

// IsNew reports whether nothing shows the Cluster before the change.
func (c *Cluster) IsNew() bool { return c.Before.Object == nil && c.Live == nil }

// Stays reports whether both sides have it.
func (c *Cluster) Stays() bool { return c.Before.Object != nil && c.After.Object != nil }

// IsOnlyLive reports whether neither side has it.
func (c *Cluster) IsOnlyLive() bool { return c.Before.Object == nil && c.After.Object == nil }

// IsTKC reports whether it is a TanzuKubernetesCluster.
func (c *Cluster) IsTKC() bool { return c.Subject.Kind == cluster.KindTKC }

// IsStateKnown reports whether a snapshot tells what runs: the Cluster, or nothing.
func (c *Cluster) IsStateKnown() bool {
	return c.Live != nil || c.State.CoversClusters(c.Subject.Namespace)
}

// HasBacklog reports whether the state shows that the base has not arrived.
func (c *Cluster) HasBacklog() bool { return c.hasBacklog }

func changesLiveCluster(o *predict.Outcome) bool {
	switch {
	case o == nil:
		return false
	case o.Before() == nil:
		return o.IsNew()
	}
	return len(o.Changes()) > 0
}

// findClusters pairs the Clusters of both sides, and adds those that only a Supervisor has.
func (c *Change) findClusters() (clusters []*Cluster) {
	for _, pair := range pairAcrossNamespaces(pairObjects(c.Before.clusters, c.After.clusters)) {
		one := &Cluster{Before: pair[0], After: pair[1]}
		latest := one.Latest()
		one.Subject, one.State = SubjectOf(latest.Object, latest.Delivery), c.states[latest.Delivery.Server()]
		one.Live, one.Err = one.State.Find(latest.Group(), latest.GetKind(), latest.GetNamespace(), latest.GetName())
		one.IsEdited = !one.Stays() || !isSameContent(one.Before.Object, one.After.Object)
		isOurs := func(o *manifest.Object) bool { return o != nil && cluster.HoldsNodes(o) }
		if isOurs(one.Before.Object) || isOurs(one.After.Object) || isOurs(one.Live) {
			clusters = append(clusters, one)
		}
	}
	clusters = append(clusters, c.findOnlyLive(clusters)...)
	c.findTrackers(clusters)
	return clusters
}

// pairAcrossNamespaces joins a loose Cluster that goes with one of the same file and name that comes, if one of them names no
// namespace. That one takes the namespace of an Application that is not in Git.
func pairAcrossNamespaces(pairs [][2]delivery.Declared) [][2]delivery.Declared {
	for i, gone := range pairs {
		old := gone[0]
		if old.Object == nil || gone[1].Object != nil || old.Delivery.App != nil {
			continue
		}
		at := slices.IndexFunc(pairs, func(pair [2]delivery.Declared) bool {
			current := pair[1]
			if pair[0].Object != nil || current.Object == nil || current.Delivery.App != nil {
				return false
			}
			lacksNamespace := old.GetNamespace() == "" || current.GetNamespace() == ""
			isNamesake := old.GetKind() == current.GetKind() && old.GetName() == current.GetName()
			return lacksNamespace && isNamesake && old.Delivery.Source == current.Delivery.Source
		})
		if at >= 0 {
			pairs[at][0], pairs[i][0] = old, delivery.Declared{}
		}
	}
	return slices.DeleteFunc(pairs, func(pair [2]delivery.Declared) bool { return pair[0].Object == nil && pair[1].Object == nil })
}

// findOnlyLive returns the live Clusters and TKCs for which neither side has a source.
func (c *Change) findOnlyLive(inGit []*Cluster) (clusters []*Cluster) {
	type place struct {
		state *snapshot.Snapshot
		name  string
	}
	// A Cluster whose Supervisor is not known may be the one of any.
	isInGit := map[place]bool{}
	for _, one := range inGit {
		isInGit[place{one.State, manifest.JoinName(one.Subject.Namespace, one.Subject.Name)}] = true
		if one.Live != nil {
			isInGit[place{one.State, one.Live.QualifiedName()}] = true
		}
	}

	isSeen := map[*snapshot.Snapshot]bool{nil: true}
	for _, destination := range c.supervisorsFirst() {
		state := c.states[destination]
		if isSeen[state] {
			continue
		}
		isSeen[state] = true
		for _, o := range state.NodeHolders() {
			if isInGit[place{state, o.QualifiedName()}] || isInGit[place{nil, o.QualifiedName()}] || isInGit[place{nil, o.GetName()}] {
				continue
			}
			subject := Subject{Supervisor: destination, Kind: o.GetKind(), Namespace: o.GetNamespace(), Name: o.GetName()}
			clusters = append(clusters, &Cluster{Subject: subject, State: state, Live: o})
		}
	}
	return clusters
}

// supervisorsFirst sorts the destinations. Several may share one state, which then goes by the likeliest name.
func (c *Change) supervisorsFirst() []string {
	rank := func(destination string) int {
		_, isListed := c.Project.Supervisor(destination)
		switch {
		case isListed:
			return 0
		case destination != "" && c.After.hasClustersOn[destination], destination != "" && c.Before.hasClustersOn[destination]:
			return 1
		}
		return 2
	}
	destinations := slices.Collect(maps.Keys(c.states))
	// Where nothing tells, the Supervisor has no name, and may be any.
	slices.SortFunc(destinations, func(a, b string) int { return cmp.Or(rank(a)-rank(b), cmp.Compare(a, b)) })
	return destinations
}

func (c *Change) findTrackers(clusters []*Cluster) {
	var install argocd.Install
	byName := map[string][]*repo.Node{}
	for _, node := range slices.Concat(c.After.Nodes, c.Before.Nodes) {
		if !node.IsSet() {
			// The last is the base's, whose settings have labelled what runs.
			install = node.App.Install
			byName[node.GetName()] = append(byName[node.GetName()], node)
		}
	}
	for _, one := range clusters {
		if one.Live == nil {
			continue
		}
		one.TrackedBy = install.TrackedBy(one.Live)
		for _, node := range byName[one.TrackedBy] {
			server := node.App.Server()
			mayBeThere := c.states[server] == nil && c.mayStandAt(one, server)
			if c.states[server] != one.State && !mayBeThere {
				continue
			}
			one.Tracker = node
			if one.IsOnlyLive() && !mayBeThere {
				one.Subject.Supervisor = server
			}
			break
		}
	}
}

func (c *Change) indexClusters() map[*repo.Node][]*Cluster {
	byNode := map[*repo.Node][]*Cluster{}
	for _, one := range c.Clusters {
		for _, holder := range slices.Concat(c.Before.Holders(one.Before), c.After.Holders(one.After)) {
			byNode[holder.Node] = append(byNode[holder.Node], one)
		}
		if !one.IsOnlyLive() || one.Tracker == nil {
			continue
		}
		byNode[one.Tracker] = append(byNode[one.Tracker], one)
		if other := c.counterparts[one.Tracker]; other != nil {
			byNode[other] = append(byNode[other], one)
		}
	}
	return byNode
}

// Namesakes returns the other Clusters and TKCs of the same name that may be on the same Supervisor.
func (c *Change) Namesakes(of *Cluster) (namesakes []*Cluster) {
	for _, other := range c.Clusters {
		isSameName := other.Subject.Name == of.Subject.Name && other.Subject.Namespace == of.Subject.Namespace
		if isSameName && other != of && c.Policy.MayBeSame(other.Subject.Supervisor, of.Subject.Supervisor) {
			namesakes = append(namesakes, other)
		}
	}
	return namesakes
}

func (c *Change) clusterDifferences() (differences []Difference) {
	for _, one := range c.Clusters {
		add := func(part ClusterPart, text string, field manifest.Change) {
			facts := Facts{Subject: one.Subject, Text: text, Hashes: [2]string{Hash(field.Old), Hash(field.New)}, Clusters: []*Cluster{one}}
			facts.File, facts.Line = one.Latest().Place(field.Path)
			differences = append(differences, &OfCluster{Facts: facts, Cluster: one, Part: part, Field: field})
		}
		switch {
		case one.IsOnlyLive():
			continue
		case one.Before.Object == nil:
			add(Arrival, "comes", manifest.Change{New: one.After.Get(cluster.Spec)})
			continue
		case one.After.Object == nil:
			add(Departure, "leaves Git", manifest.Change{Old: one.Before.Get(cluster.Spec)})
			continue
		}

		if old, current := one.Before.Get(cluster.Spec), one.After.Get(cluster.Spec); !manifest.Equal(old, current) {
			add(Spec, "changes in its spec", manifest.Change{Path: cluster.Spec, Old: old, New: current})
		}
		for _, field := range manifest.Diff(one.Before.Content(), one.After.Content()) {
			if !field.Path.Within(cluster.Spec) {
				add(OtherField, "changes in "+one.After.Delivery.Redact.Path(field.Path).String(), field)
			}
		}
		before, after := c.Before.Holders(one.Before), c.After.Holders(one.After)
		if !c.areCounterparts(nodesOf(before), nodesOf(after)) || !c.haveSameCopies(one.Before, one.After) {
			add(Holders, "changes in the Applications that deliver it", manifest.Change{Old: copiesOf(before), New: copiesOf(after)})
		}
		if len(before)+len(after) == 0 && !StaysInPlace(one.Before.Delivery, one.After.Delivery) {
			add(Holders, "moves", manifest.Change{Old: one.Before.Delivery.Path.Name(), New: one.After.Delivery.Path.Name()})
		}
		if one.HasBacklog() {
			add(Backlog, "is not yet as the base has it", manifest.Change{})
		}
	}
	return differences
}

// StaysInPlace reports whether an unknown Application that has read one loose source gets what another holds.
// That needs the same directory, and a chart or kustomization there must still give it.
func StaysInPlace(old, current delivery.Delivery) bool {
	directoryOf := func(d delivery.Delivery) string {
		if d.IsPackage {
			return d.Path.Name()
		}
		return path.Dir(d.Path.Name())
	}
	leavesPackage := old.IsPackage && !current.IsPackage
	return directoryOf(old) == directoryOf(current) && !leavesPackage
}

func nodesOf(holders []Holder) (nodes []*repo.Node) {
	for _, holder := range holders {
		nodes = append(nodes, holder.Node)
	}
	return nodes
}

func copiesOf(holders []Holder) (copies []any) {
	for _, holder := range holders {
		copies = append(copies, holder.Node.GetName(), holder.Object.Get(cluster.Spec))
	}
	return copies
}
