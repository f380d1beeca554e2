package render

import (
	"fmt"
	"net/url"
	"path"
	"slices"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/vks-cmp/vks-cmp/internal/argocd/argoversion"
	"github.com/vks-cmp/vks-cmp/internal/base/filetree"
	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
)

// helmValues are a source's, each kind in rising precedence.
type helmValues struct {
	Files [][]byte
	// Parameters are Helm's flags.
	Parameters     []string
	FileParameters []fileParameter
}

type fileParameter struct {
	Name    string
	Content []byte
}

func (j *job) readValues() (values helmValues, err error) {
	if values.Files, err = j.valuesContents(); err != nil {
		return values, err
	}
	for _, parameter := range j.options.Helm.Parameters {
		flag := "--set="
		if parameter.ForceString {
			flag = "--set-string="
		}
		// Of two parameters with one name, Argo CD passes the last.
		prefix := flag + parameter.Name + "="
		values.Parameters = slices.DeleteFunc(values.Parameters, func(arg string) bool { return strings.HasPrefix(arg, prefix) })
		values.Parameters = append(values.Parameters, prefix+escapeCommas(j.expand(parameter.Value)))
	}
	for _, parameter := range j.options.Helm.FileParameters {
		content, err := j.readFileParameter(parameter.Name, parameter.Path)
		if err != nil {
			return values, err
		}
		values.FileParameters = append(values.FileParameters, fileParameter{parameter.Name, content})
	}
	return values, nil
}

// valueFlags gives Helm copies of the files, so that it opens no name from a repository.
func (j *job) valueFlags(values helmValues) (flags []string, err error) {
	for i, data := range values.Files {
		copied, err := j.scratch.Write(fmt.Sprintf("values/%d.yaml", i), data)
		if err != nil {
			return nil, err
		}
		// The flag's value is a line of CSV.
		flags = append(flags, `--values="`+strings.ReplaceAll(copied, `"`, `""`)+`"`)
	}
	flags = append(flags, values.Parameters...)
	for i, parameter := range values.FileParameters {
		copied, err := j.scratch.Write(fmt.Sprint("parameters/", i), parameter.Content)
		if err != nil {
			return nil, err
		}
		// Helm would take a backslash of Windows for an escape.
		flags = append(flags, "--set-file="+parameter.Name+"="+escapeCommas(strings.ReplaceAll(copied, `\`, "/")))
	}
	return flags, nil
}

// escapeCommas keeps Helm from splitting a value, unless it is a {list}.
func escapeCommas(value string) string {
	if strings.HasPrefix(value, "{") && strings.HasSuffix(value, "}") {
		return value
	}
	return strings.NewReplacer(`\,`, `\,`, ",", `\,`).Replace(value)
}

func (j *job) readFileParameter(name, reference string) ([]byte, error) {
	if strings.Contains(name, "=") {
		return nil, j.errorf("the name of a file parameter holds an =, with which it would name a file of its own")
	}
	file, err := j.resolveValuesFile(reference)
	if err != nil {
		return nil, err
	}
	return readWhole(file)
}

// valuesContents returns the values files and then the inline values, in rising precedence.
func (j *job) valuesContents() ([][]byte, error) {
	paths, err := j.valuesFiles()
	if err != nil {
		return nil, err
	}
	var contents [][]byte
	for _, path := range paths {
		file, err := path.Parse(j.Cache.Store)
		if err != nil {
			return nil, err
		}
		j.noteValues(file)
		j.addText(path)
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

func (j *job) resolveValuesFile(reference string) (filetree.Path, error) {
	if ref, rest := SplitBorrowed(reference); ref != "" {
		if lender := j.Lenders[ref]; !lender.IsZero() {
			return resolve(lender, path.Join(".", j.expand(rest)))
		}
	}
	reference = j.expand(reference)
	if parsed, err := url.Parse(reference); err == nil && parsed.Scheme != "" {
		return j.dir, j.errorf("a values file is a URL (%s:), and only files of the repository are read", parsed.Scheme)
	}
	if !strings.HasPrefix(reference, "/") {
		return resolve(j.dir, reference)
	}
	if j.RootPath != "" && j.options.Helm.IgnoreMissingValueFiles {
		const text = "%s is relative to the repository's root, which Argo CD did not send; give it relative to the chart"
		return j.dir, j.errorf(text, reference)
	}
	return j.fromRoot(reference)
}

// valuesFiles returns the real paths of helm.valueFiles.
func (j *job) valuesFiles() ([]filetree.Path, error) {
	var named []filetree.Path
	for _, reference := range j.options.Helm.ValueFiles {
		path, err := j.resolveValuesFile(reference)
		if err != nil {
			return nil, err
		}
		named = append(named, path)
	}
	var paths []filetree.Path
	for _, path := range named {
		matches, err := j.matchValuesFiles(path)
		if err != nil {
			return nil, err
		}
		for _, match := range matches {
			// A file that is also named by itself is read at that place.
			isNamedElsewhere := !match.Is(path) && slices.ContainsFunc(named, match.Is)
			if isNamedElsewhere {
				continue
			}
			if slices.ContainsFunc(paths, match.Is) && j.has(argoversion.ValuesGlobs) {
				continue
			}
			paths = append(paths, match)
		}
	}
	return paths, nil
}

// matchValuesFiles returns the file, what it matches as a glob, or nothing if it may be missing.
func (j *job) matchValuesFiles(file filetree.Path) ([]filetree.Path, error) {
	optional := j.options.Helm.IgnoreMissingValueFiles
	isGlob := strings.ContainsAny(file.From(j.dir), "*?[")
	// A plugin with no version also expands a glob that could only fail as a name.
	onlyAsGlob := j.Plugin != nil && !j.Plugin.Version.IsGiven() && !optional && !file.Exists()
	expandsGlobs := func() bool { return j.has(argoversion.ValuesGlobs) || onlyAsGlob }
	if isGlob && expandsGlobs() {
		matches, err := file.Glob()
		if err == nil && len(matches) == 0 && !optional {
			err = &manifest.Error{File: file.String(), Message: "this glob of values files matches none"}
		}
		return matches, err
	}
	if file.Exists() || !optional {
		return []filetree.Path{file}, nil
	}
	if isGlob && j.Plugin != nil {
		const text = "the values file %s is read as a name, and is missing; the parameter argocd-version %s makes it a glob"
		j.Warnings = append(j.Warnings, j.errorf(text, file, argoversion.ValuesGlobs.Since()).Error())
	}
	return nil, nil
}
