package upgrade

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/vks-cmp/vks-cmp/internal/base/report"
	"github.com/vks-cmp/vks-cmp/internal/judge/rules"
	"github.com/vks-cmp/vks-cmp/internal/predict"
	"github.com/vks-cmp/vks-cmp/internal/repo/config"
	"github.com/vks-cmp/vks-cmp/internal/rollout/batch"
	"github.com/vks-cmp/vks-cmp/internal/rollout/upgradepath"
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
	"github.com/vks-cmp/vks-cmp/internal/vks/snapshot"
)

// wave chooses the Clusters of one run.
type wave struct {
	Request
	result *batch.Result
	// all are the Clusters under the paths. Of the selected ones, ready can take their next step, and blocked cannot.
	all, ready, blocked []member
	// staged are those of the whole project, where it has stages, and otherwise all.
	staged []member
	// onTarget are selected, and as far as --to asks.
	onTarget []member
	// waiting counts those that are past --max, and were taken out of ready.
	waiting int
}

func (w *wave) note(format string, args ...any) {
	w.result.Notes = append(w.result.Notes, fmt.Sprintf(format, args...))
}

// consider sorts a selected Cluster by whether it has a step to take, and can take it.
func (w *wave) consider(one member) {
	switch {
	case len(one.steps) == 0:
		w.onTarget = append(w.onTarget, one)
	case len(one.step().Blockers()) > 0 || one.planner.IsPending() || one.step().Release == nil:
		w.blocked = append(w.blocked, one)
	default:
		w.ready = append(w.ready, one)
	}
}

// reportBlocked says why each of those takes no step.
func (w *wave) reportBlocked() {
	for _, one := range w.blocked {
		switch {
		case len(one.step().Blockers()) > 0:
			w.result.Leave(one.planner.Outcome, one.step().Blockers())
		case one.planner.IsPending():
			w.note("%s waits: Git has %s, which is not synced yet", one.title(), one.step().Version)
		default:
			w.result.Leave(one.planner.Outcome, one.step().Findings)
		}
	}
}

func (w *wave) noteOnTarget() {
	if len(w.onTarget) == 1 {
		w.note("%s stays on %s: --to asks for nothing newer", w.onTarget[0].title(), w.onTarget[0].planner.Current())
	} else if len(w.onTarget) > 1 {
		w.note("%d Clusters stay as they are: --to asks for nothing newer than they have", len(w.onTarget))
	}
}

func byMinor(a, b member) int { return a.planner.Current().Minor() - b.planner.Current().Minor() }

// order puts the oldest first, so that a rerun with --to minor does not take the same ones again.
func (w *wave) order() {
	slices.SortStableFunc(w.ready, func(a, b member) int {
		return cmp.Or(byMinor(a, b), a.stage-b.stage, cmp.Compare(a.title(), b.title()))
	})
}

// hasReachedStepOf reports whether a Cluster runs the version to which another is about to go, or a later one.
func (m member) hasReachedStepOf(other member) bool {
	return m.planner.Live() != nil && m.planner.Current().Compare(other.step().Version) >= 0
}

// isHalted refuses the whole wave where a Cluster has gone ahead and is in trouble. Whoever names Clusters has seen that.
func (w *wave) isHalted() bool {
	if len(w.Names) > 0 {
		return false
	}
	var causes []string
	for _, one := range w.staged {
		isInTrouble := one.State == upgradepath.Unhealthy || one.State == upgradepath.Stalled
		if isInTrouble && slices.ContainsFunc(w.ready, one.hasReachedStepOf) {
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
	w.note("left for a later run: %s; --max is %d, with %d under way already", report.Plural(count, "Cluster"), w.Max, w.underWay())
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
	going, taken := map[namespace][]rules.Rollout{}, 0
	for _, one := range w.all {
		if one.State == upgradepath.Upgrading {
			isReplaced := func(cluster.Group) predict.Renewal { return predict.Replaced }
			going[namespaceOf(one)] = append(
				going[namespaceOf(one)],
				rules.Rollout{Outcome: one.planner.Outcome, Demand: one.planner.Demand(isReplaced)},
			)
		}
	}
	w.ready = slices.DeleteFunc(w.ready, func(one member) bool {
		place := namespaceOf(one)
		if len(place.state.Quotas(place.name)) == 0 {
			taken++
			return false
		}
		with := append(slices.Clone(going[place]), rules.RolloutOf(one.step().Outcome))
		switch findings := w.Project.Accept.Filter(rules.Quota(place.state, with)); {
		case len(findings) == 0:
			going[place] = with
			taken++
			return false
		case taken >= room:
			// Those past the room are tried too, since one of them takes the place of a Cluster whose edit fails.
			w.waiting++
		case len(going[place]) == 0:
			w.result.Leave(one.planner.Outcome, findings)
		default:
			w.note("%s is left for a later run: beside the others, its rollout may not fit the namespace's storage quota", one.title())
		}
		return true
	})
}
