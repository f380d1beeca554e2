package workspace

import (
	"fmt"
	"io/fs"
	"maps"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/vks-cmp/vks-cmp/internal/argocd"
	"github.com/vks-cmp/vks-cmp/internal/manifest"
)

// maxInstances limits the Applications of one ApplicationSet, since a matrix multiplies.
const maxInstances = 100_000

// parameters are what one generator result gives the template. Those that need a
// cluster or a service are absent, and their placeholders stay.
type parameters map[string]any

// generate runs one entry of spec.generators.
func (e *expansion) generate(generator *manifest.Object) ([]parameters, error) {
	switch {
	case generator.Has(manifest.At("list")):
		return e.generateList(generator)
	case generator.Has(manifest.At("git")):
		return e.generateGit(manifest.New(generator.Get(manifest.At("git")), ""))
	case generator.Has(manifest.At("matrix")):
		return e.generateMatrix(generator.List(manifest.At("matrix", "generators")))
	}
	unknown := parameters{}
	for _, kind := range manifest.Keys(generator.Object) {
		e.addValues(unknown, generator.Get(manifest.At(kind, "values")))
	}
	return []parameters{unknown}, nil
}

func (e *expansion) generateList(generator *manifest.Object) ([]parameters, error) {
	elements := generator.List(manifest.At("list", "elements"))
	if text := generator.Text(manifest.At("list", "elementsYaml")); text != "" {
		more := []manifest.Value{map[string]any{}}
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
	return results, nil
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
	if err := e.repo.list(); err != nil {
		return nil, err
	}
	var results []parameters
	add := func(result parameters, dir, file string) {
		e.addPath(result, git.Text(manifest.At("pathParamPrefix")), dir, file)
		e.addValues(result, git.Get(manifest.At("values")))
		results = append(results, result)
	}
	for _, dir := range selectPaths(e.repo.dirs, git.List(manifest.At("directories")), false) {
		add(parameters{}, dir, "")
	}
	for _, name := range selectPaths(e.repo.files, git.List(manifest.At("files")), true) {
		file, err := e.repo.load(name)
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
	if len(results) == 0 {
		// The generator may read another repository.
		results = append(results, parameters{})
	}
	return results, nil
}

func (r *Repo) load(name string) (*manifest.File, error) {
	file := filepath.Join(r.Root, filepath.FromSlash(name))
	if _, err := argocd.Confine(r.Root, file); err != nil {
		return nil, err
	}
	return manifest.Load(file)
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

func (r *Repo) list() error {
	if r.dirs != nil || r.Root == "" {
		return nil
	}
	return filepath.WalkDir(r.Root+string(filepath.Separator), func(name string, entry fs.DirEntry, err error) error {
		relative, _ := filepath.Rel(r.Root, name)
		switch {
		case err != nil:
			return manifest.FileError(name, err)
		case entry.IsDir() && entry.Name() == ".git":
			return filepath.SkipDir
		case entry.IsDir():
			r.dirs = append(r.dirs, filepath.ToSlash(relative))
		default:
			r.files = append(r.files, filepath.ToSlash(relative))
		}
		return nil
	})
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
