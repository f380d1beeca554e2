package plan

import (
	"fmt"
	"slices"

	"github.com/vks-cmp/vks-cmp/internal/apply"
	"github.com/vks-cmp/vks-cmp/internal/cluster"
	"github.com/vks-cmp/vks-cmp/internal/manifest"
)

// Annotations with which Cluster API postpones a pool's upgrade.
const (
	annotationDefer = "topology.cluster.x-k8s.io/defer-upgrade"
	annotationHold  = "topology.cluster.x-k8s.io/hold-upgrade-sequence"
)

// change is one Cluster before and after.
type change struct {
	*planner
	// declared gives findings their places. live is nil where the snapshot lacks it.
	declared, live *cluster.Cluster
	// requested is what the webhooks get, and after what they leave.
	before, requested, after *cluster.Cluster
	// fromGit is set where before is a manifest, and admitted where after is a dry run's.
	fromGit, admitted bool
	unsure            []apply.Unsure
	edits             []manifest.Change
	images            images
}

// reason is one cause of an effect.
type reason struct {
	effect cluster.Effect
	text   string
}

func (c *change) plan() Cluster {
	for _, edit := range manifest.Diff(c.before.Object.Object, c.after.Object.Object) {
		// The API versions spell the Supervisor's references differently.
		isReference := !edit.Path.Within(cluster.Topology) && cluster.Describe(edit.Path).Writer == cluster.Supervisor && !c.declared.Has(edit.Path)
		if !apply.IsNoise(edit) && !isReference && edit.Path[0].Field == "spec" {
			c.edits = append(c.edits, edit)
		}
	}
	c.resolveImages()
	planned := Cluster{Namespace: c.declared.GetNamespace(), Name: c.declared.GetName()}
	for _, group := range c.after.Groups() {
		old, existed := c.before.Counterpart(group)
		if !existed {
			planned.Groups = append(planned.Groups, Group{group.Name, cluster.Create, []string{"the pool is new"}, c.nodeCount(nil, group)})
			continue
		}
		planned.Groups = append(planned.Groups, newGroup(group.Name, c.nodeCount(c.live, old), c.postpone(old, group, c.reasons(old, group))))
	}
	for _, old := range c.before.Groups() {
		if _, stays := c.after.Counterpart(old); !stays {
			planned.Groups = append(planned.Groups, Group{old.Name, cluster.Delete, []string{"the pool is removed or renamed"}, c.nodeCount(c.live, old)})
		}
	}
	return planned
}

func newGroup(name string, nodes *int64, reasons []reason) Group {
	group := Group{Name: name, Effect: cluster.None, Reasons: []string{}, Nodes: nodes}
	slices.SortStableFunc(reasons, func(a, b reason) int {
		return slices.Index(cluster.Effects, b.effect) - slices.Index(cluster.Effects, a.effect)
	})
	for _, one := range slices.Compact(reasons) {
		if group.Reasons = append(group.Reasons, one.text); one.effect.Worse(group.Effect) {
			group.Effect = one.effect
		}
	}
	return group
}

func (c *change) reasons(old, group cluster.Group) []reason {
	reasons := c.imageReasons(old, group)
	class := c.state.Class(c.after)
	patches := c.patches.of(class)
	for _, edit := range c.edits {
		if one, applies := c.fieldReason(group, edit, patches); applies {
			reasons = append(reasons, one)
		}
	}
	reasons = append(reasons, c.variableReasons(old, group, class, patches)...)
	if name := c.after.Class().Name; slices.Contains(c.changedClasses, name) {
		reasons = append(reasons, reason{cluster.Unknown, "its class " + name + " changes too"})
	}
	for _, unsure := range c.unsure {
		if reaches(group, unsure.Path) {
			text := unsure.Cause
			if len(unsure.Path) > 0 {
				text = unsure.Path.String() + ": " + text
			}
			reasons = append(reasons, reason{cluster.Unknown, text})
		}
	}
	return reasons
}

// reaches reports whether a field bears on the group.
func reaches(group cluster.Group, path manifest.Path) bool {
	if owner, _, inGroup := cluster.SplitGroup(path); inGroup {
		return slices.Equal(owner, group.Path)
	}
	if name, _, isVariable := cluster.SplitVariable(path); isVariable {
		return group.VariablePath(name).Within(cluster.Variables)
	}
	return true
}

// fieldReason is the table's word on an edit that is neither a variable's nor the version's.
func (c *change) fieldReason(group cluster.Group, edit manifest.Change, patches *patches) (reason, bool) {
	_, _, isVariable := cluster.SplitVariable(edit.Path)
	if isVariable || edit.Path.Within(cluster.VersionPath) || !reaches(group, edit.Path) {
		return reason{}, false
	}
	field := cluster.Describe(edit.Path)
	one := reason{field.Effect, describe(edit, field)}
	_, inGroup, _ := cluster.SplitGroup(edit.Path)
	className, _ := c.after.ClassPaths()
	isStock := c.before.Class().IsStock() && c.after.Class().IsStock()
	switch {
	case edit.Path.Within(group.SelectorPath()):
		// Its effect is the image's.
		one.effect = cluster.None
	case (edit.Path.Within(className) || inGroup.Within(manifest.At("class"))) && !isStock:
		one = reason{cluster.Unknown, one.text + "; the two classes' templates decide"}
	case edit.Path.Within(className) && c.fromGit && apply.IsRebased(c.before, c.after):
		one = reason{cluster.Unknown, one.text + "; the Supervisor keeps the newer class (unverified)"}
	case inGroup.Within(manifest.At("replicas")) && edit.New == nil && !group.Autoscaled():
		one.text += "; without replicas it may shrink to 1"
	case inGroup.Within(manifest.At("metadata")) && field.Effect == cluster.InPlace && !isStock && !patches.decide():
		one = reason{cluster.Unknown, one.text + "; the class's patches, which are not in sight, receive it"}
	}
	return one, one.effect != cluster.None
}

func describe(edit manifest.Change, field cluster.Field) string {
	path := edit.Path
	if _, inner, inGroup := cluster.SplitGroup(path); inGroup {
		path = inner
	} else if path.Within(cluster.Topology) {
		path = path[len(cluster.Topology):]
	}
	name := path.String()
	if variable, inner, isVariable := cluster.SplitVariable(edit.Path); isVariable {
		name = "variable " + append(manifest.At(variable), inner...).String()
	}
	text := fmt.Sprintf("%s: %s → %s", name, cluster.Show(edit.Path, edit.Old), cluster.Show(edit.Path, edit.New))
	if edit.Reordered {
		text = name + " changes its order"
	}
	if field.Unverified {
		text += " (effect unverified)"
	}
	return text
}

// postpone applies what holds back a group: the Cluster's pause, or a deferred upgrade.
func (c *change) postpone(old, group cluster.Group, reasons []reason) []reason {
	cause := ""
	behind, behindKnown := c.isBehind(old)
	switch {
	case c.after.Paused() && len(reasons) > 0:
		cause = "the Cluster is paused"
	case c.before.Paused() && !c.after.Paused():
		return append(reasons, reason{cluster.Unknown, "the pause ends, and what changed during it takes effect"})
	case c.images.versionMoves || behind:
		cause = deferral(c.after, group)
	}
	if cause == "" && deferral(c.before, old) != "" && deferral(c.after, group) == "" {
		if behind {
			return append(reasons, reason{cluster.Roll, "its deferred upgrade to " + string(c.after.Version()) + " goes ahead"})
		} else if !behindKnown {
			return append(reasons, reason{cluster.Unknown, "its upgrade is no longer deferred, and goes ahead if one is pending"})
		}
	}
	if cause == "" {
		return reasons
	}
	deferred := []reason{{cluster.Deferred, cause}}
	for _, one := range reasons {
		deferred = append(deferred, reason{cluster.Deferred, "later: " + one.text})
	}
	return deferred
}

func (c *change) isBehind(group cluster.Group) (behind, known bool) {
	if c.live == nil {
		return false, false
	}
	nodes, found := c.state.Nodes(c.live, group)
	return found && nodes.Template != c.live.Version(), found
}

// deferral says why Cluster API postpones the pool's upgrade, or is "".
func deferral(c *cluster.Cluster, group cluster.Group) string {
	if group.IsControlPlane() {
		return ""
	}
	if _, deferred := group.Annotation(annotationDefer); deferred {
		return "its upgrade is deferred by " + annotationDefer
	}
	for _, pool := range c.Groups()[1:] {
		if _, holds := pool.Annotation(annotationHold); holds {
			return "its upgrade is held by " + annotationHold + " on " + pool.Title()
		}
		if pool.Name == group.Name {
			break
		}
	}
	return ""
}
