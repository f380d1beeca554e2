package rules

import (
	"fmt"
	"slices"

	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/base/report"
	"github.com/vks-cmp/vks-cmp/internal/predict"
	"github.com/vks-cmp/vks-cmp/internal/predict/standing"
	"github.com/vks-cmp/vks-cmp/internal/repo/config"
	"github.com/vks-cmp/vks-cmp/internal/vks/release"
)

// Staged is one of a project's Clusters, as it stands before a change.
type Staged struct {
	// Outcome is the sync of what Git has before the change.
	*predict.Outcome
	standing.Standing
	Stage int
	// Rolled is the sync by which the change may replace its nodes, or nil.
	Rolled *predict.Outcome
}

// running is the release that the live Cluster has, or else the one that Git means.
func (s Staged) running() release.Version {
	if s.Live() != nil {
		return s.From().Version
	}
	return s.To().Version
}

// Doubt says why the Cluster is not known to be at rest, as the end of a sentence about it. It is "" for one that is.
func (s Staged) Doubt() string {
	switch state := s.Outcome.State(); {
	case s.Standing.State == standing.Unknown:
		return "is in an unknown state"
	case s.Standing.State == standing.TKC && s.IsUnderWay():
		return "is rolling"
	case s.Standing.State != standing.Idle && s.Standing.State != standing.TKC:
		return "is " + string(s.Standing.State)
	case state.Staleness != "":
		return "is known only from a snapshot of " + state.Taken.Format("2006-01-02") + ", which is too old"
	}
	return ""
}

// Order holds a change to the project's stages and to its maxRolling. It returns the findings of each Cluster.
func Order(project config.Project, fleet []Staged) []report.Findings {
	all := make([]report.Findings, len(fleet))
	rolling := 0
	for _, one := range fleet {
		if one.Rolled != nil || one.IsUnderWay() {
			rolling++
		}
	}
	for i, one := range fleet {
		if one.Rolled == nil {
			continue
		}
		declared := one.Rolled.Declared().Object
		if cause := outOfOrder(project.Stages, one, fleet); cause != "" {
			const cure = "let the earlier stages go first, as `vks-cmp upgrade` and `vks-cmp set` do, and take new snapshots"
			all[i].Add(report.Error, report.RolloutOrder, declared, nil, cause, cure)
		}
		// One that is under way already makes the rollout no wider.
		if project.MaxRolling > 0 && rolling > project.MaxRolling && !one.IsUnderWay() {
			const text = "with this change %d Clusters would be rolling at once, and maxRolling is %d"
			const cure = "roll fewer, as `vks-cmp upgrade` and `vks-cmp set` do"
			all[i].Add(report.Error, report.RolloutTooWide, declared, nil, fmt.Sprintf(text, rolling, project.MaxRolling), cure)
		}
		all[i] = append(all[i], unsettled(one, declared)...)
	}
	return all
}

func unsettled(one Staged, declared *manifest.Object) (findings report.Findings) {
	switch {
	case one.IsInTrouble():
		text := fmt.Sprintf("it is %s already (%s), so this rollout may not finish", one.Standing.State, one.Detail)
		findings.Add(report.Warning, report.RolloutUnsettled, declared, nil, text, "cure that first, unless this change is the cure")
	case len(one.UnderWay) > 0:
		text := "it is still rolling (" + one.Progress.Detail() + "), so some nodes may be replaced twice"
		findings.Add(report.Warning, report.RolloutUnsettled, declared, nil, text, "wait with `vks-cmp status --live --wait 2h`")
	case one.IsPending:
		text := "an earlier edit has yet to reach its nodes (" + one.Detail + ")"
		const cure = "if nothing holds that edit back, wait with `vks-cmp status --live --wait 2h`, or some nodes may be replaced twice"
		findings.Add(report.Warning, report.RolloutUnsettled, declared, nil, text, cure)
	}
	return findings
}

// outOfOrder says why it is not a Cluster's turn, or is "".
func outOfOrder(stages config.Stages, one Staged, fleet []Staged) string {
	for _, objection := range []func(earlier Staged) string{
		func(earlier Staged) string {
			if earlier.Rolled == nil {
				return ""
			}
			return "is rolled by this change too"
		},
		func(earlier Staged) string { return earlier.lagsBehind(one) },
		Staged.Doubt,
	} {
		at := slices.IndexFunc(fleet, func(earlier Staged) bool {
			return earlier.Stage < one.Stage && objection(earlier) != ""
		})
		if at >= 0 {
			const text = "it is in stage %q, and %s of the earlier stage %q %s"
			return fmt.Sprintf(text, stages[one.Stage].Name, fleet[at].Declared().Title(), stages[fleet[at].Stage].Name, objection(fleet[at]))
		}
	}
	return ""
}

// lagsBehind objects to the new version of a Cluster of a later stage.
func (s Staged) lagsBehind(later Staged) string {
	has, wanted := s.running(), later.Rolled.To().Version
	isNewVersion := wanted.Compare(later.To().Version) > 0 || wanted.Compare(later.running()) > 0
	hasItAlready := has.Compare(wanted) >= 0 || wanted.HasPrefix(has)
	if !isNewVersion || hasItAlready {
		return ""
	}
	// A patch is held only against the Clusters of its own minor version.
	if isPatch := wanted.Minor() == later.running().Minor(); isPatch && has.Minor() != wanted.Minor() {
		return ""
	}
	// The releases for TKCs have ended, so one that lags would hold the Clusters for ever.
	if s.Standing.State == standing.TKC && later.Standing.State != standing.TKC {
		return ""
	}
	return fmt.Sprintf("runs %s, and not yet %s", has, wanted)
}
