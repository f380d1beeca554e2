// Package plan says what a change does to each node group. It errs towards alarm:
// whatever it cannot show to be harmless is unknown, never none.
package plan

import (
	"cmp"
	"slices"

	"github.com/vks-cmp/vks-cmp/internal/argocd/delivery"
	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/base/parallel"
	"github.com/vks-cmp/vks-cmp/internal/base/report"
	"github.com/vks-cmp/vks-cmp/internal/commands/check"
	"github.com/vks-cmp/vks-cmp/internal/predict"
	"github.com/vks-cmp/vks-cmp/internal/vks/addon"
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
	"github.com/vks-cmp/vks-cmp/internal/vks/snapshot"
)

// Result is also the output of `plan -o json`. Clusters stand worst first.
type Result struct {
	Clusters []Cluster       `json:"clusters"`
	Findings report.Findings `json:"findings"`
	// Ledger is what the verdict is computed from. The JSON has it with --verbose.
	Ledger Ledger `json:"-"`
	// Unreadable is set where the change brings a file or a source that is broken.
	Unreadable bool `json:"-"`
}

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
	// IsEdited is set where Git renders it otherwise than in the base.
	IsEdited bool `json:"-"`
	// Binding differs whenever what Git renders for it does, before or after.
	Binding string `json:"-"`
}

// Title names it as findings do.
func (c Cluster) Title() string { return "Cluster " + manifest.JoinName(c.Namespace, c.Name) }

func (c Cluster) key() string { return c.Supervisor + " " + c.Title() + " " + c.File }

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

	// causes are the Reasons with their effects, and held those that a hold keeps back.
	causes, held []reason
}

// ReasonsFor returns those that give the group an effect, now or once its hold ends.
func (g Group) ReasonsFor(effect cluster.Effect) (texts []string) {
	for _, why := range slices.Concat(g.causes, g.held) {
		if why.effect == effect {
			texts = append(texts, why.text)
		}
	}
	return texts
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

// Reaches reports whether the verdict is this effect or a worse one.
func (r Result) Reaches(effect cluster.Effect) bool { return !effect.Worse(r.Ledger.Verdict()) }

// Accept drops the findings that stand on purpose. What was not read or checked stays: it is a part of the verdict.
func (r *Result) Accept(accepted report.Acceptances) {
	r.Findings = slices.DeleteFunc(r.Findings, func(finding report.Finding) bool {
		if finding.Rule == report.NotChecked || !accepted.Accepts(finding) {
			return false
		}
		r.Ledger = slices.DeleteFunc(r.Ledger, func(entry Entry) bool {
			return entry.Model == Admission && entry.Subject == finding.Object && entry.Change == finding.Message
		})
		return true
	})
}

// Shrink is the word of --fail-on for a group that loses nodes.
const Shrink = "shrink"

func (r Result) shrinking() (groups int) {
	for _, c := range r.Clusters {
		groups += len(slices.DeleteFunc(slices.Clone(c.Groups), func(g Group) bool { return !g.Shrinks }))
	}
	return groups
}

// Fails reports whether the plan has an error, or reaches one of the effects of --fail-on.
func (r Result) Fails(failOn []string) bool {
	reached := slices.ContainsFunc(failOn, func(effect string) bool {
		if effect == Shrink {
			return r.shrinking() > 0 || r.Reaches(cluster.Delete)
		}
		return r.Reaches(cluster.Effect(effect))
	})
	return reached || r.Findings.Count(report.Error) > 0
}

type planner struct {
	Result
	state   *snapshot.Snapshot
	patches patchCache
	// changedClasses are the names of the classes that the change edits too.
	changedClasses []string
	// sent are the outcomes in which the webhooks get something new.
	sent []*predict.Outcome
	// rollouts are by Supervisor.
	rollouts map[*snapshot.Snapshot][]check.Rollout
}

func newPlanner(gaps report.Findings) *planner {
	return &planner{
		Result:   Result{Clusters: []Cluster{}, Findings: gaps},
		patches:  patchCache{},
		rollouts: map[*snapshot.Snapshot][]check.Rollout{},
	}
}

func (p *planner) finish() Result {
	slices.SortStableFunc(p.Clusters, func(a, b Cluster) int {
		rank := func(c Cluster) int {
			if c.IsDeleted() {
				return len(cluster.Effects)
			}
			return slices.Index(cluster.Effects, c.Effect())
		}
		return cmp.Or(rank(b)-rank(a), cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
	})
	for state, rollouts := range p.rollouts {
		p.Findings = append(p.Findings, check.Quota(state, rollouts)...)
	}
	p.Findings = append(p.Findings, check.Admission(p.sent)...).Sorted()
	p.recordResult()
	return p.Result
}

// AgainstLive plans a sync of each fleet. gaps tell of what could not be read.
func AgainstLive(gaps report.Findings, fleets ...predict.Fleet) Result {
	p := newPlanner(gaps)
	for _, fleet := range fleets {
		p.planFleet(fleet)
	}
	return p.finish()
}

// OfOutcomes plans outcomes that a command has made.
func OfOutcomes(outcomes ...*predict.Outcome) Result { return planEach(outcomes).finish() }

// OfChecked is OfOutcomes for a command that has checked them already, and gives the findings that belong in the plan.
func OfChecked(findings report.Findings, outcomes ...*predict.Outcome) Result {
	p := planEach(outcomes)
	p.Findings, p.sent = append(p.Findings, findings...), nil
	return p.finish()
}

// planEach plans the syncs on every core. Each run of outcomes has a planner of its own, and those are then joined.
func planEach(outcomes []*predict.Outcome) *planner {
	const runLength = 50
	parts := parallel.Map(slices.Collect(slices.Chunk(outcomes, runLength)), func(run []*predict.Outcome) *planner {
		part := newPlanner(nil)
		for _, o := range run {
			part.state = o.State()
			part.planSync(o)
		}
		return part
	})
	p := newPlanner(nil)
	for _, part := range parts {
		p.Clusters, p.Findings = append(p.Clusters, part.Clusters...), append(p.Findings, part.Findings...)
		p.Ledger, p.sent = append(p.Ledger, part.Ledger...), append(p.sent, part.sent...)
		for state, rollouts := range part.rollouts {
			p.rollouts[state] = append(p.rollouts[state], rollouts...)
		}
	}
	return p
}

func (p *planner) planFleet(fleet predict.Fleet) {
	p.state = fleet.State
	p.Findings = append(p.Findings, check.ClassesAndMalformedClusters(fleet.State, fleet.Deliveries)...)
	p.noteClasses(
		delivery.Select(fleet.Deliveries, isClassPart),
		func(o *manifest.Object) bool { return differsFromLive(p.state, o) },
	)
	isUnplanned := func(o *manifest.Object) bool { return makesMachines(o) && !isPlanned(o) && !isClassPart(o) }
	for _, declared := range delivery.Select(fleet.Deliveries, isUnplanned) {
		live, _ := p.state.Find(declared.Group(), declared.GetKind(), declared.GetNamespace(), declared.GetName())
		if live == nil || !covers(live.Get(cluster.Spec), declared.Get(cluster.Spec)) {
			p.unknown(declared, "the Supervisor is not known to have it as it is"+onlyTopologies)
		}
	}
	for _, declared := range delivery.UniqueObjects(fleet.Deliveries, nil, cluster.IsTKC) {
		if live := p.state.TKC(declared.GetNamespace(), declared.GetName()); live == nil ||
			!covers(live.Get(cluster.Spec), declared.Get(cluster.Spec)) {
			p.setAllGroups(declared, reason{cluster.Unknown, tkcChanges})
		}
	}
	live := p.state.Addons()
	addons := addonStep{addon.NewSet(live), addon.NewSet(slices.Concat(live, delivery.Select(fleet.Deliveries, addon.IsAddon))), true}
	for _, o := range fleet.Outcomes {
		p.planSync(o)
		// Without the live add-ons, each would seem new.
		if len(live) > 0 || o.Before() == nil {
			p.setAddons(addons.changesOn(o.Before(), o.After(), o.Live()))
		}
	}
	for _, absent := range fleet.Absent {
		gone := delivery.Declared{Object: absent.Object, Delivery: absent.Delivery}
		why := "Application " + absent.Delivery.App.GetName() + " manages " + absent.Title()
		if absent.Delivery.AppPartlyRead {
			p.setAllGroups(gone, reason{cluster.Unknown, why + ", which is in no source that could be read"})
		} else {
			p.setAllGroups(gone, reason{cluster.Delete, why + ", and Git no longer holds it"})
			p.warnOfDeletion(gone, absent.Delivery.Owner.File)
		}
	}
}

const (
	tkcChanges     = "the TanzuKubernetesCluster changes, and only Clusters are planned"
	onlyTopologies = ", and only Clusters with a topology are planned"
)

func (p *planner) planSync(o *predict.Outcome) {
	o.ReportDryRun(&p.Findings)
	for _, stuck := range o.Stuck() {
		cause, cure := stuck.Explain(o.State(), o.Live())
		p.Findings.Add(report.Warning, report.RemovalBlocked, o.Declared().Object, stuck.Path, cause, cure)
	}
	declared := delivery.Declared{Object: o.Declared().Object, Delivery: o.Delivery()}
	switch {
	case o.Before() != nil:
		p.planChange(o)
	case p.state.CoversClusters(o.Declared().GetNamespace()):
		p.sent = append(p.sent, o)
		p.setAllGroups(declared, reason{cluster.Create, "the Cluster is new"})
		p.addPeak(o)
	default:
		p.setAllGroups(declared, reason{cluster.Unknown, p.state.Lacks("Cluster") + " of this namespace"})
	}
}

// setAllGroups gives the same reasons to each group of a Cluster, or of a TKC's live Cluster.
func (p *planner) setAllGroups(o delivery.Declared, reasons ...reason) {
	planned := Cluster{Namespace: o.GetNamespace(), Name: o.GetName(), Supervisor: o.Delivery.Server(), File: o.Delivery.Source}
	leaves := slices.ContainsFunc(
		reasons,
		func(why reason) bool { return why.effect == cluster.Delete || why.effect == cluster.None },
	)
	if !leaves {
		planned.File, _ = o.Place(nil)
	}
	live, _ := p.state.Cluster(o.GetNamespace(), o.GetName())
	c, _ := cluster.From(o.Object)
	if c == nil && leaves {
		c = live
	}
	if c == nil {
		planned.Groups = []Group{groupOf(cluster.ControlPlane, reasons)}
	} else {
		for _, group := range c.Groups() {
			planned.Groups = append(planned.Groups, p.newGroup(live, group, reasons...))
		}
	}
	p.Clusters = append(p.Clusters, planned)
}

func (p *planner) warnOfDeletion(o delivery.Declared, file string) {
	p.Findings = append(p.Findings, report.Finding{
		Rule: report.ClusterDeleted, Severity: report.Warning, Object: o.Title(), File: file,
		Message: "this change DELETES THE CLUSTER with all its nodes",
		Fix:     "if that is not meant, undo what the plan names as the cause",
	})
}
