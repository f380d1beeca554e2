//go:build renderers

package render_test

import (
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os/exec"
	"path/filepath"
	"testing"

	. "github.com/vks-cmp/vks-cmp/internal/testkit"
)

const (
	enableHelm   = "--enable-helm"
	noRestrictor = "--load-restrictor LoadRestrictionsNone"
)

func kustomized(fields string) Files {
	return Files{"src/kustomization.yaml": fields, "src/a.yaml": named("a")}
}

func TestBuildOptionsComeFromTheOperator(t *testing.T) {
	sibling := kustomized("resources: [../b.yaml]").With("b.yaml", named("b"))
	const refused = "an Application may not give the build option "
	checkAll(t, map[string]example{
		"from the Application": {files: sibling, application: noRestrictor, wantError: refused + "--load-restrictor"},
		"from the operator":    {files: sibling, operator: noRestrictor, want: "b"},
		"from both":            {files: sibling, operator: noRestrictor, application: noRestrictor, want: "b"},
		"a harmless one":       {files: kustomized("resources: [a.yaml]"), application: enableHelm, want: "a"},
		"plugins": {
			files:       sibling,
			application: "--enable-helm --enable-alpha-plugins --enable-exec",
			wantError:   refused + "--enable-alpha-plugins",
		},
		"another Helm":           {files: sibling, application: "--helm-command ./mine", wantError: refused + "--helm-command"},
		"an output file":         {files: sibling, application: "-o ../written", wantError: refused + "-o"},
		"a value after a switch": {files: sibling, application: "--enable-helm ../../outside", wantError: refused + "--enable-helm"},
	})
}

func TestKustomizeIsConfined(t *testing.T) {
	const leak = "../../outside/leak.yaml"
	examples := map[string]example{
		"a base outside":      {files: kustomized("resources: [../../outside]"), wantError: outward},
		"a key in upper case": {files: kustomized("Resources: [../../outside]"), wantError: outward},
		"a linked base":       {files: kustomized("resources: [base]").With("src/base", "-> ../../outside"), wantError: outward},
		"a component outside": {
			files:     kustomized("resources: [a.yaml]"),
			source:    "kustomize: {components: [../../outside]}",
			wantError: outward,
		},
		"a file address":       {files: kustomized("resources: ['file:///srv/fleet//base']"), wantError: outward},
		"a chart, not enabled": {files: kustomized("helmCharts: [{name: vks}]"), wantError: "needs the build option --enable-helm"},
		"a chart": {
			files:       chartIn("src/charts/vks", "b").With("src/kustomization.yaml", "helmCharts: [{name: vks}]"),
			application: enableHelm,
			want:        "b",
		},
		"a patched generator": {
			files:       kustomized("generators: [made]").With("src/made/kustomization.yaml", "namePrefix: x"),
			application: enableHelm,
			wantError:   "it makes plugin configurations with namePrefix",
		},
	}
	for name, fields := range map[string]string{
		"a resource":      "resources: [" + leak + "]",
		"a patch":         "patches: [{path: " + leak + "}]",
		"generated data":  "configMapGenerator: [{name: c, files: [key=" + leak + "]}]",
		"an env file":     "secretGenerator: [{name: c, envs: [" + leak + "]}]",
		"a plugin's file": `transformers: ["{apiVersion: builtin, kind: PatchTransformer, metadata: {name: p}, path: ` + leak + `}"]`,
	} {
		examples[name+" outside"] = example{files: kustomized(fields), operator: noRestrictor, wantError: outward}
	}
	for fields, wantError := range map[string]string{
		"helmGlobals: {configHome: home}\nhelmCharts: [{name: vks}]":         "configHome would make Helm load plugins",
		"helmGlobals: {chartHome: ../../outside}\nhelmCharts: [{name: vks}]": outward,
		"helmChartInflationGenerator: [{chartName: vks, helmHome: home}]":    "configHome would make Helm load plugins",
		"helmCharts: [{name: vks, releaseName: --post-renderer=./mine}]":     "releaseName starts with a dash",
		"helmCharts: [{name: ../../../outside}]":                             "the name of a chart",
		"helmCharts: [{name: vks, additionalValuesFiles: [" + leak + "]}]":   outward,
		`helmCharts: [{name: vks, nameTemplate: '{{ env "HOME" }}'}]`:        "reads the environment or the network",
		`generators: ["{apiVersion: builtin, kind: HelmChartInflationGenerator, metadata: {name: g}, ` +
			`name: vks, configHome: home}"]`: "configHome would make Helm load plugins",
	} {
		examples[fields] = example{files: kustomized(fields), application: enableHelm, wantError: wantError}
	}
	checkAll(t, examples)
}

func TestKustomizeIsWholeAndQuotesNothing(t *testing.T) {
	patch := func(text string) Files { return kustomized("resources: [a.yaml]\npatches:\n- " + text) }
	checkAll(t, map[string]example{
		"a missing separator": {files: kustomized("resources: [b.yaml]").With("src/b.yaml", named("b")+named("c")), wantError: "b.yaml:"},
		"an LFS pointer":      {files: kustomized("resources: [b.yaml]").With("src/b.yaml", lfsPointer), wantError: "Git LFS pointer"},
		"a missing resource":  {files: kustomized("resources: [b.yaml]"), wantError: "b.yaml does not exist"},
		"a nameless object": {
			files:     kustomized("resources: [b.yaml]").With("src/b.yaml", "{apiVersion: v1, kind: Note, word: "+secret+"}"),
			wantError: "name",
		},
		"a patch of no kind": {files: patch("patch: 'word: " + secret + "'"), wantError: "unable to parse SM or JSON patch"},
		"a broken patch":     {files: patch("patch: 'word: " + secret + ": b'"), wantError: "kustomize build"},
		"a patch of no object": {
			files:     patch("patch: '{apiVersion: v1, kind: Note, metadata: {name: n}, word: " + secret + "}'"),
			wantError: "Note",
		},
		"a failing operation": {
			files:     patch(`{target: {kind: Cluster}, patch: '[{"op": "replace", "path": "/a/b", "value": "` + secret + `"}]'}`),
			wantError: "/a/b",
		},
		"a broken literal": {files: kustomized("secretGenerator: [{name: s, literals: [" + secret + "]}]"), wantError: "invalid literal source"},
	})
}

// serveRepositories serves each set of files as the Git repository NAME.git, and returns the server's address.
func serveRepositories(t *testing.T, repositories func(address string) map[string]Files) string {
	git, err := exec.LookPath("git")
	Must(t, err)
	dir := t.TempDir()
	var backend http.Handler = &cgi.Handler{
		Path: git,
		Args: []string{"http-backend"},
		Env:  []string{"GIT_PROJECT_ROOT=" + dir, "GIT_HTTP_EXPORT_ALL=1"},
	}
	server := httptest.NewServer(backend)
	t.Cleanup(server.Close)
	for name, files := range repositories(server.URL) {
		tree := filepath.Join(dir, name+".git")
		WriteIn(t, tree, files)
		Git(t, "-C", tree, "init", "--quiet", "--initial-branch=main")
		Git(t, "-C", tree, "add", "--all")
		Git(t, "-C", tree, "commit", "--quiet", "--message=state")
	}
	return server.URL
}

func TestRemoteBasesAreHeldToTheSameRules(t *testing.T) {
	address := serveRepositories(t, func(address string) map[string]Files {
		return map[string]Files{
			"plain":   {"base/kustomization.yaml": "resources: [b.yaml]", "base/b.yaml": named("b")},
			"nested":  {"kustomization.yaml": "resources: ['" + address + "/plain.git//base']\nnamePrefix: n-"},
			"above":   {"kustomization.yaml": "resources: [../..]"},
			"home":    {"kustomization.yaml": "helmGlobals: {configHome: home}\nhelmCharts: [{name: vks}]"},
			"via":     {"kustomization.yaml": "resources: ['" + address + "/home.git']"},
			"doubled": {"kustomization.yaml": "resources: [b.yaml]", "b.yaml": named("b") + named("c")},
		}
	})
	remote := func(path string) Files { return kustomized("resources: ['" + address + path + "']") }
	checkAll(t, map[string]example{
		"a base":              {files: remote("/plain.git//base?ref=main"), want: "b"},
		"a base's base":       {files: remote("/nested.git"), want: "n-b"},
		"one that leads out":  {files: remote("/above.git"), wantError: outward},
		"a base's Helm home":  {files: remote("/via.git"), application: enableHelm, wantError: "configHome would make Helm load plugins"},
		"a missing separator": {files: remote("/doubled.git"), wantError: "b.yaml:"},
		"an unknown ref":      {files: remote("/plain.git//base?ref=absent&token=" + secret), wantError: "git fetch"},
	})
}

func TestAComponentWithoutAKustomization(t *testing.T) {
	files := kustomized("resources: [a.yaml]").With("src/empty/README.md", "Nothing yet.")
	const source = "kustomize: {components: [empty], ignoreMissingComponents: true}"
	checkAll(t, map[string]example{
		"fails on 3.5":      {files: files, source: source, version: "3.5", wantError: "kustomiz"},
		"is skipped on 3.6": {files: files, source: source, version: "3.6", want: "a"},
	})
}
