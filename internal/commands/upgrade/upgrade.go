// Package upgrade writes the next version of selected Clusters into Git. It keeps no state: a wave is a run.
package upgrade

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/vks-cmp/vks-cmp/internal/argocd/delivery"
	"github.com/vks-cmp/vks-cmp/internal/base/parallel"
	"github.com/vks-cmp/vks-cmp/internal/base/report"
	"github.com/vks-cmp/vks-cmp/internal/predict"
	"github.com/vks-cmp/vks-cmp/internal/repo/config"
	"github.com/vks-cmp/vks-cmp/internal/rollout/batch"
	"github.com/vks-cmp/vks-cmp/internal/rollout/upgradepath"
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
	"github.com/vks-cmp/vks-cmp/internal/vks/snapshot"
)

// Request is one run of `vks-cmp upgrade`.
type Request struct {
	predict.Selection
	To upgradepath.Target
	// Max is how many Clusters may be under way at once, or 0 for all.
	Max int
	// Rebase removes skip-auto-cc-rebase.
	Rebase bool
	// Project gives the stages, and the findings that are accepted.
	Project config.Project
	// WholeProject has the Clusters outside the paths too. A stage waits for those as well.
	WholeProject []predict.Fleet
	// Unreadable joins the errors of the project's files and sources that may hold a Cluster. Its stage is then not known.
	Unreadable error
}

// member is one Cluster under the paths, selected or not.
type member struct {
	planner upgradepath.Planner
	// steps has its next one, or none where it is as far as the target asks.
	steps []upgradepath.Step
	upgradepath.Standing
	stage int
}

func (m member) step() upgradepath.Step { return m.steps[0] }

func (m member) title() string { return m.planner.Declared().Title() }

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
	result.Accepted = request.Project.Accept
	all, err := request.members(ctx, fleets)
	if err != nil {
		return result, err
	}
	w := wave{Request: request, result: &result, all: all, staged: all}
	if request.WholeProject != nil {
		if w.staged, err = request.members(ctx, request.WholeProject); err != nil {
			return result, err
		}
	}
	if w.hasFaultyStages() {
		return result, nil
	}
	for _, one := range all {
		if request.Selects(one.planner.Outcome) {
			w.consider(one)
		}
	}
	w.noteOnTarget()
	w.order()
	if w.isHalted() {
		return result, nil
	}
	w.keepToStages()
	w.reportBlocked()
	room := w.room()
	w.fitQuotas(room)

	changes := make([]batch.Change, len(w.ready))
	for i, one := range w.ready {
		changes[i] = batch.Change{Outcome: one.step().Outcome, Write: one.step().Write, Findings: one.openFindings(), Notes: one.notes()}
	}
	if waiting := result.Write(ctx, changes, room, neighbours) + w.waiting; waiting > 0 {
		w.noteWaiting(waiting)
	}
	describeReleases(&result)
	return result, ctx.Err()
}

func (r Request) members(ctx context.Context, fleets []predict.Fleet) ([]member, error) {
	var planners []upgradepath.Planner
	for _, fleet := range fleets {
		planners = append(planners, upgradepath.Planners(fleet)...)
	}
	return parallel.TryMap(planners, func(planner upgradepath.Planner) (member, error) {
		planner.Rebase = r.Rebase
		steps, err := planner.Steps(ctx, r.To, 1)
		for i := range steps {
			steps[i].Findings = r.Project.Accept.Filter(steps[i].Findings)
		}
		return member{planner, steps, planner.Standing(), r.Project.Stages.Index(planner.Applied().AllLabels())}, err
	})
}

// describeReleases tells what else each step between two releases brings, and how to follow the wave.
func describeReleases(result *batch.Result) {
	var names []string
	for _, o := range result.Changed {
		step := batch.ReleaseStep{From: o.From().Version.Name(), To: o.To().Version.Name()}
		if !slices.ContainsFunc(
			result.Releases,
			func(known batch.ReleaseStep) bool { return known.From == step.From && known.To == step.To },
		) {
			step.Components = append([]snapshot.ComponentChange{}, o.State().ComponentChanges(step.From, step.To)...)
			result.Releases = append(result.Releases, step)
		}
		names = append(names, o.Declared().QualifiedName())
	}
	const mostNames = 10
	wait := []string{"vks-cmp", "status", "--live", "--wait", "2h"}
	if len(names) <= mostNames {
		wait = append(wait, "--cluster="+strings.Join(names, ","))
	}
	if len(names) > 0 {
		result.Next = append(result.Next, report.Command(wait...)+"  # after the merge")
	}
}

// openFindings are those of a step without errors that belong in its plan: what could not be checked, and a rebase.
func (m member) openFindings() report.Findings {
	return slices.DeleteFunc(slices.Clone(m.step().Findings), func(finding report.Finding) bool {
		return finding.Severity != report.Unknown && finding.Rule != report.ClassRebase
	})
}

func (m member) notes() (notes []string) {
	declared := m.planner.Declared()
	if m.State == upgradepath.Unhealthy {
		notes = append(notes, fmt.Sprintf("%s is unhealthy already (%s), so its rollout may not finish", declared.Title(), m.Detail))
	}
	if m.step().StaysAnnotated {
		const note = "%s: no sync removes %s from the live Cluster, and the plan assumes it gone. Before the merge, run `%s`"
		command := m.planner.State().Kubectl("annotate", "cluster", m.planner.Live().Object, cluster.AnnotationSkipRebase+"-")
		notes = append(notes, fmt.Sprintf(note, declared.Title(), cluster.AnnotationSkipRebase, command))
	} else if m.planner.Rebase && declared.SkipsRebase() {
		const note = "%s: %s leaves Git, and the sync removes it from the live Cluster"
		notes = append(notes, fmt.Sprintf(note, declared.Title(), cluster.AnnotationSkipRebase))
	}
	for _, finding := range m.step().Findings {
		if finding.Rule == report.AddonConfigIgnored {
			notes = append(notes, declared.Title()+": "+finding.Message)
		}
	}
	return notes
}
