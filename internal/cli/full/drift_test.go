package full

import (
	"strings"
	"testing"

	"github.com/vks-cmp/vks-cmp/internal/commands/drift"
	. "github.com/vks-cmp/vks-cmp/internal/testkit"
)

func drifts(t *testing.T) string {
	t.Helper()
	object := decode[drift.Result](t, runWith(t, "", nil, "drift", "app.yaml", "--snapshot", "s.snapshot", "-o", "json")).Objects[0]
	words := []string{object.Status}
	for _, difference := range object.Differences {
		words = append(words, string(difference.Cause)+":"+strings.TrimPrefix(difference.Field, "spec.topology."))
	}
	return strings.Join(words, " ")
}

func TestDriftOffersNoRuleWherePatchCures(t *testing.T) {
	t.Parallel()
	fleet(t, Cluster, Application, func(s *Supervisor) {
		s.Synced(false).Live("spec topology variables [novel] value", "injected")
	})
	before := Tree(t)
	Lacks(t, vks(t, 1, "drift app.yaml --snapshot s.snapshot --write").stdout, "ignore rule")
	Equal(t, Tree(t), before)
	patched(t, "")
	Equal(t, drifts(t), "Synced")
}

func TestDriftDerivesNoRuleThatHidesADeclaredField(t *testing.T) {
	t.Parallel()
	fleet(t, Cluster+Variable("fqdns", "[mine]"), Application+SafeOptions, func(s *Supervisor) {
		s.Synced(false).Live("spec topology variables [fqdns] value", "[mine, injected]")
	})
	before := Tree(t)
	Lacks(t, vks(t, 1, "drift app.yaml --snapshot s.snapshot --write").stdout, "ignore rule")
	Equal(t, Tree(t), before)
}

func TestDriftWritesAProvenRuleThatPatchKeeps(t *testing.T) {
	t.Parallel()
	const deployment = "---\napiVersion: cluster.x-k8s.io/v1beta1\nkind: MachineDeployment\nmetadata: {name: payments-batch}\n" +
		"spec: {taints: [{key: mine}]}\n"
	diffsLocally := Annotated(Application, "argocd.argoproj.io/compare-options: ServerSideDiff=false") + SafeOptions
	fleet(t, Cluster+deployment, diffsLocally, func(s *Supervisor) {
		s.Synced(false).Set("MachineDeployment", "payments-batch", "spec taints", `[{key: mine}, {key: 'odd" name) | .'}]`)
	})
	const rule = `.spec.taints[]? | select(.key == "odd\" name) | .")`
	Contains(t, vks(t, 0, "drift app.yaml --snapshot s.snapshot --write").stdout, rule)
	Lacks(t, vks(t, 0, "drift app.yaml --snapshot s.snapshot").stdout, "OutOfSync")
	patched(t, "")
	Contains(t, Read(t, "app.yaml"), rule)
}
