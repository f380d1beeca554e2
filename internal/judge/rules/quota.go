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
func Quota(state *snapshot.Snapshot, rollouts []Rollout) report.Findings {
	return new(QuotaChecker).Check(state, rollouts)
}

// QuotaChecker sizes the live Clusters only once, for a caller that tries many sets of rollouts. It is not for concurrent use.
type QuotaChecker struct {
	live map[namespaceOfState][]liveGroup
}

type namespaceOfState struct {
	state *snapshot.Snapshot
	name  string
}

// liveGroup is the machines of one node group that runs now.
type liveGroup struct {
	cluster string
	count   float64
	machine snapshot.Machine
}

// Check is Quota.
func (q *QuotaChecker) Check(state *snapshot.Snapshot, rollouts []Rollout) (findings report.Findings) {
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
				findings = append(findings, checkQuota(quota, q.liveGroups(state, namespace), byNamespace[namespace], told)...)
			}
		}
	}
	return findings
}

func checkQuota(quota snapshot.Quota, live []liveGroup, rollouts []Rollout, told map[*predict.Outcome]bool) (findings report.Findings) {
	atRest, surge := chargeOfOthers(quota, live, rollouts), 0.0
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
func chargeOfOthers(quota snapshot.Quota, live []liveGroup, rollouts []Rollout) (gibibytes float64) {
	hasRollout := map[string]bool{}
	for _, rollout := range rollouts {
		hasRollout[rollout.Declared().GetName()] = true
	}
	for _, group := range live {
		if !hasRollout[group.cluster] {
			gibibytes += group.count * group.machine.Charge(quota)
		}
	}
	return gibibytes
}

func (q *QuotaChecker) liveGroups(state *snapshot.Snapshot, namespace string) []liveGroup {
	key := namespaceOfState{state, namespace}
	groups, isKnown := q.live[key]
	if isKnown {
		return groups
	}
	for _, live := range state.Clusters() {
		if live.GetNamespace() != namespace {
			continue
		}
		for _, group := range live.Groups() {
			if count := state.NodeCount(live, group); count != nil {
				groups = append(groups, liveGroup{live.GetName(), float64(*count), state.Machine(live, group, imageOf(state, live, group))})
			}
		}
	}
	if q.live == nil {
		q.live = map[namespaceOfState][]liveGroup{}
	}
	q.live[key] = groups
	return groups
}

func imageOf(state *snapshot.Snapshot, live *cluster.Cluster, group cluster.Group) string {
	if image := group.RecordedImage(live.Version()); image != nil {
		return image.Name
	}
	nodes, _ := state.Nodes(live, group)
	return nodes.Image
}
