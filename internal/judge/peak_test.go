package judge_test

import (
	"testing"

	"github.com/vks-cmp/vks-cmp/internal/judge"
	"github.com/vks-cmp/vks-cmp/internal/repo"
	. "github.com/vks-cmp/vks-cmp/internal/testkit"
	"github.com/vks-cmp/vks-cmp/internal/testkit/repokit"
)

func TestThePeakOfMachines(t *testing.T) {
	with := func(strategy string) string {
		return Replace(t, Cluster, "replicas: 4", "replicas: 4\n        strategy: "+strategy)
	}
	current := Replace(t, Cluster, "v3.1.0", "v3.6.0")
	concurrent := Annotated(Cluster, "topology.cluster.x-k8s.io/upgrade-concurrency: '2'")
	resize, upgrade := []string{"large", "small"}, []string{Version, Release32}
	type example struct {
		base    string
		edit    []string
		nodes   int64
		summary string
	}
	Table(t, map[string]example{
		"a variable rolls all groups at once": {Cluster, resize, 3, ""},
		"a version rolls them in turn":        {Cluster, upgrade, 1, ""},
		"or two pools together":               {concurrent, upgrade, 2, ""},
		"a surge in percent rounds up":        {with("{rollingUpdate: {maxSurge: 60%}}"), upgrade, 3, ""},
		"OnDelete takes none":                 {with("{type: OnDelete}"), resize, 2, ""},
		"a pool grows":                        {Cluster, []string{"replicas: 4", "replicas: 7"}, 3, "no node is replaced"},
		"an update in place takes a spare": {
			current + Variable("osConfiguration", "{systemProxy: {http: 'http://one'}}"), []string{"//one", "//two"}, 3, "gives way to a spare",
		},
	}, func(t *testing.T, test example) {
		collect := func(text string) repo.Tree { return repokit.Collect(t, repokit.Layout(text, SafeApplication), "") }

		both := repo.Comparison{Base: collect(test.base), Head: collect(Replace(t, test.base, test.edit...))}
		result := judged(t, both)
		Equal(t, result.Clusters[0].Peak, &judge.Peak{Nodes: test.nodes})
		Contains(t, result.Summary(), test.summary)
	})
}
