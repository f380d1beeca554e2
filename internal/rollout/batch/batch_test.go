package batch_test

import (
	"maps"
	"slices"
	"testing"

	"github.com/vks-cmp/vks-cmp/internal/rollout"
	"github.com/vks-cmp/vks-cmp/internal/rollout/batch"
	. "github.com/vks-cmp/vks-cmp/internal/testkit"
	"github.com/vks-cmp/vks-cmp/internal/testkit/batchkit"
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
)

// resize writes three replicas into the first pool of each Cluster, of which at most room may change.
func resize(t *testing.T, files Files, room int) (changed Files, told string, waiting int) {
	t.Helper()
	write := func(c *cluster.Cluster) { c.Set(c.Groups()[1].ReplicasPath(), int64(3)) }
	command := func(request rollout.Request) (result batch.Result, _ error) {
		var changes []batch.Change
		for _, o := range request.Fleets[0].Outcomes {
			wanted := o.Declared().Copy()
			write(wanted)
			outcome, err := o.WithManifest(t.Context(), wanted)
			Must(t, err)
			changes = append(changes, batch.Change{Outcome: outcome, Write: write})
		}
		waiting = result.Write(t.Context(), changes, room, request.Neighbours)
		return result, nil
	}
	changed, told = batchkit.Rewrite(t, files, nil, rollout.Request{}, command)
	return changed, told, waiting
}

func TestOnlyAsManyAsThereIsRoomForAreWritten(t *testing.T) {
	t.Parallel()
	changed, told, waiting := resize(t, Files{"a.yaml": Cluster, "b.yaml": Replace(t, Cluster, "payments", "search")}, 1)
	Equal(t, changed, Files{"a.yaml": Replace(t, Cluster, "replicas: 4", "replicas: 3")})
	Equal(t, waiting, 1)
	Contains(t, told, "1 Cluster: scale 1 group (4 → 3 nodes)")
}

func TestAClusterThatCannotBeWrittenLeavesItsPlaceToTheNext(t *testing.T) {
	t.Parallel()
	aliased := Replace(t, Cluster, "replicas: 4", "replicas: &size 4", "replicas: 2", "replicas: *size")
	changed, told, waiting := resize(t, Files{"a.yaml": aliased, "b.yaml": Replace(t, Cluster, "payments", "search")}, 1)
	Equal(t, slices.Collect(maps.Keys(changed)), []string{"b.yaml"})
	Equal(t, waiting, 0)
	Contains(t, told, "Cluster prod/payments is left as it is", "anchor")
}

func TestACauseInJSONIsNotIndented(t *testing.T) {
	t.Parallel()
	result := batch.Result{Left: []batch.Refusal{{Cause: "  it cannot be written\n    here\n"}}}
	Contains(t, result.JSON(), `"cause": "it cannot be written\n  here"`)
}
