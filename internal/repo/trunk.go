package repo

import (
	"slices"

	"github.com/vks-cmp/vks-cmp/internal/base/filetree"
)

// addTrunk is for a change to a long-lived branch. Its Applications are often written on the default branch,
// and what the branch itself has of them is a copy from the day on which it was cut. fork is that commit, or the zero Path.
func (c *collector) addTrunk(tip, fork filetree.Path) {
	trunk := newCollector(c.ctx, c.Query, c.shared)
	trunk.repos, trunk.home = c.repos, c.home
	trunk.addDirectory(tip, nil)
	// Only the roots that lead to this branch are of interest.
	var roots []*Node
	for _, node := range trunk.roots(nil) {
		if leadsToWorkTree(node) {
			roots = append(roots, node)
		}
	}
	// The branch's own copy gives way, unless it is meant for the branch, and has been edited there.
	isCurrent := func(own *Node) bool {
		file := own.Origin()
		isAsForked := !fork.IsZero() && file.Hash() == fork.Join(file.Name()).Hash()
		return leadsToWorkTree(own) && !isAsForked
	}
	ownRoots := c.roots(nil)
	for _, root := range roots {
		keys := map[string]bool{}
		for _, node := range root.Subtree() {
			keys[node.Key] = true
		}
		overlaps := func(own *Node) bool {
			return slices.ContainsFunc(own.Subtree(), func(node *Node) bool { return keys[node.Key] })
		}
		copies := slices.DeleteFunc(slices.Clone(ownRoots), func(own *Node) bool { return !overlaps(own) })
		if slices.ContainsFunc(copies, isCurrent) {
			continue
		}
		c.oldCopies = append(c.oldCopies, copies...)
		c.trunkRoots = append(c.trunkRoots, root)
	}
	for _, node := range reachable(c.trunkRoots) {
		for _, source := range node.Sources {
			c.noteInputs(node, source)
			if source.Rendering != nil {
				c.noteRendered(source)
			}
		}
	}
}

func leadsToWorkTree(root *Node) bool {
	return slices.ContainsFunc(root.Subtree(), func(node *Node) bool { return node.follows })
}
