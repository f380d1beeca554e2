package workspace

import (
	"strconv"
	"strings"
	"text/template"

	"github.com/Masterminds/sprig/v3"

	"github.com/vks-cmp/vks-cmp/internal/manifest"
	"github.com/vks-cmp/vks-cmp/internal/yamledit"
)

func (e *expansion) fill(value manifest.Value, result parameters) manifest.Value {
	return mapTexts(value, func(text string) string { return e.fillText(text, result) })
}

func mapTexts(value manifest.Value, change func(string) string) manifest.Value {
	switch typed := value.(type) {
	case string:
		return change(typed)
	case []any:
		items := make([]any, len(typed))
		for i, item := range typed {
			items[i] = mapTexts(item, change)
		}
		return items
	case map[string]any:
		fields := make(map[string]any, len(typed))
		for key, inner := range typed {
			fields[change(key)] = mapTexts(inner, change)
		}
		return fields
	}
	return value
}

// fillText fills the placeholders that the parameters decide, and leaves the others.
func (e *expansion) fillText(text string, result parameters) string {
	if !strings.Contains(text, "{{") {
		return text
	}
	if filled, ok := e.execute(text, result); ok {
		return filled
	}
	return manifest.Placeholder.ReplaceAllStringFunc(text, func(placeholder string) string {
		if filled, ok := e.execute(placeholder, result); ok && !manifest.ControlLine.MatchString(placeholder) {
			return filled
		}
		return placeholder
	})
}

func (e *expansion) execute(text string, result parameters) (string, bool) {
	if !e.goTemplate {
		return lookUp(map[string]any(result), strings.TrimSpace(strings.TrimSuffix(strings.TrimPrefix(text, "{{"), "}}")))
	}
	parsed, known := e.templates[text]
	if !known {
		parsed, _ = template.New("").Funcs(templateFunctions()).Option("missingkey=error").Parse(text)
		e.templates[text] = parsed
	}
	var out strings.Builder
	ok := parsed != nil && parsed.Execute(&out, map[string]any(result)) == nil && !strings.Contains(out.String(), "<no value>")
	return out.String(), ok
}

// lookUp finds a {{dotted.name}} of the older template syntax, in which nested values are flattened.
func lookUp(value manifest.Value, name string) (string, bool) {
	fields, _ := value.(map[string]any)
	if items, isList := value.([]any); isList {
		fields = map[string]any{}
		for i, item := range items {
			fields[strconv.Itoa(i)] = item
		}
	}
	if text, ok := manifest.Scalar(fields[name]); ok {
		return text, true
	}
	if head, rest, nested := strings.Cut(name, "."); nested {
		return lookUp(fields[head], rest)
	}
	return "", false
}

func templateFunctions() template.FuncMap {
	functions := sprig.HermeticTxtFuncMap()
	functions["normalize"] = normalizedName
	functions["toYaml"] = func(value any) string {
		if _, isMapping := value.(map[string]any); isMapping {
			return strings.TrimSuffix(yamledit.Snippet(value), "\n")
		}
		return manifest.Compact(value)
	}
	return functions
}
