package argocd

import (
	"slices"

	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/yaml"

	"github.com/vks-cmp/vks-cmp/internal/argocd/argoversion"
	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
)

// resourceSelector is an entry of resource.selectors in argocd-cm. An empty list stands for all.
type resourceSelector struct {
	APIGroups, Kinds, Clusters []string
	Selector                   string
}

func selectorsIn(configMap *manifest.Object) (selectors []resourceSelector, err error) {
	path := manifest.At("data", "resource.selectors")
	isInvalid := func(one resourceSelector) bool {
		_, err := labels.Parse(one.Selector)
		return err != nil
	}
	if yaml.Unmarshal([]byte(configMap.Text(path)), &selectors) != nil || slices.ContainsFunc(selectors, isInvalid) {
		return nil, configMap.Errorf(path, "resource.selectors is not a YAML list of entries with a label selector each")
	}
	return selectors, nil
}

// SelectorAgainst returns the entry of resource.selectors for which Argo CD neither applies nor prunes an object, or "".
// An entry for certain addresses may hold for a destination that is known only by its name.
func (a Application) SelectorAgainst(o *manifest.Object) string {
	if len(a.Install.selectors) == 0 || !a.Install.Version.MayHave(argoversion.ResourceSelectors) {
		return ""
	}
	covers := func(patterns []string, text string) bool {
		return len(patterns) == 0 || slices.ContainsFunc(patterns, func(pattern string) bool { return globMatches(pattern, text) })
	}
	address := a.Text(destinationServer)
	for _, one := range a.Install.selectors {
		// The text was parsed when the settings were read.
		selector, _ := labels.Parse(one.Selector)
		mayBeThere := address == "" || covers(one.Clusters, address)
		if covers(one.APIGroups, o.Group()) && covers(one.Kinds, o.GetKind()) && mayBeThere && !selector.Matches(labels.Set(o.GetLabels())) {
			return one.Selector
		}
	}
	return ""
}
