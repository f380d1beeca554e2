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

type collection struct {
	files Files
	want  string
}

func checkCollection(t *testing.T, test collection) {
	Equal(t, found(repokit.Collect(t, test.files, "")), test.want)
}

func TestCollect(t *testing.T) {
	root := Replace(t, Application, "payments", "root", "path: clusters", "path: apps")
	Table(t, map[string]collection{
		"a loose file":            {Files{"c.yaml": Cluster}, "prod/payments"},
		"through its Application": {repokit.Layout(Cluster, Application), "prod/payments by payments"},
		"an app of apps": {
			files: Files{"root.yaml": root, "apps/a.yaml": Application, "clusters/c.yaml": Cluster},
			want:  "prod/payments by payments",
		},
		"an Application that opts out":  {repokit.Layout(Cluster, Annotated(Application, "vks-cmp/managed: 'false'")), "prod/payments"},
		"a workflow that quotes one":    {Files{"ci.yaml": "steps:\n- run: |\n    " + strings.ReplaceAll(Cluster, "\n", "\n    ")}, ""},
		"a broken file of another tool": {Files{"x.yaml": "argoproj.io/v1: [", "c.yaml": Cluster}, "prod/payments"},
		"a template that nothing uses": {
			files: Files{"c.yaml": Replace(t, Cluster, "payments", "{{ name }}")},
			want:  "unknown: a mapping key is not text; quote a value that starts with {{",
		},
		"one malformed Cluster": {repokit.Layout(Cluster+"---\n"+Replace(t, Cluster, "payments", "b", Version, "1.30"), Application),
			"prod/payments by payments error: Cluster prod/b: the version is read as a number; write it with its v, such as v1.30"},
		"a hydrator's dry source": {
			files: repokit.Layout(Cluster, Replace(t, Application, "  source:\n", "  sourceHydrator:\n   drySource:\n")),
			want:  "prod/payments by payments",
		},
		"a link out": {Files{"c.yaml": "-> ../c.yaml", "../c.yaml": Cluster}, "error: leads out of the repository"},
	}, checkCollection)
}

func TestArgoCDsConfigMapIsFoundBesideThePaths(t *testing.T) {
	t.Parallel()
	config := ArgoConfig("resource.customizations.ignoreDifferences.all: 'jsonPointers: [/spec]'")
	root := RepoAt(t, repokit.Layout(Cluster, Application).With("platform/cm.yaml", config))
	tree, err := repo.CollectApplications(t.Context(), repo.Query{Paths: []string{filepath.Join(root, "app.yaml")}})
	Must(t, err)
	Equal(t, tree.Deliveries[0].App.AllIgnores()[0].Pointers, []string{"/spec"})
}
