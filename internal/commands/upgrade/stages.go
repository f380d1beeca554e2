package upgrade

import (
	"errors"
	"fmt"
	"slices"

	"github.com/vks-cmp/vks-cmp/internal/base/report"
	"github.com/vks-cmp/vks-cmp/internal/rollout/batch"
	"github.com/vks-cmp/vks-cmp/internal/rollout/upgradepath"
)

// keepToStages leaves out the Clusters of each stage for which an earlier one is not on the target and idle.
// What blocks such a Cluster does not fail the run, since it is not that Cluster's turn.
func (w *wave) keepToStages() {
	if len(w.Project.Stages) == 0 || len(w.ready)+len(w.blocked) == 0 {
		return
	}
	w.keepToOldestMinor()
	doubt, noted := w.doubtOfStages(), map[int]bool{}
	w.leaveOut(func(one member) bool {
		at := slices.IndexFunc(w.staged, func(earlier member) bool { return earlier.stage < one.stage && !w.isDone(earlier, one) })
		switch {
		case at < 0 && one.stage > 0 && doubt != nil:
			w.result.Refuse(one.planner.Outcome, doubt)
			return true
		case at >= 0 && !noted[one.stage]:
			noted[one.stage] = true
			earlier := w.staged[at]
			w.note("stage %q waits for stage %q, where %s is %s on %s", w.Project.Stages[one.stage].Name,
				w.Project.Stages[earlier.stage].Name, earlier.title(), earlier.State, earlier.planner.Current())
		}
		return at >= 0
	})
}

// keepToOldestMinor takes --to minor for the one after the fleet's oldest. Otherwise the first stage would run ever further ahead.
func (w *wave) keepToOldestMinor() {
	if w.To != upgradepath.Minor || len(w.Names) > 0 {
		return
	}
	oldest := slices.MinFunc(slices.Concat(w.ready, w.blocked), byMinor)
	if ahead := w.leaveOut(func(one member) bool { return byMinor(one, oldest) > 0 }); ahead > 0 {
		const note = "left until the Clusters on v1.%d have caught up: %s on a later version"
		w.note(note, oldest.planner.Current().Minor(), report.Plural(ahead, "Cluster"))
	}
}

// leaveOut takes Clusters out of the wave, and returns how many.
func (w *wave) leaveOut(waits func(member) bool) int {
	before := len(w.ready) + len(w.blocked)
	w.ready, w.blocked = slices.DeleteFunc(w.ready, waits), slices.DeleteFunc(w.blocked, waits)
	return before - len(w.ready) - len(w.blocked)
}

// hasFaultyStages refuses the whole wave where the stages cannot mean what they say.
// An unreadable file may be why one is empty, so that is told too.
func (w *wave) hasFaultyStages() bool {
	var clusters []map[string]string
	for _, one := range w.staged {
		clusters = append(clusters, one.planner.Applied().AllLabels())
	}
	err := w.Project.Stages.CheckAgainst(clusters)
	if err != nil {
		cause := report.Block(report.Fault(errors.Join(err, w.doubtOfStages())))
		w.result.Left = append(w.result.Left, batch.Refusal{Clusters: []string{}, Cause: cause})
	}
	return err != nil
}

// doubtOfStages says why an earlier stage may have a Cluster that is not in sight. It is nil if none may.
func (w *wave) doubtOfStages() error {
	if w.Unreadable == nil {
		return nil
	}
	return fmt.Errorf("an earlier stage may not be done, since a part of the project cannot be read: %w", w.Unreadable)
}

// isDone reports whether a Cluster of an earlier stage lets a later one go.
func (w *wave) isDone(earlier, later member) bool {
	if earlier.State != upgradepath.Idle {
		return false
	}
	if len(earlier.steps) == 0 {
		return true
	}
	return w.To == upgradepath.Minor && earlier.hasReachedStepOf(later)
}
