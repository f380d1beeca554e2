package gate

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/vks-cmp/vks-cmp/internal/argocd/approval"
	"github.com/vks-cmp/vks-cmp/internal/base/report"
)

// UnfinishedComment stands in the comment's file until the gate has a report. It quotes no error, which could hold the author's text.
const UnfinishedComment = "## vks-cmp gate: Could not run\n\nThe change was not judged. The job's log has the cause.\n"

// verdict is the report's first sentence.
func (r Result) verdict() string {
	switch {
	case !r.Pass:
		return "Blocked: " + tally(r.Blocking)
	case len(r.Approved) > 0:
		return "Passes. Approved: " + tally(r.Approved)
	}
	return "Passes"
}

// tally counts blockers by their cause: "2 roll, 1 shrink".
func tally(blockers []Blocker) string {
	var order []string
	counts := map[string]int{}
	for _, blocker := range blockers {
		if counts[blocker.Why] == 0 {
			order = append(order, blocker.Why)
		}
		counts[blocker.Why]++
	}
	for i, why := range order {
		order[i] = fmt.Sprintf("%d %s", counts[why], why)
	}
	return strings.Join(order, ", ")
}

// commands are those that approve some blockers: one for the deletions, and one for all that needs no name.
func (r Result) commands(blockers []Blocker) (commands []string) {
	const mostNames = 20
	start := report.Command(append(slices.Clone(r.approveCommand), "--reason", "why this is meant")...)
	var names []string
	for _, blocker := range blockers {
		if blocker.Why == whyDelete && len(names) < mostNames {
			names = append(names, report.Command("--cluster="+r.nameOf(blocker)))
		}
	}
	if slices.ContainsFunc(blockers, Blocker.isApprovedByDefault) {
		commands = append(commands, start)
	}
	if len(names) > 0 {
		commands = append(commands, start+" "+strings.Join(names, " "))
	}
	return commands
}

// whatToDo leads to the commands that approve, if there are any.
func (r Result) whatToDo(blockers []Blocker) string {
	var sentences []string
	if slices.ContainsFunc(blockers, func(b Blocker) bool { return b.source.IsError() }) {
		sentences = append(sentences, "Cure the errors. `vks-cmp explain RULE` says how, and what to do if one is meant.")
	}
	if slices.ContainsFunc(blockers, func(b Blocker) bool { return !b.isApprovable() }) {
		sentences = append(sentences, "A seal that cannot be renewed here needs its fix.")
	}
	if len(r.commands(blockers)) > 0 {
		sentences = append(sentences, "Undo what is not meant. To approve the rest, run this and commit what it writes:")
	}
	return strings.Join(sentences, " ")
}

// blockerGroup is blockers that differ only in their object.
type blockerGroup struct {
	Blocker
	objects []string
}

func grouped(blockers []Blocker) (groups []*blockerGroup) {
	byText := map[string]*blockerGroup{}
	for _, blocker := range blockers {
		text := strings.Join([]string{blocker.Why, blocker.Message, blocker.Reason}, "\x00")
		if byText[text] == nil {
			byText[text] = &blockerGroup{Blocker: blocker}
			groups = append(groups, byText[text])
		}
		if !slices.Contains(byText[text].objects, blocker.Object) {
			byText[text].objects = append(byText[text].objects, blocker.Object)
		}
	}
	return groups
}

// list spells blockers for a terminal, one cause to an item.
func list(blockers []Blocker, style report.Style) string {
	var out strings.Builder
	for _, group := range grouped(blockers) {
		// The object of an accept starts with that word.
		objects := strings.TrimPrefix(style.Names(group.objects), group.Why+" ")
		fmt.Fprintf(&out, "  %s: %s\n    %s\n", group.Why, objects, report.Line(group.Message))
		if group.Reason != "" {
			out.WriteString("    reason: " + report.Line(group.Reason) + "\n")
		} else if group.Fix != "" {
			out.WriteString("    fix: " + report.Line(group.Fix) + "\n")
		}
	}
	return out.String()
}

func (r Result) standingLine() string {
	if r.Standing == 0 {
		return ""
	}
	return fmt.Sprintf(
		"The base already has %s that this change does not touch; see `vks-cmp check`.",
		report.Plural(r.Standing, "finding"),
	)
}

// Text is the report for a terminal or a log. The verdict comes last, where the eye rests.
func (r Result) Text(style report.Style) string {
	var out strings.Builder
	out.WriteString(r.plan.Text(style))
	for _, note := range slices.Concat(r.Notes, []string{r.standingLine()}, r.untracedLines(style.Verbose)) {
		if note != "" {
			out.WriteString(report.Line(note) + "\n")
		}
	}
	if len(r.Approved) > 0 {
		out.WriteString("Approved:\n" + list(r.Approved, style))
	}
	if r.Pass {
		return out.String() + r.verdict() + ". " + r.Coverage.String() + ".\n"
	}
	out.WriteString(style.Paint(report.Error, r.verdict()) + "\n" + list(r.Blocking, style) + r.whatToDo(r.Blocking) + "\n")
	for _, command := range r.commands(r.Blocking) {
		out.WriteString("  " + report.Line(command) + "\n")
	}
	return out.String() + r.Coverage.String() + ".\n"
}

// untracedLines name the first routes that are not traced, or all of them.
func (r Result) untracedLines(showsAll bool) (lines []string) {
	const mostRoutes = 3
	for i, route := range r.Coverage.Untraced {
		if i == mostRoutes && !showsAll {
			return append(lines, fmt.Sprintf("Not traced: %d more, which --verbose lists.", len(r.Coverage.Untraced)-i))
		}
		lines = append(lines, "Not traced: "+route.Object+": "+route.Why+".")
	}
	return lines
}

// Markdown is the pull request's comment. It starts with the verdict and what to do about it.
func (r Result) Markdown() string {
	head := "## vks-cmp gate: " + report.Escape(r.verdict()) + "\n\n"
	if !r.Pass {
		head += r.whatToDo(r.Blocking) + "\n\n"
	}
	if commands := r.commands(r.Blocking); len(commands) > 0 {
		head += report.CodeBlock(strings.Join(commands, "\n")) + "\n"
	}
	head += "**" + r.plan.Summary() + "**\n"

	alarming, mild := r.plan.MarkdownTables()
	blocks := slices.Concat(
		markdownList("What blocks", r.Blocking),
		markdownList("Approved", r.Approved),
		alarming,
		r.Findings.Of(report.Warning).Markdown(),
		mild,
	)
	foot := ""
	const mostNotes = 5
	notes := slices.Clone(r.Notes[:min(len(r.Notes), mostNotes)])
	for _, note := range slices.Concat(notes, []string{r.standingLine()}, r.untracedLines(false), []string{r.Coverage.String() + "."}) {
		if note != "" {
			foot += "\n" + report.Prose(note) + "\n"
		}
	}
	return report.Comment(head, blocks, foot)
}

func markdownList(title string, blockers []Blocker) (blocks []string) {
	for _, group := range grouped(blockers) {
		item := fmt.Sprintf("- **%s** %s: %s\n", report.Escape(group.Why), report.CodeList(group.objects), report.Escape(group.Message))
		if group.Reason != "" {
			item += "  - Reason: " + report.Escape(group.Reason) + "\n"
		} else if group.Fix != "" {
			item += "  - Fix: " + report.Prose(group.Fix) + "\n"
		}
		if len(blocks) == 0 {
			item = "\n### " + title + "\n\n" + item
		}
		blocks = append(blocks, item)
	}
	return blocks
}

// Annotations are what a CI service shows at the files: an error for each blocker, and the change's warnings.
func (r Result) Annotations() (findings report.Findings) {
	for _, blocker := range r.Blocking {
		finding := report.Finding{
			Rule:     RuleOf(blocker.Why),
			Severity: report.Error,
			Object:   blocker.Object,
			File:     blocker.File,
			Line:     blocker.Line,
			Message:  blocker.Message,
			Fix:      blocker.Fix,
		}
		if finding.Rule == report.NeedsApproval {
			finding.Message = blocker.Why + ": " + blocker.Message
			for _, command := range r.commands([]Blocker{blocker}) {
				finding.Fix = cmp.Or(blocker.Fix, "undo it, or run `"+command+"`")
			}
		}
		findings = append(findings, finding)
	}
	return append(findings, r.warnings...)
}

// Text tells what Approve did, and what still blocks.
func (a Approval) Text() string {
	// Whoever approves must see every name.
	style := report.Style{Verbose: true}
	approved := list(a.Approved, style)
	var out strings.Builder
	switch len(a.Written) {
	case 0:
	case 1:
		out.WriteString("Approved:\n" + approved + "Wrote " + report.Line(a.Written[0]) + ". Commit it with the change.\n")
	default:
		fmt.Fprintf(&out, "Approved:\n%sWrote %d files below %s. Commit them with the change.\n", approved, len(a.Written), approval.Dir)
	}
	if len(a.Left) > 0 {
		out.WriteString("Still blocked:\n" + list(a.Left, style))
	}
	var rules []string
	for _, blocker := range a.Left {
		if flag := "--rule " + blocker.Why; blocker.source.IsError() && !slices.Contains(rules, flag) {
			rules = append(rules, flag)
		}
	}
	if len(rules) > 0 {
		out.WriteString("An error needs its cure. If it is meant all the same, approve it by its name: " + strings.Join(rules, " ") + "\n")
	}
	if commands := a.Gate.commands(a.Left); len(commands) > 0 {
		if slices.ContainsFunc(a.Left, func(b Blocker) bool { return b.Why == whyDelete }) {
			out.WriteString("A deletion is approved only by its Cluster's name. ")
		}
		out.WriteString("To approve these, run:\n")
		for _, command := range commands {
			out.WriteString("  " + report.Line(command) + "\n")
		}
	}
	if a.Gate.Pass {
		out.WriteString("Nothing blocks the gate, so there is nothing to approve.\n")
	}
	return out.String()
}
