package full

import (
	"slices"

	"github.com/spf13/cobra"

	"github.com/vks-cmp/vks-cmp/internal/base/report"
	"github.com/vks-cmp/vks-cmp/internal/cli/sidecar"
	"github.com/vks-cmp/vks-cmp/internal/commands/check"
)

func (a *app) check() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "check [PATH...]",
		Short: "Say whether Clusters will be admitted, and whether they are safe",
		Long: "Takes files, stdin, sources, Applications or a whole repository, and judges each VKS Cluster as it would be\n" +
			"applied. Without --snapshot or --live it runs what it can, and reports the rest as unknown.",
		Example: "  vks-cmp check . --snapshot supervisor.snapshot\n  vks-cmp check apps/payments.yaml --live -o markdown",
	}
	format := addFormat(cmd, "text", "json", "markdown", "sarif", "github")
	failOn := addFailOn(
		cmd,
		"also exit 1 for a warning, or for a check that could not run; both with a comma",
		"warning",
		"unknown",
		"error",
	)
	router := a.addSource(cmd)
	query := addQuery(cmd)
	query.ChecksRendering = true
	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		ctx := cmd.Context()
		if err := a.resolveFlags(query, orHere(paths), router); err != nil {
			return err
		}
		tree, fleets, err := a.loadAndPredict(ctx, router, *query)
		if err != nil {
			return err
		}
		result := check.Run(append(tree.Gaps.Findings(), asWarnings(router.TakeStaleness())...), fleets...)
		result.Accept(query.Project, query.IsWholeRepository())
		if result.Bare > 0 {
			a.Note(
				"no Application among the paths renders %s: server-side apply is assumed, and Argo CD's settings are not checked",
				report.Plural(result.Bare, "Cluster"),
			)
		}
		a.printCheck(result, format.value)
		if slices.ContainsFunc(
			append(failOn.chosen, "error"),
			func(severity string) bool { return result.Findings.Count(report.Severity(severity)) > 0 },
		) {
			a.Found()
		} else if note := result.UnknownNote(); note != "" && format.value == "text" {
			a.Print(note + ".\n")
		}
		return nil
	}
	return cmd
}

// asWarnings takes the notes on snapshots that are too old.
func asWarnings(staleness []string) (findings report.Findings) {
	for _, note := range staleness {
		findings = append(findings, report.Finding{Rule: report.SnapshotOld, Severity: report.Warning, Message: note})
	}
	return findings
}

func (a *app) printCheck(result check.Result, format string) {
	switch format {
	case "json":
		a.Print(report.JSON(result))
	case "markdown":
		a.Print(result.Markdown(a.verbose))
	case "sarif":
		a.Print(result.Findings.SARIF(sidecar.ToolVersion()))
	case "github":
		a.Print(result.Findings.GitHub())
	default:
		a.Print(result.Text(a.style()))
	}
}
