package fix_test

import (
	"fmt"
	"path/filepath"
	"testing"

	"github.com/vks-cmp/vks-cmp/internal/argocd/pluginspec"
	"github.com/vks-cmp/vks-cmp/internal/commands/fix"
	. "github.com/vks-cmp/vks-cmp/internal/testkit"
	"github.com/vks-cmp/vks-cmp/internal/testkit/repokit"
)

func TestFix(t *testing.T) {
	type example struct {
		files     Files
		protect   bool
		has, says string
	}
	never := Application + "  syncPolicy: {syncOptions: [Prune=false]}\n"
	rolling := "{apiVersion: argoproj.io/v1alpha1, kind: ApplicationSet, metadata: {name: s}, spec: {strategy: {type: RollingSync}, " +
		"generators: [{list: {elements: [{a: b}]}}], template: {metadata: {name: a}, spec: {source: {path: clusters}}}}}"
	approving := Annotated(Application, "argocd.argoproj.io/deletion-approved: '2999-01-01T00:00:00Z'")
	Table(t, map[string]example{
		"the sync option": {files: repokit.Layout(Cluster, ""), has: "sync-options: ServerSideApply=true\n"},
		"a pasted export": {
			files: repokit.Layout(Cluster+"status: {phase: Provisioned}\n", ""),
			has:   "value: gold\n",
			says:  "removed status",
		},
		"protection":                        {files: repokit.Layout(Cluster, Application), protect: true, has: "Prune=confirm,Delete=confirm"},
		"never weaker than the Application": {files: repokit.Layout(Cluster, never), protect: true, has: "Prune=false,Delete=confirm"},
		"under RollingSync":                 {files: repokit.Layout(Cluster, rolling), protect: true, has: "Prune=false,Delete=confirm"},
		"with an approval in advance":       {files: repokit.Layout(Cluster, approving), protect: true, has: "Prune=false,Delete=false"},
		"a TKC":                             {files: repokit.Layout(TKC, never), protect: true, has: "'Prune=false,Delete=confirm'"},
		"a hook": {
			files: repokit.Layout(Annotated(Cluster, "helm.sh/hook: post-install"), ""),
			says:  "makes it a hook",
		},
	}, func(t *testing.T, test example) {
		request := fix.Request{
			Paths:  []string{filepath.Join(RepoAt(t, test.files), "clusters")},
			Values: pluginspec.Values{pluginspec.Protect: {fmt.Sprint(test.protect)}},
		}
		result, err := fix.Run(t.Context(), request)
		Must(t, err)
		Contains(t, fmt.Sprint(result.Notes, result.Faults), test.says)
		Equal(t, len(result.Files) == 1, test.has != "")
		for _, file := range result.Files {
			Contains(t, string(file.New.Data), test.has)
			Lacks(t, string(file.New.Data), "status:")
		}
	})
}
