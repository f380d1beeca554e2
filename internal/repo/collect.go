package repo

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"github.com/vks-cmp/vks-cmp/internal/argocd/delivery"
	"github.com/vks-cmp/vks-cmp/internal/argocd/render"
	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/base/parallel"
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
)

// relevant are the words without which a file holds nothing that vks-cmp reads.
var relevant = []string{cluster.APIGroup, "argoproj.io/", "TanzuKubernetesCluster", "argocd-cm"}

type collector struct {
	Query
	Collection
	reader
	repos Repos
	// loose are files and packages that count only if no Application or overlay renders them.
	loose []candidate
	// covered holds the real paths of what something else renders, and delivered of what an Application does.
	covered, delivered map[string]bool
	// owners holds the Applications and ApplicationSets met so far, as text.
	owners  map[string]bool
	repoOf  map[*manifest.Object]*Repo
	waiting []waiting
}

type candidate struct {
	delivery.Delivery
	named bool
	fault error
	// rendering is a package's.
	rendering *render.Rendering
}

// Collect finds every object as it would be applied: through its Application where
// the paths hold one, and otherwise as written.
func Collect(ctx context.Context, query Query) (Collection, error) {
	c := &collector{
		Query: query, reader: reader{query.Stdin, relevant, map[string]bool{}},
		repos:   Repos{Root: query.Repo, Settings: query.Settings, Store: &manifest.Store{}, Scope: query.Scope, at: query.at},
		covered: map[string]bool{}, delivered: map[string]bool{}, owners: map[string]bool{}, repoOf: map[*manifest.Object]*Repo{},
	}
	for _, path := range query.Paths {
		if IsDir(path) {
			c.addTree(ctx, path)
		} else {
			c.addFiles(ctx, []string{path}, "")
		}
	}
	c.renderWaiting(ctx)
	for _, one := range c.loose {
		if path := RealPath(one.Source); c.covered[path] && !one.named || c.delivered[path] && one.fault == nil {
			continue
		}
		if one.fault == nil {
			one.Objects, one.fault = wellFormed(one.Objects, c.Namespace)
			one.Written, one.AppPartlyRead = one.Objects, one.fault != nil
		}
		if one.fault != nil {
			c.sortFault(one)
		}
		if len(one.Objects) > 0 {
			c.Deliveries = append(c.Deliveries, one.Delivery)
		}
	}
	c.configure()
	for i := range c.Deliveries {
		c.Deliveries[i].Redact = c.Redact
	}
	return c.Collection, ctx.Err()
}

// addTree takes what may render others first, so that those are not rendered by themselves too.
func (c *collector) addTree(ctx context.Context, dir string) {
	tree, err := c.walk(dir)
	if err != nil {
		c.Faults = append(c.Faults, err)
	}
	boundary := boundaryOf(dir)
	addFiles := func(paths []string) {
		c.addFiles(ctx, slices.DeleteFunc(paths, func(path string) bool { return c.Skip != nil && c.Skip(dir, path) }), boundary)
		c.renderWaiting(ctx)
	}
	addFiles(tree.Files)
	if render.IsPackage(dir) {
		c.addPackages(ctx, []string{dir}, true)
	}
	bases := map[string]bool{}
	for _, path := range tree.Packages {
		for _, base := range render.Bases(c.repos.Store, path) {
			bases[base] = true
		}
	}
	for _, takesBases := range []bool{false, true} {
		paths := slices.DeleteFunc(
			slices.Clone(tree.Packages),
			func(path string) bool { return bases[path] != takesBases || c.covered[RealPath(path)] },
		)
		shown := parallel.Map(paths, contentKindOf)
		for _, wanted := range []contentKind{makesApplications, holdsClusters} {
			var batch []string
			for i, path := range paths {
				if shown[i] == wanted && !c.covered[RealPath(path)] {
					batch = append(batch, path)
				}
			}
			c.addPackages(ctx, batch, false)
		}
	}
	// A file below a kustomization that does not list it may still be an Application's.
	addFiles(slices.DeleteFunc(tree.Packaged, func(path string) bool {
		return c.covered[RealPath(path)] || ChartOf(path) != "" || render.IsPackage(filepath.Dir(path))
	}))
}

// addFiles reads and parses side by side, and adds in order.
func (c *collector) addFiles(ctx context.Context, paths []string, boundary string) {
	realPaths := parallel.Map(paths, RealPath)
	var unseen []string
	for i, path := range paths {
		if c.isFirst(realPaths[i]) {
			unseen = append(unseen, path)
		}
	}
	inputs := parallel.Map(unseen, func(path string) *Input {
		input, wanted := c.load(path, boundary)
		if !wanted || ctx.Err() != nil {
			return nil
		}
		if input.Err == nil {
			// The store keeps the result, and addInput meets any error again.
			_, _ = c.repos.Store.Parse(input.Content)
		}
		return &input
	})
	for _, input := range inputs {
		if input != nil && ctx.Err() == nil {
			c.addInput(ctx, *input)
		}
	}
}

func (c *collector) addInput(ctx context.Context, input Input) {
	one := candidate{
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
		one.Objects, one.fault = one.Render(ctx, nil)
	}
	if input.Err == nil && input.Named {
		c.Named = append(c.Named, input)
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
	if rendering.WrongHelm != nil {
		c.Doubts = append(c.Doubts, rendering.WrongHelm)
	}
	for _, warning := range rendering.Warnings {
		c.Doubts = append(c.Doubts, errors.New(warning))
	}
	for _, input := range rendering.Inputs {
		c.covered[RealPath(input)] = true
		if parent := filepath.Dir(input); strings.HasPrefix(strings.ToLower(filepath.Base(input)), "kustomization") &&
			parent != filepath.Clean(dir) {
			c.covered[RealPath(parent)] = true
		}
	}
}

func (c *collector) add(one candidate) {
	one.Namespace, one.Written = c.Namespace, one.Objects
	c.loose = append(c.loose, one)
	c.addApplications(one.Delivery)
}
