package check

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/base/report"
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
)

func (r Result) summary() string {
	summary := fmt.Sprintf("%s checked: %s", report.Plural(len(r.Clusters), "Cluster"), r.Findings.Tally())
	if count := r.Findings.Consequences(); count > 0 {
		summary += fmt.Sprintf("; %d of them follow from another", count)
	}
	return summary
}

// resolutions has one line for each Cluster that resolves.
func (r Result) resolutions() []string {
	var lines []string
	for _, c := range r.Clusters {
		if c.Resolved == nil {
			continue
		}
		var images []string
		for _, group := range slices.Sorted(maps.Keys(c.Resolved.Images)) {
			if image := group + " " + c.Resolved.Images[group]; group == cluster.ControlPlane {
				images = slices.Insert(images, 0, image)
			} else {
				images = append(images, image)
			}
		}
		lines = append(
			lines,
			fmt.Sprintf(
				"Cluster %s resolves to %s: %s",
				manifest.JoinName(c.Namespace, c.Name),
				c.Resolved.Release,
				strings.Join(images, ", "),
			),
		)
	}
	return lines
}

// Text is the result for people, with the cures last so that they stay on screen.
func (r Result) Text(style report.Style) string {
	var out strings.Builder
	if style.Verbose {
		for _, line := range r.resolutions() {
			out.WriteString(report.Line(line) + "\n")
		}
	}
	return out.String() + r.Findings.Text(style) + r.summary() + "\n" + r.Findings.CuresText()
}

// Markdown is the result as a pull-request comment.
func (r Result) Markdown(verbose bool) string {
	blocks := r.Findings.Markdown()
	if verbose {
		blocks = append(blocks, "\n#### Releases\n\n")
		for _, line := range r.resolutions() {
			blocks = append(blocks, "- "+report.Escape(line)+"\n")
		}
	}
	return report.Comment("## vks-cmp check\n\n**"+r.summary()+"**\n", blocks, r.Findings.CuresMarkdown())
}

// UnknownNote tells whoever relies on the exit code that some checks did not run. It is "" if all did.
func (r Result) UnknownNote() string {
	if count := r.Findings.Count(report.Unknown); count > 0 {
		return report.Plural(count, "check") + " could not run. That does not fail this command unless you add --fail-on unknown"
	}
	return ""
}
