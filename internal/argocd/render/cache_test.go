//go:build renderers

package render_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/vks-cmp/vks-cmp/internal/base/diskcache"
	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	. "github.com/vks-cmp/vks-cmp/internal/testkit"
)

const chartOfCache = "{apiVersion: v2, name: a, version: 1.0.0}\n"

func TestWhatCannotBeRepeatedIsNotKept(t *testing.T) {
	chart := func(name string) Files {
		return Files{"src/Chart.yaml": chartOfCache, "src/templates/c.yaml": named(name)}
	}
	overlay := Files{"src/kustomization.yaml": "resources: [c.yaml]\n", "src/c.yaml": Cluster}
	Table(t, map[string]func(*testing.T) (e example, isKept bool){
		"a kustomization": func(*testing.T) (example, bool) { return example{files: overlay}, true },
		"a chart":         func(*testing.T) (example, bool) { return example{files: chart("a")}, true },
		"chance":          func(*testing.T) (example, bool) { return example{files: chart("a{{ randNumeric 5 }}")}, false },
		"the time":        func(*testing.T) (example, bool) { return example{files: chart("a{{ now | unixEpoch }}")}, false },
		"plugins": func(*testing.T) (example, bool) {
			return example{files: overlay, operator: "--enable-alpha-plugins"}, false
		},
		"a remote base": func(t *testing.T) (example, bool) {
			address := serveRepositories(t, func(string) map[string]Files { return map[string]Files{"base": overlay} })
			return example{files: kustomized("resources: ['" + address + "/base.git//src']")}, false
		},
	}, func(t *testing.T, prepare func(*testing.T) (example, bool)) {
		e, isKept := prepare(t)
		dir := t.TempDir()
		e.outputs = diskcache.Open(dir, "test", 1<<20)
		_, err := e.render(t)
		Must(t, err)
		entries, err := os.ReadDir(dir)
		Must(t, err)
		Equal(t, len(entries) > 0, isKept)
	})
}

func TestAKeptOutputServesOnlyTheSameInputs(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	chart := Files{
		"src/Chart.yaml": chartOfCache, "src/values.yaml": "name: a\n", "other.yaml": "name: b\n",
		"src/templates/c.yaml": named(`{{ .Values.name }}{{ .Release.Name }}{{ .Capabilities.KubeVersion.Minor }}{{ .Files.Get "x" }}`),
	}
	overlay := kustomized("resources: [../base]\n").With("base/kustomization.yaml", "resources: [c.yaml]\n", "base/c.yaml", Cluster)
	examples := []example{
		{files: chart},
		{files: chart.With("src/values.yaml", "name: c\n")},
		{files: chart.With("src/x", "x")},
		{files: chart, source: "{helm: {valueFiles: [../other.yaml]}}"},
		{files: chart.With("other.yaml", "name: d\n"), source: "{helm: {valueFiles: [../other.yaml]}}"},
		{files: chart, source: "{helm: {values: 'name: e'}}"},
		{files: chart, source: "{helm: {parameters: [{name: name, value: f}]}}"},
		{files: chart, source: "{helm: {releaseName: g}}"},
		{files: chart, source: "{helm: {kubeVersion: 1.21.0}}"},
		{files: overlay},
		{files: overlay.With("base/c.yaml", named("h"))},
		{files: overlay, source: "{kustomize: {namePrefix: i}}"},
		{files: overlay, source: "{kustomize: {patches: [{target: {kind: Cluster}, patch: '- {op: remove, path: /spec}'}]}}"},
	}
	spell := func(e example) string {
		rendering, err := e.render(t)
		Must(t, err)
		return manifest.Compact(rendering.Objects[0].Content())
	}
	var wanted []string
	for _, e := range examples {
		wanted = append(wanted, spell(e))
	}
	expectSame := func() (entries []string) {
		for i, e := range examples {
			e.outputs = diskcache.Open(dir, "test", 1<<20)
			Equal(t, spell(e), wanted[i])
		}
		entries, err := filepath.Glob(dir + "/*")
		Must(t, err)
		Equal(t, len(entries), len(examples))
		return entries
	}
	expectSame()
	for _, entry := range expectSame() {
		Must(t, os.WriteFile(entry, []byte(Replace(t, Read(t, entry), "Cluster", "Clutter")), 0o600))
	}
	expectSame()
}
