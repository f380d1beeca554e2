package full

import (
	"cmp"
	"errors"

	"github.com/spf13/cobra"

	"github.com/vks-cmp/vks-cmp/internal/base/filetree"
	"github.com/vks-cmp/vks-cmp/internal/base/report"
	"github.com/vks-cmp/vks-cmp/internal/cli/sidecar"
	"github.com/vks-cmp/vks-cmp/internal/commands/repair"
)

func (a *app) repair() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "repair NAME",
		Short: "Edit a live Cluster: restore its missing TKR_DATA, or release its old field managers",
		Long: "Prints a JSON Patch that adds each TKR_DATA entry which a node group needs and lacks. With\n" +
			"--release-ownership it changes only managedFields instead. Only --apply writes to the Supervisor.",
		Example: "  vks-cmp repair orders -n prod --snapshot supervisor.snapshot\n  vks-cmp repair payments -n prod " +
			"--live --release-ownership --apply",
		Args: sidecar.Takes(1, 1),
	}
	var choices repair.Choices
	var ownership, apply bool
	var backups string
	cmd.Flags().BoolVar(&ownership, "release-ownership", false,
		"change only who owns the fields, so that a sync removes what Git no longer has, and keeps the Supervisor's variables")
	cmd.Flags().StringVar(&choices.Release, "release", "", "the release that the old nodes run, where several fit")
	cmd.Flags().StringToStringVar(&choices.Images, "image", nil, "the image that a node group runs, as `GROUP=NAME`")
	cmd.Flags().BoolVar(&apply, "apply", false, "dry-run the patch, save the Cluster, and apply; implies --live")
	cmd.Flags().StringVar(&backups, "backup-dir", "",
		"`directory` for the previous Cluster, which holds secrets (default: the user's cache)")
	router := a.addOneSource(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if apply && router.SnapshotFile != "" {
			return errors.New("--apply reads the Supervisor itself; give --live in the place of --snapshot")
		}
		router.Live = router.Live || apply
		state, name, err := a.openFor(cmd.Context(), router, filetree.RootOf("."), args[0])
		if err != nil {
			return err
		}
		live, err := state.Cluster(router.Namespace, name)
		if live == nil {
			return cmp.Or(err, state.NoSuchCluster(router.Namespace, name))
		}
		var patch *repair.Patch
		if ownership {
			patch, err = repair.Ownership(live)
		} else {
			patch, err = repair.TKRData(state.Snapshot, live, choices)
		}
		if err != nil {
			return err
		}
		a.Print(report.JSON(patch.Operations))
		a.Notes(patch.Steps)
		switch {
		case len(patch.Operations) == 0:
			a.Note("%s: nothing to do", live.Title())
		case apply:
			return patch.Send(cmd.Context(), state.Client, live, backups, a.Note)
		default:
			a.Note(
				"%s is not changed; --live --apply sends this patch to %s",
				live.Title(),
				cmp.Or(state.Host(), state.Name, "its Supervisor"),
			)
		}
		return nil
	}
	return cmd
}
