package predict

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
	"github.com/vks-cmp/vks-cmp/internal/vks/snapshot"
)

// Machines are some nodes of one size.
type Machines struct {
	Count int64
	snapshot.Machine
}

// Renewal is what a change does to the nodes that a group has.
type Renewal int

// The renewals.
const (
	Untouched Renewal = iota
	UpdatedInPlace
	Replaced
)

// Demand is what a Cluster's machines take from its namespace.
type Demand struct {
	// Before and After are its machines at rest.
	Before, After []Machines
	// Growth are those that it gains for good, and Surge those that it has beyond After at the height of the rollout.
	Growth, Surge []Machines
}

// Demand follows each group's strategy, and Cluster API's order: a new version goes through the control
// plane and then through the pools in turn, and any other change reaches all groups at once.
func (o *Outcome) Demand(renewalOf func(cluster.Group) Renewal) (d Demand) {
	if o.before != nil {
		for _, group := range o.before.Groups() {
			d.Before = append(d.Before, Machines{o.sizeNow(group), o.state.Machine(o.before, group, o.imageName(o.from, group))})
		}
	}
	for _, group := range o.after.Groups() {
		machine := o.state.Machine(o.after, group, o.imageName(o.to, group))
		var was int64
		if o.before != nil {
			if old, existed := o.before.Counterpart(group); existed {
				was = o.sizeNow(old)
			}
		}
		size := sizeOf(group, was)
		d.After = append(d.After, Machines{size, machine})
		d.Growth = append(d.Growth, Machines{max(size-was, 0), machine})

		var surge int64
		switch renewal := renewalOf(group); {
		case was == 0:
		case renewal == Replaced:
			surge = min(group.Surge(o.Class(), size), was)
		case renewal == UpdatedInPlace && group.NeedsSpare(o.Class(), size):
			surge = 1
		}
		d.Surge = append(d.Surge, Machines{surge, machine})
	}
	if o.VersionMoves() {
		d.Surge = inTurn(d.Surge, o.after.UpgradeConcurrency())
	}
	return d
}

// inTurn takes the control plane's surge, which is the first, or that of the largest pools that go together, whichever is more.
func inTurn(surges []Machines, concurrency int) []Machines {
	pools := slices.Clone(surges[1:])
	slices.SortStableFunc(pools, func(a, b Machines) int {
		return cmp.Or(cmp.Compare(b.Count, a.Count), cmp.Compare(b.MemoryGiB, a.MemoryGiB))
	})
	pools = pools[:min(concurrency, len(pools))]
	var together int64
	for _, pool := range pools {
		together += pool.Count
	}
	if together >= surges[0].Count {
		return pools
	}
	return surges[:1]
}

// sizeNow prefers what the earlier manifest declares, since the state may be older than that.
func (o *Outcome) sizeNow(group cluster.Group) int64 {
	if size, isDeclared := group.Replicas(); isDeclared {
		return size
	}
	if count := o.state.NodeCount(o.live, group); count != nil {
		return *count
	}
	return sizeOf(group, 0)
}

// sizeOf is a group's declared size. An autoscaled pool keeps what it has, or starts at its lower bound.
func sizeOf(group cluster.Group, now int64) int64 {
	if size, isDeclared := group.Replicas(); isDeclared {
		return size
	}
	if !group.Autoscaled() {
		return max(now, 1)
	}
	least, _ := group.Bounds()
	bound, _ := strconv.ParseInt(least, 10, 64)
	return max(now, bound)
}

func (o *Outcome) imageName(of Release, group cluster.Group) string {
	if image := cmp.Or(of.Image(group), o.from.Image(group)); image != nil {
		return image.Name
	}
	return ""
}

// Charge is what some machines take of a quota, in GiB.
func Charge(quota snapshot.Quota, lists ...[]Machines) (gibibytes float64) {
	for _, machines := range slices.Concat(lists...) {
		gibibytes += float64(machines.Count) * machines.Charge(quota)
	}
	return gibibytes
}
