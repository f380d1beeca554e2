package change

import (
	"cmp"
	"slices"

	"github.com/vks-cmp/vks-cmp/internal/argocd/delivery"
	"github.com/vks-cmp/vks-cmp/internal/base/filetree"
	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/repo"
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
)

// pairNodes finds each node on the other side. Two Argo CDs may have namesakes, so the likeliest pairs are made first.
func pairNodes(before, after []*repo.Node) map[*repo.Node]*repo.Node {
	byKey := map[string][]*repo.Node{}
	for _, node := range after {
		byKey[node.Key] = append(byKey[node.Key], node)
	}
	isUnchanged := func(old, node *repo.Node) bool { return isSameContent(old.Object, node.Object) }
	isInSameFile := func(old, node *repo.Node) bool { return old.Origin().Name() == node.Origin().Name() }
	isAny := func(_, _ *repo.Node) bool { return true }

	counterparts := map[*repo.Node]*repo.Node{}
	for _, matches := range []func(old, node *repo.Node) bool{isUnchanged, isInSameFile, isAny} {
		for _, old := range before {
			for _, node := range byKey[old.Key] {
				if counterparts[old] == nil && counterparts[node] == nil && matches(old, node) {
					counterparts[old], counterparts[node] = node, old
				}
			}
		}
	}
	return counterparts
}

// Counterpart is the same Application or ApplicationSet on the other side, or nil.
func (c *Change) Counterpart(node *repo.Node) *repo.Node { return c.counterparts[node] }

// Syncs reports whether the change gives an Application of the side After something to sync.
func (c *Change) Syncs(node *repo.Node) bool {
	if node == nil {
		return false
	}
	old := c.counterparts[node]
	return old == nil || !manifest.Equal(old.Get(cluster.Spec), node.Get(cluster.Spec)) || !deliverSame(old, node)
}

// deliverSame reports whether two Applications have the same objects.
func deliverSame(a, b *repo.Node) bool {
	return slices.EqualFunc(a.Deliveries, b.Deliveries, func(a, b delivery.Delivery) bool { return haveSameContent(a.Objects, b.Objects) })
}

// Below returns the Clusters that a node of either side delivers or tracks, by itself or through what it owns.
func (c *Change) Below(node *repo.Node) (clusters []*Cluster) {
	isListed := map[*Cluster]bool{}
	for _, below := range node.Subtree() {
		for _, one := range c.clustersOf[below] {
			if !isListed[one] {
				isListed[one] = true
				clusters = append(clusters, one)
			}
		}
	}
	return clusters
}

func (c *Change) nodeDifferences() (differences []Difference) {
	namesakes := map[string][]*repo.Node{}
	for _, node := range c.After.Nodes {
		if c.counterparts[node] != nil && !node.MayNotExist {
			namesakes[node.Key] = append(namesakes[node.Key], node)
		}
	}
	for _, old := range c.Before.Nodes {
		if c.counterparts[old] == nil {
			differences = append(differences, &Node{Facts: c.factsOfNode(old, nil, "leaves Git"), Before: old})
		}
	}
	for _, node := range c.After.Nodes {
		old := c.counterparts[node]
		if old == nil {
			differences = append(differences, &Node{Facts: c.factsOfNode(nil, node, "comes"), After: node, Namesakes: namesakes[node.Key]})
			continue
		}
		if !c.areCounterparts(old.Owners, node.Owners) {
			differences = append(differences, &Node{Facts: c.factsOfNode(old, node, "gets another owner"), Before: old, After: node})
		}
		for _, field := range manifest.Diff(old.Content(), node.Content()) {
			facts := c.factsOfNode(old, node, "changes in "+field.Path.String())
			facts.Hashes = [2]string{Hash(field.Old), Hash(field.New)}
			facts.File, facts.Line = node.Written.Place(field.Path)
			differences = append(differences, &NodeField{Facts: facts, Before: old, After: node, Field: field})
		}
	}
	return differences
}

// areCounterparts reports whether two lists have the same nodes, each list of its own side.
func (c *Change) areCounterparts(before, after []*repo.Node) bool {
	isMissing := func(old *repo.Node) bool { return !slices.Contains(after, c.counterparts[old]) }
	return len(before) == len(after) && !slices.ContainsFunc(before, isMissing)
}

// factsOfNode takes a node on each side that has it.
func (c *Change) factsOfNode(old, node *repo.Node, text string) Facts {
	latest := cmp.Or(node, old)
	facts := Facts{Text: text, Clusters: c.Below(latest)}
	facts.Subject = Subject{Kind: latest.GetKind(), Namespace: latest.GetNamespace(), Name: latest.GetName()}
	facts.File, facts.Line = latest.Written.Place(nil)
	for side, one := range []*repo.Node{old, node} {
		if one != nil {
			facts.Hashes[side] = hashOfObject(one.Object)
		}
	}
	facts.inputs = func() []filetree.Path { return slices.Concat(inputsOfOwners(old), inputsOfOwners(node)) }
	return facts
}
