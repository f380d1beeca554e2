package full

import (
	"context"
	"errors"
	"strings"
	"sync"

	"github.com/spf13/cobra"

	"github.com/vks-cmp/vks-cmp/internal/argocd/delivery"
	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/base/parallel"
	"github.com/vks-cmp/vks-cmp/internal/commands/migrate"
	"github.com/vks-cmp/vks-cmp/internal/commands/upgrade"
	"github.com/vks-cmp/vks-cmp/internal/repo"
	"github.com/vks-cmp/vks-cmp/internal/repo/sourceedit"
	"github.com/vks-cmp/vks-cmp/internal/rollout"
	"github.com/vks-cmp/vks-cmp/internal/rollout/batch"
	"github.com/vks-cmp/vks-cmp/internal/rollout/upgradepath"
	"github.com/vks-cmp/vks-cmp/internal/supervisors"
)

// rewriteFlags are what upgrade, migrate and set share.
type rewriteFlags struct {
	mode      *editMode
	router    *supervisors.Router
	query     *repo.Query
	selection *selectionFlags
	format    *choice
	request   rollout.Request
}

func (a *app) addRewrite(cmd *cobra.Command) *rewriteFlags {
	f := &rewriteFlags{selection: addSelection(cmd)}
	flags := cmd.Flags()
	flags.IntVar(&f.request.Max, "max", 0, "most Clusters under way at once, counting those that roll, have stalled or are not synced yet")
	flags.StringSliceVar(&f.request.Except, "except", nil, "`name` of a Cluster to leave out, also of its stage's health")
	flags.BoolVar(&f.request.OutOfOrder, "out-of-order", false, "wait for no earlier stage")
	f.mode, f.router, f.query, f.format = addEditMode(cmd), a.addSource(cmd), addQuery(cmd), addFormat(cmd, "text", "json", "markdown")
	return f
}

type rewriter func(rollout.Request) (batch.Result, error)

// rewrite runs a command that changes Clusters in Git. Without --write it prints the diff.
func (a *app) rewrite(cmd *cobra.Command, paths []string, f *rewriteFlags, needsState bool, run rewriter) error {
	ctx := cmd.Context()
	paths = orHere(paths)
	if cmd.Flags().Changed("max") && f.request.Max < 1 {
		return errors.New("--max must be at least 1")
	}
	selection, err := f.selection.parse()
	if err := errors.Join(err, f.mode.validate(paths), a.resolveFlags(f.query, paths, f.router)); err != nil {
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
	request := f.request
	request.Selection, request.Project, request.Fleets = selection, f.query.Project, fleets
	request.Neighbours = sync.OnceValue(func() []delivery.Delivery { return tree.Neighbours(ctx, *f.query) })
	request.Unreadable = tree.Gaps.ErrOnSupervisors(request.Project)
	if err := addWholeProject(ctx, &request, f); err != nil {
		return err
	}
	result, err := run(request)
	if err != nil {
		return err
	}
	result.Notes = append(result.Notes, f.router.TakeStaleness()...)
	result.Command = cmd.Name()
	if f.mode.write {
		if err := a.write(ctx, result.Files); err != nil {
			return err
		}
		result.IsWritten = true
	}
	a.printRewrite(result, f)
	failsCheck := f.mode.check && len(result.Files) > 0
	if len(result.Left) > 0 || failsCheck {
		a.Found()
	}
	return nil
}

func (a *app) printRewrite(result batch.Result, f *rewriteFlags) {
	a.Notes(result.Notes)
	switch f.format.value {
	case "json":
		a.Print(result.JSON())
	case "markdown":
		a.Print(result.Markdown())
	default:
		if !f.mode.write {
			diffs := parallel.Map(result.Files, func(file sourceedit.File) string { return file.Diff(a.redact) })
			a.Print(strings.Join(diffs, ""))
		}
		a.Print(result.Text(a.style()))
	}
	if len(result.Files) > 0 && !f.mode.write && !f.mode.check {
		a.Note("nothing is written; add --write")
	} else if len(result.Files) == 0 && len(result.Left) == 0 {
		a.Note("no file is changed")
	}
}

func (a *app) upgrade() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "upgrade [PATH...]",
		Short: "Write the next Kubernetes version of Clusters into Git",
		Long: "Moves the selected Clusters one version toward --to, and prints what that does to their nodes. It edits the\n" +
			"file in which the version is written, and keeps each node group's OS. If something blocks a Cluster's upgrade,\n" +
			"that Cluster stays as it is, the others are still written, and the exit code is 1.",
		Example: "  vks-cmp upgrade . --to v1.33 --max 2 --write\n  vks-cmp upgrade . --to patch -l env=test --snapshot " +
			"supervisor.snapshot",
	}
	var goal upgrade.Goal
	to := cmd.Flags().String("to", string(upgradepath.Minor), "`patch|minor|VERSION` to go toward")
	cmd.Flags().BoolVar(&goal.Rebase, "rebase", false,
		"remove skip-auto-cc-rebase, so that the Supervisor moves the Cluster to a newer class")
	flags := a.addRewrite(cmd)
	cmd.RunE = func(cmd *cobra.Command, paths []string) (err error) {
		if goal.To, err = upgradepath.ParseTarget(*to); err != nil {
			return err
		}
		return a.rewrite(cmd, paths, flags, true, func(request rollout.Request) (batch.Result, error) {
			return upgrade.Run(cmd.Context(), goal, request)
		})
	}
	return cmd
}

// addWholeProject reads the rest of a project that has an order or a limit, where the paths name only a part of it.
func addWholeProject(ctx context.Context, request *rollout.Request, f *rewriteFlags) error {
	query := *f.query
	if len(query.Project.Stages)+query.Project.MaxRolling == 0 || query.IsWholeRepository() {
		return nil
	}
	query.Paths = []string{query.Project.Root}
	tree, err := repo.Collect(ctx, query)
	if err != nil {
		return err
	}
	request.Unreadable = tree.Gaps.ErrOnSupervisors(request.Project)
	request.WholeProject, err = f.router.PredictFleets(ctx, tree.Deliveries)
	return err
}

func (a *app) migrate() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "migrate [PATH...]",
		Short: "Write another class or API version of Clusters into Git",
		Long: "--class live writes the class and variables to which the Supervisor has already moved a Cluster. --class NAME\n" +
			"moves it to that class now, in waves, since that can replace nodes. --api writes it in a newer API version.\n" +
			"It prints what the edit does to the nodes, and exits 1 if a Cluster cannot be converted.",
		Example: "  vks-cmp migrate . --class live --write\n  vks-cmp migrate clusters/ --api v1beta2 --check",
	}
	var goal migrate.Goal
	cmd.Flags().StringVar(&goal.Class, "class", "", "`NAME|live`: the class to move to")
	api := addChoice(cmd, "api", "", "API version to convert the manifests to", "", "v1beta2")
	flags := a.addRewrite(cmd)
	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		goal.ToV1Beta2 = api.value != ""
		if goal.Class == "" && !goal.ToV1Beta2 {
			return errors.New("say what to migrate: --class NAME, --class live or --api v1beta2")
		}
		return a.rewrite(cmd, paths, flags, goal.Class != "", func(request rollout.Request) (batch.Result, error) {
			return rollout.Run(cmd.Context(), goal, request)
		})
	}
	return cmd
}
