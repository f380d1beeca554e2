package audit

import (
	"slices"
	"strings"

	"github.com/vks-cmp/vks-cmp/internal/argocd"
	"github.com/vks-cmp/vks-cmp/internal/argocd/diff"
	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/base/report"
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
	"github.com/vks-cmp/vks-cmp/internal/vks/release"
	"github.com/vks-cmp/vks-cmp/internal/vks/syncoption"
)

// auditDestructiveOptions leaves Force=true alone, which Argo CD reads only on an object.
func (j *auditor) auditDestructiveOptions() {
	if j.app.HasSyncOption(syncoption.Replace) {
		j.add(Issue{Rule: report.DestructiveOption, Severity: report.Error, Path: argocd.SyncOptionsPath, Blocks: true,
			Message: "the sync option " + syncoption.Replace + " " + syncoption.Hazard(syncoption.Replace), Fix: "remove it"})
	}
}

func (j *auditor) auditSyncOptions() {
	wanted := safeSyncOptions(j.app)
	issue := Issue{Path: argocd.SyncOptionsPath, Fix: RunPatch, Edited: replaced(j.app.SyncOptions(), wanted)}
	issue.Edit = func(app argocd.Application) error { return app.SetSyncOptions(wanted) }
	j.add(issue)
	for _, t := range j.clusters {
		issue.Cluster = t.Title()
		switch {
		case slices.Contains(cluster.SyncOptions(t.Object), syncoption.NoServerSideApply):
		case !j.app.AppliesOnServer(t.Object) && t.cluster().HasCurrentStockClass():
			j.add(issue.as(report.Warning, report.ClientSideApply, "a sync of "+t.Title()+" applies client-side. "+
				"On this class the Supervisor's defaults come back, but any variable that was set by hand is dropped"))
		case !j.app.AppliesOnServer(t.Object):
			j.add(
				issue.as(report.Error, report.ClientSideApply, "a sync of "+t.Title()+" "+syncoption.Hazard(syncoption.NoServerSideApply)),
			)
		case !j.app.HasSyncOption(syncoption.NoMigration):
			j.add(issue.as(report.Warning, report.ClientSideMigrates,
				"without "+syncoption.NoMigration+", Argo CD 3.1 and later can drop variables of "+t.Title()+" that kubectl once applied"))
		}
	}
}

// as makes a finding of a precaution.
func (i Issue) as(severity report.Severity, rule report.Rule, message string) Issue {
	i.Severity, i.Rule, i.Message = severity, rule, message
	return i
}

// replaced tells of the options that an edit takes away, or is "".
func replaced(before, after []string) string {
	lost := syncoption.Without(before, after...)
	if len(lost) == 0 {
		return ""
	}
	return "removed " + strings.Join(lost, " and ") + ", which does not go with the other settings"
}

func (j *auditor) auditRespect() {
	if !j.app.HasSyncOption(syncoption.RespectIgnores) {
		return
	}
	issue := Issue{
		Path: argocd.SyncOptionsPath,
		Fix:  "it stays, since your other ignore rules may need it; move the Clusters to an Application of their own",
	}
	if !j.keepsRespect {
		issue.Fix, issue.Unmasks = RunPatch, true
		issue.Edited = "removed " + syncoption.RespectIgnores + ": it keeps edits to variables from applying"
		issue.Edit = func(app argocd.Application) error {
			return app.SetSyncOptions(syncoption.Without(app.SyncOptions(), syncoption.RespectIgnores))
		}
	}
	for _, t := range j.clusters {
		severity := report.Warning
		entersList := func(rule argocd.Rule) bool { return diff.Enters(rule, t.cluster(), cluster.Variables, cluster.Pools) }
		if slices.ContainsFunc(j.app.AllIgnores(), func(entry argocd.Ignore) bool {
			return entry.Covers(t.Object) && slices.ContainsFunc(entry.Rules(), entersList)
		}) {
			severity = report.Error
		}
		j.add(issue.as(
			severity,
			report.RespectIgnores,
			"with "+syncoption.RespectIgnores+", a rule for one variable or pool of "+t.Title()+
				" keeps edits to all of them from applying",
		))
	}
}

// needsRespect reports whether the Application respects rules for anything but Clusters' variables and our annotations.
func (j *auditor) needsRespect(app argocd.Application) bool {
	c := j.clusters[0].cluster()
	return app.HasSyncOption(syncoption.RespectIgnores) && slices.ContainsFunc(app.Ignores(), func(entry argocd.Ignore) bool {
		return len(entry.Managers) > 0 || slices.ContainsFunc(entry.Rules(), func(rule argocd.Rule) bool {
			isForVariables := entry.Kind == "Cluster" && diff.Enters(rule, c, c.VariableLists()...)
			isForClonedFrom := entry.Kind == "MachineDeployment" && hidesClonedFrom(rule)
			isOurs := isForVariables || isForClonedFrom
			return !isOurs
		})
	})
}

func (j *auditor) wantedCompareOptions() []string {
	own := j.app.CompareOptions()
	digested := !slices.ContainsFunc(j.Targets, func(t Target) bool { return cluster.IsVKSCluster(t.Object) && !t.HasDigest })
	switch {
	case j.LocalDiff:
		// Spelled out, since argocd-cmd-params-cm or a later Argo CD can switch server-side diff on.
		return syncoption.Set(syncoption.Without(own, syncoption.IncludeWebhooks), syncoption.NoServerSideDiff)
	case digested && j.JoinsPlugin:
		return syncoption.Set(syncoption.Without(own, syncoption.IncludeWebhooks), syncoption.ServerSideDiff)
	}
	return serverSideDiffOptions(own, digested)
}

func (j *auditor) auditDiff() {
	wanted := j.wantedCompareOptions()
	j.auditExposure(wanted)
	issue := Issue{Path: argocd.CompareOptionsPath, Fix: RunPatch, Edited: replaced(j.app.CompareOptions(), wanted)}
	issue.Edit = func(app argocd.Application) error {
		if !slices.Equal(app.CompareOptions(), wanted) {
			app.Set(argocd.CompareOptionsPath, strings.Join(wanted, ","))
		}
		return nil
	}
	j.add(issue)
	for _, t := range j.clusters {
		if !j.app.DiffsOnServer() {
			j.auditLocalDiff(t, issue)
		} else if !t.HasDigest && !j.app.HasCompareOption(syncoption.IncludeWebhooks) {
			j.add(issue.as(report.Warning, report.DiffMissesEdits,
				"without the plugin or "+syncoption.IncludeWebhooks+", a newer release of the same Kubernetes version is never "+
					"synced to "+t.Title()))
		}
	}
}

// auditLocalDiff finds what the Supervisor stores otherwise than Git spells it.
func (j *auditor) auditLocalDiff(t Target, issue Issue) {
	const stays = ", so without server-side diff the Application stays OutOfSync"
	issue.About, issue.Edited = t.Object, ""
	if j.app.HasCompareOption(syncoption.NoServerSideDiff) {
		issue.Fix = "write the live value into Git, or " + RunPatch + " without --diff local"
	}
	if spelled := t.Text(cluster.VersionPath); !release.SurvivesAdmission(spelled) {
		issue.Path = cluster.VersionPath
		j.add(issue.as(report.Warning, report.StaysOutOfSync, "the Supervisor stores "+spelled+" in another spelling"+stays))
	}
	if t.Live != nil && cluster.IsRebased(t.Live, t.cluster()) {
		issue.Path, _ = t.cluster().ClassPaths()
		j.add(issue.as(report.Warning, report.StaysOutOfSync, "the live class is "+t.Live.Class().Name+stays))
	}
}

// WithSafeOptions returns a copy of the Application with the sync and compare options that patch gives, and
// whether those differ. It keeps a local diff that the user has spelled out.
func WithSafeOptions(app argocd.Application, hasDigest bool) (safe argocd.Application, differs bool, err error) {
	safe = app.Copy()
	if err := safe.SetSyncOptions(safeSyncOptions(app)); err != nil {
		return safe, false, err
	}
	if !app.HasCompareOption(syncoption.NoServerSideDiff) && !app.DiffsOnServer() {
		safe.Set(argocd.CompareOptionsPath, strings.Join(serverSideDiffOptions(app.CompareOptions(), hasDigest), ","))
	}
	return safe, !manifest.Equal(app.Content(), safe.Content()), nil
}

func safeSyncOptions(app argocd.Application) []string {
	return syncoption.Set(syncoption.Set(app.SyncOptions(), syncoption.ServerSideApply), syncoption.NoMigration)
}

func serverSideDiffOptions(own []string, hasDigest bool) []string {
	options := syncoption.Set(own, syncoption.ServerSideDiff)
	if hasDigest {
		return options
	}
	// Without the plugin's digest, only this shows a newer release of the same Kubernetes version.
	return syncoption.Set(options, syncoption.IncludeWebhooks)
}
