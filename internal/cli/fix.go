package cli

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/vks-cmp/vks-cmp/internal/fix"
)

func (a *app) fix() *cobra.Command {
	command := &cobra.Command{
		Use:   "fix PATH...",
		Short: "Write the sync option and widened selectors into Cluster files, for Argo CD without the plugin",
		Long: "Writes generate's changes, less the computed annotations, into the files that hold them: manifests,\n" +
			"Kustomize patches, Helm values and templates. Each edit is verified by parsing or rendering again.",
		Example: "  vks-cmp fix clusters/ --snapshot supervisor.snapshot --check",
		Args:    takes(1, -1),
	}
	mode := addEditMode(command)
	values := addParameters(command, anyParameter)
	command.RunE = func(command *cobra.Command, paths []string) error {
		if err := errors.Join(mode.validate(paths), values.Validate()); err != nil {
			return err
		}
		result, err := fix.Run(command.Context(), fix.Request{Paths: paths, Stdin: a.Stdin, Values: values})
		if err != nil {
			return err
		}
		a.notes(result.Notes)
		for _, fault := range result.Faults {
			a.fail(fault)
		}
		if len(result.Files)+len(result.Faults)+len(result.Notes) == 0 {
			a.note("nothing to fix")
		}
		a.deliver(command.Context(), *mode, result.Files)
		return nil
	}
	return command
}
