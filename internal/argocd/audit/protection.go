package audit

import (
	"slices"

	"github.com/vks-cmp/vks-cmp/internal/argocd"
	"github.com/vks-cmp/vks-cmp/internal/argocd/argoversion"
	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/base/report"
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
	"github.com/vks-cmp/vks-cmp/internal/vks/syncoption"
)

// RunFix cures a Cluster that is not protected.
const RunFix = "run `vks-cmp fix --write`; with the plugin, remove protect: \"false\""

// auditProtection finds the ways in which a Cluster or a TKC can be deleted with nobody asked.
func (j *auditor) auditProtection(t Target) {
	warn := func(rule report.Rule, path manifest.Path, message, fix string) {
		j.add(Issue{Rule: rule, Severity: report.Warning, About: t.Object, Path: path, Message: message, Fix: fix})
	}
	if j.app.AutoPrunes() && j.app.Guard(syncoption.Prune, t.Object) == "" {
		warn(
			report.UnprotectedPrune,
			nil,
			"its Application prunes automatically, so losing this manifest deletes the cluster",
			RunFix,
		)
	}
	switch {
	case !j.app.Cascades() || j.app.Guard(syncoption.Delete, t.Object) != "":
	case j.Set != nil:
		warn(
			report.UnprotectedDelete,
			nil,
			"its Application gets the resources finalizer, so the cluster is deleted when "+j.Set.Title()+
				" loses that element, or is deleted",
			RunFix,
		)
	default:
		warn(
			report.UnprotectedDelete,
			nil,
			"its Application has the resources finalizer, so deleting the Application deletes the cluster",
			RunFix,
		)
	}
	for _, action := range []string{syncoption.Prune, syncoption.Delete} {
		own := syncoption.Value(cluster.SyncOptions(t.Object), action)
		isForbidden := j.app.HasSyncOption(action+"=false") && j.app.Install.Version.Has(argoversion.ApplicationGuards)
		if isForbidden && own != "" && own != "false" {
			warn(
				report.ProtectionWeakened,
				cluster.SyncOptionsPath,
				"its own "+action+" option overrules its Application's "+action+"=false",
				"put "+action+"=false into its annotation "+cluster.AnnotationSyncOptions+"; the protect parameter keeps that",
			)
		}
	}
}

// auditExposure is about the compare options that the Application has once it is patched.
func (j *auditor) auditExposure(wanted []string) {
	exposure := j.app.Install.Version.LeaksSecretsInDiff()
	secret := slices.IndexFunc(j.Targets, func(t Target) bool { return t.Is("", "Secret") })
	if secret < 0 || exposure == argoversion.Unaffected || !slices.Contains(wanted, syncoption.IncludeWebhooks) {
		return
	}
	issue := Issue{
		Path: argocd.CompareOptionsPath, Blocks: exposure == argoversion.Affected,
		Message: "on Argo CD 3.2.0 to 3.2.10 and 3.3.0 to 3.3.8, " + syncoption.IncludeWebhooks +
			" lets a read-only user read " + j.Targets[secret].Title() + " (CVE-2026-42880)",
		Fix: "upgrade Argo CD and give --argocd-version, move the Secrets to another Application, " +
			"or do without that option: `vks-cmp patch --plugin`, or `--diff local`",
	}
	if j.app.HasCompareOption(syncoption.IncludeWebhooks) {
		issue.Rule, issue.Severity = report.SecretsExposed, report.Warning
	}
	j.add(issue)
}
