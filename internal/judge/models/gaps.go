package models

import (
	"slices"

	"github.com/vks-cmp/vks-cmp/internal/change"
	"github.com/vks-cmp/vks-cmp/internal/repo"
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
)

// claimGaps knows one thing of what was not read: whether it can hold a Cluster or an Application.
func claimGaps(c *change.Change) (claims Claims) {
	isReported := map[*repo.Node]bool{}
	for difference := range change.Each[*change.Gap](c) {
		if gap := difference.After; gap != nil {
			isReported[gap.Node] = claims.claimNewGap(c, difference) || isReported[gap.Node]
		}
	}
	for difference := range change.Each[*change.Gap](c) {
		gap := difference.Before
		if gap == nil {
			continue
		}
		switch successor := c.Counterpart(gap.Node); {
		case !c.MayHide(*gap) || gap.Kind == repo.Absent:
			claims.harmless(difference, "that held no Cluster")
		case gap.Node == nil && gap.Kind != repo.Broken:
			claims.harmless(difference, "no Application applied that")
		case gap.Node != nil && successor == nil:
			claims.harmless(difference, "its removal has its own entries")
		case gap.Node != nil && isReported[successor]:
			claims.harmless(difference, "what it is now has its own entries")
		case gap.Kind == repo.Doubtful:
			claims.unknownFor(difference, difference.Clusters, "changes, and the base could not be read as Argo CD reads it", readByHand)
		default:
			claims.unknown(difference, "it "+difference.Text, "run `vks-cmp plan` without --base, which compares with what runs")
		}
	}
	return claims
}

// claimNewGap is for one that comes or changes. It reports whether that gets a finding.
func (claims *Claims) claimNewGap(c *change.Change, difference *change.Gap) (isReported bool) {
	gap := difference.After
	old := c.Counterpart(gap.Node)
	hadClusters := old != nil && len(c.Below(old)) > 0
	heldNothing := old != nil && !hadClusters && !c.HidesClusters(old)
	switch {
	case gap.Kind == repo.Absent && heldNothing:
		claims.harmless(difference, "its path does not exist, so Argo CD syncs nothing")
		return false
	case !c.MayHide(*gap) && !hadClusters:
		claims.harmless(difference, "it holds no Cluster and no Application")
		return false
	}

	for _, finding := range gap.Findings() {
		claims.add(difference, EntryOf(difference.Subject, finding))
	}
	// Argo CD syncs nothing from a source that is broken or absent, and a Cluster that this loses has its own entry.
	affected := slices.DeleteFunc(slices.Clone(difference.Clusters), func(one *change.Cluster) bool {
		isStopped := gap.Kind == repo.Broken || gap.Kind == repo.Absent
		return isStopped && !one.IsOnlyLive()
	})
	claims.affect(difference, affected, cluster.Unknown, "not all that decides what "+difference.Subject.String()+" delivers is known", "")
	return true
}
