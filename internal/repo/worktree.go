package repo

import (
	"cmp"
	"context"
	"path/filepath"

	"github.com/vks-cmp/vks-cmp/internal/argocd"
	"github.com/vks-cmp/vks-cmp/internal/argocd/appset"
	"github.com/vks-cmp/vks-cmp/internal/argocd/delivery"
	"github.com/vks-cmp/vks-cmp/internal/argocd/render"
	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/base/parallel"
)

// RenderedApplication is an Application, written or generated, with its sources.
type RenderedApplication struct {
	appset.Instance
	Sources []Rendered
	// Err says why a source that may hold Clusters does not render, or which of its objects are malformed.
	Err error
}

// RenderApplications renders an Application, or each Application of an ApplicationSet, side by side.
func (r *Repo) RenderApplications(ctx context.Context, owner *manifest.Object) ([]RenderedApplication, error) {
	instances, err := appset.Instances(owner, &workTree{Repo: r})
	return parallel.Map(instances, func(instance appset.Instance) RenderedApplication {
		sources, err := r.Render(ctx, instance.Application, nil)
		if err != nil && !r.MayHoldClusters(instance.Application) {
			err = nil
		}
		for _, source := range sources {
			err = cmp.Or(err, source.Malformed)
		}
		return RenderedApplication{instance, sources, err}
	}), err
}

// workTree is a Repo as one ApplicationSet's generators read it.
type workTree struct {
	*Repo
	edits  delivery.Edits
	loaded []string
}

func (t *workTree) List() (dirs, files []string, err error) {
	if t.dirs == nil && t.Root != "" {
		tree, err := Walk(t.Root)
		if err != nil {
			return nil, nil, err
		}
		t.dirs, t.files = t.fromRoot(tree.Dirs), t.fromRoot(tree.All)
	}
	return t.dirs, t.files, nil
}

func (t *workTree) fromRoot(paths []string) []string {
	for i, path := range paths {
		relative, _ := filepath.Rel(t.Root, path)
		paths[i] = filepath.ToSlash(relative)
	}
	return paths
}

func (t *workTree) Load(name string) (*manifest.File, error) {
	path := filepath.Join(t.Root, filepath.FromSlash(name))
	target, err := render.Confine(t.Root, path)
	if err != nil {
		return nil, err
	}
	t.loaded = append(t.loaded, path)
	if edited, isEdited := t.edits[target]; isEdited {
		return manifest.Parse(path, edited)
	}
	return manifest.Load(path)
}

func (t *workTree) Holds(url string) bool {
	return t.holds(context.Background(), url, argocd.Application{})
}
