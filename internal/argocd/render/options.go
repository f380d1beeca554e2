package render

import (
	"encoding/json"
	"errors"
	"reflect"
	"slices"
	"strings"

	"github.com/vks-cmp/vks-cmp/internal/base/filetree"
	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
)

// Type is how a source is rendered. Its value is the name of the source's block.
type Type string

// The types.
const (
	Directory Type = "directory"
	Helm      Type = "helm"
	Kustomize Type = "kustomize"
)

// options are the fields of a source in the newest Argo CD that we know.
type options struct {
	RepoURL        string `json:"repoURL"`
	Path           string `json:"path"`
	TargetRevision string `json:"targetRevision"`
	TagPrefix      string `json:"tagPrefix"`
	Chart          string `json:"chart"`
	Ref            string `json:"ref"`
	Name           string `json:"name"`

	Directory *directoryOptions `json:"directory"`
	Helm      *helmOptions      `json:"helm"`
	Kustomize *kustomizeOptions `json:"kustomize"`
	Plugin    json.RawMessage   `json:"plugin"`
}

type directoryOptions struct {
	Recurse                bool   `json:"recurse"`
	Include                string `json:"include"`
	Exclude                string `json:"exclude"`
	DisableExtensionFilter bool   `json:"disableExtensionFilter"`
	Jsonnet                struct {
		ExtVars []jsonnetVariable `json:"extVars"`
		TLAs    []jsonnetVariable `json:"tlas"`
		Libs    []string          `json:"libs"`
	} `json:"jsonnet"`
}

type jsonnetVariable struct {
	Name  string `json:"name"`
	Value string `json:"value"`
	Code  bool   `json:"code"`
}

// capabilities are what a chart is told of the destination, where the source overrides them.
type capabilities struct {
	KubeVersion string   `json:"kubeVersion"`
	APIVersions []string `json:"apiVersions"`
}

type helmOptions struct {
	capabilities
	ReleaseName  string           `json:"releaseName"`
	Namespace    string           `json:"namespace"`
	Version      string           `json:"version"`
	ValueFiles   []string         `json:"valueFiles"`
	Values       string           `json:"values"`
	ValuesObject *json.RawMessage `json:"valuesObject"`
	Parameters   []struct {
		Name        string `json:"name"`
		Value       string `json:"value"`
		ForceString bool   `json:"forceString"`
	} `json:"parameters"`
	FileParameters []struct {
		Name string `json:"name"`
		Path string `json:"path"`
	} `json:"fileParameters"`
	IgnoreMissingValueFiles bool `json:"ignoreMissingValueFiles"`
	PassCredentials         bool `json:"passCredentials"`
	SkipCrds                bool `json:"skipCrds"`
	SkipTests               bool `json:"skipTests"`
	SkipSchemaValidation    bool `json:"skipSchemaValidation"`
}

type kustomizeOptions struct {
	capabilities
	NamePrefix        string            `json:"namePrefix"`
	NameSuffix        string            `json:"nameSuffix"`
	Namespace         string            `json:"namespace"`
	Version           string            `json:"version"`
	Images            []string          `json:"images"`
	CommonLabels      map[string]string `json:"commonLabels"`
	CommonAnnotations map[string]string `json:"commonAnnotations"`
	Replicas          []struct {
		Name  string      `json:"name"`
		Count json.Number `json:"count"`
	} `json:"replicas"`
	Patches                 []kustomizePatch `json:"patches"`
	Components              []string         `json:"components"`
	IgnoreMissingComponents bool             `json:"ignoreMissingComponents"`
	kustomizeModifiers
}

// hasExtras reports whether an option is set that came with Argo CD 3.
func (k *kustomizeOptions) hasExtras() bool {
	if k == nil {
		return false
	}
	return k.IgnoreMissingComponents || k.LabelIncludeTemplates
}

// kustomizeModifiers only change what other options do, so alone they do not make a source Kustomize's.
type kustomizeModifiers struct {
	ForceCommonLabels         bool `json:"forceCommonLabels"`
	ForceCommonAnnotations    bool `json:"forceCommonAnnotations"`
	CommonAnnotationsEnvsubst bool `json:"commonAnnotationsEnvsubst"`
	LabelWithoutSelector      bool `json:"labelWithoutSelector"`
	LabelIncludeTemplates     bool `json:"labelIncludeTemplates"`
}

type kustomizePatch struct {
	Path   string `json:"path,omitempty"`
	Patch  string `json:"patch,omitempty"`
	Target *struct {
		Group              string `json:"group,omitempty"`
		Version            string `json:"version,omitempty"`
		Kind               string `json:"kind,omitempty"`
		Name               string `json:"name,omitempty"`
		Namespace          string `json:"namespace,omitempty"`
		AnnotationSelector string `json:"annotationSelector,omitempty"`
		LabelSelector      string `json:"labelSelector,omitempty"`
	} `json:"target,omitempty"`
	Options map[string]bool `json:"options,omitempty"`
}

// decode fills a struct as Argo CD, Kustomize and Helm do, which all ignore the case of keys.
// Its error repeats no value.
func decode(value manifest.Value, into any) error {
	err := json.Unmarshal([]byte(manifest.Compact(value)), into)
	if mismatch := new(json.UnmarshalTypeError); errors.As(err, &mismatch) {
		kind, _, _ := strings.Cut(mismatch.Value, " ")
		return errors.New(mismatch.Field + " has the wrong type (" + kind + ")")
	}
	if err != nil {
		return errors.New("count of replicas is not a number")
	}
	return nil
}

// resolveType leaves exactly one block: the one that has options, or else that of the files in dir.
func (o *options) resolveType(dir filetree.Path) (explicit bool, err error) {
	if o.Directory != nil && isBlank(reflect.ValueOf(*o.Directory)) {
		o.Directory = nil
	}
	if o.Helm != nil && isBlank(reflect.ValueOf(*o.Helm)) {
		o.Helm = nil
	}
	if o.Kustomize != nil {
		withoutModifiers := *o.Kustomize
		withoutModifiers.kustomizeModifiers = kustomizeModifiers{}
		if isBlank(reflect.ValueOf(withoutModifiers)) {
			o.Kustomize = nil
		}
	}
	given := slices.DeleteFunc([]bool{o.Directory != nil, o.Helm != nil, o.Kustomize != nil}, func(set bool) bool { return !set })
	if len(given) > 1 {
		return true, errors.New("the source has options of several types (directory, helm, kustomize), which Argo CD refuses")
	}
	if len(given) == 1 {
		return true, nil
	}
	detected, err := detectType(dir)
	switch detected {
	case Helm:
		o.Helm = &helmOptions{}
	case Kustomize:
		o.Kustomize = &kustomizeOptions{}
	default:
		o.Directory = &directoryOptions{}
	}
	return false, err
}

// isBlank is IsZero, with an empty list or mapping counted as none.
func isBlank(value reflect.Value) bool {
	switch value.Kind() {
	case reflect.Struct:
		for i := range value.NumField() {
			if !isBlank(value.Field(i)) {
				return false
			}
		}
		return true
	case reflect.Slice, reflect.Map:
		return value.Len() == 0
	}
	return value.IsZero()
}

func (o *options) sourceType() Type {
	switch {
	case o.Helm != nil:
		return Helm
	case o.Kustomize != nil:
		return Kustomize
	}
	return Directory
}

var kustomizationNames = []string{"kustomization.yaml", "kustomization.yml", "Kustomization"}

func detectType(dir filetree.Path) (Type, error) {
	entries, err := dir.List()
	// Of a chart and a kustomization, the later name wins.
	for _, entry := range slices.Backward(entries) {
		switch {
		case entry.Kind == filetree.Dir:
		case IsKustomization(entry.Base()):
			return Kustomize, nil
		case strings.HasSuffix(entry.Base(), "Chart.yaml"):
			return Helm, nil
		}
	}
	return Directory, err
}

// IsPackage reports whether dir is a chart or a kustomization, whose files are not manifests as they stand.
func IsPackage(dir filetree.Path) bool {
	detected, _ := detectType(dir)
	return detected != Directory
}
