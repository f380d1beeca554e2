package repair

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/predict/kubeclient"
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
)

// Send dry-runs the patch, saves the live Cluster below backups, and applies. It tells note of each step.
func (p *Patch) Send(
	ctx context.Context,
	client *kubeclient.Client,
	live *cluster.Cluster,
	backups string,
	note func(string, ...any),
) error {
	note("repairing %s on %s", live.Title(), client.Host)
	stored, err := client.JSONPatch(ctx, live.Object, p.Operations, true)
	if err != nil {
		return fmt.Errorf("%s is not changed: the dry run failed: %w", live.Title(), err)
	}
	if err := p.Verify(stored); err != nil {
		return err
	}
	saved, err := backUp(live.Object, backups)
	if err != nil {
		return fmt.Errorf("%s is not changed: it cannot be saved first (%w); give --backup-dir", live.Title(), err)
	}
	note("saved the previous Cluster, secrets included, to %s", saved)
	if stored, err = client.JSONPatch(ctx, live.Object, p.Operations, false); err != nil {
		return err
	}
	note("repaired %s (resourceVersion %s to %s)", live.Title(), live.GetResourceVersion(), stored.GetResourceVersion())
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
	file, err := os.CreateTemp(
		dir,
		fmt.Sprintf("%s-%s-%s-*.backup", live.GetNamespace(), live.GetName(), time.Now().UTC().Format("20060102T150405")),
	)
	if err != nil {
		return "", err
	}
	_, err = file.Write(data)
	return file.Name(), errors.Join(err, file.Sync(), file.Close())
}
