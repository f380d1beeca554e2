package diff_test

import (
	"testing"

	"github.com/vks-cmp/vks-cmp/internal/argocd"
	"github.com/vks-cmp/vks-cmp/internal/argocd/diff"
	. "github.com/vks-cmp/vks-cmp/internal/testkit"
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
)

func TestATimeOutIsNotRemembered(t *testing.T) {
	t.Parallel()
	rule := argocd.Rule{Text: `if .metadata.name == "slow" then last(repeat(.)) else .spec end`}
	_, err := diff.Hides(rule, Objects(t, Replace(t, Cluster, "payments", "slow"))[0])
	Fails(t, err, "timed out")
	hidden, err := diff.Hides(rule, Objects(t, Cluster)[0])
	Must(t, err)
	Equal(t, hidden[0].Within(cluster.Spec), true)
}
