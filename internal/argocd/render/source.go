package render

import (
	"fmt"
	"strings"

	strictjson "sigs.k8s.io/json"

	"github.com/vks-cmp/vks-cmp/internal/argocd/argoversion"
	"github.com/vks-cmp/vks-cmp/internal/base/filetree"
	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
)

// PluginName is the name by which a source selects vks-cmp.
const PluginName = "vks-cmp"

// TypeBlocks are the blocks of a source that a plugin block excludes.
var TypeBlocks = []string{"directory", "helm", "kustomize"}

// Source is one source of an Application, as raw fields.
type Source struct{ *manifest.Object }

// NewSource returns a source with no options.
func NewSource() Source { return Source{manifest.New(map[string]any{}, "")} }

// Copy returns a deep copy.
func (s Source) Copy() Source { return Source{s.Object.Copy()} }

// Path is the source's directory in its repository.
func (s Source) Path() string { return s.Spelling(manifest.At("path")) }

// RepoURL is the address of the source's repository.
func (s Source) RepoURL() string { return s.Text(manifest.At("repoURL")) }

// TargetRevision is the source's branch, tag or commit.
func (s Source) TargetRevision() string { return s.Spelling(manifest.At("targetRevision")) }

// TagPrefix stands before a TargetRevision that is a version, or a range of them.
func (s Source) TagPrefix() string { return s.Text(manifest.At("tagPrefix")) }

// UsesPlugin reports whether the source names vks-cmp.
func (s Source) UsesPlugin() bool { return s.Text(manifest.At("plugin", "name")) == PluginName }

// Chart names a chart of a Helm repository, or is "".
func (s Source) Chart() string { return s.Text(manifest.At("chart")) }

// Ref is the name under which the source lends its files to the others, or "".
func (s Source) Ref() string { return s.Text(manifest.At("ref")) }

// NamesKustomizeVersion reports whether the source asks for one of the repo-server's own Kustomize programs.
func (s Source) NamesKustomizeVersion() bool { return s.Has(manifest.At("kustomize", "version")) }

// UsePlugin puts a plugin block in the place of the source's own options.
func (s Source) UsePlugin(block manifest.Value) {
	for _, own := range TypeBlocks {
		s.Remove(manifest.At(own))
	}
	s.Set(manifest.At("plugin"), block)
}

// UseOptionsOf puts another source's options in the place of the plugin block.
func (s Source) UseOptionsOf(native Source) {
	s.Remove(manifest.At("plugin"))
	for _, block := range TypeBlocks {
		if path := manifest.At(block); native.Has(path) {
			s.Set(path, native.Get(path))
		}
	}
}

// ValueFiles returns helm.valueFiles.
func (s Source) ValueFiles() []string { return s.Texts(manifest.At("helm", "valueFiles")) }

// UnknownFields names the fields that no Argo CD which we know has.
func (s Source) UnknownFields() []string {
	faults, _ := strictjson.UnmarshalStrict([]byte(manifest.Compact(s.Content())), &options{})
	var fields []string
	for _, fault := range faults {
		fields = append(fields, strings.Trim(strings.TrimPrefix(fault.Error(), "unknown field "), `"`))
	}
	return fields
}

// IsKnownTo is false where the source has an option that this version of Argo CD lacks.
func (s Source) IsKnownTo(version argoversion.Version) bool {
	typed, _ := s.options()
	if typed.Helm != nil && typed.Helm.Version == "v4" {
		return version.Has(argoversion.Helm4)
	}
	if typed.Directory != nil && typed.Directory.DisableExtensionFilter {
		return version.Has(argoversion.AnyExtension)
	}
	return !typed.Kustomize.hasExtras() || version.Has(argoversion.KustomizeExtras)
}

func (s Source) options() (options, error) {
	var typed options
	if err := decode(s.Content(), &typed); err != nil {
		return typed, fmt.Errorf("the source's %w", err)
	}
	return typed, nil
}

// OverrideFile is the file in a source's directory that overrides its options for one Application.
func OverrideFile(appName string) string { return ".argocd-source-" + appName + ".yaml" }

// WithOverrides returns the source as Argo CD reads it once dir's .argocd-source
// files are merged in, and those files.
func (s Source) WithOverrides(dir filetree.Path, appName string) (Source, []filetree.Path, error) {
	var files []filetree.Path
	for _, name := range []string{".argocd-source.yaml", OverrideFile(appName)} {
		overrides := dir.Join(name)
		if !dir.IsDir() || !overrides.Exists() || overrides.IsDir() {
			continue
		}
		file, err := overrides.Parse(nil)
		if err != nil {
			return s, nil, err
		}
		files = append(files, overrides.WatchedBy(nil))
		path := file.Name
		if len(file.Documents) == 0 || file.Documents[0].Value == nil {
			continue
		}
		override := manifest.New(file.Documents[0].Value, path)
		if override.Object == nil {
			return s, nil, &manifest.Error{File: path, Line: 1, Message: "must be a mapping of source options"}
		}
		for _, fixed := range []string{"repoURL", "path", "chart", "targetRevision"} {
			override.Remove(manifest.At(fixed))
		}
		if s, err = s.merged(override); err != nil {
			return s, nil, manifest.FileError(path, err)
		}
	}
	return s, files, nil
}

func (s Source) merged(override *manifest.Object) (Source, error) {
	base := s.Copy()
	for _, block := range TypeBlocks {
		// Argo CD drops an empty block before it merges.
		if manifest.IsEmpty(base.Get(manifest.At(block))) {
			base.Remove(manifest.At(block))
		}
	}
	merged, err := manifest.MergePatch(base.Object, override)
	return Source{merged}, err
}
