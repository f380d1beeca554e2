package full

import (
	"context"
	"fmt"
	"slices"

	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/commands/patch"
	"github.com/vks-cmp/vks-cmp/internal/predict/kubeclient"
)

type livePatch struct {
	*connection
	patcher      *patch.Patcher
	apply, check bool
}

func (a *app) patchLive(ctx context.Context, request livePatch, names []string) error {
	client, err := request.connect(ctx)
	if err != nil {
		return err
	}
	namespace := request.namespaceOf(client)
	apps, err := client.Applications(ctx, namespace)
	if err != nil {
		return err
	}
	for _, name := range names {
		if !slices.ContainsFunc(apps, func(o *manifest.Object) bool { return o.GetName() == name }) {
			a.Fail(fmt.Errorf("there is no Application %s; give Argo CD's namespace with -n", manifest.JoinName(namespace, name)))
		}
	}
	if len(apps)+len(names) == 0 {
		return fmt.Errorf("there is no Application in namespace %q; give Argo CD's namespace with -n, or -A", namespace)
	}
	for _, live := range apps {
		if len(names) > 0 && !slices.Contains(names, live.GetName()) {
			continue
		}
		if err := a.patchOne(ctx, request, client, live, apps); err != nil {
			a.Fail(err)
		}
	}
	return nil
}

func (a *app) patchOne(ctx context.Context, request livePatch, client *kubeclient.Client, live *manifest.Object, apps []*manifest.Object) error {
	change, err := request.patcher.Live(ctx, live, apps)
	a.Notes(change.Notes)
	if err != nil || !change.Changed() {
		return err
	}
	a.Print(change.Diff(a.redact))
	if request.check {
		a.Found()
	}
	if !request.apply {
		a.Note("%s is not changed; --apply sends this", live.Title())
		return nil
	}
	if _, err := client.Update(ctx, change.Before, change.After, false); err != nil {
		return fmt.Errorf("%s: %w", live.Title(), err)
	}
	a.Note("patched %s", live.Title())
	return nil
}
