package audit_test

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/vks-cmp/vks-cmp/internal/argocd/appset"
	"github.com/vks-cmp/vks-cmp/internal/argocd/audit"
	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/base/report"
	"github.com/vks-cmp/vks-cmp/internal/commands/check"
	"github.com/vks-cmp/vks-cmp/internal/commands/patch"
	. "github.com/vks-cmp/vks-cmp/internal/testkit"
	"github.com/vks-cmp/vks-cmp/internal/testkit/repokit"
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
)

func audited(t *testing.T, files Files, version string) report.Findings {
	t.Helper()
	tree := repokit.Collect(t, files, version)
	Must(t, tree.Gaps.Err())
	return slices.DeleteFunc(check.Run(nil, repokit.Sync(t, tree, nil)).Findings, func(f report.Finding) bool {
		return f.Rule == report.NotChecked
	})
}

// setOf makes an ApplicationSet of an Application, with more fields in its spec.
func setOf(t *testing.T, application, fields string) string {
	set := manifest.New(Value(t, "{apiVersion: argoproj.io/v1alpha1, kind: ApplicationSet, metadata: {name: fleet}, spec: {"+fields+"}}"), "")
	set.Set(appset.GeneratorsPath, Value(t, "[{list: {elements: [{}]}}]"))
	set.Set(appset.TemplatePath, Objects(t, application)[0].Object)
	return manifest.Compact(set.Object)
}

func TestAudit(t *testing.T) {
	type example struct{ cluster, application, version, want, text string }
	options := func(more string) string {
		return Replace(t, SafeApplication, "Migration=false", "Migration=false, "+more)
	}
	own := func(options string) string {
		return Annotated(Cluster, "argocd.argoproj.io/sync-options: '"+options+"'")
	}
	cascading := func(application string) string {
		return Replace(t, application,
			"  namespace: argocd\n", "  namespace: argocd\n  finalizers: [resources-finalizer.argocd.argoproj.io/background]\n",
		)
	}
	const prunes, keeps = "    automated: {prune: true}\n", "syncPolicy: {preserveResourcesOnDeletion: true}"
	ignoring := func(rules string) string {
		return setOf(t, SafeApplication, keeps+", ignoreApplicationDifferences: [{"+rules+"}]")
	}
	respecting := func(rule string) string { return options("RespectIgnoreDifferences=true") + JQRule(rule) }
	withSecret := Cluster + "---\n{apiVersion: v1, kind: Secret, metadata: {name: ca}}"
	Table(t, map[string]example{
		"the finalizer": {
			application: cascading(SafeApplication),
			want:        "warning:unprotected-delete",
			text:        "deleting the Application deletes",
		},
		"and Delete on the Cluster":     {cluster: own("Delete=confirm"), application: cascading(SafeApplication)},
		"and Helm's policy":             {cluster: Annotated(Cluster, "helm.sh/resource-policy: keep"), application: cascading(SafeApplication)},
		"and Delete on the Application": {application: cascading(options("Delete=false")), version: "3.4"},
		"which 3.3 does not read":       {application: cascading(options("Delete=false")), version: "3.3", want: "warning:unprotected-delete"},
		"a TKC": {
			cluster:     TKC,
			application: cascading(Application) + AutoSync[:14] + prunes,
			want:        "warning:unprotected-delete warning:unprotected-prune",
			text:        "TanzuKubernetesCluster",
		},
		"Prune on the Application":              {application: options("Prune=false") + prunes, version: "3.4"},
		"which an unknown version may not read": {application: options("Prune=false") + prunes, want: "warning:unprotected-prune"},
		"which the Cluster weakens": {
			cluster:     own("Prune=confirm"),
			application: options("Prune=false") + prunes,
			want:        "warning:protection-weakened",
		},
		"an ApplicationSet":     {application: setOf(t, SafeApplication, ""), want: "warning:unprotected-delete", text: "loses that element"},
		"that preserves":        {application: setOf(t, SafeApplication, keeps)},
		"but has the finalizer": {application: setOf(t, cascading(SafeApplication), keeps), want: "warning:unprotected-delete"},
		"create-only": {
			application: setOf(t, SafeApplication, "syncPolicy: {preserveResourcesOnDeletion: true, applicationsSync: create-only}"),
			want:        "warning:template-not-applied",
			text:        "create-update",
		},
		"a preserved annotation": {
			application: setOf(t, SafeApplication, keeps+", preservedFields: {annotations: [argocd.argoproj.io/compare-options]}"),
			want:        "warning:template-not-applied",
		},
		"ignored sync options": {
			application: ignoring("jsonPointers: [/spec/syncPolicy]"),
			want:        "warning:template-not-applied",
			text:        "spec.syncPolicy.syncOptions",
		},
		"ignored rules, by jq": {
			application: ignoring(`jqPathExpressions: ['.spec | .["ignore" + "Differences"]']`),
			want:        "warning:template-not-applied",
		},
		"ignored auto-sync":            {application: ignoring("jsonPointers: [/spec/syncPolicy/automated, /spec/source/targetRevision]")},
		"another Application's":        {application: ignoring("name: other, jsonPointers: [/spec]")},
		"a Secret":                     {cluster: withSecret, want: "warning:secrets-exposed", text: "Secret prod/ca (CVE-2026-42880)"},
		"a Secret on a mended version": {cluster: withSecret, version: "3.3.9"},
		"a respected rule in a list": {
			application: respecting(`.spec.topology | .["vari" + "ables"][] | select(.name == "other")`),
			want:        "error:respect-ignore-differences",
		},
		"a respected rule that names it": {
			application: respecting(`.metadata.annotations["example.com/variables"]`),
			want:        "warning:respect-ignore-differences",
			text:        "it stays",
		},
	}, func(t *testing.T, test example) {
		findings := audited(t, repokit.Layout(cmp.Or(test.cluster, Cluster), cmp.Or(test.application, SafeApplication)), test.version)
		Equal(t, repokit.Rules(findings), test.want)
		Contains(t, findings.Text(report.Style{}), test.text)
	})
}

// Whatever check sends to patch, patch cures or refuses.
func TestPatchCuresWhatCheckSendsToIt(t *testing.T) {
	t.Parallel()
	rules := []string{
		`.spec.topology.variables[] | select(.name == "user")`,
		`.spec.topology.variables[0]`,
		`.spec.topology.variables`,
		`.metadata.labels`,
		cluster.PoolRule,
	}
	for seed := range uint64(60) {
		random := rand.New(rand.NewPCG(seed, 0))
		some := func(choices ...string) string {
			return strings.Join(slices.DeleteFunc(choices, func(string) bool { return random.IntN(2) == 0 }), ",")
		}
		application := Annotated(
			Application,
			"argocd.argoproj.io/compare-options: '"+some("ServerSideDiff=true", "ServerSideDiff=false", "IncludeMutationWebhook=true")+"'",
		) +
			"  syncPolicy: {syncOptions: [" +
			some("ServerSideApply=true", "ServerSideApply=false", "RespectIgnoreDifferences=true", "ClientSideApplyMigration=false") + "]}\n" +
			JQRule(rules[random.IntN(len(rules))])
		files := repokit.Layout(Replace(t, Cluster, Version, "v1.31")+[]string{"", Variable("user", "{}")}[random.IntN(2)], application)
		patcher, err := patch.New(t.Context(), patch.Options{Repo: RepoAt(t, files)})
		Must(t, err)
		result, err := patcher.File(t.Context(), manifest.NewContent("app.yaml", []byte(application)))
		Must(t, err)
		Lacks(t, audited(t, files.With("app.yaml", string(result.Content.Data)), "").Text(report.Style{}), audit.RunPatch)
		again, err := patcher.File(t.Context(), result.Content)
		Must(t, err)
		Equal(t, string(again.Content.Data), string(result.Content.Data))
	}
}
