package gate

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/vks-cmp/vks-cmp/internal/argocd/delivery"
	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/base/report"
	"github.com/vks-cmp/vks-cmp/internal/commands/check"
	"github.com/vks-cmp/vks-cmp/internal/commands/plan"
	"github.com/vks-cmp/vks-cmp/internal/predict"
	"github.com/vks-cmp/vks-cmp/internal/repo"
	"github.com/vks-cmp/vks-cmp/internal/repo/config"
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
	"github.com/vks-cmp/vks-cmp/internal/vks/snapshot"
)

// checked is what `check` and `patch --check` find in both trees, against the same states.
type checked struct {
	base, head, staleAcceptances report.Findings
	notes                        []string
}

func checkBoth(ctx context.Context, both repo.Comparison, states plan.States, request Request) (c checked, err error) {
	baseFleets, baseErr := predictFleets(ctx, both.Base.Deliveries, states)
	headFleets, headErr := predictFleets(ctx, both.Head.Deliveries, states)
	if err := cmp.Or(baseErr, headErr); err != nil {
		return c, err
	}
	ahead := c.findAhead(baseFleets)
	for side, fleets := range [][]predict.Fleet{baseFleets, headFleets} {
		if err := startFromBase(ctx, fleets, ahead); err != nil {
			return c, err
		}
		findings := check.Run(nil, fleets...).Findings
		for _, fleet := range fleets {
			findings = append(findings, check.MissingSettings(fleet, request.LocalDiff)...)
		}
		if side == 0 {
			c.base = findings
		} else {
			c.head = findings
		}
	}
	all := slices.Concat(c.head, both.Head.Gaps.Findings())
	c.staleAcceptances = both.Project.Accept.Stale(both.Project.Path(config.FileName), all, true)
	return c, nil
}

func predictFleets(ctx context.Context, deliveries []delivery.Delivery, states plan.States) (fleets []predict.Fleet, err error) {
	var order []*snapshot.Snapshot
	byState := map[*snapshot.Snapshot][]delivery.Delivery{}
	for _, d := range deliveries {
		state := states[d.Server()]
		if byState[state] == nil {
			order = append(order, state)
		}
		byState[state] = append(byState[state], d)
	}
	for _, state := range order {
		fleet, err := predict.Predictor{Snapshot: state}.PredictFleet(ctx, byState[state])
		if err != nil {
			return nil, err
		}
		fleets = append(fleets, fleet)
	}
	return fleets, nil
}

func keyOfOutcome(o *predict.Outcome) string {
	return o.Delivery().Server() + " " + o.Declared().Title()
}

// findAhead returns the base's Clusters whose version a state does not show yet, and notes each state that is behind.
func (c *checked) findAhead(baseFleets []predict.Fleet) map[string]*cluster.Cluster {
	ahead := map[string]*cluster.Cluster{}
	behind := map[string]int{}
	for _, fleet := range baseFleets {
		for _, o := range fleet.Outcomes {
			isMissing := o.Live() == nil && fleet.State.CoversClusters(o.Declared().GetNamespace())
			hasOtherVersion := o.Live() != nil && o.VersionMoves()
			if isMissing || hasOtherVersion {
				ahead[keyOfOutcome(o)] = o.Declared()
			}
			// A client-side apply drops what Git lacks, however fresh the snapshot is.
			isClientSide := o.Delivery().ClientSide(o.Declared().Object)
			changesSpec := func(change manifest.Change) bool {
				isDropped := isClientSide && change.New == nil
				return change.Path.Within(cluster.Spec) && !isDropped
			}
			hasOtherSpec := o.Live() != nil && slices.ContainsFunc(o.Changes(), changesSpec)
			if isMissing || hasOtherSpec {
				behind[fleet.State.File]++
			}
		}
	}
	count := 0
	for _, clusters := range behind {
		count += clusters
	}
	const assumesSynced = "The gate assumes that Argo CD syncs the base branch before this change."
	switch files := strings.Join(slices.Sorted(maps.Keys(behind)), ", "); {
	case count == 0:
	case files == "":
		c.notes = append(c.notes, fmt.Sprintf("The Supervisor is behind the base branch for %s. "+assumesSynced,
			report.Plural(count, "Cluster")))
	default:
		c.notes = append(c.notes, fmt.Sprintf("The snapshot is behind the base branch for %s (%s). "+assumesSynced+
			" Refresh the snapshot with `vks-cmp snapshot`.", report.Plural(count, "Cluster"), files))
	}
	return ahead
}

// startFromBase predicts again each Cluster that the base has taken further than the state shows.
func startFromBase(ctx context.Context, fleets []predict.Fleet, ahead map[string]*cluster.Cluster) (err error) {
	for _, fleet := range fleets {
		for i, o := range fleet.Outcomes {
			if synced := ahead[keyOfOutcome(o)]; synced != nil {
				if fleet.Outcomes[i], err = o.AfterSyncOf(ctx, synced); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

// findingKey is the same for one finding in two revisions, wherever its file and line have moved.
type findingKey struct {
	rule                             report.Rule
	object, subject, message, wanted string
}

func keyOf(finding report.Finding) findingKey {
	return findingKey{finding.Rule, finding.Object, finding.Subject, finding.Message, finding.Binding}
}

// split sorts the work tree's findings that are not accepted into those that the change brings, and those that the base has too.
func (c checked) split(accepted report.Acceptances) (brought, standing report.Findings) {
	inBase := map[findingKey]int{}
	for _, finding := range c.base {
		inBase[keyOf(finding)]++
	}
	for _, finding := range accepted.Filter(c.head) {
		if inBase[keyOf(finding)] > 0 {
			inBase[keyOf(finding)]--
			standing = append(standing, finding)
		} else {
			brought = append(brought, finding)
		}
	}
	return brought, standing
}
