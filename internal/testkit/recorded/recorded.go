// Package recorded has the generated changes that a real Argo CD 3.4 has carried out, with what came of each.
// e2e's TestTheGateAgainstGeneratedEdits records them.
package recorded

import (
	"maps"
	"testing"

	"github.com/vks-cmp/vks-cmp/internal/change"
	. "github.com/vks-cmp/vks-cmp/internal/testkit"
	"github.com/vks-cmp/vks-cmp/internal/testkit/repokit"
)

// Trial is one change.
type Trial struct {
	Edit string
	// First has the tag v1. Base is the same, unless it has a later commit that may not have arrived.
	First, Base, Head Files
	// Snapshot has the live Clusters. It is "" where the gate got none.
	Snapshot string
	// ArgoCD is the snapshot of Argo CD in a last commit of the base, or "". Some Applications are then only there.
	ArgoCD string
	// Harm says by a Cluster's name whether it got a delete, a roll or a shrink.
	Harm map[string]string
	// IsBroken is set where Argo CD reported an error after the change.
	IsBroken bool
	// Generated spells the Applications that a set owned, before the change and after it.
	Generated [2][]string
}

// Trials are all of them, or every tenth under `go test -short`.
func Trials(t testing.TB) []Trial {
	return Sample(Recording[[]Trial](t, Project("internal/testkit/recorded/testdata/edits.json.gz")))
}

// ProjectFile is that of every trial.
const ProjectFile = "supervisors: [{destination: supervisor}]\n"

// CheckOut makes the test's work tree the trial's repository, with the change in it and the base at HEAD.
func (trial Trial) CheckOut(t testing.TB) change.Request {
	t.Helper()
	Repo(t, trial.First.With(".vks-cmp.yaml", ProjectFile))
	Commit(t)
	Git(t, "remote", "add", "origin", "https://git.example.com/fleet.git")
	Git(t, "tag", "v1")
	settings := Files{".vks-cmp.yaml": ProjectFile}
	replace := func(files Files) {
		Git(t, "rm", "-rqf", ".")
		Write(t, files)
		Write(t, settings)
	}
	if !maps.Equal(trial.First, trial.Base) {
		replace(trial.Base)
		Commit(t)
	}
	if trial.ArgoCD != "" {
		settings = Files{".vks-cmp.yaml": ProjectFile + "argocd: {snapshot: argocd.snapshot}\n", "argocd.snapshot": trial.ArgoCD}
		replace(trial.Base)
		Commit(t)
	}
	replace(trial.Head)

	request := repokit.Request(t, "HEAD", "3.4")
	if trial.Snapshot != "" {
		catalog := NewSupervisor(t).Drop("ConfigMap", "Cluster", "KubeadmControlPlane", "MachineDeployment")
		Write(t, Files{"../live.snapshot": trial.Snapshot + "---\n" + catalog.String()})
		request.Router.SnapshotFile = In(t, "../live.snapshot")
	}
	return request
}
