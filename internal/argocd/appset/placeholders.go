package appset

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"text/template"

	"github.com/Masterminds/sprig/v3"
	"sigs.k8s.io/yaml"

	"github.com/vks-cmp/vks-cmp/internal/argocd/argoversion"
	"github.com/vks-cmp/vks-cmp/internal/base/bounded"
	"github.com/vks-cmp/vks-cmp/internal/base/gotemplate"
	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
)

// fill renders each text of a value, keys too.
func (e *expansion) fill(value manifest.Value, result parameters) (filled manifest.Value, err error) {
	filled = mapTexts(value, func(text string) string {
		if err == nil {
			text, err = e.fillText(text, result)
		}
		return text
	})
	return filled, err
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

// fillText fills the placeholders that the parameters decide. It leaves those that wait for a live generator.
func (e *expansion) fillText(text string, result parameters) (string, error) {
	switch {
	// Argo CD renders nothing for a result without parameters.
	case !strings.Contains(text, "{{") || len(result) == 0:
		return text, nil
	case !e.goTemplate:
		return fillPlain(text, result), nil
	case result.isLive():
		return e.fillPartly(text, result)
	}
	filled, err := e.templates().Execute(e.ctx, text, e.missingKey(), result)
	if err != nil {
		return "", fmt.Errorf("a template %w", err)
	}
	return filled, nil
}

// fillPlain is the older syntax, in which a placeholder without a parameter stays as text.
func fillPlain(text string, result parameters) string {
	return manifest.Placeholder.ReplaceAllStringFunc(text, func(placeholder string) string {
		name := strings.TrimSpace(strings.TrimSuffix(strings.TrimPrefix(placeholder, "{{"), "}}"))
		if value, found := lookUp(map[string]any(result), name); found {
			return value
		}
		return placeholder
	})
}

// fillPartly fills a Go template whole if it can, and otherwise each placeholder that it can.
func (e *expansion) fillPartly(text string, result parameters) (string, error) {
	if err := e.templates().Check(text); err != nil {
		return "", fmt.Errorf("a template %w", err)
	}
	var unfinishedErr error
	try := func(part string) (filled string, isFilled bool) {
		// A key that a live generator may supply must not take the template's default.
		filled, err := e.templates().Execute(e.ctx, part, "error", result)
		if errors.As(err, new(*bounded.UnfinishedError)) {
			unfinishedErr = fmt.Errorf("a template %w", err)
		}
		return filled, err == nil && !strings.Contains(filled, noValue)
	}
	if filled, isFilled := try(text); isFilled || unfinishedErr != nil {
		return filled, unfinishedErr
	}
	filled := manifest.Placeholder.ReplaceAllStringFunc(text, func(placeholder string) string {
		if filled, isFilled := try(placeholder); isFilled && !manifest.ControlLine.MatchString(placeholder) {
			return filled
		}
		return placeholder
	})
	return filled, unfinishedErr
}

// noValue is what a Go template prints for a missing key.
const noValue = "<no value>"

var templatesWithoutTpl, templatesWithTpl *gotemplate.Engine

func init() {
	templatesWithoutTpl = gotemplate.NewEngine("ApplicationSet templates", templateFunctions)
	templatesWithTpl = gotemplate.NewEngine("ApplicationSet templates with tpl", templateFunctions, bindTpl)
}

func (e *expansion) templates() *gotemplate.Engine {
	if e.version.MayHave(argoversion.TemplateFunctionTpl) {
		return templatesWithTpl
	}
	return templatesWithoutTpl
}

// bindTpl gives a template the function that runs a text as a template, with the same options and definitions.
func bindTpl(outer *template.Template) template.FuncMap {
	const deepest = 3
	depth := 0
	return template.FuncMap{"tpl": func(text string, data any) (string, error) {
		depth++
		defer func() { depth-- }()
		if depth > deepest {
			return "", errors.New("tpl stands too deep in itself")
		}
		inner, err := outer.Clone()
		if err == nil {
			inner, err = inner.New("tpl").Parse(text)
		}
		var out strings.Builder
		if err == nil {
			err = inner.Execute(&out, data)
		}
		return strings.ReplaceAll(out.String(), noValue, ""), err
	}}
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
	functions := sprig.TxtFuncMap()
	// Argo CD takes these away too.
	delete(functions, "env")
	delete(functions, "expandenv")
	delete(functions, "getHostByName")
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
