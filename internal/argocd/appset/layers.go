package appset

import (
	"errors"
	"slices"
	"strings"

	"github.com/vks-cmp/vks-cmp/internal/argocd"
	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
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
		if !isMapping && !manifest.IsEmpty(value) && value != "" || isMapping && len(at) == 3 && at[2].Field == "automated" && !out.Has(at) {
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

// AddRulesToLayers puts a jq expression into an Application, or into each layer of an ApplicationSet that has a list.
func AddRulesToLayers(owner *manifest.Object, scope argocd.Ignore, expression string) error {
	if strings.Contains(owner.Text(TemplatePatchPath), "ignoreDifferences") {
		return owner.Errorf(TemplatePatchPath, "its templatePatch replaces the ignore rules; add them there by hand")
	}
	Template(owner).AddRules(scope, expression)
	for _, generator := range owner.List(GeneratorsPath) {
		if own := GeneratorTemplate(generator); own != nil && own.Has(argocd.IgnorePath) {
			argocd.Application{Object: own}.AddRules(scope, expression)
		}
	}
	return nil
}
