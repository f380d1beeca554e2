package render

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/google/go-jsonnet"

	"github.com/vks-cmp/vks-cmp/internal/base/bounded"
	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/vks/redact"
)

// jsonnetMemoryMiB limits the evaluation of one file. docs/limits.md states it.
const jsonnetMemoryMiB = 1024

// jsonnetProgram is all that another process needs to evaluate a file.
type jsonnetProgram struct {
	Path          string
	TLAs, ExtVars []jsonnetVariable
	// Libraries are in the order in which they are searched.
	Libraries []string
	// The rest is the repository, which no import may leave.
	Root, Dir, Name string
	Unbounded       bool
	Edits           map[string][]byte
}

type jsonnetResult struct {
	Output, Fault string
	// ImportFault is our own refusal of an import, which holds no value.
	ImportFault string
	// Imports are the files that it read.
	Imports []string
}

var jsonnetTask *bounded.Task[jsonnetProgram, jsonnetResult]

func init() { jsonnetTask = bounded.Define("Jsonnet", jsonnetProgram.evaluate) }

func (j *job) evaluateJsonnet(ctx context.Context, path string) ([]*manifest.Object, error) {
	program, err := j.jsonnetProgram(path)
	if err != nil {
		return nil, err
	}
	name := j.repo.display(path)
	result, err := jsonnetTask.Run(ctx, program, bounded.Limits{Time: bounded.ExecTimeout(), MemoryMiB: jsonnetMemoryMiB})
	if err != nil {
		return nil, &manifest.Error{File: name, Message: "Jsonnet " + err.Error()}
	}
	j.Imports = append(j.Imports, result.Imports...)
	// A file that comes anywhere may shadow an import.
	j.Footprint = append(j.Footprint, j.repo.root)
	if result.Fault != "" {
		return nil, &manifest.Error{File: name, Message: "Jsonnet: " + j.summarize(j.jsonnetCause(result))}
	}
	return jsonnetObjects(name, result.Output)
}

var (
	// jsonnetPlace is a file and a range in it.
	jsonnetPlace = regexp.MustCompile(`(?m)^\t?(\S[^\t\n]*?:(\d+:\d+(-\d+)?|\(\d+:\d+\)-\(\d+:\d+\)))`)
	// jsonnetOwnWords are the parts of the interpreter's messages that hold neither source text nor a value.
	jsonnetOwnWords = regexp.MustCompile(
		`Expected token \S+|Expected a comma before next [a-z ]+|Unexpected(: | end of file| type \w+(, expected \w+)?)|` +
			`Unterminated [Ss]tring|Unknown variable: \w+|Undefined external variable: \w+|Field does not exist: [\w-]+|` +
			`Missing argument: \w+|max stack frames exceeded|Division by zero|Duplicate field|(Object a|A)ssertion failed`,
	)
)

// jsonnetCause keeps an error's place, and its cause as far as that is known to hold no value. A message may
// repeat a literal, and `error` or `assert` may make one of any value.
func (j *job) jsonnetCause(result jsonnetResult) string {
	cause, _, _ := strings.Cut(strings.TrimPrefix(result.Fault, "RUNTIME ERROR: "), "\n")
	place := jsonnetPlace.FindStringSubmatch(strings.TrimPrefix(result.Fault, "RUNTIME ERROR: "+cause))
	switch {
	case result.ImportFault != "":
		cause = result.ImportFault
	case !j.Redact.ShowValues:
		cause = cmp.Or(jsonnetOwnWords.FindString(cause), "it fails with a message that may hold a value; "+redact.Hint)
	}
	if place == nil {
		return cause
	}
	return "at " + place[1] + ": " + strings.TrimSuffix(strings.TrimPrefix(cause, place[1]+" "), ": ")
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

func (j *job) jsonnetProgram(path string) (jsonnetProgram, error) {
	options := j.options.Directory.Jsonnet
	expanded := func(variables []jsonnetVariable) []jsonnetVariable {
		variables = slices.Clone(variables)
		for i := range variables {
			variables[i].Value = j.expand(variables[i].Value)
		}
		return variables
	}
	program := jsonnetProgram{
		Path:      path,
		TLAs:      expanded(options.TLAs),
		ExtVars:   expanded(options.ExtVars),
		Libraries: []string{j.repo.dir},
	}
	for _, library := range options.Libs {
		dir, err := j.fromRoot(library)
		if err != nil {
			return program, err
		}
		// The last library is searched first.
		program.Libraries = slices.Insert(program.Libraries, 0, dir)
	}
	program.Root, program.Dir, program.Name = j.repo.root, j.repo.dir, j.repo.name
	program.Unbounded, program.Edits = j.repo.unbounded, j.repo.edits
	return program, nil
}

// evaluate runs in a process of its own.
func (p jsonnetProgram) evaluate() (result jsonnetResult) {
	vm := jsonnet.MakeVM()
	vm.SetTraceOut(io.Discard)
	bind := func(variables []jsonnetVariable, asText, asCode func(name, value string)) {
		for _, variable := range variables {
			if variable.Code {
				asCode(variable.Name, variable.Value)
			} else {
				asText(variable.Name, variable.Value)
			}
		}
	}
	bind(p.TLAs, vm.TLAVar, vm.TLACode)
	bind(p.ExtVars, vm.ExtVar, vm.ExtCode)
	repo := &repository{root: p.Root, dir: p.Dir, name: p.Name, unbounded: p.Unbounded, edits: p.Edits}
	files := &importer{repo: repo, libraries: p.Libraries, contents: map[string]jsonnet.Contents{}}
	vm.Importer(files)
	var err error
	if result.Output, err = vm.EvaluateFile(p.Path); err != nil {
		result.Fault = err.Error()
	}
	if files.refusal != nil && strings.Contains(result.Fault, files.refusal.Error()) {
		result.ImportFault = files.refusal.Error()
	}
	result.Imports = slices.Sorted(maps.Keys(files.contents))
	return result
}

// importer is Jsonnet's file importer, confined to the repository.
type importer struct {
	repo      *repository
	libraries []string
	contents  map[string]jsonnet.Contents
	// refusal is the last import's error.
	refusal error
}

func (i *importer) Import(from, reference string) (contents jsonnet.Contents, path string, err error) {
	if contents, path, err = i.find(from, reference); err != nil {
		i.refusal = err
	}
	return contents, path, err
}

func (i *importer) find(from, reference string) (jsonnet.Contents, string, error) {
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
