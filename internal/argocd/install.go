package argocd

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/vks-cmp/vks-cmp/internal/argocd/argoversion"
	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
)

// Install is what is known of the user's Argo CD. The zero value knows nothing, and stands for the newest.
type Install struct {
	Version argoversion.Version
	// Spellings maps a destination's name and its address to the one of them by which vks-cmp knows it.
	Spellings map[string]string
	// The rest is from argocd-cm.
	isConfigured bool
	ignores      []Ignore
	selectors    []resourceSelector
	// methods and labelKeys have several entries where the repository has several argocd-cm.
	methods, labelKeys []string
}

// The names of Argo CD's two ConfigMaps of settings.
const (
	SettingsName   = "argocd-cm"
	ParametersName = "argocd-cmd-params-cm"
)

// IsConfigMap reports whether the object is argocd-cm, or a patch of it.
func IsConfigMap(o *manifest.Object) bool {
	return o.Is("", "ConfigMap") && o.GetName() == SettingsName
}

const (
	customizations = "resource.customizations"
	ignorePrefix   = customizations + ".ignoreDifferences."
)

// With adds the settings of an argocd-cm.
func (i Install) With(configMap *manifest.Object) (Install, error) {
	data := manifest.At("data")
	i.isConfigured = true
	i.methods = slices.Concat(i.methods, strings.Fields(configMap.Text(data.Field("application.resourceTrackingMethod"))))
	i.labelKeys = slices.Concat(i.labelKeys, strings.Fields(configMap.Text(data.Field("application.instanceLabelKey"))))
	for _, key := range manifest.Keys(configMap.Get(data)) {
		texts, err := ignoreTexts(key, configMap.Text(data.Field(key)))
		for _, scope := range slices.Sorted(maps.Keys(texts)) {
			entry := Ignore{Holder: configMap, Place: data.Field(key)}
			err = cmp.Or(err, yaml.Unmarshal([]byte(texts[scope]), &entry))
			entry.Name, entry.Namespace = "", ""
			entry.Group, entry.Kind = manifest.SplitName(scope)
			if scope == "all" {
				entry.Group, entry.Kind = "*", "*"
			}
			i.ignores = append(slices.Clip(i.ignores), entry)
		}
		if err != nil {
			return i, configMap.Errorf(data.Field(key), "%s is not YAML with lists of rules, so Argo CD compares nothing", key)
		}
	}
	selectors, err := selectorsIn(configMap)
	i.selectors = slices.Concat(i.selectors, selectors)
	return i, err
}

// ignoreTexts returns the rules that one key of argocd-cm holds, as YAML by GROUP/KIND.
func ignoreTexts(key, text string) (map[string]string, error) {
	if scope, isSplit := strings.CutPrefix(key, ignorePrefix); isSplit {
		return map[string]string{strings.Replace(scope, "_", "/", 1): text}, nil
	} else if key != customizations {
		return nil, nil
	}
	var overrides map[string]struct{ IgnoreDifferences string }
	err := yaml.Unmarshal([]byte(text), &overrides)
	texts := map[string]string{}
	for scope, override := range overrides {
		texts[scope] = override.IgnoreDifferences
	}
	return texts, err
}

// Origin ends a sentence about a rule. It is "" for an Application's own.
func (i Ignore) Origin() string {
	switch {
	case i.Holder == nil:
		return ""
	case IsConfigMap(i.Holder):
		return " in argocd-cm"
	}
	return " in the annotation ignore-differences"
}
