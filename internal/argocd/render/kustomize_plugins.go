package render

import (
	"errors"
	"slices"
	"strings"

	"github.com/vks-cmp/vks-cmp/internal/base/filetree"
	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
)

// builtinConfig is the fields that name a file or a chart in the configuration of any built-in plugin.
type builtinConfig struct {
	Path, TargetFilePath scalar
	Paths                []scalar
	Replacements         []struct{ Path scalar }
	dataSources
	helmGlobals
	helmChart
}

// mustSeeConfigs reports whether the build options let a plugin of this role reach outside its kustomization.
func (r *kustomizationReader) mustSeeConfigs(as role) bool {
	mayReadOutside := as != resources && r.build.liftsRestrictor()
	mayRunHelm := as == generators && r.build.enablesHelm()
	return mayReadOutside || mayRunHelm
}

// checkConfigsStayAsWritten refuses a kustomization that could change plugin configurations after we have read them.
func (r *kustomizationReader) checkConfigsStayAsWritten(fields *manifest.Object, as use) error {
	if as.role == resources {
		return nil
	}
	for _, key := range manifest.Keys(fields.Object) {
		if slices.Contains([]string{"apiVersion", "kind", "metadata", "resources", "bases"}, key) {
			continue
		}
		if r.mustSeeConfigs(as.role) {
			return &manifest.Error{File: fields.File, Message: "it makes plugin configurations with " + key +
				", so what they read or run cannot be told; with these build options it may only list resources"}
		}
		// Kustomize keeps their files inside the kustomization that runs them.
		return takeAll(as.dir, map[string]bool{})
	}
	return nil
}

// readConfigs reads a file of plugin configurations.
func (r *kustomizationReader) readConfigs(as use, file *manifest.File) error {
	var faults []error
	for _, document := range file.Documents {
		if document.HasMergeKey() && r.mustSeeConfigs(as.role) {
			// Kustomize's parser and ours could disagree on which value wins.
			return &manifest.Error{
				File:    file.Name,
				Line:    document.Node.Line,
				Message: "a plugin configuration has a merge key (<<); spell its fields out",
			}
		}
		faults = append(faults, r.readConfig(as.dir, manifest.New(document.Value, file.Name)))
	}
	if patches, err := file.Objects(); err == nil {
		r.values = append(r.values, patches...)
	}
	return errors.Join(faults...)
}

func (r *kustomizationReader) readConfig(dir filetree.Path, o *manifest.Object) error {
	var faults []error
	for _, item := range o.List(manifest.At("items")) {
		faults = append(faults, r.readConfig(dir, manifest.New(item, o.File)))
	}
	// Kustomize refuses any other plugin, unless the operator allows it.
	if !strings.HasSuffix(o.GetAPIVersion(), "builtin") {
		return errors.Join(faults...)
	}
	var config builtinConfig
	if err := decode(o.Object, &config); err != nil {
		return manifest.FileError(o.File, err)
	}
	files := slices.Concat(config.Paths, config.paths(), []scalar{config.Path, config.TargetFilePath})
	for _, replacement := range config.Replacements {
		files = append(files, replacement.Path)
	}
	for _, reference := range files {
		faults = append(faults, r.readFile(dir, string(reference)))
	}
	if o.GetKind() == "HelmChartInflationGenerator" {
		faults = append(faults, r.readChart(o.File, dir, config.helmGlobals, config.helmChart))
	}
	return errors.Join(faults...)
}
