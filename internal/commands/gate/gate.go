// Package gate decides whether a pull request may be merged, and records what its owners approve.
package gate

import (
	"cmp"
	"context"
	"slices"

	"github.com/vks-cmp/vks-cmp/internal/base/report"
	"github.com/vks-cmp/vks-cmp/internal/change"
	"github.com/vks-cmp/vks-cmp/internal/judge"
	"github.com/vks-cmp/vks-cmp/internal/judge/models"
)

// Request is one run of `vks-cmp gate` or `vks-cmp approve`.
type Request struct {
	change.Request
	// LocalDiff is set where the user's Argo CD may not use server-side diff.
	LocalDiff bool
	// ApproveCommand is `vks-cmp approve` with the flags that make it judge the same change.
	ApproveCommand []string
}

// Result is also the output of `gate -o json`.
type Result struct {
	Pass     bool      `json:"pass"`
	Blocking []Blocker `json:"blocking"`
	Approved []Blocker `json:"approved"`
	// Standing counts the findings that the base has too, and that do not block.
	Standing int             `json:"standing"`
	Coverage change.Coverage `json:"coverage"`
	Clusters []judge.Cluster `json:"clusters"`
	// Findings are those that the change brings.
	Findings report.Findings `json:"findings"`
	// Notes tell of what is neither: a snapshot that is behind, or an approval that has lapsed.
	Notes []string `json:"notes,omitempty"`

	plan judge.Plan
	// warnings are those of the Findings, with their files named from the repository's root.
	warnings report.Findings
	// supervisorsOf has, by a Cluster's title, the Supervisors that have one of that title.
	supervisorsOf  map[string][]string
	approveCommand []string
	approvals      approvals
}

// Run judges the change from the base to the work tree.
func Run(ctx context.Context, request Request) (Result, error) {
	c, err := change.Read(ctx, request.Request)
	if err != nil {
		return Result{}, err
	}
	defer c.Close()
	r, err := judgeChange(c, request)
	if err != nil || !request.Query.Redact.ShowValues || len(r.approvals.fresh) == 0 {
		return r, cmp.Or(err, ctx.Err())
	}

	// An approval holds the entries with their values hidden, so only the tables can show those.
	request.Query.Redact.ShowValues = false
	hidden, err := Run(ctx, request)
	hidden.plan, hidden.Clusters = r.plan, r.Clusters
	return hidden, err
}

func judgeChange(c *change.Change, request Request) (Result, error) {
	approvals, err := readApprovals(c)
	if err != nil {
		return Result{}, err
	}

	plan := judge.Change(c, judge.Options{Models: models.All, AllRules: true, LocalDiff: request.LocalDiff})
	r := Result{Blocking: []Blocker{}, Approved: []Blocker{}, Standing: plan.Standing, Coverage: c.Coverage(), Findings: plan.Findings}
	r.plan, r.approvals, r.approveCommand = plan.Showing(c.Shows), approvals, request.ApproveCommand
	r.Clusters = r.plan.Clusters
	r.Notes = slices.Concat(c.Staleness, notesOfBacklog(c), notesOfPins(c), notesOfUnapplied(c), notesOfUnsealed(c))
	r.supervisorsOf = map[string][]string{}
	for _, one := range c.Clusters {
		r.supervisorsOf[one.Subject.String()] = append(r.supervisorsOf[one.Subject.String()], one.Subject.Supervisor)
	}
	for _, warning := range plan.Findings.Of(report.Warning) {
		warning.File = c.NameOf(warning.File)
		r.warnings = append(r.warnings, warning)
	}

	for _, blocker := range describe(plan.Ledger.Blockers(), c) {
		if blocker.Reason = approvals.reasonFor(blocker); blocker.Reason != "" {
			r.Approved = append(r.Approved, blocker)
		} else {
			r.Blocking = append(r.Blocking, blocker)
		}
	}
	r.Notes = append(r.Notes, approvals.notes(r.Blocking, r.Approved)...)
	r.Pass = len(r.Blocking) == 0
	return r, nil
}
