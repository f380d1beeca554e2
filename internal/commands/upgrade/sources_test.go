//go:build renderers

package upgrade_test

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/vks-cmp/vks-cmp/internal/predict"
	. "github.com/vks-cmp/vks-cmp/internal/testkit"
)

func TestWhereTheVersionIsWritten(t *testing.T) {
	app := func(name, source string) string {
		return Replace(t, SafeApplication, "payments", name, "path: clusters", source)
	}
	chart := Files{
		"chart/Chart.yaml":             "{apiVersion: v2, name: c, version: 1.0.0}\n",
		"chart/values.yaml":            "version: " + Version + "\n",
		"chart/templates/cluster.yaml": Replace(t, Cluster, "payments", "{{ .Release.Name }}", Version, "{{ .Values.version }}"),
		"payments.yaml":                app("payments", "path: chart"),
		"search.yaml":                  app("search", "path: chart"),
	}
	overlays := Files{
		"base/cluster.yaml": Cluster, "base/kustomization.yaml": "resources: [cluster.yaml]\n",
		"a/kustomization.yaml": "resources: [../base]\npatches:\n- target: {kind: Cluster}\n" +
			"  patch: '- {op: replace, path: /spec/topology/version, value: " + Version + "}'\n",
		"b/kustomization.yaml": "resources: [../base]\nnameSuffix: -b\n",
	}
	both := Replace(t, Cluster, Version, "{{ .Values.version }}") + "---\n" +
		Replace(t, Cluster, "payments", "search", Version, "{{ .Values.version }}")
	type example struct {
		files      Files
		names      []string
		want, told string
	}
	Table(t, map[string]example{
		"an Application's own values": {
			files: chart.With("payments.yaml", app("payments", "path: chart\n    helm: {valuesObject: {version: "+Version+"}}")),
			names: []string{"payments"},
			want:  "payments.yaml",
			told:  "roll 3 groups",
		},
		"defaults that serve both": {chart, nil, "chart/values.yaml", "roll 6 groups"},
		"but one is not selected":  {chart, []string{"payments"}, "payments.yaml", "roll 3 groups"},
		"or is blocked": {
			files: chart.With("orders.yaml", app("orders", "path: chart")),
			want:  "payments.yaml search.yaml",
			told:  "prod/orders is left",
		},
		"its own values file": {
			files: chart.With("payments.yaml", app("payments", "path: chart\n    helm: {valueFiles: [../own.yaml]}"), "own.yaml", "team: a\n"),
			names: []string{"payments"},
			want:  "own.yaml",
			told:  "roll 3 groups",
		},
		"a base that another overlay shares": {
			files: overlays.With("a/kustomization.yaml", "resources: [../base]\n"),
			names: []string{"payments"},
			want:  "a/kustomization.yaml",
			told:  "roll 3 groups",
		},

		"in the same source": {
			files: chart.With("chart/templates/cluster.yaml", both, "search.yaml", ""),
			names: []string{"payments"},
			told:  "Cluster prod/search (",
		},
		"without its v": {
			files: chart.With(
				"chart/values.yaml", "version: "+Version[1:]+"\n",
				"chart/templates/cluster.yaml", Replace(t, Cluster, Version, "v{{ .Values.version }}"),
				"search.yaml", "",
			),
			want: "chart/values.yaml",
			told: "roll 3 groups",
		},
		"an overlay before its base": {overlays, []string{"payments"}, "a/kustomization.yaml", "roll 3 groups"},
	}, func(t *testing.T, test example) {
		changed, told := run(t, test.files, flags{Selection: predict.Selection{Names: test.names}}, nil)
		Equal(t, strings.Join(slices.Sorted(maps.Keys(changed)), " "), test.want)
		Contains(t, told, test.told)
	})
}

const setOfTwo = `apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata: {name: fleet}
spec:
  goTemplate: true
  generators:
  - list:
      elements:
      - name: payments
      - name: search
  template:
    metadata:
      name: '{{ .name }}'
      annotations: {argocd.argoproj.io/compare-options: 'ServerSideDiff=true,IncludeMutationWebhook=true'}
    spec:
      project: default
      destination: {name: supervisor, namespace: prod}
      syncPolicy: {syncOptions: [ServerSideApply=true]}
      source:
        repoURL: https://git.example.com/fleet.git
        path: chart
`

func TestAnElementOverridesTheChartsDefault(t *testing.T) {
	files := Files{
		"chart/Chart.yaml":  "{apiVersion: v2, name: c, version: 1.0.0}\n",
		"chart/values.yaml": "cluster:\n  version: " + Version + "\n",
		"chart/templates/cluster.yaml": Replace(t, Cluster,
			"payments", "{{ .Release.Name }}", Version, "{{ .Values.cluster.version }}"),
	}
	older := Replace(t, setOfTwo, "  goTemplate: true\n", "", "{{ .name }}", "{{name}}")
	gitFiles := "  - git: {repoURL: https://git.example.com/fleet.git, revision: HEAD, files: [{path: 'fleet/*.yaml'}]}\n"
	fromFiles := Replace(t, setOfTwo, "  - list:\n      elements:\n      - name: payments\n      - name: search\n", gitFiles)
	type example struct {
		files Files
		// oldValues counts the elements that had to get the old version.
		oldValues int
	}
	Table(t, map[string]example{
		"a Go template":       {Files{"set.yaml": setOfTwo}, 0},
		"with values as text": {Files{"set.yaml": setOfTwo + "        helm:\n          values: |\n            team: a\n"}, 0},
		"through the plugin":  {Files{"set.yaml": setOfTwo + "        plugin:\n          name: vks-cmp\n"}, 0},
		"a generator's files": {Files{"set.yaml": fromFiles, "fleet/a.yaml": "name: payments\n", "fleet/b.yaml": "name: search\n"}, 0},
		"with a valuesObject": {Files{"set.yaml": setOfTwo + "        helm:\n          valuesObject:\n            team: a\n"}, 1},
		"the older syntax":    {Files{"set.yaml": older}, 1},
	}, func(t *testing.T, test example) {
		maps.Copy(test.files, files)
		changed, told := run(t, test.files, flags{Selection: predict.Selection{Names: []string{"payments"}}}, nil)
		Contains(t, told, "1 Cluster: roll 3 groups")
		all := strings.Join(slices.Collect(maps.Values(changed)), "")
		Equal(t, []int{strings.Count(all, Release32), strings.Count(all, Version)}, []int{1, test.oldValues})
		Equal(t, changed["chart/values.yaml"], "")
	})
}

func TestAnOverrideThatSaysNothingNewIsDroppedFromItsOwnApplicationOnly(t *testing.T) {
	t.Parallel()
	const unrelated = "{apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: autoscaler}, spec: {project: default, " +
		"destination: {name: workload}, source: {repoURL: https://charts.example.com, chart: autoscaler, targetRevision: '1.0.0', " +
		"helm: {valuesObject: {tag: " + Release32 + "}}}}}\n"
	overriding := Replace(t, SafeApplication,
		"payments", "orders",
		"path: clusters", "path: chart\n    helm:\n      valuesObject:\n        version: "+Release32,
	)
	files := Files{
		"chart/Chart.yaml":             "{apiVersion: v2, name: c, version: 1.0.0}\n",
		"chart/values.yaml":            "version: " + Version + "\n",
		"chart/templates/cluster.yaml": Replace(t, Cluster, "payments", "{{ .Release.Name }}", Version, "{{ .Values.version }}"),
		"payments.yaml":                Replace(t, SafeApplication, "path: clusters", "path: chart"),
		"orders.yaml":                  overriding + "---\n" + unrelated,
	}
	changed, _ := run(t, files, flags{Selection: predict.Selection{Names: []string{"payments"}}}, nil)
	Contains(t, changed["chart/values.yaml"], Release32)
	Contains(t, changed["orders.yaml"], unrelated)
	Equal(t, strings.Count(changed["orders.yaml"], Release32), 1)
}
