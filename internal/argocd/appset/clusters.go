package appset

import (
	"errors"

	"github.com/vks-cmp/vks-cmp/internal/argocd"
	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
)

// generateClusters gives a result for each destination that the generator's selector matches.
func (e *expansion) generateClusters(settings *manifest.Object) (results []parameters, err error) {
	e.readsDestinations = true
	values := settings.Get(manifest.At("values"))
	destinations, areKnown := e.repository.Destinations()
	waitsForAnother := manifest.Placeholder.MatchString(manifest.Compact(settings.Get(manifest.At("selector"))))
	if !areKnown || waitsForAnother {
		return e.liveResult(values)
	}
	var selector labelSelector
	if err := manifest.Convert(settings.Get(manifest.At("selector")), &selector); err != nil {
		return nil, errors.New("a clusters generator's selector must have matchLabels or matchExpressions, with text as values")
	}

	hasInCluster := false
	for _, destination := range destinations {
		if !selector.excludes(textsAsValues(destination.Labels)) {
			results = append(results, e.parametersOf(destination))
			hasInCluster = hasInCluster || argocd.IsInCluster(destination.Server)
		}
	}
	// The cluster that runs Argo CD needs no Secret. Without one it has no labels, so any selector leaves it out.
	if len(selector.MatchLabels)+len(selector.MatchExpressions) == 0 && !hasInCluster {
		results = append(results, parameters{"name": "in-cluster", "nameNormalized": "in-cluster", "server": argocd.InCluster, "project": ""})
	}
	var all []any
	for _, result := range results {
		if err := e.addValues(result, values); err != nil {
			return nil, err
		}
		all = append(all, map[string]any(result))
	}
	if settings.Get(manifest.At("flatList")) == true {
		return []parameters{{"clusters": all}}, nil
	}
	return results, nil
}

func (e *expansion) parametersOf(destination argocd.Destination) parameters {
	metadata := map[string]any{}
	for key, texts := range map[string]map[string]string{"labels": destination.Labels, "annotations": destination.Annotations} {
		if len(texts) > 0 {
			metadata[key] = textsAsValues(texts)
		}
	}
	return parameters{
		"name":           destination.Name,
		"nameNormalized": normalizedName(destination.Name),
		"server":         destination.Server,
		"project":        destination.Project,
		"metadata":       metadata,
	}
}

func textsAsValues(texts map[string]string) map[string]any {
	values := map[string]any{}
	for key, text := range texts {
		values[key] = text
	}
	return values
}
