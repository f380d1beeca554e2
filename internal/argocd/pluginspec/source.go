package pluginspec

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/vks-cmp/vks-cmp/internal/argocd/argoversion"
	"github.com/vks-cmp/vks-cmp/internal/argocd/render"
	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/base/yamlsplice"
)

func (p Parameter) path() manifest.Path { return manifest.At(strings.Split(p.Field, ".")...) }

// Source returns base without its plugin block, and with the options that the values stand for.
func (v Values) Source(base render.Source) (render.Source, error) {
	source := base.Copy()
	source.Remove(manifest.At("plugin"))
	for _, parameter := range Table {
		if texts, set := v[parameter.Name]; set && parameter.Field != "" {
			value, err := parameter.decode(texts)
			if err != nil {
				return source, fmt.Errorf("parameter %s: %w", parameter.Name, err)
			}
			source.Set(parameter.path(), value)
		}
	}
	if unknown := source.UnknownFields(); len(unknown) > len(base.UnknownFields()) {
		return source, fmt.Errorf("a parameter sets %s, which Argo CD does not know", strings.Join(unknown, ", "))
	}
	return source, nil
}

// Own lists the given parameters that no option of a source can stand for.
func (v Values) Own() []string {
	var names []string
	for _, parameter := range Table {
		if _, set := v[parameter.Name]; set && parameter.Field == "" {
			names = append(names, parameter.Name)
		}
	}
	return names
}

// FromSource returns the parameters that stand for the options of a source's type block.
func FromSource(source render.Source) Values {
	values := Values{}
	for _, parameter := range Table {
		if parameter.Field == "" {
			continue
		}
		if value := source.Get(parameter.path()); !manifest.IsEmpty(value) && value != "" {
			values[parameter.Name] = parameter.encode(value)
		}
	}
	return values
}

// PluginBlock is the plugin block of a source that passes these values.
func (v Values) PluginBlock() manifest.Value {
	var parameters []given
	for _, parameter := range Table {
		texts, set := v[parameter.Name]
		entry := given{Name: parameter.Name}
		switch {
		case !set:
			continue
		case parameter.Kind == Pairs:
			entry.Map = map[string]string{}
			for _, pair := range texts {
				key, value, _ := strings.Cut(pair, "=")
				entry.Map[key] = value
			}
		case parameter.Kind.Repeats():
			entry.Array = texts
		default:
			entry.String = &texts[0]
		}
		parameters = append(parameters, entry)
	}
	var block manifest.Value
	_ = manifest.Convert(struct {
		Name       string  `json:"name"`
		Parameters []given `json:"parameters,omitempty"`
	}{render.PluginName, parameters}, &block)
	return block
}

// decode turns a parameter's texts into its option's value. Errors never repeat a text: it may be secret.
func (p Parameter) decode(texts []string) (manifest.Value, error) {
	if len(texts) == 0 {
		return nil, errors.New("has no value")
	}
	last := texts[len(texts)-1]
	switch p.Kind {
	case Text:
		if p.Name == ArgoVersion {
			_, err := argoversion.Parse(last)
			return last, err
		}
		return last, nil
	case Switch:
		on, err := strconv.ParseBool(last)
		if err != nil {
			return nil, fmt.Errorf("%q is not true or false", last)
		}
		return on, nil
	case Document:
		return parseMapping(last)
	}
	var items []any
	pairs := map[string]any{}
	for _, text := range texts {
		key, value, isPair := strings.Cut(text, "=")
		switch {
		case p.Kind == List:
			items = append(items, text)
		case p.Kind == Items && strings.HasPrefix(text, "{") && !strings.HasPrefix(text, "{{"):
			item, err := parseMapping(text)
			if err != nil {
				return nil, err
			}
			items = append(items, item)
		case !isPair:
			return nil, errors.New("takes name=value")
		case p.Kind == Pairs:
			pairs[key] = value
		default:
			items = append(items, map[string]any{"name": key, "value": value})
		}
	}
	if p.Kind == Pairs {
		return pairs, nil
	}
	return items, nil
}

func parseMapping(text string) (manifest.Value, error) {
	file, err := manifest.ParseTemplate("value", []byte(text))
	if err != nil {
		return nil, err
	}
	if len(file.Documents) != 1 || manifest.New(file.Documents[0].Value, "").Object == nil {
		return nil, errors.New("takes one YAML mapping")
	}
	return file.Documents[0].Value, nil
}

var plainName = regexp.MustCompile(`^[^={]+$`)

func (p Parameter) encode(value manifest.Value) []string {
	var texts []string
	switch typed := value.(type) {
	case map[string]any:
		if p.Kind == Document {
			return []string{yamlsplice.Snippet(typed)}
		}
		for _, key := range manifest.Keys(typed) {
			text, _ := manifest.Scalar(typed[key])
			texts = append(texts, key+"="+text)
		}
	case []any:
		for _, item := range typed {
			text, isScalar := manifest.Scalar(item)
			fields := manifest.New(item, "")
			name := fields.Text(manifest.At("name"))
			if assigned, isText := fields.Get(manifest.At("value")).(string); isText && len(fields.Object) == 2 &&
				plainName.MatchString(name) {
				text = name + "=" + assigned
			} else if !isScalar {
				text = manifest.Compact(item)
			}
			texts = append(texts, text)
		}
	default:
		text, _ := manifest.Scalar(value)
		texts = append(texts, text)
	}
	return texts
}
