package argocd

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/argoproj/argo-cd/v2/pkg/apis/application/v1alpha1"
	"github.com/argoproj/argo-cd/v2/util/argo"
	"github.com/argoproj/argo-cd/v2/util/kustomize"
	jsonpatch "github.com/evanphx/json-patch"
	strictjson "sigs.k8s.io/json"

	"github.com/vks-cmp/vks-cmp/internal/manifest"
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

// UsesPlugin reports whether the source names vks-cmp.
func (s Source) UsesPlugin() bool { return s.Text(manifest.At("plugin", "name")) == PluginName }

// ValueFiles returns helm.valueFiles.
func (s Source) ValueFiles() []string { return texts(s.List(manifest.At("helm", "valueFiles"))) }

// UnknownFields names the fields that the compiled-in Argo CD would drop.
func (s Source) UnknownFields() []string {
	faults, _ := strictjson.UnmarshalStrict([]byte(manifest.Compact(s.Object.Object)), &v1alpha1.ApplicationSource{})
	var fields []string
	for _, fault := range faults {
		fields = append(fields, strings.Trim(strings.TrimPrefix(fault.Error(), "unknown field "), `"`))
	}
	return fields
}

func (s Source) typed() (*v1alpha1.ApplicationSource, error) {
	typed := &v1alpha1.ApplicationSource{}
	err := json.Unmarshal([]byte(manifest.Compact(s.Object.Object)), typed)
	if mismatch := new(json.UnmarshalTypeError); errors.As(err, &mismatch) {
		return nil, errors.New("the source's " + mismatch.Field + " has the wrong type (" + mismatch.Value + ")")
	}
	return argo.NormalizeSource(typed), err
}

// WithOverrides returns the source as Argo CD reads it once dir's .argocd-source
// files are merged in, and the names of those files.
func (s Source) WithOverrides(dir, appName string) (Source, []string, error) {
	var files []string
	for _, name := range []string{".argocd-source.yaml", ".argocd-source-" + appName + ".yaml"} {
		path := filepath.Join(dir, name)
		if _, err := os.Stat(path); err != nil {
			continue
		}
		file, err := manifest.Load(path)
		if err != nil {
			return s, nil, err
		}
		if files = append(files, path); len(file.Documents) == 0 || file.Documents[0].Value == nil {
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
	merged, err := MergePatch(base.Object, override)
	return Source{merged}, err
}

// MergePatch applies a JSON merge patch: mappings merge, and lists are replaced whole.
func MergePatch(base, patch *manifest.Object) (*manifest.Object, error) {
	data, err := jsonpatch.MergePatch([]byte(manifest.Compact(base.Object)), []byte(manifest.Compact(patch.Object)))
	if err != nil {
		return nil, err
	}
	return manifest.FromJSON(data, base.File)
}

// CreateMergePatch is the reverse of MergePatch.
func CreateMergePatch(before, after *manifest.Object) (*manifest.Object, error) {
	data, err := jsonpatch.CreateMergePatch([]byte(manifest.Compact(before.Object)), []byte(manifest.Compact(after.Object)))
	if err != nil {
		return nil, err
	}
	return manifest.FromJSON(data, before.File)
}

// fixType gives the source the block of the type that Argo CD would detect in dir.
// Left to detect it, Argo CD would send the repository to every other plugin's socket.
func fixType(source *v1alpha1.ApplicationSource, dir string) error {
	if explicit, err := source.ExplicitType(); explicit != nil || err != nil {
		return err
	}
	entries, err := os.ReadDir(dir)
	if err != nil {
		return err
	}
	// Of a chart and a kustomization, the later name wins.
	for _, entry := range slices.Backward(entries) {
		switch {
		case entry.Type()&fs.ModeDir != 0:
		case kustomize.IsKustomization(entry.Name()):
			source.Kustomize = &v1alpha1.ApplicationSourceKustomize{}
			return nil
		case strings.HasSuffix(entry.Name(), "Chart.yaml"):
			source.Helm = &v1alpha1.ApplicationSourceHelm{}
			return nil
		}
	}
	source.Directory = &v1alpha1.ApplicationSourceDirectory{}
	return nil
}

// IsPackage reports whether dir is a chart or a kustomization, whose files are not manifests as they stand.
func IsPackage(dir string) bool {
	source := &v1alpha1.ApplicationSource{}
	return fixType(source, dir) == nil && source.Directory == nil
}
