// Package nodes says what the sync of a Cluster does to each of its node groups. Plans, approvals and the quota all ask it.
// It errs towards alarm: an edit that it cannot show to be harmless is unknown, never none.
package nodes

import (
	"slices"

	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/predict"
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
	"github.com/vks-cmp/vks-cmp/internal/vks/snapshot"
)

// Group is what a sync does to the control plane or to one pool.
type Group struct {
	Name string
	// Reasons are the causes of its effects. A group that is left alone has none.
	Reasons []Reason
	// Hold says what keeps those effects back for now, or is "".
	Hold string
	// Count is how many nodes it has, or gets if it is new. It is nil where that is not known.
	Count *int64
	// NewCount is set where the sync gives it another size.
	NewCount *int64
	// Bounds are those of an autoscaled pool, such as "1 to 5".
	Bounds string
	// TakesSpare is set where an update in place exchanges one node for a spare machine.
	TakesSpare bool
}

// Reason is one cause of an effect.
type Reason struct {
	Effect cluster.Effect
	Text   string
	// Edit is the changed field. It is the zero value for a cause that lies in no single field.
	Edit manifest.Change
	// Shrinks is set where the group loses nodes by it.
	Shrinks bool
	// runsOnNodes tells an update that runs on each node from one that only changes Cluster API's objects.
	runsOnNodes bool
}

func unknown(text string) Reason { return Reason{Effect: cluster.Unknown, Text: text} }

func roll(text string) Reason { return Reason{Effect: cluster.Roll, Text: text} }

func (r Reason) at(edit manifest.Change) Reason {
	r.Edit = edit
	return r
}

// update is the sync of a Cluster that exists already.
type update struct {
	*predict.Outcome
	edits []manifest.Change
	// class is the one whose patches are in force, and patches are those. Either may be nil.
	class   *cluster.Class
	patches *patches
}

// Of returns the groups that the Cluster has after the sync, and then the pools that it loses.
func Of(o *predict.Outcome) (groups []Group) {
	if o.Before() == nil {
		for _, group := range o.After().Groups() {
			groups = append(groups, AtRest(o.State(), nil, group, Reason{Effect: cluster.Create, Text: "the Cluster is new"}))
		}
		return groups
	}

	u := update{Outcome: o, edits: o.SpecChanges(), class: o.ClassInForce()}
	u.patches = patchesOf(u.class)
	for _, group := range o.After().Groups() {
		if old, existed := o.Before().Counterpart(group); existed {
			groups = append(groups, u.keptGroup(old, group))
		} else {
			groups = append(groups, AtRest(o.State(), nil, group, Reason{Effect: cluster.Create, Text: "the pool is new"}))
		}
	}
	for _, old := range o.Before().Groups() {
		if _, stays := o.After().Counterpart(old); !stays {
			removal := Reason{Effect: cluster.Delete, Text: "the pool is removed or renamed"}
			groups = append(groups, AtRest(o.State(), o.Live(), old, removal.at(manifest.Change{Path: old.Path, Old: old.Name})))
		}
	}
	return groups
}

// AtRest gives a group its name and its size. state and live may be nil.
func AtRest(state *snapshot.Snapshot, live *cluster.Cluster, group cluster.Group, reasons ...Reason) Group {
	return Group{Name: group.Name, Reasons: reasons, Count: state.NodeCount(live, group), Bounds: boundsOf(group)}
}

func (u update) keptGroup(old, group cluster.Group) Group {
	kept := AtRest(u.State(), u.Live(), old, u.reasons(old, group)...)
	kept.Bounds = boundsOf(group)
	isResized := slices.ContainsFunc(u.edits, func(edit manifest.Change) bool { return edit.Path.Within(group.ReplicasPath()) })
	if size, hasSize := group.Replicas(); hasSize && isResized {
		kept.NewCount = &size
	}
	if shrinks(old, group, kept.Count) {
		kept.Reasons = withShrink(kept)
	}

	var released []Reason
	kept.Hold, released = u.holdOf(old, group, kept.Reasons)
	kept.Reasons = append(kept.Reasons, released...)
	kept.TakesSpare = u.takesSpare(kept, group)
	return kept
}

// takesSpare reports whether an update in place replaces one node after all. Cluster API creates a machine of the new
// template, moves the others to it one by one, and deletes the old one that is left over when the count is reached.
func (u update) takesSpare(kept Group, group cluster.Group) bool {
	size := int64(1)
	if kept.Count != nil {
		size = *kept.Count
	}
	isUpdated := slices.ContainsFunc(kept.Reasons, func(reason Reason) bool { return reason.runsOnNodes })
	return isUpdated && !kept.rolls() && group.NeedsSpare(u.class, size)
}

func (g Group) rolls() bool {
	return slices.ContainsFunc(g.Reasons, func(reason Reason) bool { return reason.Effect == cluster.Roll })
}

// Demand is what the sync's machines take from the Cluster's namespace. groups are those that Of has returned for it.
func Demand(o *predict.Outcome, groups []Group) predict.Demand {
	return o.Demand(func(group cluster.Group) predict.Renewal {
		at := slices.IndexFunc(groups, func(one Group) bool { return one.Name == group.Name })
		switch {
		case at < 0 || groups[at].Hold != "":
			return predict.Untouched
		case groups[at].rolls():
			return predict.Replaced
		case groups[at].TakesSpare:
			return predict.UpdatedInPlace
		}
		return predict.Untouched
	})
}
