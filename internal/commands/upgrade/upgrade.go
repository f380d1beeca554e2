// Package upgrade writes the next version of selected Clusters into Git. It keeps no state: a wave is a run.
package upgrade

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/vks-cmp/vks-cmp/internal/argocd/delivery"
	"github.com/vks-cmp/vks-cmp/internal/base/report"
	"github.com/vks-cmp/vks-cmp/internal/commands/batch"
	"github.com/vks-cmp/vks-cmp/internal/commands/upgradepath"
	"github.com/vks-cmp/vks-cmp/internal/predict"
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
)

// Request is one run of `vks-cmp upgrade`.
type Request struct {
	predict.Selection
	To upgradepath.Target
	// Max is how many Clusters may be under way at once, or 0 for all.
	Max int
	// Rebase removes skip-auto-cc-rebase.
	Rebase bool
}

// candidate is a Cluster that can take a step.
type candidate struct {
	planner upgradepath.Planner
	step    upgradepath.Step
}

// Run computes the edits, and writes nothing.
func Run(
	ctx context.Context,
	request Request,
	fleets []predict.Fleet,
	neighbours func() []delivery.Delivery,
) (result batch.Result, err error) {
	if err := request.Check(fleets); err != nil {
		return result, err
	}
	var ready []candidate
	underWay := 0
	for _, fleet := range fleets {
		for _, planner := range upgradepath.Planners(fleet) {
			if !request.Selects(planner.Outcome) {
				continue
			}
			planner.Rebase = request.Rebase
			steps, err := planner.Steps(ctx, request.To, 1)
			if err != nil {
				return result, err
			}
			if planner.IsPending() || planner.IsUpgrading() {
				underWay++
			}
			if canGo(&result, planner, steps) {
				ready = append(ready, candidate{planner, steps[0]})
			}
		}
	}
	// The oldest go first, so that a rerun with --to minor does not take the same ones again.
	slices.SortStableFunc(ready, func(a, b candidate) int {
		return cmp.Or(
			a.planner.Current().Minor()-b.planner.Current().Minor(),
			cmp.Compare(a.planner.Declared().QualifiedName(), b.planner.Declared().QualifiedName()),
		)
	})
	room := len(ready)
	if request.Max > 0 {
		room = max(request.Max-underWay, 0)
	}
	changes := make([]batch.Change, len(ready))
	for i, one := range ready {
		changes[i] = batch.Change{Outcome: one.step.Outcome, Write: one.step.Write, Notes: one.notes()}
	}
	if waiting := result.Write(ctx, changes, room, neighbours); waiting > 0 {
		result.Notes = append(
			result.Notes,
			fmt.Sprintf(
				"left for a later run: %s; --max is %d, and %d were under way",
				report.Plural(waiting, "Cluster"),
				request.Max,
				underWay,
			),
		)
	}
	return result, ctx.Err()
}

// canGo says why a Cluster is left, if it is.
func canGo(result *batch.Result, planner upgradepath.Planner, steps []upgradepath.Step) bool {
	title := planner.Declared().Title()
	switch {
	case len(steps) == 0:
		result.Notes = append(result.Notes, fmt.Sprintf("%s stays on %s: there is nothing newer to go to", title, planner.Current()))
	case len(steps[0].Blockers()) > 0:
		result.Leave(planner.Outcome, steps[0].Blockers())
	case planner.IsPending():
		result.Notes = append(result.Notes, fmt.Sprintf("%s waits: Git has %s, which is not synced yet", title, steps[0].Version))
	case steps[0].Release == nil:
		result.Leave(planner.Outcome, steps[0].Findings)
	default:
		return true
	}
	return false
}

func (c candidate) notes() (notes []string) {
	declared := c.planner.Declared()
	if c.step.StaysAnnotated {
		command := c.planner.State().Kubectl("annotate", "cluster", c.planner.Live().Object,
			cluster.AnnotationSkipRebase+"-",
		)
		notes = append(
			notes,
			fmt.Sprintf(
				"%s: no sync removes %s from the live Cluster, and the plan assumes it gone. Before the merge, run `%s`",
				declared.Title(),
				cluster.AnnotationSkipRebase,
				command,
			),
		)
	} else if c.planner.Rebase && declared.SkipsRebase() {
		notes = append(notes, declared.Title()+": "+cluster.AnnotationSkipRebase+" leaves Git, "+
			"and the sync removes it from the live Cluster")
	}
	for _, doubt := range c.step.Findings.Of(report.Unknown) {
		notes = append(notes, declared.Title()+": "+doubt.Message)
	}
	return notes
}
