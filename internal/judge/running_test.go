package judge_test

import (
	"strings"
	"testing"

	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	. "github.com/vks-cmp/vks-cmp/internal/testkit"
)

const asksArgoCD = listed + "argocd: {snapshot: argocd.snapshot}\n"

// withTimeServer replaces every node.
var withTimeServer = Cluster + Variable("ntp", "other.example.com")

// running has these objects in Argo CD's snapshot, and no Application in Git.
func running(objects ...string) Files {
	return Files{".vks-cmp.yaml": asksArgoCD, "argocd.snapshot": strings.Join(objects, "---\n"), "app.yaml": ""}
}

func TestApplicationsThatOnlyArgoCDHas(t *testing.T) {
	rolled := Files{clusterFile: withTimeServer}
	live := func(pairs ...string) string { return automated(t, pruning, pairs...) + HoldsPayments }
	withSource := func(options string) string { return live("path: clusters", "path: clusters\n    "+options) }
	hidden := withSource("directory: {jsonnet: {extVars: [{name: a, value: <redacted by vks-cmp>}]}}")
	Table(t, map[string]verdict{
		"an edit arrives":              {base: running(live()), head: rolled, want: "roll payments"},
		"a removal arrives":            {base: running(live()), head: Files{clusterFile: ""}, want: "delete payments"},
		"a file that it does not read": {base: running(live()), head: Files{"values.yaml": "a: b"}},
		"its own options count":        {base: running(withSource("directory: {exclude: other.yaml}")), head: Files{"clusters/other.yaml": "[x"}},
		"a value of it is hidden": {
			base: running(hidden), head: Files{clusterFile: Replace(t, Cluster, "replicas: 4", "replicas: 5")}, want: "unknown payments",
		},
		"the change empties the snapshot": {
			base: running(live()), head: rolled.With("argocd.snapshot", ArgoConfig("")), want: "roll payments",
		},
		"the change points it elsewhere": {
			base: running(live()).With("docs/a.txt", "x"), head: rolled.With("argocd.snapshot", live("path: clusters", "path: docs")),
			want: "roll payments",
		},
	}, checkVerdict)
}

func TestGitsApplicationCountsOnlyIfSomethingAppliesIt(t *testing.T) {
	inGit := automated(t, pruning)
	moved := Files{"app.yaml": automated(t, pruning, "path: clusters", "path: bigger")}
	with := func(live string) Files {
		return running(live+HoldsPayments).With("app.yaml", inGit, "bigger/payments.yaml", withTimeServer)
	}
	other := automated(t, "{prune: true}")
	applied := Replace(t, other, "annotations: {", "annotations: {kubectl.kubernetes.io/last-applied-configuration: '{}', ")
	Table(t, map[string]verdict{
		"the live one is just like it":  {base: with(inGit), head: moved, want: "roll payments"},
		"kubectl has applied it":        {base: with(applied), head: moved, want: "roll payments"},
		"the live one was made by hand": {base: with(other), head: moved},
	}, checkVerdict)
}

func TestLiveGenerators(t *testing.T) {
	set := func(generator string) string {
		template := Objects(t, automated(t, pruning, "https://supervisor.example.com", "'{{server}}'"))[0].Pick("metadata", "spec")
		return "apiVersion: argoproj.io/v1alpha1\nkind: ApplicationSet\nmetadata: {name: fleet, namespace: argocd}\n" +
			"spec: {generators: [" + generator + "], template: " + manifest.Compact(template.Object) + "}\n"
	}
	selecting := func(env string) string { return set("{clusters: {selector: {matchLabels: {env: " + env + "}}}}") }
	made := automated(t, pruning, "  namespace: argocd\n", "  namespace: argocd\n  ownerReferences: [{kind: ApplicationSet, name: fleet}]\n") +
		HoldsPayments
	destination := DestinationSecret("supervisor", "env: prod")
	inGit := running(made, destination).With("set.yaml", selecting("prod"))
	rolled := Files{clusterFile: withTimeServer}
	Table(t, map[string]verdict{
		"a selector of saved labels": {base: running(selecting("prod"), made, destination), head: rolled, want: "roll payments"},
		"it stops matching":          {base: inGit, head: Files{"set.yaml": selecting("dev")}, want: "delete payments"},
		"it still matches": {
			base: inGit, head: Files{"set.yaml": set("{clusters: {selector: {matchExpressions: [{key: env, operator: Exists}]}}}")},
		},
		"what another generator has made":     {base: running(set("{plugin: {}}"), made), head: rolled, want: "roll payments"},
		"and a file that none of those reads": {base: running(set("{plugin: {}}"), made), head: Files{"values.yaml": "a: b"}},
	}, checkVerdict)
}
