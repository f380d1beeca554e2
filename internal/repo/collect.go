package repo

import (
	"context"
	"slices"

	"github.com/vks-cmp/vks-cmp/internal/argocd/argoversion"
	"github.com/vks-cmp/vks-cmp/internal/argocd/delivery"
	"github.com/vks-cmp/vks-cmp/internal/argocd/pluginspec"
	"github.com/vks-cmp/vks-cmp/internal/argocd/render"
	"github.com/vks-cmp/vks-cmp/internal/base/filetree"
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
	// seen has the keys of the files and packages that have been read by themselves.
	seen pathSet
	// walked has those of the directories that have been searched.
	walked pathSet
	// behindPin has those of the sources that do not follow the work tree.
	behindPin pathSet
	tree      Tree
	shared    *workspace
	repos     *Repos
	// loose are files and packages that count only if no Application or overlay renders them.
	loose []*candidate
	// delivered is the part of tree.covered that an Application renders.
	delivered pathSet
	// nodes are all that were met, also those that turn out not to be alive.
	nodes          []*Node
	nodesByContent map[string]*Node
	// trunkRoots are those of the default branch that count in a change to another, and oldCopies those that give way to them.
	trunkRoots, oldCopies []*Node
	// running is nil without a snapshot of Argo CD.
	running *running
	// home, if set, is the Repo of every root, wherever that is written.
	home           *Repo
	waiting        []waiting
	capabilityUses map[filetree.Path][][]string
}

func newCollector(ctx context.Context, query Query, shared *workspace) *collector {
	return &collector{
		ctx:       ctx,
		Query:     query,
		seen:      pathSet{},
		behindPin: pathSet{},
		tree:      Tree{read: pathSet{}, covered: pathSet{}, pinned: pathSet{}},
		shared:    shared,
		repos: &Repos{
			Root:     query.Repo,
			Settings: query.Settings,
			Scope:    query.Scope,
			shared:   shared,
		},
		delivered:      pathSet{},
		walked:         pathSet{},
		nodesByContent: map[string]*Node{},
		capabilityUses: map[filetree.Path][][]string{},
	}
}

type candidate struct {
	delivery.Delivery
	named bool
	// isOnlyChanged is set for a file that mentions nothing of ours, and is read because a change touches it.
	isOnlyChanged bool
	fault         error
	// hasValues is set for a package that the user has given values or options.
	hasValues bool
	// rendering is a package's.
	rendering *render.Rendering
	inputs    *filetree.Inputs
}

// gather takes the paths that the user has typed.
func (c *collector) gather() {
	for _, typed := range c.Paths {
		found, err := c.shared.locate(typed, c.Stdin)
		if err != nil {
			c.addInput(Input{Named: true, Err: err, file: found})
		} else {
			c.addPath(found, c.Values)
		}
	}
}

// addPath gives values to the charts and kustomizations there that no Application renders.
func (c *collector) addPath(found filetree.Path, values pluginspec.Values) {
	if found.IsDir() {
		c.addDirectory(found, values)
	} else {
		c.addFiles([]filetree.Path{found}, true)
	}
}

func (c *collector) isFirst(found filetree.Path) bool {
	key := found.Key()
	wasSeen := c.seen[key]
	c.seen[key] = true
	return !wasSeen
}

func (c *collector) isCovered(found filetree.Path) bool { return c.tree.covered[found.Key()] }

// addDirectory takes what may render others first, so that those are not rendered by themselves too.
func (c *collector) addDirectory(dir filetree.Path, values pluginspec.Values) {
	c.walked.addKeys(dir)
	found, err := c.list(dir)
	if err != nil {
		c.tree.Gaps = append(c.tree.Gaps, Gap{Kind: Broken, Cause: err, Path: dir, Key: dir.Key(), Matters: true})
	}
	c.addUnavailable(found.unavailable)
	isSkipped := func(file filetree.Path) bool { return c.Skip != nil && c.Skip(file.From(dir)) }
	c.addFiles(slices.DeleteFunc(found.files, isSkipped), false)
	c.addRunningRoots()
	if render.IsPackage(dir) {
		c.addPackages([]filetree.Path{dir}, values, true)
	}
	isBase := pathSet{}
	basesOf := func(one filetree.Path) []filetree.Path { return render.Bases(c.shared.cache.Store, one) }
	isBase.addNames(slices.Concat(parallel.Map(found.packages, basesOf)...)...)
	for _, takesBases := range []bool{false, true} {
		isPassedOver := func(one filetree.Path) bool { return isBase[one.Name()] != takesBases || c.isCovered(one) }
		packages := slices.DeleteFunc(slices.Clone(found.packages), isPassedOver)
		shown := parallel.Map(packages, contentKindOf)
		for _, wanted := range []contentKind{makesApplications, holdsClusters} {
			var batch []filetree.Path
			for i, one := range packages {
				if shown[i] == wanted && !c.isCovered(one) {
					batch = append(batch, one)
				}
			}
			c.addPackages(batch, values, false)
		}
	}
	// A file below a kustomization that does not list it may still be an Application's.
	c.addFiles(slices.DeleteFunc(found.packaged, func(file filetree.Path) bool {
		return isSkipped(file) || c.isCovered(file) || !ChartOf(file).IsZero() || render.IsPackage(file.Dir())
	}), false)
}

// addUnavailable tells of each submodule or directory that the tree cannot supply. It may hold anything.
func (c *collector) addUnavailable(paths []filetree.Path) {
	for _, missing := range paths {
		watched, inputs := missing.Watched()
		gap := Gap{Kind: Unfetched, Cause: watched.Err(), Path: missing, Key: missing.Key(), Matters: true}
		gap.Fingerprint = inputs.Digest()
		c.tree.read.addNames(missing)
		c.tree.Gaps = append(c.tree.Gaps, gap)
	}
}

// addFiles reads and parses side by side, and adds in order.
func (c *collector) addFiles(files []filetree.Path, areNamed bool) {
	unseen := slices.DeleteFunc(files, func(file filetree.Path) bool { return !c.isFirst(file) })
	inputs := parallel.Map(unseen, func(file filetree.Path) *Input {
		input := load(file, areNamed)
		input.isOnlyChanged = !input.isWanted(relevant)
		isPassedOver := input.isOnlyChanged && !c.changed[file.Name()]
		isSkipped := !areNamed && c.Version.Has(argoversion.SkipMarker) && input.Mentions("+argocd:skip-file-rendering")
		if isPassedOver || isSkipped || c.ctx.Err() != nil {
			return nil
		}
		if input.Err == nil {
			// The store keeps the result, and addInput meets any error again.
			_, _ = c.shared.cache.Store.Parse(file.Name(), input.Content)
		}
		return &input
	})
	for _, input := range inputs {
		if input != nil && c.ctx.Err() == nil {
			c.addInput(*input)
		}
	}
	c.renderWaiting()
}

func (c *collector) addInput(input Input) {
	file := input.file
	one := &candidate{
		Delivery: delivery.Delivery{Source: file.InWorkTree(), Path: file, Reads: []filetree.Path{file}},
		named:    input.Named,
		fault:    input.Err,
	}
	one.Render = func(_ context.Context, edits delivery.Edits) ([]*manifest.Object, error) {
		if edited, isEdited := edits[file.Key()]; isEdited {
			return parseObjects(nil, "", manifest.NewContent(input.Name, edited))
		}
		return parseObjects(c.shared.cache.Store, file.Name(), input.Content)
	}
	if input.Err == nil {
		one.Objects, one.fault = one.Render(c.ctx, nil)
	}
	one.isOnlyChanged = input.isOnlyChanged
	if input.Err == nil && input.Named {
		c.tree.Named = append(c.tree.Named, input)
	}
	c.add(one)
}

func parseObjects(store *manifest.Store, key string, content manifest.Content) ([]*manifest.Object, error) {
	file, err := store.Parse(key, content)
	if err != nil && content.Mentions("ApplicationSet") {
		file, err = content.ParseTemplate()
	}
	if err != nil {
		return nil, err
	}
	return file.Objects()
}

// cover notes what a chart or a kustomization has read, which then is no source of its own.
func (c *collector) cover(rendering *render.Rendering, dir filetree.Path, inputs *filetree.Inputs) {
	if rendering.Type == render.Directory {
		return
	}
	for _, file := range inputs.Files() {
		if file.Base() == "Chart.yaml" && file.Dir().Key() != dir.Key() && file.Exists() {
			c.tree.covered.addKeys(file.Dir())
		}
	}
	for _, file := range rendering.Texts {
		c.tree.covered.addKeys(file)
		if render.IsKustomization(file.Base()) && file.Dir().Key() != dir.Key() {
			c.tree.covered.addKeys(file.Dir())
		}
	}
}

func (c *collector) add(one *candidate) {
	one.Namespace, one.Written = c.Namespace, one.Objects
	c.loose = append(c.loose, one)
	c.addNodes(one.Delivery, one, nil)
}
