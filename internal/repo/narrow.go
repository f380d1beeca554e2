package repo

import (
	"slices"

	"github.com/vks-cmp/vks-cmp/internal/argocd"
	"github.com/vks-cmp/vks-cmp/internal/argocd/delivery"
	"github.com/vks-cmp/vks-cmp/internal/argocd/render"
	"github.com/vks-cmp/vks-cmp/internal/base/filetree"
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
)

// narrow leaves of a whole repository's tree what the query's paths name: the Applications and sets that are written
// there with all that is below them, the Applications that read a file there, and the files and packages that none reads.
func (tree Tree) narrow(paths []string) Tree {
	tree.Nodes, tree.Deliveries, tree.Gaps = slices.Clone(tree.Nodes), slices.Clone(tree.Deliveries), slices.Clone(tree.Gaps)
	named := pathSet{}
	for _, typed := range paths {
		named[filetree.KeyOf(typed)] = true
	}
	isNamed := func(found filetree.Path) bool { return !found.IsZero() && named.holds(found.Key()) }

	isKept := map[*Node]bool{}
	written := slices.DeleteFunc(slices.Clone(tree.Nodes), func(node *Node) bool { return !isNamed(node.Origin()) })
	for _, node := range reachable(written) {
		isKept[node] = true
	}
	keptApps, partlyNamedApps := map[*argocd.Application]bool{}, map[*argocd.Application]bool{}
	for _, node := range tree.Nodes {
		hasNamedSource := slices.ContainsFunc(node.Deliveries, func(d delivery.Delivery) bool { return isNamed(d.Path) })
		isNamedWhole := isKept[node] || hasNamedSource || isNamed(node.generatorFile())
		// A parent is not named by the file of its child.
		readsNamedFile := len(node.Children) == 0 && slices.ContainsFunc(node.ownFiles(), isNamed)
		isKept[node] = isNamedWhole || readsNamedFile
		keptApps[node.App], partlyNamedApps[node.App] = isKept[node], !isNamedWhole
	}
	tree.Nodes = slices.DeleteFunc(tree.Nodes, func(node *Node) bool { return !isKept[node] })

	isRead := pathSet{}
	for _, node := range tree.Nodes {
		for _, file := range node.ownFiles() {
			isRead.addKeys(file)
			if render.IsKustomization(file.Base()) {
				isRead.addKeys(file.Dir())
			}
		}
	}
	standsAlone := func(source filetree.Path) bool { return isNamed(source) && !isRead[source.Key()] }
	tree.Deliveries = slices.DeleteFunc(tree.Deliveries, func(d delivery.Delivery) bool {
		if d.App != nil {
			return !keptApps[d.App]
		}
		return !standsAlone(d.Path)
	})
	for i, d := range tree.Deliveries {
		if d.App != nil && partlyNamedApps[d.App] {
			tree.Deliveries[i].UnnamedClusters = unnamedClusters(d, isNamed)
		}
	}
	tree.Gaps = slices.DeleteFunc(tree.Gaps, func(gap Gap) bool { return !isKept[gap.Node] && !standsAlone(gap.Path) })
	return tree
}

// unnamedClusters returns the titles of those that stand in other files than the named ones.
// A patch or a values file holds no Cluster, and names all that are rendered with it.
func unnamedClusters(d delivery.Delivery, isNamed func(filetree.Path) bool) map[string]bool {
	clusters, titles := d.Select(cluster.HoldsNodes), map[string]bool{}
	for _, one := range clusters {
		if !isNamed(d.FileOf(one)) {
			titles[one.Title()] = true
		}
	}
	if !d.StandsInFiles() && len(titles) == len(clusters) && slices.ContainsFunc(d.Reads, isNamed) {
		return nil
	}
	return titles
}

// ownFiles are those that an Application's sources read, or would read if they rendered, and its generator's file.
func (n *Node) ownFiles() (files []filetree.Path) {
	for _, source := range n.Sources {
		if source.Rendering != nil {
			files = slices.Concat(files, source.Texts, source.Overrides)
		}
	}
	for _, gap := range n.Gaps {
		files = append(files, gap.Files...)
	}
	if file := n.generatorFile(); !file.IsZero() {
		files = append(files, file)
	}
	return files
}

// generatorFile is the one from which an Application was generated, or the zero Path.
func (n *Node) generatorFile() filetree.Path {
	if n.Instance.GeneratorFile == "" {
		return filetree.Path{}
	}
	return n.repo.root.Join(n.Instance.GeneratorFile)
}
