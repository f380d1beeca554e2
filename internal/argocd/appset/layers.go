package appset

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/vks-cmp/vks-cmp/internal/argocd"
	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/base/yamlsplice"
)

// PathIn is where an Application or ApplicationSet holds an Application's field.
func PathIn(owner *manifest.Object, path manifest.Path) manifest.Path {
	if argocd.IsApplicationSet(owner) && len(path) > 0 && !owner.Has(path) {
		return slices.Concat(TemplatePath, path)
	}
	return path
}

// Template is where an Application or ApplicationSet has its fields written, sharing its content.
func Template(owner *manifest.Object) argocd.Application {
	if argocd.IsApplicationSet(owner) {
		return argocd.Application{Object: manifest.New(owner.Get(TemplatePath), owner.File)}
	}
	return argocd.Application{Object: owner}
}

// GeneratorTemplate returns a generator's own template, sharing its content, or nil.
func GeneratorTemplate(generator manifest.Value) *manifest.Object {
	for _, kind := range manifest.Keys(generator) {
		if own, _ := manifest.At(kind, "template").Lookup(generator); !manifest.IsEmpty(own) {
			return manifest.New(own, "")
		}
	}
	return nil
}

// Overlay returns base with a generator's template on top. Its empty values, which
// Argo CD's schema makes people write, override nothing.
func Overlay(base, own *manifest.Object) *manifest.Object {
	out := base.Copy()
	var overlay func(at manifest.Path, value manifest.Value)
	overlay = func(at manifest.Path, value manifest.Value) {
		fields, isMapping := value.(map[string]any)
		for key, inner := range fields {
			overlay(at.Field(key), inner)
		}
		isValue := !isMapping && !manifest.IsEmpty(value) && value != ""
		turnsAutoSyncOn := isMapping && len(at) == 3 && at[2].Field == "automated" && !out.Has(at)
		if isValue || turnsAutoSyncOn {
			out.Set(at, manifest.CopyValue(value))
		}
	}
	if own != nil {
		overlay(nil, own.Object)
	}
	return out
}

// ParseTemplatePatch reads templatePatch with its placeholders in place and every condition taken as true.
func ParseTemplatePatch(text string) (*manifest.File, *manifest.Object, error) {
	file, err := manifest.ParseTemplate("templatePatch", []byte(text))
	if err != nil {
		return nil, nil, err
	}
	patch := manifest.New(map[string]any{}, "")
	if len(file.Documents) > 0 && file.Documents[0].Value != nil {
		if patch = manifest.New(manifest.CopyValue(file.Documents[0].Value), ""); patch.Object == nil || len(file.Documents) > 1 {
			return nil, nil, errors.New("it is not one YAML mapping")
		}
	}
	return file, patch, nil
}

// Settings are the fields that a later layer of an ApplicationSet replaces whole.
var Settings = []manifest.Path{argocd.SyncOptionsPath, argocd.CompareOptionsPath, argocd.IgnorePath}

// AllGenerators is the generator of a layer that reaches every Application of a set.
const AllGenerators = -1

// SettingsEdit changes the Settings of an Application, as one layer makes it. generator indexes
// spec.generators, or is AllGenerators.
type SettingsEdit func(app *manifest.Object, generator int) error

// TemplatePatchError says why a templatePatch that replaces the template's Settings cannot be edited.
type TemplatePatchError struct{ Cause error }

func (e *TemplatePatchError) Error() string {
	return fmt.Sprintf("its templatePatch replaces the template's settings and cannot be edited (%v)", e.Cause)
}

// EditSettings edits an Application, or each layer of an ApplicationSet that has Settings of its own.
// After a *TemplatePatchError the other layers are edited all the same.
func EditSettings(owner *manifest.Object, edit SettingsEdit) error {
	template := Template(owner).Object
	for i, generator := range owner.List(GeneratorsPath) {
		if own := GeneratorTemplate(generator); own != nil {
			if err := editLayer(own, Overlay(template, own), i, edit); err != nil {
				return err
			}
		}
	}
	patchErr := editTemplatePatch(owner, edit)
	return cmp.Or(edit(template, AllGenerators), patchErr)
}

// editLayer edits the merged view, and copies back the settings that the layer overrides.
func editLayer(layer, merged *manifest.Object, generator int, edit SettingsEdit) error {
	if !slices.ContainsFunc(Settings, layer.Has) {
		return nil
	}
	if err := edit(merged, generator); err != nil {
		return err
	}
	for _, path := range Settings {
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

func editTemplatePatch(owner *manifest.Object, edit SettingsEdit) error {
	text := owner.Text(TemplatePatchPath)
	isMentioned := func(path manifest.Path) bool { return strings.Contains(text, path[len(path)-1].Field) }
	if !slices.ContainsFunc(Settings, isMentioned) {
		return nil
	}
	file, patch, err := ParseTemplatePatch(text)
	if err != nil {
		return &TemplatePatchError{err}
	}
	merged, err := manifest.MergePatch(Template(owner).Object, patch)
	if err == nil {
		err = argocd.Application{Object: merged}.Validate()
	}
	if err != nil || !slices.ContainsFunc(Settings, patch.Has) {
		return &TemplatePatchError{errors.New("template actions make up the lists")}
	}
	if err := editLayer(patch, merged, AllGenerators, edit); err != nil {
		return err
	}
	if file, err = yamlsplice.Edit(file, []manifest.Value{patch.Object}); err != nil {
		return &TemplatePatchError{err}
	}
	owner.Set(TemplatePatchPath, file.Text)
	return nil
}

// SyncsInSteps reports whether an ApplicationSet starts its Applications' syncs itself, with RollingSync.
func SyncsInSteps(owner *manifest.Object) bool {
	return owner.Text(manifest.At("spec", "strategy", "type")) == "RollingSync"
}

// PolicyPath is where a set limits what it does to its Applications.
var PolicyPath = manifest.At("spec", "syncPolicy", "applicationsSync")

// DeletesApplications reports whether a set deletes an Application that it no longer generates.
func DeletesApplications(set *manifest.Object) bool {
	return !slices.Contains([]string{"create-only", "create-update"}, set.Text(PolicyPath))
}

// UpdatesApplications reports whether a set's template reaches the Applications that exist already.
func UpdatesApplications(set *manifest.Object) bool {
	return !slices.Contains([]string{"create-only", "create-delete"}, set.Text(PolicyPath))
}

// OverridesPolicy reports whether the controller has a policy of its own, and lets no set have another.
func OverridesPolicy(repository Repository) bool {
	hasPolicy := repository.Parameter("applicationsetcontroller.policy") != ""
	return hasPolicy && repository.Parameter("applicationsetcontroller.enable.policy.override") != "true"
}

// HoldingPaths are the fields that keep a set's template from its Applications.
var HoldingPaths = []manifest.Path{
	manifest.At("spec", "ignoreApplicationDifferences"),
	manifest.At("spec", "preservedFields", "annotations"),
	manifest.At("spec", "preservedFields", "labels"),
}

// Holds are what keeps a set from updating or deleting its Applications.
func Holds(set *manifest.Object) (holds []argocd.Hold) {
	if !DeletesApplications(set) {
		holds = append(holds, argocd.Hold{Name: "the policy that deletes no Application", OnlyPrunes: true})
	}
	if !UpdatesApplications(set) {
		holds = append(holds, argocd.Hold{Name: "the policy that updates no Application"})
	}
	// A progressive sync starts the syncs of Applications that do not sync by themselves, and holds back those that do.
	strategy := manifest.Compact(set.Get(manifest.At("spec", "strategy")))
	holds = append(holds, argocd.Hold{Name: "its earlier strategy", Detail: strategy, IsUnlikely: true})
	for _, path := range HoldingPaths {
		for _, item := range set.List(path) {
			holds = append(holds, argocd.Hold{Name: "an entry of " + path.String(), Detail: manifest.Compact(item), IsUnlikely: true})
		}
	}
	return holds
}
