package gate_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/vks-cmp/vks-cmp/internal/base/report"
	"github.com/vks-cmp/vks-cmp/internal/commands/gate"
	. "github.com/vks-cmp/vks-cmp/internal/testkit"
	"github.com/vks-cmp/vks-cmp/internal/testkit/repokit"
)

const (
	clusterFile  = "clusters/payments.yaml"
	approvalFile = ".vks-cmp/approvals/supervisor.example.com/prod/payments.approval"
)

var withTimeServer = Cluster + Variable("ntp", "a")

func approve(t *testing.T, choice gate.Choice) gate.Approval {
	t.Helper()
	choice.Reason = "meant"
	done, err := gate.Approve(t.Context(), gate.Request{Request: repokit.Request(t, "main", "3.4")}, choice)
	Must(t, err)
	return done
}

// onTopic commits a base, and edits a branch of it.
func onTopic(t *testing.T, base, head Files) {
	t.Helper()
	repokit.Change(t, base, nil)
	Git(t, "branch", "--move", "--force", "main")
	Git(t, "switch", "--quiet", "--create", "topic")
	repokit.Edit(t, head)
}

func merge(t *testing.T) {
	t.Helper()
	Commit(t)
	Git(t, "branch", "--force", "main")
}

// blocking are the gate's words for the topic branch.
func blocking(t *testing.T) string {
	t.Helper()
	var whys []string
	for _, blocker := range gateOn(t, repokit.Request(t, "main", "3.4")).Blocking {
		whys = append(whys, blocker.Why)
	}
	return strings.Join(slices.Compact(whys), " ")
}

func TestWhatAnApprovalOutlives(t *testing.T) {
	type example struct {
		later Files
		want  string
	}
	const proxy = "{httpProxy: 'http://user:" + SecretValue + "@proxy'}"
	approved := Cluster + Variable("proxy", proxy)
	edited := func(pairs ...string) Files { return Files{clusterFile: Replace(t, approved, pairs...)} }
	Table(t, map[string]example{
		"a label":               {edited("  namespace: prod\n", "  namespace: prod\n  labels: {team: a}\n"), ""},
		"a fresh snapshot":      {Files{"s.snapshot": NewSupervisor(t).Synced(false).Live("metadata labels a", "b").String()}, ""},
		"another hidden value":  {edited(SecretValue, "other"), "roll"},
		"another size":          {edited("replicas: 4", "replicas: 5"), "roll"},
		"another cause":         {edited("large", "small"), "roll unknown"},
		"a worse effect beside": {Files{"clusters/ns.yaml": ""}, "delete"},
	}, func(t *testing.T, test example) {
		base := fleet(t).With("clusters/ns.yaml", "{apiVersion: v1, kind: Namespace, metadata: {name: prod}}")
		base[".vks-cmp.yaml"] += "accept: [{rule: variable-undefined, reason: the example's class is short}]\n"
		onTopic(t, base, Files{clusterFile: approved})
		Equal(t, approve(t, gate.Choice{}).Written, []string{approvalFile})
		Lacks(t, Read(t, approvalFile), SecretValue)
		repokit.Edit(t, test.later)
		Equal(t, blocking(t), test.want)
	})
}

func TestAFileThatTheBaseHasEverHeldApprovesNothing(t *testing.T) {
	t.Parallel()
	onTopic(t, fleet(t), Files{clusterFile: withTimeServer})
	approve(t, gate.Choice{})
	stored := Read(t, approvalFile)
	merge(t)
	Git(t, "revert", "--no-edit", "--no-commit", "HEAD")
	merge(t)
	Write(t, Files{clusterFile: withTimeServer, approvalFile: "# once more\n" + stored})
	Contains(t, gateOn(t, repokit.Request(t, "main", "3.4")).Text(report.Style{}), "Blocked: 1 roll", "The base has held 1 approval before")
	approve(t, gate.Choice{})
	Equal(t, blocking(t), "")
}

func TestAnErrorIsApprovedOnlyByItsRule(t *testing.T) {
	t.Parallel()
	onTopic(t, fleet(t), Files{clusterFile: Replace(t, withTimeServer, "replicas: 3", "replicas: 4")})
	Contains(t, approve(t, gate.Choice{}).Text(), "Still blocked:", "--rule control-plane-size")
	Lacks(t, gateOn(t, repokit.Request(t, "main", "3.4")).Text(report.Style{}), "--reason")
	approve(t, gate.Choice{Rules: []string{"control-plane-size"}})
	Equal(t, blocking(t), "")
}

func TestAnApprovalOfFormat1ShowsItsReason(t *testing.T) {
	t.Parallel()
	const old = "{format: 1, id: k3x9, reason: a larger class, approved: [{object: Cluster prod/payments, why: roll, digest: ab}]}"
	onTopic(t, fleet(t), Files{clusterFile: withTimeServer, ".vks-cmp/approvals/2026-12-01-k3x9.approval": old})
	Contains(t, gateOn(t, repokit.Request(t, "main", "3.4")).Text(report.Style{}), "Blocked: 1 roll", "a larger class", "approve again")
}

func TestApproveRefusesAFileThatGitIgnores(t *testing.T) {
	t.Parallel()
	onTopic(t, fleet(t).With(".gitignore", ".*/\n"), Files{clusterFile: withTimeServer})
	_, err := gate.Approve(t.Context(), gate.Request{Request: repokit.Request(t, "main", "")}, gate.Choice{Reason: "meant"})
	Fails(t, err, approvalFile, "Git ignores")
}

// sealedFleet merges the seal of a Cluster that syncs by itself, and returns its Application.
func sealedFleet(t *testing.T) string {
	t.Helper()
	unsealed := Replace(t, SafeApplication, ",IncludeMutationWebhook=true", "", "  syncPolicy:\n", UsesPlugin+AutoSync)
	sealed := Replace(t, unsealed, "vks-cmp}", "vks-cmp, parameters: [{name: seal, string: 'true'}]}")
	live := NewSupervisor(t).Synced(false).OnlyPayments().String()
	onTopic(t, fleet(t).With("app.yaml", unsealed, "s.snapshot", live), Files{"app.yaml": sealed})
	Equal(t, blocking(t), "seal")
	approve(t, gate.Choice{})
	Equal(t, blocking(t), "")
	merge(t)
	return sealed
}

func TestTheGateOnASealedCluster(t *testing.T) {
	type example struct {
		// pushed has gone past the gate.
		pushed, head Files
		// application has pairs of texts to replace in it.
		application        []string
		want, afterApprove string
	}
	rolled := Files{clusterFile: withTimeServer}
	const paths = "annotations: {argocd.argoproj.io/manifest-generate-paths: ., "
	Table(t, map[string]example{
		"a pool grows":         {head: Files{clusterFile: Replace(t, Cluster, "replicas: 4", "replicas: 6")}},
		"a roll":               {head: rolled, want: "roll seal"},
		"the file goes":        {head: Files{approvalFile: ""}, want: "seal"},
		"the parameter goes":   {application: []string{"'true'", "'false'"}, want: "unprotect"},
		"the file is not sent": {application: []string{"annotations: {", paths}, want: "seal", afterApprove: "seal"},

		"a push waits":           {pushed: rolled, want: "roll seal"},
		"the push is undone":     {pushed: rolled, head: Files{clusterFile: Cluster}},
		"the seal makes way":     {pushed: rolled, application: []string{"'true'", "'false'"}, want: "roll unprotect"},
		"the base's file is bad": {pushed: Files{approvalFile: "["}, want: "seal"},
	}, func(t *testing.T, test example) {
		sealed := sealedFleet(t)
		if test.pushed != nil {
			repokit.Edit(t, test.pushed)
			merge(t)
		}
		repokit.Edit(t, test.head)
		Write(t, Files{"app.yaml": Replace(t, sealed, test.application...)})
		Equal(t, blocking(t), test.want)
		approve(t, gate.Choice{})
		Equal(t, blocking(t), test.afterApprove)
	})
}

func TestASealIsRenewedWithTheEditBehindAPin(t *testing.T) {
	t.Parallel()
	sealed := sealedFleet(t)
	pin := func(tag string) {
		Git(t, "tag", tag)
		Write(t, Files{"app.yaml": Replace(t, sealed, "path: clusters", "path: clusters\n    targetRevision: "+tag)})
	}
	pin("v1")
	merge(t)

	Write(t, Files{clusterFile: withTimeServer})
	Equal(t, blocking(t), "seal")
	Commit(t)
	pin("unsealed")
	approve(t, gate.Choice{})
	Equal(t, blocking(t), "seal")
	Commit(t)

	pin("v2")
	Equal(t, blocking(t), "")
}
