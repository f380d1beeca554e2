package patch

import (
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

// settings are the fields that a later layer of an ApplicationSet replaces whole.
var settings = []manifest.Path{argocd.SyncOptionsPath, argocd.CompareOptionsPath, argocd.IgnorePath}

// fixLayers gives the settings to an Application, or to each layer of an ApplicationSet that has its own.
func (j *job) fixLayers(apps renderedApps, joinsPlugin bool) error {
	j.audit = audit.Audit{LocalDiff: j.options.LocalDiff, JoinsPlugin: joinsPlugin}
	if argocd.IsApplicationSet(j.owner) {
		j.audit.Set = j.owner
	}
	for _, one := range apps {
		j.audit.Instances = append(j.audit.Instances, one.Application)
	}
	template := appset.Template(j.owner).Object
	for i, generator := range j.owner.List(appset.GeneratorsPath) {
		own := appset.GeneratorTemplate(generator)
		generated := slices.DeleteFunc(slices.Clone(apps), func(one renderedApp) bool { return one.Generator != i })
		if own != nil && len(generated.clusters()) > 0 {
			if err := j.fixLayer(own, appset.Overlay(template, own), generated); err != nil {
				return err
			}
		}
	}
	if err := j.fixTemplatePatch(template, apps); err != nil {
		return err
	}
	return j.applyAuditFixes(template, apps)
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

// fixLayer settles the merged view, and copies back the settings that the layer overrides.
func (j *job) fixLayer(layer, merged *manifest.Object, apps renderedApps) error {
	if !slices.ContainsFunc(settings, layer.Has) {
		return nil
	}
	if err := j.applyAuditFixes(merged, apps); err != nil {
		return err
	}
	for _, path := range settings {
		switch {
		case !layer.Has(path):
		case merged.Has(path):
			layer.Set(path, merged.Get(path))
		default:
			layer.Remove(path)
		}
	}
	return nil
}

func (j *job) fixTemplatePatch(template *manifest.Object, apps renderedApps) error {
	text := j.owner.Text(appset.TemplatePatchPath)
	if !slices.ContainsFunc(settings, func(path manifest.Path) bool { return strings.Contains(text, path[len(path)-1].Field) }) {
		return nil
	}
	refuse := func(cause error) error {
		wanted := template.Copy()
		if err := j.applyAuditFixes(wanted, apps); err != nil {
			return err
		}
		if holdsEveryLine(text, wanted) {
			return nil
		}
		return sourceedit.ByHand(j.errorf(appset.TemplatePatchPath, "its templatePatch replaces the template's settings and cannot be edited (%v); "+
			"each list in the templatePatch must hold these too", cause), yamlsplice.Snippet(only(wanted, settings).Object))
	}
	file, patch, err := appset.ParseTemplatePatch(text)
	if err != nil {
		return refuse(err)
	}
	merged, err := manifest.MergePatch(template, patch)
	if err == nil {
		err = argocd.Application{Object: merged}.Validate()
	}
	if err != nil || !slices.ContainsFunc(settings, patch.Has) {
		return refuse(errTemplated)
	}
	if err := j.fixLayer(patch, merged, apps); err != nil {
		return err
	}
	if file, err = yamlsplice.Edit(file, []manifest.Value{patch.Object}); err != nil {
		return refuse(err)
	}
	j.owner.Set(appset.TemplatePatchPath, file.Text)
	return nil
}

// holdsEveryLine reports whether a templatePatch that cannot be parsed has been given the settings by hand.
func holdsEveryLine(text string, wanted *manifest.Object) bool {
	app := argocd.Application{Object: wanted}
	needed := map[string][]string{"syncOptions": {syncoption.ServerSideApply, syncoption.NoMigration}, "compare-options": app.CompareOptions()}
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
