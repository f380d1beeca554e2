package set_test

import (
	"testing"

	"github.com/vks-cmp/vks-cmp/internal/commands/set"
	"github.com/vks-cmp/vks-cmp/internal/rollout"
	"github.com/vks-cmp/vks-cmp/internal/rollout/batch"
	. "github.com/vks-cmp/vks-cmp/internal/testkit"
	"github.com/vks-cmp/vks-cmp/internal/testkit/batchkit"
	"github.com/vks-cmp/vks-cmp/internal/testkit/repokit"
	"github.com/vks-cmp/vks-cmp/internal/vks/release"
)

func run(t *testing.T, files Files, goal set.Goal, wave rollout.Request, change func(*Supervisor)) (changed Files, told string) {
	t.Helper()
	command := func(wave rollout.Request) (batch.Result, error) { return set.Run(t.Context(), goal, wave) }
	return batchkit.Rewrite(t, files, repokit.State(t, false, change), wave, command)
}

func assigning(t *testing.T, pool, text string) set.Goal {
	assignment, err := set.ParseAssignment(text)
	Must(t, err)
	return set.Goal{Variables: []set.Assignment{assignment}, Pool: pool}
}

func patching(t *testing.T, pool, text string) set.Goal {
	return set.Goal{Patch: Value(t, text).(map[string]any), Pool: pool}
}

func TestWhatIsWritten(t *testing.T) {
	const (
		general   = "spec topology workers machineDeployments [general] "
		batchPool = "spec topology workers machineDeployments [batch] "
		selector  = "metadata annotations run.tanzu.vmware.com/resolve-os-image"
	)
	ubuntu, err := release.ParseSelector(Ubuntu)
	Must(t, err)
	overriding := func(override string) string {
		return Replace(t, Cluster, "replicas: 4\n", "replicas: 4\n        variables: {overrides: ["+override+"]}\n")
	}
	const labels = "[{key: team, value: a}]"
	type example struct {
		cluster string
		goal    set.Goal
		// want has each field that differs afterwards. An empty value is one that goes.
		want map[string]string
		told string
	}
	Table(t, map[string]example{
		"a variable": {
			cluster: Cluster, goal: assigning(t, "", "vmClass=small"),
			want: map[string]string{"spec topology variables [vmClass] value": "small"}, told: "roll 3 groups",
		},
		"that a pool overrides": {
			cluster: overriding("{name: vmClass, value: gpu}"), goal: assigning(t, "", "vmClass=small"),
			want: map[string]string{"spec topology variables [vmClass] value": "small"}, told: "give --pool general",
		},
		"for one pool": {
			cluster: Cluster, goal: assigning(t, "batch", "vmClass=small"),
			want: map[string]string{batchPool + "variables overrides [vmClass] value": "small"}, told: "roll 1 group",
		},
		"what the pool has already": {cluster: Cluster, goal: assigning(t, "batch", "vmClass=best-effort-large"), told: "needs no change"},
		"a removal": {
			cluster: Cluster + Variable("nodePoolLabels", labels), goal: assigning(t, "", "nodePoolLabels=null"),
			want: map[string]string{"spec topology variables [nodePoolLabels]": ""},
		},
		"a value that the schema denies": {cluster: Cluster, goal: assigning(t, "", "vmClass=[1]"), told: "is left"},
		"an OS": {
			cluster: Cluster, goal: set.Goal{OS: ubuntu, Pool: "general"},
			want: map[string]string{general + selector: "'" + Ubuntu + "'"}, told: "roll 1 group",
		},
		"an OS that the pool has": {cluster: Cluster, goal: set.Goal{OS: ubuntu, Pool: "batch"}, told: "needs no change"},
		"a patch merges pools by name": {
			cluster: Cluster, goal: patching(t, "", "spec: {topology: {workers: {machineDeployments: [{name: batch, replicas: 5}]}}}"),
			want: map[string]string{batchPool + "replicas": "5"}, told: "no node is replaced",
		},
		"a patch of one pool": {
			cluster: Cluster, goal: patching(t, "general", "replicas: 6"), want: map[string]string{general + "replicas": "6"},
		},
	}, func(t *testing.T, test example) {
		changed, told := run(t, repokit.Layout(test.cluster, SafeApplication), test.goal, rollout.Request{}, nil)
		Contains(t, told, test.told)
		if test.want == nil {
			Equal(t, changed, Files{})
			return
		}
		want := Objects(t, test.cluster)[0]
		for path, value := range test.want {
			if value == "" {
				want.Remove(Path(path))
			} else {
				want.Set(Path(path), Value(t, value))
			}
		}
		Equal(t, Objects(t, changed["clusters/payments.yaml"])[0].Content(), want.Content())
	})
}

func TestAnAssignmentIsRead(t *testing.T) {
	assignment, err := set.ParseAssignment(`node.labels.example\.com/team={a: 1}`)
	Must(t, err)
	Equal(t, assignment, set.Assignment{Name: "node", Keys: Path("labels example.com/team"), Value: Value(t, "{a: 1}")})

	for _, text := range []string{"vmClass", "vmClass=", "=hunter2", "a..b=hunter2", "a=#hunter2", "a=[hunter2"} {
		_, err := set.ParseAssignment(text)
		Fails(t, err, "--variable")
		Lacks(t, err.Error(), "hunter2")
	}
}

func TestAPatchThatCannotBeMeantIsRefused(t *testing.T) {
	type example struct {
		text      string
		isForPool bool
		fault     string
	}
	Table(t, map[string]example{
		"two documents":        {"spec: {}\n---\nspec: {}\n", false, "one YAML mapping"},
		"a name":               {"metadata: {name: payments}\n", false, "names no Cluster"},
		"a field out of place": {"topology: {}\n", false, "patch.yaml:1"},
		"a Cluster for a pool": {"spec: {paused: true}\n", true, "the fields of a pool"},
	}, func(t *testing.T, test example) {
		Repo(t, Files{"patch.yaml": test.text})
		_, err := set.ReadPatch(In(t, "patch.yaml"), test.isForPool)
		Fails(t, err, test.fault)
	})
}
