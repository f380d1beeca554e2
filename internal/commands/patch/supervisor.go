package patch

import (
	"context"
	"fmt"
	"strings"

	"github.com/vks-cmp/vks-cmp/internal/argocd"
	"github.com/vks-cmp/vks-cmp/internal/argocd/delivery"
	"github.com/vks-cmp/vks-cmp/internal/predict"
	"github.com/vks-cmp/vks-cmp/internal/predict/merge"
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
	"github.com/vks-cmp/vks-cmp/internal/vks/snapshot"
)

// checkSupervisor refuses where the snapshot shows that no setting is safe, and points out old managers.
func (j *job) checkSupervisor(apps renderedApps) error {
	for _, one := range apps {
		for _, declared := range cluster.Select(one.objects) {
			if err := j.checkLive(one.state, declared); err != nil {
				return err
			}
		}
	}
	return nil
}

func (j *job) checkLive(state *snapshot.Snapshot, declared *cluster.Cluster) error {
	live, _ := state.Cluster(declared.GetNamespace(), declared.GetName())
	if err := state.CheckLists(live); err != nil {
		return j.errorf(nil, "not patched for %s: %v; %s", declared.Title(), err, snapshot.AtomicListsCure)
	}
	if live == nil {
		return nil
	}
	owners, err := merge.OwnersOf(live.Object)
	if managers := owners.Leftovers(declared); len(managers) > 0 {
		j.note(
			nil,
			"the field manager %q also owns parts of %s, so removing them from Git will not remove them; after the first sync run `%s`",
			strings.Join(managers, ", "),
			live.Title(),
			state.ReleaseCommand(live.Object),
		)
	}
	return err
}

// checkUnmask refuses to release edits that a mask may be holding back, unless a person syncs them.
func (j *job) checkUnmask(ctx context.Context, apps renderedApps) error {
	for _, one := range apps {
		if !one.AutoSyncs() {
			continue
		}
		for _, declared := range cluster.Select(one.objects) {
			if doubt := pending(ctx, one.state, declared); doubt != "" {
				return j.errorf(
					argocd.IgnorePath,
					"not patched: its settings hide edits, and it syncs automatically, so removing them can release old edits and "+
						"replace nodes; %s. "+
						"See what is pending with `vks-cmp plan`, then pass --unmask",
					doubt,
				)
			}
		}
	}
	return nil
}

// pending says why a sync of the Cluster may change it, or is "".
func pending(ctx context.Context, state *snapshot.Snapshot, declared *cluster.Cluster) string {
	synced, err := predict.Predictor{Snapshot: state}.Predict(ctx, delivery.Declared{Object: declared.Object})
	if err != nil {
		return err.Error()
	} else if synced.Live() == nil {
		return "no snapshot shows the live " + declared.Title()
	}
	for _, change := range synced.Changes() {
		return fmt.Sprintf("a sync would change %s of %s", change.Path, declared.Title())
	}
	for _, unsure := range synced.Unsure() {
		return fmt.Sprintf("%s of %s is in doubt: %s", unsure.Path, declared.Title(), unsure.Cause)
	}
	return ""
}
