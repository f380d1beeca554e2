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
	var targets []*target
	var likeliest []candidate
	seen := map[string]bool{}
	for _, d := range deliveries {
		if standsInFiles(d) {
			continue
		}
		t := &target{Delivery: d, want: e.Want(d)}
		changes := differences(t.Written, t.want)
		if len(changes) == 0 {
			continue
		}
		targets = append(targets, t)
		best, _ := e.candidates(t.Reads, nil, changes)
		for _, c := range best {
			if !seen[c.file+c.what] {
				seen[c.file+c.what] = true
				likeliest = append(likeliest, c)
			}
		}
	}
	if len(targets) < 2 {
		return
	}
	contents, err := e.build(map[string][]byte{}, likeliest)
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
