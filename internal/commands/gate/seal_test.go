//go:build renderers

package gate_test

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/commands/gate"
	"github.com/vks-cmp/vks-cmp/internal/commands/patch"
	"github.com/vks-cmp/vks-cmp/internal/repo"
	"github.com/vks-cmp/vks-cmp/internal/repo/sourceedit"
	. "github.com/vks-cmp/vks-cmp/internal/testkit"
	"github.com/vks-cmp/vks-cmp/internal/testkit/recorded"
	"github.com/vks-cmp/vks-cmp/internal/testkit/repokit"
	"github.com/vks-cmp/vks-cmp/plugin"
)

// sealAll is `patch --plugin --seal --write`. An Application that cannot be patched stays as it is.
func sealAll(t *testing.T) {
	patcher, err := patch.New(t.Context(), patch.Options{Plugin: true, Seal: true, Settings: repokit.Settings(t, "3.4")})
	Must(t, err)
	_, err = sourceedit.Write(t.Context(), patcher.Paths(t.Context(), []string{In(t, ".")}, nil).Files)
	Must(t, err)
}

// refusalsOfThePlugin runs it as Argo CD would, for each sealed source that follows the work tree.
func refusalsOfThePlugin(t *testing.T) (refusals []error, sources int) {
	tree, err := repo.Collect(t.Context(), repo.Query{Paths: []string{In(t, ".")}, Settings: repokit.Settings(t, "3.4")})
	Must(t, err)
	for _, node := range tree.Nodes {
		for _, source := range node.Sources {
			if source.Rendering == nil || source.Fails() || !source.Source.UsesPlugin() || source.Source.TargetRevision() == "v1" {
				continue
			}
			environ := append(os.Environ(),
				"ARGOCD_APP_NAME="+node.GetName(),
				"ARGOCD_APP_NAMESPACE="+node.App.DestinationNamespace(),
				"ARGOCD_APP_SOURCE_PATH="+source.Source.Path(),
				"ARGOCD_APP_PARAMETERS="+manifest.Compact(source.Source.Get(manifest.At("plugin", "parameters"))),
			)
			sources++
			if _, err := plugin.Generate(t.Context(), plugin.Request{Path: In(t, source.Source.Path()), Environ: environ}); err != nil {
				refusals = append(refusals, err)
			}
		}
	}
	return refusals, sources
}

func TestWhateverPassesTheGateThePluginRenders(t *testing.T) {
	t.Parallel()
	for i, trial := range recorded.Trials(t) {
		if trial.ArgoCD != "" || i%2 == 1 {
			continue
		}
		t.Run(fmt.Sprint(i), func(t *testing.T) {
			t.Parallel()
			onTopic(t, trial.Base.With(".vks-cmp.yaml", recorded.ProjectFile), nil)
			sealAll(t)
			approve(t, gate.Choice{})
			merge(t)
			if refusals, sources := refusalsOfThePlugin(t); len(refusals) > 0 || sources == 0 {
				t.Fatalf("%d sources are sealed, and the plugin says: %v", sources, refusals)
			}

			Git(t, "rm", "-rqf", "--", ".", ":!.vks-cmp*")
			Write(t, trial.Head)
			sealAll(t)
			refusals, _ := refusalsOfThePlugin(t)
			blockers := gateOn(t, repokit.Request(t, "main", "3.4")).Blocking
			if len(refusals) > 0 && !slices.ContainsFunc(blockers, func(b gate.Blocker) bool { return b.Why == "seal" }) {
				t.Errorf("%s: the gate does not foresee %v", trial.Edit, refusals)
			}
			approve(t, gate.Choice{})
			if refusals, _ = refusalsOfThePlugin(t); len(refusals) > 0 {
				t.Errorf("%s: after approve, the plugin says %v", trial.Edit, refusals)
			}
		})
	}
}

func TestAClusterThatASealedFleetLeavesOutIsNamed(t *testing.T) {
	t.Parallel()
	const note = "The fleet is sealed but for 1 Cluster, such as prod/other."
	onTopic(t, fleet(t), nil)
	sealAll(t)
	Lacks(t, strings.Join(runGate(t).Notes, "\n"), "is sealed but")
	Write(t, Files{
		"other/cluster.yaml": Replace(t, Cluster, "payments", "other"),
		"other.yaml":         Replace(t, SafeApplication, "payments", "other", "path: clusters", "path: other"),
	})
	Contains(t, strings.Join(runGate(t).Notes, "\n"), note)
}
