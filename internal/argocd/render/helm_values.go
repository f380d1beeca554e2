package render

import (
	"errors"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"sigs.k8s.io/yaml"

	"github.com/vks-cmp/vks-cmp/internal/argocd/argoversion"
	"github.com/vks-cmp/vks-cmp/internal/base/globs"
	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
)

// valueArguments are Helm's flags for the source's values. Helm gets copies of the files, and so opens no name from a repository.
func (j *job) valueArguments() ([]string, error) {
	contents, err := j.valuesContents()
	if err != nil {
		return nil, err
	}
	var args []string
	for _, data := range contents {
		path, err := j.scratch.write(data)
		if err != nil {
			return nil, err
		}
		// The flag's value is a line of CSV.
		args = append(args, `--values="`+strings.ReplaceAll(path, `"`, `""`)+`"`)
	}
	for _, parameter := range j.options.Helm.Parameters {
		flag := "--set="
		if parameter.ForceString {
			flag = "--set-string="
		}
		// Of two parameters with one name, Argo CD passes the last.
		prefix := flag + parameter.Name + "="
		args = slices.DeleteFunc(args, func(arg string) bool { return strings.HasPrefix(arg, prefix) })
		args = append(args, prefix+escapeCommas(j.expand(parameter.Value)))
	}
	for _, parameter := range j.options.Helm.FileParameters {
		path, err := j.copyFileParameter(parameter.Name, parameter.Path)
		if err != nil {
			return nil, err
		}
		args = append(args, "--set-file="+parameter.Name+"="+escapeCommas(filepath.ToSlash(path)))
	}
	return args, nil
}

// escapeCommas keeps Helm from splitting a value, unless it is a {list}.
func escapeCommas(value string) string {
	if strings.HasPrefix(value, "{") && strings.HasSuffix(value, "}") {
		return value
	}
	return strings.NewReplacer(`\,`, `\,`, ",", `\,`).Replace(value)
}

func (j *job) copyFileParameter(name, reference string) (string, error) {
	if strings.Contains(name, "=") {
		return "", j.errorf("the name of a file parameter holds an =, with which it would name a file of its own")
	}
	path, err := j.resolveValuesFile(reference)
	if err != nil {
		return "", err
	}
	data, err := j.repo.readRegular(path)
	if err != nil {
		return "", err
	}
	return j.scratch.write(data)
}

// valuesContents returns the values files and then the inline values, in rising precedence.
func (j *job) valuesContents() ([][]byte, error) {
	paths, err := j.valuesFiles()
	if err != nil {
		return nil, err
	}
	var contents [][]byte
	for _, path := range paths {
		file, err := j.repo.load(path)
		if err != nil {
			return nil, err
		}
		j.noteValues(file)
		j.addInput(file.Name)
		contents = append(contents, file.Data)
	}
	inline := []byte(j.options.Helm.Values)
	if object := j.options.Helm.ValuesObject; object != nil {
		if inline, err = yaml.JSONToYAML(*object); err != nil {
			return nil, j.errorf("helm.valuesObject cannot be written as YAML")
		}
	}
	if len(inline) == 0 {
		return contents, nil
	}
	if file, err := manifest.ParseValues("helm.values", inline); err == nil {
		j.noteValues(file)
	}
	return append(contents, inline), nil
}

func (j *job) addInput(name string) {
	if !slices.Contains(j.Inputs, name) {
		j.Inputs = append(j.Inputs, name)
	}
}

// noteValues keeps a file's values to hide them in errors, and looks for nulls, which Helm 4 drops and Helm 3 keeps.
func (j *job) noteValues(file *manifest.File) {
	for _, document := range file.Documents {
		j.values = append(j.values, manifest.New(document.Value, file.Name))
		j.HelmSensitive = j.HelmSensitive || hasNullField(document.Value)
	}
}

func hasNullField(value manifest.Value) bool {
	fields, _ := value.(map[string]any)
	for _, inner := range fields {
		if inner == nil || hasNullField(inner) {
			return true
		}
	}
	return false
}

func (j *job) resolveValuesFile(reference string) (string, error) {
	if ref, rest := SplitBorrowed(reference); j.Lenders[ref] != "" {
		return j.repo.borrow(j.Lenders[ref], j.expand(rest))
	}
	reference = j.expand(reference)
	if parsed, err := url.Parse(reference); err == nil && parsed.Scheme != "" {
		return "", j.errorf("a values file is a URL (%s:), and only files of the repository are read", parsed.Scheme)
	}
	if !strings.HasPrefix(reference, "/") {
		return j.repo.resolve(j.repo.dir, reference)
	}
	if j.RootPath != "" && j.options.Helm.IgnoreMissingValueFiles {
		return "", j.errorf(
			"%s is relative to the repository's root, which Argo CD did not send; give it relative to the chart",
			reference,
		)
	}
	return j.fromRoot(reference)
}

// valuesFiles returns the real paths of helm.valueFiles.
func (j *job) valuesFiles() ([]string, error) {
	var named []string
	for _, reference := range j.options.Helm.ValueFiles {
		path, err := j.resolveValuesFile(reference)
		if err != nil {
			return nil, err
		}
		named = append(named, path)
	}
	var paths []string
	for _, path := range named {
		matches, err := j.matchValuesFiles(path)
		if err != nil {
			return nil, err
		}
		for _, match := range matches {
			// A file that is also named by itself is read at that place.
			isNamedElsewhere := match != path && slices.Contains(named, match)
			if isNamedElsewhere {
				continue
			}
			if slices.Contains(paths, match) && j.has(argoversion.ValuesGlobs) {
				continue
			}
			paths = append(paths, match)
		}
	}
	return paths, nil
}

// matchValuesFiles returns the file at path, what it matches as a glob, or nothing if it may be missing.
func (j *job) matchValuesFiles(path string) ([]string, error) {
	optional := j.options.Helm.IgnoreMissingValueFiles
	pattern, _ := filepath.Rel(j.repo.root, path)
	isGlob := strings.ContainsAny(pattern, "*?[")
	// A plugin with no version also expands a glob that could only fail as a name.
	onlyAsGlob := j.Plugin != nil && !j.Plugin.Version.IsGiven() && !optional && !exists(path)
	expandsGlobs := func() bool { return j.has(argoversion.ValuesGlobs) || onlyAsGlob }
	if !isGlob || !expandsGlobs() {
		isInGit := exists(path) && !j.repo.isIgnored(path)
		if isInGit || !optional {
			return []string{path}, nil
		}
		if isGlob && j.Plugin != nil {
			j.Warnings = append(
				j.Warnings,
				j.errorf("the values file %s is read as a name, and is missing; the parameter argocd-version %s makes it a glob",
					j.repo.display(path), argoversion.ValuesGlobs.Since()).Error(),
			)
		}
		return nil, nil
	}
	if err := globs.Check(pattern); err != nil {
		return nil, manifest.FileError(j.repo.display(path), err)
	}
	j.Footprint = append(j.Footprint, j.repo.root)
	matches, err := doublestar.Glob(j.repo.files(), filepath.ToSlash(pattern), doublestar.WithFailOnIOErrors())
	if err != nil {
		return nil, manifest.FileError(j.repo.display(path), err)
	}
	if len(matches) == 0 && !optional {
		return nil, &manifest.Error{File: j.repo.display(path), Message: "this glob of values files matches none"}
	}
	var faults []error
	for i, match := range matches {
		matches[i] = filepath.Join(j.repo.root, match)
		_, err := j.repo.confine(matches[i])
		faults = append(faults, err)
	}
	return matches, errors.Join(faults...)
}
