package snapshot

import (
	"slices"

	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
)

// counts are the machines of a control plane or a MachineDeployment.
type counts struct{ wanted, present, updated, ready int64 }

// updatedCounts are the places for the number of machines on the current template, in both API versions.
// After an edit, upToDateReplicas keeps its old value for a moment longer than updatedReplicas, so countsOf takes the lowest.
var updatedCounts = []manifest.Path{
	manifest.At("status", "upToDateReplicas"),
	manifest.At("status", "v1beta2", "upToDateReplicas"),
	manifest.At("status", "updatedReplicas"),
	manifest.At("status", "deprecated", "v1beta1", "updatedReplicas"),
}

// countsOf reads a group's counts. An object with a generation and no counts has no machines yet.
// An object with neither comes from an older snapshot, and its counts are not known.
func countsOf(owner *manifest.Object) (c counts, areKnown bool) {
	c.wanted, _ = owner.Get(manifest.At("spec", "replicas")).(int64)
	c.ready, _ = owner.Get(status.Field("readyReplicas")).(int64)
	c.present, areKnown = owner.Get(status.Field("replicas")).(int64)
	var updated []int64
	for _, path := range updatedCounts {
		if count, isThere := owner.Get(path).(int64); isThere {
			updated = append(updated, count)
		}
	}
	if len(updated) > 0 {
		c.updated = slices.Min(updated)
	}
	return c, areKnown || owner.GetGeneration() > 0
}

// HasUnsettledMachines reports whether a control plane or a MachineDeployment has machines to add, replace or wait for.
func HasUnsettledMachines(o *manifest.Object) bool {
	c, areKnown := countsOf(o)
	areUnsettled := c.present != c.wanted || c.updated < c.present || c.ready < c.wanted
	return areKnown && areUnsettled
}

// hasUnseenChange reports whether an object's spec is newer than its status, so that the status says nothing of it.
func hasUnseenChange(o *manifest.Object) bool {
	observed, isKnown := observedGeneration(o)
	return isKnown && observed < o.GetGeneration()
}

// observedGeneration returns the last generation that the object's controller has acted on.
func observedGeneration(o *manifest.Object) (generation int64, isKnown bool) {
	// A Cluster's status.observedGeneration is another controller's, so it serves only before Cluster API 1.9.
	for _, list := range conditionLists {
		for _, item := range o.List(list) {
			condition := manifest.New(item, "")
			observed, isThere := condition.Get(manifest.At("observedGeneration")).(int64)
			if isThere && condition.Text(manifest.At("type")) == topologyReconciled {
				return observed, true
			}
		}
	}
	generation, isKnown = o.Get(status.Field("observedGeneration")).(int64)
	// The field is optional for a control plane. A MachineDeployment without it has never been reconciled.
	return generation, isKnown || o.Is(cluster.APIGroup, "MachineDeployment")
}
