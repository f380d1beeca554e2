package patch

import (
	"slices"
	"strings"

	"github.com/vks-cmp/vks-cmp/internal/argocd"
	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/base/report"
	"github.com/vks-cmp/vks-cmp/internal/base/yamlsplice"
	"github.com/vks-cmp/vks-cmp/internal/repo/sourceedit"
	"github.com/vks-cmp/vks-cmp/internal/vks/syncoption"
)

// settings are the fields that a later layer of an ApplicationSet replaces whole.
var settings = []manifest.Path{argocd.SyncOptionsPath, argocd.CompareOptionsPath, argocd.IgnorePath}

// settleLayers gives the settings to an Application, or to each layer of an ApplicationSet that has its own.
func (j *job) settleLayers(seen survey, joinsPlugin bool) error {
	j.audit = argocd.Audit{LocalDiff: j.options.LocalDiff, JoinsPlugin: joinsPlugin}
	if argocd.IsApplicationSet(j.owner) {
		j.audit.Set = j.owner
	}
	for _, one := range seen {
		j.audit.Instances = append(j.audit.Instances, one.Application)
	}
	template := argocd.Template(j.owner).Object
	for i, generator := range j.owner.List(argocd.GeneratorsPath) {
		own := argocd.GeneratorTemplate(generator)
		generated := slices.DeleteFunc(slices.Clone(seen), func(one instance) bool { return one.Generator != i })
		if own != nil && len(generated.clusters()) > 0 {
			if err := j.settleLayer(own, argocd.Overlay(template, own), generated); err != nil {
				return err
			}
		}
	}
	if err := j.settleTemplatePatch(template, seen); err != nil {
		return err
	}
	return j.settle(template, seen)
}

// settle acts on each issue of one Application, or of one template.
func (j *job) settle(written *manifest.Object, seen survey) error {
	app := argocd.Application{Object: written, Install: argocd.Install{Version: j.repos.Version}}
	if err := app.Validate(); err != nil {
		return err
	}
	audit := j.audit
	audit.Targets = j.targets(seen)
	for _, issue := range audit.Issues(app) {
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
				j.say(about.Errorf(path, "%s", issue.Edited))
			}
		case issue.About == nil || issue.About == j.owner || issue.Severity == report.Error:
			j.say(about.Errorf(path, "warning: %s; %s", issue.Message, issue.Fix))
		}
	}
	return nil
}

// settleLayer settles the merged view, and copies back the settings that the layer overrides.
func (j *job) settleLayer(layer, merged *manifest.Object, seen survey) error {
	if !slices.ContainsFunc(settings, layer.Has) {
		return nil
	}
	if err := j.settle(merged, seen); err != nil {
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

func (j *job) settleTemplatePatch(template *manifest.Object, seen survey) error {
	text := j.owner.Text(argocd.TemplatePatchPath)
	if !slices.ContainsFunc(settings, func(path manifest.Path) bool { return strings.Contains(text, path[len(path)-1].Field) }) {
		return nil
	}
	refuse := func(cause error) error {
		wanted := template.Copy()
		if err := j.settle(wanted, seen); err != nil {
			return err
		}
		if holdsEveryLine(text, wanted) {
			return nil
		}
		return sourceedit.ByHand(j.errorf(argocd.TemplatePatchPath, "its templatePatch replaces the template's settings and cannot be edited (%v); "+
			"each list in the templatePatch must hold these too", cause), yamlsplice.Snippet(only(wanted, settings).Object))
	}
	file, patch, err := argocd.ParseTemplatePatch(text)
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
	if err := j.settleLayer(patch, merged, seen); err != nil {
		return err
	}
	if file, err = yamlsplice.Edit(file, []manifest.Value{patch.Object}); err != nil {
		return refuse(err)
	}
	j.owner.Set(argocd.TemplatePatchPath, file.Text)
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
