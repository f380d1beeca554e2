// Package batch is what upgrade and migrate share: it writes changes to Clusters, leaves
// those that cannot be written, and plans the rest.
package batch

import (
	"context"
	"slices"

	"github.com/vks-cmp/vks-cmp/internal/argocd/delivery"
	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/base/report"
	"github.com/vks-cmp/vks-cmp/internal/base/yamlsplice"
	"github.com/vks-cmp/vks-cmp/internal/commands/plan"
	"github.com/vks-cmp/vks-cmp/internal/predict"
	"github.com/vks-cmp/vks-cmp/internal/repo/sourceedit"
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
	"github.com/vks-cmp/vks-cmp/internal/vks/redact"
)

// Change is what is to become of one Cluster.
type Change struct {
	// Outcome is that of syncing the changed Cluster.
	Outcome *predict.Outcome
	// Write makes the change in the Cluster as its source has it.
	Write func(*cluster.Cluster)
	// Notes are told if it is written.
	Notes []string
}

// Result is the files to write, and the plan of that.
type Result struct {
	Files []sourceedit.File
	Plan  plan.Result
	Notes []string
	// Left has a paragraph for each Cluster that was to change and does not.
	Left []string
}

// Leave gives a Cluster up, for these findings.
func (r *Result) Leave(o *predict.Outcome, reasons report.Findings) {
	r.Left = append(
		r.Left,
		report.Line(o.Declared().Title())+" is left as it is:\n"+reasons.Sorted().Items(o.Declared().Title(), false),
	)
}

// Refuse gives a Cluster up, for an error.
func (r *Result) Refuse(o *predict.Outcome, reason error) {
	r.Left = append(r.Left, report.Line(o.Declared().Title())+" is left as it is:\n"+report.Fault(reason))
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
	for _, change := range changes {
		outcomes = append(outcomes, change.Outcome)
		r.Notes = append(r.Notes, change.Notes...)
	}
	r.Files, r.Plan = files, plan.OfOutcomes(outcomes...)
}

// byHand prints the fields to set, or the whole topology if something must also go.
func byHand(wanted *cluster.Cluster, v redact.Policy, failure *sourceedit.EditError) error {
	if len(failure.Changes) > 0 &&
		!slices.ContainsFunc(failure.Changes, func(n sourceedit.FieldChange) bool { return n.New == nil }) {
		return failure.Err(v)
	}
	shown := manifest.New(nil, "")
	shown.SetAPIVersion(wanted.GetAPIVersion())
	shown.Set(cluster.Spec, wanted.Get(cluster.Spec))
	if file, line := wanted.Place(nil); line > 0 && file != failure.Cause.File {
		failure.Cause.Message += " (it is written in " + manifest.Place(file, line) + ")"
	}
	return sourceedit.ByHand(failure.Cause, "# all of "+wanted.Title()+"\n"+yamlsplice.Snippet(v.Object(shown).Object))
}
