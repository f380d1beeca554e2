package repo

import (
	"path/filepath"
	"slices"

	"github.com/vks-cmp/vks-cmp/internal/argocd"
	"github.com/vks-cmp/vks-cmp/internal/argocd/delivery"
	"github.com/vks-cmp/vks-cmp/internal/argocd/render"
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
)

// narrow leaves of a whole repository's tree what the query's paths name: the Applications and sets that are written
// there with all that is below them, the Applications that read a file there, and the files and packages that none reads.
func (c *collector) narrow(tree *Tree) {
	named := pathSet{}
	for _, path := range c.Paths {
		named.add(RealPath(path))
	}
	isNamed := func(path string) bool { return path != "" && named.holds(c.shared.key(path)) }

	isKept := map[*Node]bool{}
	written := slices.DeleteFunc(slices.Clone(tree.Nodes), func(node *Node) bool { return !isNamed(node.Written.File) })
	for _, node := range reachable(written) {
		isKept[node] = true
	}
	keptApps, partlyNamedApps := map[*argocd.Application]bool{}, map[*argocd.Application]bool{}
	for _, node := range tree.Nodes {
		hasNamedSource := slices.ContainsFunc(node.Deliveries, func(d delivery.Delivery) bool { return isNamed(d.Source) })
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
			isRead.add(c.shared.key(file))
			if render.IsKustomization(file) {
				isRead.add(c.shared.key(filepath.Dir(file)))
			}
		}
	}
	standsAlone := func(source string) bool { return isNamed(source) && !isRead[c.shared.key(source)] }
	tree.Deliveries = slices.DeleteFunc(tree.Deliveries, func(d delivery.Delivery) bool {
		if d.App != nil {
			return !keptApps[d.App]
		}
		return !standsAlone(d.Source)
	})
	for i, d := range tree.Deliveries {
		if d.App != nil && partlyNamedApps[d.App] {
			tree.Deliveries[i].UnnamedClusters = unnamedClusters(d, isNamed)
		}
	}
	tree.Gaps = slices.DeleteFunc(tree.Gaps, func(gap Gap) bool { return !isKept[gap.Node] && !standsAlone(gap.Source) })
}

// unnamedClusters returns the titles of those that stand in other files than the named ones.
// A patch or a values file holds no Cluster, and names all that are rendered with it.
func unnamedClusters(d delivery.Delivery, isNamed func(string) bool) map[string]bool {
	clusters, titles := d.Select(cluster.HoldsNodes), map[string]bool{}
	for _, one := range clusters {
		if file, _ := one.Place(nil); !isNamed(file) {
			titles[one.Title()] = true
		}
	}
	if !d.StandsInFiles() && len(titles) == len(clusters) && slices.ContainsFunc(d.Reads, isNamed) {
		return nil
	}
	return titles
}

// ownFiles are those that an Application's sources read, or would read if they rendered, and its generator's file.
func (n *Node) ownFiles() (files []string) {
	for _, source := range n.Sources {
		if source.Rendering != nil {
			files = slices.Concat(files, readsOf(source.Rendering), source.Overrides)
		}
	}
	for _, gap := range n.Gaps {
		files = append(files, gap.Files...)
	}
	if file := n.generatorFile(); file != "" {
		files = append(files, file)
	}
	return files
}

// generatorFile is the path of the file from which an Application was generated, or "".
func (n *Node) generatorFile() string {
	if n.Instance.GeneratorFile == "" {
		return ""
	}
	return filepath.Join(n.repo.Root, n.Instance.GeneratorFile)
}
