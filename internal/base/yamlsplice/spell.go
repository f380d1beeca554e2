package yamlsplice

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	kyaml "sigs.k8s.io/kustomize/kyaml/yaml"
	goyaml "sigs.k8s.io/yaml/goyaml.v2"

	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
)

// style is how a document indents.
type style struct {
	// step is a mapping's indentation under its key, and dashStep a sequence's.
	step, dashStep int
	// jsonStep is one level of a JSON file.
	jsonStep string
	json     bool
}

func (e *editor) learnStyle(root *kyaml.Node) {
	e.style = style{dashStep: -1, jsonStep: "  ", json: e.file.JSON}
	var visit func(node *kyaml.Node)
	visit = func(node *kyaml.Node) {
		for i, inner := range node.Content {
			if node.Kind == kyaml.MappingNode && i%2 == 1 && !isFlow(inner) && len(inner.Content) > 0 {
				depth := e.column(e.content(inner)) - (node.Content[i-1].Column - 1)
				if inner.Kind == kyaml.MappingNode && e.step <= 0 {
					e.step = depth
				} else if inner.Kind == kyaml.SequenceNode && e.dashStep < 0 {
					e.dashStep = depth
				}
			}
			visit(inner)
		}
	}
	visit(root)
	if e.step <= 0 {
		e.step = 2
	}
	if e.dashStep < 0 {
		e.dashStep = e.step
	}
	if isFlow(root) && len(root.Content) > 0 {
		e.jsonStep = cmp.Or(e.indentation(e.start(root.Content[0])), e.jsonStep)
	}
}

// Snippet spells a mapping as block YAML, for a user to paste.
func Snippet(value manifest.Value) string {
	if items, isList := value.([]any); isList {
		return strings.TrimPrefix(style{step: 2}.blockValue(items, 0), "\n") + "\n"
	}
	return style{step: 2, dashStep: 2}.blockMapping(value, 0) + "\n"
}

// leadingKeys go first in new text, in the order that people write them.
var leadingKeys = []string{"apiVersion", "group", "kind", "name", "namespace", "metadata"}

func orderedKeys(mapping manifest.Value) []string {
	keys := manifest.Keys(mapping)
	rank := func(key string) int {
		return (slices.Index(leadingKeys, key) + len(leadingKeys) + 1) % (len(leadingKeys) + 1)
	}
	slices.SortStableFunc(keys, func(a, b string) int { return rank(a) - rank(b) })
	return keys
}

// blockMapping spells a mapping whose first key the caller has already indented.
func (s style) blockMapping(mapping manifest.Value, indent int) string {
	fields, _ := mapping.(map[string]any)
	var entries []string
	for _, key := range orderedKeys(fields) {
		entries = append(entries, s.scalar(key, 0, false)+":"+s.blockValue(fields[key], indent))
	}
	return strings.Join(entries, "\n"+strings.Repeat(" ", indent))
}

// blockValue spells what follows the colon of a key at indent.
func (s style) blockValue(value manifest.Value, indent int) string {
	switch typed := value.(type) {
	case map[string]any:
		if len(typed) > 0 {
			return "\n" + strings.Repeat(" ", indent+s.step) + s.blockMapping(typed, indent+s.step)
		}
	case []any:
		var out strings.Builder
		for _, item := range typed {
			out.WriteString("\n" + strings.Repeat(" ", indent+s.dashStep) + s.blockItem(item, indent+s.dashStep, 2, 0))
		}
		if len(typed) > 0 {
			return out.String()
		}
	case string:
		if literalText.MatchString(typed) {
			pad := "\n" + strings.Repeat(" ", indent+s.step)
			return " |" + pad + strings.ReplaceAll(strings.TrimSuffix(typed, "\n"), "\n", pad)
		}
		return " " + s.scalar(typed, 0, false)
	}
	return " " + manifest.Compact(value)
}

// literalText is text that a | block spells exactly.
var literalText = regexp.MustCompile(`^[!-~][ -~]*\n([ -~]*[!-~]\n)*$`)

// blockItem spells a dash at indent and its item, gap columns further right.
func (s style) blockItem(item manifest.Value, indent, gap int, quoting kyaml.Style) string {
	dash := "-" + strings.Repeat(" ", gap-1)
	if fields, _ := item.(map[string]any); len(fields) > 0 {
		return dash + s.blockMapping(fields, indent+gap)
	}
	if text, isText := item.(string); isText {
		return dash + s.scalar(text, quoting, false)
	}
	return dash + s.flowValue(item, "", false, 0)
}

func (s style) flowValue(value manifest.Value, indent string, multiline bool, quoting kyaml.Style) string {
	opening, closing, separator, inner := "", "", ", ", indent
	if multiline {
		inner += s.jsonStep
		opening, closing, separator = "\n"+inner, "\n"+indent, ",\n"+inner
	}
	switch typed := value.(type) {
	case map[string]any:
		if len(typed) > 0 {
			return "{" + opening + s.flowEntries(typed, inner, multiline) + closing + "}"
		}
	case []any:
		items := make([]string, len(typed))
		for i, item := range typed {
			items[i] = s.flowValue(item, inner, multiline, 0)
		}
		if len(typed) > 0 {
			return "[" + opening + strings.Join(items, separator) + closing + "]"
		}
	case string:
		return s.scalar(typed, quoting, true)
	}
	return manifest.Compact(value)
}

func (s style) flowEntries(mapping manifest.Value, indent string, multiline bool) string {
	fields, _ := mapping.(map[string]any)
	var entries []string
	for _, key := range orderedKeys(fields) {
		entries = append(entries, s.scalar(key, 0, true)+": "+s.flowValue(fields[key], indent, multiline, 0))
	}
	if multiline {
		return strings.Join(entries, ",\n"+indent)
	}
	return strings.Join(entries, ", ")
}

// quotingOf is how a sequence quotes its last item, for new items to follow.
func quotingOf(sequence *kyaml.Node) kyaml.Style {
	return sequence.Content[len(sequence.Content)-1].Style
}

var plainText = regexp.MustCompile(`^([A-Za-z_/][\w./=+@,-]*( [\w./=+@,-]+)*|\d+([KMGT]i|%))$`)

// scalar spells text in the wanted quoting, or in the nearest that keeps it text.
func (s style) scalar(text string, quoting kyaml.Style, flow bool) string {
	splitsFlow := flow && strings.Contains(text, ",")
	switch {
	case s.json:
		return manifest.Compact(text)
	case quoting&kyaml.DoubleQuotedStyle != 0 || strings.ContainsFunc(text, func(r rune) bool { return !strconv.IsPrint(r) }):
		return strconv.Quote(text)
	case quoting&kyaml.SingleQuotedStyle == 0 && plainText.MatchString(text) && !splitsFlow:
		var read any
		if err := goyaml.Unmarshal([]byte(text), &read); err == nil && read == text {
			return text
		}
	}
	return "'" + strings.ReplaceAll(text, "'", "''") + "'"
}
