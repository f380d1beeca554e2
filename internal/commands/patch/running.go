package patch

import (
	"context"
	"fmt"
	"slices"

	"github.com/vks-cmp/vks-cmp/internal/argocd"
	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/judge/rules"
	"github.com/vks-cmp/vks-cmp/internal/repo"
)

// OnlyLive has a note for each Application and set that needs a patch and that no file gives, by Argo CD's snapshot.
func (p *Patcher) OnlyLive(ctx context.Context) (notes []string, err error) {
	if running, err := p.options.Project.Running(); running == nil {
		return nil, err
	}
	tree, err := repo.CollectProject(ctx, p.options.Scope)
	if err != nil {
		return nil, err
	}
	for _, node := range tree.Nodes {
		rendersSomething := slices.ContainsFunc(node.Subtree(), func(one *repo.Node) bool { return len(one.Deliveries) > 0 })
		if !node.IsOnlyLive || !rendersSomething {
			continue
		}
		patched := node.Written.Copy()
		// The command that is named meets the same error, and explains it.
		if _, err := p.patch(ctx, patched); err == nil && manifest.Equal(patched.Object, node.Written.Object) {
			continue
		}
		note := fmt.Sprintf("%s has no file; run `%s`", node.Label(), rules.LivePatchCommand(node.Written))
		if argocd.IsApplicationSet(node.Written) {
			note += ", and apply what that prints"
		}
		notes = append(notes, note)
	}
	return notes, ctx.Err()
}
