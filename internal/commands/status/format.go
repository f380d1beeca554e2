package status

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"

	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/base/report"
	"github.com/vks-cmp/vks-cmp/internal/predict/standing"
	"github.com/vks-cmp/vks-cmp/internal/vks/release"
)

func (c Cluster) title() string { return manifest.JoinName(c.Namespace, c.Name) }

// condition claims nothing of Git where none was read.
func (r Result) condition(c Cluster) string {
	if c.File == "" && r.request.ReadsGit {
		return c.stateWithProgress() + ", not in Git"
	}
	return c.stateWithProgress()
}

func (c Cluster) stateWithProgress() string {
	if c.Progress == nil {
		return string(c.State)
	}
	return fmt.Sprintf("%s %d/%d", c.State, c.Progress.Updated, c.Progress.Total)
}

func (c Cluster) size() string {
	if c.Nodes == nil {
		return "?"
	}
	return strconv.FormatInt(*c.Nodes, 10)
}

// short is a release without its build.
func short(name string) string {
	core, _, _ := strings.Cut(string(release.ParseVersion(name)), "+")
	return core
}

// way spells the path, with each hop's rebase and whether it is blocked.
func (c Cluster) way() string {
	var hops []string
	for _, hop := range c.Hops {
		text := short(hop.Release)
		if hop.Rebase != "" {
			text += " on " + hop.Rebase
		}
		if len(hop.Blockers) > 0 {
			text += " (blocked)"
		} else if hop.Unchecked {
			text += " (unknown)"
		}
		hops = append(hops, text)
	}
	return cmp.Or(strings.Join(hops, " → "), "-")
}

// table has a heading and a row for each Cluster. The Supervisor has a column only if one is named.
func (r Result) table() [][]string {
	last := "NEXT MINOR"
	if r.request.To != "" {
		last = "PATH"
	}
	rows := [][]string{{"SUPERVISOR", "CLUSTER", "RELEASE", "CLASS", "OS", "NODES", "STATE", "NEXT PATCH", last}}
	for _, c := range r.Clusters {
		patch := "-"
		if c.Next.Patch != nil {
			patch = *c.Next.Patch
		}
		rows = append(rows, []string{c.Supervisor, c.title(), c.Release, c.Class, c.systems(), c.size(), r.condition(c), patch, c.way()})
	}
	// Without a snapshot of Argo CD, the column would only repeat the Clusters' names.
	if slices.ContainsFunc(r.Clusters, func(c Cluster) bool { return c.Sync != "" }) {
		rows[0] = slices.Insert(rows[0], 2, "APPLICATION")
		for i, c := range r.Clusters {
			rows[i+1] = slices.Insert(rows[i+1], 2, cmp.Or(strings.TrimSpace(c.Application+" "+c.Sync), "-"))
		}
	}
	if len(r.request.Project.Stages) > 0 {
		rows[0] = slices.Insert(rows[0], 2, "STAGE")
		for i, c := range r.Clusters {
			rows[i+1] = slices.Insert(rows[i+1], 2, c.Stage)
		}
	}
	if !slices.ContainsFunc(r.Clusters, func(c Cluster) bool { return c.Supervisor != "" }) {
		for i := range rows {
			rows[i] = rows[i][1:]
		}
	}
	return rows
}

func (r Result) details() (lines []string) {
	for _, c := range r.Clusters {
		if c.Detail != "" && c.State != standing.Unknown {
			lines = append(lines, fmt.Sprintf("Cluster %s is %s: %s", c.title(), c.State, c.Detail))
		}
		if line := "The Supervisor " + c.Supervisor + " lacks " + c.MissingPatch; c.MissingPatch != "" && !slices.Contains(lines, line) {
			lines = append(lines, line)
		}
	}
	lines = slices.Concat(lines, r.notesOfOldAPI(), r.staleness)
	return lines
}

func (r Result) allFindings() report.Findings {
	all := slices.Clone(r.Findings)
	for _, c := range r.Clusters {
		all = slices.Concat(all, c.Blockers, c.Unknowns, c.Warnings)
	}
	return all.Sorted()
}

// joinBlockers makes one finding of an error that blocks several Clusters alike. The table marks each of them.
func joinBlockers(findings report.Findings) (joined report.Findings) {
	type cause struct{ message, fix string }
	first, others := map[cause]int{}, map[int]report.Findings{}
	for _, finding := range findings {
		key := cause{finding.Message, finding.Fix}
		index, isRepeated := first[key]
		isBlocker := finding.Severity == report.Error && finding.Subject == "" && strings.HasPrefix(finding.Object, "Cluster ")
		if isRepeated && isBlocker {
			others[index] = append(others[index], finding)
			continue
		}
		first[key] = len(joined)
		joined = append(joined, finding)
	}
	for index, repeats := range others {
		joined[index].Object = report.ListObjects(append(report.Findings{joined[index]}, repeats...))
	}
	return joined
}

// Summary is the fleet in one line.
func (r Result) Summary() string {
	counts := map[string]int{}
	for _, c := range r.Clusters {
		switch {
		case slices.Contains([]standing.State{standing.Upgrading, standing.Unhealthy, standing.Stalled}, c.State):
			counts[string(c.State)]++
		case len(c.Blockers) > 0:
			counts["blocked"]++
		case len(c.Unknowns) > 0:
			counts["unknown"]++
		case len(c.Hops) > 0:
			counts["ready to upgrade"]++
		default:
			counts["up to date"]++
		}
	}
	var parts []string
	for _, word := range slices.Sorted(maps.Keys(counts)) {
		parts = append(parts, fmt.Sprint(counts[word], " ", word))
	}
	summary := report.Plural(len(r.Clusters), "Cluster") + ": " + cmp.Or(strings.Join(parts, ", "), "none was found")
	if r.request.VKS != "" {
		summary += "; for VKS " + r.request.VKS + ", " + r.Findings.Tally()
	}
	return summary
}

// Text is the status for people.
func (r Result) Text(style report.Style) string {
	var out strings.Builder
	table := tabwriter.NewWriter(&out, 0, 0, 2, ' ', 0)
	for _, row := range r.table() {
		for i, cell := range row {
			row[i] = report.Line(cell)
		}
		_, _ = fmt.Fprintln(table, strings.Join(row, "\t"))
	}
	_ = table.Flush()
	for _, line := range r.details() {
		out.WriteString(report.Line(line) + "\n")
	}
	findings := r.allFindings()
	return out.String() + joinBlockers(findings).Text(style) + r.Summary() + "\n" + findings.CuresText()
}

// Markdown is the status as a comment or a page.
func (r Result) Markdown() string {
	var blocks []string
	for i, row := range r.table() {
		for j, cell := range row {
			row[j] = report.Escape(cell)
		}
		blocks = append(blocks, "| "+strings.Join(row, " | ")+" |\n")
		if i == 0 {
			blocks[0] += strings.Repeat("|---", len(row)) + "|\n"
		}
	}
	blocks = append(blocks, "\n")
	for _, line := range r.details() {
		blocks = append(blocks, "- "+report.Escape(line)+"\n")
	}
	findings := r.allFindings()
	blocks = append(blocks, joinBlockers(findings).Markdown()...)
	return "## vks-cmp status\n\n**" + r.Summary() + "**\n\n" + strings.Join(blocks, "") + findings.CuresMarkdown()
}
