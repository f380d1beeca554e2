package cluster

import (
	"cmp"
	"slices"
	"strconv"

	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
)

// Volumes are the disks that each of the group's nodes has beside its image's.
func (g Group) Volumes() []manifest.Value {
	legacy := "nodePoolVolumes"
	if g.IsControlPlane() {
		legacy = "controlPlaneVolumes"
	}
	current, _ := g.Variable("volumes").([]any)
	older, _ := g.Variable(legacy).([]any)
	return slices.Concat(current, older)
}

// strategy is the group's own, or else its class's, in either API version. The class may be nil.
func (g Group) strategy(class *Class) *manifest.Object {
	inheritedRollout := manifest.New(class.Inherited(g, "rollout"), "")
	for _, value := range []manifest.Value{
		g.cluster.Get(g.Path.Field("rollout", "strategy")),
		g.cluster.Get(g.Path.Field("strategy")),
		inheritedRollout.Get(manifest.At("strategy")),
		class.Inherited(g, "strategy"),
	} {
		if !manifest.IsEmpty(value) {
			return manifest.New(value, "")
		}
	}
	return manifest.New(nil, "")
}

// Surge is how many machines beyond its size a group has at most while its nodes are replaced. The class may be nil.
func (g Group) Surge(class *Class, size int64) int64 {
	strategy := g.strategy(class)
	if strategy.Text(manifest.At("type")) == "OnDelete" {
		return 0
	}
	return min(scaled(strategy, "maxSurge", "1", size, true), size)
}

// NeedsSpare reports whether an update in place first creates a machine, because none may be unavailable.
func (g Group) NeedsSpare(class *Class, size int64) bool {
	return g.Surge(class, size) > 0 && scaled(g.strategy(class), "maxUnavailable", "0", size, false) == 0
}

// scaled reads a number or a percentage of a rolling update.
func scaled(strategy *manifest.Object, field, byDefault string, size int64, roundsUp bool) int64 {
	value := intstr.Parse(cmp.Or(strategy.Spelling(manifest.At("rollingUpdate", field)), byDefault))
	// What is neither is a finding of check.
	count, _ := intstr.GetScaledValueFromIntOrPercent(&value, int(size), roundsUp)
	return int64(max(count, 0))
}

// UpgradeConcurrency is how many pools get a new version at once.
func (c *Cluster) UpgradeConcurrency() int {
	text, _ := c.Annotation(AnnotationConcurrency)
	count, _ := strconv.Atoi(text)
	return max(count, 1)
}

// AllLabels are the Cluster's labels, with the one that Cluster API adds.
func (c *Cluster) AllLabels() map[string]string {
	all := map[string]string{APIGroup + "/cluster-name": c.GetName()}
	for _, key := range manifest.Keys(c.Get(Labels)) {
		all[key], _ = c.Label(key)
	}
	return all
}
