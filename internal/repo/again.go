package repo

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/vks-cmp/vks-cmp/internal/argocd"
	"github.com/vks-cmp/vks-cmp/internal/argocd/appset"
	"github.com/vks-cmp/vks-cmp/internal/argocd/delivery"
	"github.com/vks-cmp/vks-cmp/internal/base/filetree"
	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
)

// recipe makes something again, from edited files. The editors verify each edit with these.
type recipe[T any] = func(context.Context, delivery.Edits) (T, error)

var errOtherApplications = errors.New("the edit changes an Application in more than its source's options")

// expandAgain is the recipe of a node's Applications. holder is the delivery in which the node is written.
func expandAgain(node *Node, holder delivery.Delivery, reads []filetree.Path, instances []appset.Instance) recipe[[]appset.Instance] {
	return memoize(reads, instances, func(ctx context.Context, edits delivery.Edits) ([]appset.Instance, error) {
		objects, err := holder.Render(ctx, edits)
		at := slices.IndexFunc(objects, func(o *manifest.Object) bool { return o.Identity() == node.Written.Identity() })
		if at < 0 {
			return nil, cmp.Or(err, errOtherApplications)
		}
		edited, err := appset.Expand(ctx, objects[at], newGeneratorInput(node.repo, edits), node.repo.Version)
		if len(edited.Instances) != len(instances) {
			return nil, cmp.Or(err, errOtherApplications)
		}
		return edited.Instances, nil
	})
}

// instanceAgain is the recipe of one of those Applications.
func instanceAgain(expand recipe[[]appset.Instance], before appset.Instance, index int) recipe[argocd.Application] {
	return func(ctx context.Context, edits delivery.Edits) (argocd.Application, error) {
		instances, err := expand(ctx, edits)
		if err != nil {
			return argocd.Application{}, err
		}
		after := instances[index].Application
		if !manifest.Equal(before.WithoutOptions().Content(), after.WithoutOptions().Content()) {
			return after, errOtherApplications
		}
		return after, nil
	}
}

// renderAgain is the recipe of one source's objects. reads are the source's own files.
func renderAgain(one waiting, index int, reads []filetree.Path, unedited []*manifest.Object) recipe[[]*manifest.Object] {
	known := map[string][]*manifest.Object{}
	var turn sync.Mutex
	return func(ctx context.Context, edits delivery.Edits) ([]*manifest.Object, error) {
		turn.Lock()
		defer turn.Unlock()
		app, err := one.edited(ctx, edits)
		if err != nil {
			return nil, err
		}
		editedFiles := stateOf(reads, edits)
		if editedFiles == "" && manifest.Equal(app.Content(), one.node.Content()) {
			return unedited, nil
		}
		key := manifest.Compact(app.Content()) + editedFiles
		if _, isKnown := known[key]; !isKnown {
			again, err := one.node.repo.Render(ctx, app, edits)
			if err != nil || again[index].Rendering == nil {
				return nil, cmp.Or(err, errOtherApplications)
			}
			known[key] = again[index].Objects
		}
		return known[key], nil
	}
}

// memoize runs a recipe once for each state of the files that it reads.
func memoize[T any](reads []filetree.Path, unedited T, compute recipe[T]) recipe[T] {
	known := map[string]T{"": unedited}
	var turn sync.Mutex
	return func(ctx context.Context, edits delivery.Edits) (T, error) {
		turn.Lock()
		defer turn.Unlock()
		key := stateOf(reads, edits)
		if result, isKnown := known[key]; isKnown {
			return result, nil
		}
		result, err := compute(ctx, edits)
		// Each result may be hundreds of Applications, and a search tries many states once.
		const mostStates = 4
		if len(known) > mostStates {
			known = map[string]T{"": unedited}
		}
		if err == nil {
			known[key] = result
		}
		return result, err
	}
}

// stateOf is "" where none of the files is edited.
func stateOf(files []filetree.Path, edits delivery.Edits) (key string) {
	if len(edits) == 0 {
		return ""
	}
	for _, file := range files {
		if data, isEdited := edits[file.Key()]; isEdited {
			key += fmt.Sprintf("%s %x ", file.Name(), sha256.Sum256(data))
		}
	}
	return key
}
