package check

import (
	"cmp"

	"github.com/vks-cmp/vks-cmp/internal/cluster"
	"github.com/vks-cmp/vks-cmp/internal/delivery"
	"github.com/vks-cmp/vks-cmp/internal/manifest"
	"github.com/vks-cmp/vks-cmp/internal/report"
	"github.com/vks-cmp/vks-cmp/internal/snapshot"
)

const removedEarly = "is not retired yet and Git no longer holds it; pruning it deletes the cluster (unverified)"

func (c *checker) checkRetirements(deliveries []delivery.Delivery) {
	var tkcs []*manifest.Object
	tkcInGit, clusters := map[string]bool{}, map[string]*manifest.Object{}
	for _, d := range deliveries {
		for _, o := range d.Objects {
			if cluster.IsTKC(o) {
				tkc := d.Placed(o)
				tkcs, tkcInGit[tkc.Name()] = append(tkcs, tkc), true
			}
		}
		for _, declared := range cluster.Select(d.Objects) {
			clusters[manifest.JoinName(cmp.Or(declared.GetNamespace(), d.Namespace), declared.GetName())] = declared.Object
		}
	}
	for _, tkc := range tkcs {
		c.checkTKC(tkc, clusters[tkc.Name()] != nil)
	}
	reported := map[string]bool{}
	for name, declared := range clusters {
		live, _ := c.state.Cluster(manifest.SplitName(name))
		if !tkcInGit[name] && (live != nil && c.state.HasTKC(live) || c.state.TKC(manifest.SplitName(name)) != nil) {
			reported[name] = true
			c.findings.Add(report.Error, report.TKCRemovedEarly, declared, nil, "its TanzuKubernetesCluster "+removedEarly, restoreTKC(declared))
		}
	}
	for tkc, d := range delivery.Absent(deliveries, c.state.TKCs()) {
		if !reported[tkc.Name()] && !d.Partial {
			c.findings.Add(report.Error, report.TKCRemovedEarly, d.Owner, nil, tkc.Title()+" "+removedEarly, restoreTKC(tkc))
		}
	}
}

func restoreTKC(o *manifest.Object) string {
	return "put the TanzuKubernetesCluster back, and follow the steps that `" + report.CommandOn("adopt", o, "--live") + "` prints"
}

func (c *checker) checkTKC(tkc *manifest.Object, clusterInGit bool) {
	adopt := "`" + report.CommandOn("adopt", tkc, "--live") + "`"
	live, _ := c.state.Cluster(tkc.GetNamespace(), tkc.GetName())
	switch {
	case live != nil && c.state.Record.Unread[cluster.KindTKC] == snapshot.Forbidden && !c.state.HasTKC(live):
		c.findings.Add(report.Unknown, report.NotChecked, tkc, nil, "whether it is retired could not be checked: "+c.state.Lacks(cluster.KindTKC), "use an account that may list them")
	case live != nil && !c.state.HasTKC(live):
		c.findings.Add(report.Error, report.TKCLeftInGit, tkc, nil, "is retired, and a sync would try to create it again over its Cluster", "replace it by the Cluster that "+adopt+" writes")
	case clusterInGit:
		c.findings.Add(report.Error, report.TKCLeftInGit, tkc, nil, "Git also holds its Cluster, and both would write the same fields", "keep one: "+adopt+" prints the safe order")
	case live == nil && !c.state.CoversClusters(tkc.GetNamespace()) && c.state.TKC(tkc.GetNamespace(), tkc.GetName()) == nil:
		c.findings.Add(report.Unknown, report.NotChecked, tkc, nil, "whether it is retired could not be checked: "+c.state.Lacks("Cluster"), "give --live or --snapshot")
	}
}
