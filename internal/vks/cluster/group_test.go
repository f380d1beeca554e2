package cluster_test

import (
	"testing"

	. "github.com/vks-cmp/vks-cmp/internal/testkit"
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
)

func parseCluster(t *testing.T, text string) *cluster.Cluster {
	t.Helper()
	return &cluster.Cluster{Object: Objects(t, text)[0]}
}

func TestAnOverrideReplacesTheVariableForItsGroupAlone(t *testing.T) {
	t.Parallel()
	c := parseCluster(t, Cluster)
	batch := c.Groups()[2]
	c.Set(batch.Overrides().Named("vmClass").Field("value"), "own")
	var received []any
	for _, group := range c.Groups() {
		received = append(received, group.Variable("vmClass"), group.Receives(cluster.Variables.Named("vmClass")))
	}
	Equal(t, received, []any{"best-effort-large", true, "best-effort-large", true, "own", false})
}

func TestAHoldDefersItsPoolAndTheLaterOnes(t *testing.T) {
	type example struct {
		annotation string
		pool       int
		want       []bool
	}
	Table(t, map[string]example{
		"a deferral":               {"defer-upgrade", 1, []bool{false, true, false}},
		"a hold on the first pool": {"hold-upgrade-sequence", 1, []bool{false, true, true}},
		"a hold on the last pool":  {"hold-upgrade-sequence", 2, []bool{false, false, true}},
	}, func(t *testing.T, test example) {
		c := parseCluster(t, Cluster)
		c.Set(c.Groups()[test.pool].MetadataPath().Field("annotations", "topology.cluster.x-k8s.io/"+test.annotation), "")
		var deferred []bool
		for _, group := range c.Groups() {
			deferred = append(deferred, group.Deferral() != "")
		}
		Equal(t, deferred, test.want)
	})
}

func TestBothAPIVersionsNameTheSameClass(t *testing.T) {
	t.Parallel()
	c := parseCluster(t, Cluster)
	respelled := c.Copy()
	respelled.ToV1Beta2()
	Equal(t, respelled.Text(Path("spec topology classRef name")), "builtin-generic-v3.1.0")
	Equal(t, respelled.InVersionOf(c).Content(), c.Content())
}

func TestWhatMakesAClusterAHook(t *testing.T) {
	t.Parallel()
	for annotation, want := range map[string]bool{
		"argocd.argoproj.io/hook: PreSync": true,
		"argocd.argoproj.io/hook: Skip":    false,
		"helm.sh/hook: pre-install":        true,
		"helm.sh/hook: crd-install":        false,
	} {
		Equal(t, cluster.HookPath(Objects(t, Annotated(Cluster, annotation))[0]) != nil, want)
	}
}
