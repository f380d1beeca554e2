package cli

import (
	"slices"

	"github.com/spf13/cobra"

	"github.com/vks-cmp/vks-cmp/internal/check"
	"github.com/vks-cmp/vks-cmp/internal/cluster"
	"github.com/vks-cmp/vks-cmp/internal/report"
	"github.com/vks-cmp/vks-cmp/internal/workspace"
)

func (a *app) check() *cobra.Command {
	command := &cobra.Command{
		Use:   "check PATH...",
		Short: "Say whether Clusters will be admitted, and whether they are safe",
		Long: "Takes files, stdin, sources, Applications or a whole repository, and judges each VKS Cluster as it would be\n" +
			"applied. Without --snapshot or --live it runs what it can, and reports the rest as unknown.",
		Example: "  vks-cmp check . --snapshot supervisor.snapshot\n  vks-cmp check apps/payments.yaml --live -o markdown",
		Args:    takes(1, -1),
	}
	format := addFormat(command, "text", "json", "markdown", "sarif", "github")
	failOn := addFailOn(command, "also exit 1 for a warning, or for a check that could not run; both with a comma", "warning", "unknown", "error")
	flags := addState(command)
	query := addQuery(command)
	command.RunE = func(command *cobra.Command, paths []string) error {
		ctx := command.Context()
		if err := a.complete(query, paths, flags.Namespace); err != nil {
			return err
		}
		collection, err := workspace.Collect(ctx, *query)
		if err != nil {
			return err
		}
		gaps, err := a.gaps(collection)
		if err != nil {
			return err
		}
		state, err := a.open(ctx, flags, collection.Deliveries)
		if err != nil {
			return err
		}
		state.askVerdicts(ctx, collection.Deliveries)
		result, err := check.Run(collection.Deliveries, state.Snapshot)
		if err != nil {
			return err
		}
		result.Findings = append(result.Findings, gaps...).Sorted()
		a.noteBare(collection)
		a.printCheck(result, format.value)
		if slices.ContainsFunc(append(failOn.chosen, "error"), func(severity string) bool { return result.Findings.Count(report.Severity(severity)) > 0 }) {
			a.found()
		}
		return nil
	}
	return command
}

func (a *app) noteBare(collection workspace.Collection) {
	bare := 0
	for _, d := range collection.Deliveries {
		if d.App == nil {
			bare += len(cluster.Select(d.Objects))
		}
	}
	if bare > 0 {
		a.note("no Application among the paths renders %s: server-side apply is assumed, and Argo CD's settings are not checked", report.Plural(bare, "Cluster"))
	}
}

func (a *app) printCheck(result check.Result, format string) {
	switch format {
	case "json":
		a.print(report.JSON(result))
	case "markdown":
		a.print(result.Markdown())
	case "sarif":
		a.print(result.Findings.SARIF(toolVersion()))
	case "github":
		a.print(result.Findings.GitHub())
	default:
		a.print(result.Text(a.colors()))
	}
}
