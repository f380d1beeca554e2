// Package gate decides whether a pull request may be merged, and records what its owners approve.
package gate

import (
	"context"
	"fmt"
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
	supervisorsOf map[string][]string
	// approveCommand is `vks-cmp approve` for the same paths and base.
	approveCommand []string
	// spent are the approval files that the base holds already.
	spent []string
	root  string
}

// Run judges the change from the base to the work tree.
func Run(ctx context.Context, request Request) (Result, error) {
	c, err := change.Read(ctx, request.Request)
	if err != nil {
		return Result{}, err
	}
	defer c.Close()
	approvals, spent, err := readApprovals(c.Sides())
	if err != nil {
		return Result{}, err
	}

	plan := judge.Change(c, judge.Options{Models: models.All, AllRules: true, LocalDiff: request.LocalDiff})
	r := Result{Blocking: []Blocker{}, Approved: []Blocker{}, Standing: plan.Standing, Coverage: c.Coverage(), Findings: plan.Findings}
	r.plan, r.spent, r.root, r.approveCommand = plan.Showing(c.Shows), spent, c.Project.Root, approveCommand(request)
	r.Clusters, r.Notes = r.plan.Clusters, slices.Concat(notesOfBacklog(c), notesOfPins(c), notesOfUnapplied(c))
	r.supervisorsOf = map[string][]string{}
	for _, one := range c.Clusters {
		r.supervisorsOf[one.Subject.String()] = append(r.supervisorsOf[one.Subject.String()], one.Subject.Supervisor)
	}
	for _, warning := range plan.Findings.Of(report.Warning) {
		warning.File = c.NameOf(warning.File)
		r.warnings = append(r.warnings, warning)
	}

	r.applyApprovals(describe(plan.Ledger.Blockers(), c.Locator()), approvals)
	r.Pass = len(r.Blocking) == 0
	return r, ctx.Err()
}

// applyApprovals puts each blocker among the approved or the blocking, and notes the approvals that match none.
func (r *Result) applyApprovals(blockers []Blocker, approvals []approvalFile) {
	reasons, isUsed := map[string]string{}, map[string]bool{}
	for _, file := range approvals {
		for _, one := range file.Approved {
			reasons[one.Digest] = file.Reason
		}
	}
	for _, blocker := range blockers {
		blocker.Reason = reasons[blocker.digest()]
		if blocker.Reason != "" {
			isUsed[blocker.digest()], isUsed[blocker.Object+" "+blocker.Why] = true, true
			r.Approved = append(r.Approved, blocker)
		} else {
			r.Blocking = append(r.Blocking, blocker)
		}
	}
	for _, file := range approvals {
		// An approval that a later one has replaced is not worth a note.
		holdsOrIsReplaced := func(one approval) bool { return isUsed[one.Digest] || isUsed[one.Object+" "+one.Why] }
		lapsed := slices.DeleteFunc(slices.Clone(file.Approved), holdsOrIsReplaced)
		if len(lapsed) > 0 {
			r.Notes = append(r.Notes, fmt.Sprintf("%s: %s lapsed, such as the %s of %s. What Git renders for it, "+
				"in this change or in the base, is no longer what was approved.",
				file.path, report.Plural(len(lapsed), "approval"), lapsed[0].Why, lapsed[0].Object))
		}
	}
}

func approveCommand(request Request) []string {
	words := []string{"vks-cmp", "approve"}
	for _, path := range request.Query.Paths {
		if path != "." {
			words = append(words, report.PathArgument(path))
		}
	}
	words = append(words, "--base", request.Base)
	if request.Router.SnapshotFile != "" {
		words = append(words, "--snapshot", request.Router.SnapshotFile)
	}
	if request.Router.Live {
		words = append(words, "--live")
	}
	if request.LocalDiff {
		words = append(words, "--diff", "local")
	}
	return words
}
