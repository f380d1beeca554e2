package repo

import (
	"slices"

	"github.com/vks-cmp/vks-cmp/internal/argocd"
	"github.com/vks-cmp/vks-cmp/internal/argocd/delivery"
	"github.com/vks-cmp/vks-cmp/internal/base/filetree"
	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
)

// addInterims is called on the collector of a change's second side. Argo CD sees a commit everywhere at once, and a node's own
// change reaches it only through its parent. So each node of the base that changes or goes is read from the new files too.
func (c *collector) addInterims(before, after []*Node) {
	isUnchanged, stays := map[string]bool{}, map[string]bool{}
	for _, node := range after {
		isUnchanged[node.Key+whatItRenders(node)], stays[node.Key] = true, true
	}
	scratch := newCollector(c.ctx, c.Query, c.shared)
	scratch.repos, scratch.running = c.repos, c.running
	var racing, interims []*Node
	for _, old := range before {
		actsByItself := old.IsSet() || old.App.AutoSyncs()
		if actsByItself && !isUnchanged[old.Key+whatItRenders(old)] {
			interim := scratch.newNode(old.Object, delivery.Delivery{}, nil)
			racing, interims = append(racing, old), append(interims, interim)
		}
		if !actsByItself && !stays[old.Key] {
			old.IfLeftRunning = scratch.newNode(old.Object, delivery.Delivery{}, nil)
		}
	}
	// An Application may run with other sources or options than Git gives it, such as a parameter that was set by hand.
	var strayed, asLive []*Node
	for _, old := range before {
		if !old.IsSet() && old.Live != nil && sourcesOf(old.Live.Object) != sourcesOf(old.Object) {
			strayed, asLive = append(strayed, old), append(asLive, scratch.newNode(old.Live.Object, delivery.Delivery{}, nil))
		}
	}
	scratch.renderWaiting()
	for i, old := range racing {
		old.addInterim(interims[i], map[*Node]bool{})
	}
	for i, old := range strayed {
		if slices.ContainsFunc(asLive[i].Inputs(), func(file filetree.Path) bool { return c.changed[file.Name()] }) {
			old.addInterim(asLive[i], map[*Node]bool{})
		}
	}
}

// whatItRenders spells the fields that decide what a node delivers, and where.
func whatItRenders(node *Node) string {
	if node.IsSet() {
		return manifest.Compact(node.Get(cluster.Spec))
	}
	return sourcesOf(node.Object) + " " + node.App.Server() + " " + node.App.DestinationNamespace()
}

func sourcesOf(app *manifest.Object) string {
	return manifest.Compact([]any{app.Get(argocd.SourcePath), app.Get(argocd.SourcesPath), app.Get(argocd.DrySourcePath)})
}

// addInterim also pairs the children that the interim node would change.
func (n *Node) addInterim(interim *Node, isVisited map[*Node]bool) {
	// Argo CD acts on nothing of a node that does not render whole. What vks-cmp cannot read has entries of its own.
	isUnread := func(gap Gap) bool { return gap.Kind != Doubtful && gap.Kind != LiveGenerator }
	actsByItself := interim.IsSet() || interim.App.AutoSyncs()
	if isVisited[n] || !actsByItself || slices.ContainsFunc(interim.Gaps, isUnread) {
		return
	}
	isVisited[n] = true
	n.Interims = append(n.Interims, interim)
	for _, child := range n.Children {
		if own := interim.ChildLike(child); own != nil && whatItRenders(own) != whatItRenders(child) {
			child.addInterim(own, isVisited)
		}
	}
}

// ChildLike returns the child of the same kind and name as a node of another tree, or nil.
func (n *Node) ChildLike(other *Node) *Node {
	for _, child := range n.Children {
		if child.GetKind() == other.GetKind() && child.GetName() == other.GetName() {
			return child
		}
	}
	return nil
}
