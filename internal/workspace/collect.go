package workspace

import (
	"cmp"
	"context"
	"errors"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/vks-cmp/vks-cmp/internal/argocd"
	"github.com/vks-cmp/vks-cmp/internal/cluster"
	"github.com/vks-cmp/vks-cmp/internal/delivery"
	"github.com/vks-cmp/vks-cmp/internal/manifest"
	"github.com/vks-cmp/vks-cmp/internal/normalize"
	"github.com/vks-cmp/vks-cmp/internal/params"
)

// Query says what to collect.
type Query struct {
	Paths []string
	Stdin io.Reader
	// Repo holds Applications' sources; the default is each file's Git root.
	Repo string
	// Values apply to charts and kustomizations that no Application renders.
	Values params.Values
	// Namespace is that of objects which get none from an Application.
	Namespace string
	// Skip, if set, leaves out a file that was found below dir.
	Skip func(dir, path string) bool
}

// Collection is what a Query's paths stand for.
type Collection struct {
	Deliveries []delivery.Delivery
	// Unread are the sources that are not in the work tree.
	Unread []*manifest.Error
	// Faults are the files and sources that could not be read. The rest is still collected.
	Faults []error
	// renderers has one entry for each delivery; it is nil for a plain file.
	renderers []renderer
}

// renderer renders a source again, with other contents for the files at these absolute paths.
type renderer func(ctx context.Context, edits map[string][]byte) ([]*manifest.Object, error)

// Rerender returns the Written objects of a delivery that has Inputs, as they are with edits.
func (c Collection) Rerender(ctx context.Context, index int, edits map[string][]byte) ([]*manifest.Object, error) {
	return c.renderers[index](ctx, edits)
}

// relevant are the words without which a file holds nothing that vks-cmp reads.
var relevant = []string{cluster.APIGroup, "argoproj.io/", "TanzuKubernetesCluster"}

type collector struct {
	Query
	Collection
	repos map[string]*Repo
	// loose are files and packages that count only if no Application or overlay renders them.
	loose []candidate
	// covered holds the real paths of what something else renders.
	covered map[string]bool
	seen    map[string]bool
}

type candidate struct {
	delivery.Delivery
	// explicit is set for a path that the user named.
	explicit bool
	fault    error
	render   renderer
}

// Collect finds every object as it would be applied: through its Application where
// the paths hold one, and otherwise as written.
func Collect(ctx context.Context, query Query) (Collection, error) {
	c := &collector{Query: query, repos: map[string]*Repo{}, covered: map[string]bool{}, seen: map[string]bool{}}
	for _, path := range query.Paths {
		switch {
		case !IsDir(path):
			c.addFile(ctx, path, true)
		case argocd.IsPackage(path):
			c.addPackage(ctx, path, true)
			fallthrough
		default:
			c.addTree(ctx, path)
		}
	}
	for _, one := range c.loose {
		switch {
		case c.covered[RealPath(one.Source)] && (!one.explicit || one.fault == nil && c.delivered(one.Source)):
		case one.fault != nil:
			c.Faults = append(c.Faults, one.fault)
		case len(one.Objects) > 0:
			if err := normalize.Validate(one.Objects, c.Namespace); err != nil {
				c.Faults = append(c.Faults, err)
			} else {
				c.Deliveries, c.renderers = append(c.Deliveries, one.Delivery), append(c.renderers, one.render)
			}
		}
	}
	return c.Collection, ctx.Err()
}

// CollectWhole is Collect for a caller that can use nothing unless all was read.
func CollectWhole(ctx context.Context, query Query) (Collection, error) {
	collection, err := Collect(ctx, query)
	return collection, errors.Join(append(collection.Faults, err)...)
}

func (c *collector) delivered(path string) bool { return c.seen["delivered "+RealPath(path)] }

// RealPath is the same for every spelling of a file.
func RealPath(path string) string {
	if resolved, err := argocd.RealPath(path); err == nil {
		return resolved
	}
	return path
}

// first reports whether key is new.
func (c *collector) first(key string) bool {
	seen := c.seen[key]
	c.seen[key] = true
	return !seen
}

func (c *collector) addTree(ctx context.Context, dir string) {
	tree, err := Walk(dir)
	if err != nil {
		c.Faults = append(c.Faults, err)
	}
	root := argocd.GitRoot(dir)
	for _, path := range tree.Packages {
		c.addPackage(ctx, path, false)
	}
	// A file below a kustomization that does not list it may still be an Application's.
	unlisted := slices.DeleteFunc(tree.Packaged, func(path string) bool {
		return c.covered[RealPath(path)] || ChartOf(path) != "" || argocd.IsPackage(filepath.Dir(path))
	})
	for _, path := range append(tree.Files, unlisted...) {
		if c.Skip != nil && c.Skip(dir, path) {
			continue
		}
		if err := Confined(path, root, dir); err != nil {
			c.Faults = append(c.Faults, err)
			continue
		}
		c.addFile(ctx, path, false)
	}
}

func (c *collector) addFile(ctx context.Context, path string, explicit bool) {
	if ctx.Err() != nil || !c.first("file "+RealPath(path)) {
		return
	}
	name, data, err := Read(path, c.Stdin)
	if err == nil && explicit && path != "-" {
		err = ConfinedLink(path)
	}
	if err == nil && !explicit && !Mentions(data, relevant...) {
		return
	}
	var objects []*manifest.Object
	if err == nil {
		objects, err = parseObjects(name, data)
	}
	c.add(ctx, candidate{Delivery: delivery.Delivery{Source: name, Objects: objects}, explicit: explicit, fault: err})
}

func parseObjects(name string, data []byte) ([]*manifest.Object, error) {
	parse := manifest.Parse
	if Mentions(data, "ApplicationSet") {
		parse = manifest.ParseTemplate
	}
	file, err := parse(name, data)
	if err != nil {
		return nil, err
	}
	return file.Objects()
}

func (c *collector) addPackage(ctx context.Context, dir string, explicit bool) {
	if ctx.Err() != nil || !c.first("package "+RealPath(dir)) || !explicit && !worthRendering(dir) {
		return
	}
	source := PathSource{Path: dir, Root: cmp.Or(c.Repo, argocd.GitRoot(dir)), Values: c.Values}
	source.Environment.Namespace = c.Namespace
	one := candidate{Delivery: delivery.Delivery{Source: dir}, explicit: explicit}
	rendering, err := RenderPath(ctx, source)
	if one.fault = err; err == nil {
		one.Objects, one.Inputs = rendering.Objects, rendering.Inputs
		c.cover(rendering, dir)
	}
	one.render = func(ctx context.Context, edits map[string][]byte) ([]*manifest.Object, error) {
		source.Edits = edits
		edited, err := RenderPath(ctx, source)
		if err != nil {
			return nil, err
		}
		return edited.Objects, nil
	}
	c.add(ctx, one)
}

// worthRendering passes over components, which do not build alone, and charts that hold nothing of ours.
func worthRendering(dir string) bool {
	if !IsChart(dir) {
		data, _ := manifest.ReadFile(filepath.Join(dir, "kustomization.yaml"), manifest.MaxManifestBytes)
		return !Mentions(data, "kind: Component")
	}
	tree, _ := Walk(dir)
	return slices.ContainsFunc(tree.Packaged, func(path string) bool {
		data, _ := manifest.ReadFile(path, manifest.MaxManifestBytes)
		return Mentions(data, relevant...)
	})
}

// cover notes what a rendering read, which then is no source of its own.
func (c *collector) cover(rendering *argocd.Rendering, dir string) {
	for _, input := range rendering.Inputs {
		c.covered[RealPath(input)] = true
		if parent := filepath.Dir(input); strings.HasPrefix(strings.ToLower(filepath.Base(input)), "kustomization") && parent != filepath.Clean(dir) {
			c.covered[RealPath(parent)] = true
		}
	}
}

func (c *collector) add(ctx context.Context, one candidate) {
	one.Namespace, one.Written = c.Namespace, one.Objects
	c.loose = append(c.loose, one)
	c.addApplications(ctx, one.Objects)
}

func (c *collector) addApplications(ctx context.Context, objects []*manifest.Object) {
	for _, o := range objects {
		if !argocd.IsApplication(o) && !argocd.IsApplicationSet(o) || OptsOut(o) || !c.first(manifest.Compact(o.Object)) {
			continue
		}
		root := cmp.Or(c.Repo, argocd.GitRoot(o.File))
		if c.repos[root] == nil {
			c.repos[root] = &Repo{Root: root}
		}
		instances, err := c.repos[root].Instances(o)
		if err != nil {
			c.Faults = append(c.Faults, err)
			continue
		}
		for _, instance := range instances {
			c.addInstance(ctx, c.repos[root], o, instance)
		}
	}
}

func (c *collector) addInstance(ctx context.Context, repo *Repo, owner *manifest.Object, instance Instance) {
	sources, err := repo.Render(ctx, instance.Application)
	if err != nil {
		c.Faults = append(c.Faults, Unreadable(owner, err))
		return
	}
	partial := slices.ContainsFunc(sources, func(source Rendered) bool { return source.Elsewhere != nil })
	for i, source := range sources {
		if source.Elsewhere != nil {
			c.Unread = append(c.Unread, owner.Errorf(nil, "a source cannot be read: %v", source.Elsewhere))
		}
		if source.Rendering == nil {
			continue
		}
		c.cover(source.Rendering, source.Dir)
		rendered := []string{source.Dir}
		for _, o := range source.Objects {
			if o.InFile() {
				rendered = append(rendered, o.File)
			}
		}
		for _, path := range slices.Compact(rendered) {
			c.covered[RealPath(path)], c.seen["delivered "+RealPath(path)] = true, true
		}
		c.Deliveries = append(c.Deliveries, delivery.Delivery{
			Source: source.Dir, Inputs: source.Inputs, Objects: source.Applied, Namespace: cmp.Or(instance.Destination(), c.Namespace),
			App: &instance.Application, Owner: owner, Plugin: source.Source.UsesPlugin(), Written: source.Objects, Partial: partial,
		})
		c.renderers = append(c.renderers, func(ctx context.Context, edits map[string][]byte) ([]*manifest.Object, error) {
			edited, err := (&Repo{Root: repo.Root, Edits: edits}).Render(ctx, instance.Application)
			if err != nil {
				return nil, err
			}
			return edited[i].Objects, nil
		})
		c.addApplications(ctx, source.Applied)
	}
}

// Unreadable is the error of an Application or ApplicationSet whose source does not render.
func Unreadable(owner *manifest.Object, cause error) error {
	return owner.Errorf(nil, "its source cannot be read: %v", cause)
}
