package rules

import (
	"github.com/vks-cmp/vks-cmp/internal/argocd/delivery"
	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/base/report"
	"github.com/vks-cmp/vks-cmp/internal/predict"
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
)

const removedEarly = "is not retired yet and Git no longer holds it; pruning it deletes the cluster (unverified)"

func (c *fleetCheck) checkRetirements() {
	tkcInGit, clusterInGit := map[string]bool{}, map[string]bool{}
	for _, o := range c.Outcomes {
		clusterInGit[o.Declared().QualifiedName()] = true
	}
	for _, tkc := range delivery.Select(c.Deliveries, cluster.IsTKC) {
		tkcInGit[tkc.QualifiedName()] = true
		c.checkTKC(tkc, clusterInGit[tkc.QualifiedName()])
	}
	for _, o := range c.TKCs {
		c.checkRetireLabel(o)
	}
	for _, o := range c.Outcomes {
		ownsLiveCluster := o.Live() != nil && c.State.HasTKC(o.Live())
		hasTKC := ownsLiveCluster || c.State.TKC(o.Declared().GetNamespace(), o.Declared().GetName()) != nil
		if hasTKC && !tkcInGit[o.Declared().QualifiedName()] {
			c.findings.Add(
				report.Error,
				report.TKCRemovedEarly,
				o.Declared().Object,
				nil,
				"its TanzuKubernetesCluster "+removedEarly,
				c.restoreTKC(o.Declared().Object),
			)
		}
	}
	for _, absent := range c.Absent {
		if cluster.IsTKC(absent.Object) && !clusterInGit[absent.QualifiedName()] && !absent.Delivery.AppPartlyRead {
			c.findings.Add(
				report.Error,
				report.TKCRemovedEarly,
				absent.Delivery.Owner,
				nil,
				absent.Title()+" "+removedEarly,
				c.restoreTKC(absent.Object),
			)
		}
	}
}

// checkRetireLabel is only a warning where nothing syncs unless someone asks for it.
func (c *fleetCheck) checkRetireLabel(o *predict.Outcome) {
	tkc := o.Declared().Object
	if _, isLabelled := tkc.Label(cluster.LabelRetire); !isLabelled {
		return
	}
	severity := report.Error
	if app := o.Delivery().App; app != nil && !app.AutoSyncs() {
		severity = report.Warning
	}
	const message = "the label retire-tkc makes the Supervisor remove it, " +
		"and the next sync creates it again over the running Cluster (unverified)"
	cure := "take the label out of Git; stop auto-sync, label the live TKC, and swap the files once it is gone. `" +
		c.State.Command("adopt", tkc, "--live") + "` prints each step"
	c.findings.Add(severity, report.TKCRetiredInGit, tkc, cluster.Labels.Field(cluster.LabelRetire), message, cure)
}

func (c *fleetCheck) restoreTKC(o *manifest.Object) string {
	return "put the TanzuKubernetesCluster back, and follow the steps that `" + c.State.Command("adopt", o, "--live") + "` prints"
}

func (c *fleetCheck) checkTKC(tkc *manifest.Object, clusterInGit bool) {
	adopt := "`" + c.State.Command("adopt", tkc, "--live") + "`"
	live, _ := c.State.Cluster(tkc.GetNamespace(), tkc.GetName())
	switch {
	case live != nil && c.State.Record.IsForbidden(cluster.KindTKC, live.GetNamespace()) && !c.State.HasTKC(live):
		c.findings.Add(
			report.Unknown,
			report.NotChecked,
			tkc,
			nil,
			"whether it is retired could not be checked: "+c.State.Lacks(cluster.KindTKC),
			"use an account that may list them",
		)
	case live != nil && !c.State.HasTKC(live):
		c.findings.Add(
			report.Error,
			report.TKCLeftInGit,
			tkc,
			nil,
			"is retired, and a sync would try to create it again over its Cluster",
			"replace it by the Cluster that "+adopt+" writes",
		)
	case clusterInGit:
		c.findings.Add(
			report.Error,
			report.TKCLeftInGit,
			tkc,
			nil,
			"Git also holds its Cluster, and both would write the same fields",
			"keep one: "+adopt+" prints the safe order",
		)
	case live == nil && !c.State.CoversClusters(tkc.GetNamespace()) && c.State.TKC(tkc.GetNamespace(), tkc.GetName()) == nil:
		c.findings.Add(
			report.Unknown,
			report.NotChecked,
			tkc,
			nil,
			"whether it is retired could not be checked: "+c.State.Lacks("Cluster"),
			"give --live or --snapshot",
		)
	}
}
