package cli

import (
	"github.com/spf13/cobra"

	"github.com/vks-cmp/vks-cmp/plugin"
)

func (a *app) generate() *cobra.Command {
	command := &cobra.Command{
		Use:   "generate [PATH|-]",
		Short: "Render manifests with VKS Clusters made safe to apply; the plugin's entry point",
		Long: "Renders a directory, a Kustomize or Helm source, a file or stdin as Argo CD does, and prints YAML.\n" +
			"Each VKS Cluster gets server-side apply, a digest, and OS families in the place of pinned images.\n" +
			"It contacts no Supervisor, and prints nothing after an error. Each flag is also a plugin parameter.",
		Example: "  vks-cmp generate clusters/payments --snapshot supervisor.snapshot",
		Args:    takes(0, 1),
	}
	values := addParameters(command, anyParameter)
	command.RunE = func(command *cobra.Command, args []string) error {
		result, err := plugin.Generate(command.Context(), plugin.Request{Path: append(args, "")[0], Stdin: a.Stdin, Flags: values, Environ: a.Environ})
		for _, warning := range result.Warnings {
			a.note("warning: %s", warning)
		}
		if err == nil && len(result.Manifests) == 0 {
			a.note("warning: the source holds no object")
		}
		a.out.Write(result.Manifests)
		return err
	}
	return command
}
