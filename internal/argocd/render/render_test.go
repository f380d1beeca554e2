package render_test

import (
	"cmp"
	"path/filepath"
	"strings"
	"testing"

	"github.com/vks-cmp/vks-cmp/internal/argocd/argoversion"
	"github.com/vks-cmp/vks-cmp/internal/argocd/render"
	"github.com/vks-cmp/vks-cmp/internal/base/diskcache"
	"github.com/vks-cmp/vks-cmp/internal/base/filetree"
	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	. "github.com/vks-cmp/vks-cmp/internal/testkit"
)

// secret stands in files and values that no output may show.
const secret = "hunter2-hunter2"

// example is a repository whose source is src, and either the names of its objects or a part of its error.
type example struct {
	files Files
	// source is the source's options as YAML.
	source, version string
	// operator and application are build options from each.
	operator, application string
	want, wantError       string
	outputs               *diskcache.Store
}

func named(name string) string { return strings.Replace(Cluster, "payments", name, 1) }

func (e example) render(t *testing.T) (*render.Rendering, error) {
	t.Helper()
	root := RepoAt(t,
		e.files.With("../outside/leak.yaml", named(secret), "../outside/kustomization.yaml", "resources: [leak.yaml]", ".git/config", secret),
	)
	version, err := argoversion.Parse(e.version)
	Must(t, err)
	options := strings.ReplaceAll(cmp.Or(e.source, "{}"), "$PARENT", filepath.Dir(root))
	request := render.Request{
		Dir: filetree.RootAt(root).Join("src"), Source: render.Source{Object: manifest.New(Value(t, options), "")},
		Environment: render.Environment{AppName: "fleet", Project: "team"},
		Settings:    render.Settings{Version: version, BuildOptions: e.operator, Outputs: e.outputs},
	}
	request.Source.Set(manifest.At("path"), "src")
	if e.application != "" {
		request.Plugin = &render.Plugin{BuildOptions: e.application}
	}
	return render.Render(t.Context(), request)
}

func (e example) check(t *testing.T) {
	t.Helper()
	rendering, err := e.render(t)
	if e.wantError != "" {
		Fails(t, err, e.wantError)
		Lacks(t, err.Error(), secret)
		return
	}
	Must(t, err)
	var names []string
	for _, o := range rendering.Objects {
		names = append(names, o.GetName())
	}
	Equal(t, strings.Join(names, " "), e.want)
}

func checkAll(t *testing.T, examples map[string]example) {
	Table(t, examples, func(t *testing.T, e example) { e.check(t) })
}

const (
	outward    = "leads out of the repository"
	lfsPointer = "version https://git-lfs.github.com/spec/v1\n" +
		"oid sha256:4d7a214614ab2935c943f9e0ff69d22eadbb8f32b1258daaa5e2ca24d17e2393\nsize 12\n"
)

func TestDirectories(t *testing.T) {
	one := Files{"src/a.yaml": named("a")}
	marked := one.With("src/b.yaml", "# +argocd:skip-file-rendering\n"+named("b"))
	const recurse = "directory: {recurse: true}"
	checkAll(t, map[string]example{
		"the top only": {files: one.With("src/sub/b.yaml", named("b"), "src/c.txt", named("c")), want: "a"},
		"recurse and exclude": {
			files:  one.With("src/sub/b.yaml", named("b"), "src/old/c.yaml", named("c")),
			source: "directory: {recurse: true, exclude: 'old/*'}",
			want:   "a b",
		},
		"any extension on 3.6": {
			files: one.With("src/b.txt", named("b")), source: "directory: {disableExtensionFilter: true}", version: "3.6", want: "a b",
		},
		"a marked file on 3.0":     {files: marked, version: "3.0", want: "a b"},
		"a marked file on 3.1":     {files: marked, version: "3.1", want: "a"},
		"an override file":         {files: one.With("src/sub/b.yaml", named("b"), "src/.argocd-source-fleet.yaml", recurse), want: "a b"},
		"a link inside":            {files: Files{"src/a.yaml": "-> ../a.yaml", "a.yaml": named("a")}, want: "a"},
		"a link outside":           {files: one.With("src/b.yaml", "-> ../../outside/leak.yaml"), wantError: outward},
		"a link into .git":         {files: one.With("src/b.yaml", "-> ../.git/config"), wantError: ".git"},
		"an override file outside": {files: one.With("src/.argocd-source.yaml", "-> ../../outside/leak.yaml"), wantError: outward},
		"a link to nothing":        {files: one.With("src/b.yaml", "-> absent"), wantError: "a symlink to nothing"},
		"a linked directory": {
			files:     one.With("src/more", "-> ../more", "more/b.yaml", named("b")),
			source:    recurse,
			wantError: "a symlinked directory that holds Cluster prod/b",
		},
		"a linked directory, rendered": {files: one.With("src/again", "-> sub", "src/sub/b.yaml", named("b")), source: recurse, want: "a b"},
		"a loop of links":              {files: one.With("src/loop", "-> ."), source: recurse, want: "a"},
		"a linked source":              {files: Files{"src": "-> real", "real/a.yaml": named("a")}, wantError: "the source's path is a symlink"},
		"an LFS pointer":               {files: one.With("src/b.yaml", lfsPointer), wantError: "Git LFS pointer"},
		"an invalid glob":              {files: one, source: "directory: {include: '{a'}", wantError: "is not a valid glob"},
		"JSON that is no object":       {files: one.With("src/b.json", `{"a": 1}`), wantError: "b.json:1: Argo CD takes a .json file only"},
		"two types":                    {files: one, source: "{directory: {recurse: true}, helm: {skipCrds: true}}", wantError: "several types"},
		"a mistyped option": {
			files:     one,
			source:    "directory: {recurse: " + secret + "}",
			wantError: "directory.recurse has the wrong type",
		},
	})
}

func TestJsonnet(t *testing.T) {
	program := func(name string) Files {
		return Files{"src/main.jsonnet": "{apiVersion: 'v1', kind: 'ConfigMap', metadata: {name: " + name + "}}"}
	}
	const project = "directory: {jsonnet: {extVars: [{name: p, value: in-$ARGOCD_APP_PROJECT_NAME}]}}"
	checkAll(t, map[string]example{
		"the last library wins": {
			files:  program("import 'n'").With("a/n", "'a'", "b/n", "'b'"),
			source: "directory: {jsonnet: {libs: [a, b]}}",
			want:   "b",
		},
		"the project on 2.14":      {files: program("std.extVar('p')"), source: project, version: "2.14", want: "in-"},
		"the project on 3.0":       {files: program("std.extVar('p')"), source: project, version: "3.0", want: "in-team"},
		"an import from above":     {files: program("importstr '../../outside/leak.yaml'"), wantError: outward},
		"an import through a link": {files: program("importstr 'n'").With("src/n", "-> ../../outside/leak.yaml"), wantError: outward},
		"an import from .git":      {files: program("importstr '../.git/config'"), wantError: ".git"},
		"an import in a variable": {
			files:     program("std.extVar('p')"),
			source:    `directory: {jsonnet: {extVars: [{name: p, code: true, value: "importstr '$PARENT/outside/leak.yaml'"}]}}`,
			wantError: outward,
		},
		"a library outside":        {files: program("'a'"), source: "directory: {jsonnet: {libs: [../outside]}}", wantError: outward},
		"an error names its line":  {files: program("\nerror 'no name'"), wantError: "main.jsonnet:2:"},
		"an error shows no source": {files: program("'" + secret + "' +* 1"), wantError: "main.jsonnet:1:"},
		"an error shows no object": {files: program("error {password: '" + secret + "'}"), wantError: "Jsonnet"},
		"output that is no object": {files: Files{"src/main.jsonnet": "{a: '" + secret + "'}"}, wantError: "not a Kubernetes object"},
	})
}

func TestJsonnetThatNeverEnds(t *testing.T) {
	t.Setenv("ARGOCD_EXEC_TIMEOUT", "1ms")
	example{
		files:     Files{"src/main.jsonnet": "local f(n) = if n == 0 then 1 else f(n - 1) + f(n - 1); f(17)"},
		wantError: "did not end within the limit of 1ms",
	}.check(t)
}

func TestSplitBuildOptions(t *testing.T) {
	t.Parallel()
	allowed, restricted := render.SplitBuildOptions(
		"--enable-helm --load-restrictor LoadRestrictionsNone --reorder none --helm-command=x --enable-exec -o out",
	)
	Equal(t, allowed, "--enable-helm --reorder=none")
	Equal(t, restricted, "--load-restrictor=LoadRestrictionsNone --helm-command=x --enable-exec -o=out")
}

func TestATimeoutOfZeroIsNoLimit(t *testing.T) {
	t.Setenv("ARGOCD_EXEC_TIMEOUT", "0")
	const slow = "local f(n) = if n == 0 then 1 else f(n - 1) + f(n - 1); if f(10) > 0 then std.parseYaml(importstr 'a.txt')"
	example{files: Files{"src/main.jsonnet": slow, "src/a.txt": named("a")}, want: "a"}.check(t)
}
