package plan

import (
	"cmp"
	"slices"
	"strings"

	"github.com/vks-cmp/vks-cmp/internal/argocd/delivery"
	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/base/report"
	"github.com/vks-cmp/vks-cmp/internal/repo"
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
	"github.com/vks-cmp/vks-cmp/internal/vks/snapshot"
)

// States has the state of each Application's destination that is known, and under "" that of loose files.
type States map[string]*snapshot.Snapshot

// comparison lists the differences between two trees, and hands each to its model.
type comparison struct {
	*planner
	repo.Comparison
	before, after *inventory
	states        States
	// synced are the states once Git's classes are synced.
	synced States
	// successors maps a node of the base to the same node in the work tree, and predecessors the other way.
	successors, predecessors map[*repo.Node]*repo.Node
	fates                    map[*repo.Node]*fate
	// bearings has, by a Cluster's key, the reasons that changes outside the Cluster give to all its groups.
	bearings map[string][]reason
	// notes has what changes around it, and ties the fingerprints of the objects behind its bearings.
	notes map[string][]string
	ties  map[string]string
	// mendsGap is set where the work tree shows something that could not be read in the base.
	mendsGap bool
	// syncs holds the work tree's nodes for which the change starts a sync.
	syncs      map[*repo.Node]bool
	sharedGaps map[gapKey]bool
	// addonChanges has every add-on object of either tree, and addonSteps what follows from them for each destination.
	addonChanges []objectChange
	addonSteps   map[string]addonStep
}

// AgainstBase plans the step from the base to the work tree, and takes the base for synced. A state supplies releases,
// classes, node counts and what the Supervisor has written. baseStates are those of the base's own project file and
// snapshots, or nil where the change leaves these alone: a change does not choose its judge.
func AgainstBase(both repo.Comparison, states, baseStates States) Result {
	classes := delivery.Select(both.Head.Deliveries, cluster.IsClass)
	baseClasses := delivery.Select(both.Base.Deliveries, cluster.IsClass)
	c := compare(both, states, classes)
	sameClass := func(a, b *manifest.Object) bool { return manifest.Equal(a.Content(), b.Content()) }
	if baseStates != nil {
		c.raiseTo(compare(both, baseStates, baseClasses).Clusters)
	} else if !slices.EqualFunc(classes, baseClasses, sameClass) {
		c.raiseTo(compare(both, states, baseClasses).Clusters)
	}
	return c.finish()
}

func compare(both repo.Comparison, states States, classes []*manifest.Object) *comparison {
	c := &comparison{
		planner:    newPlanner(nil),
		Comparison: both,
		before:     newInventory(both.Base, both.Head),
		after:      newInventory(both.Head, both.Base),
		states:     states,
		addonSteps: map[string]addonStep{},
		sharedGaps: sharedGaps(both),
		synced:     States{},
		fates:      map[*repo.Node]*fate{},
		bearings:   map[string][]reason{},
		notes:      map[string][]string{},
		ties:       map[string]string{},
		syncs:      map[*repo.Node]bool{},
	}
	for server, state := range states {
		c.synced[server] = state.WithClasses(classes)
	}
	c.pairNodes()
	c.compareFiles()
	c.compareNodes()
	c.compareGaps()
	c.compareObjects()
	c.compareClusters()
	return c
}

// raiseTo adds what the same change does according to the base's snapshots and classes, wherever that is worse.
// The findings of that other plan do not count: a change may well refresh a snapshot for the release that it needs.
func (c *comparison) raiseTo(others []Cluster) {
	byKey := map[string]Cluster{}
	for _, other := range others {
		byKey[other.key()] = other
	}
	for i := range c.Clusters {
		key := c.Clusters[i].key()
		c.Clusters[i].raiseTo(byKey[key])
		delete(byKey, key)
	}
	for _, other := range others {
		if _, isLeft := byKey[other.key()]; isLeft {
			c.Clusters = append(c.Clusters, other)
		}
	}
}

func (c *Cluster) raiseTo(other Cluster) {
	if other.Effect().Worse(c.Effect()) {
		c.Notes = append(c.Notes, "this is its effect without the snapshots, project file and classes that the change itself edits; "+
			"merge those first for a more exact plan")
	}
	for i, group := range c.Groups {
		if at := slices.IndexFunc(other.Groups, func(g Group) bool { return g.Name == group.Name }); at >= 0 {
			c.Groups[i] = worstOf(group, other.Groups[at])
		}
	}
	for _, one := range other.Addons {
		if one.Effect == Uninstall {
			c.Addons = slices.DeleteFunc(c.Addons, func(own Addon) bool { return own.Name == one.Name })
			c.Addons = append(c.Addons, one)
		}
	}
	// An approval must lapse with whatever either plan rests on.
	if !strings.HasPrefix(c.Binding, other.Binding) {
		c.Binding += other.Binding
	}
}

// worstOf joins two plans for one group, so that nothing which needs approval in either is lost.
func worstOf(worse, other Group) Group {
	if other.Effect.Worse(worse.Effect) {
		worse, other = other, worse
	}
	if cmp.Or(other.Later, cluster.None).Worse(cmp.Or(worse.Later, cluster.None)) {
		worse.Later, worse.held = other.Later, other.held
	}
	addsShrink := other.Shrinks && !worse.Shrinks
	addsReplacement := other.ReplacesOne && !worse.ReplacesOne
	if addsShrink || addsReplacement {
		joined := groupOf(worse.Name, slices.Concat(worse.causes, other.causes))
		worse.causes, worse.Reasons, worse.Nodes = joined.causes, joined.Reasons, cmp.Or(other.Nodes, worse.Nodes)
		worse.Shrinks, worse.ReplacesOne = worse.Shrinks || addsShrink, worse.ReplacesOne || addsReplacement
	}
	return worse
}

// bearOn gives a reason to every group of some Clusters.
func (c *comparison) bearOn(clusters []delivery.Declared, why reason) {
	for _, one := range clusters {
		c.bearings[one.Key()] = append(c.bearings[one.Key()], why)
	}
}

// tieTo records the objects whose change bears on some Clusters, so that an approval of those lapses when they change again.
func (c *comparison) tieTo(clusters []delivery.Declared, objects ...*manifest.Object) {
	for _, one := range clusters {
		c.ties[one.Key()] += fingerprint(objects...)
	}
}

// leaveUnclaimed makes a node's change unknown for the Clusters below it, and for whatever else below it may hold some.
func (c *comparison) leaveUnclaimed(node *repo.Node, change string) {
	clusters := c.after.clustersBelow(node)
	c.bearOn(clusters, reason{cluster.Unknown, change})
	c.tieTo(clusters, node.Object)
	switch {
	case len(clusters) > 0:
	case hidesClusters(node):
		c.unknown(node.Written, change)
	default:
		c.record(HarmlessThings, cluster.None, node.Label(), change+", and no Cluster is below it")
	}
}

// hidesClusters reports whether something below a node was not read, and may hold a Cluster.
func hidesClusters(node *repo.Node) bool {
	return slices.ContainsFunc(node.Subtree(), func(below *repo.Node) bool {
		return slices.ContainsFunc(below.Gaps, func(gap repo.Gap) bool { return gap.Matters && gap.Kind != repo.Doubtful })
	})
}

func (p *planner) unknown(o *manifest.Object, message string) {
	p.Findings.Add(report.Unknown, report.NotChecked, o, nil, message, readByHand)
	p.Findings.Last().Binding = fingerprint(o)
}

const readByHand = "read that change by hand, or plan with --live once it is pushed"
