package e2e

import (
	"fmt"
	"math/rand/v2"
	"path"
	"strings"

	"sigs.k8s.io/yaml"
)

func clusterNamed(name string) string {
	d := newCluster(v1beta1)
	d.name = name
	return d.yaml()
}

func asJSON(text string) string {
	data, err := yaml.YAMLToJSON([]byte(text))
	if err != nil {
		panic(err)
	}
	return string(data)
}

// probe is an object whose data the source under test decides.
func probe(name, data string) string {
	return "apiVersion: example.com/v1\nkind: Probe\nmetadata:\n  name: " + name + "\ndata: " + data + "\n"
}

func listOf(objects ...string) string {
	for i := range objects {
		objects[i] = asJSON(objects[i])
	}
	return "apiVersion: v1\nkind: List\nitems: [" + strings.Join(objects, ", ") + "]\n"
}

const skipMarker = "# +argocd:skip-file-rendering\n"

func directorySources() []source {
	one := files{"a.yaml": clusterNamed("a")}
	tree := with(one, "b.yml", clusterNamed("b"), "c.json", asJSON(clusterNamed("c")), "d.txt", clusterNamed("d"), "e.YAML", clusterNamed("e"),
		"sub/f.yaml", clusterNamed("f"), "sub/deep/g.yaml", clusterNamed("g"), ".hidden/h.yaml", clusterNamed("h"), ".i.yaml", clusterNamed("i"))
	scalars := `{octal: 0755, switch: on, word: "on", big: 12345678901234567, float: 1.50, power: 1e3, day: 2026-01-02, nothing: ~, 7: key}`
	return []source{
		{name: "top directory", files: tree},
		{name: "recurse", files: tree, options: "directory: {recurse: true}"},
		{name: "include", files: tree, options: "directory: {recurse: true, include: '*.yaml'}"},
		{name: "include alternatives", files: tree, options: "directory: {recurse: true, include: '{a.yaml,sub/deep/*}'}"},
		{name: "exclude", files: tree, options: "directory: {recurse: true, exclude: 'sub/*'}"},
		{name: "include and exclude", files: tree, options: "directory: {include: '[a-c].*', exclude: '?.json'}"},
		{name: "skip marker", files: with(one, "b.yaml", skipMarker+clusterNamed("b"))},
		{name: "stream", files: files{"a.yaml": "---\n# nothing\n---\n" + clusterNamed("a") + "--- # next\n" + clusterNamed("b") + "---\n"}},
		{name: "list", files: files{"a.yaml": listOf(clusterNamed("a"), probe("p", "1"))}},
		{name: "scalars", files: with(one, "p.yaml", probe("p", scalars))},
		{name: "anchors", files: with(one, "p.yaml", probe("p", "{a: &x {b: 1}, c: *x, d: {<<: *x, e: 2}}"))},
		{name: "block without a final newline", files: with(one, "p.yaml", strings.TrimSuffix(probe("p", "|\n  text"), "\n"))},
		{name: "CRLF and a byte order mark", files: files{"a.yaml": "\ufeff" + strings.ReplaceAll(clusterNamed("a"), "\n", "\r\n")}},
		{name: "other files", files: with(one, "values.yaml", "size: 3\n", "empty.yaml", "", "notes.yaml", "# later\n")},
		{name: "symlinked file", files: files{"a.yaml": "-> ../elsewhere/a.yaml", "../elsewhere/a.yaml": clusterNamed("a")}},
		{
			name:    "a kustomization below",
			files:   with(one, "sub/kustomization.yaml", "resources: []\n"),
			options: "directory: {recurse: true, exclude: '*kustomization.yaml'}",
		},
	}
}

func jsonnetSources() []source {
	program := func(head, data string) files {
		text := fmt.Sprintf(
			"%s [%s, {apiVersion: 'example.com/v1', kind: 'Probe', metadata: {name: 'p'}, data: %s}]",
			head,
			asJSON(clusterNamed("a")),
			data,
		)
		return files{"main.jsonnet": text}
	}
	return []source{
		{name: "Jsonnet object", files: files{"main.jsonnet": asJSON(clusterNamed("a"))}},
		{
			name:  "Jsonnet library functions",
			files: program("", `[1 / 3, 1e21, std.md5('a'), std.format('%05.2f', 2), std.manifestYamlDoc({a: [1]}), std.parseYaml('a: 1')]`),
		},
		{name: "Jsonnet extVars", files: program("", "[std.extVar('a'), std.extVar('b')]"),
			options: "directory: {jsonnet: {extVars: [{name: a, value: $ARGOCD_APP_NAME=$$x}, {name: b, value: '{n: 1 + 1}', code: true}]}}"},
		{name: "Jsonnet tlas", files: program("function(a, b, c=3)", "[a, b, c]"),
			options: "directory: {jsonnet: {tlas: [{name: a, value: '1'}, {name: b, value: '1', code: true}]}}"},
		{name: "Jsonnet libs", files: with(program("", "[import 'x.libsonnet', import 'y.libsonnet', importstr 'note.txt']"),
			"../one/x.libsonnet", "1", "../two/x.libsonnet", "2", "../one/y.libsonnet", "import 'x.libsonnet'", "note.txt", "text"),
			options: "directory: {jsonnet: {libs: [one, two]}}"},
		{
			name:    "Jsonnet project variable",
			files:   program("", "std.extVar('a')"),
			options: "directory: {jsonnet: {extVars: [{name: a, value: in-$ARGOCD_APP_PROJECT_NAME}]}}",
		},
	}
}

const deployment = `apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  replicas: 1
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec: {containers: [{name: web, image: "web:1"}]}
`

func overlay() files {
	return files{
		"../base/kustomization.yaml": "resources: [a.yaml, web.yaml]\n",
		"../base/a.yaml":             clusterNamed("a"),
		"../base/web.yaml":           deployment,
		"kustomization.yaml":         "resources: [../base]\ncommonLabels: {team: one}\ncommonAnnotations: {owner: one}\n",
		"extra/kustomization.yaml":   "apiVersion: kustomize.config.k8s.io/v1alpha1\nkind: Component\nnameSuffix: -extra\n",
	}
}

func kustomizeSources() []source {
	sources := []source{
		{name: "kustomization", files: overlay()},
		{
			name:  "Kustomization without an extension",
			files: files{"Kustomization": "resources: [a.yaml]\nconfigMapGenerator: [{name: c, literals: [a=b]}]\n", "a.yaml": clusterNamed("a")},
		},
		{
			name:       "Kustomize missing components",
			files:      overlay(),
			since:      "3.0",
			newOptions: "kustomize: {components: [extra, absent], ignoreMissingComponents: true}",
		},
		{
			name:       "Kustomize labels in templates",
			files:      overlay(),
			since:      "3.0",
			newOptions: "kustomize: {commonLabels: {tier: gold}, labelWithoutSelector: true, labelIncludeTemplates: true}",
		},
		{name: "Kustomize build option", files: overlay(), buildOptions: "--enable-managedby-label --reorder none"},
	}
	for name, options := range map[string]string{
		"prefix and suffix":       "namePrefix: prod-, nameSuffix: -x",
		"namespace":               "namespace: elsewhere",
		"images":                  "images: ['web=example.com/$ARGOCD_APP_NAME:2']",
		"replicas":                "replicas: [{name: web, count: 3}]",
		"labels":                  "commonLabels: {tier: gold, app.example.com/name: $ARGOCD_APP_NAME}",
		"forced labels":           "commonLabels: {team: two}, forceCommonLabels: true",
		"labels without selector": "commonLabels: {tier: gold}, labelWithoutSelector: true",
		"annotations":             "commonAnnotations: {note: 'a: $ARGOCD_APP_NAME'}",
		"forced annotations":      "commonAnnotations: {owner: two}, forceCommonAnnotations: true",
		"substituted annotations": "commonAnnotations: {note: $ARGOCD_APP_SOURCE_PATH}, commonAnnotationsEnvsubst: true",
		"components":              "components: [extra]",
		"patches": `patches: [{target: {kind: Cluster}, patch: '[{"op": "replace", ` +
			`"path": "/spec/topology/controlPlane/replicas", "value": 3}]'}]`,
	} {
		sources = append(sources, source{name: "Kustomize " + name, files: overlay(), options: "kustomize: {" + options + "}"})
	}
	inflated := files{"kustomization.yaml": "helmCharts: [{name: vks, releaseName: r, valuesInline: {size: 9}}]\n"}
	for name, content := range chart() {
		inflated[path.Join("charts/vks", name)] = content
	}
	return append(sources,
		source{name: "Kustomize chart", files: inflated, buildOptions: "--enable-helm"},
		source{
			name:         "Kustomize chart capabilities",
			files:        inflated,
			buildOptions: "--enable-helm",
			options:      "kustomize: {kubeVersion: 1.30.1, apiVersions: [example.com/v1]}",
		},
	)
}

func chart() files {
	seen := `dict "values" .Values "release" .Release.Name "namespace" .Release.Namespace "kube" .Capabilities.KubeVersion.Version` +
		` "capi" (.Capabilities.APIVersions.Has "cluster.x-k8s.io/v1beta1") "own" (.Capabilities.APIVersions.Has "example.com/v1")`
	return files{
		"Chart.yaml":           "apiVersion: v2\nname: vks\nversion: 1.0.0\n",
		"values.yaml":          "size: 1\nnested: {a: 1, b: 2}\n",
		"templates/a.yaml":     clusterNamed("a"),
		"templates/probe.yaml": probe("p", "{{ "+seen+" | toJson }}"),
		"templates/test.yaml":  "apiVersion: v1\nkind: Pod\nmetadata:\n  name: test\n  annotations: {helm.sh/hook: test}\n",
		"crds/crd.yaml":        "apiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\nmetadata: {name: probes.example.com}\n",
		"env/a.yaml":           "size: 2\nfrom: a\n",
		"env/b.yaml":           "size: 3\n",
		"env/fleet.yaml":       "own: true\n",
	}
}

func helmSources() []source {
	sources := []source{
		{name: "chart", files: chart()},
		{
			name: "Helm subchart",
			files: with(chart(),
				"charts/sub/Chart.yaml", "apiVersion: v2\nname: sub\nversion: 1.0.0\n",
				"charts/sub/templates/b.yaml", clusterNamed("b"),
			),
		},
		{
			name: "Helm dependency",
			files: with(chart(), "Chart.yaml", chart()["Chart.yaml"]+"dependencies: [{name: sub, version: 1.0.0, repository: 'file://../sub'}]\n",
				"../sub/Chart.yaml", "apiVersion: v2\nname: sub\nversion: 1.0.0\n", "../sub/templates/b.yaml", clusterNamed("b")),
		},
		{
			name:    "Helm schema skipped",
			files:   with(chart(), "values.schema.json", `{"required": ["absent"]}`),
			options: "helm: {skipSchemaValidation: true}",
		},
		{name: "Helm values glob", files: chart(), options: "helm: {valueFiles: ['env/*.yaml']}", since: "3.4"},
		{name: "Helm values glob beside a name", files: chart(), options: "helm: {valueFiles: [env/b.yaml, '**/[ab].yaml']}", since: "3.4"},
	}
	for name, options := range map[string]string{
		"release and namespace": "releaseName: other, namespace: elsewhere",
		"values files":          "valueFiles: [env/b.yaml, env/a.yaml]",
		"values file twice":     "valueFiles: [env/a.yaml, env/b.yaml, env/a.yaml]",
		"values from the root":  "valueFiles: [/src/env/a.yaml, ../src/env/$ARGOCD_APP_NAME.yaml]",
		"missing values file":   "valueFiles: [absent.yaml, env/a.yaml], ignoreMissingValueFiles: true",
		"optional values glob":  "valueFiles: ['env/*.yaml'], ignoreMissingValueFiles: true",
		"values":                `valueFiles: [env/a.yaml], values: "size: 5\nnested: {a: null}\n"`,
		"valuesObject":          "values: 'size: 5', valuesObject: {nested: {c: [1, two]}, big: 10000000}",
		"parameters": `parameters: [{name: size, value: "7"}, {name: text, value: "7", forceString: true}, ` +
			`{name: nested.a, value: "x,y"}, {name: list, value: "{a,b}"}]`,
		"substituted parameters": `parameters: [{name: app, value: $ARGOCD_APP_NAME/$ARGOCD_APP_NAMESPACE/$$HOME/$HOME}]`,
		"file parameters":        "fileParameters: [{name: blob, path: env/a.yaml}]",
		"skipCrds":               "skipCrds: true",
		"skipTests":              "skipTests: true",
		"version":                "version: v3, passCredentials: true",
		"capabilities":           "kubeVersion: 1.30.1, apiVersions: [example.com/v1]",
		"suffixed kubeVersion":   "kubeVersion: v1.30.1-gke.1",
	} {
		sources = append(sources, source{name: "Helm " + name, files: chart(), options: "helm: {" + options + "}"})
	}
	return sources
}

func overriddenSources() []source {
	const shared, own = ".argocd-source.yaml", ".argocd-source-" + renderedApp + ".yaml"
	return []source{
		{
			name:  "override of a directory",
			files: files{"a.yaml": clusterNamed("a"), "sub/b.yaml": clusterNamed("b"), shared: "directory: {recurse: true}"},
		},
		{
			name:  "override of a kustomization",
			files: with(overlay(), shared, "kustomize: {namePrefix: all-, nameSuffix: -all}", own, "kustomize: {namePrefix: own-}"),
		},
		{
			name: "override of a chart",
			files: with(chart(),
				own, "path: elsewhere\nhelm: {kubeVersion: 1.30.1, apiVersions: [example.com/v1], parameters: [{name: size, value: '4'}]}",
			),
		},
		{name: "override of another Application", files: with(overlay(), ".argocd-source-other.yaml", "kustomize: {namePrefix: other-}")},
	}
}

func refusedSources() []source {
	one := files{"a.yaml": clusterNamed("a")}
	return []source{
		{
			name:    "broken YAML",
			files:   with(one, "b.yaml", strings.Replace(clusterNamed("b"), "kind: Cluster", "kind Cluster", 1)),
			refusal: "not valid YAML",
		},
		{name: "repeated key", files: with(one, "b.yaml", clusterNamed("b")+clusterNamed("c")), refusal: "duplicate key"},
		{
			name:    "repeated key from Helm",
			files:   with(chart(), "templates/b.yaml", clusterNamed("b")+clusterNamed("c")),
			refusal: "in the output of helm",
		},
		{
			name:    "LFS pointer",
			files:   with(one, "b.yaml", "version https://git-lfs.github.com/spec/v1\noid sha256:"+strings.Repeat("0", 64)+"\nsize 1\n"),
			refusal: "Git LFS pointer",
		},
		{
			name:    "symlinked directory",
			files:   with(one, "more", "-> ../more", "../more/b.yaml", clusterNamed("b")),
			options: "directory: {recurse: true}",
			refusal: "a symlinked directory that holds",
		},
		{name: "dangling symlink", files: with(one, "b.yaml", "-> absent.yaml"), refusal: "a symlink to nothing"},
		{name: "invalid glob", files: one, options: "directory: {exclude: '[a'}", refusal: "is not a valid glob"},
		{name: "import from outside", files: with(one, "b.jsonnet", "import '../../outside.libsonnet'"), refusal: "leads out of the repository"},
		{
			name: "Helm home",
			files: files{
				"a.yaml":             clusterNamed("a"),
				"kustomization.yaml": "resources: [a.yaml]\nhelmGlobals: {configHome: home}\nhelmCharts: [{name: vks}]\n",
			},
			buildOptions: "--enable-helm",
			refusal:      "configHome would make Helm load plugins",
		},
	}
}

// seededSources are random trees of files, under random selections.
func seededSources() (sources []source) {
	for seed := range uint64(20) {
		random := rand.New(rand.NewPCG(seed, 0))
		pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
		// No selection below leaves this file out.
		tree := files{"always.yaml": clusterNamed("always")}
		for i := range 5 + random.IntN(15) {
			name := fmt.Sprint(pick("a", "b", "prod", "x-y"), i)
			extension := pick(".yaml", ".yaml", ".yml", ".json", ".jsonnet", ".txt", ".yaml.bak")
			object := pick(clusterNamed(name), probe(name, pick("1", "yes", "'1'", "[a, {b: ~}]")), listOf(clusterNamed(name)))
			if strings.Contains(extension, "json") {
				object = asJSON(object)
			} else {
				object = pick(object, object, "---\n"+object+"---\n"+clusterNamed(name+"-too"), skipMarker+object, "", "settings: {a: 1}\n")
			}
			tree[path.Join(pick("", "", "a", "a/b", "prod", ".hidden", "with space"), name+extension)] = object
		}
		sources = append(sources, source{name: fmt.Sprint("seed ", seed), files: tree, options: fmt.Sprintf(
			"directory: {recurse: %s, include: %q, exclude: %q}",
			pick("true", "true", "false"),
			pick("", "", "*.yaml", "{*.y*ml,*.json}", "a*", "{always.yaml,prod/**}"),
			pick("", "", "a/*", "*.json*", "*/b/*", "{b*,*1.yaml}", "prod?.*"),
		)})
	}
	return sources
}
