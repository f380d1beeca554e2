package appset

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"sigs.k8s.io/yaml"

	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
)

// maxInstances limits the Applications of one ApplicationSet, since a matrix multiplies.
const maxInstances = 100_000

// parameters are what one generator result gives the template. Those that need a
// cluster or a service are absent, and their placeholders stay.
type parameters map[string]any

// liveKey marks the parameters to which a live generator adds more. No template can spell it.
const liveKey = "\x00live"

func (p parameters) isLive() bool { return p[liveKey] == true }

// generate runs one entry of spec.generators, with its selector.
func (e *expansion) generate(generator *manifest.Object, depth int) (results []parameters, err error) {
	kinds := slices.DeleteFunc(manifest.Keys(generator.Object), func(key string) bool { return key == "selector" })
	for _, kind := range kinds {
		own, err := e.generateKind(kind, manifest.New(generator.Get(manifest.At(kind)), ""), depth)
		if err != nil {
			return nil, err
		}
		results = append(results, own...)
	}
	if !generator.Has(manifest.At("selector")) {
		return results, nil
	}
	var selector labelSelector
	if err := manifest.Convert(generator.Get(manifest.At("selector")), &selector); err != nil {
		return nil, errors.New("a generator's selector must have matchLabels or matchExpressions, with text as values")
	}
	for _, r := range selector.MatchExpressions {
		if !slices.Contains([]string{"In", "NotIn", "Exists", "DoesNotExist"}, r.Operator) {
			return nil, fmt.Errorf("a generator's selector has the operator %q; it takes In, NotIn, Exists or DoesNotExist", r.Operator)
		}
	}
	return slices.DeleteFunc(results, selector.excludes), nil
}

// deepestCombination is how many matrix or merge generators may stand in one another.
const deepestCombination = 2

func (e *expansion) generateKind(kind string, settings *manifest.Object, depth int) ([]parameters, error) {
	combines := kind == "matrix" || kind == "merge"
	switch {
	case combines && depth == deepestCombination:
		return nil, errors.New("matrix and merge generators stand more than two deep")
	case kind == "list":
		return e.generateList(settings)
	case kind == "git":
		return e.generateGit(settings)
	case kind == "clusters":
		return e.generateClusters(settings)
	case kind == "matrix":
		return e.generateMatrix(settings.List(manifest.At("generators")), depth+1)
	case kind == "merge":
		return e.generateMerge(settings, depth+1)
	}
	return e.liveResult(settings.Get(manifest.At("values")))
}

// liveResult stands for all results of a generator that needs a cluster, a service or another repository.
func (e *expansion) liveResult(values manifest.Value) ([]parameters, error) {
	e.isLive = true
	result := parameters{liveKey: true}
	return []parameters{result}, e.addValues(result, values)
}

// labelSelector is a generator's. Unlike Kubernetes', it takes any text as a value.
type labelSelector struct {
	MatchLabels      map[string]string `json:"matchLabels"`
	MatchExpressions []requirement     `json:"matchExpressions"`
}

type requirement struct {
	Key      string   `json:"key"`
	Operator string   `json:"operator"`
	Values   []string `json:"values"`
}

func (s labelSelector) excludes(result parameters) bool {
	requirements := slices.Clone(s.MatchExpressions)
	for key, value := range s.MatchLabels {
		requirements = append(requirements, requirement{key, "In", []string{value}})
	}
	return slices.ContainsFunc(requirements, func(r requirement) bool {
		value, exists := lookUp(map[string]any(result), r.Key)
		isIn := exists && slices.Contains(r.Values, value)
		holds := map[string]bool{"In": isIn, "NotIn": !isIn, "Exists": exists, "DoesNotExist": !exists}[r.Operator]
		isKnown := exists || !result.isLive()
		return !holds && isKnown
	})
}

// generateMerge lets each later generator override the results of the first that have the same merge keys.
func (e *expansion) generateMerge(merge *manifest.Object, depth int) (results []parameters, err error) {
	if len(merge.List(manifest.At("generators"))) < 2 || len(merge.Texts(manifest.At("mergeKeys"))) == 0 {
		return nil, errors.New("a merge generator needs mergeKeys, and at least two generators")
	}
	keyOf := func(result parameters) string {
		var values []any
		for _, key := range merge.Texts(manifest.At("mergeKeys")) {
			value := result[key]
			if text, isNested := lookUp(map[string]any(result), key); isNested && !e.goTemplate {
				value = text
			}
			values = append(values, value)
		}
		return manifest.Compact(values)
	}
	for i, child := range merge.List(manifest.At("generators")) {
		own, err := e.generate(manifest.New(child, ""), depth)
		if err != nil {
			return nil, err
		}
		byKey := map[string]parameters{}
		for _, one := range own {
			if byKey[keyOf(one)] != nil && !one.isLive() {
				return nil, errors.New("two results of one generator in a merge have the same mergeKeys")
			}
			byKey[keyOf(one)] = one
		}
		switch {
		case i == 0:
			results = own
		case slices.ContainsFunc(results, parameters.isLive) && len(results) == 1:
			// The live results may have any of these keys, or none.
			for _, one := range own {
				results = append(results, mergeParameters(results[0], one))
			}
		default:
			for j, base := range results {
				results[j] = mergeParameters(base, byKey[keyOf(base)])
				if slices.ContainsFunc(own, parameters.isLive) {
					results[j][liveKey], results[j][overriddenKey] = true, true
				}
			}
		}
	}
	return results, nil
}

// overriddenKey marks the parameters of which a live generator may replace any.
const overriddenKey = "\x00overridden"

func (e *expansion) generateList(list *manifest.Object) (results []parameters, err error) {
	for _, element := range list.List(manifest.At("elements")) {
		fields, isMapping := element.(map[string]any)
		if !isMapping {
			return nil, errors.New("each element of a list generator must be a mapping")
		}
		if key := e.keyThatIsNoText(fields); key != "" {
			return nil, fmt.Errorf("without goTemplate, the value of %s in a list element must be text; put it in quotes", key)
		}
		results = append(results, maps.Clone(fields))
	}

	text := list.Text(manifest.At("elementsYaml"))
	if e.isLive && manifest.Placeholder.MatchString(text) {
		return append(results, parameters{liveKey: true}), nil
	}
	var more []parameters
	if err := yaml.Unmarshal([]byte(text), &more); err != nil {
		return nil, errors.New("a list generator's elementsYaml is not a YAML list of mappings")
	}
	return append(results, more...), nil
}

// keyThatIsNoText finds what the older template syntax cannot take from a list element. It returns "" if there is none.
func (e *expansion) keyThatIsNoText(element map[string]any) string {
	if e.goTemplate {
		return ""
	}
	for _, key := range manifest.Keys(element) {
		_, isText := element[key].(string)
		areTexts := key == "values" && manifest.Convert(element[key], &map[string]string{}) == nil
		if !isText && !areTexts {
			return key
		}
	}
	return ""
}

func (e *expansion) generateMatrix(children []manifest.Value, depth int) (results []parameters, err error) {
	if len(children) != 2 {
		return nil, fmt.Errorf("a matrix takes exactly two generators, not %d", len(children))
	}
	outers, err := e.generate(manifest.New(children[0], ""), depth)
	if err != nil {
		return nil, err
	}
	for _, outer := range outers {
		second, err := e.fill(children[1], outer)
		if err != nil {
			return nil, err
		}
		inners, err := e.generate(manifest.New(second, ""), depth)
		if err != nil {
			return nil, err
		}
		for _, inner := range inners {
			if key := e.conflictingKey(outer, inner); key != "" {
				return nil, fmt.Errorf("without goTemplate, a matrix's two generators may not give %s different values", key)
			}
			results = append(results, mergeParameters(inner, outer))
		}
		if len(results) > maxInstances {
			return nil, fmt.Errorf("a matrix gives more than the limit of %d Applications", maxInstances)
		}
	}
	return results, nil
}

// conflictingKey returns "" where the two results can be combined.
func (e *expansion) conflictingKey(first, second parameters) string {
	if e.goTemplate {
		return ""
	}
	for _, change := range manifest.Diff(map[string]any(first), map[string]any(second)) {
		if change.Old != nil && change.New != nil {
			return change.Path.String()
		}
	}
	return ""
}

func mergeParameters(base, over map[string]any) map[string]any {
	merged := map[string]any{}
	maps.Copy(merged, base)
	for key, value := range over {
		first, isMapping := merged[key].(map[string]any)
		if second, bothMappings := value.(map[string]any); isMapping && bothMappings {
			value = mergeParameters(first, second)
		}
		merged[key] = value
	}
	return merged
}

func (e *expansion) addValues(result parameters, values manifest.Value) (err error) {
	if !manifest.IsEmpty(values) {
		result["values"], err = e.fill(values, result)
	}
	return err
}
