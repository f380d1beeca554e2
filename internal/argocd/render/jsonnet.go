package render

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/go-jsonnet"

	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
)

func (j *job) evaluateJsonnet(ctx context.Context, path string) ([]*manifest.Object, error) {
	vm, err := j.newJsonnetVM()
	if err != nil {
		return nil, err
	}
	type evaluation struct {
		output string
		err    error
	}
	// The interpreter cannot be interrupted, so it is left behind.
	done := make(chan evaluation, 1)
	go func() {
		output, err := vm.EvaluateFile(path)
		done <- evaluation{output, err}
	}()
	ctx, cancel := context.WithTimeout(ctx, timeLimit())
	defer cancel()
	name := j.repo.display(path)
	select {
	case <-ctx.Done():
		return nil, &manifest.Error{File: name, Message: fmt.Sprintf("Jsonnet did not end within the limit of %s", timeLimit())}
	case result := <-done:
		if result.err != nil {
			return nil, &manifest.Error{File: name, Message: "Jsonnet: " + j.summarize(jsonnetCause(result.err.Error()))}
		}
		return jsonnetObjects(name, result.output)
	}
}

// jsonnetCause keeps an error's first line and its first place, and drops the source text that follows.
func jsonnetCause(message string) string {
	cause, trace, _ := strings.Cut(message, "\n")
	for line := range strings.Lines(trace) {
		if place, _, isFrame := strings.Cut(strings.TrimPrefix(line, "\t"), "\t"); isFrame && filepath.IsAbs(place) {
			return "at " + place + ": " + strings.TrimPrefix(cause, "RUNTIME ERROR: ")
		}
	}
	return strings.TrimPrefix(cause, "RUNTIME ERROR: ")
}

// jsonnetObjects reads one object, or a list of them.
func jsonnetObjects(name, output string) ([]*manifest.Object, error) {
	var items []json.RawMessage
	if json.Unmarshal([]byte(output), &items) != nil {
		items = []json.RawMessage{[]byte(output)}
	}
	var objects []*manifest.Object
	for _, item := range items {
		found, err := parseOutput("Jsonnet", name, string(item))
		if err != nil {
			return nil, err
		}
		objects = append(objects, found...)
	}
	return objects, nil
}

func (j *job) newJsonnetVM() (*jsonnet.VM, error) {
	options := j.options.Directory.Jsonnet
	vm := jsonnet.MakeVM()
	vm.SetTraceOut(io.Discard)
	bind := func(variables []jsonnetVariable, asText, asCode func(name, value string)) {
		for _, variable := range variables {
			if variable.Code {
				asCode(variable.Name, j.expand(variable.Value))
			} else {
				asText(variable.Name, j.expand(variable.Value))
			}
		}
	}
	bind(options.TLAs, vm.TLAVar, vm.TLACode)
	bind(options.ExtVars, vm.ExtVar, vm.ExtCode)
	libraries := []string{j.repo.dir}
	for _, library := range options.Libs {
		dir, err := j.fromRoot(library)
		if err != nil {
			return nil, err
		}
		libraries = append(libraries, dir)
	}
	// The last library is searched first.
	slices.Reverse(libraries)
	// A copy, since the interpreter may outlive the job.
	repo := *j.repo
	repo.reached = nil
	vm.Importer(&importer{repo: &repo, libraries: libraries, contents: map[string]jsonnet.Contents{}})
	return vm, nil
}

// importer is Jsonnet's file importer, confined to the repository.
type importer struct {
	repo      *repository
	libraries []string
	contents  map[string]jsonnet.Contents
}

func (i *importer) Import(from, reference string) (jsonnet.Contents, string, error) {
	if from == "" && filepath.IsAbs(reference) {
		// The file to evaluate, or an import in a variable's code.
		return i.open(reference)
	}
	if filepath.IsAbs(reference) {
		return jsonnet.Contents{}, "", leadsOut(reference)
	}
	dirs := i.libraries
	if filepath.IsAbs(from) {
		dirs = append([]string{filepath.Dir(from)}, dirs...)
	}
	var refusal error
	for _, dir := range dirs {
		path := filepath.Join(dir, reference)
		if _, err := i.repo.resolve(dir, reference); err != nil {
			refusal = err
		} else if exists(path) {
			return i.open(path)
		}
	}
	if refusal == nil {
		refusal = fmt.Errorf("the import %s is not beside the file, or in a library", reference)
	}
	return jsonnet.Contents{}, "", refusal
}

func (i *importer) open(path string) (jsonnet.Contents, string, error) {
	if contents, known := i.contents[path]; known {
		return contents, path, nil
	}
	if _, err := i.repo.confine(path); err != nil {
		return jsonnet.Contents{}, "", err
	}
	data, err := i.repo.readRegular(path)
	if err != nil {
		return jsonnet.Contents{}, "", err
	}
	i.contents[path] = jsonnet.MakeContentsRaw(data)
	return i.contents[path], path, nil
}
