package plan

import (
	"testing"

	"github.com/vks-cmp/vks-cmp/internal/testkit"
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
)

func TestRaisingAPlanLosesNothingOfEither(t *testing.T) {
	t.Parallel()
	shrinks := groupOf("general", []reason{{cluster.Scale, "shrinks"}})
	shrinks.Shrinks = true
	rolls := groupOf("general", []reason{{cluster.Roll, "another image"}})
	for _, pair := range [][2]Group{{shrinks, rolls}, {rolls, shrinks}} {
		planned := Cluster{Groups: []Group{pair[0]}}
		planned.raiseTo(Cluster{Groups: []Group{pair[1]}, Binding: "what Git renders"})
		group := planned.Groups[0]
		testkit.Equal(t, group.Effect, cluster.Roll)
		testkit.Equal(t, group.Shrinks, true)
		testkit.Equal(t, group.Reasons, []string{"another image", "shrinks"})
		testkit.Equal(t, planned.Binding, "what Git renders")
	}
}
