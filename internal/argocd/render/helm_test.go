//go:build renderers

package render_test

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"testing"

	"github.com/vks-cmp/vks-cmp/internal/argocd/render"
	"github.com/vks-cmp/vks-cmp/internal/base/filetree"
	. "github.com/vks-cmp/vks-cmp/internal/testkit"
)

const chartFile = "apiVersion: v2\nname: vks\nversion: 1.0.0\n"

// chartIn is a chart of one Cluster, with this template for its name.
func chartIn(dir, name string) Files {
	return Files{dir + "/Chart.yaml": chartFile, dir + "/values.yaml": "name: a\n", dir + "/templates/a.yaml": named(name)}
}

func packed(t *testing.T, files Files) string {
	var out bytes.Buffer
	compressed := gzip.NewWriter(&out)
	archive := tar.NewWriter(compressed)
	for name, content := range files {
		Must(t, archive.WriteHeader(&tar.Header{Name: name, Mode: 0o644, Size: int64(len(content))}))
		_, err := archive.Write([]byte(content))
		Must(t, err)
	}
	Must(t, errors.Join(archive.Close(), compressed.Close()))
	return out.String()
}

func TestHelmByVersion(t *testing.T) {
	chart := chartIn("src", "{{ .Values.name }}").With("src/env/1.yaml", "name: b", "src/env/2.yaml", "name: c")
	major := chartIn("src", "{{ substr 0 2 .Capabilities.HelmVersion.Version }}")
	const optionalGlob = "helm: {valueFiles: ['env/*.yaml'], ignoreMissingValueFiles: true}"
	checkAll(t, map[string]example{
		"a glob on 3.3":           {files: chart, source: optionalGlob, version: "3.3", want: "a"},
		"a glob on 3.4":           {files: chart, source: optionalGlob, version: "3.4", want: "c"},
		"a glob without a match":  {files: chart, source: "helm: {valueFiles: ['none/*']}", wantError: "this glob of values files matches none"},
		"Helm 3 on 3.4":           {files: major, version: "3.4", want: "v3"},
		"Helm 4 on 3.5":           {files: major, version: "3.5", want: "v4"},
		"a plugin keeps Helm 3":   {files: major, version: "3.5", application: " ", want: "v3"},
		"a plugin may ask for 4":  {files: major, source: "helm: {version: v4}", application: " ", want: "v4"},
		"Helm 4 before it exists": {files: major, source: "helm: {version: v4}", version: "3.4", wantError: "needs Argo CD 3.5"},
	})
}

func TestHelmIsConfined(t *testing.T) {
	chart := chartIn("src", "{{ .Values.name }}")
	const fileSchema = `{"$ref": "file:///schema.json"}`
	dependency := func(fields string) Files {
		return chart.With("src/Chart.yaml", chartFile+"dependencies: [{version: 1.0.0, "+fields+"}]")
	}
	checkAll(t, map[string]example{
		"a values file outside": {files: chart, source: "helm: {valueFiles: [../../outside/leak.yaml]}", wantError: outward},
		"a glob through a link": {
			files:     chart.With("env/a.yaml", "-> ../../outside/leak.yaml"),
			source:    "helm: {valueFiles: ['../env/*']}",
			wantError: outward,
		},
		"a values URL": {files: chart, source: "helm: {valueFiles: ['file://$PARENT/outside/leak.yaml']}", wantError: "a values file is a URL"},
		"a file parameter outside": {
			files:     chart,
			source:    "helm: {fileParameters: [{name: name, path: ../../outside/leak.yaml}]}",
			wantError: outward,
		},
		"a file parameter's name": {
			files:     chart,
			source:    "helm: {fileParameters: [{name: 'name=$PARENT/outside/leak.yaml,b', path: values.yaml}]}",
			wantError: "holds an =",
		},
		"a linked template":  {files: chart.With("src/templates/b.yaml", "-> ../../../outside/leak.yaml"), wantError: outward},
		"a linked directory": {files: chart.With("src/files", "-> ../../outside"), wantError: outward},
		"a release name from env": {
			files:     chart,
			source:    `helm: {releaseName: '{{ env "HOME" }}'}`,
			wantError: "reads the environment or the network",
		},
		"a dependency outside": {files: dependency("name: b, repository: 'file://../../outside'"), wantError: outward},
		"a dependency's name":  {files: dependency("name: ../b"), wantError: "the name of a dependency is a path"},
		"a schema that names a URL": {
			files: chart.With("src/values.schema.json", `{"$ref": "https://example.com/schema.json"}`), wantError: "a $ref names a file or a URL",
		},
		"a schema that names files": {files: chart.With("src/values.schema.json", fileSchema), wantError: "a $ref names a file"},
		"the same, packed": {
			files:     chart.With("src/charts/b.tgz", packed(t, Files{"b/values.schema.json": fileSchema})),
			wantError: "a $ref names a file",
		},
	})
}

func TestHelmIsWholeAndQuotesNothing(t *testing.T) {
	examples := map[string]example{}
	chart := chartIn("src", "a").With("src/values.yaml", "word: "+secret+"\n")
	for name, e := range map[string]example{
		"a missing separator": {
			files:     chart.With("src/templates/b.yaml", named("b")+named("c")),
			wantError: "in the output of helm for vks/templates/b.yaml",
		},
		"an LFS pointer":     {files: chart.With("src/values.yaml", lfsPointer), wantError: "Git LFS pointer"},
		"broken output":      {files: chart.With("src/templates/b.yaml", "a: {{ .Values.word }}: b\n"), wantError: "vks/templates/b.yaml"},
		"output of text":     {files: chart.With("src/templates/b.yaml", "{{ .Values.word }}\n"), wantError: "vks/templates/b.yaml"},
		"a nil value":        {files: chart.With("src/templates/b.yaml", "{{ .Values.a.b }}"), wantError: "templates/b.yaml:1"},
		"a required value":   {files: chart.With("src/templates/b.yaml", `{{ required "give a size" .Values.size }}`), wantError: "give a size"},
		"a failure's object": {files: chart.With("src/templates/b.yaml", `{{ fail (toJson .Values) }}`), wantError: "templates/b.yaml:1"},
		"a schema's pattern": {files: chart.With("src/values.schema.json", `{"properties": {"word": {"pattern": "^x$"}}}`), wantError: "word"},
		"broken values":      {files: chart, source: "helm: {values: 'a: " + secret + ": b'}", wantError: "mapping values are not allowed"},
	} {
		for _, e.version = range []string{"3.4", "3.5"} {
			examples[name+" on "+e.version] = e
		}
	}
	checkAll(t, examples)
}

func TestHelmLeavesTheRepositoryAsItWas(t *testing.T) {
	files := chartIn("src", "a").With("src/Chart.yaml", chartFile+"dependencies: [{name: sub, version: 1.0.0, repository: 'file://../sub'}]",
		"sub/Chart.yaml", Replace(t, chartFile, "vks", "sub"), "sub/templates/b.yaml", named("b"))
	Repo(t, files)
	rendering, err := render.Render(t.Context(), render.Request{Dir: filetree.Locate(In(t, "src")), Source: render.NewSource()})
	Must(t, err)
	Equal(t, len(rendering.Objects), 2)
	Equal(t, Tree(t), files)
}
