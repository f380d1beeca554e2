package judge

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/base/report"
	"github.com/vks-cmp/vks-cmp/internal/judge/ledger"
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
)

func (g Group) nodes() string {
	count := "? nodes"
	if g.Nodes != nil {
		count = report.Plural(int(*g.Nodes), "node")
	}
	if g.Size != nil && g.Nodes != nil && *g.Size != *g.Nodes {
		count = fmt.Sprintf("%d → %s", *g.Nodes, report.Plural(int(*g.Size), "node"))
	}
	if g.Bounds != "" {
		count += " (" + report.Line(g.Bounds) + ")"
	}
	return count
}

func (c Cluster) heading() string {
	heading := "Cluster " + manifest.JoinName(c.Namespace, c.Name)
	if c.IsDeleted() {
		return heading + " WILL BE DELETED"
	}
	return heading
}

func (c Cluster) isUnchanged() bool {
	return c.Effect() == cluster.None && len(c.Groups[0].Reasons)+len(c.Notes)+len(c.Addons) == 0
}

// asides are the lines under a Cluster's groups.
func (c Cluster) asides() []string {
	lines := slices.Clone(c.Notes)
	for _, one := range c.Addons {
		lines = append(lines, one.text)
	}
	if c.Peak != nil {
		lines = append(lines, c.Peak.String())
	}
	return lines
}

// origin names the file and the Supervisor, each spelled by code.
func (c Cluster) origin(code func(string) string) string {
	var parts []string
	if c.File != "" {
		parts = append(parts, code(c.File))
	}
	if c.Supervisor != "" {
		parts = append(parts, "on "+code(cluster.RedactText(c.Supervisor)))
	}
	if len(parts) == 0 {
		return ""
	}
	return " (" + strings.Join(parts, ", ") + ")"
}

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
	unchanged := 0
	severities := map[cluster.Effect]report.Severity{
		cluster.Delete:  report.Error,
		cluster.Roll:    report.Warning,
		cluster.Unknown: report.Unknown,
	}
	for _, c := range r.Clusters {
		if c.isUnchanged() && !style.Verbose {
			unchanged++
			continue
		}
		heading := report.Line(c.heading())
		if severity, alarming := severities[c.Effect()]; alarming {
			heading = style.Paint(severity, heading)
		}
		out.WriteString(heading + c.origin(report.Line) + "\n")
		var rows strings.Builder
		table := tabwriter.NewWriter(&rows, 0, 0, 2, ' ', 0)
		for _, group := range c.Groups {
			reasons := make([]string, len(group.Reasons))
			for i, text := range group.Reasons {
				reasons[i] = report.Line(text)
			}
			_, _ = fmt.Fprintf(
				table,
				"  %s\t%s\t%s\t%s\n",
				report.Line(group.Name),
				group.Effect,
				group.nodes(),
				strings.Join(reasons, "\n\t\t\t"),
			)
		}
		_ = table.Flush()
		for row := range strings.Lines(rows.String()) {
			out.WriteString(strings.TrimRight(row, " \n") + "\n")
		}
		for _, note := range c.asides() {
			out.WriteString("  also: " + report.Line(note) + "\n")
		}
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
