package rules

import (
	"cmp"
	"slices"
	"strings"

	"github.com/vks-cmp/vks-cmp/internal/argocd"
	"github.com/vks-cmp/vks-cmp/internal/argocd/audit"
	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/base/parallel"
	"github.com/vks-cmp/vks-cmp/internal/base/report"
	"github.com/vks-cmp/vks-cmp/internal/predict"
)

// applicationAudit is the audit of one Application, or of the Clusters that have none.
type applicationAudit struct {
	audit.Audit
	// app and owner are nil for the latter.
	app   *argocd.Application
	owner *manifest.Object
	// isOnlyLive is set where the owner has no file.
	isOnlyLive bool
}

func auditsOf(fleet predict.Fleet) (audits []*applicationAudit) {
	byApplication := map[*argocd.Application]*applicationAudit{}
	for _, d := range fleet.Deliveries {
		if d.OptsOut {
			continue
		}
		one := byApplication[d.App]
		if one == nil {
			one = &applicationAudit{app: d.App, owner: d.Owner, isOnlyLive: d.IsOnlyLive}
			byApplication[d.App] = one
			audits = append(audits, one)
		}
		if d.App != nil {
			one.Instances = []argocd.Application{*d.App}
		}
		if d.App != nil && argocd.IsApplicationSet(d.Owner) {
			one.Set = d.Owner
		}
		for _, o := range d.Select(audit.IsAudited) {
			target := audit.NewTarget(o, fleet.State, d.Plugin)
			target.NameIsUnresolved, target.AppPartlyRead = d.HasUnresolvedValues, d.AppPartlyRead
			one.Targets = append(one.Targets, target)
		}
	}
	return audits
}

// Settings reports the audit of each Application, and under nil that of the Clusters which have none.
func Settings(fleet predict.Fleet) map[*argocd.Application]report.Findings {
	audits := auditsOf(fleet)
	byApplication := map[*argocd.Application]report.Findings{}
	for i, findings := range parallel.Map(audits, (*applicationAudit).findings) {
		byApplication[audits[i].app] = findings
	}
	return byApplication
}

func (a *applicationAudit) findings() (findings report.Findings) {
	audited := argocd.Application{}
	if a.app != nil {
		audited = *a.app
	}
	for _, issue := range a.Issues(audited) {
		if issue.Rule != "" {
			about, path := issue.Place(a.owner)
			findings.Add(issue.Severity, issue.Rule, about, path, issue.Message, issue.Fix)
			a.complete(findings.Last(), issue.Cluster)
		}
	}
	return findings
}

// complete gives a finding the Cluster that it concerns, and the command that cures it.
func (a *applicationAudit) complete(finding *report.Finding, subject string) {
	finding.Subject = cmp.Or(subject, onlyCluster(a.Targets))
	if finding.Fix == audit.RunFix {
		finding.Command = "vks-cmp fix --write"
	}
	if finding.Fix == audit.RunPatch && a.isOnlyLive {
		finding.Fix = "only Argo CD has it, so run `" + LivePatchCommand(a.owner) + "`"
		if argocd.IsApplicationSet(a.owner) {
			finding.Fix = "only Argo CD has it, so run `" + LivePatchCommand(a.owner) + "`, and apply what that prints"
		}
	}
	if finding.Fix == audit.RunPatch && a.app != nil && a.owner.InFile() {
		finding.Command, finding.CommandPath = "vks-cmp patch --write", a.owner.File
	}
}

// LivePatchCommand patches an Application that has no file, or prints such a set with its patch.
func LivePatchCommand(owner *manifest.Object) string {
	namespace := cmp.Or(owner.GetNamespace(), "argocd")
	if argocd.IsApplicationSet(owner) {
		return report.Command("kubectl", "get", "applicationset", owner.GetName(), "-n", namespace, "-o", "yaml") + " | vks-cmp patch - --repo ."
	}
	return report.Command("vks-cmp", "patch", "--live", owner.GetName(), "-n", namespace, "--apply")
}

// onlyCluster is the title of the one Cluster among the targets, or "" for several.
func onlyCluster(targets []audit.Target) string {
	clusters := slices.DeleteFunc(slices.Clone(targets), func(t audit.Target) bool { return t.GetKind() != "Cluster" })
	if len(clusters) != 1 {
		return ""
	}
	return clusters[0].Title()
}

// SettingErrors has, for each of a fleet's outcomes, the errors of its Application that concern it.
func SettingErrors(fleet predict.Fleet) []report.Findings {
	type subject struct {
		app   *argocd.Application
		title string
	}
	bySubject := map[subject]report.Findings{}
	for app, findings := range Settings(fleet) {
		for _, finding := range findings.Of(report.Error) {
			key := subject{app: app}
			if title := cmp.Or(finding.Subject, finding.Object); strings.HasPrefix(title, "Cluster ") {
				key.title = title
			}
			bySubject[key] = append(bySubject[key], finding)
		}
	}
	all := make([]report.Findings, len(fleet.Outcomes))
	for i, o := range fleet.Outcomes {
		app := o.Delivery().App
		all[i] = slices.Concat(bySubject[subject{app: app}], bySubject[subject{app, o.Declared().Title()}])
	}
	return all
}
