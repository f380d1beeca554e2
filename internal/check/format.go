package check

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/vks-cmp/vks-cmp/internal/cluster"
	"github.com/vks-cmp/vks-cmp/internal/manifest"
	"github.com/vks-cmp/vks-cmp/internal/report"
)

func (r Result) summary() string {
	return fmt.Sprintf("%s checked: %s", report.Plural(len(r.Clusters), "Cluster"), r.Findings.Tally())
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
		lines = append(lines, fmt.Sprintf("Cluster %s resolves to %s: %s", manifest.JoinName(c.Namespace, c.Name), c.Resolved.Release, strings.Join(images, ", ")))
	}
	return lines
}

// Text is the result for people, with the findings last so that they stay on screen.
func (r Result) Text(colors report.Colors) string {
	var out strings.Builder
	for _, line := range r.resolutions() {
		out.WriteString(report.Line(line) + "\n")
	}
	return out.String() + r.Findings.Text(colors) + r.summary() + "\n"
}

// Markdown is the result as a pull-request comment.
func (r Result) Markdown() string {
	blocks := r.Findings.Markdown()
	for _, line := range r.resolutions() {
		blocks = append(blocks, "- "+report.Escape(line)+"\n")
	}
	return report.Comment("## vks-cmp check\n\n**"+r.summary()+"**\n\n", blocks)
}
