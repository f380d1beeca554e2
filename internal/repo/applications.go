package repo

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/vks-cmp/vks-cmp/internal/argocd"
	"github.com/vks-cmp/vks-cmp/internal/argocd/appset"
	"github.com/vks-cmp/vks-cmp/internal/argocd/delivery"
	"github.com/vks-cmp/vks-cmp/internal/argocd/render"
	"github.com/vks-cmp/vks-cmp/internal/base/filetree"
	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/base/parallel"
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
)

// addNodes adds the Applications and ApplicationSets among a delivery's objects. They stand in a loose
// file or package, or else parent delivers them.
func (c *collector) addNodes(d delivery.Delivery, loose *candidate, parent *Node) {
	for _, o := range d.Objects {
		if !argocd.MakesApplications(o) {
			continue
		}
		if argocd.OptsOut(o) && !c.rendersOptedOut {
			c.tree.skipsOptedOut = true
			continue
		}
		content := homeOf(o, d) + manifest.Compact(o.Object)
		node := c.nodesByContent[content]
		if node == nil {
			node = c.newNode(o, d, parent)
			c.nodesByContent[content] = node
		}
		if parent == nil {
			node.writtenIn = append(node.writtenIn, loose)
		} else if !slices.Contains(node.Owners, parent) {
			node.Owners = append(node.Owners, parent)
			parent.Children = append(parent.Children, node)
		}
	}
}

// homeOf is the namespace of an Application or a set. A root that names none is taken to stand in Argo CD's usual one.
func homeOf(written *manifest.Object, holder delivery.Delivery) string {
	if holder.App == nil {
		return cmp.Or(written.GetNamespace(), "argocd")
	}
	return cmp.Or(written.GetNamespace(), holder.Namespace, "argocd")
}

func keyOf(kind, namespace, name string) string {
	return kind + " " + manifest.JoinName(namespace, name)
}

func (c *collector) newNode(written *manifest.Object, holder delivery.Delivery, parent *Node) *Node {
	node := &Node{Object: written, Written: written, Home: homeOf(written, holder), holder: holder}
	node.Key = keyOf(written.GetKind(), node.Home, written.GetName())
	if parent == nil {
		node.repo = c.repoOf(written, holder)
	} else {
		// The file may stand in another revision.
		node.repo = parent.repo
	}
	c.nodes = append(c.nodes, node)

	input := newGeneratorInput(node.repo, nil)
	expansion, err := appset.Expand(c.ctx, written, input, c.Version)
	c.noteFiles(node, input.inputs.Files())
	node.Live, node.ReadsDestinations = c.running.twinOf(node), expansion.ReadsDestinations
	node.follows = input.follows
	node.IgnoresPolicy = written.Has(appset.PolicyPath) && appset.OverridesPolicy(input)
	c.addExpansionGaps(node, expansion, input, err)
	if made, isKnown := c.running.madeBy(node); expansion.IsLive && isKnown && err == nil {
		node.Gaps[0].IsSettled = true
		node.Gaps[0].Fingerprint = fingerprintOf(input.loaded, node.Get(cluster.Spec), contentsOfInstances(expansion.Instances))
		expansion.Instances = made
	}
	if err != nil && argocd.IsApplication(written) {
		node.App = &argocd.Application{Object: written}
	}
	reads := slices.Concat(holder.Reads, input.loaded)
	expand := expandAgain(node, holder, reads, expansion.Instances)
	for i, instance := range expansion.Instances {
		if instance.TemplateOnly && !c.rendersTemplates {
			continue
		}
		app := node
		if argocd.IsApplicationSet(written) {
			app = c.newGeneratedNode(node, instance)
		}
		app.Instance, app.App = instance, &expansion.Instances[i].Application
		if c.running != nil {
			app.App.Install.Spellings = c.running.spellings
		}
		common := delivery.Delivery{
			App:                 app.App,
			Owner:               written,
			Namespace:           cmp.Or(instance.DestinationNamespace(), c.Namespace),
			Reads:               reads,
			HasUnresolvedValues: instance.HasUnresolvedValues,
			OptsOut:             argocd.OptsOut(written),
		}
		if app.Live != nil {
			common.SyncStatus, common.IsOnlyLive = app.Live.Sync, node.Live != nil && written == node.Live.Object
		}
		c.waiting = append(c.waiting, waiting{app, common, instanceAgain(expand, instance, i)})
	}
	return node
}

// repoOf is the Repo of a root, which the caller may hold without a file.
func (c *collector) repoOf(written *manifest.Object, holder delivery.Delivery) *Repo {
	if c.home != nil {
		return c.home
	}
	if holder.Path.IsZero() {
		return c.repos.Of(written.File)
	}
	return c.repos.holding(holder.Path)
}

func (c *collector) newGeneratedNode(set *Node, instance appset.Instance) *Node {
	node := &Node{Object: instance.Object, Written: set.Written, Owners: []*Node{set}, repo: set.repo, holder: set.holder}
	node.Home, node.Key = set.Home, keyOf("Application", set.Home, instance.GetName())
	node.Live, node.MayNotExist = c.running.twinOf(node), instance.NeedsLiveGenerator
	if node.MayNotExist {
		// Its name may be a placeholder's stand-in, which it shares with the others.
		for _, source := range instance.Sources() {
			node.Key += " " + source.Path() + " " + strings.Join(source.ValueFiles(), " ")
		}
	}
	set.Children = append(set.Children, node)
	c.nodes = append(c.nodes, node)
	return node
}

func (c *collector) addExpansionGaps(node *Node, expansion appset.Expansion, input *generatorInput, err error) {
	add := func(kind GapKind, cause error, matters bool, more ...any) {
		unseen := node.Get(cluster.Spec)
		if kind == LiveGenerator {
			unseen = withoutPlainTemplate(node.Object, expansion.Instances)
		}
		fingerprint := fingerprintOf(input.loaded, unseen, more)
		node.Gaps = append(
			node.Gaps,
			Gap{Kind: kind, Cause: cause, Node: node, Key: "generators", Fingerprint: fingerprint, Matters: matters},
		)
	}
	switch {
	case err != nil:
		add(Broken, err, true)
	case expansion.IsLive:
		// Whether it matters depends on what its Applications hold.
		add(LiveGenerator, node.Errorf(nil, "which Applications it makes depends on a live generator"), false)
	case len(input.doubts) > 0:
		add(Doubtful, node.Errorf(appset.GeneratorsPath, "%v", input.doubts[0]), false, len(expansion.Instances))
	}
}

// withoutPlainTemplate is a set's spec less the fields of its template that no parameter reaches, and less its policy.
// A change in those shows in its Applications as they are generated here, or is a difference of its own.
func withoutPlainTemplate(set *manifest.Object, instances []appset.Instance) manifest.Value {
	// Where a parameter stands in a path, other sources may give Applications that are not seen here at all.
	isGuessed := slices.ContainsFunc(instances, func(one appset.Instance) bool {
		return one.Wildcard || one.HasUnresolvedValues || one.TemplateOnly
	})
	rest := set.Copy()
	rest.Remove(manifest.At("spec", "syncPolicy"))
	rest.Remove(appset.TemplatePath)
	var templated []any
	for _, field := range manifest.Diff(nil, set.Get(appset.TemplatePath)) {
		if text := field.Path.String() + manifest.Compact(field.New); isGuessed || strings.Contains(text, "{{") {
			templated = append(templated, text)
		}
	}
	return []any{rest.Get(cluster.Spec), templated}
}

func contentsOfInstances(instances []appset.Instance) (contents []any) {
	for _, instance := range instances {
		contents = append(contents, instance.Content())
	}
	return contents
}

// waiting is an Application whose sources are yet to be rendered.
type waiting struct {
	node *Node
	// common is what its deliveries share.
	common delivery.Delivery
	// edited gives the Application as it is with edits.
	edited recipe[argocd.Application]
}

// renderWaiting renders the Applications met so far, and then those that they deliver.
func (c *collector) renderWaiting() {
	for len(c.waiting) > 0 {
		for _, node := range c.renderBatch() {
			for _, d := range node.Deliveries {
				c.addNodes(d, nil, node)
			}
		}
	}
}

// renderBatch renders the Applications that wait, side by side.
func (c *collector) renderBatch() (nodes []*Node) {
	batch := c.waiting
	c.waiting = nil
	rendered := parallel.Map(batch, func(one waiting) []Rendered {
		c.reportProgress("rendering Application " + one.node.GetName())
		return one.node.repo.renderEach(c.ctx, *one.node.App, nil)
	})
	for i, one := range batch {
		c.addSources(one, rendered[i])
		nodes = append(nodes, one.node)
	}
	return nodes
}

// addSources adds a delivery for each source of an Application that renders, and a gap for each that does not.
func (c *collector) addSources(one waiting, sources []Rendered) {
	node := one.node
	node.Sources = sources
	for i := range sources {
		c.noteInputs(node, sources[i])
		node.Gaps = append(node.Gaps, c.gapsOf(one, &sources[i], fmt.Sprint("source ", i))...)
	}
	one.common.AppPartlyRead = slices.ContainsFunc(
		node.Gaps,
		func(gap Gap) bool { return gap.Kind != Doubtful && gap.Kind != Guessed },
	)
	for i, source := range sources {
		if source.Rendering == nil || source.err != nil {
			continue
		}
		c.noteRendered(source)
		own := slices.Concat(source.Texts, source.Overrides)
		d := source.delivery(one.common)
		d.Reads = slices.Concat(own, one.common.Reads)
		d.Render = renderAgain(one, i, own, d.Written)
		node.Deliveries = append(node.Deliveries, d)
	}
}

func (r *Rendered) delivery(common delivery.Delivery) delivery.Delivery {
	common.Source, common.Path = r.Dir.InWorkTree(), r.Dir
	common.Objects, common.Written, common.Plugin = r.Applied, r.Objects, r.Source.UsesPlugin()
	common.Seal = r.seal
	if r.from.isPinned {
		common.Revision = r.Source.TargetRevision()
	}
	return common
}

// noteInputs records the files on which a source depends, whether it renders or not.
func (c *collector) noteInputs(node *Node, source Rendered) {
	node.follows = c.noteFiles(node, source.inputs.Files()) || node.follows
	if source.from.isPinned && !source.from.isCheckout && c.shared.readsRevisions {
		c.tree.pinned.addNames(source.Dir)
		c.behindPin.addKeys(source.Dir)
	}
}

// noteFiles records those that a node has read of its own repository, and reports whether one is of the work tree.
func (c *collector) noteFiles(node *Node, files []filetree.Path) (readsWorkTree bool) {
	for _, file := range files {
		if file.Root().Is(node.repo.root) {
			c.tree.read.addNames(file)
			readsWorkTree = true
		} else if file.Home().Dir() == node.repo.root.Home().Dir() {
			c.tree.pinned.addNames(file)
		}
	}
	return readsWorkTree
}

// noteRendered records what an Application's source reads, which then is no source of its own.
func (c *collector) noteRendered(source Rendered) {
	c.cover(source.Rendering, source.Dir, source.inputs)
	rendered := []filetree.Path{source.Dir}
	if source.Type == render.Directory {
		rendered = append(rendered, source.Texts...)
	}
	c.tree.covered.addKeys(rendered...)
	c.delivered.addKeys(rendered...)
}
