package cli

import (
	"github.com/spf13/cobra"

	"github.com/vks-cmp/vks-cmp/internal/manifest"
	"github.com/vks-cmp/vks-cmp/internal/snapshot"
	"github.com/vks-cmp/vks-cmp/internal/supervisor"
	"github.com/vks-cmp/vks-cmp/internal/yamledit"
)

func (a *app) snapshot() *cobra.Command {
	command := &cobra.Command{
		Use:   "snapshot",
		Short: "Save what the other commands need from a Supervisor",
		Long: "Prints a Supervisor's releases, images, classes, Clusters and node groups, sorted and with secrets replaced\n" +
			"by a marker, so that the file is safe to commit. Name it *.snapshot: Argo CD would apply a *.yaml.",
		Example: "  vks-cmp snapshot -n prod --out supervisor.snapshot",
		Args:    takes(0, 0),
	}
	var scope supervisor.Scope
	var out string
	command.Flags().SortFlags = false
	command.Flags().BoolVar(&scope.CatalogOnly, "catalog", false, "keep only releases, images and classes")
	command.Flags().StringVar(&out, "out", "", "write this `file`, only once the snapshot is complete (default: stdout)")
	connection := addConnection(command)
	command.RunE = func(command *cobra.Command, _ []string) error {
		client, err := connection.connect(command.Context())
		if err != nil {
			return err
		}
		reading, err := a.read(command.Context(), client, connection, scope)
		if err != nil {
			return err
		}
		data, err := manifest.Encode(snapshot.Export(reading.Record, reading.Objects))
		if err == nil && out != "" {
			return manifest.FileError(out, yamledit.Save(out, data, 0o644))
		}
		a.out.Write(data)
		return err
	}
	return command
}
