package rollout

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/vks-cmp/vks-cmp/internal/argocd/delivery"
	"github.com/vks-cmp/vks-cmp/internal/base/parallel"
	"github.com/vks-cmp/vks-cmp/internal/base/report"
	"github.com/vks-cmp/vks-cmp/internal/change"
	"github.com/vks-cmp/vks-cmp/internal/judge/rules"
	"github.com/vks-cmp/vks-cmp/internal/predict"
	"github.com/vks-cmp/vks-cmp/internal/predict/standing"
	"github.com/vks-cmp/vks-cmp/internal/repo/config"
	"github.com/vks-cmp/vks-cmp/internal/rollout/batch"
)

// Request is one wave.
type Request struct {
	predict.Selection
	// Except names Clusters that are left out, also of their stage's health.
	Except []string
	// OutOfOrder waits for no earlier stage, and for no Cluster that has gone ahead.
	OutOfOrder bool
	// Max is how many of the Clusters under the paths may be under way at once, or 0 for all.
	Max int
	// Project gives the stages, maxRolling, and the findings that are accepted.
	Project config.Project
	// Fleets has the Clusters under the paths, and Neighbours all that may read their files.
	Fleets     []predict.Fleet
	Neighbours func() []delivery.Delivery
	// WholeProject has the Clusters outside the paths too. It is nil where there are none, or none matters.
	WholeProject []predict.Fleet
	// Unreadable joins the errors of the project's files and sources that may hold a Cluster. Its stage is then not known.
	Unreadable error
}

// wave chooses the Clusters of one run.
type wave struct {
	Request
	goal   Goal
	result *batch.Result
	// all are the Clusters under the paths, and project those of the whole project.
	all, project []Member
	// candidates are the selected ones that have a step to take, and have not been left out so far.
	candidates []Member
	// waiting counts those that are past the limit, and were taken out of the candidates.
	waiting int
}

// Run computes the edits of the next wave, and writes nothing.
func Run(ctx context.Context, goal Goal, request Request) (result batch.Result, err error) {
	if err := request.Check(request.Fleets); err != nil {
		return result, err
	}
	result.Accepted = request.Project.Accept
	w := wave{Request: request, goal: goal, result: &result}
	if err := w.readMembers(ctx); err != nil {
		return result, err
	}
	free := w.sort()
	if len(w.candidates) > 0 && (w.hasFaultyStages() || w.isHalted()) {
		w.candidates = nil
	}
	w.keepToStages()
	w.leaveThoseNotReady()
	room := w.room()
	w.fitQuotas(room)

	var changes []batch.Change
	for _, one := range slices.Concat(free, w.candidates) {
		changes = append(changes, one.Step.Change)
	}
	if waiting := result.Write(ctx, changes, len(free)+room, request.Neighbours) + w.waiting; waiting > 0 {
		w.noteWaiting(waiting)
	}
	w.adviseNextSteps()
	return result, ctx.Err()
}

func (w *wave) note(format string, args ...any) {
	w.result.Notes = append(w.result.Notes, fmt.Sprintf(format, args...))
}

func (w *wave) readMembers(ctx context.Context) (err error) {
	if w.all, err = w.membersOf(ctx, w.Fleets, w.Selects); err != nil {
		return err
	}
	w.project = w.all
	if w.WholeProject != nil {
		isSelected := map[string]bool{}
		for _, one := range w.all {
			isSelected[keyOf(one.Outcome)] = one.IsSelected
		}
		w.project, err = w.membersOf(ctx, w.WholeProject, func(o *predict.Outcome) bool { return isSelected[keyOf(o)] })
	}
	for _, name := range w.Except {
		if !slices.ContainsFunc(w.project, func(one Member) bool { return one.IsCalled(name) }) && err == nil {
			return fmt.Errorf("--except: there is no VKS Cluster %s", name)
		}
	}
	return err
}

func keyOf(o *predict.Outcome) string { return o.Delivery().Server() + " " + o.Declared().Title() }

func (w *wave) membersOf(ctx context.Context, fleets []predict.Fleet, selects func(*predict.Outcome) bool) ([]Member, error) {
	var members []Member
	for _, fleet := range fleets {
		for i, settings := range rules.SettingErrors(fleet) {
			members = append(members, Member{Staged: rules.Staged{Outcome: fleet.Outcomes[i]}, Settings: settings})
		}
	}
	return parallel.TryMap(members, func(one Member) (_ Member, err error) {
		one.Standing, one.Stage = standing.Of(one.Outcome), w.Project.Stages.Index(one.Applied().AllLabels())
		one.IsSelected = selects(one.Outcome) && !w.isExcepted(one)
		if one.Step, err = w.goal.Next(ctx, one); one.Step != nil {
			one.Step.Objections = w.Project.Accept.Filter(one.Step.Objections)
		}
		return one, err
	})
}

func (w *wave) isExcepted(one Member) bool { return slices.ContainsFunc(w.Except, one.IsCalled) }

// sort finds the candidates, in the order in which they go. It returns the Clusters whose edit waits for nothing.
func (w *wave) sort() (free []Member) {
	var done []Member
	for _, one := range w.all {
		switch {
		case !one.IsSelected:
		case one.Step == nil:
			done = append(done, one)
		case one.Step.IsFree && one.Step.isReady():
			free = append(free, one)
		case one.Step.IsFree:
			w.leave(one)
		default:
			w.candidates = append(w.candidates, one)
		}
	}
	if len(done) == 1 {
		w.note("%s needs no change", done[0].Title())
	} else if len(done) > 1 {
		w.note("%d Clusters need no change", len(done))
	}
	slices.SortStableFunc(w.candidates, func(a, b Member) int {
		return cmp.Or(a.Step.Rank-b.Step.Rank, a.Stage-b.Stage, cmp.Compare(a.Title(), b.Title()))
	})
	return free
}

// leaveThoseNotReady comes after the stages, since what blocks a Cluster does not fail the run before its turn.
func (w *wave) leaveThoseNotReady() {
	w.leaveOut(func(one Member) bool {
		if !one.Step.isReady() {
			w.leave(one)
		} else if one.Standing.State == standing.Unhealthy {
			const note = "%s is unhealthy already (%s), so its rollout may not finish"
			one.Step.Notes = append(one.Step.Notes, fmt.Sprintf(note, one.Title(), one.Detail))
		}
		return !one.Step.isReady()
	})
}

func (w *wave) leave(one Member) {
	switch step := one.Step; {
	case step.Fault != nil:
		w.result.Refuse(one.Outcome, step.Fault)
	case len(step.Objections) > 0:
		w.result.Leave(one.Outcome, step.Objections)
	default:
		w.note("%s waits: %s", one.Title(), step.Waits)
	}
}

// leaveOut takes Clusters out of the wave, and returns how many.
func (w *wave) leaveOut(waits func(Member) bool) int {
	before := len(w.candidates)
	w.candidates = slices.DeleteFunc(w.candidates, waits)
	return before - len(w.candidates)
}

// adviseNextSteps names the commands that take the wave through the gate, and what a reviewer must know of an emergency.
func (w *wave) adviseNextSteps() {
	changed := w.result.Changed
	if len(changed) == 0 {
		return
	}
	if len(w.Except) > 0 {
		w.note("--except leaves out %s, whatever state that is in", strings.Join(w.Except, ", "))
	}
	if w.OutOfOrder {
		w.note("--out-of-order is given, so this wave has waited for no earlier stage")
	}

	if len(w.result.Plan.Ledger.Blockers()) > 0 {
		approve := []string{"vks-cmp", "approve", "--base", "HEAD", "--reason", "why this is meant"}
		w.result.Next = append(w.result.Next, report.Command(append(approve, w.ruleFlags()...)...))
	}
	w.result.Next = append(w.result.Next, "vks-cmp gate --base HEAD")
	if w.result.Plan.Ledger.Assurance() != "" {
		return
	}
	const mostNames = 10
	wait := []string{"vks-cmp", "status", "--live", "--wait", "2h"}
	if len(changed) <= mostNames || len(w.Except) > 0 {
		var names []string
		for _, o := range changed {
			names = append(names, o.Declared().QualifiedName())
		}
		wait = append(wait, "--cluster="+strings.Join(names, ","))
	}
	w.result.Next = append(w.result.Next, report.Command(wait...)+"  # after the merge")
}

// ruleFlags approve the errors that the gate will find in the wave's order.
func (w *wave) ruleFlags() (flags []string) {
	isRolled, rolled := w.result.Plan.Ledger.Rolled(), map[string]*predict.Outcome{}
	for _, o := range w.result.Changed {
		if isRolled[change.SubjectOf(o.Declared().Object, o.Delivery())] {
			rolled[keyOf(o)] = o
		}
	}
	var fleet []rules.Staged
	for _, one := range w.project {
		one.Rolled = rolled[keyOf(one.Outcome)]
		fleet = append(fleet, one.Staged)
	}
	for _, finding := range w.Project.Accept.Filter(slices.Concat(rules.Order(w.Project, fleet)...)).Of(report.Error) {
		if !slices.Contains(flags, string(finding.Rule)) {
			flags = append(flags, "--rule", string(finding.Rule))
		}
	}
	return flags
}
