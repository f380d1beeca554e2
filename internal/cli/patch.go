package cli

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/vks-cmp/vks-cmp/generators"
	"github.com/vks-cmp/vks-cmp/internal/argocd"
	"github.com/vks-cmp/vks-cmp/internal/workspace"
)

func (a *app) patch() *cobra.Command {
	command := &cobra.Command{
		Use:   "patch PATH...|- | --live [NAME...]",
		Short: "Give Applications and ApplicationSets the sync options and ignore rules that their Clusters need",
		Long: "Renders each Application's source from the repository. If it holds VKS Clusters, adds server-side apply,\n" +
			"server-side diff and exact ignore rules, and removes settings that hide edits. Files keep their form.",
		Example: "  vks-cmp patch apps/ --check\n  vks-cmp patch apps/payments.yaml --plugin --write\n  vks-cmp patch --live payments -n argocd --apply",
	}
	var options generators.Options
	var live, apply bool
	flags := command.Flags()
	flags.SortFlags = false
	mode := addEditMode(command)
	flags.StringVar(&options.Repo, "repo", "", "work tree that holds the sources (default: each file's Git root)")
	flags.StringArrayVar(&options.Clusters, "clusters", nil, "file or directory with the Clusters of a source that cannot be read")
	flags.BoolVar(&options.Plugin, "plugin", false, "switch sources to the plugin")
	flags.BoolVar(&options.NoPlugin, "no-plugin", false, "switch sources back from the plugin")
	diff := addChoice(command, "diff", "", "where Argo CD computes its diff", "server", "server", "local")
	flags.BoolVar(&options.Unmask, "unmask", false, "remove settings that hide edits even where the Application syncs automatically")
	flags.StringVar(&options.Snapshot, "snapshot", "", "snapshot that tells pending edits, old field managers and custom classes")
	flags.BoolVar(&live, "live", false, "patch Applications that have no file, through the Kubernetes API")
	flags.BoolVar(&apply, "apply", false, "with --live, send the patches")
	connection := addConnection(command)
	command.RunE = func(command *cobra.Command, args []string) error {
		options.LocalDiff = diff.value == "local"
		switch {
		case live && (mode.write || apply && mode.check):
			return errors.New("--live takes --apply or --check; --write is for files")
		case live:
			return a.patchLive(command.Context(), livePatch{connection, options, apply, mode.check}, args)
		case apply:
			return errors.New("--apply is for --live; --write edits files")
		}
		if err := errors.Join(takes(1, -1)(command, args), mode.validate(args)); err != nil {
			return err
		}
		return a.patchFiles(command.Context(), options, *mode, args)
	}
	return command
}

func (a *app) patchFiles(ctx context.Context, options generators.Options, mode editMode, paths []string) error {
	patcher, err := generators.New(ctx, options)
	if err != nil {
		return err
	}
	var files []workspace.Edited
	applications, seen := 0, map[string]bool{}
	visit := func(path string, named bool, confine func() error) {
		target := workspace.RealPath(path)
		if seen[target] || ctx.Err() != nil {
			return
		}
		seen[target] = true
		var result generators.Result
		name, data, err := workspace.Read(path, a.Stdin)
		if err == nil && !named && !workspace.Mentions(data, "argoproj.io/v1", "kind: Application") {
			return
		}
		if err == nil && path != "-" {
			err = confine()
		}
		if err == nil {
			result, err = patcher.File(ctx, name, data)
		}
		if a.notes(result.Notes); err != nil {
			a.fail(err)
		} else if applications += result.Applications; named || result.Applications > 0 {
			files = append(files, workspace.Edited{Name: name, Old: data, New: result.Data})
		}
	}
	for _, path := range paths {
		if !workspace.IsDir(path) {
			visit(path, true, func() error { return workspace.ConfinedLink(path) })
			continue
		}
		tree, err := workspace.Walk(path)
		if err != nil {
			a.fail(err)
		}
		root := argocd.GitRoot(path)
		for _, file := range append(tree.Files, tree.Packaged...) {
			visit(file, false, func() error { return workspace.Confined(file, root, path) })
		}
	}
	if applications == 0 && a.exit == exitFine && ctx.Err() == nil {
		a.note("found no Application or ApplicationSet")
	}
	a.deliver(ctx, mode, files)
	return nil
}
