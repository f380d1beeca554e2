// Package plan says what a change does to each node group. It errs towards alarm:
// whatever it cannot show to be harmless is unknown, never none.
package plan

import (
	"cmp"
	"slices"

	"github.com/vks-cmp/vks-cmp/internal/argocd/delivery"
	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/base/report"
	"github.com/vks-cmp/vks-cmp/internal/commands/check"
	"github.com/vks-cmp/vks-cmp/internal/predict"
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
	"github.com/vks-cmp/vks-cmp/internal/vks/snapshot"
)

// Result is also the output of `plan -o json`. Clusters stand worst first.
type Result struct {
	Clusters []Cluster       `json:"clusters"`
	Findings report.Findings `json:"findings"`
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

// Reaches reports whether any group has this effect or a worse one.
func (r Result) Reaches(effect cluster.Effect) bool {
	return slices.ContainsFunc(r.Clusters, func(c Cluster) bool { return !effect.Worse(c.Effect()) })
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
	unchecked := slices.Contains(failOn, string(cluster.Unknown)) && r.Findings.Count(report.Unknown) > 0
	reached := slices.ContainsFunc(failOn, func(effect string) bool {
		if effect == Shrink {
			return r.shrinking() > 0 || r.Reaches(cluster.Delete)
		}
		return r.Reaches(cluster.Effect(effect))
	})
	return reached || unchecked || r.Findings.Count(report.Error) > 0
}

type planner struct {
	Result
	state   *snapshot.Snapshot
	patches patchCache
	// changedClasses are the names of the classes that the change edits too.
	changedClasses []string
	// sent are the outcomes in which the webhooks get something new.
	sent []*predict.Outcome
}

func newPlanner(gaps report.Findings) *planner {
	return &planner{Result: Result{Clusters: []Cluster{}, Findings: gaps}, patches: patchCache{}}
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
	p.Findings = append(p.Findings, check.Admission(p.sent)...).Sorted()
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
func OfOutcomes(outcomes ...*predict.Outcome) Result {
	p := newPlanner(nil)
	for _, o := range outcomes {
		p.state = o.State()
		p.planSync(o)
	}
	return p.finish()
}

func (p *planner) planFleet(fleet predict.Fleet) {
	p.state = fleet.State
	p.Findings = append(p.Findings, check.ClassesAndMalformedClusters(fleet.State, fleet.Deliveries)...)
	p.noteClasses(delivery.Select(fleet.Deliveries, isClassPart), func(o *manifest.Object) bool {
		live, _ := p.state.Find(o.Group(), o.GetKind(), o.GetNamespace(), o.GetName())
		return cluster.IsClass(o) && live != nil &&
			(!covers(live.Get(cluster.Spec), o.Get(cluster.Spec)) || losesKey(live.Get(cluster.Spec), o.Get(cluster.Spec)))
	})
	for _, declared := range delivery.UniqueObjects(fleet.Deliveries, nil, cluster.IsTKC) {
		if live := p.state.TKC(declared.GetNamespace(), declared.GetName()); live == nil ||
			!covers(live.Get(cluster.Spec), declared.Get(cluster.Spec)) {
			p.setAllGroups(declared, cluster.Unknown, tkcChanges)
		}
	}
	for _, o := range fleet.Outcomes {
		p.planSync(o)
	}
	for _, absent := range fleet.Absent {
		gone := delivery.Declared{Object: absent.Object, Delivery: absent.Delivery}
		reason := "Application " + absent.Delivery.App.GetName() + " manages " + absent.Title()
		if absent.Delivery.AppPartlyRead {
			p.setAllGroups(gone, cluster.Unknown, reason+", which is in no source that could be read")
		} else {
			p.deleted(gone, absent.Delivery.Owner.File, reason+", and Git no longer holds it")
		}
	}
}

const tkcChanges = "the TanzuKubernetesCluster changes, and only Clusters are planned"

func (p *planner) planSync(o *predict.Outcome) {
	o.ReportVerdict(&p.Findings)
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
		p.setAllGroups(declared, cluster.Create, "the Cluster is new")
	default:
		p.setAllGroups(declared, cluster.Unknown, p.state.Lacks("Cluster")+" of this namespace")
	}
}

// setAllGroups gives one effect to each group of a Cluster, or of a TKC's live Cluster.
func (p *planner) setAllGroups(o delivery.Declared, effect cluster.Effect, why string) {
	planned := Cluster{Namespace: o.GetNamespace(), Name: o.GetName(), Supervisor: o.Delivery.Server(), File: o.Delivery.Source}
	if effect != cluster.Delete && effect != cluster.None {
		planned.File, _ = o.Place(nil)
	}
	live, _ := p.state.Cluster(o.GetNamespace(), o.GetName())
	c, _ := cluster.From(o.Object)
	if c == nil && effect == cluster.Delete {
		c = live
	}
	if c == nil {
		planned.Groups = []Group{{Name: cluster.ControlPlane, Effect: effect, Reasons: []string{why}}}
	} else {
		for _, group := range c.Groups() {
			planned.Groups = append(planned.Groups, p.newGroup(live, group, reason{effect, why}))
		}
	}
	p.Clusters = append(p.Clusters, planned)
}

func (p *planner) deleted(o delivery.Declared, file, why string) {
	p.setAllGroups(o, cluster.Delete, why)
	p.Findings = append(p.Findings, report.Finding{
		Rule: report.ClusterDeleted, Severity: report.Warning, Object: o.Title(), File: file,
		Message: "leaves Git or its Application; a prune or a cascade DELETES THE CLUSTER with all its nodes",
		Fix:     "if that is not meant, put it back",
	})
}
