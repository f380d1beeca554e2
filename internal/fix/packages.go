package fix

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/vks-cmp/vks-cmp/internal/argocd"
	"github.com/vks-cmp/vks-cmp/internal/delivery"
	"github.com/vks-cmp/vks-cmp/internal/manifest"
	"github.com/vks-cmp/vks-cmp/internal/workspace"
)

// packaged is a chart or kustomization, and what it should render.
type packaged struct {
	collection workspace.Collection
	index      int
	delivery.Delivery
	want []*manifest.Object
}

// remaining renders with edits, and lists what is not yet as wanted.
func (p packaged) remaining(ctx context.Context, edits map[string][]byte) ([]need, error) {
	have := p.Written
	if slices.ContainsFunc(p.Inputs, func(input string) bool { return edits[workspace.RealPath(input)] != nil }) {
		var err error
		if have, err = p.collection.Rerender(ctx, p.index, edits); err != nil {
			return nil, err
		}
	}
	return differences(have, p.want), nil
}

// within reports whether each of needs is one of allowed, with the field still at its first value.
func within(needs, allowed []need) bool {
	values := map[string]manifest.Value{}
	for _, n := range allowed {
		values[n.key()] = n.Old
	}
	return !slices.ContainsFunc(needs, func(n need) bool {
		value, known := values[n.key()]
		return !known || !manifest.Equal(value, n.Old)
	})
}

// fixPackage tries every place where the text may stand, and keeps what a rendering shows to be right.
func (f *fixer) fixPackage(ctx context.Context, p packaged) error {
	needs, err := p.remaining(ctx, f.edits())
	if err != nil || len(needs) == 0 {
		return err
	}
	candidates := f.candidates(p.Inputs, needs)
	try := func(chosen []candidate) (map[string][]byte, []need, bool) {
		files, err := f.build(chosen)
		edits := f.edits()
		for name, data := range files {
			edits[workspace.RealPath(name)] = data
		}
		var left []need
		if err == nil {
			left, err = p.remaining(ctx, edits)
		}
		return files, left, err == nil && within(left, needs)
	}
	// All at once is one rendering, and nearly always right.
	chosen := slices.DeleteFunc(slices.Clone(candidates), func(c candidate) bool { return c.fallback })
	files, left, ok := try(chosen)
	if !ok || len(left) > 0 {
		files, left, chosen = nil, needs, nil
		for _, next := range slices.Backward(candidates) {
			if len(left) == 0 || ctx.Err() != nil {
				break
			}
			if trial, fewer, ok := try(append(slices.Clone(chosen), next)); ok && len(fewer) < len(left) {
				files, left, chosen = trial, fewer, append(chosen, next)
			}
		}
	}
	if err := f.giveUp(p.Source, left); err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(files)) {
		widens := slices.ContainsFunc(chosen, func(c candidate) bool { return c.file == name && c.widens })
		if err := f.store(name, files[name], widens); err != nil {
			return err
		}
	}
	return nil
}

// protectOthers takes back a widened selector that another chart or overlay of the
// repository shares, where it would give that one's nodes another image.
func (f *fixer) protectOthers(ctx context.Context, request Request, named workspace.Collection) error {
	roots := map[string]bool{}
	for path, widened := range f.widened {
		if root := argocd.GitRoot(f.files[path].Name); widened && root != "" && f.files[path].Name != manifest.Stdin {
			roots[root] = true
		}
	}
	others, err := workspace.Collect(ctx, workspace.Query{Paths: slices.Sorted(maps.Keys(roots)), Stdin: request.Stdin})
	if err != nil {
		return err
	}
	for settled := false; !settled; {
		settled = true
		for _, collection := range []workspace.Collection{named, others} {
			for i, d := range collection.Deliveries {
				settled = f.protect(ctx, packaged{collection: collection, index: i, Delivery: d}) && settled
			}
		}
	}
	return nil
}

// protect reports whether the edits are safe for the package. If not, it drops those of its files.
func (f *fixer) protect(ctx context.Context, p packaged) bool {
	shared := slices.DeleteFunc(slices.Clone(p.Inputs), func(input string) bool { return !f.widened[workspace.RealPath(input)] })
	if len(shared) == 0 {
		return true
	}
	p.want = p.Written
	if want, err := f.normalized(p.Delivery); err == nil {
		p.want = want.Objects
	}
	left, err := p.remaining(ctx, f.edits())
	left = slices.DeleteFunc(left, func(n need) bool { return !n.isSelector() && len(n.Path) > 0 && n.Path[0].Field == "metadata" })
	if err == nil && within(left, differences(p.Written, p.want)) {
		return true
	}
	for _, input := range shared {
		path := workspace.RealPath(input)
		f.Faults = append(f.Faults, fmt.Errorf("%s: not edited: %s reads it too, and there the widened selector could choose another image; give each its own selector", f.files[path].Name, p.Source))
		f.files[path].New, f.widened[path] = f.files[path].Old, false
	}
	return false
}
