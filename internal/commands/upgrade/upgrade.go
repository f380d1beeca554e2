// Package upgrade is the goal of a newer Kubernetes version.
package upgrade

import (
	"context"
	"fmt"
	"slices"

	"github.com/vks-cmp/vks-cmp/internal/base/report"
	"github.com/vks-cmp/vks-cmp/internal/rollout"
	"github.com/vks-cmp/vks-cmp/internal/rollout/batch"
	"github.com/vks-cmp/vks-cmp/internal/rollout/upgradepath"
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
	"github.com/vks-cmp/vks-cmp/internal/vks/snapshot"
)

// Goal is the flags of `vks-cmp upgrade`. It binds every Cluster of an earlier stage, selected or not.
type Goal struct {
	To upgradepath.Target
	// Rebase removes skip-auto-cc-rebase.
	Rebase bool

	libraries upgradepath.Libraries
}

// Run computes the edits of the next wave, and writes nothing.
func Run(ctx context.Context, goal Goal, request rollout.Request) (batch.Result, error) {
	goal.libraries = upgradepath.LibrariesOf(slices.Concat(request.Fleets, request.WholeProject))
	result, err := rollout.Run(ctx, goal, request)
	describeReleases(&result)
	return result, err
}

func (g Goal) plannerOf(one rollout.Member) upgradepath.Planner {
	return upgradepath.Planner{Outcome: one.Outcome, Rebase: g.Rebase, Settings: one.Settings}
}

// Next is one step toward the target.
func (g Goal) Next(ctx context.Context, one rollout.Member) (*rollout.Step, error) {
	planner := g.plannerOf(one)
	// The oldest go first, so that a rerun with --to minor does not take the same ones again.
	step := &rollout.Step{Rank: planner.Current().Minor(), IsOpenEnded: g.To == upgradepath.Minor}
	if step.Objections = g.missingPatch(planner); step.Objections != nil {
		return step, nil
	}
	steps, err := planner.Steps(ctx, g.To, 1)
	if len(steps) == 0 {
		return nil, err
	}

	next := steps[0]
	step.Objections = next.Blockers()
	switch {
	case one.AwaitsRelease():
		step.Waits = fmt.Sprintf("Git has %s, which is not synced yet", next.Version)
	case next.Release == nil:
		step.Objections, step.Waits = next.Findings, "the Supervisor offers no release of "+string(next.Version)
	}
	step.Change = batch.Change{Outcome: next.Outcome, Write: next.Write, Findings: batch.ForThePlan(next.Findings)}
	step.Notes = notesOf(planner, next)
	return step, nil
}

// missingPatch objects where --to patch would leave a Cluster behind those of another Supervisor, and say nothing.
func (g Goal) missingPatch(planner upgradepath.Planner) (findings report.Findings) {
	if g.To != upgradepath.Patch || planner.AwaitsRelease() {
		return nil
	}
	if missing := planner.MissingPatch(g.libraries); missing != nil {
		message := fmt.Sprintf("the Supervisor %s lacks %s, which another offers", planner.Delivery().Server(), missing.Name)
		const cure = "add it to that content library, and take a new snapshot; or leave these Clusters out with --except"
		findings.Add(report.Error, report.ReleaseNotFound, planner.Declared().Object, cluster.VersionPath, message, cure)
	}
	return findings
}

// HasReached reports whether a Cluster runs the version to which another is about to go, or a later one.
func (g Goal) HasReached(one, other rollout.Member) bool {
	next := other.Step.Outcome
	return one.Live() != nil && next != nil && one.From().Version.Compare(next.To().Version) >= 0
}

// describeReleases tells what else each step between two releases brings.
func describeReleases(result *batch.Result) {
	for _, o := range result.Changed {
		step := batch.ReleaseStep{From: o.From().Version.Name(), To: o.To().Version.Name()}
		isSame := func(known batch.ReleaseStep) bool { return known.From == step.From && known.To == step.To }
		if !slices.ContainsFunc(result.Releases, isSame) {
			step.Components = append([]snapshot.ComponentChange{}, o.State().ComponentChanges(step.From, step.To)...)
			result.Releases = append(result.Releases, step)
		}
	}
}

func notesOf(planner upgradepath.Planner, step upgradepath.Step) (notes []string) {
	declared := planner.Declared()
	if step.StaysAnnotated {
		const note = "%s: no sync removes %s from the live Cluster, and the plan assumes it gone. Before the merge, run `%s`"
		command := planner.State().Kubectl("annotate", "cluster", planner.Live().Object, cluster.AnnotationSkipRebase+"-")
		notes = append(notes, fmt.Sprintf(note, declared.Title(), cluster.AnnotationSkipRebase, command))
	} else if planner.Rebase && declared.SkipsRebase() {
		const note = "%s: %s leaves Git, and the sync removes it from the live Cluster"
		notes = append(notes, fmt.Sprintf(note, declared.Title(), cluster.AnnotationSkipRebase))
	}
	for _, finding := range step.Findings {
		if finding.Rule == report.AddonConfigIgnored {
			notes = append(notes, declared.Title()+": "+finding.Message)
		}
	}
	return notes
}
