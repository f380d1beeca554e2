package repo

import (
	"maps"
	"path"
	"slices"
	"sync"

	"github.com/vks-cmp/vks-cmp/internal/argocd"
	"github.com/vks-cmp/vks-cmp/internal/argocd/appset"
	"github.com/vks-cmp/vks-cmp/internal/argocd/delivery"
	"github.com/vks-cmp/vks-cmp/internal/base/filetree"
	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
)

// generatorInput is a Repo as one ApplicationSet's generators read it.
type generatorInput struct {
	repo  *Repo
	edits delivery.Edits
	// inputs note the files that were read, which are also in loaded.
	inputs *filetree.Inputs
	loaded []filetree.Path
	// doubts tell of revisions for which the work tree stood in.
	doubts []error
	// follows is set once a generator has read the work tree.
	follows bool
}

func newGeneratorInput(repo *Repo, edits delivery.Edits) *generatorInput {
	return &generatorInput{repo: repo, edits: edits, inputs: &filetree.Inputs{}}
}

func (g *generatorInput) At(url, revision string) (appset.Files, bool) {
	if !g.repo.holds(url) {
		return nil, false
	}
	from := g.repo.locateAt(url, revision, "")
	if from.doubt != nil {
		g.doubts = append(g.doubts, from.doubt)
	}
	if !from.isPinned && !from.isCheckout {
		g.follows = true
	}
	return generatorFiles{g, from.root}, true
}

func (g *generatorInput) Destinations() ([]argocd.Destination, bool) {
	// Whoever collects a tree meets the error.
	running, _ := g.repo.all.Project.Running()
	return running.KnownDestinations()
}

// Parameter prefers Argo CD's own word to a ConfigMap in Git.
func (g *generatorInput) Parameter(key string) string {
	if running, _ := g.repo.all.Project.Running(); running.ConfigMap(argocd.ParametersName) != nil {
		return running.ConfigMap(argocd.ParametersName).Spelling(manifest.At("data", key))
	}
	read := sync.OnceValue(func() []*manifest.Object { return g.repo.all.configMapsIn(g.repo.root, argocd.ParametersName) })
	once, _ := g.repo.clone.parameters.LoadOrStore(g.repo.root, read)
	for _, configMap := range once.(func() []*manifest.Object)() {
		if value := configMap.Spelling(manifest.At("data", key)); value != "" {
			return value
		}
	}
	return ""
}

type generatorFiles struct {
	input *generatorInput
	root  filetree.Path
}

func (f generatorFiles) List() (appset.Listing, error) {
	read := sync.OnceValues(func() (appset.Listing, error) { return listCommitted(f.root) })
	once, _ := f.input.repo.clone.listings.LoadOrStore(f.root, read)
	return once.(func() (appset.Listing, error))()
}

func (f generatorFiles) Load(name string) (*manifest.File, error) {
	file := f.root.Join(name)
	f.input.loaded = append(f.input.loaded, file)
	return file.WithEdits(f.input.edits).WatchedBy(f.input.inputs).Parse(f.input.repo.all.shared.cache.Store)
}

// listCommitted gives what a commit of a tree would hold. Git has no empty directories.
func listCommitted(root filetree.Path) (committed appset.Listing, err error) {
	if !root.IsInRepository() {
		return committed, nil
	}
	committed.Unavailable = map[string]error{}
	dirs, submodules := pathSet{}, pathSet{}
	err = root.Walk(func(entry filetree.Entry) error {
		name := entry.Name()
		submodules[name] = entry.IsSubmodule
		switch {
		case entry.Kind == filetree.Unavailable && !manifestFile.MatchString(name):
			committed.Unavailable[name], dirs[name] = entry.Err(), true
		case entry.Kind == filetree.Dir:
			return nil
		case !submodules.holds(name):
			committed.Files = append(committed.Files, name)
		}
		for dir := path.Dir(name); dir != "." && !dirs[dir]; dir = path.Dir(dir) {
			dirs[dir] = true
		}
		return nil
	})
	committed.Dirs = slices.Sorted(maps.Keys(dirs))
	return committed, err
}
