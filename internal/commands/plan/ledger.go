package plan

import (
	"fmt"
	"slices"
	"strings"

	"github.com/vks-cmp/vks-cmp/internal/base/report"
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
)

// Model is a part of the plan that knows the effects of some differences.
type Model string

// The models. An entry that none claims has Nobody.
const (
	Nobody           Model = ""
	ClusterFields    Model = "cluster fields"
	ApplicationTable Model = "application fields"
	Cascade          Model = "cascade"
	Rendering        Model = "rendering"
	HarmlessThings   Model = "harmless things"
	Admission        Model = "admission"
	Addons           Model = "add-ons"
)

// Entry is one difference, with the model that claims it and the effect that this gives.
type Entry struct {
	// Subject is a file, an Application, an ApplicationSet or another object.
	Subject string         `json:"subject"`
	Change  string         `json:"change"`
	Model   Model          `json:"model"`
	Effect  cluster.Effect `json:"effect"`
}

// Ledger lists every difference that a change makes. What does not change has no entry.
type Ledger []Entry

// Verdict is the worst effect of a change. Whatever no model claims is at least unknown.
func (l Ledger) Verdict() cluster.Effect {
	worst := cluster.None
	for _, entry := range l {
		effect := entry.Effect
		if entry.Model == Nobody && cluster.Unknown.Worse(effect) {
			effect = cluster.Unknown
		}
		if effect.Worse(worst) {
			worst = effect
		}
	}
	return worst
}

// assurance is the only place that says that no node is replaced. It is "" where the ledger does not prove that.
func (l Ledger) assurance() string {
	switch {
	case !cluster.Deferred.Worse(l.Verdict()):
		return ""
	case slices.ContainsFunc(l, func(entry Entry) bool { return entry.Change == spareMachine }):
		return "one node of each group that is updated in place gives way to a spare"
	}
	return "no node is replaced"
}

func (l Ledger) text() string {
	var out strings.Builder
	out.WriteString("Ledger:\n")
	for _, entry := range l {
		model := string(entry.Model)
		if entry.Model == Nobody {
			model = "unclaimed"
		}
		_, _ = fmt.Fprintf(&out, "  %-8s  %s: %s [%s]\n", entry.Effect, report.Line(entry.Subject), report.Line(entry.Change), model)
	}
	return out.String()
}

func (p *planner) record(model Model, effect cluster.Effect, subject, change string) {
	p.Ledger = append(p.Ledger, Entry{Subject: subject, Change: change, Model: model, Effect: effect})
}

// recordResult enters each group's reasons, and each finding that leaves the outcome open.
func (p *planner) recordResult() {
	for _, c := range p.Clusters {
		for _, group := range c.Groups {
			for _, why := range group.causes {
				p.record(why.claimant(), why.effect, c.Title()+", "+group.Name, why.text)
			}
		}
	}
	for _, finding := range p.Findings {
		subject := finding.Object
		if subject == "" {
			subject = finding.File
		}
		switch {
		case finding.Severity == report.Warning:
		case slices.Contains([]report.Rule{report.NotChecked, report.Unreadable}, finding.Rule):
			p.record(Nobody, cluster.Unknown, subject, finding.Message)
		default:
			p.record(Admission, cluster.Unknown, subject, finding.Message)
		}
	}
}

// reason is one cause of an effect.
type reason struct {
	effect cluster.Effect
	text   string
}

func (r reason) claimant() Model {
	switch r.effect {
	case cluster.Unknown:
		return Nobody
	case cluster.Create, cluster.Delete, cluster.None:
		return Cascade
	}
	return ClusterFields
}
