package standing_test

import (
	"testing"

	"github.com/vks-cmp/vks-cmp/internal/predict/standing"
	. "github.com/vks-cmp/vks-cmp/internal/testkit"
	"github.com/vks-cmp/vks-cmp/internal/testkit/repokit"
)

func TestAnyWaitingEffectOnNodesIsPending(t *testing.T) {
	type example struct {
		cluster   string
		state     standing.State
		isPending bool
	}
	Table(t, map[string]example{
		"nothing waits":    {Cluster, standing.Idle, false},
		"a label":          {Replace(t, Cluster, "  namespace: prod\n", "  namespace: prod\n  labels: {team: a}\n"), standing.Idle, false},
		"a version":        {Replace(t, Cluster, Version, Release32), standing.Upgrading, true},
		"a VM class":       {Replace(t, Cluster, "large", "small"), standing.Upgrading, true},
		"an OS":            {Replace(t, Cluster, Ubuntu, "os-name=photon"), standing.Upgrading, true},
		"a larger pool":    {Replace(t, Cluster, "replicas: 4", "replicas: 5"), standing.Upgrading, true},
		"a pool that goes": {Replace(t, Cluster, BatchPool, ""), standing.Upgrading, true},
		"a new Cluster":    {Replace(t, Cluster, "payments", "other"), standing.New, false},
	}, func(t *testing.T, test example) {
		tree := repokit.Collect(t, repokit.Layout(test.cluster, SafeApplication), "3.4")
		got := standing.Of(repokit.Sync(t, tree, repokit.State(t, false, nil)).Outcomes[0])
		Equal(t, []any{got.State, got.IsPending}, []any{test.state, test.isPending})
	})
}
