package sourceedit

import (
	"context"
	"slices"

	"github.com/vks-cmp/vks-cmp/internal/argocd/delivery"
	"github.com/vks-cmp/vks-cmp/internal/base/parallel"
)

// EditTogether makes the likeliest edits for all of the deliveries at once, and keeps them only if each
// then renders what is wanted. That takes one rendering of each, side by side, and leaves Edit nothing to search for.
func (e *Editor) EditTogether(ctx context.Context, deliveries []delivery.Delivery) {
	var rendered, plain []*target
	for _, d := range deliveries {
		t := &target{Delivery: d, want: e.Want(d)}
		switch {
		case len(differences(t.Written, t.want)) == 0:
		case d.StandsInFiles():
			plain = append(plain, t)
		default:
			rendered = append(rendered, t)
		}
	}
	e.replaceTogether(ctx, plain)
	e.searchTogether(ctx, rendered)
}

// searchTogether is EditTogether for sources that are rendered.
func (e *Editor) searchTogether(ctx context.Context, targets []*target) {
	if len(targets) < 2 {
		return
	}
	var likeliest []candidate
	seen := map[string]bool{}
	for _, t := range targets {
		best, _ := e.candidates(t.Reads, nil, differences(t.Written, t.want))
		for _, c := range best {
			if !seen[c.file+c.what] {
				seen[c.file+c.what] = true
				likeliest = append(likeliest, c)
			}
		}
	}
	contents, err := e.build(contentByName{}, likeliest)
	if err != nil {
		return
	}
	edits := e.with(contents)
	met := parallel.Map(targets, func(t *target) bool {
		left, err := t.remaining(ctx, edits)
		return err == nil && len(left) == 0
	})
	if !slices.Contains(met, false) && e.verifyOtherSources(ctx, contents) == nil {
		// Edit meets the same error again, and reports it.
		_ = e.store(contents)
	}
}
