package full

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/vks-cmp/vks-cmp/internal/argocd/pluginspec"
	"github.com/vks-cmp/vks-cmp/internal/base/filetree"
	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/base/report"
	"github.com/vks-cmp/vks-cmp/internal/cli/sidecar"
	"github.com/vks-cmp/vks-cmp/internal/predict"
	"github.com/vks-cmp/vks-cmp/internal/repo"
	"github.com/vks-cmp/vks-cmp/internal/supervisors"
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
)

// addQuery gives a command the flags that say how to render its paths.
func addQuery(cmd *cobra.Command) *repo.Query {
	query := &repo.Query{}
	cmd.Flags().StringVar(&query.Repo, "repo", "", "work tree that holds Applications' sources (default: each file's Git root)")
	addSettings(cmd, &query.Settings)
	addScope(cmd, &query.Scope)
	query.Values = sidecar.AddParameters(cmd, func(p pluginspec.Parameter) bool {
		return p.Name == "helm-value-files" || p.Name == "helm-parameters" || p.Name == "helm-release-name"
	})
	return query
}

func (a *app) resolveFlags(query *repo.Query, paths []string, router *supervisors.Router) (err error) {
	query.Paths, query.Stdin, query.Progress = paths, a.Stdin, a.Stage
	query.Redact, query.FindsApplications = a.redact, true
	if query.Repo != "" && !filetree.RootAt(query.Repo).IsDir() {
		return fmt.Errorf("--repo %s is not a directory", query.Repo)
	}
	if err := a.loadProject(&query.Scope, &query.Settings, query.Repo, paths); err != nil {
		return err
	}
	if err := a.prepare(router, query.Project); err != nil {
		return err
	}
	query.ServedVersions = router.ServedVersions
	query.Namespace, err = router.DefaultNamespace()
	return cmp.Or(query.Values.Validate(), err)
}

// resolveFlagsForComparison leaves Argo CD's version as its flag gave it. Without the flag, repo.Compare takes
// the version from the base's project file, so that a change cannot choose by which version it is judged.
func (a *app) resolveFlagsForComparison(query *repo.Query, paths []string, router *supervisors.Router) error {
	given := query.Version
	err := a.resolveFlags(query, paths, router)
	query.Version = given
	return err
}

// reportUnreadable reports what could not be read. With nothing read at all there is no report.
func (a *app) reportUnreadable(tree repo.Tree) error {
	if len(tree.Deliveries) == 0 {
		return tree.Gaps.Err()
	}
	a.reportIncomplete(tree.Gaps.Findings())
	var noted []string
	for _, d := range tree.Deliveries {
		if d.Revision != "" && !slices.Contains(noted, d.Revision) && slices.ContainsFunc(d.Objects, cluster.HoldsNodes) {
			noted = append(noted, d.Revision)
			a.Note("Application %s follows the revision %s, which an edit in the work tree does not reach", d.App.GetName(), d.Revision)
		}
	}
	return nil
}

// reportIncomplete makes the run fail if a finding tells of a broken file.
func (a *app) reportIncomplete(findings report.Findings) {
	var places []string
	for _, fault := range findings.Of(report.Error) {
		if fault.Rule == report.Unreadable {
			places = append(places, manifest.Place(fault.File, fault.Line))
		}
	}
	if len(places) > 0 {
		a.Note("the report is incomplete, and says what is wrong with %s", strings.Join(slices.Compact(places), ", "))
		a.Failed()
	}
}

// loadAndPredict collects the query, and computes the outcome of each Cluster on its own Supervisor.
func (a *app) loadAndPredict(
	ctx context.Context,
	router *supervisors.Router,
	query repo.Query,
) (tree repo.Tree, fleets []predict.Fleet, err error) {
	if tree, err = repo.Collect(ctx, query); err != nil {
		return tree, nil, err
	}
	if err := a.reportUnreadable(tree); err != nil {
		return tree, nil, err
	}
	fleets, err = router.PredictFleets(ctx, tree.Deliveries)
	return tree, fleets, err
}
