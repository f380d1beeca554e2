package repo

import (
	"slices"

	"github.com/vks-cmp/vks-cmp/internal/argocd"
	"github.com/vks-cmp/vks-cmp/internal/argocd/delivery"
	"github.com/vks-cmp/vks-cmp/internal/argocd/render"
	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
)

// narrow leaves of a whole repository's tree what the query's paths name: sources and files, and all that is below the
// Applications and sets that are written there.
func (c *collector) narrow(tree *Tree) {
	named := pathSet{}
	for _, path := range c.Paths {
		named.add(RealPath(path))
	}
	isNamed := func(path string) bool { return path != "" && named.holds(c.shared.key(path)) }
	holdsNamedFile := func(d delivery.Delivery) bool {
		return slices.ContainsFunc(d.Written, func(o *manifest.Object) bool { return o.InFile() && isNamed(o.File) }) ||
			slices.ContainsFunc(d.Reads, func(file string) bool { return named[c.shared.key(file)] && render.Within(d.Source, file) })
	}

	isKept := map[*Node]bool{}
	for _, node := range reachable(slices.DeleteFunc(slices.Clone(tree.Nodes),
		func(node *Node) bool { return !isNamed(node.Written.File) })) {
		isKept[node] = true
	}
	keptApps := map[*argocd.Application]bool{}
	for _, node := range tree.Nodes {
		for _, d := range node.Deliveries {
			// A parent is not named by the file of its child.
			isKept[node] = isKept[node] || isNamed(d.Source) || (len(node.Children) == 0 && holdsNamedFile(d))
		}
		keptApps[node.App] = isKept[node]
	}
	tree.Nodes = slices.DeleteFunc(tree.Nodes, func(node *Node) bool { return !isKept[node] })
	tree.Deliveries = slices.DeleteFunc(tree.Deliveries, func(d delivery.Delivery) bool {
		if d.App != nil {
			return !keptApps[d.App]
		}
		return !isNamed(d.Source)
	})
	tree.Gaps = slices.DeleteFunc(tree.Gaps, func(gap Gap) bool { return !isKept[gap.Node] && !isNamed(gap.Source) })
}
