package check

import (
	"cmp"
	"slices"

	"github.com/vks-cmp/vks-cmp/internal/argocd"
	"github.com/vks-cmp/vks-cmp/internal/argocd/audit"
	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/base/report"
	"github.com/vks-cmp/vks-cmp/internal/predict"
)

// Settings reports the audit of each Application, and under nil that of the Clusters which have none.
func Settings(fleet predict.Fleet) map[*argocd.Application]report.Findings {
	audits, owners := map[*argocd.Application]*audit.Audit{}, map[*argocd.Application]*manifest.Object{}
	for _, d := range fleet.Deliveries {
		if audits[d.App] == nil {
			audits[d.App], owners[d.App] = &audit.Audit{}, d.Owner
		}
		for _, o := range d.Select(audit.IsAudited) {
			audits[d.App].Targets = append(audits[d.App].Targets, audit.NewTarget(o, fleet.State, d.Plugin))
		}
	}
	byApplication := map[*argocd.Application]report.Findings{}
	for app, own := range audits {
		var findings report.Findings
		subject := onlyCluster(own.Targets)
		audited := argocd.Application{}
		if app != nil && argocd.IsApplicationSet(owners[app]) {
			own.Set = owners[app]
		}
		if app != nil {
			audited, own.Instances = *app, []argocd.Application{*app}
		}
		for _, issue := range own.Issues(audited) {
			if issue.Rule != "" {
				about, path := issue.Place(owners[app])
				findings.Add(issue.Severity, issue.Rule, about, path, issue.Message, issue.Fix)
				findings.Last().Subject = cmp.Or(issue.Cluster, subject)
				if issue.Fix == audit.RunPatch && app != nil && owners[app].InFile() {
					findings.Last().Command, findings.Last().CommandPath = "vks-cmp patch --write", owners[app].File
				}
			}
		}
		byApplication[app] = findings
	}
	return byApplication
}

// onlyCluster is the title of the one Cluster among the targets, or "" for several.
func onlyCluster(targets []audit.Target) string {
	clusters := slices.DeleteFunc(slices.Clone(targets), func(t audit.Target) bool { return t.GetKind() != "Cluster" })
	if len(clusters) != 1 {
		return ""
	}
	return clusters[0].Title()
}
