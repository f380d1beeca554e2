package initialize_test

import (
	"context"
	"strings"
	"testing"

	"github.com/vks-cmp/vks-cmp/internal/argocd/livestate"
	"github.com/vks-cmp/vks-cmp/internal/commands/initialize"
	"github.com/vks-cmp/vks-cmp/internal/predict/kubeclient"
	"github.com/vks-cmp/vks-cmp/internal/repo/config"
	. "github.com/vks-cmp/vks-cmp/internal/testkit"
	"github.com/vks-cmp/vks-cmp/internal/testkit/repokit"
)

func TestTheProjectFileListsTheSupervisorAndHoldsNoLogin(t *testing.T) {
	t.Parallel()
	Repo(t, repokit.Layout(Cluster, Replace(t, Application, "https://git.", "https://bot:"+SecretValue+"@git.")))
	contexts := []kubeclient.Context{
		{Name: "lab", Server: "https://lab.example.com"},
		{Name: "production", Server: "https://supervisor.example.com"},
	}
	_, steps, err := initialize.Run(t.Context(), initialize.Request{Root: In(t, "."), Contexts: contexts})
	Must(t, err)
	Contains(t, steps, "It lists 1 Supervisor.")
	Contains(t, Read(t, config.FileName), "https://git.example.com/fleet.git", "supervisor.example.com", "context: production")
	Lacks(t, Read(t, config.FileName), SecretValue)
}

func TestAProjectFileIsNeverOverwritten(t *testing.T) {
	t.Parallel()
	Repo(t, Files{config.FileName: "# mine\n"})
	_, _, err := initialize.Run(t.Context(), initialize.Request{Root: In(t, ".")})
	Fails(t, err, "exists already")
	Equal(t, Read(t, config.FileName), "# mine\n")
}

func TestArgoCDTellsTheSupervisorsAndTheAddresses(t *testing.T) {
	t.Parallel()
	Repo(t, Files{"clusters/payments.yaml": Cluster})
	Commit(t)
	Git(t, "remote", "add", "origin", "https://mirror.example.com/copy.git")
	synced := LiveStatus(strings.TrimSpace(Git(t, "rev-parse", "HEAD")), "cluster.x-k8s.io", "Cluster", "payments")
	anotherTeams := Replace(t, Application, "payments", "other", "fleet.git", "other.git", "supervisor.", "west.") + HoldsPayments
	live := strings.Join([]string{Application + synced, anotherTeams, DestinationSecret("supervisor", "")}, "---\n")

	request := initialize.Request{Root: In(t, "."), ArgoCDContext: "hub"}
	request.Contexts = []kubeclient.Context{{Name: "production", Server: "https://supervisor.example.com"}}
	request.ReadArgoCD = func(context.Context, string) (livestate.Reading, error) {
		return livestate.Reading{Objects: Objects(t, live)}, nil
	}
	_, _, err := initialize.Run(t.Context(), request)
	Must(t, err)
	written, err := config.Load(request.Root)
	Must(t, err)
	Equal(t, written.Repositories, []string{"https://git.example.com/fleet.git"})
	Equal(t, written.Supervisors, []config.SupervisorConfig{{Destination: "supervisor", Context: "production"}})
	Equal(t, written.ArgoCD, config.ArgoCD{Context: "hub", Snapshot: "snapshots/argocd.snapshot"})
}
