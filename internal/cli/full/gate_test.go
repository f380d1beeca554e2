package full

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/vks-cmp/vks-cmp/internal/base/report"
	"github.com/vks-cmp/vks-cmp/internal/commands/gate"
	. "github.com/vks-cmp/vks-cmp/internal/testkit"
)

const projectFile = "supervisors: [{destination: 'https://supervisor.example.com', snapshot: s.snapshot}]\n"

// gatedFleet commits a patched Application, its Cluster and their snapshot.
func gatedFleet(t *testing.T, cluster string, change func(*Supervisor)) {
	fleet(t, cluster, SafeApplication, func(s *Supervisor) {
		s.Synced(false).Add("{apiVersion: vmoperator.vmware.com/v1alpha2, kind: VirtualMachineClass, metadata: {name: best-effort-small, " +
			"namespace: prod}, spec: {hardware: {cpus: 2, memory: 4Gi}}}")
		if change != nil {
			change(s)
		}
	})
	Write(t, Files{".vks-cmp.yaml": projectFile, "clusters/keep.txt": "x"})
	vks(t, 0, "patch --write")
	Commit(t)
}

func editCluster(t *testing.T, pairs ...string) {
	Write(t, Files{"clusters/payments.yaml": Replace(t, Read(t, "clusters/payments.yaml"), pairs...)})
}

// blocking spells why the gate blocks, and checks that its exit code agrees.
func blocking(t *testing.T) string {
	t.Helper()
	return blockingSince(t, "HEAD")
}

func blockingSince(t *testing.T, base string) string {
	t.Helper()
	run := runWith(t, "", nil, "gate", "--base", base, "-o", "json")
	result := decode[gate.Result](t, run)
	var causes []string
	for _, blocker := range result.Blocking {
		causes = append(causes, blocker.Why)
	}
	Equal(t, []bool{result.Pass, run.exit == 0}, []bool{len(causes) == 0, len(causes) == 0})
	return strings.Join(causes, " ")
}

func TestWhatBlocksTheGate(t *testing.T) {
	const paused = "spec:\n  paused: true\n"
	type example struct {
		edit []string
		want string
	}
	Table(t, map[string]example{
		"nothing":                {nil, ""},
		"a pool grows":           {[]string{"replicas: 4", "replicas: 6"}, ""},
		"a pool loses its nodes": {[]string{"replicas: 4", "replicas: 0"}, "shrink"},
		"a roll":                 {[]string{"large", "small"}, "roll"},
		"a roll under a pause":   {[]string{"large", "small", "spec:\n", paused}, "roll unknown"},
		"a pool goes":            {[]string{BatchPool, ""}, "delete"},
		"an error":               {[]string{"replicas: 3", "replicas: 4"}, "control-plane-size"},
	}, func(t *testing.T, test example) {
		gatedFleet(t, Cluster, nil)
		editCluster(t, test.edit...)
		Equal(t, blocking(t), test.want)
	})
}

func TestAnApplicationThatLosesASettingBlocks(t *testing.T) {
	t.Parallel()
	gatedFleet(t, Cluster, nil)
	Write(t, Files{"app.yaml": Replace(t, Read(t, "app.yaml"), ", ClientSideApplyMigration=false", "")})
	Contains(t, blocking(t), "settings-missing")
}

func TestAnApprovalHoldsForOneChange(t *testing.T) {
	t.Parallel()
	gatedFleet(t, Cluster, nil)
	editCluster(t, "large", "small")
	refused(t, "approve --base HEAD", "--reason is missing")
	vks(t, 0, "approve --base HEAD --reason <b>@cheaper")
	Contains(t, vks(t, 0, "gate --base HEAD -o markdown").stdout, "## vks-cmp gate: Passes", "&lt;b&gt;@&#8203;cheaper", "6 CPUs")

	Write(t, Files{"s.snapshot": Read(t, "s.snapshot") + "# refreshed\n"})
	Equal(t, blocking(t), "")
	editCluster(t, "replicas: 4", "replicas: 5")
	Contains(t, vks(t, 1, "gate --base HEAD").stdout, "1 approval lapsed")
}

func TestAnApprovalThatTheBaseHoldsApprovesNothing(t *testing.T) {
	t.Parallel()
	gatedFleet(t, Cluster, nil)
	editCluster(t, "large", "small")
	vks(t, 0, "approve --base HEAD --reason first")
	editCluster(t, "small", "large")
	Commit(t)
	editCluster(t, "large", "small")
	Equal(t, blocking(t), "roll")
	vks(t, 0, "approve --base HEAD --reason second")
	Equal(t, blocking(t), "")
}

func TestADeletionIsApprovedByName(t *testing.T) {
	t.Parallel()
	gatedFleet(t, Cluster, nil)
	Remove(t, "clusters/payments.yaml")
	Contains(t, vks(t, 1, "approve --base HEAD --reason gone").stdout, "--cluster=prod/payments")
	refused(t, "approve --base HEAD --reason gone --cluster paymnets", "nothing of such a Cluster")
	vks(t, 0, "approve --base HEAD --reason gone --cluster payments")
	Equal(t, blocking(t), "")
}

func TestAMalformedApprovalIsAnError(t *testing.T) {
	t.Parallel()
	gatedFleet(t, Cluster, nil)
	Write(t, Files{".vks-cmp/approvals/mine.approval": "approved: everything\n"})
	refused(t, "gate --base HEAD", "mine.approval:1: is no approval")
}

func TestAStandingErrorBlocksOnlyAChangeToItsCluster(t *testing.T) {
	t.Parallel()
	gatedFleet(t, Replace(t, Cluster, "replicas: 3", "replicas: 6"), nil)
	Write(t, Files{"README.md": "text"})
	Contains(t, vks(t, 0, "gate --base HEAD").stdout, "The base already has")
	editCluster(t, "replicas: 4", "replicas: 5")
	Equal(t, blocking(t), "control-plane-size")

	Write(t, Files{".vks-cmp.yaml": projectFile + "accept: [{rule: control-plane-size, cluster: prod/payments, reason: a lab}]\n"})
	Equal(t, blocking(t), "accept")
	Commit(t)
	Lacks(t, vks(t, 0, "check").stdout, "control-plane-size")
}

func TestStaleAcceptancesAreReported(t *testing.T) {
	t.Parallel()
	gatedFleet(t, Cluster, nil)
	Write(t, Files{
		".vks-cmp.yaml": projectFile + "accept:\n- {rule: pool-name, reason: old, until: 2020-01-31}\n- {rule: etcd-volume, reason: gone}\n",
	})
	Contains(t, vks(t, 0, "check").stdout, "expired after 2020-01-31", "matches no finding")
	Write(t, Files{".vks-cmp.yaml": "accept: [{rule: pool-nam, reason: x}]\n"})
	refused(t, "check", ".vks-cmp.yaml:1", "did you mean pool-name?")
}

func TestAnUninstallNeedsApproval(t *testing.T) {
	t.Parallel()
	const install = "{apiVersion: addons.kubernetes.vmware.com/v1alpha1, kind: AddonInstall, metadata: {name: ingress, namespace: prod}, " +
		"spec: {addonRef: {name: contour}, clusters: [{selector: {matchLabels: {ingress: contour}}}]}}"
	labelled := Replace(t, Cluster, "  namespace: prod\n", "  namespace: prod\n  labels: {ingress: contour}\n")
	gatedFleet(t, labelled, func(s *Supervisor) { s.Add(install) })
	editCluster(t, "ingress: contour", "ingress: none")
	Equal(t, blocking(t), "uninstall")
}

func TestTheCommentOfAThousandClustersFits(t *testing.T) {
	t.Parallel()
	many := func(size func(int) string) string {
		var out strings.Builder
		for i := range 1000 {
			out.WriteString("---\n" + Replace(t, Cluster, "payments", fmt.Sprint("c", i), "large", size(i)))
		}
		return out.String()
	}
	Repo(t, Files{"many.yaml": many(func(int) string { return "large" })})
	Commit(t)
	Write(t, Files{"many.yaml": many(func(i int) string { return fmt.Sprint("size", i) })})
	vks(t, 1, "gate --base HEAD --comment comment.md")
	Equal(t, len(Read(t, "comment.md")) <= report.CommentLimit, true)
	Contains(t, Read(t, "comment.md"), "## vks-cmp gate: Blocked: 1000 roll", "more are left out")
}

// Each command that a report prints must run as printed, also where there are several Supervisors.
func TestEachPrintedCommandRuns(t *testing.T) {
	t.Parallel()
	Examples(t)
	const second = "- {destination: west, context: west, snapshot: examples/fleet/supervisor.snapshot}\n"
	Write(t,
		Files{".vks-cmp.yaml": "exclude: [examples/applicationset, examples/helm, examples/kustomize, examples/multi-source]\nsupervisors:\n" +
			"- {destination: 'https://supervisor.example.com:6443', context: east, snapshot: examples/fleet/supervisor.snapshot}\n" + second},
	)
	Commit(t)
	var printed string
	for _, line := range []string{"check", "status --to v1.33", "status --vks 3.8", "plan", "drift"} {
		run := runWith(t, "", nil, strings.Fields(line)...)
		printed += run.stdout + run.stderr
	}
	commands := regexp.MustCompile("`vks-cmp ([^`]+)`|(?m)^  vks-cmp (.*?)  #").FindAllStringSubmatch(printed, -1)
	Equal(t, len(commands) > 10, true)
	ran := map[string]bool{}
	for _, command := range commands {
		// There is no Supervisor here, so a command that needs one runs on the snapshot.
		line := strings.NewReplacer(" --live", "", " --apply", "", "NAME", "builtin-generic-v3.4.0").Replace(command[1] + command[2])
		if ran[line] || strings.HasPrefix(line, "snapshot") {
			continue
		}
		ran[line] = true
		run := runWith(t, "", nil, strings.Fields(strings.ReplaceAll(line, "'", ""))...)
		if run.exit == 2 && !strings.Contains(line, "--release-ownership") {
			t.Errorf("vks-cmp %s: %s", line, run.stderr)
		}
		Git(t, "checkout", "--quiet", ".")
	}
	cures := vks(t, 1, "check").stdout
	_, cures, _ = strings.Cut(cures, "Run them in this order")
	Equal(t, strings.Index(cures, "vks-cmp patch") < strings.Index(cures, "vks-cmp repair"), true)
}

func TestHelpAndCompletion(t *testing.T) {
	t.Parallel()
	gatedFleet(t, Cluster, nil)
	Contains(t, vks(t, 0, "--help").stdout, "Judge a change:\n  gate")
	Contains(t, vks(t, 0, "gate --help").stdout, "1  something blocks the change", "Examples:")
	Contains(t, vks(t, 0, "explain pool-name").stdout, "cannot name a machine")
	Contains(t, vks(t, 0, "explain shrink").stdout, "needs-approval: ", "A node group loses nodes")
	refused(t, "chek", "did you mean check?")
	for line, word := range map[string]string{
		"upgrade --cluster": "payments", "upgrade --to": "v1.32", "migrate --class": "builtin-generic-v3.1.0", "explain": "pool-name",
	} {
		Contains(t, runWith(t, "", nil, append(strings.Fields("__complete "+line), "")...).stdout, word+"\n")
	}
}

func TestAnEditedSnapshotHidesNothing(t *testing.T) {
	const install = "{apiVersion: addons.kubernetes.vmware.com/v1alpha1, kind: AddonInstall, metadata: {name: ingress, namespace: prod}, " +
		"spec: {addonRef: {name: contour}, clusters: [{selector: {matchLabels: {ingress: contour}}}]}}"
	const bounds = "metadata: {annotations: {cluster.x-k8s.io/cluster-api-autoscaler-node-group-min-size: '1', " +
		"cluster.x-k8s.io/cluster-api-autoscaler-node-group-max-size: '%d'}}"
	type example struct {
		// before and after are the texts of the Cluster, and hide is the edit of the snapshot.
		before, after string
		hide          []string
		want          string
	}
	labelled := Replace(t, Cluster, "  namespace: prod\n", "  namespace: prod\n  labels: {ingress: contour}\n")
	autoscaled := func(most int) string { return Replace(t, Cluster, "replicas: 4", fmt.Sprintf(bounds, most)) }
	Table(t, map[string]example{
		"an uninstall": {labelled, Cluster, []string{"ingress: contour", "ingress: other"}, "uninstall"},
		"a shrink":     {autoscaled(5), autoscaled(2), []string{"replicas: 4", "replicas: 1"}, "shrink"},
	}, func(t *testing.T, test example) {
		gatedFleet(t, test.before, func(s *Supervisor) { s.Add(install) })
		Write(t, Files{"clusters/payments.yaml": test.after, "s.snapshot": Replace(t, Read(t, "s.snapshot"), test.hide...)})
		Equal(t, blocking(t), test.want)
	})
}

func TestNamesakesOnTwoSupervisorsAreApprovedApart(t *testing.T) {
	t.Parallel()
	files := Files{".vks-cmp.yaml": "supervisors: [{destination: east}, {destination: west}]\n"}
	for _, site := range []string{"east", "west"} {
		files[site+"/payments.yaml"], files[site+"/keep.txt"] = Cluster, "x"
		files[site+".yaml"] = Replace(t, SafeApplication,
			"name: payments", "name: "+site, "server: https://supervisor.example.com", "name: "+site, "path: clusters", "path: "+site)
	}
	Repo(t, files)
	Commit(t)
	Remove(t, "east/payments.yaml", "west/payments.yaml")
	Contains(t, vks(t, 1, "gate --base HEAD").stdout, "--cluster=prod/payments@east", "--cluster=prod/payments@west")
	refused(t, "approve --base HEAD --reason gone --cluster prod/payments", "stands for prod/payments@east and prod/payments@west")
	vks(t, 0, "approve --base HEAD --reason gone --cluster payments@west")
	left := decode[gate.Result](t, vks(t, 1, "gate --base HEAD -o json")).Blocking
	Equal(t, []any{len(left), left[0].Supervisor}, []any{1, "east"})
}

func TestASnapshotThatIsBehindTheBaseBringsNoError(t *testing.T) {
	t.Parallel()
	gatedFleet(t, Replace(t, Cluster, Version, Release32), nil)
	Write(t, Files{"app.yaml": Replace(t, Read(t, "app.yaml"), "  syncPolicy:\n", AutoSync)})
	Commit(t)
	editCluster(t, "replicas: 4", "replicas: 5")
	Contains(t, vks(t, 0, "gate --base HEAD").stdout, "The snapshot is behind the base")
}

func TestTheGateTellsOfAnEditThatNoApplicationReadsYet(t *testing.T) {
	t.Parallel()
	gatedFleet(t, Cluster, func(s *Supervisor) { s.OnlyPayments() })
	Git(t, "tag", "v1")
	Write(t, Files{"app.yaml": Replace(t, Read(t, "app.yaml"), "path: clusters", "path: clusters\n    targetRevision: v1")})
	Commit(t)
	editCluster(t, "large", "small")
	Contains(t, vks(t, 0, "gate --base HEAD").stdout, "clusters/payments.yaml, that an Application reads at another revision")
}

func TestAShortNameApprovesNoDeletionByAccident(t *testing.T) {
	t.Parallel()
	gatedFleet(t, Cluster, nil)
	Write(t, Files{"clusters/namesake.yaml": Replace(t, Cluster, "namespace: prod", "namespace: dev")})
	Commit(t)
	Remove(t, "clusters/namesake.yaml")
	editCluster(t, "large", "small")
	refused(t, "approve --base HEAD --reason cheaper --cluster payments", "stands for dev/payments and prod/payments")
}

func TestFollowingARebaseNeedsNoApproval(t *testing.T) {
	t.Parallel()
	gatedFleet(t, Cluster, func(s *Supervisor) { s.Set("Cluster", "payments", "spec topology class", "builtin-generic-v3.4.0") })
	vks(t, 0, "migrate --class live --write")
	Contains(t, Read(t, "clusters/payments.yaml"), "builtin-generic-v3.4.0")
	Equal(t, blocking(t), "")
	editCluster(t, "large", "small")
	Equal(t, blocking(t), "roll")
}

func TestTheCommentNeverKeepsThePullRequestsText(t *testing.T) {
	comments := map[string]Files{
		"a file":                {"out/comment.md": "Passes"},
		"a link":                {"out/comment.md": "-> ../../outside/comment.md"},
		"a link to a directory": {"out": "-> ../outside"},
	}
	Table(t, comments, func(t *testing.T, files Files) {
		gatedFleet(t, Cluster, nil)
		Write(t, files.With("../outside/comment.md", "Passes", ".vks-cmp.yaml", "bad: 1"))
		vks(t, 2, "gate --base HEAD --comment out/comment.md")
		Equal(t, []string{Read(t, "out/comment.md"), Read(t, "../outside/comment.md")}, []string{gate.UnfinishedComment, "Passes"})
	})
}

func TestApproveFollowsNoLink(t *testing.T) {
	t.Parallel()
	gatedFleet(t, Cluster, nil)
	editCluster(t, "large", "small")
	Write(t, Files{"../outside/mine": "x", ".vks-cmp": "-> ../outside"})
	refused(t, "approve --base HEAD --reason cheaper", ".vks-cmp")
	Enter(t, "../outside")
	Equal(t, Tree(t), Files{"mine": "x"})
}

func TestTheGateJudgesTheWholeRepository(t *testing.T) {
	t.Parallel()
	gatedFleet(t, Cluster, nil)
	Write(t, Files{"docs/README.md": "text"})
	editCluster(t, "large", "small")
	result := decode[gate.Result](t, vks(t, 1, "gate docs --base HEAD -o json"))
	Equal(t, []int{len(result.Blocking), len(result.Clusters)}, []int{1, 0})
	Enter(t, "docs")
	Equal(t, blocking(t), "roll")
}
