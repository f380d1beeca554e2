package judge

import (
	"cmp"
	"slices"

	"github.com/vks-cmp/vks-cmp/internal/change"
	"github.com/vks-cmp/vks-cmp/internal/judge/ledger"
	"github.com/vks-cmp/vks-cmp/internal/judge/models"
	"github.com/vks-cmp/vks-cmp/internal/predict"
	"github.com/vks-cmp/vks-cmp/internal/predict/nodes"
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
)

// Cluster is the plan for one Cluster.
type Cluster struct {
	Namespace string  `json:"namespace"`
	Name      string  `json:"name"`
	Groups    []Group `json:"groups"`
	// Supervisor is the destination of its Application, if it has one.
	Supervisor string `json:"supervisor,omitempty"`
	// File is the file or source that declares it, if it is in Git.
	File string `json:"file,omitempty"`
	// Notes tell what changes around its nodes: labels, annotations and neighbouring objects.
	Notes []string `json:"notes,omitempty"`
	// Peak is nil where it needs no extra machine.
	Peak   *Peak   `json:"peak,omitempty"`
	Addons []Addon `json:"addons,omitempty"`

	Subject change.Subject `json:"-"`
}

// Group is the plan for one node group.
type Group struct {
	Name   string         `json:"name"`
	Effect cluster.Effect `json:"effect"`
	// Reasons stand worst first.
	Reasons []string `json:"reasons"`
	// Nodes is how many the group has, or gets if it is new; nil where that is not known.
	Nodes *int64 `json:"nodes"`
	// Shrinks is set where the group loses nodes, and Bounds are an autoscaled pool's.
	Shrinks bool   `json:"shrinks,omitempty"`
	Bounds  string `json:"bounds,omitempty"`
	// Size is the group's new size, where that changes.
	Size *int64 `json:"size,omitempty"`
	// Later is the effect of a deferred group once its hold ends.
	Later cluster.Effect `json:"later,omitempty"`
	// ReplacesOne is set where an update in place exchanges one node for a spare.
	ReplacesOne bool `json:"replacesOne,omitempty"`
}

// Addon is what a change does to one add-on of a Cluster.
type Addon struct {
	Name string `json:"name"`
	// Effect is install, uninstall or change.
	Effect ledger.Effect `json:"effect"`
	text   string
}

// Effect is the worst of the groups'.
func (c Cluster) Effect() cluster.Effect {
	worst := cluster.None
	for _, group := range c.Groups {
		if group.Effect.Worse(worst) {
			worst = group.Effect
		}
	}
	return worst
}

// IsDeleted reports whether the whole Cluster goes.
func (c Cluster) IsDeleted() bool { return c.Groups[0].Effect == cluster.Delete }

// row is a Cluster's node groups with their sizes, before any effect is entered.
type row struct {
	cluster *change.Cluster
	// syncs are those that the plan answers for. The last starts from the earliest state.
	syncs  []*predict.Outcome
	groups []nodes.Group
	demand predict.Demand
	// gainsGroup is set where a sync creates the Cluster or a pool.
	gainsGroup bool
}

func newRow(one *change.Cluster, syncs ...*predict.Outcome) row {
	r := row{cluster: one, syncs: syncs}
	for _, o := range syncs {
		groups := nodes.Of(o)
		r.demand = nodes.Demand(o, groups)
		for _, group := range groups {
			if !slices.ContainsFunc(r.groups, func(known nodes.Group) bool { return known.Name == group.Name }) {
				r.groups = append(r.groups, group)
			}
			r.gainsGroup = r.gainsGroup || slices.ContainsFunc(group.Reasons, func(why nodes.Reason) bool { return why.Effect == cluster.Create })
		}
	}
	if len(syncs) > 0 {
		return r
	}

	live, _ := one.State.Cluster(one.Subject.Namespace, one.Subject.Name)
	declared, _ := cluster.From(one.Latest().Object)
	if one.IsTKC() {
		declared = cluster.FromTKC(one.Latest().Object)
	}
	if shown := cmp.Or(declared, live); shown != nil {
		for _, group := range shown.Groups() {
			r.groups = append(r.groups, nodes.AtRest(one.State, live, group))
		}
	} else {
		r.groups = []nodes.Group{{Name: cluster.ControlPlane}}
	}
	return r
}

// tabulate has each Cluster that Git holds after the change, and any other that the ledger says something of.
func tabulate(rows []row, entries ledger.Ledger) []Cluster {
	bySubject := map[change.Subject]ledger.Ledger{}
	isListed := map[change.Subject]bool{}
	for _, r := range rows {
		isListed[r.cluster.Subject] = true
	}
	for _, entry := range entries {
		if entry.Finding != nil || entry.Effect == cluster.None || entry.Clue.Cluster == nil {
			continue
		}
		bySubject[entry.Subject] = append(bySubject[entry.Subject], entry)
		// Only the base's snapshot may have it.
		if !isListed[entry.Subject] {
			isListed[entry.Subject] = true
			rows = append(rows, newRow(entry.Clue.Cluster))
		}
	}

	clusters := []Cluster{}
	for _, r := range rows {
		own := bySubject[r.cluster.Subject]
		isInGit := r.cluster.Stays() || len(r.syncs) > 0
		if isInGit || slices.ContainsFunc(own, func(entry ledger.Entry) bool { return entry.Effect != ledger.Note }) {
			clusters = append(clusters, r.with(own))
		}
	}
	rank := func(c Cluster) int {
		if c.IsDeleted() {
			return len(cluster.Effects)
		}
		return slices.Index(cluster.Effects, c.Effect())
	}
	slices.SortStableFunc(clusters, func(a, b Cluster) int {
		return cmp.Or(rank(b)-rank(a), cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
	})
	return clusters
}

// with enters a Cluster's entries into its row.
func (r row) with(entries ledger.Ledger) Cluster {
	subject := r.cluster.Subject
	c := Cluster{Namespace: subject.Namespace, Name: subject.Name, Supervisor: subject.Supervisor, Subject: subject}
	c.File, c.Peak = models.FileOf(r.cluster), peakOf(r.demand)
	groups := slices.Clone(r.groups)
	var ofNodes ledger.Ledger
	for _, entry := range entries {
		switch {
		case entry.Addon != "":
			c.Addons = append(c.Addons, Addon{entry.Addon, entry.Effect, entry.Cause})
		case slices.Contains([]ledger.Effect{ledger.Note, ledger.Unprotect, ledger.Seal}, entry.Effect):
			c.Notes = append(c.Notes, entry.Cause)
		default:
			ofNodes = append(ofNodes, entry)
		}
		if entry.Group != "" && !slices.ContainsFunc(groups, func(group nodes.Group) bool { return group.Name == entry.Group }) {
			groups = append(groups, nodes.Group{Name: entry.Group})
		}
	}
	for _, group := range groups {
		isOfAnother := func(entry ledger.Entry) bool { return entry.Group != "" && entry.Group != group.Name }
		c.Groups = append(c.Groups, groupWith(group, slices.DeleteFunc(slices.Clone(ofNodes), isOfAnother)))
	}
	return c
}

// groupWith has the worst effect of some entries, and lists the worst first.
func groupWith(sizes nodes.Group, entries ledger.Ledger) Group {
	group := Group{Name: sizes.Name, Effect: cluster.None, Reasons: []string{}, Nodes: sizes.Count, Size: sizes.NewCount, Bounds: sizes.Bounds}
	shown := func(entry ledger.Entry) cluster.Effect {
		if entry.IsHeld {
			return cluster.Deferred
		}
		return entry.OnNodes()
	}
	slices.SortStableFunc(entries, func(a, b ledger.Entry) int {
		return slices.Index(cluster.Effects, shown(b)) - slices.Index(cluster.Effects, shown(a))
	})
	for _, entry := range entries {
		reason := entry.Cause
		if entry.IsHeld {
			reason = "later: " + reason
		}
		if !slices.Contains(group.Reasons, reason) {
			group.Reasons = append(group.Reasons, reason)
		}
		if shown(entry).Worse(group.Effect) {
			group.Effect = shown(entry)
		}
		if entry.IsHeld && entry.OnNodes().Worse(group.Later) {
			group.Later = entry.OnNodes()
		}
		group.Shrinks = group.Shrinks || entry.Effect == ledger.Shrink
		group.ReplacesOne = group.ReplacesOne || entry.Effect == ledger.Spare
	}
	return group
}
