package full

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/spf13/cobra"

	"github.com/vks-cmp/vks-cmp/internal/base/filetree"
	"github.com/vks-cmp/vks-cmp/internal/base/report"
	"github.com/vks-cmp/vks-cmp/internal/commands/status"
	"github.com/vks-cmp/vks-cmp/internal/predict/kubeclient"
	"github.com/vks-cmp/vks-cmp/internal/predict/standing"
	"github.com/vks-cmp/vks-cmp/internal/repo"
	"github.com/vks-cmp/vks-cmp/internal/repo/config"
	"github.com/vks-cmp/vks-cmp/internal/rollout/upgradepath"
	"github.com/vks-cmp/vks-cmp/internal/supervisors"
)

func (a *app) status() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "status [PATH...]",
		Short: "Say what each Cluster runs, how it is doing, and what blocks its upgrade",
		Long: "Prints one row for each Cluster in Git or on a Supervisor. With --snapshot or --live alone it needs no repository.\n" +
			"The blockers are the errors that check would find in the upgrade, as `vks-cmp upgrade` would write it.",
		Example: "  vks-cmp status\n  vks-cmp status --to v1.33 -o html > fleet.html\n  vks-cmp status --live -l env=dev --wait 2h",
	}
	var request status.Request
	to := cmd.Flags().String("to", "",
		"`version` to which each Cluster's path is shown (default: the next minor; in html the newest)")
	cmd.Flags().StringVar(&request.VKS, "vks", "", "`X.Y`: list what holds up that upgrade of the service")
	wait := cmd.Flags().Duration("wait", 0, "with --live, wait at most this `duration` until the selected Clusters are idle")
	var states []string
	for _, state := range standing.States {
		states = append(states, string(state))
	}
	failOn := addFailOn(cmd, "exit 1 if a Cluster is in one of these states; several with commas", states...)
	format := addFormat(cmd, "text", "json", "markdown", "html")
	selection := addSelection(cmd)
	router := a.addSource(cmd)
	query := addQuery(cmd)
	cmd.RunE = func(cmd *cobra.Command, paths []string) (err error) {
		if *to != "" {
			if request.To, err = upgradepath.ParseTarget(*to); err != nil {
				return err
			}
		}
		canWait := router.Live && *wait > 0
		if cmd.Flags().Changed("wait") && !canWait {
			return errors.New("--wait needs --live, and a duration such as 90m")
		}
		// Outside a project, a state alone needs no repository.
		if router.RequireState() != nil || config.Exists(filetree.RootOf(".")) {
			paths = orHere(paths)
		}
		request.ToNewest, request.ReadsGit = *to == "" && format.value == "html", len(paths) > 0
		request.Selection, err = selection.parse()
		if err := errors.Join(err, request.Validate(), a.resolveFlags(query, paths, router)); err != nil {
			return err
		}
		request.Now = time.Now()
		request.Project, request.OnlyInGit = query.Project, request.ReadsGit && !query.IsWholeRepository()

		result, isIdle, err := a.readStatus(cmd.Context(), request, *query, router, *wait)
		if err != nil {
			return err
		}
		result.NoteStaleness(router.TakeStaleness())
		a.printStatus(result, format.value)
		waitedInVain := *wait > 0 && !isIdle
		if result.Has(failOn.chosen...) || waitedInVain {
			a.Found()
		}
		return nil
	}
	return cmd
}

func (a *app) readStatus(
	ctx context.Context,
	request status.Request,
	query repo.Query,
	router *supervisors.Router,
	wait time.Duration,
) (result status.Result, isIdle bool, err error) {
	tree, err := repo.Collect(ctx, query)
	if err := cmp.Or(err, a.reportUnreadable(tree)); err != nil {
		return result, false, err
	}
	read := func() (status.Result, error) {
		router.Disconnect()
		fleets, err := router.PredictFleets(ctx, tree.Deliveries)
		if err == nil && !request.OnlyInGit {
			fleets, err = router.WithIdleSupervisors(ctx, fleets)
		}
		if err != nil {
			return status.Result{}, err
		}
		return status.Run(ctx, request, tree.Gaps.Findings(), fleets)
	}
	if wait > 0 {
		tell := func(progress string) { a.Note("%s", progress) }
		return status.Waiter{Limit: wait, FirstPause: time.Second, Read: read, IsOutage: kubeclient.IsOutage, Tell: tell}.Wait(ctx)
	}
	result, err = read()
	return result, false, err
}

func (a *app) printStatus(result status.Result, format string) {
	switch format {
	case "json":
		a.Print(report.JSON(result))
	case "markdown":
		a.Print(result.Markdown())
	case "html":
		a.Print(result.HTML())
	default:
		a.Print(result.Text(a.style()))
	}
}
