package nodes

import (
	"fmt"
	"testing"

	. "github.com/vks-cmp/vks-cmp/internal/testkit"
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
)

func TestWhenAPoolShrinks(t *testing.T) {
	const bounds = "metadata: {annotations: {cluster.x-k8s.io/cluster-api-autoscaler-node-group-min-size: '%d', " +
		"cluster.x-k8s.io/cluster-api-autoscaler-node-group-max-size: '%d'}}"
	scaled := func(least, most int) string { return fmt.Sprintf(bounds, least, most) }
	type example struct {
		before, after string
		// live is 0 where no snapshot tells the pool's size.
		live int64
		want bool
	}
	Table(t, map[string]example{
		"it grows":                           {"replicas: 2", "replicas: 3", 2, false},
		"less than it has":                   {"replicas: 2", "replicas: 3", 4, true},
		"less than the base gives it":        {"replicas: 8", "replicas: 5", 3, true},
		"its size stays":                     {"replicas: 2", "replicas: 2", 4, false},
		"its size is dropped":                {"replicas: 2", "failureDomain: a", 2, true},
		"a bound above its size":             {scaled(2, 20), scaled(2, 10), 5, false},
		"a bound below its size":             {scaled(2, 20), scaled(2, 4), 5, true},
		"a bound below the base's size":      {"replicas: 8", scaled(2, 5), 3, true},
		"a size within what it may now have": {scaled(2, 20), "replicas: 2", 0, true},
	}, func(t *testing.T, test example) {
		pool := func(size string) cluster.Group {
			return (&cluster.Cluster{Object: Objects(t, Replace(t, Cluster, "replicas: 4", size))[0]}).Groups()[1]
		}
		count := &test.live
		if test.live == 0 {
			count = nil
		}
		Equal(t, shrinks(pool(test.before), pool(test.after), count), test.want)
	})
}
