package repo

import (
	"path/filepath"
	"slices"

	"github.com/vks-cmp/vks-cmp/internal/argocd"
	"github.com/vks-cmp/vks-cmp/internal/argocd/delivery"
	"github.com/vks-cmp/vks-cmp/internal/argocd/render"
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
	keptApps := map[*argocd.Application]bool{}
	for _, node := range tree.Nodes {
		hasNamedSource := slices.ContainsFunc(node.Deliveries, func(d delivery.Delivery) bool { return isNamed(d.Source) })
		// A parent is not named by the file of its child.
		readsNamedFile := len(node.Children) == 0 && slices.ContainsFunc(node.ownFiles(), isNamed)
		isKept[node] = isKept[node] || hasNamedSource || readsNamedFile
		keptApps[node.App] = isKept[node]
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
	tree.Gaps = slices.DeleteFunc(tree.Gaps, func(gap Gap) bool { return !isKept[gap.Node] && !standsAlone(gap.Source) })
}

// ownFiles are those that an Application's sources read, and the one from which it was generated.
func (n *Node) ownFiles() (files []string) {
	for _, source := range n.Sources {
		if source.Rendering != nil {
			files = slices.Concat(files, readsOf(source.Rendering), source.Overrides)
		}
	}
	if n.Instance.GeneratorFile != "" {
		files = append(files, filepath.Join(n.repo.Root, n.Instance.GeneratorFile))
	}
	return files
}
