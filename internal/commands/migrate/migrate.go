// Package migrate is the goal of another class or API version.
package migrate

import (
	"context"
	"fmt"
	"slices"

	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/base/report"
	"github.com/vks-cmp/vks-cmp/internal/judge"
	"github.com/vks-cmp/vks-cmp/internal/judge/rules"
	"github.com/vks-cmp/vks-cmp/internal/predict"
	"github.com/vks-cmp/vks-cmp/internal/rollout"
	"github.com/vks-cmp/vks-cmp/internal/rollout/batch"
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
)

// Live is the class that the Supervisor has rebased a Cluster to.
const Live = "live"

// Goal is the flags of `vks-cmp migrate`.
type Goal struct {
	// Class is a class's name, Live, or "".
	Class string
	// ToV1Beta2 respells the Clusters.
	ToV1Beta2 bool
}

// Next converts a selected Cluster. Only the move to a class that it does not have yet can replace nodes, and goes in waves.
func (g Goal) Next(ctx context.Context, one rollout.Member) (*rollout.Step, error) {
	if !one.IsSelected {
		return nil, nil
	}
	m := &migration{Outcome: one.Outcome, Goal: g}
	change, fault := m.change(ctx)
	if fault == nil && change.Outcome == nil {
		return nil, nil
	}
	step := &rollout.Step{Change: change, Fault: fault, IsFree: !m.mayRoll}
	if fault == nil {
		step.Findings = rules.Admission([]*predict.Outcome{change.Outcome})
		step.Objections = m.objections(step.Change)
	}
	return step, nil
}

// HasReached reports whether a live Cluster has the class.
func (g Goal) HasReached(one, _ rollout.Member) bool {
	return one.Live() != nil && one.Live().Class().Name == g.Class
}

// migration is the work on one Cluster.
type migration struct {
	*predict.Outcome
	Goal
	notes []string
	// mayRoll is set where the Cluster goes to a class that it does not have yet.
	mayRoll bool
}

func (m *migration) note(format string, args ...any) {
	m.notes = append(m.notes, m.Declared().Title()+": "+fmt.Sprintf(format, args...))
}

// change has no Outcome where there is nothing to do.
func (m *migration) change(ctx context.Context) (change batch.Change, err error) {
	converted, err := m.converted(ctx)
	if err != nil {
		return change, err
	}
	var dropped []manifest.Path
	change.Write = func(c *cluster.Cluster) {
		if converted != nil {
			takeClass(c, converted)
		}
		if m.ToV1Beta2 {
			dropped = c.ToV1Beta2()
		}
	}
	wanted := m.Declared().Copy()
	change.Write(wanted)
	if manifest.Equal(wanted.Content(), m.Declared().Content()) {
		return change, nil
	}
	for _, path := range dropped {
		m.note("%s goes, as in Cluster API's own conversion", path)
	}
	change.Notes = m.notes
	change.Outcome, err = m.WithManifest(ctx, wanted)
	return change, err
}

// converted returns the Cluster with its new class and variables, or nil if it keeps them.
func (m *migration) converted(ctx context.Context) (*cluster.Cluster, error) {
	name := m.Goal.Class
	switch {
	case name == "":
		return nil, nil
	case name == Live && m.Live() == nil && m.State().CoversClusters(m.Declared().GetNamespace()):
		return nil, nil
	case name == Live && m.Live() == nil:
		return nil, m.Declared().Errorf(nil, "its live class is not known: %s", m.State().Lacks("Cluster"))
	case name == Live && !cluster.IsRebased(m.Live(), m.Declared()):
		return nil, nil
	case name == Live, m.Live() != nil && m.Live().Class().Name == name && cluster.IsRebased(m.Live(), m.Declared()):
		return m.followRebase(m.Before())
	}
	m.mayRoll = name != m.Declared().Class().Name || m.Live() == nil || name != m.Live().Class().Name
	trial := m.Declared().Copy()
	trial.SetClass(cluster.ClassRef{Name: name})
	class := m.State().Class(trial)
	needsNamespace := func() bool {
		return class.GetNamespace() != m.Declared().GetNamespace() || trial.Class().Namespace != ""
	}
	switch {
	case class == nil || !class.HasVariables():
		return nil, m.Declared().Errorf(nil, "nothing can be held against the class %s, since the snapshot lacks it or its variables", name)
	case m.Live() != nil && cluster.IsRebased(m.Live(), trial):
		return nil, m.Declared().Errorf(nil, "the Supervisor keeps it on the newer class %s; use --class live", m.Live().Class().Name)
	case name != m.Declared().Class().Name && needsNamespace():
		trial.SetClass(class.Ref())
	}
	if m.DryRun() != (predict.DryRunAnswer{}) {
		answer, err := m.WithManifest(ctx, trial)
		if err != nil {
			return nil, err
		}
		if answer.DryRun().Admitted && answer.After().Class().Name == name && len(undefinedIn(answer.After(), class)) == 0 &&
			len(undefinedIn(m.Applied(), class)) > 0 {
			m.note("the Supervisor's dry run supplied the conversion")
			return m.followRebase(answer.After())
		}
	}
	return trial, m.convertByTable(trial, class)
}

// followRebase returns Git's Cluster with the class and variables that the Supervisor has converted it to.
func (m *migration) followRebase(stored *cluster.Cluster) (*cluster.Cluster, error) {
	rebased, err := m.FollowRebase(stored)
	for _, path := range rebased.SecretsLeftOut {
		m.note("%s holds a secret and is left out; its live value stays", path)
	}
	return rebased.Manifest, err
}

func undefinedIn(c *cluster.Cluster, class *cluster.Class) (paths []manifest.Path) {
	for _, list := range c.VariableLists() {
		for _, name := range c.VariableNames(list) {
			if class.Schema(name) == nil {
				paths = append(paths, list.Named(name))
			}
		}
	}
	return paths
}

// takeClass gives a Cluster the class and the variables of another, and keeps the order of those that stay.
func takeClass(c, from *cluster.Cluster) {
	c.SetClass(from.Class())
	for _, list := range from.VariableLists() {
		for _, name := range from.VariableNames(list) {
			c.Set(list.Named(name), manifest.CopyValue(from.Get(list.Named(name))))
		}
		for _, name := range c.VariableNames(list) {
			if !from.Has(list.Named(name)) {
				c.Prune(list.Named(name))
			}
		}
	}
}

// objections are the errors that the result has, and any node that it would replace where it must replace none.
func (m *migration) objections(change batch.Change) report.Findings {
	wanted, objections := change.Outcome, slices.Clone(change.Findings)
	wanted.ReportDryRun(&objections)
	objections = objections.Of(report.Error)
	if m.mayRoll || wanted.Before() == nil {
		return objections
	}
	for _, blocker := range judge.Outcomes(nil, nil, wanted).Ledger.Blockers() {
		if !blocker.IsError() {
			const cure = "sync or undo what is pending (`vks-cmp plan`), and run this again"
			message := "it cannot be shown that no node changes: " + blocker.Message()
			objections.Add(report.Unknown, report.NotChecked, m.Declared().Object, nil, message, cure)
		}
	}
	return objections
}
