package audit

import (
	"fmt"
	"slices"
	"strings"

	"github.com/vks-cmp/vks-cmp/internal/argocd"
	"github.com/vks-cmp/vks-cmp/internal/argocd/appset"
	"github.com/vks-cmp/vks-cmp/internal/argocd/diff"
	"github.com/vks-cmp/vks-cmp/internal/argocd/render"
	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/base/report"
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
	"github.com/vks-cmp/vks-cmp/internal/vks/syncoption"
)

// auditSet finds what keeps the template's settings from Applications that exist already.
func (j *auditor) auditSet() {
	warn := func(path manifest.Path, cause, fix string) {
		j.add(Issue{Rule: report.TemplateNotApplied, Severity: report.Warning, About: j.Set, Path: path, Message: cause,
			Fix: fix + "; or patch the existing Applications by hand"})
	}
	policy := manifest.At("spec", "syncPolicy", "applicationsSync")
	if mode := j.Set.Text(policy); mode == "create-only" || mode == "create-delete" {
		warn(
			policy,
			"with applicationsSync: "+mode+", existing Applications never get the template's settings",
			"set it to create-update until they have them",
		)
	}
	preserved := manifest.At("spec", "preservedFields", "annotations")
	annotation := argocd.CompareOptionsPath[len(argocd.CompareOptionsPath)-1].Field
	if slices.Contains(j.Set.Texts(preserved), annotation) {
		warn(
			preserved,
			"with preservedFields, an existing Application keeps its own "+annotation,
			"take that annotation out of the list",
		)
	}
	ignored := manifest.At("spec", "ignoreApplicationDifferences")
	var entries []argocd.Ignore
	if err := manifest.Convert(j.Set.Get(ignored), &entries); err != nil {
		j.add(Issue{Rule: report.RuleInvalid, Severity: report.Error, About: j.Set, Path: ignored, Blocks: true,
			Message: "ignoreApplicationDifferences must be a list of entries, each with lists of text as its rules", Fix: "correct it"})
	}
	for _, entry := range entries {
		for _, rule := range entry.Rules() {
			switch held, err := j.heldBack(entry, rule); {
			case err != nil:
				j.add(
					Issue{
						Rule:     report.RuleInvalid,
						Severity: report.Error,
						About:    j.Set,
						Path:     ignored,
						Message:  err.Error(),
						Fix:      "correct or remove the rule",
					},
				)
			case held != nil:
				warn(
					ignored,
					fmt.Sprintf(
						"with %s in ignoreApplicationDifferences, existing Applications never get the template's %s",
						rule.Text,
						held,
					),
					"narrow the rule, such as to /spec/syncPolicy/automated or /spec/source/targetRevision",
				)
			}
		}
	}
}

// heldBack evaluates a rule on a patched Application, and returns the first setting that it hides, or nil.
func (j *auditor) heldBack(entry argocd.Ignore, rule argocd.Rule) (manifest.Path, error) {
	at := slices.IndexFunc(j.Instances, func(app argocd.Application) bool {
		return entry.Name == "" || entry.Name == app.GetName() || strings.Contains(app.GetName(), appset.UnresolvedWord)
	})
	if at < 0 {
		return nil, nil
	}
	patched := j.Instances[at].Copy()
	patched.Set(argocd.SyncOptionsPath, []any{syncoption.ServerSideApply, syncoption.NoMigration})
	patched.Set(argocd.CompareOptionsPath, syncoption.ServerSideDiff)
	patched.AddRules(argocd.Ignore{Group: cluster.APIGroup, Kind: "Cluster"}, diff.ProbeVariable.JQ())
	compared, err := diff.Apply(rule, patched.Object)
	if err != nil {
		return nil, err
	}
	for _, setting := range []manifest.Path{argocd.SyncOptionsPath, argocd.CompareOptionsPath, argocd.IgnorePath} {
		if !manifest.Equal(compared.Get(setting), patched.Get(setting)) {
			return setting, nil
		}
	}
	if slices.ContainsFunc(patched.Sources(), render.Source.UsesPlugin) &&
		!slices.ContainsFunc(argocd.Application{Object: compared}.Sources(), render.Source.UsesPlugin) {
		return argocd.SourcePath.Field("plugin"), nil
	}
	return nil, nil
}
