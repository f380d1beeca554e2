package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"

	"github.com/vks-cmp/vks-cmp/internal/cluster"
	"github.com/vks-cmp/vks-cmp/internal/manifest"
	"github.com/vks-cmp/vks-cmp/internal/repair"
	"github.com/vks-cmp/vks-cmp/internal/report"
	"github.com/vks-cmp/vks-cmp/internal/supervisor"
)

func (a *app) repair() *cobra.Command {
	command := &cobra.Command{
		Use:   "repair NAME",
		Short: "Restore a Cluster's missing TKR_DATA, or release its old field managers",
		Long: "Prints a JSON Patch that adds each TKR_DATA entry which a node group needs and lacks. With\n" +
			"--release-ownership it changes only managedFields instead. Only --apply writes to the Supervisor.",
		Example: "  vks-cmp repair orders -n prod --snapshot supervisor.snapshot\n  vks-cmp repair payments -n prod --live --release-ownership --apply",
		Args:    takes(1, 1),
	}
	var choices repair.Choices
	var ownership, apply bool
	var backups string
	command.Flags().BoolVar(&ownership, "release-ownership", false, "let removals in Git arrive, and let the Supervisor's variables outlive Git")
	command.Flags().StringVar(&choices.Release, "release", "", "the release that the old nodes run, where several fit")
	command.Flags().StringToStringVar(&choices.Images, "image", nil, "the image that a node group runs, as `GROUP=NAME`")
	command.Flags().BoolVar(&apply, "apply", false, "dry-run the patch, save the Cluster, and apply; implies --live")
	command.Flags().StringVar(&backups, "backup-dir", "", "`directory` for the previous Cluster, which holds secrets (default: the user's cache)")
	flags := addState(command)
	command.RunE = func(command *cobra.Command, args []string) error {
		name := flags.split(args[0])
		if apply && flags.file != "" {
			return errors.New("--apply reads the Supervisor itself; give --live in the place of --snapshot")
		}
		flags.live = flags.live || apply
		if err := flags.required(); err != nil {
			return err
		}
		state, err := a.open(command.Context(), flags, nil)
		if err != nil {
			return err
		}
		live, err := state.cluster(flags, name)
		if err != nil {
			return err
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
		a.print(report.JSON(patch.Operations))
		switch a.notes(patch.Steps); {
		case len(patch.Operations) == 0:
			a.note("%s: nothing to do", live.Title())
		case apply:
			return a.applyRepair(command.Context(), state.client, live, patch, backups)
		default:
			a.note("%s is not changed; --live --apply sends this patch", live.Title())
		}
		return nil
	}
	return command
}

func (a *app) applyRepair(ctx context.Context, client *supervisor.Client, live *cluster.Cluster, patch *repair.Patch, backups string) error {
	stored, err := client.JSONPatch(ctx, live.Object, patch.Operations, true)
	if err != nil {
		return fmt.Errorf("%s is not changed: the dry run failed: %w", live.Title(), err)
	}
	if err := patch.Verify(stored); err != nil {
		return err
	}
	saved, err := backUp(live.Object, backups)
	if err != nil {
		return fmt.Errorf("%s is not changed: it cannot be saved first (%w); give --backup-dir", live.Title(), err)
	}
	a.note("saved the previous Cluster, secrets included, to %s", saved)
	if stored, err = client.JSONPatch(ctx, live.Object, patch.Operations, false); err != nil {
		return err
	}
	a.note("repaired %s (resourceVersion %s to %s)", live.Title(), live.GetResourceVersion(), stored.GetResourceVersion())
	return nil
}

// backUp writes outside the working directory by default, so that the file is not committed.
func backUp(live *manifest.Object, dir string) (string, error) {
	if dir == "" {
		cache, err := os.UserCacheDir()
		if err != nil {
			return "", err
		}
		dir = filepath.Join(cache, "vks-cmp", "backups")
	}
	data, err := manifest.Encode([]*manifest.Object{live})
	if err == nil {
		err = os.MkdirAll(dir, 0o700)
	}
	if err != nil {
		return "", err
	}
	file, err := os.CreateTemp(dir, fmt.Sprintf("%s-%s-%s-*.backup", live.GetNamespace(), live.GetName(), time.Now().UTC().Format("20060102T150405")))
	if err != nil {
		return "", err
	}
	_, err = file.Write(data)
	return file.Name(), errors.Join(err, file.Sync(), file.Close())
}
