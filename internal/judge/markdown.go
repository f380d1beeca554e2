package judge

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/base/report"
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
)

// Markdown is the plan as a pull-request comment, worst first.
func (r Plan) Markdown() string {
	alarming, mild := r.MarkdownTables()
	return report.Comment("## vks-cmp plan\n\n**"+r.Summary()+"**\n\n", slices.Concat(alarming, r.Findings.Markdown(), mild), "")
}

// MarkdownTables returns the blocks of a comment. Clusters with the same change share one.
func (r Plan) MarkdownTables() (alarming, mild []string) {
	var tables []string
	sharers, unchanged := map[string][]Cluster{}, 0
	for _, c := range r.Clusters {
		if c.isUnchanged() {
			unchanged++
			continue
		}
		table := c.markdownTable()
		if sharers[table] == nil {
			tables = append(tables, table)
		}
		sharers[table] = append(sharers[table], c)
	}
	for _, table := range tables {
		block := markdownHeading(sharers[table]) + table
		if sharers[table][0].Effect().Worse(cluster.Deferred) {
			alarming = append(alarming, block)
		} else {
			mild = append(mild, block)
		}
	}
	if unchanged > 0 {
		mild = append(mild, "\nUnchanged: "+report.Plural(unchanged, "Cluster")+".\n")
	}
	return alarming, mild
}

func markdownHeading(sharers []Cluster) string {
	if first := sharers[0]; len(sharers) == 1 {
		return "\n### " + report.Escape(first.heading()) + first.origin(report.Code) + "\n\n"
	}
	heading := report.Plural(len(sharers), "Cluster")
	if sharers[0].IsDeleted() {
		heading += " WILL BE DELETED"
	}
	var names []string
	for _, c := range sharers {
		names = append(names, manifest.JoinName(c.Namespace, c.Name))
	}
	return "\n### " + heading + "\n\n" + report.CodeList(names) + "\n\n"
}

func (c Cluster) markdownTable() string {
	var out strings.Builder
	if slices.ContainsFunc(c.Groups, func(group Group) bool { return len(group.Reasons) > 0 }) {
		out.WriteString("| Group | Effect | Nodes | Why |\n|---|---|---|---|\n")
		for _, group := range c.Groups {
			out.WriteString(group.markdownRow())
		}
		out.WriteString("\n")
	}
	for _, note := range c.asides() {
		out.WriteString("- " + markdownReason(note) + "\n")
	}
	return out.String() + "\n"
}

func (g Group) markdownRow() string {
	const mostReasons = 5
	var reasons []string
	for _, text := range g.Reasons[:min(len(g.Reasons), mostReasons)] {
		reasons = append(reasons, markdownReason(text))
	}
	if more := len(g.Reasons) - mostReasons; more > 0 {
		reasons = append(reasons, fmt.Sprintf("and %d more", more))
	}
	effect := string(g.Effect)
	if g.Effect.Worse(cluster.Deferred) {
		effect = "**" + effect + "**"
	}
	nodes := strings.NewReplacer(" nodes", "", " node", "").Replace(g.nodes())
	return fmt.Sprintf("| %s | %s | %s | %s |\n", report.Escape(g.Name), effect, report.Escape(nodes), strings.Join(reasons, "<br>"))
}

// valueStep is a reason's old and new value.
var valueStep = regexp.MustCompile(`^(.*?: )(.+?) → (.+?)(|; .*|, with .*| \(effect unverified\))$`)

func markdownReason(text string) string {
	if parts := valueStep.FindStringSubmatch(text); parts != nil {
		return report.Escape(parts[1]) + report.Cell(parts[2]) + " → " + report.Cell(parts[3]) + report.Escape(parts[4])
	}
	return report.Escape(text)
}
