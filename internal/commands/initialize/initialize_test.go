package initialize_test

import (
	"testing"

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
