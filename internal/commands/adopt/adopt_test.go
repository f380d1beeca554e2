package adopt_test

import (
	"fmt"
	"testing"

	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/commands/adopt"
	"github.com/vks-cmp/vks-cmp/internal/commands/patch"
	"github.com/vks-cmp/vks-cmp/internal/predict"
	. "github.com/vks-cmp/vks-cmp/internal/testkit"
	"github.com/vks-cmp/vks-cmp/internal/testkit/repokit"
)

func TestRun(t *testing.T) {
	type example struct {
		change func(*Supervisor)
		// has and lacks are parts of the Cluster's file. Without has, it is left out.
		has, lacks, says string
	}
	live := func(path, value string) func(*Supervisor) { return func(s *Supervisor) { s.Live(path, value) } }
	Table(t, map[string]example{
		"injected variables": {func(*Supervisor) {}, "vmClass", "TKR_DATA", "no node is replaced"},
		"a passing pause":    {live("metadata annotations tkg.tanzu.vmware.com/paused", "''"), "vmClass", "paused", "no node is replaced"},
		"a secret": {
			change: live("spec topology variables [registry] value", "{password: hunter2}"),
			has:    "vmClass",
			lacks:  "hunter2",
			says:   "holds a secret and is left out",
		},
		"the rest of its variable": {
			change: live("spec topology variables [registry] value", "{host: registry.example.com, password: hunter2}"),
			has:    "vmClass",
			lacks:  "registry.example.com",
			says:   "left out",
		},
		"a policy that sounds secret": {
			change: live(
				"spec topology variables [kubernetes] value",
				"{kubeletConfiguration: {imagePullCredentialsVerificationPolicy: AlwaysVerify}}",
			),
			has:   "AlwaysVerify",
			lacks: "TKR_DATA",
			says:  "no node",
		},
		"an annotation that a controller owns": {func(s *Supervisor) {
			owners := s.Live("metadata annotations example.com/seen", "x").Get("Cluster", "payments")
			owners.Set(Path("metadata managedFields"), append(owners.List(Path("metadata managedFields")), Value(t,
				`{manager: addon-controller, operation: Update, fieldsType: FieldsV1, `+
					`fieldsV1: {"f:metadata": {"f:annotations": {"f:example.com/seen": {}}}}}`)))
		}, "vmClass", "example.com/seen", "no node"},
		"a TKC":        {func(s *Supervisor) { s.Add(TKC) }, "", "", "still exists, so its Cluster is not adopted yet"},
		"atomic lists": {func(s *Supervisor) { s.Set("ConfigMap", "vks-cmp-snapshot", "data lists", "atomic") }, "", "", "has atomic lists"},
	}, func(t *testing.T, test example) {
		supervisor := NewSupervisor(t)
		test.change(supervisor)
		result, err := adopt.Run(t.Context(), predict.Predictor{Snapshot: repokit.Index(t, supervisor)}, adopt.Request{Name: "payments"})
		Must(t, err)
		Contains(t, fmt.Sprint(result.Notes, result.Faults, result.LeftOut), test.says)
		Equal(t, len(result.Files) == 1, test.has != "")
		for _, file := range result.Files {
			Contains(t, string(file.New.Data), test.has)
			Lacks(t, string(file.New.Data), test.lacks)
		}
	})
}

func TestDistinctClustersGetDistinctApplications(t *testing.T) {
	t.Parallel()
	supervisor := NewSupervisor(t).Set("ConfigMap", "vks-cmp-snapshot", "data namespace", "'*'")
	live := supervisor.Get("Cluster", "payments")
	supervisor.Drop("Cluster")
	for _, name := range []string{"prod/web", "test/web", "ops/prod-web", "a-b/c", "a/b-c", "x/c", "x/b-c"} {
		one := live.Copy()
		namespace, name := manifest.SplitName(name)
		one.SetNamespace(namespace)
		one.SetName(name)
		supervisor.Objects = append(supervisor.Objects, one)
	}
	result, err := adopt.Run(
		t.Context(),
		predict.Predictor{Snapshot: repokit.Index(t, supervisor)},
		adopt.Request{Target: adopt.Target{RepoURL: "https://git.example.com/fleet.git"}, Patch: patch.Options{}.One},
	)
	Must(t, err)
	names := map[string]bool{}
	for _, file := range result.Files {
		names[file.Name] = true
	}
	Equal(t, len(names), 14)
}
