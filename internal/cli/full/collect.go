package full

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/vks-cmp/vks-cmp/internal/argocd/pluginspec"
	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/base/report"
	"github.com/vks-cmp/vks-cmp/internal/cli/sidecar"
	"github.com/vks-cmp/vks-cmp/internal/commands/supervisors"
	"github.com/vks-cmp/vks-cmp/internal/predict"
	"github.com/vks-cmp/vks-cmp/internal/repo"
)

// addQuery gives a command the flags that say how to render its paths.
func addQuery(cmd *cobra.Command) *repo.Query {
	query := &repo.Query{}
	cmd.Flags().StringVar(&query.Repo, "repo", "", "work tree that holds Applications' sources (default: each file's Git root)")
	addSettings(cmd, &query.Settings)
	addExclude(cmd, &query.Scope)
	query.Values = sidecar.AddParameters(cmd, func(p pluginspec.Parameter) bool {
		return p.Name == "helm-value-files" || p.Name == "helm-parameters" || p.Name == "helm-release-name"
	})
	return query
}

func (a *app) resolveFlags(ctx context.Context, query *repo.Query, paths []string, router *supervisors.Router) (err error) {
	query.Paths, query.Stdin, query.Progress = paths, a.Stdin, a.Stage
	query.Redact = a.redact
	if query.Repo != "" && !repo.IsDir(query.Repo) {
		return fmt.Errorf("--repo %s is not a directory", query.Repo)
	}
	if err := loadProject(&query.Scope, &query.Settings, query.Repo, paths); err != nil {
		return err
	}
	if err := a.prepare(router, query.Project); err != nil {
		return err
	}
	query.Namespace, err = router.DefaultNamespace(ctx)
	return cmp.Or(query.Values.Validate(), err)
}

// reportUnreadable reports what could not be read. With nothing read at all there is no report.
func (a *app) reportUnreadable(collection repo.Collection) error {
	if len(collection.Deliveries) == 0 {
		return errors.Join(collection.Faults...)
	}
	var places []string
	for _, fault := range collection.Gaps().Of(report.Error) {
		places = append(places, manifest.Place(fault.File, fault.Line))
	}
	if len(places) > 0 {
		a.Note("the report is incomplete, and says what is wrong with %s", strings.Join(slices.Compact(places), ", "))
		a.Failed()
	}
	return nil
}

// loadAndPredict collects the query, and computes the outcome of each Cluster on its own Supervisor.
func (a *app) loadAndPredict(
	ctx context.Context,
	router *supervisors.Router,
	query repo.Query,
) (collection repo.Collection, fleets []predict.Fleet, err error) {
	if collection, err = repo.Collect(ctx, query); err != nil {
		return collection, nil, err
	}
	if err := a.reportUnreadable(collection); err != nil {
		return collection, nil, err
	}
	fleets, err = router.PredictFleets(ctx, collection.Deliveries)
	return collection, fleets, err
}
