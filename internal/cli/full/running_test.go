package full

import (
	"slices"
	"strings"
	"testing"

	. "github.com/vks-cmp/vks-cmp/internal/testkit"
)

const projectWithArgoCD = "argocd: {snapshot: argocd.snapshot, version: '3.4'}\n" +
	"supervisors: [{destination: 'https://supervisor.example.com', snapshot: s.snapshot}]\n"

func onlyPayments(t *testing.T) string { return NewSupervisor(t).Synced(false).OnlyPayments().String() }

// outsideGit commits a Cluster, and then a snapshot in which Argo CD has synced that commit.
func outsideGit(t *testing.T, cluster, application, liveName string) {
	t.Helper()
	Repo(t, Files{"clusters/payments.yaml": cluster, "s.snapshot": onlyPayments(t)})
	Commit(t)
	Git(t, "remote", "add", "origin", "https://git.example.com/fleet.git")
	status := LiveStatus(strings.TrimSpace(Git(t, "rev-parse", "HEAD")), "cluster.x-k8s.io", "Cluster", liveName)
	Write(t, Files{".vks-cmp.yaml": projectWithArgoCD, "argocd.snapshot": application + status})
	Commit(t)
}

func TestWhatIsRenderedIsHeldAgainstWhatArgoCDHasSynced(t *testing.T) {
	Table(t, map[string]struct{ cluster, liveName, want string }{
		"they agree":       {Cluster, "payments", ""},
		"another resource": {Cluster, "search", "Argo CD has Cluster prod/search, and vks-cmp does not render it"},
		"another value":    {Replace(t, Cluster, "replicas: 4", "replicas: 6"), "payments", "has other values than vks-cmp renders"},
	}, func(t *testing.T, test struct{ cluster, liveName, want string }) {
		outsideGit(t, test.cluster, SafeApplication, test.liveName)
		checked := runWith(t, "", nil, "check").stdout
		Contains(t, checked, test.want)
		Equal(t, strings.Contains(checked, "rendering-differs"), test.want != "")

		Write(t, Files{"values.yaml": "a: b"})
		Equal(t, runWith(t, "", nil, "gate", "--base", "HEAD").exit == 1, test.want != "")
	})
}

func TestEveryCommandKnowsAnApplicationThatHasNoFile(t *testing.T) {
	t.Parallel()
	outsideGit(t, Cluster, Application, "payments")
	type row struct{ Name, Application, Sync string }
	rows := decode[struct{ Clusters []row }](t, vks(t, 0, "status --cluster payments -o json")).Clusters
	Equal(t, rows, []row{{"payments", "payments", "Synced"}})

	const cure = "vks-cmp patch --live payments -n argocd --apply"
	Contains(t, vks(t, 1, "check").stdout, cure)
	Contains(t, vks(t, 1, "patch --check").stderr, cure)
	before := Read(t, "argocd.snapshot")
	vks(t, 0, "fix --write")
	Contains(t, Read(t, "clusters/payments.yaml"), "Prune=")
	Equal(t, Read(t, "argocd.snapshot"), before)
}

func TestAMissingOrMalformedSnapshotOfArgoCDIsAnError(t *testing.T) {
	t.Parallel()
	outsideGit(t, Cluster, SafeApplication, "payments")
	for _, spoil := range []func(){func() { Write(t, Files{"argocd.snapshot": "items: ["}) }, func() { Remove(t, "argocd.snapshot") }} {
		spoil()
		for _, line := range []string{"check", "status", "plan", "gate --base HEAD", "patch --check", "fix --check", "upgrade --to patch"} {
			Contains(t, vks(t, 2, line).stderr, "argocd.snapshot")
		}
	}
}

func TestARepositoryOfApplicationsAndOneOfClustersEachHaveTheGate(t *testing.T) {
	t.Parallel()
	const supervisors = "supervisors: [{destination: 'https://supervisor.example.com'}]\n"
	shared := Files{".vks-cmp.yaml": supervisors, "snapshots/supervisor.example.com.snapshot": onlyPayments(t)}
	clone := func(name string, files Files) string {
		Repo(t, files)
		Write(t, shared)
		Commit(t)
		Git(t, "remote", "add", "origin", "https://git.example.com/"+name+".git")
		return In(t, ".")
	}
	rolled := Cluster + Variable("ntp", "other.example.com")
	clusters := clone("fleet", Files{"clusters/payments.yaml": Cluster, "next/payments.yaml": rolled})
	applications := clone("apps", Files{"app.yaml": SafeApplication})
	whys := func(flags ...string) (whys []string) {
		answer := decode[struct{ Blocking []struct{ Why string } }](t, vks(t, 1, "gate --base HEAD -o json", flags...))
		for _, blocker := range answer.Blocking {
			whys = append(whys, blocker.Why)
		}
		return slices.Compact(whys)
	}

	Write(t, Files{"app.yaml": Replace(t, SafeApplication, "path: clusters", "path: next")})
	Equal(t, whys(), []string{"unknown"})
	Equal(t, whys("--checkout", "git@git.example.com:fleet.git="+clusters), []string{"roll"})
	Git(t, "checkout", "--quiet", ".")

	Enter(t, clusters)
	Write(t, Files{"clusters/payments.yaml": rolled})
	Equal(t, whys("--checkout", "https://git.example.com/apps.git="+applications), []string{"roll"})
	refused(t, "gate --base HEAD --checkout https://git.example.com/apps.git=clusters", "not the top directory of a Git clone")
}
