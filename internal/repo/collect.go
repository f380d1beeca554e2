package repo

import (
	"context"
	"path/filepath"
	"slices"

	"github.com/vks-cmp/vks-cmp/internal/argocd/delivery"
	"github.com/vks-cmp/vks-cmp/internal/argocd/render"
	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/base/parallel"
	"github.com/vks-cmp/vks-cmp/internal/vks/addon"
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
)

// relevant are the words without which a file holds nothing that vks-cmp reads.
var relevant = []string{
	cluster.APIGroup,
	"argoproj.io/",
	"TanzuKubernetesCluster",
	"argocd-cm",
	addon.APIGroup,
	"tanzu.vmware.com/v1",
}

// collector gathers all that a query's paths hold, and then settles which of it Argo CD runs.
type collector struct {
	ctx context.Context
	Query
	reader
	tree   Tree
	shared *workspace
	repos  *Repos
	// loose are files and packages that count only if no Application or overlay renders them.
	loose []*candidate
	// delivered is the part of tree.covered that an Application renders.
	delivered pathSet
	// nodes are all that were met, also those that turn out not to be alive.
	nodes          []*Node
	nodesByContent map[string]*Node
	waiting        []waiting
	asksForV1Beta2 map[string]bool
}

func newCollector(ctx context.Context, query Query, shared *workspace) *collector {
	return &collector{
		ctx:    ctx,
		Query:  query,
		reader: reader{query.Stdin, relevant, map[string]bool{}},
		tree:   Tree{read: pathSet{}, covered: pathSet{}, pinned: pathSet{}},
		shared: shared,
		repos: &Repos{
			Root:     query.Repo,
			Settings: query.Settings,
			Store:    &manifest.Store{},
			Scope:    query.Scope,
			shared:   shared,
		},
		delivered:      pathSet{},
		nodesByContent: map[string]*Node{},
		asksForV1Beta2: map[string]bool{},
	}
}

type candidate struct {
	delivery.Delivery
	named bool
	fault error
	// rendering is a package's.
	rendering *render.Rendering
}

func (c *collector) gather() {
	for _, path := range c.Paths {
		if IsDir(path) {
			c.addDirectory(path)
		} else {
			c.addFiles([]string{path}, "")
		}
	}
	c.renderWaiting()
}

func (c *collector) isCovered(path string) bool { return c.tree.covered[c.shared.key(path)] }

// addDirectory takes what may render others first, so that those are not rendered by themselves too.
func (c *collector) addDirectory(dir string) {
	listing, err := c.walk(dir)
	if err != nil {
		c.tree.Gaps = append(c.tree.Gaps, Gap{Kind: Broken, Cause: err, Source: dir, Key: dir, Matters: true})
	}
	boundary := boundaryOf(dir)
	addFiles := func(paths []string) {
		c.addFiles(slices.DeleteFunc(paths, func(path string) bool { return c.Skip != nil && c.Skip(dir, path) }), boundary)
		c.renderWaiting()
	}
	addFiles(listing.Files)
	if render.IsPackage(dir) {
		c.addPackages([]string{dir}, true)
	}
	isBase := map[string]bool{}
	for _, path := range listing.Packages {
		for _, base := range render.Bases(c.repos.Store, path) {
			isBase[base] = true
		}
	}
	for _, takesBases := range []bool{false, true} {
		isPassedOver := func(path string) bool { return isBase[path] != takesBases || c.isCovered(path) }
		paths := slices.DeleteFunc(slices.Clone(listing.Packages), isPassedOver)
		shown := parallel.Map(paths, contentKindOf)
		for _, wanted := range []contentKind{makesApplications, holdsClusters} {
			var batch []string
			for i, path := range paths {
				if shown[i] == wanted && !c.isCovered(path) {
					batch = append(batch, path)
				}
			}
			c.addPackages(batch, false)
		}
	}
	// A file below a kustomization that does not list it may still be an Application's.
	addFiles(slices.DeleteFunc(listing.Packaged, func(path string) bool {
		return c.isCovered(path) || ChartOf(path) != "" || render.IsPackage(filepath.Dir(path))
	}))
}

// addFiles reads and parses side by side, and adds in order.
func (c *collector) addFiles(paths []string, boundary string) {
	realPaths := parallel.Map(paths, RealPath)
	var unseen []string
	for i, path := range paths {
		if c.isFirst(realPaths[i]) {
			unseen = append(unseen, path)
		}
	}
	inputs := parallel.Map(unseen, func(path string) *Input {
		input, wanted := c.load(path, boundary)
		if !wanted || c.ctx.Err() != nil {
			return nil
		}
		if input.Err == nil {
			// The store keeps the result, and addInput meets any error again.
			_, _ = c.repos.Store.Parse(input.Content)
		}
		return &input
	})
	for _, input := range inputs {
		if input != nil && c.ctx.Err() == nil {
			c.addInput(*input)
		}
	}
}

func (c *collector) addInput(input Input) {
	c.tree.read.add(c.shared.key(input.Name))
	one := &candidate{
		Delivery: delivery.Delivery{Source: input.Name, Reads: []string{input.Name}},
		named:    input.Named,
		fault:    input.Err,
	}
	one.Render = func(_ context.Context, edits delivery.Edits) ([]*manifest.Object, error) {
		if edited, isEdited := edits[RealPath(input.Name)]; isEdited {
			return parseObjects(nil, manifest.NewContent(input.Name, edited))
		}
		return parseObjects(c.repos.Store, input.Content)
	}
	if input.Err == nil {
		one.Objects, one.fault = one.Render(c.ctx, nil)
	}
	if input.Err == nil && input.Named {
		c.tree.Named = append(c.tree.Named, input)
	}
	c.add(one)
}

func parseObjects(store *manifest.Store, content manifest.Content) ([]*manifest.Object, error) {
	file, err := store.Parse(content)
	if err != nil && content.Mentions("ApplicationSet") {
		file, err = content.ParseTemplate()
	}
	if err != nil {
		return nil, err
	}
	return file.Objects()
}

// readsOf lists the files of a rendering, the nearest to its objects last.
func readsOf(rendering *render.Rendering) []string {
	reads := slices.Clone(rendering.Inputs)
	for _, o := range rendering.Objects {
		if o.InFile() {
			reads = append(reads, o.File)
		}
	}
	return slices.Compact(reads)
}

// cover notes what a rendering read, which then is no source of its own.
func (c *collector) cover(rendering *render.Rendering, dir string) {
	for _, input := range rendering.Inputs {
		path := c.shared.key(input)
		c.tree.covered.add(path)
		c.tree.read.add(path)
		if parent := c.shared.key(filepath.Dir(input)); render.IsKustomization(input) && parent != c.shared.key(dir) {
			c.tree.covered.add(parent)
		}
	}
	if rendering.Type != render.Directory {
		c.tree.read.add(c.footprintOf(rendering)...)
	}
	for _, name := range slices.Concat(readsOf(rendering), rendering.Imports) {
		c.tree.read.add(c.shared.key(name))
	}
}

// footprintOf spells a rendering's as paths of the work tree.
func (c *collector) footprintOf(rendering *render.Rendering) (paths []string) {
	for _, path := range rendering.Footprint {
		paths = append(paths, c.shared.keyOfReal(path))
	}
	return paths
}

func (c *collector) add(one *candidate) {
	one.Namespace, one.Written = c.Namespace, one.Objects
	c.loose = append(c.loose, one)
	c.addNodes(one.Delivery, one, nil)
}
