package change

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/vks-cmp/vks-cmp/internal/argocd"
	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/repo"
	"github.com/vks-cmp/vks-cmp/internal/repo/config"
	"github.com/vks-cmp/vks-cmp/internal/vks/snapshot"
)

// Change is two sides, what runs now, and all that differs. Nothing alters one once it is listed.
type Change struct {
	Differences   []Difference
	Before, After *Side
	// Clusters are those of both sides, and those that only a Supervisor has.
	Clusters []*Cluster
	// Untraced are the routes of which a link could not be read.
	Untraced []*Route

	// Policy is the base's project file. A change does not choose its judge, so models ask no other.
	Policy config.Project
	// Project is the project file after the change.
	Project config.Project
	// ByBase is the same change, listed with the base's snapshots and classes. It is nil where the change leaves those alone.
	ByBase *Change

	// Staleness has a note for each snapshot that is too old.
	Staleness []string

	hadProjectFile bool
	both           repo.Comparison
	states         States
	// counterparts maps a node of either side to the same node of the other.
	counterparts map[*repo.Node]*repo.Node
	// clustersOf has those that each node of either side delivers or tracks.
	clustersOf map[*repo.Node][]*Cluster
	// changedFiles has the names of the files that differ.
	changedFiles map[string]bool
}

// States has the state of each destination that is known, and under "" that of loose files.
type States map[string]*snapshot.Snapshot

// List returns the change between two sides. baseStates are those of the base's own project file and snapshots,
// or nil where the change leaves these alone.
func List(ctx context.Context, both repo.Comparison, states, baseStates States) *Change {
	before, after := newSides(both)
	c := list(ctx, both, before, after, states, after.classes)
	if baseStates != nil {
		c.ByBase = list(ctx, both, before, after, baseStates, before.classes)
	} else if !haveSameContent(before.classes, after.classes) {
		c.ByBase = list(ctx, both, before, after, states, before.classes)
	}
	return c
}

// listByBase is for two sides that were read with the base's snapshots alone.
func listByBase(ctx context.Context, both repo.Comparison, states States) *Change {
	before, after := newSides(both)
	return list(ctx, both, before, after, states, before.classes)
}

// list takes the classes that the Supervisor is to have after the change.
func list(ctx context.Context, both repo.Comparison, before, after *Side, states States, classes []*manifest.Object) *Change {
	c := &Change{Before: before, After: after, Policy: both.BaseProject, Project: both.Project, both: both, states: states}
	c.hadProjectFile = c.Policy.Root != "" && c.Policy.Has(config.FileName)
	c.changedFiles = map[string]bool{}
	for _, file := range both.Changes {
		c.changedFiles[file.Name] = true
	}
	c.counterparts = pairNodes(both.Base.Nodes, both.Head.Nodes)
	c.Clusters = c.findClusters()
	c.clustersOf = c.indexClusters()
	c.predictSyncs(ctx, classes)
	c.Untraced = c.findUntraced()

	lifted := c.liftedHolds()
	c.noteHolds(lifted)
	c.Differences = slices.Concat(
		c.fileDifferences(),
		c.settingDifferences(),
		c.gapDifferences(),
		c.nodeDifferences(),
		asDifferences(lifted),
		c.objectDifferences(),
		c.clusterDifferences(),
		asDifferences(c.refusals()),
	)
	return c
}

func asDifferences[Type Difference](typed []Type) (differences []Difference) {
	for _, one := range typed {
		differences = append(differences, one)
	}
	return differences
}

func haveSameContent(a, b []*manifest.Object) bool { return slices.EqualFunc(a, b, isSameContent) }

func isSameContent(a, b *manifest.Object) bool {
	return a == b || manifest.Equal(a.Content(), b.Content())
}

// State is the Supervisor at a destination, or nil where nothing is known of it.
func (c *Change) State(destination string) *snapshot.Snapshot { return c.states[destination] }

// KnowsAnyState reports whether there is a snapshot of some Supervisor.
func (c *Change) KnowsAnyState() bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(c.states)), func(state *snapshot.Snapshot) bool { return state != nil })
}

// KnowsClustersIn reports whether a snapshot covers a namespace: that of a destination, or of any for "".
func (c *Change) KnowsClustersIn(destination, namespace string) bool {
	for at, state := range c.states {
		if cmp.Or(destination, at) == at && state.CoversClusters(namespace) {
			return true
		}
	}
	return false
}

// IsSupervisor reports whether either side lists a destination as one, or delivers a Cluster to it.
func (c *Change) IsSupervisor(destination string) bool {
	_, wasListed := c.Policy.Supervisor(destination)
	_, isListed := c.Project.Supervisor(destination)
	return wasListed || isListed || c.Before.hasClustersOn[destination] || c.After.hasClustersOn[destination]
}

// MayBeSupervisor is false only where the base rules a destination out, and nothing after the change says otherwise.
func (c *Change) MayBeSupervisor(destination string) bool {
	return !c.Policy.RulesOut(destination) || c.IsSupervisor(destination)
}

// MayHoldApplications reports whether Argo CD may run at a destination.
func (c *Change) MayHoldApplications(destination string) bool {
	return argocd.IsInCluster(destination) || c.Before.hasApplicationsOn[destination] || c.After.hasApplicationsOn[destination]
}

// Shows reports whether the paths that the user gave stand for a Cluster.
func (c *Change) Shows(subject Subject) bool {
	return c.both.Shows(subject.Supervisor, manifest.JoinName(subject.Namespace, subject.Name))
}
