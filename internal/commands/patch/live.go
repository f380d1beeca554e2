package patch

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"

	"github.com/vks-cmp/vks-cmp/internal/argocd"
	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/predict/kubeclient"
	"github.com/vks-cmp/vks-cmp/internal/repo/sourceedit"
)

// LiveRequest is one run of `vks-cmp patch --live`.
type LiveRequest struct {
	Client *kubeclient.Client
	// Namespace is "" for all, and Names is empty for every Application.
	Namespace string
	Names     []string
	// Apply sends the patches.
	Apply bool
}

// Live patches Applications that have no file. It yields the change of each, and goes on after an error.
func (p *Patcher) Live(ctx context.Context, request LiveRequest) iter.Seq2[Change, error] {
	return func(yield func(Change, error) bool) {
		all, err := request.Client.Applications(ctx, request.Namespace)
		if err == nil && len(all)+len(request.Names) == 0 {
			err = fmt.Errorf("there is no Application in namespace %q; give Argo CD's namespace with -n, or -A", request.Namespace)
		}
		if err != nil {
			yield(Change{}, err)
			return
		}
		for _, name := range request.Names {
			exists := slices.ContainsFunc(all, func(o *manifest.Object) bool { return o.GetName() == name })
			missing := fmt.Errorf(
				"there is no Application %s; give Argo CD's namespace with -n",
				manifest.JoinName(request.Namespace, name),
			)
			if !exists && !yield(Change{}, missing) {
				return
			}
		}
		for _, live := range all {
			isWanted := len(request.Names) == 0 || slices.Contains(request.Names, live.GetName())
			if isWanted && !yield(p.patchLive(ctx, request, live, all)) {
				return
			}
		}
	}
}

func (p *Patcher) patchLive(
	ctx context.Context,
	request LiveRequest,
	live *manifest.Object,
	all []*manifest.Object,
) (Change, error) {
	change, err := p.changeOf(ctx, live, all)
	if err != nil || !change.Changed() || !request.Apply {
		return change, err
	}
	if _, err := request.Client.Update(ctx, change.Before, change.After, false); err != nil {
		return change, fmt.Errorf("%s: %w", live.Title(), err)
	}
	return change, nil
}

// Change is the patch of a live Application. Before has its resourceVersion.
type Change struct {
	sourceedit.File
	Before, After *manifest.Object
	Notes         []string
}

// changeOf computes the patch of one live Application. Its source is looked for
// in the repository that the user named, or else in the one around the working directory.
func (p *Patcher) changeOf(ctx context.Context, live *manifest.Object, all []*manifest.Object) (change Change, err error) {
	// Only a repository that the user named is taken for the sources' without a look at its remotes.
	if repo := p.repos.Of("."); p.options.Repo == "" && len(p.options.Clusters) == 0 && !argocd.OptsOut(live) {
		if !repo.Root().IsInRepository() {
			return change, errors.New("run this in a clone of the Applications' repository, or name one with --repo")
		} else if repo.IsForeign(argocd.Application{Object: live}) {
			return change, fmt.Errorf("%s: its source is not this repository; name a clone of it with --repo", live.Title())
		}
	}
	change.Name, change.Before = live.QualifiedName(), argocd.AsWritten(live)
	data, err := manifest.Encode([]*manifest.Object{change.Before})
	if err != nil {
		return change, err
	}
	change.Old = manifest.NewContent(change.Name, data)
	result, err := p.File(ctx, change.Old)
	change.New, change.Notes = result.Content, result.Notes
	if err != nil || !change.Changed() {
		return change, err
	}
	if owner := argocd.RevertedBy(live, all); owner != "" {
		return change, fmt.Errorf("%s: not patched: %s would revert it; patch that one's file in Git", live.Title(), owner)
	}
	file, err := change.New.Parse()
	if err != nil {
		return change, err
	}
	change.Before.SetResourceVersion(live.GetResourceVersion())
	change.After = manifest.New(file.Documents[0].Value, change.Name)
	return change, nil
}
