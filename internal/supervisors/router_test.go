package supervisors_test

import (
	"path/filepath"
	"testing"

	"github.com/vks-cmp/vks-cmp/internal/repo/config"
	"github.com/vks-cmp/vks-cmp/internal/supervisors"
	. "github.com/vks-cmp/vks-cmp/internal/testkit"
	"github.com/vks-cmp/vks-cmp/internal/testkit/repokit"
)

type silent struct{}

func (silent) Stage(string)        {}
func (silent) Note(string, ...any) {}

// eastAndWest is the router of a project with two Supervisors. The Cluster payments is live on both, and billing only on west.
func eastAndWest(t *testing.T) *supervisors.Router {
	east := NewSupervisor(t).Synced(false).String()
	west := NewSupervisor(t).Synced(false).Add(Replace(t, Cluster, "payments", "billing")).String()
	project := config.Project{Root: RepoAt(t, Files{"east.snapshot": east, "west.snapshot": west})}
	project.Supervisors = []config.SupervisorConfig{
		{Destination: "east", Snapshot: "east.snapshot"},
		{Destination: "west", Snapshot: "west.snapshot"},
	}
	return &supervisors.Router{Project: project, Observer: silent{}}
}

func TestADeliveryGetsOnlyTheStateOfItsOwnDestination(t *testing.T) {
	type example struct{ destination, want string }
	Table(t, map[string]example{
		"the first":              {"east", "east.snapshot"},
		"the second":             {"west", "west.snapshot"},
		"one that is not listed": {"north", ""},
	}, func(t *testing.T, test example) {
		application := Replace(t, Application, "server: https://supervisor.example.com", "name: "+test.destination)
		tree := repokit.Collect(t, repokit.Layout(Cluster, application), "")
		sites, err := eastAndWest(t).Route(t.Context(), tree.Deliveries[:1])
		Must(t, err)
		Equal(t, len(sites), 1)
		file := ""
		if sites[0].Snapshot != nil {
			file = filepath.Base(sites[0].File)
		}
		Equal(t, file, test.want)
	})
}

func TestASupervisorIsNeverGuessed(t *testing.T) {
	t.Parallel()
	router := eastAndWest(t)
	state, err := router.OpenFor(t.Context(), "billing")
	Must(t, err)
	Equal(t, state.Name, "west")

	_, err = router.OpenFor(t.Context(), "payments")
	Fails(t, err, "several Supervisors have a Cluster payments", "--supervisor east or --supervisor west")
	_, err = router.OpenFor(t.Context(), "unheard-of")
	Fails(t, err, "neither Git nor a snapshot tells")
	_, err = router.ConnectToArgoCD(t.Context(), true)
	Fails(t, err, "say where Argo CD runs")

	router.Supervisor = "east"
	state, err = router.OpenFor(t.Context(), "payments")
	Must(t, err)
	Equal(t, state.Name, "east")
}
