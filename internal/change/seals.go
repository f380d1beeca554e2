package change

import (
	"cmp"
	"slices"

	"github.com/vks-cmp/vks-cmp/internal/argocd"
	"github.com/vks-cmp/vks-cmp/internal/argocd/approval"
	"github.com/vks-cmp/vks-cmp/internal/argocd/delivery"
	"github.com/vks-cmp/vks-cmp/internal/base/filetree"
	"github.com/vks-cmp/vks-cmp/internal/base/parallel"
	"github.com/vks-cmp/vks-cmp/internal/repo"
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
)

// Refusal is a sealed Cluster that the plugin will not render. Its Text says why.
type Refusal struct {
	Facts
	// Cure is "" where `approve` can renew the seal.
	Cure string
}

// sealHold is the plugin's refusal in the base. No change passes the gate with a refusal, so every change ends it.
var sealHold = argocd.Hold{Name: "the seal's refusal"}

// ApprovalName is the file of the subject's approval, from the repository's root.
func (s Subject) ApprovalName() string {
	if s.Kind == "" {
		return approval.NameOfOther(s.Name)
	}
	return approval.NameOfObject(s.Supervisor, s.Kind, s.Namespace, s.Name)
}

func subjectOfVerdict(d delivery.Delivery, verdict approval.Verdict) Subject {
	subject := SubjectOf(verdict.Cluster.Object, d)
	subject.Namespace = cmp.Or(subject.Namespace, d.Namespace)
	return subject
}

// Refusals lists what the plugin will refuse of some deliveries, now or once their pins move to the work tree's files.
func Refusals(deliveries []delivery.Delivery) []*Refusal {
	return slices.Concat(parallel.Map(deliveries, func(d delivery.Delivery) []*Refusal {
		if d.Seal == nil || d.HasUnresolvedValues {
			return nil
		}
		paths, _ := d.App.Annotation(approval.AnnotationPaths)
		if !approval.IsAmong(paths, d.Path.Name()) {
			const cause = "its Application's manifest-generate-paths leave out the approvals"
			return refusalsOf(d, d.Seal.Now(), cause, "run `vks-cmp patch --write`")
		}
		refusals := refusalsOf(d, d.Seal.InWorkTree(), "", "")
		if !d.Seal.FollowsWorkTree {
			const cure = "the plugin reads the seal at the revision that it renders; approve there, and move to a revision that has that file"
			refusals = append(refusals, refusalsOf(d, d.Seal.Now(), "", cure)...)
		}
		return refusals
	})...)
}

// refusalsOf refuses every Cluster if a cause is given.
func refusalsOf(d delivery.Delivery, verdicts []approval.Verdict, cause, cure string) (refusals []*Refusal) {
	for _, verdict := range verdicts {
		refusal := &Refusal{Facts: Facts{Subject: subjectOfVerdict(d, verdict), Text: cmp.Or(cause, verdict.Refusal)}, Cure: cure}
		// The plugin would take the seal of a namesake on another Supervisor, but nobody has approved this one.
		if cure == "" && d.Seal.FollowsWorkTree && !d.Path.Root().Join(refusal.Subject.ApprovalName()).Exists() {
			refusal.Text = approval.NoSeal
		}
		if refusal.Text == "" {
			continue
		}
		if cause == "" && cure != "" {
			refusal.Text += ", at " + cmp.Or(d.Revision, "the checkout")
		}
		refusal.File, refusal.Line = verdict.Cluster.Place(nil)
		refusal.inputs = func() []filetree.Path { return d.Reads }
		refusals = append(refusals, refusal)
	}
	return refusals
}

func (c *Change) refusals() []*Refusal {
	refusals := Refusals(c.After.Deliveries)
	for _, refusal := range Refusals(c.leftRunning()) {
		if !c.isDelivered(refusal.Subject) {
			refusals = append(refusals, refusal)
		}
	}
	for _, refusal := range refusals {
		if at := slices.IndexFunc(c.Clusters, func(one *Cluster) bool { return one.Subject == refusal.Subject }); at >= 0 {
			refusal.Clusters = c.Clusters[at : at+1]
		}
	}
	return refusals
}

// leftRunning is what the Applications that leave Git make of the new files, should they stay in Argo CD.
func (c *Change) leftRunning() (deliveries []delivery.Delivery) {
	for _, old := range c.Before.Nodes {
		if c.counterparts[old] != nil {
			continue
		}
		for _, node := range append(slices.Clone(old.Interims), old.IfLeftRunning) {
			if node != nil {
				deliveries = append(deliveries, node.Deliveries...)
			}
		}
	}
	return deliveries
}

// isDelivered reports whether an Application gives a Cluster after the change.
func (c *Change) isDelivered(subject Subject) bool {
	return slices.ContainsFunc(c.Clusters, func(one *Cluster) bool { return one.Subject == subject && one.After.Delivery.App != nil })
}

// refusedBy lists the Clusters for which the plugin renders nothing of an Application.
func refusedBy(node *repo.Node) (refused []Subject) {
	for _, d := range node.Deliveries {
		if d.Seal == nil {
			continue
		}
		for _, verdict := range d.Seal.Now() {
			if verdict.Refusal != "" {
				refused = append(refused, subjectOfVerdict(d, verdict))
			}
		}
	}
	return refused
}

// Seals are those that `approve` writes, by the names of their files. A Cluster that is not sealed gets one too, for the day that it is.
func (c *Change) Seals() map[string]*approval.Seal {
	seals := map[string]*approval.Seal{}
	for _, d := range slices.Concat(c.leftRunning(), c.After.Deliveries) {
		var verdicts []approval.Verdict
		switch {
		case d.Seal != nil:
			verdicts = d.Seal.InWorkTree()
		case d.App != nil:
			source := approval.Source{Application: d.App.GetName(), Path: d.Path.Name()}
			for _, one := range cluster.Select(d.Written) {
				verdicts = append(verdicts, approval.Verdict{Cluster: one, Rendered: source.SealOf(one)})
			}
		}
		for _, verdict := range verdicts {
			seals[subjectOfVerdict(d, verdict).ApprovalName()] = &verdict.Rendered
		}
	}
	return seals
}
