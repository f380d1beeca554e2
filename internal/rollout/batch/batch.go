// Package batch writes the changes of one wave, leaves the Clusters that cannot be written, and plans the rest.
package batch

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/vks-cmp/vks-cmp/internal/argocd/delivery"
	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/base/report"
	"github.com/vks-cmp/vks-cmp/internal/judge"
	"github.com/vks-cmp/vks-cmp/internal/predict"
	"github.com/vks-cmp/vks-cmp/internal/repo/sourceedit"
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
	"github.com/vks-cmp/vks-cmp/internal/vks/redact"
	"github.com/vks-cmp/vks-cmp/internal/vks/snapshot"
)

// Change is what is to become of one Cluster.
type Change struct {
	// Outcome is that of syncing the changed Cluster.
	Outcome *predict.Outcome
	// Write makes the change in the Cluster as its source has it.
	Write func(*cluster.Cluster)
	// Findings are the denials, the doubts and the rebase that checking the Outcome has found. The plan shows them.
	Findings report.Findings
	// Notes are told if it is written.
	Notes []string
}

// ForThePlan returns those of a check's findings that belong in a plan: what could not be checked, and what the edit leaves to do.
func ForThePlan(findings report.Findings) report.Findings {
	followUps := []report.Rule{report.ClassRebase, report.BootstrapPinsPackage}
	return slices.DeleteFunc(slices.Clone(findings), func(finding report.Finding) bool {
		return finding.Severity != report.Unknown && !slices.Contains(followUps, finding.Rule)
	})
}

// Result is the files to write, and the plan of that.
type Result struct {
	// Command is the one that was run, and IsWritten tells whether the Files were. The caller sets both.
	Command   string
	IsWritten bool

	Files []sourceedit.File
	Plan  judge.Plan
	// Accepted are the project's findings that the Plan leaves out. The caller sets them.
	Accepted report.Acceptances
	// Changed are the outcomes of the Clusters that the Files change.
	Changed []*predict.Outcome
	Notes   []string
	// Left says why some Clusters were to change and do not.
	Left []Refusal
	// Releases are the steps between two releases that the Clusters take.
	Releases []ReleaseStep
	// Next are the commands to run once the Files are written.
	Next []string
}

// Refusal is one cause, with the Clusters that it keeps from changing.
type Refusal struct {
	// Clusters are titles. There is none where the whole run is refused.
	Clusters []string `json:"clusters"`
	// Cause is lines of text, each indented.
	Cause string `json:"cause"`
}

// ReleaseStep is what an upgrade from one release to another brings.
type ReleaseStep struct {
	From       string                     `json:"from"`
	To         string                     `json:"to"`
	Components []snapshot.ComponentChange `json:"components"`
}

// Leave gives a Cluster up, for these findings.
func (r *Result) Leave(o *predict.Outcome, reasons report.Findings) {
	r.refuse(o, reasons.Sorted().Items(o.Declared().Title(), false))
}

// Refuse gives a Cluster up, for an error.
func (r *Result) Refuse(o *predict.Outcome, reason error) { r.refuse(o, report.Fault(reason)) }

// refuse says each cause once.
func (r *Result) refuse(o *predict.Outcome, cause string) {
	at := slices.IndexFunc(r.Left, func(known Refusal) bool { return known.Cause == cause })
	if at < 0 {
		at = len(r.Left)
		r.Left = append(r.Left, Refusal{Cause: cause})
	}
	r.Left[at].Clusters = append(r.Left[at].Clusters, o.Declared().Title())
}

// Write drafts the first changes that can be written, at most room of them, and returns how many wait.
func (r *Result) Write(ctx context.Context, changes []Change, room int, neighbours func() []delivery.Delivery) (waiting int) {
	for {
		taken := changes[:min(room, len(changes))]
		edits := make([]sourceedit.ClusterEdit, len(taken))
		for i, change := range taken {
			edits[i] = sourceedit.ClusterEdit{
				Delivery: change.Outcome.Delivery(),
				Cluster:  change.Outcome.Declared(),
				Change:   change.Write,
			}
		}
		files, failures := sourceedit.Clusters(ctx, edits, neighbours)
		if len(failures) == 0 {
			r.accept(files, taken)
			return len(changes) - len(taken)
		}
		// An edit for the others may have taken one of these along, so all is drafted anew without them.
		var rest []Change
		for i, change := range changes {
			if failures[i] == nil {
				rest = append(rest, change)
			} else {
				r.Refuse(change.Outcome, byHand(change.Outcome.Declared(), change.Outcome.Redact(), failures[i]))
			}
		}
		changes = rest
	}
}

func (r *Result) accept(files []sourceedit.File, changes []Change) {
	var outcomes []*predict.Outcome
	var findings report.Findings
	for _, change := range changes {
		outcomes, findings = append(outcomes, change.Outcome), append(findings, change.Findings...)
		r.Notes = append(r.Notes, change.Notes...)
		if d := change.Outcome.Delivery(); d.Revision != "" {
			r.Notes = append(
				r.Notes,
				fmt.Sprintf("%s: Application %s has the targetRevision %s, so this edit arrives only when that moves",
					change.Outcome.Declared().Title(), d.App.GetName(), d.Revision),
			)
		}
	}
	r.Files, r.Changed, r.Plan = files, outcomes, judge.Outcomes(findings, r.Accepted, outcomes...)
}

// byHand prints the fields to set, and names those to remove.
func byHand(wanted *cluster.Cluster, policy redact.Policy, failure *sourceedit.EditError) error {
	var set []sourceedit.FieldChange
	var removed []string
	for _, change := range failure.Changes {
		if change.New != nil {
			set = append(set, change)
		} else if len(change.Path) > 0 {
			removed = append(removed, policy.Path(change.Path).String())
		}
	}
	cause := *failure.Cause
	if file, line := wanted.Place(nil); line > 0 && file != cause.File {
		cause.Message += " (the Cluster is written in " + manifest.Place(file, line) + ")"
	}
	if len(removed) > 0 {
		cause.Message += "; " + strings.Join(removed, ", ") + " must go"
	}
	return (&sourceedit.EditError{Cause: &cause, Changes: set}).Err(policy)
}
