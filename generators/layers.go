package generators

import (
	"slices"
	"strings"

	"github.com/vks-cmp/vks-cmp/internal/argocd"
	"github.com/vks-cmp/vks-cmp/internal/manifest"
	"github.com/vks-cmp/vks-cmp/internal/workspace"
	"github.com/vks-cmp/vks-cmp/internal/yamledit"
)

// settings are the fields that a later layer of an ApplicationSet replaces whole.
var settings = []manifest.Path{argocd.SyncOptionsPath, argocd.CompareOptionsPath, argocd.IgnorePath}

// settleLayers gives the settings to an Application, or to each layer of an ApplicationSet that has its own.
func (j *job) settleLayers(seen survey, usedPlugin bool) error {
	goal := j.newGoal(seen, usedPlugin)
	if !argocd.IsApplicationSet(j.owner) {
		return j.settle(argocd.Application{Object: j.owner}, seen, goal)
	}
	template := manifest.New(j.owner.Get(workspace.TemplatePath), j.owner.File)
	for i, generator := range j.owner.List(workspace.GeneratorsPath) {
		own := workspace.GeneratorTemplate(generator)
		generated := slices.DeleteFunc(slices.Clone(seen), func(one instance) bool { return one.Generator != i })
		if own != nil && len(generated.clusters()) > 0 {
			if err := j.settleLayer(own, workspace.Overlay(template, own), generated, goal); err != nil {
				return err
			}
		}
	}
	if err := j.settleTemplatePatch(template, seen, goal); err != nil {
		return err
	}
	return j.settle(argocd.Application{Object: template}, seen, goal)
}

// settleLayer settles the merged view, and copies back the settings that the layer overrides.
func (j *job) settleLayer(layer, merged *manifest.Object, seen survey, goal goal) error {
	if !slices.ContainsFunc(settings, layer.Has) {
		return nil
	}
	if err := j.settle(argocd.Application{Object: merged}, seen, goal); err != nil {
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

func (j *job) settleTemplatePatch(template *manifest.Object, seen survey, goal goal) error {
	text := j.owner.Text(workspace.TemplatePatchPath)
	if !slices.ContainsFunc(settings, func(path manifest.Path) bool { return strings.Contains(text, path[len(path)-1].Field) }) {
		return nil
	}
	refuse := func(cause error) error {
		wanted := template.Copy()
		if err := j.settle(argocd.Application{Object: wanted}, seen, goal); err != nil {
			return err
		}
		if holdsEveryLine(text, wanted) {
			return nil
		}
		return byHand(j.errorf(workspace.TemplatePatchPath, "its templatePatch replaces the template's settings and cannot be edited (%v); "+
			"each list in the templatePatch must hold these too", cause).Error(), []string{yamledit.Snippet(only(wanted, settings).Object)})
	}
	file, patch, err := workspace.ParseTemplatePatch(text)
	if err != nil {
		return refuse(err)
	}
	merged, err := argocd.MergePatch(template, patch)
	if err == nil {
		err = argocd.Application{Object: merged}.Validate()
	}
	if err != nil || !slices.ContainsFunc(settings, patch.Has) {
		return refuse(errTemplated)
	}
	if err := j.settleLayer(patch, merged, seen, goal); err != nil {
		return err
	}
	if file, err = yamledit.Edit(file, []manifest.Value{patch.Object}); err != nil {
		return refuse(err)
	}
	j.owner.Set(workspace.TemplatePatchPath, file.Text)
	return nil
}

// holdsEveryLine reports whether a templatePatch that cannot be parsed has been given the settings by hand.
func holdsEveryLine(text string, wanted *manifest.Object) bool {
	app := argocd.Application{Object: wanted}
	needed := map[string][]string{"syncOptions": {argocd.ServerSideApply, argocd.NoMigration}, "compare-options": app.CompareOptions()}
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
	return !strings.Contains(text, "/spec/topology/variables") && !strings.Contains(text, argocd.RespectIgnores)
}
