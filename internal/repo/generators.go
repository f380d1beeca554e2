package repo

import (
	"context"
	"path"
	"path/filepath"
	"slices"

	"github.com/vks-cmp/vks-cmp/internal/argocd/appset"
	"github.com/vks-cmp/vks-cmp/internal/argocd/delivery"
	"github.com/vks-cmp/vks-cmp/internal/argocd/render"
	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
)

// generatorInput is a Repo as one ApplicationSet's generators read it.
type generatorInput struct {
	ctx   context.Context
	repo  *Repo
	edits delivery.Edits
	// loaded are the files that were read, and doubts tell of revisions for which the work tree stood in.
	loaded []string
	doubts []error
}

func (g *generatorInput) At(url, revision string) (appset.Files, bool) {
	if !g.repo.holds(url, nil) {
		return nil, false
	}
	from := g.repo.locateRevision(g.ctx, revision)
	if from.doubt != nil {
		g.doubts = append(g.doubts, from.doubt)
	}
	return generatorFiles{g, from.Repo}, true
}

type generatorFiles struct {
	input *generatorInput
	from  *Repo
}

func (f generatorFiles) List() (dirs, files []string, err error) {
	listing, err := f.from.listing()
	return listing.Dirs, listing.All, err
}

func (f generatorFiles) Load(name string) (*manifest.File, error) {
	file := filepath.Join(f.from.Root, filepath.FromSlash(name))
	target, err := render.Confine(f.from.Root, file)
	if err != nil {
		return nil, err
	}
	f.input.loaded = append(f.input.loaded, file)
	if edited, isEdited := f.input.edits[target]; isEdited {
		return manifest.Parse(file, edited)
	}
	return manifest.Load(file)
}

// list gives what a commit of the Repo would hold, from its root and with slashes. Git has no empty directories.
func (r *Repo) list() (committed Listing, err error) {
	if r.Root == "" {
		return committed, nil
	}
	found, err := Walk(r.Root)
	realRoot, isListed := RealPath(r.Root), map[string]bool{".": true}
	for _, name := range found.All {
		relative, _ := filepath.Rel(r.Root, name)
		if filepath.Base(name) == ".git" || r.ignored().holds(filepath.Join(realRoot, relative)) {
			continue
		}
		relative = filepath.ToSlash(relative)
		committed.All = append(committed.All, relative)
		for dir := path.Dir(relative); !isListed[dir]; dir = path.Dir(dir) {
			isListed[dir] = true
			committed.Dirs = append(committed.Dirs, dir)
		}
	}
	slices.Sort(committed.Dirs)
	return committed, err
}
