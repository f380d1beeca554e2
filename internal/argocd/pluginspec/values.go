package pluginspec

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/vks-cmp/vks-cmp/internal/argocd/argoversion"
	"github.com/vks-cmp/vks-cmp/internal/argocd/render"
	"github.com/vks-cmp/vks-cmp/internal/base/filetree"
	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
)

// Values are the parameters that were given, by name, spelled as on a command line.
type Values map[string][]string

// Text is a single value, or "".
func (v Values) Text(name string) string {
	if len(v[name]) == 0 {
		return ""
	}
	return v[name][len(v[name])-1]
}

// On reports whether a Switch is true.
func (v Values) On(name string) bool {
	on, _ := strconv.ParseBool(v.Text(name))
	return on
}

// Validate refuses an unknown name, and a value of the wrong form.
func (v Values) Validate() error {
	for _, name := range slices.Sorted(maps.Keys(v)) {
		parameter, known := find(func(p Parameter) bool { return p.Name == name })
		if !known {
			return fmt.Errorf("unknown parameter %q; `vks-cmp generate --help` lists them", name)
		}
		if _, err := parameter.decode(v[name]); err != nil {
			return fmt.Errorf("parameter %s: %w", name, err)
		}
	}
	return nil
}

// given is one entry of a source's plugin.parameters.
type given struct {
	Name   string            `json:"name"`
	String *string           `json:"string,omitempty"`
	Array  []string          `json:"array,omitempty"`
	Map    map[string]string `json:"map,omitempty"`
}

// FromEnvironment reads what Argo CD passes to a plugin. A parameter wins over an ARGOCD_ENV_ variable.
func FromEnvironment(environ []string) (Values, error) {
	variables := map[string]string{}
	var parameters []given
	for _, entry := range environ {
		name, value, _ := strings.Cut(entry, "=")
		if short, isOurs := strings.CutPrefix(name, "ARGOCD_ENV_"); isOurs {
			variables[short] = value
		} else if name == "ARGOCD_APP_PARAMETERS" && value != "" && json.Unmarshal([]byte(value), &parameters) != nil {
			return nil, errors.New("ARGOCD_APP_PARAMETERS is not a JSON list of parameters, each with a string, array or map")
		}
	}
	return collect(variables, parameters)
}

// FromPluginBlock reads what Argo CD would pass for a source. expand fills in Argo CD's variables, which it does for env alone.
func FromPluginBlock(source render.Source, expand func(string) string) (Values, error) {
	var block struct {
		Env        []struct{ Name, Value string }
		Parameters []given
	}
	if json.Unmarshal([]byte(manifest.Compact(source.Get(manifest.At("plugin")))), &block) != nil {
		return nil, errors.New(`the plugin's parameters and env take only text; quote values such as "true"`)
	}
	variables := map[string]string{}
	for _, variable := range block.Env {
		variables[variable.Name] = expand(variable.Value)
	}
	return collect(variables, block.Parameters)
}

// IsSealed reports whether a source names the plugin with that parameter. Parameters that cannot be read seal nothing.
func IsSealed(source render.Source) bool {
	values, _ := FromPluginBlock(source, strings.Clone)
	return source.UsesPlugin() && values.On(Seal)
}

func collect(variables map[string]string, parameters []given) (Values, error) {
	values := Values{}
	for _, name := range slices.Sorted(maps.Keys(variables)) {
		parameter, known := find(func(p Parameter) bool { return p.EnvName() == strings.ReplaceAll(name, "-", "_") })
		if !known {
			return nil, fmt.Errorf("unknown parameter ARGOCD_ENV_%s; each is a flag of `vks-cmp generate` in upper case", name)
		}
		if variables[name] != "" {
			values[parameter.Name] = parameter.split(variables[name])
		}
	}
	for _, entry := range parameters {
		parameter, known := find(func(p Parameter) bool { return p.Name == entry.Name })
		texts := entry.Array
		for _, key := range slices.Sorted(maps.Keys(entry.Map)) {
			texts = append(texts, key+"="+entry.Map[key])
		}
		if known && !parameter.Kind.Repeats() && len(texts) > 0 {
			return nil, fmt.Errorf("parameter %s takes a string, not an array or a map", entry.Name)
		}
		if entry.String != nil && *entry.String != "" {
			texts = append(texts, parameter.split(*entry.String)...)
		}
		if len(texts) > 0 || !known {
			values[entry.Name] = texts
		}
	}
	return values, values.Validate()
}

// split reads several values from one string: a JSON list of strings, or text with commas.
func (p Parameter) split(text string) []string {
	var several []string
	switch {
	case !p.Kind.Repeats() || strings.HasPrefix(text, "{"):
		return []string{text}
	case json.Unmarshal([]byte(text), &several) == nil:
		return several
	}
	return strings.Split(text, ",")
}

// SnapshotFile is the file that the snapshot parameter names, or the zero Path. As a
// plugin parameter it is relative to the source's directory, and cannot leave the repository.
func (v Values) SnapshotFile(dir filetree.Path) (file filetree.Path, err error) {
	given := v.Text(Snapshot)
	if given == "" {
		return file, nil
	}
	if path.IsAbs(given) {
		return file, fmt.Errorf("parameter %s: %s leads out of the repository; give a path relative to the source's", Snapshot, given)
	}
	if file = dir.Join(given); file.Err() != nil {
		return file, fmt.Errorf("parameter %s: %w", Snapshot, file.Err())
	}
	return file, nil
}

// Request is what the values ask of the renderer, as the plugin's parameters.
// base says where the source is, and gives its repoURL and path.
func (v Values) Request(base render.Request) (request render.Request, err error) {
	request = base
	if request.Source, err = v.Source(base.Source); err != nil {
		return request, err
	}
	request.Plugin = &render.Plugin{SkipMarked: v.On(SkipMarked), BuildOptions: v.Text(BuildOptions)}
	request.Plugin.Version, err = argoversion.Parse(v.Text(ArgoVersion))
	return request, err
}
