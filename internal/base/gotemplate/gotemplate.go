// Package gotemplate runs users' Go templates within limits of time, memory and output.
package gotemplate

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"text/template"
	"text/template/parse"
	"time"

	"github.com/vks-cmp/vks-cmp/internal/base/bounded"
)

// The limits on one run of a template. docs/limits.md states them.
const (
	timeLimit      = 2 * time.Second
	memoryLimitMiB = 256
	outputLimitMiB = 4
)

// Engine runs templates with one set of functions. It is safe for concurrent use.
type Engine struct {
	binders   []Binder
	functions func() template.FuncMap
	task      *bounded.Task[job, result]
	// parsed maps a source to its *parsed.
	parsed sync.Map
}

// Binder gives the functions that need their own template. Those are never tame, so they run in a process that fills one at a time.
type Binder func(*template.Template) template.FuncMap

// NewEngine must be called from an init function, as bounded.Define must.
func NewEngine(name string, functions func() template.FuncMap, binders ...Binder) *Engine {
	e := &Engine{functions: sync.OnceValue(functions), binders: binders}
	e.task = bounded.Define(name, e.run)
	return e
}

type source struct {
	Text string
	// MissingKey is the value of text/template's option, or "".
	MissingKey string
}

type job struct {
	source
	// Data is JSON. As in Argo CD and Cluster API, its numbers become floats.
	Data json.RawMessage
}

type result struct {
	Output, Fault string
	IsTooLong     bool
}

type parsed struct {
	template *template.Template
	err      error
	// isTame is set where the template's cost is bound by its size and its data's, so that it needs no process of its own.
	// Starting that process would add half to the time of a command on a small fleet.
	isTame bool
	// limitErr keeps a template that has passed a limit from costing that again for each of its users.
	limitErr atomic.Pointer[bounded.UnfinishedError]
}

// Execute fills a template. The error of a run that did not end is a *bounded.UnfinishedError. No error repeats a value.
func (e *Engine) Execute(ctx context.Context, text, missingKey string, data map[string]any) (_ string, err error) {
	work := job{source: source{text, missingKey}}
	if work.Data, err = json.Marshal(data); err != nil {
		return "", err
	}
	p := e.parse(work.source)
	var done result
	switch {
	case p.limitErr.Load() != nil:
		return "", p.limitErr.Load()
	case p.err != nil || p.isTame:
		done = e.run(work)
	default:
		done, err = e.task.Run(ctx, work, bounded.Limits{Time: min(timeLimit, bounded.ExecTimeout()), MemoryMiB: memoryLimitMiB})
	}
	if done.IsTooLong {
		err = bounded.PastLimit(fmt.Sprintf("%d MiB of output", outputLimitMiB))
	}
	if unfinished := new(bounded.UnfinishedError); errors.As(err, &unfinished) && unfinished.IsPastLimit {
		p.limitErr.Store(unfinished)
	}
	if err == nil && done.Fault != "" {
		err = errors.New(done.Fault)
	}
	return done.Output, err
}

// Check reports a template that does not parse.
func (e *Engine) Check(text string) error {
	if err := e.parse(source{Text: text}).err; err != nil {
		return errors.New("does not parse" + plainCause(err))
	}
	return nil
}

func (e *Engine) parse(s source) *parsed {
	if known, found := e.parsed.Load(s); found {
		return known.(*parsed)
	}
	p := &parsed{}
	empty := template.New("").Funcs(e.functions()).Option("missingkey=" + cmp.Or(s.MissingKey, "default"))
	for _, bind := range e.binders {
		empty.Funcs(bind(empty))
	}
	p.template, p.err = empty.Parse(s.Text)
	const longestTame = 1000
	p.isTame = p.err == nil && len(s.Text) <= longestTame && p.template.Tree != nil && isTame(p.template.Root)
	known, _ := e.parsed.LoadOrStore(s, p)
	return known.(*parsed)
}

// tameFunctions return nothing much larger than one of their arguments.
var tameFunctions = []string{"and", "default", "eq", "index", "lower", "ne", "normalize", "not", "or", "trim", "upper"}

// isTame lists what cannot loop, recurse or multiply.
func isTame(node parse.Node) bool {
	areTame := func(nodes []parse.Node) bool {
		return !slices.ContainsFunc(nodes, func(inner parse.Node) bool { return !isTame(inner) })
	}
	switch node := node.(type) {
	case *parse.ListNode:
		return node == nil || areTame(node.Nodes)
	case *parse.ActionNode:
		return isTame(node.Pipe)
	case *parse.IfNode:
		return areTame([]parse.Node{node.Pipe, node.List, node.ElseList})
	case *parse.PipeNode:
		return !slices.ContainsFunc(node.Cmds, func(command *parse.CommandNode) bool { return !areTame(command.Args) })
	case *parse.IdentifierNode:
		return slices.Contains(tameFunctions, node.Ident)
	case *parse.TextNode, *parse.FieldNode, *parse.StringNode, *parse.NumberNode, *parse.BoolNode, *parse.DotNode:
		return true
	}
	return false
}

func (e *Engine) run(work job) result {
	p := e.parse(work.source)
	if p.err != nil {
		return result{Fault: "does not parse" + plainCause(p.err)}
	}
	var data map[string]any
	var out limitedText
	if err := cmp.Or(json.Unmarshal(work.Data, &data), p.template.Execute(&out, data)); err != nil {
		return result{Fault: "fails" + plainCause(err), IsTooLong: errors.Is(err, errTooLong)}
	}
	return result{Output: out.text.String()}
}

// knownCause matches the causes that text/template words without a value.
var knownCause = regexp.MustCompile(`function "\w+" not defined|map has no entry for key "[\w.-]+"|can't evaluate field \w+|` +
	`nil pointer evaluating \S+ \S+|unclosed action|unexpected EOF|unexpected \{\{\w+\}\}|undefined variable "\$\w*"|` +
	`error calling \w+|wrong (number of args for \w+|type for value)|invalid value`)

func plainCause(err error) string {
	if cause := knownCause.FindString(err.Error()); cause != "" {
		return ": " + cause
	}
	return ""
}

var errTooLong = errors.New("the output is too long")

type limitedText struct{ text strings.Builder }

func (l *limitedText) Write(data []byte) (int, error) {
	if l.text.Len()+len(data) > outputLimitMiB<<20 {
		return 0, errTooLong
	}
	return l.text.Write(data)
}
