package plan

import (
	"github.com/vks-cmp/vks-cmp/internal/argocd"
	"github.com/vks-cmp/vks-cmp/internal/base/report"
	"github.com/vks-cmp/vks-cmp/internal/repo"
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
)

// gapKey is the same for one gap in both trees, as long as its inputs are.
type gapKey struct {
	kind                   repo.GapKind
	node, key, fingerprint string
}

func keyOf(gap repo.Gap) gapKey {
	key := gapKey{kind: gap.Kind, key: gap.Key, fingerprint: gap.Fingerprint}
	if gap.Node != nil {
		key.node = gap.Node.Key
	}
	return key
}

// sharedGaps returns the keys of those that both trees have.
func sharedGaps(both repo.Comparison) map[gapKey]bool {
	inBase, shared := map[gapKey]bool{}, map[gapKey]bool{}
	for _, gap := range both.Base.Gaps {
		inBase[keyOf(gap)] = true
	}
	for _, gap := range both.Head.Gaps {
		shared[keyOf(gap)] = inBase[keyOf(gap)]
	}
	return shared
}

func (c *comparison) stays(gap repo.Gap) bool { return c.sharedGaps[keyOf(gap)] }

// matters heeds vks-cmp/managed only where the base has it too, or lacks the Application: a change does not choose its judge.
func (c *comparison) matters(gap repo.Gap) bool {
	if gap.Node == nil {
		return gap.Matters
	}
	optsOut := argocd.OptsOut(gap.Node.Written)
	if old := c.predecessors[gap.Node]; old != nil {
		optsOut = optsOut && argocd.OptsOut(old.Written)
	}
	return gap.Matters && !optsOut
}

// compareGaps enters what was not read, where it comes, goes or changes.
func (c *comparison) compareGaps() {
	reported := map[*repo.Node]bool{}
	for _, gap := range c.Head.Gaps {
		switch {
		case c.stays(gap):
		case c.matters(gap) && gap.Kind == repo.Absent && c.wasHarmless(gap.Node):
			c.record(HarmlessThings, cluster.None, gap.Node.Label(), "its path does not exist, so Argo CD syncs nothing")
		case c.matters(gap) || c.hadClusters(gap.Node):
			c.reportGap(gap)
			reported[gap.Node] = true
		case gap.Node != nil:
			c.record(HarmlessThings, cluster.None, gap.Node.Label(), "a source that is not read changes, and holds no Cluster")
		}
	}
	for _, gap := range c.Base.Gaps {
		// An Application that goes has its entry from the cascade.
		successor := c.successors[gap.Node]
		switch {
		case c.stays(gap) || !c.matters(gap) || gap.Kind == repo.Absent || gap.Kind == repo.Template:
		case gap.Node == nil && gap.Kind == repo.Broken:
			c.Findings.AddFault(report.Unknown, report.NotChecked, gap.Cause, "plan against --snapshot or --live for what this held")
		case successor == nil || reported[successor]:
		case gap.Kind == repo.Doubtful:
			c.leaveUnclaimed(successor, "the base revision of "+successor.Label()+" could not be read as Argo CD reads it")
		default:
			c.unknown(successor.Written, "it changes, and not all that it held in the base revision could be read")
		}
	}
}

// wasHarmless reports whether the base shows a node whole, and with nothing of ours below it.
func (c *comparison) wasHarmless(node *repo.Node) bool {
	old := c.predecessors[node]
	return old != nil && !hidesClusters(old) && !c.hadClusters(node)
}

func (c *comparison) hadClusters(node *repo.Node) bool {
	old := c.predecessors[node]
	return old != nil && len(c.before.clustersBelow(old)) > 0
}

func (c *comparison) reportGap(gap repo.Gap) {
	findings := gap.Findings()
	for i := range findings {
		findings[i].Binding = gap.Fingerprint
	}
	c.Findings = append(c.Findings, findings...)
	c.Unreadable = c.Unreadable || gap.Kind == repo.Broken
	isUncertain := gap.Kind == repo.Doubtful || gap.Kind == repo.LiveGenerator
	if gap.Node != nil && isUncertain {
		c.bearOn(
			c.after.clustersBelow(gap.Node),
			reason{cluster.Unknown, "not all that decides what " + gap.Node.Label() + " delivers is known"},
		)
	}
}
