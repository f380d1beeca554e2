package full

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/vks-cmp/vks-cmp/internal/change"
	"github.com/vks-cmp/vks-cmp/internal/judge"
	"github.com/vks-cmp/vks-cmp/internal/judge/ledger"
	"github.com/vks-cmp/vks-cmp/internal/judge/models"
	"github.com/vks-cmp/vks-cmp/internal/repo"
	"github.com/vks-cmp/vks-cmp/internal/supervisors"
)

func (a *app) plan() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "plan [PATH...]",
		Short: "Say which nodes a change replaces",
		Long: "Compares the Clusters at the paths with the live ones, or with another Git revision, and gives each node\n" +
			"group's effect: none, in-place, scale, create, deferred, unknown, roll or delete.\n" +
			"With --base, a snapshot tells what runs, and so what waiting work the change releases.",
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
		string(ledger.Shrink),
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
		var effects []ledger.Effect
		for _, word := range failOn.chosen {
			effects = append(effects, ledger.Effect(word))
		}
		if result.Ledger.Blocks(effects...) {
			a.Found()
		}
		return nil
	}
	return cmd
}

func (a *app) makePlan(ctx context.Context, query repo.Query, router *supervisors.Router, base string) (judge.Plan, error) {
	if base == "" {
		tree, fleets, err := a.loadAndPredict(ctx, router, query)
		plan := judge.Syncs(tree.Gaps.Findings(), query.Project.Accept, fleets...)
		plan.Findings = append(plan.Findings, asWarnings(router.TakeStaleness())...)
		return plan, err
	}
	c, err := change.Read(ctx, change.Request{Base: base, Query: query, Router: router})
	if err != nil {
		return judge.Plan{}, err
	}
	defer c.Close()
	plan := judge.Change(c, judge.Options{Models: models.All}).Only(c.Shows)
	a.reportIncomplete(plan.Findings)
	plan.Findings = append(plan.Findings, asWarnings(c.Staleness)...)
	return plan, nil
}
