package sourceedit

import (
	"context"
	"maps"
	"math"
	"slices"
	"strings"
	"sync"

	"github.com/vks-cmp/vks-cmp/internal/argocd/delivery"
	"github.com/vks-cmp/vks-cmp/internal/base/filetree"
	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/base/parallel"
)

// readersOf returns the deliveries that read a file.
func (e *Editor) readersOf(name string) []*target {
	if e.readers == nil {
		e.readers = map[string][]*target{}
		for _, d := range e.Neighbours() {
			t := &target{Delivery: d}
			for _, read := range d.Reads {
				path := read.Key()
				e.readers[path] = append(e.readers[path], t)
			}
		}
	}
	return e.readers[filetree.KeyOf(name)]
}

// verifyOtherSources refuses contents that would take any delivery where it is not wanted to go.
func (e *Editor) verifyOtherSources(ctx context.Context, contents contentByName) error {
	return e.verifyAllBut(ctx, contents, nil)
}

// verifyAllBut is verifyOtherSources, and passes over the deliveries that are proved already.
func (e *Editor) verifyAllBut(ctx context.Context, contents contentByName, isProved map[delivery.ID]bool) error {
	return e.verifyAtMost(ctx, contents, isProved, math.MaxInt)
}

// verifySample is verifyOtherSources for a guess, which is verified whole before it is kept.
func (e *Editor) verifySample(ctx context.Context, contents contentByName) error {
	return e.verifyAtMost(ctx, contents, nil, atOnce)
}

// atOnce is how many other sources are rendered before the first harm is looked for.
const atOnce = 8

func (e *Editor) verifyAtMost(ctx context.Context, contents contentByName, isProved map[delivery.ID]bool, most int) error {
	var others []*target
	editedReads := map[*target][]string{}
	for _, name := range slices.Sorted(maps.Keys(contents)) {
		for _, other := range e.readersOf(name) {
			if isProved[other.ID()] {
				continue
			}
			if editedReads[other] == nil {
				others = append(others, other)
			}
			editedReads[other] = append(editedReads[other], name)
			if other.want == nil {
				other.want = e.Want(other.Delivery)
				other.wantedChanges = len(differences(other.Written, other.want))
			}
		}
	}
	// A few that are harmed are reason enough, so those that are to stay as they are go first.
	slices.SortStableFunc(others, func(a, b *target) int { return a.wantedChanges - b.wantedChanges })
	edits := sync.OnceValue(func() delivery.Edits { return e.with(contents) })
	for some := range slices.Chunk(others[:min(len(others), most)], atOnce) {
		harmed := parallel.Map(some, func(other *target) []string { return other.harmedObjects(ctx, editedReads[other], contents, edits) })
		if first := slices.IndexFunc(harmed, func(names []string) bool { return len(names) > 0 }); first >= 0 {
			return sharedValue(editedReads[some[first]][0], slices.Concat(harmed...))
		}
	}
	return nil
}

// TakenAlong names the objects of other deliveries than these that the draft changes too.
func (e *Editor) TakenAlong(ctx context.Context, own []delivery.Delivery) (names []string) {
	edits, isOwn := e.with(nil), map[string]bool{}
	for _, d := range own {
		isOwn[filetree.KeyOf(d.Source)] = true
	}
	for _, path := range slices.Sorted(maps.Keys(edits)) {
		for _, other := range e.readers[path] {
			if source := filetree.KeyOf(other.Source); !isOwn[source] {
				isOwn[source] = true
				edited, err := other.Render(ctx, edits)
				if err == nil && len(edited) == len(other.Written) {
					// An object that stands in one of the own files is shown by its diff.
					isShown := func(change FieldChange) bool { return change.Object.InFile() }
					names = append(names, other.names(slices.DeleteFunc(differences(other.Written, edited), isShown), nil)...)
				}
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func sharedValue(file string, harmed []string) error {
	slices.Sort(harmed)
	const cause = " reads it too, and would change in a way that is not wanted there; give each its own value"
	return &manifest.Error{File: file, Message: strings.Join(slices.Compact(harmed), ", ") + cause}
}
