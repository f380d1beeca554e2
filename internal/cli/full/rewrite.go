package full

import (
	"errors"
	"fmt"
	"sync"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/vks-cmp/vks-cmp/internal/argocd/delivery"
	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/commands/batch"
	"github.com/vks-cmp/vks-cmp/internal/commands/migrate"
	"github.com/vks-cmp/vks-cmp/internal/commands/supervisors"
	"github.com/vks-cmp/vks-cmp/internal/commands/upgrade"
	"github.com/vks-cmp/vks-cmp/internal/commands/upgradepath"
	"github.com/vks-cmp/vks-cmp/internal/predict"
	"github.com/vks-cmp/vks-cmp/internal/repo"
	"github.com/vks-cmp/vks-cmp/internal/repo/sourceedit"
)

// rewriteFlags are what upgrade and migrate share.
type rewriteFlags struct {
	mode     *editMode
	router   *supervisors.Router
	query    *repo.Query
	names    []string
	selector string
}

func (a *app) addRewrite(cmd *cobra.Command) *rewriteFlags {
	f := &rewriteFlags{}
	cmd.Flags().StringSliceVar(&f.names, "cluster", nil, "`name` or namespace/name of a Cluster to take (default: all)")
	cmd.Flags().StringVarP(&f.selector, "selector", "l", "", "label `selector` of the Clusters to take")
	f.mode, f.router, f.query = addEditMode(cmd), a.addSource(cmd), addQuery(cmd)
	return f
}

type rewriter func(predict.Selection, []predict.Fleet, func() []delivery.Delivery) (batch.Result, error)

// rewrite runs a command that changes Clusters in Git. Without --write it prints the diff.
func (a *app) rewrite(cmd *cobra.Command, paths []string, f *rewriteFlags, needsState bool, run rewriter) error {
	ctx := cmd.Context()
	selector, err := labels.Parse(f.selector)
	if err != nil {
		return fmt.Errorf("-l: %q is not a label selector such as env=prod", f.selector)
	}
	paths = orHere(paths)
	if err := errors.Join(f.mode.validate(paths), a.resolveFlags(ctx, f.query, paths, f.router)); err != nil {
		return err
	}
	if err := f.router.RequireState(); err != nil && needsState {
		return err
	}
	f.query.ForEditing = true
	tree, fleets, err := a.loadAndPredict(ctx, f.router, *f.query)
	if err != nil {
		return err
	}
	for _, gap := range tree.Gaps.Findings() {
		a.Note("%s: %s", manifest.Place(gap.File, gap.Line), gap.Message)
	}
	a.Stage("editing, and rendering again")
	result, err := run(
		predict.Selection{Names: f.names, Labels: selector},
		fleets,
		sync.OnceValue(func() []delivery.Delivery { return tree.Neighbours(ctx, *f.query) }),
	)
	if err != nil {
		return err
	}
	mode := editMode{write: f.mode.write, check: f.mode.check, diff: true}
	if err := a.printOrWrite(ctx, mode, sourceedit.Result{Files: result.Files, Notes: result.Notes}); err != nil {
		return err
	}
	if len(result.Plan.Clusters) > 0 {
		a.Print(result.Plan.Text(a.style()))
	}
	for _, left := range result.Left {
		a.Print(left)
		a.Found()
	}
	if len(result.Files) > 0 && !f.mode.write && !f.mode.check {
		a.Note("nothing is written; add --write")
	}
	return nil
}

func (a *app) upgrade() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "upgrade [PATH...]",
		Short: "Write the next Kubernetes version of Clusters into Git",
		Long: "Moves the selected Clusters one step toward --to, where the version is written and as it is spelled, and\n" +
			"prints the plan. It keeps each group's OS. A blocked Cluster is left, and the exit code is then 1.",
		Example: "  vks-cmp upgrade . --to v1.33 --max 2 --write\n  vks-cmp upgrade . --to patch -l env=test --snapshot " +
			"supervisor.snapshot",
	}
	var request upgrade.Request
	to := cmd.Flags().String("to", string(upgradepath.Minor), "`patch|minor|VERSION` to go toward")
	cmd.Flags().
		IntVar(&request.Max, "max", 0, "most Clusters under way at once, counting those that upgrade already or have not synced")
	cmd.Flags().
		BoolVar(&request.Rebase, "rebase", false, "remove skip-auto-cc-rebase, so that the Supervisor moves the Cluster "+
			"to a newer class")
	flags := a.addRewrite(cmd)
	cmd.RunE = func(cmd *cobra.Command, paths []string) (err error) {
		if cmd.Flags().Changed("max") && request.Max < 1 {
			return errors.New("--max must be at least 1")
		}
		if request.To, err = upgradepath.ParseTarget(*to); err != nil {
			return err
		}
		return a.rewrite(
			cmd,
			paths,
			flags,
			true,
			func(selection predict.Selection, fleets []predict.Fleet, neighbours func() []delivery.Delivery) (batch.Result, error) {
				request.Selection = selection
				return upgrade.Run(cmd.Context(), request, fleets, neighbours)
			},
		)
	}
	return cmd
}

func (a *app) migrate() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "migrate [PATH...]",
		Short: "Write another class or API version of Clusters into Git",
		Long: "--class live writes what the Supervisor has rebased a Cluster to, and --class NAME converts ahead of time, which\n" +
			"can replace nodes. --api respells the Cluster. It prints the plan, and exits 1 if a Cluster is left.",
		Example: "  vks-cmp migrate . --class live --write\n  vks-cmp migrate clusters/ --api v1beta2 --check",
	}
	var request migrate.Request
	cmd.Flags().StringVar(&request.Class, "class", "", "`NAME|live`: the class to move to")
	api := addChoice(cmd, "api", "", "API version to respell to", "", "v1beta2")
	flags := a.addRewrite(cmd)
	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		request.ToV1Beta2 = api.value != ""
		if request.Class == "" && !request.ToV1Beta2 {
			return errors.New("say what to migrate: --class NAME, --class live or --api v1beta2")
		}
		return a.rewrite(
			cmd,
			paths,
			flags,
			request.Class != "",
			func(selection predict.Selection, fleets []predict.Fleet, neighbours func() []delivery.Delivery) (batch.Result, error) {
				request.Selection = selection
				return migrate.Run(cmd.Context(), request, fleets, neighbours)
			},
		)
	}
	return cmd
}
