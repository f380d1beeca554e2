package full

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/vks-cmp/vks-cmp/internal/commands/patch"
	"github.com/vks-cmp/vks-cmp/internal/repo"
	"github.com/vks-cmp/vks-cmp/internal/supervisors"
)

func (a *app) patch() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "patch [PATH...|-] | --live [NAME...]",
		Short: "Edit Applications: add the sync options and ignore rules that their Clusters need",
		Long: "Renders each Application's source from the repository. If it holds VKS Clusters, adds server-side apply,\n" +
			"server-side diff and exact ignore rules, and removes settings that hide edits. Files keep their form.",
		Example: "  vks-cmp patch apps/ --check\n  vks-cmp patch apps/payments.yaml --plugin --write\n  vks-cmp patch " +
			"--live payments -n argocd --apply",
	}
	var options patch.Options

	var live, apply bool
	flags := cmd.Flags()
	flags.SortFlags = false
	mode := addEditMode(cmd)
	flags.StringVar(&options.Repo, "repo", "", "work tree that holds the sources (default: each file's Git root)")
	flags.StringArrayVar(&options.Clusters, "clusters", nil, "file or directory with the Clusters of a source that cannot be read")
	flags.BoolVar(&options.Plugin, "plugin", false, "switch sources to the plugin")
	flags.BoolVar(&options.Seal, "seal", false, "let the plugin render only what was approved")
	flags.BoolVar(&options.HasGitCredentials, "plugin-git-credentials", false, "the sidecar's plugin.yaml has provideGitCreds")
	flags.BoolVar(&options.NoPlugin, "no-plugin", false, "switch sources back from the plugin")
	addSettings(cmd, &options.Settings)
	addScope(cmd, &options.Scope)
	diff := addChoice(cmd, "diff", "", "where Argo CD computes its diff", "server", "server", "local")
	flags.BoolVar(&options.Unmask, "unmask", false, "remove settings that hide edits even where the Application syncs automatically")
	router := a.addConnection(cmd)
	flags.StringVar(&router.SnapshotFile, "snapshot", "", "snapshot that tells pending edits, old field managers and custom classes")
	flags.BoolVar(&live, "live", false, "patch Applications that have no file, through the Kubernetes API")
	flags.BoolVar(&apply, "apply", false, "with --live, send the patches")

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		paths := orHere(args)
		if live {
			paths = nil
		}
		if err := a.loadProject(&options.Scope, &options.Settings, options.Repo, paths); err != nil {
			return err
		}
		if err := a.prepare(router, options.Project); err != nil {
			return err
		}
		options.LocalDiff, options.Redact = diff.value == "local", a.redact
		options.StateOf = router.SnapshotOf
		options.HasGitCredentials = options.HasGitCredentials || options.Project.ArgoCD.PluginGitCredentials
		switch {
		case live && mode.write, live && apply && mode.check:
			return errors.New("--live takes --apply or --check; --write is for files")
		case apply && !live:
			return errors.New("--apply is for --live; --write edits files")
		case !live:
			if err := mode.validate(paths); err != nil {
				return err
			}
		}
		patcher, err := patch.New(cmd.Context(), options)
		if err != nil {
			return err
		}

		if live {
			return a.patchLive(cmd.Context(), patcher, router, patch.LiveRequest{Names: args, Apply: apply}, mode.check)
		}
		if err := a.printOrWrite(cmd.Context(), *mode, patcher.Paths(cmd.Context(), paths, a.Stdin)); err != nil {
			return err
		}
		if !(repo.Query{Paths: paths, Scope: options.Scope}).IsWholeRepository() {
			return nil
		}
		notes, err := patcher.OnlyLive(cmd.Context())
		a.Notes(notes)
		if mode.check && len(notes) > 0 {
			a.Found()
		}
		return err
	}
	return cmd
}

func (a *app) patchLive(
	ctx context.Context,
	patcher *patch.Patcher,
	router *supervisors.Router,
	request patch.LiveRequest,
	check bool,
) (err error) {
	if request.Client, err = router.ConnectToArgoCD(ctx, request.Apply); err != nil {
		return err
	}
	if request.Apply {
		a.Note("patching Applications on %s", request.Client.Host)
	}
	if !router.AllNamespaces {
		request.Namespace = request.Client.Namespace
	}
	for change, err := range patcher.Live(ctx, request) {
		a.Notes(change.Notes)
		switch {
		case err != nil:
			a.Fail(err)
		case !change.Changed():
		case request.Apply:
			a.Print(change.Diff(a.redact))
			a.Note("patched %s", change.Before.Title())
		default:
			a.Print(change.Diff(a.redact))
			a.Note("%s is not changed; --apply sends this", change.Before.Title())
			if check {
				a.Found()
			}
		}
	}
	return nil
}
