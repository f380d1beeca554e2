// Package set is the goal of any edit: a variable, an OS or a patch, for whole Clusters or for one pool.
package set

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/base/report"
	"github.com/vks-cmp/vks-cmp/internal/change"
	"github.com/vks-cmp/vks-cmp/internal/judge/rules"
	"github.com/vks-cmp/vks-cmp/internal/predict"
	"github.com/vks-cmp/vks-cmp/internal/rollout"
	"github.com/vks-cmp/vks-cmp/internal/rollout/batch"
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
	"github.com/vks-cmp/vks-cmp/internal/vks/release"
)

// Goal is the flags of `vks-cmp set`. It binds only the selected Clusters.
type Goal struct {
	Variables []Assignment
	// OS is the zero Selector where it is to stay.
	OS release.Selector
	// Patch is a part of a Cluster, or of a node group where Pool is set. It may be nil.
	Patch map[string]any
	// Pool is the name of a node group, or "" for the whole Cluster.
	Pool string
}

// Run computes the edits of the next wave, and writes nothing.
func Run(ctx context.Context, goal Goal, request rollout.Request) (batch.Result, error) {
	hasPool := func(fleet predict.Fleet) bool {
		return slices.ContainsFunc(fleet.Outcomes, func(o *predict.Outcome) bool { return request.Selects(o) && goal.appliesTo(o.Declared()) })
	}
	if err := request.Check(request.Fleets); err == nil && !slices.ContainsFunc(request.Fleets, hasPool) {
		return batch.Result{}, fmt.Errorf("--pool: no selected Cluster has a pool %q", goal.Pool)
	}
	return rollout.Run(ctx, goal, request)
}

func (g Goal) appliesTo(c *cluster.Cluster) bool { return len(g.groupsOf(c)) > 0 }

// groupsOf are those that the goal is for.
func (g Goal) groupsOf(c *cluster.Cluster) []cluster.Group {
	return slices.DeleteFunc(c.Groups(), func(group cluster.Group) bool { return g.Pool != "" && group.Name != g.Pool })
}

// Next is all of the edit at once.
func (g Goal) Next(ctx context.Context, one rollout.Member) (*rollout.Step, error) {
	if !one.IsSelected || !g.appliesTo(one.Declared()) {
		return nil, nil
	}
	wanted := one.Declared().Copy()
	notes := g.write(one.Outcome, wanted)
	if manifest.Equal(wanted.Content(), one.Declared().Content()) {
		return nil, nil
	}
	step := &rollout.Step{Rank: one.To().Version.Minor()}
	if step.Fault = wanted.Validate(); step.Fault != nil {
		return step, nil //nolint:nilerr // The fault leaves only this Cluster out.
	}
	o, err := one.WithManifest(ctx, wanted)
	if err != nil {
		return nil, err
	}

	findings := slices.Concat(rules.Cluster(o), one.Settings)
	for _, hidden := range change.HiddenEdits(o) {
		message := fmt.Sprintf("the ignore rule %s would hide the edit to %s", hidden.Rule, hidden.Path)
		findings.Add(report.Error, report.RuleHidesField, wanted.Object, nil, message, "remove that rule from the Application first")
	}
	write := func(c *cluster.Cluster) { g.write(one.Outcome, c) }
	step.Change = batch.Change{Outcome: o, Write: write, Findings: batch.ForThePlan(findings), Notes: notes}
	step.Objections = findings.Of(report.Error)
	return step, nil
}

// HasReached reports whether Git has the edit for a Cluster, and that has been synced.
func (g Goal) HasReached(one, _ rollout.Member) bool {
	edited := one.Declared().Copy()
	g.write(one.Outcome, edited)
	return g.appliesTo(edited) && manifest.Equal(edited.Content(), one.Declared().Content()) && one.Live() != nil && !one.IsPending
}

// write makes the edit in any manifest of a Cluster. It returns notes on the groups that it leaves as they are.
func (g Goal) write(o *predict.Outcome, c *cluster.Cluster) (notes []string) {
	for _, assignment := range g.Variables {
		if g.Pool == "" {
			notes = append(notes, assignment.toCluster(c)...)
		} else {
			assignment.toGroup(c, g.groupsOf(c)[0])
		}
	}
	if !g.OS.IsZero() {
		notes = append(notes, g.selectOS(o, c)...)
	}
	if g.Patch != nil {
		var at manifest.Path
		if g.Pool != "" {
			at = g.groupsOf(c)[0].Path
		}
		merge(c.Object, at, g.Patch)
	}
	return notes
}

func (g Goal) selectOS(o *predict.Outcome, c *cluster.Cluster) (notes []string) {
	for _, group := range g.groupsOf(c) {
		declared, _ := o.Declared().Counterpart(group)
		selector, _ := declared.Selector(o.Class())
		image := o.To().Image(declared)
		isWindows := strings.Contains(selector.String(), "windows") || (image != nil && !image.Family().NamesLinux())
		switch {
		case selector.Same(g.OS), image != nil && g.OS.Matches(image.Labels):
		case isWindows && g.Pool == "":
			notes = append(notes, fmt.Sprintf("%s: %s keeps its OS, which is no Linux; name it with --pool", o.Declared().Title(), group.Title()))
		default:
			c.Set(group.SelectorPath(), g.OS.String())
		}
	}
	return notes
}
