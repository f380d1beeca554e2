//go:build renderers

package repo_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/vks-cmp/vks-cmp/internal/repo"
	. "github.com/vks-cmp/vks-cmp/internal/testkit"
	"github.com/vks-cmp/vks-cmp/internal/testkit/repokit"
)

// found spells each Cluster with its Application, and then what was not read.
func found(tree repo.Tree) string {
	var words []string
	for _, d := range tree.Deliveries {
		for _, c := range d.Clusters() {
			words = append(words, c.QualifiedName())
			if d.App != nil {
				words = append(words, "by "+d.App.GetName())
			}
		}
	}
	for _, gap := range tree.Gaps.Findings() {
		words = append(words, string(gap.Severity)+": "+gap.Message)
	}
	return strings.Join(words, " ")
}

func TestCollect(t *testing.T) {
	type example struct {
		files Files
		want  string
	}
	overlay := Files{"base/kustomization.yaml": "resources: [c.yaml]\n", "base/c.yaml": Cluster, "clusters/kustomization.yaml": "resources: [../base]\nnamePrefix: p-\n"}
	root := Replace(t, Application, "payments", "root", "path: clusters", "path: apps")
	Table(t, map[string]example{
		"a loose file":             {Files{"c.yaml": Cluster}, "prod/payments"},
		"through its Application":  {repokit.Layout(Cluster, Application), "prod/payments by payments"},
		"an overlay, not its base": {overlay, "prod/p-payments"},
		"an app of apps":           {overlay.With("root.yaml", root, "apps/a.yaml", Application), "prod/p-payments by payments"},
		"an Application in a base": {Files{"a/kustomization.yaml": "resources: [app.yaml]", "a/app.yaml": Application, "b/kustomization.yaml": "resources: [../a]\nnamePrefix: b-", "clusters/c.yaml": Cluster},
			"prod/payments by b-payments"},
		"an Application that opts out":  {repokit.Layout(Cluster, Annotated(Application, "vks-cmp/managed: 'false'")), "prod/payments"},
		"a workflow that quotes one":    {Files{"ci.yaml": "steps:\n- run: |\n    " + strings.ReplaceAll(Cluster, "\n", "\n    ")}, ""},
		"a broken file of another tool": {Files{"x.yaml": "argoproj.io/v1: [", "c.yaml": Cluster}, "prod/payments"},
		"a template that nothing uses":  {Files{"c.yaml": Replace(t, Cluster, "payments", "{{ name }}")}, "unknown: a mapping key is not text; quote a value that starts with {{"},
		"one malformed Cluster": {repokit.Layout(Cluster+"---\n"+Replace(t, Cluster, "payments", "b", Version, "1.30"), Application),
			"prod/payments by payments error: Cluster prod/b: the version is read as a number; write it with its v, such as v1.30"},
		"a named template":        {Files{"ch/Chart.yaml": "apiVersion: v2\nname: c\nversion: 1.0.0", "ch/templates/_c.tpl": `{{ define "c" }}` + Cluster + "{{ end }}", "ch/templates/c.yaml": `{{ include "c" . }}`}, "prod/payments"},
		"a hydrator's dry source": {repokit.Layout(Cluster, Replace(t, Application, "  source:\n", "  sourceHydrator:\n   drySource:\n")), "prod/payments by payments"},
		"no download for another tool": {Files{"app.yaml": Application, "clusters/kustomization.yaml": "resources: ['https://git.invalid/team/metrics.git']"},
			"unknown: Application argocd/payments: a source cannot be read: it only builds on what must be downloaded, and nothing in it speaks of Clusters"},
		"a link out": {Files{"c.yaml": "-> ../c.yaml", "../c.yaml": Cluster}, "error: leads out of the repository"},
	}, func(t *testing.T, test example) { Equal(t, found(repokit.Collect(t, test.files, "")), test.want) })
}

func TestArgoCDsConfigMapIsFoundBesideThePaths(t *testing.T) {
	t.Parallel()
	config := ArgoConfig("resource.customizations.ignoreDifferences.all: 'jsonPointers: [/spec]'")
	root := RepoAt(t, repokit.Layout(Cluster, Application).With("platform/cm.yaml", config))
	tree, err := repo.CollectApplications(t.Context(), repo.Query{Paths: []string{filepath.Join(root, "app.yaml")}})
	Must(t, err)
	Equal(t, tree.Deliveries[0].App.AllIgnores()[0].Pointers, []string{"/spec"})
}
