package nodes

import (
	"fmt"
	"slices"
	"strings"

	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
	"github.com/vks-cmp/vks-cmp/internal/vks/redact"
)

// reasons are those of a group that stays.
func (u update) reasons(old, group cluster.Group) []Reason {
	reasons := u.imageReasons(old, group)
	for _, edit := range u.edits {
		if reason, applies := u.fieldReason(group, edit); applies && !cluster.OnlyRespells(edit, old, group, u.class) {
			reasons = append(reasons, reason.at(edit))
		}
	}
	reasons = append(reasons, u.variableReasons(old, group)...)
	for _, unsure := range u.Unsure() {
		if group.Receives(unsure.Path) && !u.DryRun().Admitted {
			reasons = append(reasons, unknown(unsure.Path.String()+": "+unsure.Cause))
		}
	}
	// The other API version spells some holds in fields that no conversion here carries over.
	stored, _ := u.BeforeAsWritten().Counterpart(old)
	for _, hold := range stored.Holds() {
		if !slices.Contains(group.Holds(), hold) {
			reasons = append(reasons, unknown(hold+" ends, and what it has held back takes effect"))
		}
	}
	return reasons
}

// fieldReason is the table's word on an edit that is neither a variable's nor the version's.
func (u update) fieldReason(group cluster.Group, edit manifest.Change) (reason Reason, applies bool) {
	_, _, isVariable := cluster.SplitVariable(edit.Path)
	if isVariable || edit.Path.Within(cluster.VersionPath) || !group.Receives(edit.Path) {
		return Reason{}, false
	}

	field := cluster.Describe(edit.Path)
	reason = Reason{Effect: field.Effect, Text: u.describe(edit, field)}
	className, _ := u.After().ClassPaths()
	_, behavesAsStock := u.After().Behaviour(u.class)
	isStock := u.Before().Class().IsStock() && u.After().Class().IsStock()
	changesClass := edit.Path.Within(className) || edit.Path.Within(group.ClassPath())
	switch {
	case edit.Path.Within(group.SelectorPath()):
		// Its effect is the image's.
		return Reason{}, false
	case changesClass && !isStock:
		reason = unknown(reason.Text + "; the two classes' templates decide")
	case edit.Path.Within(className) && cluster.IsRebased(u.Before(), u.After()):
		reason = unknown(reason.Text + "; the Supervisor keeps the newer class (unverified)")
	case edit.Path.Within(group.ReplicasPath()) && edit.New == nil && !group.Autoscaled():
		reason.Text += "; without replicas it may shrink to 1"
	case edit.Path.Within(group.MetadataPath()) && field.Effect == cluster.InPlace && !behavesAsStock && !u.patches.decide():
		reason = unknown(reason.Text + "; the class's patches, which are not in sight, receive it")
	}
	return reason, reason.Effect != cluster.None
}

// describe words an edit, with those of its values that a report may show.
func (u update) describe(edit manifest.Change, field cluster.Field) string {
	policy := u.Redact()
	path := policy.Path(edit.Path)
	name := path.String()
	if variable, inner, isVariable := cluster.SplitVariable(path); isVariable {
		name = "variable " + append(manifest.At(variable), inner...).String()
	} else if _, inner, inGroup := cluster.SplitGroup(path); inGroup {
		name = inner.String()
	} else if path.Within(cluster.Topology) {
		name = path[len(cluster.Topology):].String()
	}

	old, current := policy.Show(edit.Path, edit.Old), policy.Show(edit.Path, edit.New)
	text := fmt.Sprintf("%s: %s → %s", name, old, current)
	added, removed := edit.Items()
	switch {
	case edit.Reordered:
		text = name + " changes its order"
	case len(added)+len(removed) > 0:
		text = name + describeItems(policy, edit.Path, added, removed)
		if strings.Contains(text, redact.Hidden) {
			text += "; " + redact.Hint
		}
	case old == current && !policy.ShowValues:
		text = name + " changed; " + redact.Hint
	case strings.Contains(old+current, redact.Hidden):
		text += "; " + redact.Hint
	}
	if field.Unverified() {
		text += " (effect unverified)"
	}
	return text
}

// describeItems names the items that a list gains and loses, since the whole list may be too long to show.
func describeItems(policy redact.Policy, list manifest.Path, added, removed []manifest.Value) string {
	const mostItems = 3
	var parts []string
	for i, items := range [][]manifest.Value{added, removed} {
		var shown []string
		for _, item := range items[:min(len(items), mostItems)] {
			shown = append(shown, policy.ShowItem(list, item))
		}
		if more := len(items) - mostItems; more > 0 {
			shown = append(shown, fmt.Sprintf("%d more", more))
		}
		if len(shown) > 0 {
			parts = append(parts, []string{" gains ", " loses "}[i]+strings.Join(shown, ", "))
		}
	}
	return strings.Join(parts, " and")
}
