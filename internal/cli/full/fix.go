package full

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/vks-cmp/vks-cmp/internal/argocd/pluginspec"
	"github.com/vks-cmp/vks-cmp/internal/argocd/render"
	"github.com/vks-cmp/vks-cmp/internal/cli/sidecar"
	"github.com/vks-cmp/vks-cmp/internal/commands/fix"
	"github.com/vks-cmp/vks-cmp/internal/repo"
)

func (a *app) fix() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "fix [PATH...]",
		Short: "Write the sync option and widened selectors into Cluster files, for Argo CD without the plugin",
		Long: "Writes generate's changes, less the computed annotations, into the files that hold them: manifests,\n" +
			"Kustomize patches, Helm values and templates. Each edit is verified by parsing or rendering again.",
		Example: "  vks-cmp fix clusters/ --snapshot supervisor.snapshot --check",
	}
	mode := addEditMode(cmd)
	var settings render.Settings
	addSettings(cmd, &settings)
	values := sidecar.AddParameters(cmd, func(p pluginspec.Parameter) bool { return cmd.Flags().Lookup(p.Name) == nil })
	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		paths = orHere(paths)
		if err := errors.Join(mode.validate(paths), values.Validate()); err != nil {
			return err
		}
		settings.Redact = a.redact
		scope := repo.Scope{Progress: a.Stage}
		if err := loadProject(&scope, &settings, "", paths); err != nil {
			return err
		}
		result, err := fix.Run(
			cmd.Context(),
			fix.Request{Paths: paths, Stdin: a.Stdin, Values: values, Settings: settings, Scope: scope},
		)
		if err != nil {
			return err
		}
		if len(result.Files)+len(result.Faults)+len(result.Notes) == 0 {
			a.Note("nothing to fix")
		}
		return a.printOrWrite(cmd.Context(), *mode, result)
	}
	return cmd
}
