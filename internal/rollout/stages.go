package rollout

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/vks-cmp/vks-cmp/internal/base/report"
	"github.com/vks-cmp/vks-cmp/internal/rollout/batch"
)

// hasFaultyStages refuses the whole wave where the stages cannot mean what they say.
// An unreadable file may be why one is empty, so that is told too.
func (w *wave) hasFaultyStages() bool {
	var clusters []map[string]string
	for _, one := range w.project {
		clusters = append(clusters, one.Applied().AllLabels())
	}
	err := w.Project.Stages.CheckAgainst(clusters)
	if err != nil {
		cause := report.Block(report.Fault(errors.Join(err, w.doubtOfStages())))
		w.result.Left = append(w.result.Left, batch.Refusal{Clusters: []string{}, Cause: cause})
	}
	return err != nil
}

// isHalted refuses the whole wave where a Cluster has gone ahead and is in trouble. Whoever names Clusters has seen that.
func (w *wave) isHalted() bool {
	if len(w.Names) > 0 || w.OutOfOrder {
		return false
	}
	var causes, names []string
	for _, one := range w.project {
		wentAheadOf := func(next Member) bool { return next.Step.isReady() && w.goal.HasReached(one, next) }
		if one.IsInTrouble() && !w.isExcepted(one) && slices.ContainsFunc(w.candidates, wentAheadOf) {
			cause := fmt.Sprintf("%s has this change already, and is %s: %s", one.Title(), one.Standing.State, one.Detail)
			causes, names = append(causes, "  "+report.Line(cause)), append(names, one.Declared().QualifiedName())
		}
	}
	if len(causes) > 0 {
		flag := report.Command("--except", strings.Join(slices.Concat(w.Except, names), ","))
		cure := "\n  Cure that first; `vks-cmp status` tells more. To go on all the same, give " + report.Line(flag) + "\n"
		w.result.Left = append(w.result.Left, batch.Refusal{Clusters: []string{}, Cause: strings.Join(causes, "\n") + cure})
	}
	return len(causes) > 0
}

// keepToStages leaves out the Clusters of each stage for which an earlier one has not reached the goal, or is not at rest.
func (w *wave) keepToStages() {
	if len(w.Project.Stages) == 0 || len(w.candidates) == 0 {
		return
	}
	w.keepToLowestRank()
	if w.OutOfOrder {
		return
	}
	isGoing := map[string]bool{}
	for _, one := range w.candidates {
		isGoing[keyOf(one.Outcome)] = one.Step.isReady()
	}
	doubt, noted := w.doubtOfStages(), map[int]bool{}
	w.leaveOut(func(one Member) bool {
		for _, earlier := range w.project {
			if earlier.Stage >= one.Stage || w.isExcepted(earlier) {
				continue
			}
			cause := w.holdsUp(earlier, one, isGoing[keyOf(earlier.Outcome)])
			if cause != "" && !noted[one.Stage] {
				noted[one.Stage] = true
				stages := w.Project.Stages
				w.note("stage %q waits for stage %q, where %s %s", stages[one.Stage].Name, stages[earlier.Stage].Name, earlier.Title(), cause)
			}
			if cause != "" {
				return true
			}
		}
		isInDoubt := one.Stage > 0 && doubt != nil
		if isInDoubt {
			w.result.Refuse(one.Outcome, doubt)
		}
		return isInDoubt
	})
}

// holdsUp says why a Cluster of an earlier stage does not let a later one go, or is "".
func (w *wave) holdsUp(earlier, later Member, isGoing bool) string {
	if doubt := earlier.Doubt(); doubt != "" {
		return doubt
	}
	isFarEnough := earlier.Step == nil || earlier.Step.IsFree || (earlier.Step.IsOpenEnded && w.goal.HasReached(earlier, later))
	if isGoing || !isFarEnough {
		return "has yet to get this change"
	}
	return ""
}

// keepToLowestRank ends a goal without an end at the step of the last Clusters. Otherwise the first stage would run ever further ahead.
func (w *wave) keepToLowestRank() {
	first := w.candidates[0].Step
	if !first.IsOpenEnded || len(w.Names) > 0 {
		return
	}
	if ahead := w.leaveOut(func(one Member) bool { return one.Step.Rank > first.Rank }); ahead > 0 {
		w.note("left until the others have caught up: %s on a later version", report.Plural(ahead, "Cluster"))
	}
}

// doubtOfStages says why an earlier stage may have a Cluster that is not in sight. It is nil if none may.
func (w *wave) doubtOfStages() error {
	if w.Unreadable == nil {
		return nil
	}
	return fmt.Errorf("an earlier stage may not be done, since a part of the project cannot be read: %w", w.Unreadable)
}
