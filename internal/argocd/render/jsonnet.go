package render

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/google/go-jsonnet"

	"github.com/vks-cmp/vks-cmp/internal/base/bounded"
	"github.com/vks-cmp/vks-cmp/internal/base/filetree"
	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/vks/redact"
)

// jsonnetMemoryMiB limits the evaluation of one file. docs/limits.md states it.
const jsonnetMemoryMiB = 1024

// jsonnetProgram is what another process needs to evaluate a file. It asks for each import.
type jsonnetProgram struct {
	// Name is the file's in its tree.
	Name          string
	TLAs, ExtVars []jsonnetVariable
}

// importQuestion asks for a file. From is "" for the program's own, and for an import in a variable's code.
type importQuestion struct{ From, Reference string }

type importAnswer struct {
	Name    string
	Content []byte
	// Refusal holds no value.
	Refusal string
}

type jsonnetResult struct {
	Output, Fault string
	// ImportFault is our own refusal of an import, which holds no value.
	ImportFault string
}

var jsonnetTask *bounded.Task[jsonnetProgram, jsonnetResult]

func init() { jsonnetTask = bounded.Define("Jsonnet", jsonnetProgram.evaluate) }

func (j *job) evaluateJsonnet(ctx context.Context, file filetree.Path) ([]*manifest.Object, error) {
	libraries, err := j.jsonnetLibraries()
	if err != nil {
		return nil, err
	}
	options := j.options.Directory.Jsonnet
	program := jsonnetProgram{Name: file.Name(), TLAs: j.expandEach(options.TLAs), ExtVars: j.expandEach(options.ExtVars)}
	name := file.String()
	result, err := j.evaluateOrRecall(ctx, program, func(question importQuestion) importAnswer {
		found, content, err := findImport(file, libraries, question)
		if err != nil {
			return importAnswer{Refusal: err.Error()}
		}
		return importAnswer{Name: found.Name(), Content: content}
	})
	if err != nil {
		return nil, &manifest.Error{File: name, Message: "Jsonnet " + err.Error()}
	}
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
		values, err := parseOutput("Jsonnet", name, string(item))
		if err != nil {
			return nil, err
		}
		for _, value := range values {
			objects = append(objects, manifest.New(value, name))
		}
	}
	return objects, nil
}

func (j *job) expandEach(variables []jsonnetVariable) []jsonnetVariable {
	variables = slices.Clone(variables)
	for i := range variables {
		variables[i].Value = j.expand(variables[i].Value)
	}
	return variables
}

// jsonnetLibraries are in the order in which they are searched.
func (j *job) jsonnetLibraries() ([]filetree.Path, error) {
	libraries := []filetree.Path{j.dir}
	for _, library := range j.options.Directory.Jsonnet.Libs {
		dir, err := j.fromRoot(library)
		if err != nil {
			return nil, err
		}
		// The last library is searched first.
		libraries = slices.Insert(libraries, 0, dir)
	}
	return libraries, nil
}

// findImport is Jsonnet's file importer, confined to the tree.
func findImport(program filetree.Path, libraries []filetree.Path, question importQuestion) (filetree.Path, []byte, error) {
	dirs := libraries
	switch {
	case question == importQuestion{Reference: program.Name()}:
		dirs = []filetree.Path{program.Root()}
	case question.From != "":
		dirs = append([]filetree.Path{program.Root().Join(question.From).Dir()}, dirs...)
	}
	refusal := fmt.Errorf("the import %s is not beside the file, or in a library", question.Reference)
	for _, dir := range dirs {
		if target, err := resolve(dir, question.Reference); err != nil {
			refusal = err
		} else if target.Exists() {
			content, err := readWhole(target)
			return dir.Join(question.Reference), content, err
		}
	}
	return program, nil, refusal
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
	files := &importer{contents: map[string]jsonnet.Contents{}, names: map[importQuestion]string{}}
	vm.Importer(files)
	var err error
	if result.Output, err = vm.EvaluateFile(p.Name); err != nil {
		result.Fault = err.Error()
	}
	if files.refusal != nil && strings.Contains(result.Fault, files.refusal.Error()) {
		result.ImportFault = files.refusal.Error()
	}
	return result
}

// importer asks the program that has started the worker.
type importer struct {
	names    map[importQuestion]string
	contents map[string]jsonnet.Contents
	// refusal is the last import's error.
	refusal error
}

func (i *importer) Import(from, reference string) (contents jsonnet.Contents, name string, err error) {
	question := importQuestion{from, reference}
	if name, isKnown := i.names[question]; isKnown {
		return i.contents[name], name, nil
	}
	answer, err := bounded.Ask[importAnswer](question)
	if err != nil || answer.Refusal != "" {
		i.refusal = cmp.Or(err, errors.New(answer.Refusal))
		return contents, "", i.refusal
	}
	// Jsonnet wants the very same Contents for each way to a file.
	if _, isKnown := i.contents[answer.Name]; !isKnown {
		i.contents[answer.Name] = jsonnet.MakeContentsRaw(answer.Content)
	}
	i.names[question] = answer.Name
	return i.contents[answer.Name], answer.Name, nil
}
