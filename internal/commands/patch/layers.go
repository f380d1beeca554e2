package patch

import (
	"errors"
	"slices"
	"strings"

	"github.com/vks-cmp/vks-cmp/internal/argocd"
	"github.com/vks-cmp/vks-cmp/internal/argocd/appset"
	"github.com/vks-cmp/vks-cmp/internal/argocd/audit"
	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/base/report"
	"github.com/vks-cmp/vks-cmp/internal/base/yamlsplice"
	"github.com/vks-cmp/vks-cmp/internal/repo/sourceedit"
	"github.com/vks-cmp/vks-cmp/internal/vks/syncoption"
)

// fixLayers gives the settings to an Application, or to each layer of an ApplicationSet that has its own.
func (j *job) fixLayers(apps renderedApps, joinsPlugin bool) error {
	j.audit = audit.Audit{LocalDiff: j.options.LocalDiff, JoinsPlugin: joinsPlugin}
	if argocd.IsApplicationSet(j.owner) {
		j.audit.Set = j.owner
	}
	for _, one := range apps {
		j.audit.Instances = append(j.audit.Instances, one.Application)
	}
	err := appset.EditSettings(j.owner, func(layer *manifest.Object, generator int) error {
		reached := slices.DeleteFunc(slices.Clone(apps), func(one renderedApp) bool {
			return generator != appset.AllGenerators && one.Generator != generator
		})
		if len(reached.clusters()) == 0 {
			return nil
		}
		return j.applyAuditFixes(layer, reached)
	})
	if !errors.As(err, new(*appset.TemplatePatchError)) {
		return err
	}
	wanted := appset.Template(j.owner).Object
	if holdsEveryLine(j.owner.Text(appset.TemplatePatchPath), wanted) {
		return nil
	}
	place := j.errorf(appset.TemplatePatchPath, "%v; each list in the templatePatch must hold these too", err)
	return sourceedit.ByHand(place, yamlsplice.Snippet(only(wanted, appset.Settings).Object))
}

// applyAuditFixes acts on each issue of one Application, or of one template.
func (j *job) applyAuditFixes(written *manifest.Object, apps renderedApps) error {
	app := argocd.Application{Object: written, Install: argocd.Install{Version: j.repos.Version}}
	if err := app.Validate(); err != nil {
		return err
	}
	layer := j.audit
	layer.Targets = j.targets(apps)
	for _, issue := range layer.Issues(app) {
		about, path := issue.Place(j.owner)
		switch {
		case issue.Blocks:
			return about.Errorf(path, "not patched: %s; %s", issue.Message, issue.Fix)
		case issue.Edit != nil:
			if err := issue.Edit(app); err != nil {
				return err
			}
			j.unmasked = j.unmasked || issue.Unmasks
			if issue.Edited != "" {
				j.addNote(about.Errorf(path, "%s", issue.Edited))
			}
		case issue.About == nil || issue.About == j.owner || issue.Severity == report.Error:
			j.addNote(about.Errorf(path, "warning: %s; %s", issue.Message, issue.Fix))
		}
	}
	return nil
}

// holdsEveryLine reports whether a templatePatch that cannot be parsed has been given the settings by hand.
func holdsEveryLine(text string, wanted *manifest.Object) bool {
	app := argocd.Application{Object: wanted}
	needed := map[string][]string{
		"syncOptions":     {syncoption.ServerSideApply, syncoption.NoMigration},
		"compare-options": app.CompareOptions(),
	}
	for _, entry := range app.Ignores() {
		needed["ignoreDifferences"] = append(needed["ignoreDifferences"], entry.JQ...)
	}
	for field, lines := range needed {
		for _, line := range lines {
			if strings.Contains(text, field) && !strings.Contains(text, line) {
				return false
			}
		}
	}
	return !strings.Contains(text, "/spec/topology/variables") && !strings.Contains(text, syncoption.RespectIgnores)
}
