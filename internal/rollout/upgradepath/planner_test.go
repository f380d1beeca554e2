package upgradepath_test

import (
	"cmp"
	"testing"

	"github.com/vks-cmp/vks-cmp/internal/rollout/upgradepath"
	. "github.com/vks-cmp/vks-cmp/internal/testkit"
	"github.com/vks-cmp/vks-cmp/internal/testkit/repokit"
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
)

func plannerOf(t *testing.T, declared string, change func(*Supervisor)) upgradepath.Planner {
	t.Helper()
	tree := repokit.Collect(t, repokit.Layout(declared, SafeApplication), "")
	return upgradepath.Planners(repokit.Sync(t, tree, repokit.State(t, false, change)))[0]
}

func TestTheStepsToATarget(t *testing.T) {
	type example struct {
		declared, target string
		change           func(*Supervisor)
		want             []string
	}
	const first, second = Release32 + "-vkr.2", Release33 + "-vkr.2"
	Table(t, map[string]example{
		"the next minor version":     {target: "minor", want: []string{first}},
		"one minor version at once":  {target: "v1.33", want: []string{first, second}},
		"the version that it has":    {target: "v1.31.4"},
		"an older version":           {target: "v1.30"},
		"a version beyond the offer": {target: "v1.34", want: []string{first, second, "v1.34"}},
		"Git's pending step first":   {declared: Replace(t, Cluster, Version, Release32), target: "v1.33", want: []string{first, second}},
	}, func(t *testing.T, test example) {
		target, err := upgradepath.ParseTarget(test.target)
		Must(t, err)
		steps, err := plannerOf(t, cmp.Or(test.declared, Cluster), test.change).Steps(t.Context(), target, 10)
		Must(t, err)
		var versions []string
		for _, step := range steps {
			versions = append(versions, string(step.Version))
		}
		Equal(t, versions, test.want)
	})
}

func TestAStepWidensAPinToTheOSThatTheGroupRuns(t *testing.T) {
	t.Parallel()
	planner := plannerOf(t, Replace(t, Cluster, Ubuntu, Pin), nil)
	steps, err := planner.Steps(t.Context(), upgradepath.Minor, 1)
	Must(t, err)
	written := planner.Declared().Copy()
	steps[0].Write(written)
	Equal(t, written.Text(written.Groups()[2].SelectorPath()), Ubuntu)
	Equal(t, written.Text(cluster.VersionPath), Release32)
}

func TestATargetMustBeAVersionOfKubernetes(t *testing.T) {
	t.Parallel()
	for _, text := range []string{"", "major", "v2.0", "v1"} {
		_, err := upgradepath.ParseTarget(text)
		Fails(t, err, "--to takes")
	}
}
