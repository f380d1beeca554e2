package seal

import (
	"strings"
	"testing"

	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
)

// The lists are frozen. If the table learns that such a field replaces nodes, the seal needs a new format.
func TestNoFreeFieldReplacesNodesByTheTable(t *testing.T) {
	t.Parallel()
	pool := cluster.Pools.Named("general")
	var paths []manifest.Path
	for _, key := range freeInSpec {
		paths = append(paths, cluster.Spec.Field(key))
	}
	for _, key := range freeInGroup {
		if key != "name" {
			paths = append(paths, pool.Field(key))
		}
	}
	for _, key := range freeAnnotations {
		paths = append(paths, pool.Field("metadata", "annotations", strings.TrimSuffix(key, "*")))
	}
	for _, path := range paths {
		if effect := cluster.Describe(path).Effect; effect.Worse(cluster.Scale) {
			t.Errorf("%s is free, and has the effect %s", path, effect)
		}
	}
}
