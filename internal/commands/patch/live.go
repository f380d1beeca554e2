package patch

import (
	"context"
	"errors"
	"fmt"

	"github.com/vks-cmp/vks-cmp/internal/argocd"
	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/repo/sourceedit"
)

// Change is the patch of a live Application. Before has its resourceVersion.
type Change struct {
	sourceedit.File
	Before, After *manifest.Object
	Notes         []string
}

// Live patches one of the live Applications, which have no file. Its source is looked for
// in the repository that the user named, or else in the one around the working directory.
func (p *Patcher) Live(ctx context.Context, live *manifest.Object, all []*manifest.Object) (change Change, err error) {
	// Only a repository that the user named is taken for the sources' without a look at its remotes.
	if repo := p.repos.Of("."); p.options.Repo == "" && len(p.options.Clusters) == 0 && !argocd.OptsOut(live) {
		if repo.Root == "" {
			return change, errors.New("run this in a clone of the Applications' repository, or name one with --repo")
		} else if repo.IsForeign(ctx, argocd.Application{Object: live}) {
			return change, fmt.Errorf("%s: its source is not this repository; name a clone of it with --repo", live.Title())
		}
	}
	change.Name, change.Before = live.QualifiedName(), argocd.AsWritten(live)
	if change.Old, err = manifest.Encode([]*manifest.Object{change.Before}); err != nil {
		return change, err
	}
	result, err := p.File(ctx, change.Name, change.Old)
	change.New, change.Notes = result.Data, result.Notes
	if err != nil || !change.Changed() {
		return change, err
	}
	if owner := argocd.RevertedBy(live, all); owner != "" {
		return change, fmt.Errorf("%s: not patched: %s would revert it; patch that one's file in Git", live.Title(), owner)
	}
	file, err := manifest.Parse(change.Name, change.New)
	if err != nil {
		return change, err
	}
	change.Before.SetResourceVersion(live.GetResourceVersion())
	change.After = manifest.New(file.Documents[0].Value, change.Name)
	return change, nil
}
