//go:build renderers

package repo_test

import (
	"testing"

	. "github.com/vks-cmp/vks-cmp/internal/testkit"
)

func TestCollectFromChartsAndKustomizations(t *testing.T) {
	overlay := Files{
		"base/kustomization.yaml":     "resources: [c.yaml]\n",
		"base/c.yaml":                 Cluster,
		"clusters/kustomization.yaml": "resources: [../base]\nnamePrefix: p-\n",
	}
	root := Replace(t, Application, "payments", "root", "path: clusters", "path: apps")
	Table(t, map[string]collection{
		"an overlay, not its base": {overlay, "prod/p-payments"},
		"an app of apps":           {overlay.With("root.yaml", root, "apps/a.yaml", Application), "prod/p-payments by payments"},
		"an Application in a base": {
			files: Files{
				"a/kustomization.yaml": "resources: [app.yaml]",
				"a/app.yaml":           Application,
				"b/kustomization.yaml": "resources: [../a]\nnamePrefix: b-",
				"clusters/c.yaml":      Cluster,
			},
			want: "prod/payments by b-payments",
		},
		"a named template": {
			files: Files{
				"ch/Chart.yaml":       "apiVersion: v2\nname: c\nversion: 1.0.0",
				"ch/templates/_c.tpl": `{{ define "c" }}` + Cluster + "{{ end }}",
				"ch/templates/c.yaml": `{{ include "c" . }}`,
			},
			want: "prod/payments",
		},
		"no download for another tool": {
			files: Files{"app.yaml": Application, "clusters/kustomization.yaml": "resources: ['https://git.invalid/team/metrics.git']"},
			want: "unknown: Application argocd/payments: a source cannot be read: it only builds on what must be downloaded, " +
				"and nothing in it speaks of Clusters",
		},
	}, checkCollection)
}
