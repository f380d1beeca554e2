package takesnapshot_test

import (
	"errors"
	"testing"

	"github.com/vks-cmp/vks-cmp/internal/commands/takesnapshot"
	"github.com/vks-cmp/vks-cmp/internal/repo/config"
	"github.com/vks-cmp/vks-cmp/internal/supervisors"
	. "github.com/vks-cmp/vks-cmp/internal/testkit"
)

// Each of these is refused before any server is asked. The tests of cli/full take snapshots of a mock.
func TestASnapshotStaysWhereItsRefreshIsInDoubt(t *testing.T) {
	type example struct {
		files   Files
		entries []config.SupervisorConfig
		out     string
		fault   string
	}
	east := config.SupervisorConfig{Destination: "east", Snapshot: "east.snapshot"}
	west := config.SupervisorConfig{Destination: "west"}
	outside := config.SupervisorConfig{Destination: "east", Snapshot: "../east.snapshot"}
	unreadable := Files{"app.yaml": Replace(t, Application, "server: https://supervisor.example.com", "name: east")}
	Table(t, map[string]example{
		"several without contexts":    {Files{}, []config.SupervisorConfig{east, west}, "", "the Supervisor east needs a context"},
		"a file that none names":      {Files{}, []config.SupervisorConfig{east, west}, "other.snapshot", "say which one to read with --context"},
		"a path out of the work tree": {Files{}, []config.SupervisorConfig{outside}, "", "leads out of the repository"},
		"an unreadable Application":   {unreadable, []config.SupervisorConfig{east}, "", "its namespaces cannot be told"},
	}, func(t *testing.T, test example) {
		Repo(t, test.files.With("east.snapshot", "earlier"))
		router := &supervisors.Router{Project: config.Project{Root: In(t, "."), Supervisors: test.entries}}
		router.Kubeconfig = In(t, "no-kubeconfig")
		result, err := takesnapshot.Run(t.Context(), takesnapshot.Request{Router: router, Out: test.out})
		Fails(t, errors.Join(append(result.Faults, err)...), test.fault)
		Equal(t, Read(t, "east.snapshot"), "earlier")
	})
}
