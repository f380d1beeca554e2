package cli

import (
	"context"
	"errors"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/vks-cmp/vks-cmp/internal/cluster"
	"github.com/vks-cmp/vks-cmp/internal/plan"
	"github.com/vks-cmp/vks-cmp/internal/report"
	"github.com/vks-cmp/vks-cmp/internal/workspace"
)

func (a *app) plan() *cobra.Command {
	command := &cobra.Command{
		Use:   "plan PATH...",
		Short: "Say which nodes a change replaces",
		Long: "Compares the Clusters at the paths with the live ones, or with another Git revision, and gives each node\n" +
			"group's effect: none, in-place, scale, create, deferred, unknown, roll or delete.\n" +
			"With --base, a snapshot only supplies releases, classes and node counts.",
		Example: "  vks-cmp plan . --snapshot supervisor.snapshot\n  vks-cmp plan . --base origin/main -o markdown --fail-on delete",
		Args:    takes(1, -1),
	}
	var base string
	command.Flags().StringVar(&base, "base", "", "Git `revision` to compare with")
	format := addFormat(command, "text", "json", "markdown")
	failOn := addFailOn(command, "exit 1 for this effect or a worse one: unknown, then roll, then delete", "roll", "delete", "unknown")
	flags := addState(command)
	query := addQuery(command)
	command.RunE = func(command *cobra.Command, paths []string) error {
		if base == "" && flags.required() != nil {
			return errors.New("plan needs something to compare with; give --snapshot FILE, --live or --base REVISION")
		}
		if err := a.complete(query, paths, flags.Namespace); err != nil {
			return err
		}
		result, err := a.makePlan(command.Context(), *query, flags, base)
		if err != nil {
			return err
		}
		switch format.value {
		case "json":
			a.print(report.JSON(result))
		case "markdown":
			a.print(result.Markdown())
		default:
			a.print(result.Text(a.colors()))
		}
		unchecked := slices.Contains(failOn.chosen, string(cluster.Unknown)) && result.Findings.Count(report.Unknown) > 0
		reached := slices.ContainsFunc(failOn.chosen, func(effect string) bool { return result.Reaches(cluster.Effect(effect)) })
		if reached || unchecked || result.Findings.Count(report.Error) > 0 {
			a.found()
		}
		return nil
	}
	return command
}

func (a *app) makePlan(ctx context.Context, query workspace.Query, flags *stateFlags, base string) (result plan.Result, err error) {
	var revision workspace.Revision
	if base != "" {
		if revision, err = workspace.CollectAt(ctx, base, query); err != nil {
			return result, err
		}
		// A path that only the base has was deleted.
		query.Paths = slices.DeleteFunc(slices.Clone(query.Paths), func(path string) bool {
			_, err := os.Lstat(path)
			return err != nil && slices.Contains(revision.Found, path)
		})
	}
	head, err := workspace.Collect(ctx, query)
	if err != nil {
		return result, err
	}
	gaps, err := a.gaps(head)
	if err != nil {
		return result, err
	}
	both := slices.Concat(head.Deliveries, revision.Deliveries)
	state, err := a.open(ctx, flags, both)
	if err != nil {
		return result, err
	}
	current, old := both[:len(head.Deliveries)], both[len(head.Deliveries):]
	if base == "" {
		state.askVerdicts(ctx, current)
		result, err = plan.AgainstLive(current, state.Snapshot)
	} else {
		result = plan.AgainstBase(plan.Side{Deliveries: old, Broken: len(revision.Faults) > 0}, plan.Side{Deliveries: current, Broken: len(head.Faults) > 0}, state.Snapshot)
	}
	for _, fault := range revision.Faults {
		gaps.AddFault(report.Unknown, report.NotChecked, fault, "plan against --snapshot or --live for what this held")
	}
	result.Findings = append(result.Findings, gaps...).Sorted()
	return result, err
}
