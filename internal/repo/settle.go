package repo

import (
	"path"
	"slices"

	"github.com/vks-cmp/vks-cmp/internal/base/filetree"
)

// settle makes the tree of all that was gathered. wereOwned has the keys of the nodes that had an owner in the base:
// a file of theirs that is left behind in Git does not keep them alive.
func (c *collector) settle(wereOwned map[string]bool) Tree {
	c.tree.Nodes = c.livingNodes(wereOwned)
	if c.running != nil {
		c.tree.Running = c.running.state
	}
	if c.running != nil && c.ChecksRendering {
		c.addSynced(c.tree.Nodes)
	}
	for _, node := range c.tree.Nodes {
		c.tree.Deliveries = append(c.tree.Deliveries, node.Deliveries...)
	}
	for _, node := range c.tree.Nodes {
		markSetGaps(node)
		c.tree.Gaps = append(c.tree.Gaps, node.Gaps...)
	}
	for _, one := range c.loose {
		if c.standsByItself(one) {
			c.addLoose(one)
		}
	}
	c.configure()
	for i := range c.tree.Deliveries {
		c.tree.Deliveries[i].Redact = c.Redact
	}
	return c.tree
}

// standsByItself is false for a file or package that is a part of something else.
func (c *collector) standsByItself(one *candidate) bool {
	key := one.Path.Key()
	if c.delivered[key] && one.fault == nil {
		return false
	}
	waitsBehindPin := c.behindPin[key] || c.behindPin[path.Dir(key)] || c.isInPinnedChart(one.Path)
	isUnused := !c.tree.covered[key] && !waitsBehindPin
	return one.named || isUnused
}

// isInPinnedChart holds at any depth, since a chart reads all that its directory has.
func (c *collector) isInPinnedChart(file filetree.Path) bool {
	for dir := file.Dir(); dir.Name() != "." && dir.Base() != ".."; dir = dir.Dir() {
		if c.behindPin[dir.Key()] && isChart(dir) {
			return true
		}
	}
	return false
}

// roots returns the nodes that Argo CD runs though nothing else delivers them.
func (c *collector) roots(wereOwned map[string]bool) (roots []*Node) {
	delivered := map[string]bool{}
	for _, node := range c.nodes {
		delivered[node.Key] = delivered[node.Key] || len(node.Owners) > 0
	}
	for _, node := range c.nodes {
		isLoose := len(node.Owners) == 0 && slices.ContainsFunc(node.writtenIn, c.standsByItself)
		managesItself := len(node.writtenIn) > 0 && len(node.Owners) > 0 && slices.Contains(reachable(node.Children), node)
		// A root may deliver another revision of itself.
		isSuperseded := delivered[node.Key] &&
			!slices.ContainsFunc(reachable(node.Children), func(n *Node) bool { return n.Key == node.Key })
		standsAlone := isLoose && !isSuperseded && !wereOwned[node.Key]
		if managesItself || standsAlone {
			roots = append(roots, node)
		}
	}
	return roots
}

// livingNodes returns the roots and all that they own, in the order in which they were met.
func (c *collector) livingNodes(wereOwned map[string]bool) []*Node {
	rootsInGit := func() []*Node {
		roots := slices.DeleteFunc(c.roots(wereOwned), func(node *Node) bool { return slices.Contains(c.oldCopies, node) })
		return append(roots, c.trunkRoots...)
	}
	isAlive := map[*Node]bool{}
	for _, node := range reachable(c.withRunning(rootsInGit)) {
		isAlive[node] = true
	}
	isDead := func(node *Node) bool { return !isAlive[node] }
	for _, root := range rootsInGit() {
		if isDead(root) {
			c.tree.UnappliedFiles = append(c.tree.UnappliedFiles, root.Origin().Name())
		}
	}
	living := slices.DeleteFunc(slices.Concat(c.nodes, reachable(c.trunkRoots)), isDead)
	for _, node := range living {
		node.Owners = slices.DeleteFunc(node.Owners, isDead)
	}
	return living
}

// markSetGaps lets what is not known of a set's generators matter if anything below the set does.
func markSetGaps(set *Node) {
	if !set.IsSet() || len(set.Gaps) == 0 {
		return
	}
	for _, node := range set.Subtree() {
		matters := slices.ContainsFunc(node.Gaps, func(gap Gap) bool { return gap.Matters })
		for _, d := range node.Deliveries {
			matters = matters || slices.ContainsFunc(d.Objects, isOurs)
		}
		set.Gaps[0].Matters = set.Gaps[0].Matters || matters
	}
}
