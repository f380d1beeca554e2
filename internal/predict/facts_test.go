package predict_test

import (
	"testing"

	. "github.com/vks-cmp/vks-cmp/internal/testkit"
	"github.com/vks-cmp/vks-cmp/internal/testkit/repokit"
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
)

func TestWhatASyncKnowsOfTheLiveCluster(t *testing.T) {
	type example struct {
		manifest string
		// startsFromGit predicts from the same manifest as the base revision, not from the live Cluster.
		startsFromGit bool

		isNew, mayKeepUnseenFields, knowsStoredValues bool
	}
	Table(t, map[string]example{
		"from the live Cluster": {manifest: Cluster, knowsStoredValues: true},
		"from Git":              {manifest: Cluster, startsFromGit: true, mayKeepUnseenFields: true},
		"a new Cluster":         {manifest: Replace(t, Cluster, "name: payments", "name: fresh"), isNew: true},
	}, func(t *testing.T, test example) {
		collection := repokit.Collect(t, repokit.Layout(test.manifest, SafeApplication), "")
		o := repokit.Sync(t, collection, repokit.State(t, false, nil)).Outcomes[0]
		if test.startsFromGit {
			var err error
			o, err = o.NextStep(t.Context(), o.Declared(), o.Declared())
			Must(t, err)
		}
		Equal(t, o.IsNew(), test.isNew)
		Equal(t, o.MayKeepUnseenFields(), test.mayKeepUnseenFields)
		Equal(t, o.LiveValueBefore(cluster.VersionPath) != nil, test.knowsStoredValues)
		// A manifest that has not been through the webhooks may lack any default.
		Equal(t, o.MayDefaultVariables(), !test.knowsStoredValues)
		// From Git, the Supervisor's entries must not seem dropped.
		Equal(t, len(o.DroppedEntries()), 0)
	})
}
