package upgrade

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/vks-cmp/vks-cmp/internal/base/report"
	"github.com/vks-cmp/vks-cmp/internal/commands/batch"
	"github.com/vks-cmp/vks-cmp/internal/commands/check"
	"github.com/vks-cmp/vks-cmp/internal/commands/upgradepath"
	"github.com/vks-cmp/vks-cmp/internal/predict"
	"github.com/vks-cmp/vks-cmp/internal/repo/config"
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
	"github.com/vks-cmp/vks-cmp/internal/vks/snapshot"
)

// wave chooses the Clusters of one run.
type wave struct {
	Request
	result *batch.Result
	// all are the Clusters under the paths, and ready those that are selected and can take a step.
	all, ready []member
	// staged are those of the whole project, where it has stages, and otherwise all.
	staged []member
}

func (w *wave) note(format string, args ...any) {
	w.result.Notes = append(w.result.Notes, fmt.Sprintf(format, args...))
}

// order puts the oldest first, so that a rerun with --to minor does not take the same ones again.
func (w *wave) order() {
	slices.SortStableFunc(w.ready, func(a, b member) int {
		return cmp.Or(a.planner.Current().Minor()-b.planner.Current().Minor(), a.stage-b.stage, cmp.Compare(a.title(), b.title()))
	})
}

// has reports whether a Cluster runs the version to which another is about to go, or a later one.
func (m member) has(stepOf member) bool {
	return m.planner.Live() != nil && m.planner.Current().Compare(stepOf.step().Release.Version) >= 0
}

// isHalted refuses the whole wave where a Cluster has gone ahead and is in trouble. Whoever names Clusters has seen that.
func (w *wave) isHalted() bool {
	if len(w.Names) > 0 {
		return false
	}
	var causes []string
	for _, one := range w.staged {
		isInTrouble := one.State == upgradepath.Unhealthy || one.State == upgradepath.Stalled
		if isInTrouble && slices.ContainsFunc(w.ready, one.has) {
			causes = append(
				causes,
				"  "+report.Line(
					fmt.Sprintf("%s has %s already, and is %s: %s", one.title(), one.planner.Current(), one.State, one.Detail),
				),
			)
		}
	}
	if len(causes) > 0 {
		const cure = "\n  Cure that first; `vks-cmp status` tells more. To go on all the same, name the Clusters with --cluster.\n"
		w.result.Left = append(w.result.Left, batch.Refusal{Clusters: []string{}, Cause: strings.Join(causes, "\n") + cure})
	}
	return len(causes) > 0
}

// keepToStages leaves out the Clusters of each stage for which an earlier one is not on the target and idle.
func (w *wave) keepToStages() {
	if len(w.Project.Stages) == 0 || len(w.ready) == 0 {
		return
	}
	for i, stage := range w.Project.Stages {
		if !slices.ContainsFunc(w.staged, func(one member) bool { return one.stage == i }) {
			w.note("the stage %s has no Cluster, so nothing waits for it; check its selector", stage.Name)
		}
	}
	oldest, noted := w.ready[0].planner.Current().Minor(), map[int]bool{}
	w.ready = slices.DeleteFunc(w.ready, func(one member) bool {
		// The next minor is that of the oldest, or else the first stage would run ever further ahead.
		if w.To == upgradepath.Minor && len(w.Names) == 0 && one.planner.Current().Minor() > oldest {
			return true
		}
		at := slices.IndexFunc(w.staged, func(earlier member) bool { return earlier.stage < one.stage && !w.isDone(earlier, one) })
		if at >= 0 && !noted[one.stage] {
			noted[one.stage] = true
			earlier := w.staged[at]
			w.note("the stage %s waits for the stage %s, where %s is %s on %s", w.Project.Stages[one.stage].Name,
				w.Project.Stages[earlier.stage].Name, earlier.title(), earlier.State, earlier.planner.Current())
		}
		return at >= 0
	})
}

// isDone reports whether a Cluster of an earlier stage lets a later one go.
func (w *wave) isDone(earlier, later member) bool {
	isOnTarget := len(earlier.steps) == 0 || (w.To == upgradepath.Minor && earlier.has(later))
	return isOnTarget && earlier.State == upgradepath.Idle
}

// underWay counts every Cluster under the paths, selected or not.
func (w *wave) underWay() (count int) {
	for _, one := range w.all {
		if one.planner.IsPending() || len(one.UnderWay) > 0 {
			count++
		}
	}
	return count
}

func (w *wave) room() int {
	if w.Max == 0 {
		return len(w.ready)
	}
	return max(w.Max-w.underWay(), 0)
}

func (w *wave) noteWaiting(count int) {
	w.note("left for a later run: %s; --max is %d, and %d were under way", report.Plural(count, "Cluster"), w.Max, w.underWay())
	if len(w.Project.Stages) == 0 {
		w.note("the order was the oldest version first, then by namespace and name; choose another with stages in %s", config.FileName)
	}
}

// fitQuotas leaves for a later run each Cluster whose rollout does not fit its namespace's storage beside those before it.
func (w *wave) fitQuotas(room int) {
	type namespace struct {
		state *snapshot.Snapshot
		name  string
	}
	namespaceOf := func(one member) namespace {
		return namespace{one.planner.State(), one.planner.Declared().GetNamespace()}
	}
	going, taken := map[namespace][]check.Rollout{}, 0
	for _, one := range w.all {
		if one.State == upgradepath.Upgrading {
			isReplaced := func(cluster.Group) predict.Renewal { return predict.Replaced }
			going[namespaceOf(one)] = append(
				going[namespaceOf(one)],
				check.Rollout{Outcome: one.planner.Outcome, Demand: one.planner.Demand(isReplaced)},
			)
		}
	}
	w.ready = slices.DeleteFunc(w.ready, func(one member) bool {
		place := namespaceOf(one)
		if taken >= room || len(place.state.Quotas(place.name)) == 0 {
			taken++
			return false
		}
		with := append(slices.Clone(going[place]), check.LikelyRollout(one.step().Outcome))
		switch findings := w.Project.Accept.Filter(check.Quota(place.state, with)); {
		case len(findings) == 0:
			going[place] = with
			taken++
			return false
		case len(going[place]) == 0:
			w.result.Leave(one.planner.Outcome, findings)
		default:
			w.note("%s is left for a later run: beside the others, its rollout may not fit the namespace's storage quota", one.title())
		}
		return true
	})
}
