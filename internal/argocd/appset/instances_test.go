package appset_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/vks-cmp/vks-cmp/internal/argocd"
	"github.com/vks-cmp/vks-cmp/internal/argocd/appset"
	"github.com/vks-cmp/vks-cmp/internal/argocd/argoversion"
	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	. "github.com/vks-cmp/vks-cmp/internal/testkit"
)

// inventory is a repository of one revision.
type inventory struct{}

var inventoryFiles = map[string]string{"sites/a/site.yaml": "name: a", "sites/_b/site.yaml": "name: b", "none.json": "[]"}

func (i inventory) At(string, string) (appset.Files, bool) { return i, true }

func (inventory) Parameter(string) string { return "" }

func (inventory) Destinations() ([]argocd.Destination, bool) {
	return []argocd.Destination{
		{Name: "East_1", Server: "https://east.example.com", Labels: map[string]string{"example.com/role": "supervisor"}},
		{Name: "web", Server: "https://web.example.com"},
	}, true
}

func (inventory) List() (appset.Listing, error) {
	return appset.Listing{
		Dirs:        []string{".hidden", "sites", "sites/_b", "sites/a", "teams", "teams/blue"},
		Files:       []string{"none.json", "sites/_b/site.yaml", "sites/a/site.yaml"},
		Unavailable: map[string]error{"teams/blue": errors.New("not fetched")},
	}, nil
}

func (inventory) Load(path string) (*manifest.File, error) {
	return manifest.Parse(path, []byte(inventoryFiles[path]))
}

func TestExpand(t *testing.T) {
	const byPath, byName = "{{ .path.basenameNormalized }}", "{{ .name }}"
	const endless = "{{ range until 99999 }}{{ range until 99999 }}{{ end }}{{ end }}"
	files := func(entries string) string { return "{git: {files: [" + entries + "]}}" }
	type example struct{ generator, name, version, want, fault string }
	Table(t, map[string]example{
		"directories":                    {"{git: {directories: [{path: sites/*}]}}", byPath, "", "b a", ""},
		"as they are typed":              {"{git: {directories: [{path: sites/*/}, {path: ./sites/*}]}}", byPath, "", "", ""},
		"a directory as a pathspec":      {files("{path: sites}"), byName, "", "b a", ""},
		"a range in a pathspec":          {files("{path: 'sites/[!_]*.yaml'}"), byName, "", "a", ""},
		"an excluded file":               {files("{path: sites}, {path: sites/a, exclude: true}"), byName, "3.1", "b", ""},
		"which 3.0 includes":             {files("{path: sites}, {path: sites/a, exclude: true}"), byName, "3.0", "b a", ""},
		"an empty list":                  {files("{path: none.json}"), "one", "3.2", "", ""},
		"which 3.1 takes for one":        {files("{path: none.json}"), "one", "3.1", "one", ""},
		"a name twice":                   {files("{path: sites}"), "one", "", "", "two of its Applications get the name one"},
		"a missing key":                  {files("{path: sites}"), "{{ .absent }}", "", "", "is not a valid name"},
		"an unknown function":            {files("{path: sites}"), "{{ env .name }}", "", "", `function "env" not defined`},
		"tpl":                            {files("{path: sites}"), `{{ tpl "x{{ .name }}{{ .absent }}" . }}`, "3.6", "xb xa", ""},
		"which 3.5 lacks":                {files("{path: sites}"), `{{ tpl .name . }}`, "3.5", "", `function "tpl" not defined`},
		"tpl in itself":                  {`{list: {elements: [{text: "{{ tpl .text . }}"}]}}`, "{{ tpl .text . }}", "", "", "calling tpl"},
		"an OCI generator is a live one": {"{oci: {repoURL: 'oci://example.com/fleet', files: [{path: sites}]}}", "one", "3.6", "one", ""},
		"every destination":              {"{clusters: {}}", "{{ .nameNormalized }}", "", "east-1 web in-cluster", ""},
		"those with a label": {
			generator: "{clusters: {selector: {matchLabels: {example.com/role: supervisor}}}}",
			name:      `{{ index .metadata.labels "example.com/role" }}`,
			want:      "supervisor",
		},
		"a submodule itself":        {"{git: {directories: [{path: teams/*}]}}", byPath, "", "blue", ""},
		"below that submodule":      {"{git: {directories: [{path: teams/*/*}]}}", byPath, "", "", "not fetched"},
		"a template without an end": {files("{path: sites}"), endless, "", "", "limit"},
	}, func(t *testing.T, test example) {
		const set = "{apiVersion: argoproj.io/v1alpha1, kind: ApplicationSet, metadata: {name: s}, " +
			"spec: {goTemplate: true, generators: [%s], template: {metadata: {name: '%s'}}}}"
		version, err := argoversion.Parse(test.version)
		Must(t, err)
		expansion, err := appset.Expand(t.Context(), Objects(t, fmt.Sprintf(set, test.generator, test.name))[0], inventory{}, version)
		if test.fault != "" {
			Fails(t, err, test.fault)
			return
		}
		Must(t, err)
		var names []string
		for _, instance := range expansion.Instances {
			if !instance.TemplateOnly {
				names = append(names, instance.GetName())
			}
		}
		Equal(t, strings.Join(names, " "), test.want)
	})
}

func TestTheApplicationThatATemplateGives(t *testing.T) {
	type example struct{ spec, field, want string }
	const list = "generators: [{list: {elements: [{name: a, dir: one}]}}]"
	const template = "template: {metadata: {name: '{{ .name }}'}, spec: {project: p, source: {path: '{{ .dir }}'}}}"
	Table(t, map[string]example{
		"a parameter":   {list, "spec source path", "one"},
		"the finalizer": {list, "metadata finalizers", "[resources-finalizer.argocd.argoproj.io]"},
		"or none":       {list + ", syncPolicy: {preserveResourcesOnDeletion: true}", "metadata finalizers", "null"},
		"a generator's own template": {
			"generators: [{list: {elements: [{name: a}], template: {spec: {source: {path: own}}}}}]", "spec source path", "own",
		},
		"a merge": {
			"generators: [{merge: {mergeKeys: [name], generators: [{list: {elements: [{name: a, dir: one}]}}, " +
				"{list: {elements: [{name: a, dir: two}]}}]}}]",
			"spec source path", "two",
		},
		"a patch":                 {list + ", templatePatch: 'spec: {source: {path: patched}}'", "spec source path", "patched"},
		"which keeps the project": {list + ", templatePatch: 'spec: {project: other}'", "spec project", "p"},
	}, func(t *testing.T, test example) {
		text := "{apiVersion: argoproj.io/v1alpha1, kind: ApplicationSet, metadata: {name: s}, spec: {goTemplate: true, %s, %s}}"
		expansion, err := appset.Expand(t.Context(), Objects(t, fmt.Sprintf(text, test.spec, template))[0], inventory{}, argoversion.Version{})
		Must(t, err)
		Equal(t, len(expansion.Instances), 1)
		Equal(t, expansion.Instances[0].Get(Path(test.field)), Value(t, test.want))
	})
}
