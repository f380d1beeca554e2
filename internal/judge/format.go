package judge

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/vks-cmp/vks-cmp/internal/base/report"
	"github.com/vks-cmp/vks-cmp/internal/judge/ledger"
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
)

// Summary is the plan in one line.
func (r Plan) Summary() string {
	type tally struct {
		// nodes are those that the groups have, and sized those that they will have.
		groups, nodes, sized int
		uncounted            bool
	}
	tallies, deleted, shrinking := map[cluster.Effect]tally{}, 0, 0
	for _, c := range r.Clusters {
		if c.IsDeleted() {
			deleted++
		}
		for _, group := range c.Groups {
			if group.Shrinks {
				shrinking++
			}
			t := tallies[group.Effect]
			t.groups++
			if group.Nodes == nil {
				t.uncounted = true
			} else {
				t.nodes += int(*group.Nodes)
				t.sized += int(*cmp.Or(group.Size, group.Nodes))
			}
			tallies[group.Effect] = t
		}
	}
	var parts []string
	if deleted > 0 {
		parts = append(parts, strings.ToUpper(report.Plural(deleted, "Cluster"))+" DELETED")
	}
	for _, effect := range slices.Backward(cluster.Effects[1:]) {
		t := tallies[effect]
		if t.groups == 0 {
			continue
		}
		nodes := report.Plural(t.nodes, "node")
		switch {
		case t.uncounted && t.nodes == 0:
			nodes = "? nodes"
		case t.uncounted:
			nodes = "at least " + nodes
		case effect == cluster.Scale && t.sized != t.nodes:
			nodes = fmt.Sprintf("%d → %s", t.nodes, report.Plural(t.sized, "node"))
		}
		verb := string(effect)
		if effect == cluster.Unknown {
			verb = "unknown for"
		}
		parts = append(parts, fmt.Sprintf("%s %s (%s)", verb, report.Plural(t.groups, "group"), nodes))
	}
	if shrinking > 0 {
		parts = append(parts, "nodes are removed from "+report.Plural(shrinking, "group"))
	}
	if len(r.Clusters) == 0 {
		parts = append(parts, "none was found in Git, so nothing is planned")
	} else if assurance := r.Ledger.Assurance(); assurance != "" {
		parts = append(parts, assurance)
	}
	if len(r.Findings) > 0 {
		parts = append(parts, r.Findings.Tally())
	}
	return report.Plural(len(r.Clusters), "Cluster") + ": " + strings.Join(parts, "; ")
}

// Text is the plan for people.
func (r Plan) Text(style report.Style) string {
	var out strings.Builder
	sections, unchanged := r.sections(style.Verbose)
	for _, section := range sections {
		out.WriteString(section.Text(style))
	}
	if unchanged > 0 {
		out.WriteString("Unchanged: " + report.Plural(unchanged, "Cluster") + ".\n")
	}
	if style.Verbose && len(r.Ledger) > 0 {
		out.WriteString("Ledger:\n")
		for _, line := range r.ledgerLines() {
			model := cmp.Or(line.Model, "unclaimed")
			_, _ = fmt.Fprintf(&out, "  %-9s  %s: %s [%s]\n", line.Effect, report.Line(line.Subject), report.Line(line.Change), model)
		}
	}
	return out.String() + r.Findings.Text(style) + r.Summary() + "\n"
}

// Markdown is the plan as a pull-request comment, worst first.
func (r Plan) Markdown() string {
	alarming, mild := r.MarkdownTables()
	return report.Comment("## vks-cmp plan\n\n**"+r.Summary()+"**\n\n", slices.Concat(alarming, r.Findings.Markdown(), mild), "")
}

// MarkdownTables returns the blocks of a comment.
func (r Plan) MarkdownTables() (alarming, mild []string) {
	sections, unchanged := r.sections(false)
	for _, section := range sections {
		if section.Severity != "" {
			alarming = append(alarming, section.Markdown())
		} else {
			mild = append(mild, section.Markdown())
		}
	}
	if unchanged > 0 {
		mild = append(mild, "\nUnchanged: "+report.Plural(unchanged, "Cluster")+".\n")
	}
	return alarming, mild
}

// JSON is the plan for programs.
func (r Plan) JSON(withLedger bool) string {
	if !withLedger {
		return report.JSON(r)
	}
	return report.JSON(struct {
		Plan
		Entries []ledgerLine `json:"ledger"`
	}{r, r.ledgerLines()})
}

// ledgerLine is an entry as --verbose shows it.
type ledgerLine struct {
	Subject string        `json:"subject"`
	Change  string        `json:"change"`
	Model   string        `json:"model"`
	Effect  ledger.Effect `json:"effect"`
}

func (r Plan) ledgerLines() []ledgerLine {
	lines := []ledgerLine{}
	for _, entry := range r.Ledger {
		subject := strings.TrimSuffix(entry.Subject.String()+", "+entry.Group, ", ")
		lines = append(lines, ledgerLine{subject, entry.Cause, entry.Model, entry.Effect})
	}
	return lines
}
