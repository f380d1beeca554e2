package batch

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/vks-cmp/vks-cmp/internal/base/report"
	"github.com/vks-cmp/vks-cmp/internal/judge"
)

func (r Refusal) heading() string {
	switch len(r.Clusters) {
	case 0:
		return "Nothing is changed:"
	case 1:
		return r.Clusters[0] + " is left as it is:"
	}
	return strings.Join(r.Clusters, ", ") + " are left as they are:"
}

// unindented is the cause for a place where it stands under no heading.
func (r Refusal) unindented() string {
	return strings.TrimSpace(strings.ReplaceAll(r.Cause, "\n  ", "\n"))
}

func (s ReleaseStep) lines() (lines []string) {
	for _, change := range s.Components {
		lines = append(lines, change.Name+": "+cmp.Or(change.From, "none")+" → "+cmp.Or(change.To, "none"))
	}
	return lines
}

// Text is the result for people, without the diff and the notes.
func (r Result) Text(style report.Style) string {
	var out strings.Builder
	for _, step := range r.Releases {
		if len(step.Components) > 0 {
			fmt.Fprintf(&out, "From %s to %s, these change too:\n", report.Line(step.From), report.Line(step.To))
		}
		for _, line := range step.lines() {
			out.WriteString("  " + report.Line(line) + "\n")
		}
	}
	if len(r.Plan.Clusters) > 0 {
		out.WriteString(r.Plan.Text(style))
	}
	for _, refusal := range r.Left {
		out.WriteString(report.Line(refusal.heading()) + "\n" + refusal.Cause)
	}
	if r.IsWritten && len(r.Next) > 0 {
		out.WriteString("Next:\n")
		for _, command := range r.Next {
			out.WriteString("  " + report.Line(command) + "\n")
		}
	}
	return out.String()
}

// Markdown is the description of a pull request.
func (r Result) Markdown() string {
	head := "## vks-cmp " + r.Command + "\n\n**" + r.Plan.Summary() + "**\n"
	if len(r.Plan.Clusters) == 0 {
		head = "## vks-cmp " + r.Command + "\n\nNo Cluster changes.\n"
	}
	var blocks []string
	for _, refusal := range r.Left {
		blocks = append(blocks, "\n"+report.Escape(refusal.heading())+"\n\n"+report.CodeBlock(refusal.unindented()))
	}
	alarming, mild := r.Plan.MarkdownTables()
	blocks = slices.Concat(blocks, alarming, r.Plan.Findings.Markdown(), mild)
	for _, step := range r.Releases {
		block := "\n### From " + report.Code(step.From) + " to " + report.Code(step.To) + "\n\n"
		for _, line := range step.lines() {
			block += "- " + report.Escape(line) + "\n"
		}
		if len(step.Components) > 0 {
			blocks = append(blocks, block)
		}
	}
	for _, note := range r.Notes {
		blocks = append(blocks, "\n"+report.Prose(note)+"\n")
	}
	return report.Comment(head, blocks, "")
}

// JSON is the result for programs.
func (r Result) JSON() string {
	files := []string{}
	for _, file := range r.Files {
		files = append(files, file.Name)
	}
	left := []Refusal{}
	for _, refusal := range r.Left {
		left = append(left, Refusal{Clusters: refusal.Clusters, Cause: refusal.unindented()})
	}
	return report.JSON(struct {
		Written  bool            `json:"written"`
		Files    []string        `json:"files"`
		Clusters []judge.Cluster `json:"clusters"`
		Findings report.Findings `json:"findings"`
		Left     []Refusal       `json:"left"`
		Releases []ReleaseStep   `json:"releases"`
		Notes    []string        `json:"notes"`
		Next     []string        `json:"next"`
	}{
		r.IsWritten, files, orEmpty(r.Plan.Clusters), orEmpty(r.Plan.Findings),
		left, orEmpty(r.Releases), orEmpty(r.Notes), orEmpty(r.Next),
	})
}

// orEmpty makes JSON spell a list, never null.
func orEmpty[List ~[]Item, Item any](list List) List { return append(List{}, list...) }
