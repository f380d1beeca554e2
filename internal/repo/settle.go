package repo

import (
	"errors"
	"path"
	"slices"

	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
)

// settle makes the tree of all that was gathered. wereOwned has the keys of the nodes that had an owner in the base:
// a file of theirs that is left behind in Git does not keep them alive.
func (c *collector) settle(wereOwned map[string]bool) Tree {
	c.tree.Nodes = c.livingNodes(wereOwned)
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
	waitsBehindPin := c.behindPin[key] || c.behindPin[path.Dir(key)]
	isUnused := !c.tree.covered[key] && !waitsBehindPin
	return one.named || isUnused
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
	roots := slices.DeleteFunc(c.roots(wereOwned), func(node *Node) bool { return slices.Contains(c.oldCopies, node) })
	isAlive := map[*Node]bool{}
	for _, node := range reachable(append(roots, c.trunkRoots...)) {
		isAlive[node] = true
	}
	isDead := func(node *Node) bool { return !isAlive[node] }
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

func (c *collector) addLoose(one *candidate) {
	isMisspelled := misspelledKinds(one.Objects) != nil
	if one.fault == nil {
		one.Objects, one.fault = wellFormed(one.Objects, c.Namespace)
		one.Written, one.AppPartlyRead = one.Objects, one.fault != nil
	}
	if len(one.Objects) > 0 {
		c.tree.Deliveries = append(c.tree.Deliveries, one.Delivery)
	}
	gap := Gap{Path: one.Path, Key: one.Path.Key(), Cause: one.fault}
	switch {
	case one.fault != nil:
		shown := evidenceOf(one.Path)
		files := shown.files
		gap.Kind, gap.Matters = sortFault(one, shown)
		if isMisspelled {
			gap.Kind, gap.Matters = Broken, true
		}
		gap.Fingerprint = fingerprintOf(slices.Concat(files, one.inputs.Files()))
		if one.Path.IsDir() {
			gap.Files = files
		}
		c.tree.read.addNames(files...)
	case one.rendering != nil && len(doubtsIn(one.rendering)) > 0:
		gap.Kind, gap.Matters, gap.Cause = Doubtful, true, errors.Join(doubtsIn(one.rendering)...)
		gap.Fingerprint = fingerprintOf(nil, contentsOf(one.Objects))
	default:
		return
	}
	c.tree.Gaps = append(c.tree.Gaps, gap)
}

// sortFault decides what it means that a file or package which no Application uses cannot be read.
func sortFault(one *candidate, shown *evidence) (kind GapKind, matters bool) {
	data, err := one.Path.Read(manifest.MaxManifestBytes)
	isUnreadableFile := err != nil && !one.Path.IsDir()
	if one.named || isUnreadableFile {
		return Broken, true
	}
	relative := one.Path.Name()
	if !one.Path.IsInRepository() {
		relative = one.Path.Base()
	}
	isSample := templateSyntax.Match(data) || examplePath.MatchString(relative) || isChart(one.Path)
	isOurPackage := one.Path.IsDir() && shown.mayHoldClusters
	switch {
	case onlyQuotes(one.Source, data):
		return Template, false
	case shown.showsCluster && !isSample:
		return Broken, true
	}
	return Template, shown.showsCluster || applicationKind.Match(data) || isOurPackage
}
