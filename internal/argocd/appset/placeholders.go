package appset

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"text/template"

	"github.com/Masterminds/sprig/v3"
	"sigs.k8s.io/yaml"

	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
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
		parsed, _ = template.New("").Funcs(templateFunctions()).Parse(text)
		e.templates[text] = parsed
	}
	if parsed == nil {
		return "", false
	}
	// A key that a live generator may supply must not take the template's default.
	missingKey := "missingkey=error"
	if !result.isLive() {
		missingKey = "missingkey=" + cmp.Or(e.missingKey(), "default")
	}
	var out strings.Builder
	err := parsed.Option(missingKey).Execute(&out, map[string]any(result))
	return out.String(), err == nil && (!result.isLive() || !strings.Contains(out.String(), "<no value>"))
}

func (e *expansion) missingKey() string {
	for _, option := range slices.Backward(e.set.Texts(manifest.At("spec", "goTemplateOptions"))) {
		if value := strings.TrimPrefix(option, "missingkey="); value == "error" || value == "zero" {
			return value
		}
	}
	return ""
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
	functions["slugify"] = slugify
	functions["toYaml"] = func(value any) (string, error) {
		data, err := yaml.Marshal(value)
		return strings.TrimSuffix(string(data), "\n"), err
	}
	functions["fromYaml"] = func(text string) (fields map[string]any, err error) {
		err = yaml.Unmarshal([]byte(text), &fields)
		return fields, err
	}
	functions["fromYamlArray"] = func(text string) (items []any, err error) {
		err = yaml.Unmarshal([]byte(text), &items)
		return items, err
	}
	return functions
}

// slugify takes an optional length, then whether to cut between words, and last the name.
func slugify(args ...any) string {
	limit, cutsBetweenWords, name := 50, true, ""
	for _, arg := range args {
		switch typed := arg.(type) {
		case int:
			limit = typed
		case bool:
			cutsBetweenWords = typed
		case string:
			name = typed
		}
	}
	slug := strings.Join(strings.FieldsFunc(normalizedName(name), func(r rune) bool { return r == '-' || r == '.' }), "-")
	if limit <= 0 || len(slug) <= limit {
		return slug
	}
	if gap := strings.LastIndexByte(slug[:limit+1], '-'); cutsBetweenWords && gap >= 0 {
		return slug[:gap]
	}
	return slug[:limit]
}
