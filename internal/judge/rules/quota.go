package rules

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/vks-cmp/vks-cmp/internal/base/report"
	"github.com/vks-cmp/vks-cmp/internal/predict"
	"github.com/vks-cmp/vks-cmp/internal/predict/nodes"
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
	"github.com/vks-cmp/vks-cmp/internal/vks/snapshot"
)

// Rollout is a Cluster's outcome, with the machines that it needs.
type Rollout struct {
	*predict.Outcome
	predict.Demand
}

// RolloutOf adds the machines to an outcome.
func RolloutOf(o *predict.Outcome) Rollout { return Rollout{o, nodes.Demand(o, nodes.Of(o))} }

// Quota holds the disks of each namespace against its storage quotas. All its Clusters count: those
// of the rollouts as they will be, and the state's others as they are. A finding goes to each Cluster that needs more.
func Quota(state *snapshot.Snapshot, rollouts []Rollout) (findings report.Findings) {
	byNamespace := map[string][]Rollout{}
	for _, rollout := range rollouts {
		namespace := rollout.Declared().GetNamespace()
		byNamespace[namespace] = append(byNamespace[namespace], rollout)
	}
	for _, namespace := range slices.Sorted(maps.Keys(byNamespace)) {
		told := map[*predict.Outcome]bool{}
		// A StoragePolicyQuota counts more than the ResourceQuota of the same policy, so it speaks first.
		quotas := slices.Clone(state.Quotas(namespace))
		slices.SortStableFunc(quotas, func(a, b snapshot.Quota) int { return strings.Compare(b.Title, a.Title) })
		for _, quota := range quotas {
			if quota.LimitGiB > 0 {
				findings = append(findings, checkQuota(state, quota, byNamespace[namespace], told)...)
			}
		}
	}
	return findings
}

func checkQuota(
	state *snapshot.Snapshot,
	quota snapshot.Quota,
	rollouts []Rollout,
	told map[*predict.Outcome]bool,
) (findings report.Findings) {
	atRest, surge := chargeOfOthers(state, quota, rollouts), 0.0
	for _, rollout := range rollouts {
		atRest += predict.Charge(quota, rollout.Demand.After)
		surge += predict.Charge(quota, rollout.Surge)
	}
	const cure = "ask the administrator for more quota, or use fewer nodes or smaller volumes"
	for _, rollout := range rollouts {
		grows := predict.Charge(quota, rollout.Demand.After) > predict.Charge(quota, rollout.Demand.Before)
		surges := predict.Charge(quota, rollout.Surge) > 0
		addsDemand := surges || grows
		declared := rollout.Declared().Object
		switch {
		case told[rollout.Outcome]:
			continue
		case atRest > quota.LimitGiB && grows:
			message := fmt.Sprintf("the namespace's Clusters need at least %.0f GiB of %s, and the quota %s allows %.0f; "+
				"the Cluster is admitted, and its new VMs are denied", atRest, quota.Storage(), quota.Title, quota.LimitGiB)
			findings.Add(report.Error, report.QuotaExceeded, declared, nil, message, cure)
		case atRest+surge > quota.LimitGiB && addsDemand:
			message := fmt.Sprintf(
				"at the peak of the rollout the namespace's Clusters may need %.0f GiB of %s, and the quota %s allows %.0f",
				atRest+surge,
				quota.Storage(),
				quota.Title,
				quota.LimitGiB,
			)
			findings.Add(report.Warning, report.QuotaExceeded, declared, nil, message, "change fewer Clusters or pools at once; or "+cure)
		default:
			continue
		}
		told[rollout.Outcome] = true
	}
	return findings
}

// chargeOfOthers is that of the namespace's live Clusters which have no rollout.
func chargeOfOthers(state *snapshot.Snapshot, quota snapshot.Quota, rollouts []Rollout) (gibibytes float64) {
	namespace, hasRollout := rollouts[0].Declared().GetNamespace(), map[string]bool{}
	for _, rollout := range rollouts {
		hasRollout[rollout.Declared().GetName()] = true
	}
	for _, live := range state.Clusters() {
		if live.GetNamespace() != namespace || hasRollout[live.GetName()] {
			continue
		}
		for _, group := range live.Groups() {
			if count := state.NodeCount(live, group); count != nil {
				gibibytes += float64(*count) * state.Machine(live, group, imageOf(state, live, group)).Charge(quota)
			}
		}
	}
	return gibibytes
}

func imageOf(state *snapshot.Snapshot, live *cluster.Cluster, group cluster.Group) string {
	if image := group.RecordedImage(live.Version()); image != nil {
		return image.Name
	}
	nodes, _ := state.Nodes(live, group)
	return nodes.Image
}
