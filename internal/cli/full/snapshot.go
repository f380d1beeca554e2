package full

import (
	"cmp"

	"github.com/spf13/cobra"

	"github.com/vks-cmp/vks-cmp/internal/base/filetree"
	"github.com/vks-cmp/vks-cmp/internal/cli/sidecar"
	"github.com/vks-cmp/vks-cmp/internal/commands/takesnapshot"
	"github.com/vks-cmp/vks-cmp/internal/repo/config"
)

func (a *app) snapshot() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "snapshot",
		Short: "Save what the other commands need from the Supervisors and from Argo CD",
		Long: "Prints a Supervisor's releases, images, classes, Clusters and node groups, sorted and with secrets replaced\n" +
			"by a marker, so that the file is safe to commit. Name it *.snapshot: Argo CD would apply a *.yaml.\n" +
			"With a project file and no flags it writes each Supervisor's snapshot, and Argo CD's if argocd.context is set.",
		Example: "  vks-cmp snapshot -n prod --out supervisor.snapshot",
		Args:    sidecar.Takes(0, 0),
	}
	var request takesnapshot.Request
	cmd.Flags().SortFlags = false
	cmd.Flags().BoolVar(&request.CatalogOnly, "catalog", false, "keep only releases, images and classes")
	cmd.Flags().StringVar(&request.Out, "out", "", "write this `file`, only once the snapshot is complete (default: stdout)")
	cmd.Flags().BoolVar(&request.AllowsLoss, "allow-loss", false,
		"save it even if a request fails, it lacks what the old file has, or it is of another server")
	addKeep(cmd, &request.Keep)
	addCheckout(cmd, &request.Scope)
	request.Router = a.addConnection(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		project, err := config.Load(filetree.RootOf("."))
		if err := cmp.Or(err, a.prepare(request.Router, project)); err != nil {
			return err
		}
		result, err := takesnapshot.Run(cmd.Context(), request)
		a.Print(string(result.Data))
		for _, path := range result.Written {
			a.Note("wrote %s", path)
		}
		for _, path := range result.Unchanged {
			a.Note("%s has nothing new", path)
		}
		// Whatever was old has just been dealt with.
		request.Router.TakeStaleness()
		for _, fault := range result.Faults {
			a.Fail(fault)
		}
		return err
	}
	return cmd
}
