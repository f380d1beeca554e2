package plan

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/vks-cmp/vks-cmp/internal/argocd/audit"
	"github.com/vks-cmp/vks-cmp/internal/argocd/delivery"
	"github.com/vks-cmp/vks-cmp/internal/argocd/diff"
	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/base/report"
	"github.com/vks-cmp/vks-cmp/internal/predict"
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
	"github.com/vks-cmp/vks-cmp/internal/vks/redact"
	"github.com/vks-cmp/vks-cmp/internal/vks/syncoption"
)

// change is the planning of one Cluster that exists before and after.
type change struct {
	*predict.Outcome
	planner *planner
	edits   []manifest.Change

	// liveClass is the live one, whose patches are in force.
	liveClass *cluster.Class
}

// planChange takes the reasons that bear on every group, and that no pause holds back.
func (p *planner) planChange(o *predict.Outcome, bearings ...reason) {
	c := &change{planner: p, Outcome: o, liveClass: o.ClassInForce()}
	c.edits = slices.DeleteFunc(o.Changes(), func(edit manifest.Change) bool { return !edit.Path.Within(cluster.Spec) })
	if len(c.edits) > 0 || c.Rival() != "" {
		p.sent = append(p.sent, o)
	}
	bearings = slices.Concat(c.wholeReasons(), bearings)
	c.reportHidden()
	planned := Cluster{Namespace: c.Declared().GetNamespace(), Name: c.Declared().GetName(), Supervisor: o.Delivery().Server()}
	planned.File, _ = c.Declared().Place(nil)
	for _, group := range c.After().Groups() {
		old, existed := c.Before().Counterpart(group)
		if !existed {
			planned.Groups = append(planned.Groups, p.newGroup(nil, group, reason{cluster.Create, "the pool is new"}))
			continue
		}
		own := c.reasons(old, group)
		row := p.newGroup(c.Live(), old, slices.Concat(c.applyHolds(old, group, own), bearings)...)
		if row.Effect == cluster.Deferred {
			row.Later, row.held = groupOf(old.Name, own).Effect, own
		}
		c.noteSpare(&row, group)
		if size, hasSize := group.Replicas(); hasSize && c.resizes(group) {
			row.Size = &size
		}
		row.Bounds, row.Shrinks = boundsOf(group), shrinks(old, group, row.Nodes)
		planned.Groups = append(planned.Groups, row)
	}
	for _, old := range c.Before().Groups() {
		if _, stays := c.After().Counterpart(old); !stays {
			planned.Groups = append(planned.Groups, p.newGroup(c.Live(), old, reason{cluster.Delete, "the pool is removed or renamed"}))
		}
	}
	p.Clusters = append(p.Clusters, planned)
	p.addPeak(o)
}

func (c *change) resizes(group cluster.Group) bool {
	return slices.ContainsFunc(c.edits, func(edit manifest.Change) bool { return edit.Path.Within(group.ReplicasPath()) })
}

// destroys says why a sync of a Cluster or a TKC is no ordinary apply. It is nil where it is one. live may be nil.
func destroys(d delivery.Delivery, declared *manifest.Object, live *cluster.Cluster) *reason {
	cause := audit.Destroys(d.App, &cluster.Cluster{Object: declared}, live)
	switch {
	case cause == "":
		return nil
	case isRecreatedBySync(declared):
		return &reason{cluster.Delete, cause}
	}
	return &reason{cluster.Unknown, cause}
}

func (c *change) wholeReasons() (reasons []reason) {
	doubt := func(text string) { reasons = append(reasons, reason{cluster.Unknown, text}) }
	if cause := destroys(c.Delivery(), c.Declared().Object, c.Live()); cause != nil {
		reasons = append(reasons, *cause)
	}
	if c.Rival() != "" {
		doubt("Application " + c.Rival() + " delivers it too")
	}
	if len(c.edits) > 0 && c.Live() != nil && c.Live().IsStalled() {
		doubt("its topology has stalled, and an edit that frees it releases all that is pending")
	}
	if len(c.edits) > 0 && c.MayDropLiveFields() {
		doubt(clientSideSync)
	}
	return reasons
}

var clientSideSync = "its Application " + syncoption.Hazard(syncoption.NoServerSideApply)

func boundsOf(group cluster.Group) string {
	if !group.Autoscaled() {
		return ""
	}
	least, most := group.Bounds()
	return least + " to " + most
}

// shrinks reports whether the group's new size or bound is below what it has.
func shrinks(old, group cluster.Group, nodes *int64) bool {
	was, hadSize := old.Replicas()
	now, hasSize := group.Replicas()
	if !group.Autoscaled() {
		switch {
		case hadSize && hasSize:
			return now < was
		case hadSize:
			// Cluster API takes a size that is dropped for 1.
			return was > 1
		}
		return hasSize && nodes != nil && now < *nodes
	}
	_, oldMost := old.Bounds()
	_, most := group.Bounds()
	limit, _ := strconv.ParseInt(most, 10, 64)
	oldLimit, _ := strconv.ParseInt(oldMost, 10, 64)
	if nodes != nil {
		oldLimit = *nodes
	}
	limitFalls := most != oldMost && limit < oldLimit
	sizeFalls := hadSize && hasSize && now < was
	return limitFalls || sizeFalls
}

// reportHidden tells of an edit that an ignore rule keeps from starting a sync.
func (c *change) reportHidden() {
	if c.Delivery().App == nil || len(c.edits) == 0 {
		return
	}
	hidden, _ := diff.Hidden(*c.Delivery().App, c.Declared().Object)
	for _, edit := range c.edits {
		if rule := hidden.By(edit.Path); rule != "" && c.Declared().Has(edit.Path) {
			c.planner.Findings.Add(
				report.Warning,
				report.RuleHidesField,
				c.Declared().Object,
				edit.Path,
				fmt.Sprintf(
					"the ignore rule %s hides the edit to %s, so it takes effect only with some later sync",
					rule,
					edit.Path,
				),
				"see `vks-cmp check`",
			)
		}
	}
}

func (p *planner) newGroup(live *cluster.Cluster, of cluster.Group, reasons ...reason) Group {
	group := groupOf(of.Name, reasons)
	group.Nodes, group.Bounds = p.state.NodeCount(live, of), boundsOf(of)
	return group
}

// groupOf has the worst of the reasons' effects, and lists the worst first.
func groupOf(name string, reasons []reason) Group {
	group := Group{Name: name, Effect: cluster.None, Reasons: []string{}, causes: slices.Clone(reasons)}
	slices.SortStableFunc(group.causes, func(a, b reason) int {
		return slices.Index(cluster.Effects, b.effect) - slices.Index(cluster.Effects, a.effect)
	})
	group.causes = slices.Compact(group.causes)
	for _, one := range group.causes {
		group.Reasons = append(group.Reasons, one.text)
		if one.effect.Worse(group.Effect) {
			group.Effect = one.effect
		}
	}
	return group
}

func (c *change) reasons(old, group cluster.Group) []reason {
	reasons := c.imageReasons(old, group)
	patches := c.planner.patches.of(c.liveClass)
	for _, edit := range c.edits {
		if one, applies := c.fieldReason(group, edit, patches); applies && !cluster.OnlyRespells(edit, old, group, c.liveClass) {
			reasons = append(reasons, one)
		}
	}
	reasons = append(reasons, c.variableReasons(old, group, patches)...)
	if name := c.After().Class().Name; slices.Contains(c.planner.changedClasses, name) {
		reasons = append(reasons, reason{cluster.Unknown, "its class " + name + " changes too"})
	}
	for _, unsure := range c.Unsure() {
		if group.Receives(unsure.Path) && !c.DryRun().Admitted {
			reasons = append(reasons, reason{cluster.Unknown, unsure.Path.String() + ": " + unsure.Cause})
		}
	}

	for _, hold := range old.Holds() {
		if !slices.Contains(group.Holds(), hold) {
			reasons = append(reasons, reason{cluster.Unknown, hold + " ends, and what it has held back takes effect"})
		}
	}
	return reasons
}

// fieldReason is the table's word on an edit that is neither a variable's nor the version's.
func (c *change) fieldReason(group cluster.Group, edit manifest.Change, patches *patches) (reason, bool) {
	_, _, isVariable := cluster.SplitVariable(edit.Path)
	if isVariable || edit.Path.Within(cluster.VersionPath) || !group.Receives(edit.Path) {
		return reason{}, false
	}
	field := cluster.Describe(edit.Path)
	one := reason{field.Effect, c.describe(edit, field)}
	className, _ := c.After().ClassPaths()
	_, behavesAsStock := c.After().Behaviour(c.liveClass)
	isStock := c.Before().Class().IsStock() && c.After().Class().IsStock()
	changesClass := edit.Path.Within(className) || edit.Path.Within(group.ClassPath())
	switch {
	case edit.Path.Within(group.SelectorPath()):
		// Its effect is the image's.
		one.effect = cluster.None
	case changesClass && !isStock:
		one = reason{cluster.Unknown, one.text + "; the two classes' templates decide"}
	case edit.Path.Within(className) && cluster.IsRebased(c.Before(), c.After()):
		one = reason{cluster.Unknown, one.text + "; the Supervisor keeps the newer class (unverified)"}
	case edit.Path.Within(group.ReplicasPath()) && isFewer(edit):
		one.text = "shrinks, " + one.text
	case edit.Path.Within(group.ReplicasPath()) && edit.New == nil && !group.Autoscaled():
		one.text += "; without replicas it may shrink to 1"
	case edit.Path.Within(group.MetadataPath()) && field.Effect == cluster.InPlace && !behavesAsStock && !patches.decide():
		one = reason{cluster.Unknown, one.text + "; the class's patches, which are not in sight, receive it"}
	}
	return one, one.effect != cluster.None
}

func isFewer(edit manifest.Change) bool {
	was, hadSize := edit.Old.(int64)
	now, hasSize := edit.New.(int64)
	return hadSize && hasSize && now < was
}

func (c *change) describe(edit manifest.Change, field cluster.Field) string {
	v := c.Redact()
	path := v.Path(edit.Path)
	name := path.String()
	if variable, inner, isVariable := cluster.SplitVariable(path); isVariable {
		name = "variable " + append(manifest.At(variable), inner...).String()
	} else if _, inner, inGroup := cluster.SplitGroup(path); inGroup {
		name = inner.String()
	} else if path.Within(cluster.Topology) {
		name = path[len(cluster.Topology):].String()
	}
	old, current := v.Show(edit.Path, edit.Old), v.Show(edit.Path, edit.New)
	text := fmt.Sprintf("%s: %s → %s", name, old, current)
	switch {
	case edit.Reordered:
		text = name + " changes its order"
	case old == current && !v.ShowValues:
		text = name + " changed; " + redact.Hint
	case strings.Contains(old+current, redact.Hidden):
		text += "; " + redact.Hint
	}
	if field.Unverified() {
		text += " (effect unverified)"
	}
	return text
}

// applyHolds applies what holds back a group: the Cluster's pause, or a deferred upgrade.
func (c *change) applyHolds(old, group cluster.Group, reasons []reason) []reason {
	cause := ""
	behind, behindKnown := c.isBehind(old)
	switch {
	// A pause that Git does not declare is the Supervisor's, and passes by itself.
	case c.Declared().Paused() && len(reasons) > 0:
		cause = "the Cluster is paused"
	case c.Before().Paused() && !c.After().Paused():
		return append(reasons, reason{cluster.Unknown, "the pause ends, and what changed during it takes effect"})
	case c.VersionMoves() || behind:
		cause = group.Deferral()
	}
	if cause == "" && old.Deferral() != "" && group.Deferral() == "" {
		if behind {
			return append(reasons, reason{cluster.Roll, "its deferred upgrade to " + string(c.After().Version()) + " goes ahead"})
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
	if c.Live() == nil {
		return false, false
	}
	nodes, found := c.planner.state.Nodes(c.Live(), group)
	return found && nodes.Template != c.Live().Version(), found
}
