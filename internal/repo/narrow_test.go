//go:build renderers

package repo_test

import (
	"strings"
	"testing"

	"github.com/vks-cmp/vks-cmp/internal/repo"
	"github.com/vks-cmp/vks-cmp/internal/repo/config"
	. "github.com/vks-cmp/vks-cmp/internal/testkit"
)

const setOfFiles = `apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata: {name: fleet}
spec:
  goTemplate: true
  generators: [{git: {repoURL: https://git.example.com/fleet.git, revision: HEAD, files: [{path: 'inventory/*.yaml'}]}}]
  template:
    metadata: {name: '{{ .name }}'}
    spec:
      project: default
      destination: {name: east, namespace: prod}
      source: {repoURL: https://git.example.com/fleet.git, path: 'clusters/{{ .directory }}'}
`

func overlaidFleet() Files {
	files := Files{
		config.FileName:           "",
		"set.yaml":                setOfFiles,
		"base/cluster.yaml":       Cluster,
		"base/kustomization.yaml": "resources: [cluster.yaml]\n",
		"drafts/cluster.yaml":     Cluster,
	}
	for name, env := range map[string]string{"a": "dev", "b": "prod", "c": "prod"} {
		files["envs/"+env+"/kustomization.yaml"] = "resources: [../../base]\n"
		files["clusters/"+name+"/kustomization.yaml"] = "resources: [../../envs/" + env + "]\nnameSuffix: -" + name + "\n"
		files["inventory/"+name+".yaml"] = "name: " + name + "\ndirectory: " + name + "\n"
	}
	return files
}

// collectNames lists the Application of each delivery, or "loose" for a Cluster without one.
func collectNames(t *testing.T, path string) (string, repo.Gaps) {
	query := repo.Query{Paths: []string{In(t, path)}, FindsApplications: true}
	query.Project.Root = In(t, ".")
	tree, err := repo.Collect(t.Context(), query)
	Must(t, err)
	var names []string
	for _, d := range tree.Deliveries {
		if d.App != nil {
			names = append(names, d.App.GetName())
		} else if len(d.Clusters()) > 0 {
			names = append(names, "loose")
		}
	}
	return strings.Join(names, " "), tree.Gaps
}

func TestAPathStandsForTheApplicationsThatReadIt(t *testing.T) {
	type example struct{ path, want string }
	Table(t, map[string]example{
		"a source":           {"clusters/b", "b"},
		"a shared overlay":   {"envs/prod", "b c"},
		"a file of the base": {"base/cluster.yaml", "a b c"},
		"a generator's file": {"inventory/c.yaml", "c"},
		"the set":            {"set.yaml", "a b c"},
		"what nothing reads": {"drafts", "loose"},
	}, func(t *testing.T, test example) {
		Repo(t, overlaidFleet())
		names, _ := collectNames(t, test.path)
		Equal(t, names, test.want)
	})
}

func TestARepeatedNameDoesNotHideTheOtherApplications(t *testing.T) {
	t.Parallel()
	Repo(t, overlaidFleet().With("inventory/d.yaml", "name: c\ndirectory: a\n"))
	names, gaps := collectNames(t, "set.yaml")
	Equal(t, names, "a b c")
	Fails(t, gaps.Err(), "two of its Applications get the name c")
}

func TestAPathKeepsAnApplicationThatDoesNotRender(t *testing.T) {
	t.Parallel()
	Repo(t, overlaidFleet().With("clusters/c/kustomization.yaml", "resources: [../../envs/prod, missing.yaml]\n"))
	names, gaps := collectNames(t, "envs/prod")
	Equal(t, names, "b")
	Fails(t, gaps.Err(), "missing.yaml")
}

func TestAGeneratorsFileIsFoundUnderAPrefix(t *testing.T) {
	t.Parallel()
	Repo(t, overlaidFleet().With("set.yaml", Replace(t, setOfFiles, "revision: HEAD", "revision: HEAD, pathParamPrefix: inventory")))
	names, _ := collectNames(t, "inventory/c.yaml")
	Equal(t, names, "c")
}
