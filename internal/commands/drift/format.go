package drift

import (
	"fmt"
	"strings"

	"github.com/vks-cmp/vks-cmp/internal/base/report"
)

// Text is the result for people.
func (r Result) Text(style report.Style) string {
	var out strings.Builder
	for _, o := range r.Objects {
		fmt.Fprintf(&out, "Application %s, %s: %s\n", report.Line(o.Application), report.Line(o.Object), o.state())
		for _, difference := range o.Differences {
			why := report.Line(difference.Why)
			if difference.Cause == CauseHidden {
				why = style.Paint(report.Error, why)
			}
			fmt.Fprintf(&out, "  %s: %s\n    live: %s\n    Git:  %s\n    cure: %s\n",
				report.Line(difference.Field), why, report.Line(difference.Live), report.Line(difference.Git), report.Line(difference.Cure))
		}
		for _, note := range o.Notes {
			out.WriteString("  note: " + report.Line(note) + "\n")
		}
		if o.GitChange != "" {
			out.WriteString("  The Supervisor has rebased the class. `vks-cmp migrate --class live --write` writes this into Git:\n")
			for line := range strings.Lines(o.GitChange) {
				out.WriteString("    " + report.Line(strings.TrimSuffix(line, "\n")) + "\n")
			}
		}
	}
	if r.Skipped > 0 {
		out.WriteString("Not compared: " + report.Plural(r.Skipped, "object") + " outside Cluster API.\n")
	}
	if r.Approximated {
		out.WriteString("Server-side diff is approximated: the exact one needs --live, and a dry run that the Supervisor admits.\n")
	}
	return out.String()
}

func (o Object) state() string {
	if o.Stalled {
		return o.Status + ", but stalled"
	}
	return o.Status
}
