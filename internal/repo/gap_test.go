//go:build renderers

package repo_test

import (
	"testing"

	"github.com/vks-cmp/vks-cmp/internal/repo"
	. "github.com/vks-cmp/vks-cmp/internal/testkit"
	"github.com/vks-cmp/vks-cmp/internal/testkit/repokit"
)

func TestWhatARenderingDidNotKnow(t *testing.T) {
	chart := func(vmClass, options string) Files {
		return Files{
			"app.yaml":                  Application + options,
			"clusters/Chart.yaml":       "apiVersion: v2\nname: c\nversion: 1.0.0\n",
			"clusters/templates/c.yaml": Replace(t, Cluster, "best-effort-large", vmClass),
		}
	}
	asking := func(api string) string {
		return `{{ if .Capabilities.APIVersions.Has "` + api + `" }}a{{ else }}b{{ end }}`
	}
	const byVersion = "v{{ .Capabilities.KubeVersion.Minor }}"
	at := func(address string) Files {
		return repokit.Layout(Cluster, Replace(t, Application, "https://git.example.com/fleet.git", address))
	}
	type example struct {
		files Files
		want  []repo.GapKind
	}
	doubtful := []repo.GapKind{repo.Doubtful}
	Table(t, map[string]example{
		"an API of every Supervisor": {chart(asking("cluster.x-k8s.io/v1beta1"), ""), nil},
		"another API":                {chart(asking("example.com/v1"), ""), doubtful},
		"which the source gives":     {chart(asking("example.com/v1"), "    helm: {apiVersions: [example.com/v1]}\n"), nil},
		"the version of Kubernetes":  {chart(byVersion, ""), doubtful},
		"which the source gives too": {chart(byVersion, "    helm: {kubeVersion: 1.30.0}\n"), nil},
		"the commit's hash":          {chart("a", "    helm: {parameters: [{name: a, value: $ARGOCD_APP_REVISION}]}\n"), doubtful},
		"this repository by SSH":     {at("ssh://git@git.example.com:2222/fleet.git"), nil},
		"a repository of its name":   {at("https://mirror.example.com/team/fleet.git"), doubtful},
		"another repository":         {at("https://git.example.com/web.git"), []repo.GapKind{repo.Foreign}},
	}, func(t *testing.T, test example) {
		tree, err := repo.Collect(t.Context(), repokit.Change(t, test.files, nil).Query)
		Must(t, err)
		var kinds []repo.GapKind
		for _, gap := range tree.Gaps {
			kinds = append(kinds, gap.Kind)
		}
		Equal(t, kinds, test.want)
	})
}
