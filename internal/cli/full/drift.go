package full

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/vks-cmp/vks-cmp/internal/base/report"
	"github.com/vks-cmp/vks-cmp/internal/commands/drift"
	"github.com/vks-cmp/vks-cmp/internal/repo"
)

func (a *app) drift() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "drift [PATH...]",
		Short: "Explain why an Application is OutOfSync, or what it hides, and give the narrowest cure",
		Long: "Runs Argo CD's own diff with the Application's settings, and sorts each differing field: written by the\n" +
			"Supervisor, edited in Git, edited live, or hidden. Exits 1 while anything differs.",
		Example: "  vks-cmp drift apps/payments.yaml --snapshot supervisor.snapshot\n  vks-cmp drift apps/payments.yaml --live --write",
	}
	var write bool
	query := &repo.Query{}
	cmd.Flags().BoolVarP(&write, "write", "w", false, "add the derived ignore rules to the Application's file")
	cmd.Flags().StringVar(&query.Repo, "repo", "", "work tree that holds the sources (default: the file's Git root)")
	addSettings(cmd, &query.Settings)
	addScope(cmd, &query.Scope)
	format := addFormat(cmd, "text", "json")
	router := a.addSource(cmd)
	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		ctx := cmd.Context()
		paths = orHere(paths)
		if err := errors.Join(editMode{write: write}.validate(paths), a.resolveFlags(query, paths, router)); err != nil {
			return err
		}
		if err := router.RequireState(); err != nil {
			return err
		}
		tree, err := repo.CollectApplications(ctx, *query)
		if err != nil {
			return err
		}
		sites, err := router.Route(ctx, tree.Deliveries)
		if err != nil {
			return err
		}
		result := drift.Result{Objects: []drift.Object{}}
		for _, site := range sites {
			if err := result.Add(ctx, site.Predictor, site.Deliveries); err != nil {
				return err
			}
		}
		if format.value == "json" {
			a.Print(report.JSON(result))
		} else {
			a.Print(result.Text(a.style()))
		}
		unread := tree.Gaps.Of(repo.Absent, repo.Unread, repo.Foreign, repo.Guessed)
		for _, gap := range unread {
			a.Note("not compared: %v", gap.Cause)
		}
		if result.Drifts(write) || len(unread) > 0 {
			a.Found()
		}
		if write {
			return a.printOrWrite(ctx, editMode{write: true}, result.WithRules())
		}
		return nil
	}
	return cmd
}
