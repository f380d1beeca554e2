package sidecar

import (
	"github.com/spf13/cobra"

	"github.com/vks-cmp/vks-cmp/internal/argocd/pluginspec"
	"github.com/vks-cmp/vks-cmp/plugin"
)

func (s *Session) generate() *cobra.Command {
	command := &cobra.Command{
		Use:   "generate [PATH|-]",
		Short: "Render manifests with VKS Clusters made safe to apply; the plugin's entry point",
		Long: "Renders a directory, a Kustomize or Helm source, a file or stdin as Argo CD does, and prints YAML.\n" +
			"Each VKS Cluster gets server-side apply, a digest, and OS families in the place of pinned images.\n" +
			"It contacts no Supervisor, and prints nothing after an error. Each flag is also a plugin parameter.",
		Example: "  vks-cmp generate clusters/payments --snapshot supervisor.snapshot",
		Args:    Takes(0, 1),
	}
	values := AddParameters(command, func(pluginspec.Parameter) bool { return true })
	command.RunE = func(command *cobra.Command, args []string) error {
		result, err := plugin.Generate(
			command.Context(),
			plugin.Request{Path: append(args, "")[0], Stdin: s.Stdin, Flags: values, Environ: s.Environ},
		)
		for _, warning := range result.Warnings {
			s.Note("warning: %s", warning)
		}
		if err == nil && len(result.Manifests) == 0 {
			s.Note("warning: the source holds no object")
		}
		s.Print(string(result.Manifests))
		return err
	}
	return command
}
