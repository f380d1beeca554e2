package judge

import (
	"slices"

	"github.com/vks-cmp/vks-cmp/internal/base/parallel"
	"github.com/vks-cmp/vks-cmp/internal/change"
	"github.com/vks-cmp/vks-cmp/internal/judge/ledger"
	"github.com/vks-cmp/vks-cmp/internal/judge/rules"
	"github.com/vks-cmp/vks-cmp/internal/predict/standing"
)

// findOutOfOrder holds a change to the base's stages and maxRolling.
func findOutOfOrder(c *change.Change, entries ledger.Ledger) (findings []placedFinding) {
	rolled := entries.Rolled()
	if len(rolled) == 0 {
		return nil
	}
	clusters := slices.DeleteFunc(slices.Clone(c.Clusters), func(one *change.Cluster) bool {
		isAdopted := one.FromLive != nil && one.FromLive.Live() != nil
		return one.BaseFromLive == nil && !isAdopted
	})
	fleet := parallel.Map(clusters, func(one *change.Cluster) rules.Staged {
		var staged rules.Staged
		if one.BaseFromLive != nil {
			staged = rules.Staged{Outcome: one.BaseFromLive, Standing: standing.Of(one.BaseFromLive)}
		} else {
			// It comes into Git with this change, so no earlier edit waits for it.
			staged = rules.Staged{Outcome: one.FromLive, Standing: standing.OfLive(one.FromLive)}
		}
		staged.Stage = c.Policy.Stages.Index(staged.Applied().AllLabels())
		if rolled[one.Subject] && one.FromLive != nil {
			// A new label does not move a Cluster up the queue.
			staged.Rolled, staged.Stage = one.FromLive, max(staged.Stage, c.Policy.Stages.Index(one.FromLive.Applied().AllLabels()))
		}
		return staged
	})
	for i, own := range rules.Order(c.Policy, fleet) {
		for _, finding := range own {
			findings = append(findings, placedFinding{Finding: finding, cluster: clusters[i]})
		}
	}
	return findings
}
