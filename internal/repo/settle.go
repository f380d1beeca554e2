package repo

import (
	"errors"
	"maps"
	"path/filepath"
	"slices"

	"github.com/vks-cmp/vks-cmp/internal/argocd/render"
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
	path := c.shared.key(one.Source)
	if c.delivered[path] && one.fault == nil {
		return false
	}
	waitsBehindPin := c.tree.pinned[path] || c.tree.pinned[filepath.Dir(path)]
	isUnused := !c.tree.covered[path] && !waitsBehindPin
	return one.named || isUnused
}

// livingNodes returns the roots and all that they own, in the order in which they were met.
func (c *collector) livingNodes(wereOwned map[string]bool) []*Node {
	delivered := map[string]bool{}
	for _, node := range c.nodes {
		delivered[node.Key] = delivered[node.Key] || len(node.Owners) > 0
	}
	var roots []*Node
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
	isAlive := map[*Node]bool{}
	for _, node := range reachable(roots) {
		isAlive[node] = true
	}
	isDead := func(node *Node) bool { return !isAlive[node] }
	living := slices.DeleteFunc(slices.Clone(c.nodes), isDead)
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
	gap := Gap{Source: c.shared.inWorkTree(one.Source), Key: c.shared.key(one.Source), Cause: one.fault}
	switch {
	case one.fault != nil:
		shown := evidenceOf(one.Source)
		files := slices.Sorted(maps.Keys(shown.files))
		gap.Kind, gap.Matters = sortFault(one, shown)
		if isMisspelled {
			gap.Kind, gap.Matters = Broken, true
		}
		gap.Fingerprint = fingerprintOf(boundaryOf(one.Source), files)
		if IsDir(one.Source) {
			gap.Files = files
		}
		for _, name := range files {
			c.tree.read.add(c.shared.key(name))
		}
	case one.rendering != nil && len(doubtsIn(one.rendering)) > 0:
		gap.Kind, gap.Matters, gap.Cause = Doubtful, true, errors.Join(doubtsIn(one.rendering)...)
		gap.Fingerprint = fingerprintOf("", nil, contentsOf(one.Objects))
	default:
		return
	}
	c.tree.Gaps = append(c.tree.Gaps, gap)
}

// sortFault decides what it means that a file or package which no Application uses cannot be read.
func sortFault(one *candidate, shown *evidence) (kind GapKind, matters bool) {
	boundary := boundaryOf(one.Source)
	if _, err := render.Confine(boundary, one.Source); one.named || err != nil {
		return Broken, true
	}
	data, _ := manifest.ReadFile(one.Source, manifest.MaxManifestBytes)
	relative, _ := filepath.Rel(boundary, one.Source)
	isSample := templateSyntax.Match(data) || examplePath.MatchString(filepath.ToSlash(relative)) || IsChart(one.Source)
	isOurPackage := IsDir(one.Source) && shown.mayHoldClusters
	switch {
	case onlyQuotes(one.Source, data):
		return Template, false
	case shown.showsCluster && !isSample:
		return Broken, true
	}
	return Template, shown.showsCluster || applicationKind.Match(data) || isOurPackage
}
