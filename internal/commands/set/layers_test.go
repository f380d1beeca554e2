//go:build renderers

package set_test

import (
	"maps"
	"testing"

	"github.com/vks-cmp/vks-cmp/internal/predict"
	"github.com/vks-cmp/vks-cmp/internal/rollout"
	. "github.com/vks-cmp/vks-cmp/internal/testkit"
)

func TestTheLastWaveFoldsTheOverridesAway(t *testing.T) {
	application := func(name, source string) string {
		return Replace(t, SafeApplication, "payments", name, "path: clusters", source)
	}
	renaming := func(name string) string {
		return "resources: [../base]\npatches:\n- target: {kind: Cluster}\n  patch: |\n" +
			"    - {op: replace, path: /metadata/name, value: " + name + "}\n"
	}
	type example struct {
		files       Files
		own, shared string
	}
	Table(t, map[string]example{
		"overlays": {
			files: Files{
				"base/cluster.yaml": Cluster, "base/kustomization.yaml": "resources: [cluster.yaml]\n",
				"a/kustomization.yaml": renaming("a"), "a.yaml": application("a", "path: a"),
				"b/kustomization.yaml": renaming("b"), "b.yaml": application("b", "path: b"),
			},
			own: "a/kustomization.yaml", shared: "base/cluster.yaml",
		},
		"one chart": {
			files: Files{
				"chart/Chart.yaml":       "{apiVersion: v2, name: c, version: 1.0.0}\n",
				"chart/values.yaml":      "vm: best-effort-large\n",
				"chart/templates/c.yaml": Replace(t, Cluster, "payments", "{{ .Release.Name }}", "best-effort-large", "{{ .Values.vm }}"),
				"values/a.yaml":          "team: a\n",
				"a.yaml":                 application("a", "path: chart\n    helm: {valueFiles: [../values/a.yaml]}"),
				"b.yaml":                 application("b", "path: chart"),
			},
			own: "values/a.yaml", shared: "chart/values.yaml",
		},
	}, func(t *testing.T, test example) {
		goal := assigning(t, "", "vmClass=best-effort-small")
		files := maps.Clone(test.files)
		first, _ := run(t, files, goal, rollout.Request{Selection: predict.Selection{Names: []string{"a"}}}, nil)
		Equal(t, len(first), 1)
		Contains(t, first[test.own], "best-effort-small")
		maps.Copy(files, first)

		last, _ := run(t, files, goal, rollout.Request{}, nil)
		maps.Copy(files, last)
		Equal(t, files, test.files.With(test.shared, Replace(t, test.files[test.shared], "best-effort-large", "best-effort-small")))
	})
}
