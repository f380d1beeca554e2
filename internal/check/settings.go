package check

import (
	"fmt"
	"slices"
	"strings"

	"github.com/vks-cmp/vks-cmp/internal/apply"
	"github.com/vks-cmp/vks-cmp/internal/argocd"
	"github.com/vks-cmp/vks-cmp/internal/cluster"
	"github.com/vks-cmp/vks-cmp/internal/manifest"
	"github.com/vks-cmp/vks-cmp/internal/normalize"
	"github.com/vks-cmp/vks-cmp/internal/release"
	"github.com/vks-cmp/vks-cmp/internal/report"
	"github.com/vks-cmp/vks-cmp/internal/workspace"
)

const runPatch = "run `vks-cmp patch --write` on the Application"

func (s *subject) checkSettings() {
	for _, option := range s.declared.SyncOptions() {
		rule := report.DestructiveOption
		if option == argocd.NoServerSideApply {
			rule = report.ClientSideApply
		}
		if hazard := normalize.Hazard(option); hazard != "" {
			s.add(report.Error, rule, cluster.Annotations.Field(cluster.AnnotationSyncOptions), "the sync option "+option+" "+hazard, "remove it")
		}
	}
	for _, group := range s.declared.Groups() {
		if _, set := group.Replicas(); set && group.Autoscaled() {
			s.add(report.Warning, report.AutoscaledReplicas, group.Path.Field("replicas"),
				group.Title()+" has both replicas and autoscaler bounds, so the autoscaler's decisions are undone", "remove replicas")
		}
	}
	if s.App != nil {
		s.checkSyncOptions()
		s.checkDiff()
		s.checkRules()
	}
}

// addToApp places a finding in the Application, or in its ApplicationSet's template.
func (s *subject) addToApp(severity report.Severity, rule report.Rule, path manifest.Path, message, fix string) {
	s.findings.Add(severity, rule, s.Owner, workspace.PathIn(s.Owner, path), message, fix)
}

func (s *subject) checkSyncOptions() {
	title, path := s.declared.Title(), argocd.SyncOptionsPath
	switch {
	case slices.Contains(s.declared.SyncOptions(), argocd.NoServerSideApply):
	case s.ClientSide(s.declared.Object):
		s.addToApp(report.Error, report.ClientSideApply, path, "a sync of "+title+" "+normalize.Hazard(argocd.NoServerSideApply), runPatch)
	case !s.App.HasSyncOption(argocd.NoMigration):
		s.addToApp(report.Warning, report.ClientSideMigrates, path, "without "+argocd.NoMigration+", Argo CD 3.1 and later can drop variables of "+title+" that kubectl once applied", runPatch)
	}
	for _, option := range []string{argocd.Replace, argocd.Force} {
		if s.App.HasSyncOption(option) {
			s.addToApp(report.Error, report.DestructiveOption, path, "the sync option "+option+" "+normalize.Hazard(option), "remove it")
		}
	}
	if s.App.HasSyncOption(argocd.RespectIgnores) {
		severity := report.Warning
		if slices.ContainsFunc(s.App.Ignores(), s.reachesList) {
			severity = report.Error
		}
		s.addToApp(severity, report.RespectIgnores, path, "with "+argocd.RespectIgnores+", a rule for one variable or pool of "+title+" keeps edits to all of them from applying", runPatch)
	}
	protected := slices.ContainsFunc(s.declared.SyncOptions(), func(option string) bool { return option == "Prune=false" || option == "Prune=confirm" })
	if s.App.AutoPrunes() && !protected {
		s.add(report.Warning, report.UnprotectedPrune, nil, "its Application prunes automatically, so losing this manifest deletes the cluster",
			"set the plugin's protect parameter, or run `vks-cmp fix --protect --write`")
	}
}

func (s *subject) reachesList(entry argocd.Ignore) bool {
	return entry.Covers(s.declared.Object) && slices.ContainsFunc(entry.Rules(), func(rule argocd.Rule) bool {
		return strings.Contains(rule.Text, "variables") || strings.Contains(rule.Text, "machineDeployments")
	})
}

func (s *subject) checkDiff() {
	if s.App.DiffsOnServer() {
		if !s.Plugin && !slices.Contains(s.App.CompareOptions(), argocd.IncludeWebhooks) {
			s.addToApp(report.Warning, report.DiffMissesEdits, argocd.CompareOptionsPath,
				"without the plugin or "+argocd.IncludeWebhooks+", a newer release of the same Kubernetes version is never synced to "+s.declared.Title(), runPatch)
		}
		return
	}
	if spelled := s.declared.Text(cluster.VersionPath); !release.SurvivesAdmission(spelled) {
		s.add(report.Warning, report.StaysOutOfSync, cluster.VersionPath,
			fmt.Sprintf("the Supervisor stores %s in another spelling, so without server-side diff the Application stays OutOfSync", spelled), runPatch)
	}
	if path, _ := s.declared.ClassPaths(); s.live != nil && apply.IsRebased(s.live, s.declared) {
		s.add(report.Warning, report.StaysOutOfSync, path, "the live class is "+s.live.Class().Name+", so without server-side diff the Application stays OutOfSync", runPatch)
	}
}

func (s *subject) checkRules() {
	title := s.declared.Title()
	for _, entry := range s.App.Ignores() {
		if !entry.Covers(s.declared.Object) {
			continue
		}
		if len(entry.Managers) > 0 {
			s.addToApp(report.Warning, report.RuleHidesField, argocd.IgnorePath,
				fmt.Sprintf("managedFieldsManagers hides edits to every field of %s that %s owns", title, strings.Join(entry.Managers, " or ")), "remove it")
		}
		for _, rule := range entry.Rules() {
			hides := func(what, fix string) {
				s.addToApp(report.Error, report.RuleHidesField, argocd.IgnorePath, fmt.Sprintf("the ignore rule %s hides edits to %s of %s", rule.Text, what, title), fix)
			}
			switch masking, err := rule.Masks(s.declared.Object); {
			case err != nil:
				s.addToApp(report.Error, report.RuleInvalid, argocd.IgnorePath, err.Error(), "correct or remove the rule")
			case masking.AllVariables:
				hides("every variable", "see what is pending with `vks-cmp plan`, then "+runPatch)
			case masking.HidesVariables():
				hides(strings.Join(masking.Variables, ", "), "see what is pending with `vks-cmp plan`, then "+runPatch)
			case len(masking.Fields) > 0:
				hides(masking.Fields[0].String(), "remove the rule, or remove the field from Git")
			}
		}
	}
}
