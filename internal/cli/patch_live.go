package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/vks-cmp/vks-cmp/generators"
	"github.com/vks-cmp/vks-cmp/internal/argocd"
	"github.com/vks-cmp/vks-cmp/internal/cluster"
	"github.com/vks-cmp/vks-cmp/internal/delivery"
	"github.com/vks-cmp/vks-cmp/internal/manifest"
	"github.com/vks-cmp/vks-cmp/internal/supervisor"
	"github.com/vks-cmp/vks-cmp/internal/workspace"
)

type livePatch struct {
	*connection
	options      generators.Options
	apply, check bool
}

func (a *app) patchLive(ctx context.Context, request livePatch, names []string) error {
	// Only a repository that the user named is taken for the sources' without a look at its remotes.
	guessed := &workspace.Repo{Root: argocd.GitRoot(".")}
	trusted := request.options.Repo != "" || len(request.options.Clusters) > 0
	if request.options.Repo = cmp.Or(request.options.Repo, guessed.Root); request.options.Repo == "" && !trusted {
		return fmt.Errorf("run this in a clone of the Applications' repository, or name one with --repo")
	}
	patcher, err := generators.New(ctx, request.options)
	if err != nil {
		return err
	}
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
			a.fail(fmt.Errorf("there is no Application %s; give Argo CD's namespace with -n", manifest.JoinName(namespace, name)))
		}
	}
	if len(apps)+len(names) == 0 {
		return fmt.Errorf("there is no Application in namespace %q; give Argo CD's namespace with -n, or -A", namespace)
	}
	for _, live := range apps {
		switch {
		case len(names) > 0 && !slices.Contains(names, live.GetName()):
		case !trusted && guessed.IsForeign(ctx, argocd.Application{Object: live}) && !workspace.OptsOut(live):
			a.fail(fmt.Errorf("%s: its source is not this repository; name a clone of it with --repo", live.Title()))
		default:
			if err := a.patchOne(ctx, request, client, patcher, live, revertedBy(live, apps)); err != nil {
				a.fail(err)
			}
		}
	}
	return nil
}

func (a *app) patchOne(ctx context.Context, request livePatch, client *supervisor.Client, patcher *generators.Patcher, live *manifest.Object, owner string) error {
	written := live.Copy()
	cluster.Strip(written, cluster.Server)
	written.Remove(manifest.At("operation"))
	before, err := manifest.Encode([]*manifest.Object{written})
	if err != nil {
		return err
	}
	result, err := patcher.File(ctx, live.Name(), before)
	edit := workspace.Edited{Name: live.Name(), Old: before, New: result.Data}
	if a.notes(result.Notes); err != nil || !edit.Changed() {
		return err
	}
	if owner != "" {
		return fmt.Errorf("%s: not patched: %s would revert it; patch that one's file in Git", live.Title(), owner)
	}
	file, err := manifest.Parse(edit.Name, edit.New)
	if err != nil {
		return err
	}
	a.print(edit.Diff())
	if request.check {
		a.found()
	}
	if !request.apply {
		a.note("%s is not changed; --apply sends this", live.Title())
		return nil
	}
	written.SetResourceVersion(live.GetResourceVersion())
	if _, err := client.Update(ctx, written, manifest.New(file.Documents[0].Value, edit.Name), false); err != nil {
		return fmt.Errorf("%s: %w", live.Title(), err)
	}
	a.note("patched %s", live.Title())
	return nil
}

// revertedBy names the ApplicationSet or parent Application that manages an Application, or is "".
func revertedBy(live *manifest.Object, apps []*manifest.Object) string {
	for _, owner := range live.GetOwnerReferences() {
		if owner.Kind == "ApplicationSet" {
			return "its ApplicationSet " + owner.Name
		}
	}
	// Helm sets app.kubernetes.io/instance too, so that label counts only if it names an Application.
	parent := delivery.TrackedBy(live)
	certain := slices.ContainsFunc(delivery.TrackingPaths[:2], live.Has)
	if parent != "" && (certain || slices.ContainsFunc(apps, func(o *manifest.Object) bool { return o.GetName() == parent })) {
		return "its parent Application " + parent
	}
	return ""
}
