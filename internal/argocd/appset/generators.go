package appset

import (
	"errors"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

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
func (e *expansion) generate(generator *manifest.Object) (results []parameters, err error) {
	git := manifest.New(generator.Get(manifest.At("git")), "")
	switch {
	case generator.Has(manifest.At("list")):
		results = generateList(generator)
	case git.Object != nil && e.tree.Holds(git.Text(manifest.At("repoURL"))):
		results, err = e.generateGit(git)
	case generator.Has(manifest.At("matrix")):
		results, err = e.generateMatrix(generator.List(manifest.At("matrix", "generators")))
	case generator.Has(manifest.At("merge")):
		results, err = e.generateMerge(manifest.New(generator.Get(manifest.At("merge")), ""))
	default:
		results = []parameters{{liveKey: true}}
		for _, kind := range manifest.Keys(generator.Object) {
			e.addValues(results[0], generator.Get(manifest.At(kind, "values")))
		}
	}
	if err != nil || !generator.Has(manifest.At("selector")) {
		return results, err
	}
	var selector labelSelector
	if err := manifest.Convert(generator.Get(manifest.At("selector")), &selector); err != nil {
		return nil, errors.New("a generator's selector must have matchLabels or matchExpressions, with text as values")
	}
	return slices.DeleteFunc(results, selector.excludes), nil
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
		return !holds && (exists || !result.isLive())
	})
}

// generateMerge lets each later generator override the results of the first that have the same merge keys.
func (e *expansion) generateMerge(merge *manifest.Object) (results []parameters, err error) {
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
		own, err := e.generate(manifest.New(child, ""))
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

func generateList(generator *manifest.Object) []parameters {
	elements := generator.List(manifest.At("list", "elements"))
	if text := generator.Text(manifest.At("list", "elementsYaml")); text != "" {
		more := []manifest.Value{map[string]any{liveKey: true}}
		if file, err := manifest.Parse("elementsYaml", []byte(text)); err == nil && len(file.Documents) == 1 {
			more, _ = file.Documents[0].Value.([]any)
		}
		elements = slices.Concat(elements, more)
	}
	results := make([]parameters, len(elements))
	for i, element := range elements {
		results[i] = parameters{}
		maps.Copy(results[i], manifest.New(element, "").Object)
	}
	return results
}

func (e *expansion) generateMatrix(children []manifest.Value) ([]parameters, error) {
	results := []parameters{{}}
	for _, child := range children {
		var combined []parameters
		for _, outer := range results {
			inner, err := e.generate(manifest.New(e.fill(child, outer), ""))
			if err != nil {
				return nil, err
			}
			for _, one := range inner {
				combined = append(combined, mergeParameters(one, outer))
			}
			if len(combined) > maxInstances {
				return nil, fmt.Errorf("a matrix gives more than the limit of %d Applications", maxInstances)
			}
		}
		results = combined
	}
	return results, nil
}

func mergeParameters(base, over map[string]any) map[string]any {
	merged := maps.Clone(base)
	for key, value := range over {
		first, isMapping := merged[key].(map[string]any)
		if second, bothMappings := value.(map[string]any); isMapping && bothMappings {
			value = mergeParameters(first, second)
		}
		merged[key] = value
	}
	return merged
}

func (e *expansion) generateGit(git *manifest.Object) ([]parameters, error) {
	dirs, files, err := e.tree.List()
	if err != nil {
		return nil, err
	}
	var results []parameters
	add := func(result parameters, dir, file string) {
		e.addPath(result, git.Text(manifest.At("pathParamPrefix")), dir, file)
		e.addValues(result, git.Get(manifest.At("values")))
		results = append(results, result)
	}
	for _, dir := range selectPaths(dirs, git.List(manifest.At("directories")), false) {
		add(parameters{}, dir, "")
	}
	for _, name := range selectPaths(files, git.List(manifest.At("files")), true) {
		file, err := e.tree.Load(name)
		if err != nil {
			return nil, err
		}
		entries := []manifest.Value{nil}
		if len(file.Documents) > 0 {
			if entries, _ = file.Documents[0].Value.([]any); len(entries) == 0 {
				entries = []manifest.Value{file.Documents[0].Value}
			}
		}
		for _, entry := range entries {
			result := parameters{}
			maps.Copy(result, manifest.New(entry, "").Object)
			add(result, path.Dir(name), path.Base(name))
		}
	}
	if manifest.Placeholder.MatchString(manifest.Compact([]any{git.Get(manifest.At("directories")), git.Get(manifest.At("files"))})) {
		for _, result := range results {
			result[liveKey] = true
		}
	}
	return results, nil
}

// selectPaths applies a Git generator's entries. For files Argo CD uses a Git pathspec, whose * crosses slashes.
func selectPaths(paths []string, entries []manifest.Value, pathspec bool) []string {
	var include, exclude []*regexp.Regexp
	for _, value := range entries {
		entry := manifest.New(value, "")
		if pattern := compileGlob(entry.Text(manifest.At("path")), pathspec); entry.Get(manifest.At("exclude")) == true {
			exclude = append(exclude, pattern)
		} else {
			include = append(include, pattern)
		}
	}
	var selected []string
	for _, name := range paths {
		matches := func(pattern *regexp.Regexp) bool { return pattern.MatchString(name) }
		if slices.ContainsFunc(include, matches) && !slices.ContainsFunc(exclude, matches) && (pathspec || !isHidden(name)) {
			selected = append(selected, name)
		}
	}
	return selected
}

func isHidden(name string) bool { return strings.Contains("/"+name, "/.") }

// compileGlob also takes an unfilled placeholder for a *.
func compileGlob(pattern string, crossesSlashes bool) *regexp.Regexp {
	star := "[^/]*"
	if crossesSlashes {
		star = ".*"
	}
	quoted := regexp.QuoteMeta(path.Clean(manifest.Placeholder.ReplaceAllString(pattern, "*")))
	wildcards := strings.NewReplacer(`\*`, star, `\?`, "[^/]").Replace(quoted)
	if compiled, err := regexp.Compile("^" + strings.NewReplacer(`\[\^`, "[^", `\[`, "[", `\]`, "]").Replace(wildcards) + "$"); err == nil {
		return compiled
	}
	return regexp.MustCompile("^" + wildcards + "$")
}

var notInName = regexp.MustCompile(`[^-a-z0-9.]`)

func normalizedName(name string) string {
	return strings.Trim(notInName.ReplaceAllString(strings.ToLower(name), "-"), "-.")
}

func (e *expansion) addPath(result parameters, prefix, dir, file string) {
	fields := map[string]any{"basename": path.Base(dir), "basenameNormalized": normalizedName(path.Base(dir))}
	if file != "" {
		fields["filename"], fields["filenameNormalized"] = file, normalizedName(file)
	}
	segments := strings.Split(dir, "/")
	if e.goTemplate {
		fields["path"], fields["segments"] = dir, segments
		if prefix == "" {
			result["path"] = fields
		} else {
			result[prefix] = map[string]any{"path": fields}
		}
		return
	}
	name := strings.TrimPrefix(prefix+".path", ".")
	result[name] = dir
	for key, value := range fields {
		result[name+"."+key] = value
	}
	for i, segment := range segments {
		result[fmt.Sprintf("%s[%d]", name, i)] = segment
	}
}

func (e *expansion) addValues(result parameters, values manifest.Value) {
	if !manifest.IsEmpty(values) {
		result["values"] = e.fill(values, result)
	}
}
