package full

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/vks-cmp/vks-cmp/internal/commands/plan"
	"github.com/vks-cmp/vks-cmp/internal/commands/supervisors"
	"github.com/vks-cmp/vks-cmp/internal/repo"
)

func (a *app) plan() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "plan [PATH...]",
		Short: "Say which nodes a change replaces",
		Long: "Compares the Clusters at the paths with the live ones, or with another Git revision, and gives each node\n" +
			"group's effect: none, in-place, scale, create, deferred, unknown, roll or delete.\n" +
			"With --base, a snapshot only supplies releases, classes, node counts and what the Supervisor wrote.",
		Example: "  vks-cmp plan . --snapshot supervisor.snapshot\n  vks-cmp plan . --base origin/main -o markdown --fail-on delete",
	}
	var base string
	cmd.Flags().StringVar(&base, "base", "", "Git `revision` to compare with")
	format := addFormat(cmd, "text", "json", "markdown")
	failOn := addFailOn(
		cmd,
		"exit 1 for this effect or a worse one: unknown, then roll, then delete; shrink is a group that loses nodes; "+
			"several with commas",
		"roll",
		"delete",
		"unknown",
		plan.Shrink,
	)
	router := a.addSource(cmd)
	query := addQuery(cmd)
	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		resolve := a.resolveFlags
		if base != "" {
			resolve = a.resolveFlagsForComparison
		}
		if err := resolve(query, orHere(paths), router); err != nil {
			return err
		}
		if base == "" && router.RequireState() != nil {
			return errors.New("plan needs something to compare with; give --snapshot FILE, --live or --base REVISION")
		}
		result, err := a.makePlan(cmd.Context(), *query, router, base)
		if err != nil {
			return err
		}
		switch format.value {
		case "json":
			a.Print(result.JSON(a.style().Verbose))
		case "markdown":
			a.Print(result.Markdown())
		default:
			a.Print(result.Text(a.style()))
		}
		if result.Fails(failOn.chosen) {
			a.Found()
		}
		return nil
	}
	return cmd
}

func (a *app) makePlan(ctx context.Context, query repo.Query, router *supervisors.Router, base string) (plan.Result, error) {
	if base == "" {
		tree, fleets, err := a.loadAndPredict(ctx, router, query)
		result := plan.AgainstLive(tree.Gaps.Findings(), fleets...)
		result.Accept(query.Project.Accept)
		return result, err
	}
	sides, err := repo.OpenSides(ctx, query.Paths[0], base)
	if err != nil {
		return plan.Result{}, err
	}
	defer sides.Close()
	routers := plan.RoutersOf(sides, router)
	query.ServedVersions = routers.Head.ServedVersions
	both, err := sides.Compare(ctx, query)
	if err != nil {
		return plan.Result{}, err
	}
	result, _, err := plan.OfComparison(ctx, both, routers)
	result = result.Narrowed(both)
	if result.Unreadable {
		a.reportIncomplete(result.Findings)
	}
	return result, err
}
