package repo

import (
	"context"
	"sync"

	"github.com/vks-cmp/vks-cmp/internal/argocd"
	"github.com/vks-cmp/vks-cmp/internal/argocd/approval"
	"github.com/vks-cmp/vks-cmp/internal/argocd/delivery"
	"github.com/vks-cmp/vks-cmp/internal/argocd/render"
	"github.com/vks-cmp/vks-cmp/internal/base/filetree"
)

// sealOf is for a source that has been rendered with the seal. declared is the source as its Application has it.
func (r *Repo) sealOf(ctx context.Context, app argocd.Application, declared render.Source, rendered *Rendered) *delivery.Seal {
	source, objects := *rendered.sealed, rendered.Objects
	seal := &delivery.Seal{Now: sync.OnceValue(func() []approval.Verdict { return source.Check(objects) })}
	seal.FollowsWorkTree = rendered.from.root.Is(r.root)
	switch {
	case seal.FollowsWorkTree:
		seal.InWorkTree = seal.Now
	case rendered.from.isCheckout:
		seal.InWorkTree = func() []approval.Verdict { return nil }
	default:
		// The next tag will hold today's files, so an edit behind a pin needs its seal now.
		ahead := Rendered{Source: declared, Dir: r.root.Join(declared.Path()), inputs: &filetree.Inputs{}}
		ahead.from = location{root: r.root, commit: r.commit}
		seal.InWorkTree = sync.OnceValue(func() []approval.Verdict {
			// What does not render is judged when the Application moves to it.
			if r.renderSource(ctx, app, nil, &ahead) != nil || ahead.sealed == nil {
				return nil
			}
			return ahead.sealed.Check(ahead.Objects)
		})
	}
	return seal
}
