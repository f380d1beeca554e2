package change

import (
	"slices"

	"github.com/vks-cmp/vks-cmp/internal/argocd"
	"github.com/vks-cmp/vks-cmp/internal/base/filetree"
	"github.com/vks-cmp/vks-cmp/internal/repo"
)

// gapKey is the same for one gap on both sides, as long as its inputs are.
type gapKey struct {
	kind                   repo.GapKind
	node, key, fingerprint string
}

func keyOfGap(gap repo.Gap) gapKey {
	key := gapKey{kind: gap.Kind, key: gap.Key, fingerprint: gap.Fingerprint}
	if gap.Node != nil {
		key.node = gap.Node.Key
	}
	return key
}

// gapsMissingFrom returns the gaps that the other side does not have as they are.
func gapsMissingFrom(other, gaps repo.Gaps) (missing []*repo.Gap) {
	isShared := map[gapKey]bool{}
	for _, gap := range other {
		isShared[keyOfGap(gap)] = true
	}
	for i, gap := range gaps {
		if !isShared[keyOfGap(gap)] {
			missing = append(missing, &gaps[i])
		}
	}
	return missing
}

func (c *Change) gapDifferences() (differences []Difference) {
	for _, gap := range gapsMissingFrom(c.Before.Gaps, c.After.Gaps) {
		facts := c.factsOfGap(gap, "changes, and cannot be read as Argo CD reads it")
		facts.Hashes = [2]string{c.fingerprintBefore(gap), gap.Fingerprint}
		differences = append(differences, &Gap{Facts: facts, After: gap})
	}
	for _, gap := range gapsMissingFrom(c.After.Gaps, c.Before.Gaps) {
		facts := c.factsOfGap(gap, "changes, and not all that it held in the base could be read")
		facts.Hashes[0] = gap.Fingerprint
		differences = append(differences, &Gap{Facts: facts, Before: gap})
	}
	return differences
}

// fingerprintBefore is that of the base's gap in the same place, or "".
func (c *Change) fingerprintBefore(gap *repo.Gap) string {
	for _, old := range c.Before.Gaps {
		if old.Key == gap.Key && old.Node == c.counterparts[gap.Node] {
			return old.Fingerprint
		}
	}
	return ""
}

func (c *Change) factsOfGap(gap *repo.Gap, text string) Facts {
	if gap.Node == nil {
		facts := Facts{Subject: Subject{Name: gap.Key}, Text: text}
		if !gap.Path.IsZero() {
			facts.Subject.Name, facts.File = gap.Path.Name(), gap.Path.InWorkTree()
			facts.inputs = func() []filetree.Path { return append(slices.Clone(gap.Files), gap.Path) }
		}
		return facts
	}
	facts := c.factsOfNode(nil, gap.Node, text)
	facts.Hashes = [2]string{}
	facts.inputs = func() []filetree.Path { return slices.Concat(inputsOfOwners(gap.Node), gap.Node.Inputs()) }
	return facts
}

// MayHide reports whether a gap of either side may hold a Cluster or an Application.
// It heeds vks-cmp/managed only where both sides have it.
func (c *Change) MayHide(gap repo.Gap) bool {
	node := gap.Node
	if node == nil {
		return gap.Matters
	}
	if other := c.counterparts[node]; argocd.OptsOut(node.Written) {
		isOnlyInBase := other == nil && slices.Contains(c.Before.Nodes, node)
		optsOutOnBothSides := other != nil && argocd.OptsOut(other.Written)
		if isOnlyInBase || optsOutOnBothSides {
			return false
		}
	}
	isUnread := !slices.Contains([]repo.GapKind{repo.Doubtful, repo.Guessed, repo.Hidden, repo.LiveGenerator}, gap.Kind)
	if gap.Matters || node.IsSet() || !isUnread {
		return gap.Matters
	}
	// Wherever Argo CD runs, such a source may be what makes the Applications that Git lacks.
	mayMakeApplications := c.MayHoldApplications(node.App.Server()) && len(c.OfUnknownApplications()) > 0
	return mayMakeApplications || node.App.DeliversToArgoCD() || c.MayBeSupervisor(node.App.Server())
}

// IsUnread reports whether a gap may hold Clusters or Applications that are not seen at all.
func (c *Change) IsUnread(gap repo.Gap) bool {
	return gap.Kind != repo.Doubtful && !gap.IsSettled && c.MayHide(gap)
}

// HidesClusters reports whether something at a node or below it was not read, and may hold a Cluster.
func (c *Change) HidesClusters(node *repo.Node) bool {
	return slices.ContainsFunc(node.Subtree(), func(below *repo.Node) bool {
		return slices.ContainsFunc(below.Gaps, func(gap repo.Gap) bool { return c.IsUnread(gap) })
	})
}
