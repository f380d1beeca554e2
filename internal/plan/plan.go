// Package plan says what a change does to each node group. It errs towards alarm:
// whatever it cannot show to be harmless is unknown, never none.
package plan

import (
	"cmp"
	"slices"

	"github.com/vks-cmp/vks-cmp/internal/apply"
	"github.com/vks-cmp/vks-cmp/internal/argocd"
	"github.com/vks-cmp/vks-cmp/internal/cluster"
	"github.com/vks-cmp/vks-cmp/internal/delivery"
	"github.com/vks-cmp/vks-cmp/internal/manifest"
	"github.com/vks-cmp/vks-cmp/internal/report"
	"github.com/vks-cmp/vks-cmp/internal/snapshot"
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
}

// Group is the plan for one node group.
type Group struct {
	Name   string         `json:"name"`
	Effect cluster.Effect `json:"effect"`
	// Reasons stand worst first.
	Reasons []string `json:"reasons"`
	// Nodes is how many the group has, or gets if it is new; nil where that is not known.
	Nodes *int64 `json:"nodes"`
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

type planner struct {
	Result
	state   *snapshot.Snapshot
	patches patchCache
	// changedClasses are the names of the classes that the change edits too.
	changedClasses []string
}

func newPlanner(state *snapshot.Snapshot) *planner {
	return &planner{Result: Result{Clusters: []Cluster{}}, state: state, patches: patchCache{}}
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
	p.Findings = p.Findings.Sorted()
	return p.Result
}

// AgainstLive plans a sync of the deliveries onto the Supervisor that state describes.
func AgainstLive(deliveries []delivery.Delivery, state *snapshot.Snapshot) (Result, error) {
	p := newPlanner(state)
	if err := p.planDeclared(deliveries); err != nil {
		return Result{}, err
	}
	p.planPruned(deliveries)
	return p.finish(), nil
}

// WithoutPruning is AgainstLive for what the deliveries hold, and leaves the Supervisor's other Clusters out.
func WithoutPruning(deliveries []delivery.Delivery, state *snapshot.Snapshot) (Result, error) {
	p := newPlanner(state)
	err := p.planDeclared(deliveries)
	return p.finish(), err
}

func (p *planner) planDeclared(deliveries []delivery.Delivery) error {
	p.noteClasses(classParts(deliveries), func(o *manifest.Object) bool {
		live, _ := p.state.Find(o.Group(), o.GetKind(), o.GetNamespace(), o.GetName())
		return o.GetKind() == "ClusterClass" && live != nil && !covers(live.Get(specPath), o.Get(specPath))
	})
	for _, d := range deliveries {
		for _, o := range d.Objects {
			if cluster.IsTKC(o) {
				p.planTKC(d.Placed(o))
			}
		}
		for _, declared := range d.Clusters() {
			if err := p.planSync(d, declared); err != nil {
				return err
			}
		}
	}
	return nil
}

func (p *planner) planPruned(deliveries []delivery.Delivery) {
	live := slices.Clone(p.state.TKCs())
	for _, c := range p.state.Clusters() {
		if !p.state.HasTKC(c) {
			live = append(live, c.Object)
		}
	}
	for o, d := range delivery.Absent(deliveries, live) {
		c, _ := p.state.Cluster(o.GetNamespace(), o.GetName())
		if reason := "Application " + d.App.GetName() + " manages " + o.Title(); d.Partial {
			p.whole(o, c, cluster.Unknown, reason+", which is in no source that could be read")
		} else {
			p.deleted(o, c, d.Owner.File, reason+", and Git no longer holds it")
		}
	}
}

const tkcChanges = "the TanzuKubernetesCluster changes, and only Clusters are planned"

func (p *planner) planTKC(declared *manifest.Object) {
	if live := p.state.TKC(declared.GetNamespace(), declared.GetName()); live == nil || !covers(live.Get(specPath), declared.Get(specPath)) {
		p.whole(declared, nil, cluster.Unknown, tkcChanges)
	}
}

func (p *planner) planSync(d delivery.Delivery, declared *cluster.Cluster) error {
	live, err := p.state.Cluster(declared.GetNamespace(), declared.GetName())
	verdict := d.Verdicts[declared.Name()]
	verdict.Report(&p.Findings, declared)
	switch {
	case err != nil:
		return declared.Errorf(nil, "%v", err)
	case live == nil && p.state.CoversClusters(declared.GetNamespace()):
		p.whole(declared.Object, declared, cluster.Create, "the Cluster is new")
		return nil
	case live == nil:
		p.whole(declared.Object, declared, cluster.Unknown, p.state.Lacks("Cluster")+" of this namespace")
		return nil
	}
	prediction, err := apply.Predict(p.state, live, declared, d.ClientSide(declared.Object))
	if err != nil {
		return err
	}
	change := &change{planner: p, declared: declared, live: live, before: prediction.Before, requested: prediction.Applied, after: prediction.After, unsure: prediction.Unsure}
	if verdict.Admitted != nil {
		change.after, change.admitted, change.unsure = apply.Align(verdict.Admitted, declared), true, nil
		// A sync first absorbs client-side applies, which a dry run does not.
		for _, path := range prediction.Absorbed {
			change.after.Prune(path)
		}
	}
	for _, stuck := range prediction.Stuck {
		cause, cure := stuck.Explain(live)
		p.Findings.Add(report.Warning, report.RemovalBlocked, declared.Object, stuck.Path, cause, cure)
	}
	if slices.Contains(declared.SyncOptions(), argocd.Replace) || d.App != nil && d.App.HasSyncOption(argocd.Replace) {
		change.unsure = append(change.unsure, apply.Unsure{Cause: argocd.Replace + " drops all that the Supervisor wrote"})
	}
	p.Clusters = append(p.Clusters, change.plan())
	return nil
}

// whole gives one effect to each group of c, which is nil for a TKC whose Cluster is not known.
func (p *planner) whole(o *manifest.Object, c *cluster.Cluster, effect cluster.Effect, reason string) {
	planned := Cluster{Namespace: o.GetNamespace(), Name: o.GetName()}
	if c == nil {
		planned.Groups = []Group{{Name: cluster.ControlPlane, Effect: effect, Reasons: []string{reason}}}
	} else {
		live, _ := p.state.Cluster(o.GetNamespace(), o.GetName())
		for _, group := range c.Groups() {
			planned.Groups = append(planned.Groups, Group{group.Name, effect, []string{reason}, p.nodeCount(live, group)})
		}
	}
	p.Clusters = append(p.Clusters, planned)
}

func (p *planner) deleted(o *manifest.Object, c *cluster.Cluster, file, reason string) {
	p.whole(o, c, cluster.Delete, reason)
	p.Findings = append(p.Findings, report.Finding{
		Rule: report.ClusterDeleted, Severity: report.Warning, Object: o.Title(), File: file,
		Message: "leaves Git; a sync that prunes DELETES THE CLUSTER with all its nodes", Fix: "if that is not meant, put its manifest back",
	})
}

func (p *planner) nodeCount(live *cluster.Cluster, group cluster.Group) *int64 {
	if live != nil {
		if nodes, _ := p.state.Nodes(live, group); nodes.HasCount {
			return &nodes.Count
		}
	}
	if replicas, set := group.Replicas(); set {
		return &replicas
	}
	return nil
}
