// Package gate decides whether a pull request may be merged, and records what its owners approve.
package gate

import (
	"context"
	"fmt"
	"slices"

	"github.com/vks-cmp/vks-cmp/internal/base/report"
	"github.com/vks-cmp/vks-cmp/internal/commands/plan"
	"github.com/vks-cmp/vks-cmp/internal/commands/supervisors"
	"github.com/vks-cmp/vks-cmp/internal/repo"
	"github.com/vks-cmp/vks-cmp/internal/repo/config"
)

// Request is one run of `vks-cmp gate` or `vks-cmp approve`.
type Request struct {
	// Base is the revision that the pull request is to be merged into.
	Base string
	// Comment is the file to which the run writes its report, or "".
	Comment string
	Query   repo.Query
	Router  *supervisors.Router
	// LocalDiff is set where the user's Argo CD may not use server-side diff.
	LocalDiff bool
}

// Result is also the output of `gate -o json`.
type Result struct {
	Pass     bool      `json:"pass"`
	Blocking []Blocker `json:"blocking"`
	Approved []Blocker `json:"approved"`
	// Standing counts the findings that the base has too, and that do not block.
	Standing int            `json:"standing"`
	Clusters []plan.Cluster `json:"clusters"`
	// Findings are those that the change brings.
	Findings report.Findings `json:"findings"`
	// Notes tell of what is neither: a snapshot that is behind, or an approval that has lapsed.
	Notes []string `json:"notes,omitempty"`

	plan plan.Result
	// approveCommand is `vks-cmp approve` for the same paths and base.
	approveCommand []string
	// spent are the approval files that the base holds already.
	spent []string
	root  string
}

// Run judges the change from the base to the work tree.
func Run(ctx context.Context, request Request) (Result, error) {
	sides, err := repo.OpenSides(ctx, request.Query.Paths[0], request.Base, request.Comment)
	if err != nil {
		return Result{}, err
	}
	defer sides.Close()
	routers := plan.RoutersOf(sides, request.Router)
	request.Query.ServedVersions = routers.Head.ServedVersions
	both, err := sides.Compare(ctx, request.Query)
	if err != nil {
		return Result{}, err
	}
	approvals, spent, err := readApprovals(sides)
	if err != nil {
		return Result{}, err
	}
	planned, states, err := plan.OfComparison(ctx, both, routers)
	if err != nil {
		return Result{}, err
	}
	planned.Accept(both.Project.Accept)
	checked, err := checkBoth(ctx, both, states, request)
	if err != nil {
		return Result{}, err
	}

	r := Result{Blocking: []Blocker{}, Approved: []Blocker{}, Clusters: planned.Clusters, Notes: checked.notes}
	r.Notes = append(r.Notes, notesOfPins(both)...)
	r.plan, r.spent, r.root, r.approveCommand = planned, spent, both.Project.Root, approveCommand(request)
	scope := newScope(both, planned)
	brought, standing := checked.split(both.Project.Accept)
	r.Findings = withoutRepeats(slices.Concat(except(planned.Findings, standing), brought))
	touching := slices.DeleteFunc(slices.Clone(standing), func(finding report.Finding) bool { return !scope.blocks(finding) })
	r.Standing = len(standing) - len(touching) + standingGaps(both, planned)
	r.Findings = slices.Concat(r.Findings, checked.staleAcceptances).Sorted()

	blockers := slices.Concat(
		effectBlockers(planned.Clusters),
		scope.findingBlockers(r.Findings, ""),
		scope.findingBlockers(touching, "the base has this error too, and the change touches the Cluster: "),
		acceptanceBlockers(both),
	)
	r.applyApprovals(blockers, approvals)
	r.Pass = len(r.Blocking) == 0
	r.plan = planned.Narrowed(both)
	r.Clusters = r.plan.Clusters
	return r, nil
}

// notesOfPins tell of edits that pass only because no Application reads them yet.
func notesOfPins(both repo.Comparison) []string {
	var files []string
	for _, change := range both.Changes {
		if both.Head.IsBehindPin(change.Name) {
			files = append(files, change.Name)
		}
	}
	if len(files) == 0 {
		return nil
	}
	const note = "Not judged: the change edits %s, such as %s, that an Application reads at another revision than the base. " +
		"That edit is judged when the Application moves to a revision that has it."
	return []string{fmt.Sprintf(note, report.Plural(len(files), "file"), files[0])}
}

// except drops what the plan has found and the base has too.
func except(planned, standing report.Findings) report.Findings {
	stands := map[findingKey]bool{}
	for _, finding := range standing {
		stands[keyOf(finding)] = true
	}
	return slices.DeleteFunc(slices.Clone(planned), func(finding report.Finding) bool {
		return finding.Object != "" && stands[keyOf(finding)]
	})
}

// withoutRepeats keeps once what both the plan and the check have found.
func withoutRepeats(findings report.Findings) report.Findings {
	seen := map[findingKey]bool{}
	return slices.DeleteFunc(findings, func(finding report.Finding) bool {
		key := keyOf(finding)
		if finding.Object == "" {
			key.object = finding.File
		}
		wasSeen := seen[key]
		seen[key] = true
		return wasSeen
	})
}

// standingGaps counts what could not be read, and is as it was.
func standingGaps(both repo.Comparison, planned plan.Result) (count int) {
	isBrought := map[findingKey]bool{}
	for _, finding := range planned.Findings {
		isBrought[findingKey{rule: finding.Rule, object: finding.File}] = true
	}
	for _, finding := range both.Head.Gaps.Findings() {
		if !isBrought[findingKey{rule: finding.Rule, object: finding.File}] && !both.Project.Accept.Accepts(finding) {
			count++
		}
	}
	return count
}

func acceptanceBlockers(both repo.Comparison) (blockers []Blocker) {
	for _, entry := range both.Project.Accept {
		if slices.Contains(both.BaseProject.Accept, entry) {
			continue
		}
		blockers = append(blockers, Blocker{
			Object:  entry.Title(),
			Why:     whyAccept,
			Message: "the change accepts this finding from now on: " + entry.Reason,
			file:    both.Project.Path(config.FileName),
			binding: entry.Reason + " " + entry.Until,
		})
	}
	return blockers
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
