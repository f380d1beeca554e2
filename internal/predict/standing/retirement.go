package standing

import (
	"slices"
	"strings"

	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
	"github.com/vks-cmp/vks-cmp/internal/vks/release"
	"github.com/vks-cmp/vks-cmp/internal/vks/snapshot"
)

// Precondition is something that the retirement of a TanzuKubernetesCluster needs. All come from one unofficial source.
type Precondition struct {
	// Text says what must hold, and Otherwise what is the case where it does not.
	Text, Otherwise string
	IsMet, IsKnown  bool
}

const freeOfMissionControl = "Tanzu Mission Control does not manage it"

// Preconditions takes a TKC's live Cluster, or nil, and the TKC's namespace and name.
func Preconditions(state *snapshot.Snapshot, live *cluster.Cluster, namespace, name string) []Precondition {
	exists := Precondition{"its Cluster exists", "it has no Cluster", live != nil, live != nil || state.CoversClusters(namespace)}
	if live == nil {
		return []Precondition{exists}
	}
	ready := live.Condition("Ready")
	if ready.Status == "" {
		ready = live.Condition("Available")
	}
	running := state.Catalog().Release(live.RecordedRelease())
	isCurrent := running != nil && !running.Labels.Has(release.LabelLegacy)
	behind, knowsNodes := state.Upgrading(live)
	// Nothing in a snapshot rules Mission Control out, but its labels give it away.
	isManaged := slices.ContainsFunc([]*manifest.Object{state.TKC(namespace, name), live.Object}, showsMissionControl)
	return []Precondition{
		exists,
		{"the Cluster is Ready", "the Cluster is not Ready", ready.IsTrue(), ready.IsTrue() || ready.IsFalse()},
		{"its release is not a legacy one", "its release is a legacy one", isCurrent, running != nil},
		{"no upgrade is under way", "an upgrade is under way", len(behind) == 0, knowsNodes},
		{freeOfMissionControl, "Tanzu Mission Control manages it", false, isManaged},
	}
}

func showsMissionControl(o *manifest.Object) bool {
	if o == nil {
		return false
	}
	keys := append(manifest.Keys(o.Get(cluster.Labels)), manifest.Keys(o.Get(cluster.Annotations))...)
	return slices.ContainsFunc(keys, func(key string) bool { return strings.Contains(key, "tmc.cloud.vmware.com") })
}

// OfTKC says whether a TanzuKubernetesCluster can be retired, or what holds that up. live may be nil.
func OfTKC(state *snapshot.Snapshot, live *cluster.Cluster, namespace, name string) Standing {
	var unmet, open []string
	for _, one := range Preconditions(state, live, namespace, name) {
		if !one.IsKnown {
			open = append(open, one.Text)
		} else if !one.IsMet {
			unmet = append(unmet, one.Otherwise)
		}
	}
	switch {
	case len(unmet) > 0:
		return Standing{State: TKC, Detail: "it cannot be retired yet: " + strings.Join(unmet, "; ")}
	case slices.Equal(open, []string{freeOfMissionControl}):
		return Standing{State: TKC, Detail: "it can be retired, if " + freeOfMissionControl}
	}
	return Standing{State: TKC, Detail: "before it is retired, make sure that " + strings.Join(open, "; ")}
}
