package full

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/vks-cmp/vks-cmp/internal/argocd/render"
	"github.com/vks-cmp/vks-cmp/internal/base/report"
	"github.com/vks-cmp/vks-cmp/internal/commands/status"
	"github.com/vks-cmp/vks-cmp/internal/commands/upgradepath"
	"github.com/vks-cmp/vks-cmp/internal/repo/config"
)

func (a *app) status() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "status [PATH...]",
		Short: "Say where each Cluster stands, where it can go, and what blocks it",
		Long: "One row for each Cluster in Git or on a Supervisor. With --snapshot or --live alone it needs no repository.\n" +
			"The blockers are check's errors on the upgrade as `vks-cmp upgrade` would write it.",
		Example: "  vks-cmp status --snapshot supervisor.snapshot\n  vks-cmp status . --to v1.33 -o html > fleet.html",
	}
	var request status.Request
	to := cmd.Flags().
		String("to", "", "`version` to which each Cluster's path is shown (default: the next minor; in html the newest)")
	cmd.Flags().StringVar(&request.VKS, "vks", "", "`X.Y`: list what holds up that upgrade of the service")
	format := addFormat(cmd, "text", "json", "markdown", "html")
	router := a.addSource(cmd)
	query := addQuery(cmd)
	cmd.RunE = func(cmd *cobra.Command, paths []string) (err error) {
		if *to != "" {
			if request.To, err = upgradepath.ParseTarget(*to); err != nil {
				return err
			}
		}
		request.ToNewest = *to == "" && format.value == "html"
		// Outside a project, a state alone needs no repository.
		if router.RequireState() != nil || config.Exists(render.GitRoot(".")) {
			paths = orHere(paths)
		}
		request.ReadsGit = len(paths) > 0
		if err := errors.Join(request.Validate(), a.resolveFlags(cmd.Context(), query, paths, router)); err != nil {
			return err
		}
		tree, fleets, err := a.loadAndPredict(cmd.Context(), router, *query)
		if err != nil {
			return err
		}
		if fleets, err = router.WithIdleSupervisors(cmd.Context(), fleets); err != nil {
			return err
		}
		result, err := status.Run(cmd.Context(), request, tree.Gaps.Findings(), fleets)
		if err != nil {
			return err
		}
		formats := map[string]func() string{
			"text": func() string { return result.Text(a.style()) }, "json": func() string { return report.JSON(result) },
			"markdown": result.Markdown, "html": result.HTML,
		}
		a.Print(formats[format.value]())
		return nil
	}
	return cmd
}
