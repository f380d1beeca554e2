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
	start upgradepath.Start
	step  upgradepath.Step
}

// Run computes the edits, and writes nothing.
func Run(ctx context.Context, request Request, fleets []predict.Fleet, neighbours func() []delivery.Delivery) (result batch.Result, err error) {
	if err := request.Check(fleets); err != nil {
		return result, err
	}
	var ready []candidate
	underWay := 0
	for _, fleet := range fleets {
		for _, start := range upgradepath.Starts(fleet) {
			if !request.Takes(start.Outcome) {
				continue
			}
			start.Rebase = request.Rebase
			steps, err := start.Steps(ctx, request.To, 1)
			if err != nil {
				return result, err
			}
			if start.IsPending() || start.IsUpgrading() {
				underWay++
			}
			if canGo(&result, start, steps) {
				ready = append(ready, candidate{start, steps[0]})
			}
		}
	}
	// The oldest go first, so that a rerun with --to minor does not take the same ones again.
	slices.SortStableFunc(ready, func(a, b candidate) int {
		return cmp.Or(a.start.Current().Minor()-b.start.Current().Minor(), cmp.Compare(a.start.Declared.Name(), b.start.Declared.Name()))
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
		result.Notes = append(result.Notes, fmt.Sprintf("left for a later run: %s; --max is %d, and %d were under way", report.Plural(waiting, "Cluster"), request.Max, underWay))
	}
	return result, ctx.Err()
}

// canGo says why a Cluster is left, if it is.
func canGo(result *batch.Result, start upgradepath.Start, steps []upgradepath.Step) bool {
	title := start.Declared.Title()
	switch {
	case len(steps) == 0:
		result.Notes = append(result.Notes, fmt.Sprintf("%s stays on %s: there is nothing newer to go to", title, start.Current()))
	case len(steps[0].Blockers()) > 0:
		result.Leave(start.Outcome, steps[0].Blockers())
	case start.IsPending():
		result.Notes = append(result.Notes, fmt.Sprintf("%s waits: Git has %s, which is not synced yet", title, steps[0].Version))
	case steps[0].Release == nil:
		result.Leave(start.Outcome, steps[0].Findings)
	default:
		return true
	}
	return false
}

func (c candidate) notes() (notes []string) {
	declared := c.start.Declared
	if c.step.StaysAnnotated {
		command := report.Command("kubectl", "annotate", "cluster", declared.GetName(), "-n", c.start.Live.GetNamespace(), cluster.AnnotationSkipRebase+"-")
		notes = append(notes, fmt.Sprintf("%s: no sync removes %s from the live Cluster, and the plan assumes it gone. Before the merge, run `%s`", declared.Title(), cluster.AnnotationSkipRebase, command))
	} else if c.start.Rebase && declared.SkipsRebase() {
		notes = append(notes, declared.Title()+": "+cluster.AnnotationSkipRebase+" leaves Git, and the sync removes it from the live Cluster")
	}
	for _, doubt := range c.step.Findings.Of(report.Unknown) {
		notes = append(notes, declared.Title()+": "+doubt.Message)
	}
	return notes
}
