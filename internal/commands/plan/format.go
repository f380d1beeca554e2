package plan

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/base/report"
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
)

func (g Group) nodes() string {
	count := "? nodes"
	if g.Nodes != nil {
		count = report.Plural(int(*g.Nodes), "node")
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
	return c.Effect() == cluster.None && len(c.Groups[0].Reasons) == 0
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

// valueStep is a reason's old and new value.
var valueStep = regexp.MustCompile(`^(.*?: )(.+?) → (.+?)(|; .*|, with .*| \(effect unverified\))$`)

func markdownReason(text string) string {
	if parts := valueStep.FindStringSubmatch(text); parts != nil {
		return report.Escape(parts[1]) + report.Cell(parts[2]) + " → " + report.Cell(parts[3]) + report.Escape(parts[4])
	}
	return report.Escape(text)
}

// Summary is the plan in one line.
func (r Result) Summary() string {
	type tally struct {
		groups, nodes int
		uncounted     bool
	}
	tallies, deleted := map[cluster.Effect]tally{}, 0
	for _, c := range r.Clusters {
		if c.IsDeleted() {
			deleted++
		}
		for _, group := range c.Groups {
			t := tallies[group.Effect]
			t.groups++
			if group.Nodes == nil {
				t.uncounted = true
			} else {
				t.nodes += int(*group.Nodes)
			}
			tallies[group.Effect] = t
		}
	}
	var parts []string
	if deleted > 0 {
		parts = append(parts, strings.ToUpper(report.Plural(deleted, "Cluster"))+" DELETED")
	}
	for _, effect := range slices.Backward(cluster.Effects[1:]) {
		t, atLeast := tallies[effect], ""
		if t.uncounted {
			atLeast = "at least "
		}
		if t.groups > 0 {
			parts = append(
				parts,
				fmt.Sprintf("%s %s (%s%s)", effect, report.Plural(t.groups, "group"), atLeast, report.Plural(t.nodes, "node")),
			)
		}
	}
	if shrinking := r.shrinking(); shrinking > 0 {
		parts = append(parts, "nodes are removed from "+report.Plural(shrinking, "group"))
	}
	if len(r.Clusters) == 0 {
		parts = append(parts, "none was found, so nothing is planned")
	} else if !r.Reaches(cluster.Deferred) && len(r.Findings) == r.Findings.Count(report.Warning) {
		parts = append(parts, "no node is replaced")
	}
	if len(r.Findings) > 0 {
		parts = append(parts, r.Findings.Tally())
	}
	return report.Plural(len(r.Clusters), "Cluster") + ": " + strings.Join(parts, "; ")
}

// Text is the plan for people.
func (r Result) Text(style report.Style) string {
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
	}
	if unchanged > 0 {
		out.WriteString("Unchanged: " + report.Plural(unchanged, "Cluster") + ".\n")
	}
	return out.String() + r.Findings.Text(style) + r.Summary() + "\n"
}

// Markdown is the plan as a pull-request comment, worst first.
func (r Result) Markdown() string {
	const mostReasons = 5
	var alarming, mild []string
	unchanged := 0
	for _, c := range r.Clusters {
		if c.isUnchanged() {
			unchanged++
			continue
		}
		block := "\n### " + report.Escape(
			c.heading(),
		) + c.origin(
			report.Code,
		) + "\n\n| Group | Effect | Nodes | Why |\n|---|---|---|---|\n"
		for _, group := range c.Groups {
			var reasons []string
			for _, text := range group.Reasons[:min(len(group.Reasons), mostReasons)] {
				reasons = append(reasons, markdownReason(text))
			}
			if more := len(group.Reasons) - mostReasons; more > 0 {
				reasons = append(reasons, fmt.Sprintf("and %d more", more))
			}
			effect := string(group.Effect)
			if group.Effect.Worse(cluster.Deferred) {
				effect = "**" + effect + "**"
			}
			block += fmt.Sprintf(
				"| %s | %s | %s | %s |\n",
				report.Escape(group.Name),
				effect,
				report.Escape(strings.NewReplacer(" nodes", "", " node", "").Replace(group.nodes())),
				strings.Join(reasons, "<br>"),
			)
		}
		block += "\n"
		if c.Effect().Worse(cluster.Deferred) {
			alarming = append(alarming, block)
		} else {
			mild = append(mild, block)
		}
	}
	if unchanged > 0 {
		mild = append(mild, "\nUnchanged: "+report.Plural(unchanged, "Cluster")+".\n")
	}
	return report.Comment("## vks-cmp plan\n\n**"+r.Summary()+"**\n\n", slices.Concat(alarming, r.Findings.Markdown(), mild), "")
}
