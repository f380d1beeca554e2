package full

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/vks-cmp/vks-cmp/internal/argocd/pluginspec"
	"github.com/vks-cmp/vks-cmp/internal/argocd/render"
	"github.com/vks-cmp/vks-cmp/internal/cli/sidecar"
	"github.com/vks-cmp/vks-cmp/internal/commands/fix"
	"github.com/vks-cmp/vks-cmp/internal/repo"
	"github.com/vks-cmp/vks-cmp/internal/supervisors"
)

func (a *app) fix() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "fix [PATH...]",
		Short: "Edit Cluster files: protect them against deletion, and replace pinned images",
		Long: "Writes into Git what the plugin would do at each rendering: server-side apply, protection against deletion,\n" +
			"and an OS in the place of each pinned image. It edits manifests, Kustomize patches, Helm values and templates,\n" +
			"and verifies each edit by rendering again. The snapshot tells a pinned image's OS.",
		Example: "  vks-cmp fix --write\n  vks-cmp fix clusters/ --snapshot supervisor.snapshot --check",
	}
	mode := addEditMode(cmd)
	var settings render.Settings
	addSettings(cmd, &settings)
	scope := repo.Scope{Progress: a.Stage}
	addScope(cmd, &scope)
	values := sidecar.AddParameters(cmd, func(p pluginspec.Parameter) bool { return cmd.Flags().Lookup(p.Name) == nil })
	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		paths = orHere(paths)
		if err := errors.Join(mode.validate(paths), values.Validate()); err != nil {
			return err
		}
		settings.Redact = a.redact
		if err := a.loadProject(&scope, &settings, "", paths); err != nil {
			return err
		}
		request := fix.Request{Paths: paths, Stdin: a.Stdin, Values: values, Settings: settings, Scope: scope}
		request.SnapshotOf = (&supervisors.Router{Project: scope.Project, Observer: a}).SnapshotOf
		result, err := fix.Run(cmd.Context(), request)
		if err != nil {
			return err
		}
		return a.printOrWrite(cmd.Context(), *mode, result)
	}
	return cmd
}
