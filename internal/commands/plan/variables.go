package plan

import (
	"slices"

	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
	"github.com/vks-cmp/vks-cmp/internal/vks/schema"
)

// variableEdit is a change in the value that one group receives.
type variableEdit struct {
	name string
	manifest.Change
	fields []manifest.Change
}

func (c *change) variableReasons(old, group cluster.Group, patches *patches) []reason {
	before, after := variablesOf(old, c.liveClass), variablesOf(group, c.liveClass)
	names := slices.Concat(manifest.Keys(before), manifest.Keys(after))
	slices.Sort(names)
	var edits []variableEdit
	for _, name := range slices.Compact(names) {
		// TKR_DATA has its effect through the image.
		if name == cluster.TKRData || manifest.Equal(before[name], after[name]) {
			continue
		}
		edit := variableEdit{
			name:   name,
			Change: manifest.Change{Path: cluster.Variables.Named(name).Field("value"), Old: before[name], New: after[name]},
		}
		for _, field := range manifest.Diff(before[name], after[name]) {
			field.Path = slices.Concat(edit.Path, field.Path)
			edit.fields = append(edit.fields, field)
		}
		edits = append(edits, edit)
	}
	var reasons []reason
	if patches != nil && c.Before().Class().Name == c.After().Class().Name {
		reasons = c.patchReasons(old, group, before, edits, patches)
		if patches.decide() {
			return reasons
		}
	}
	for _, edit := range edits {
		if len(edit.fields) == 0 {
			reasons = append(
				reasons,
				reason{cluster.Unknown, "variable " + edit.name + ": an empty mapping comes or goes, which can switch defaults on or off"},
			)
		}
		for _, field := range edit.fields {
			if one, applies := c.tableReason(group, edit, field); applies {
				reasons = append(reasons, one)
			}
		}
	}
	return reasons
}

// variablesOf is what the group receives, with the class's defaults.
func variablesOf(group cluster.Group, class *cluster.Class) map[string]any {
	names := group.VariableNames()
	if class != nil {
		names = append(names, class.VariableNames()...)
	}
	values := map[string]any{}
	for _, name := range names {
		if value := schema.Defaulted(class, name, group.Variable(name)); value != nil {
			values[name] = value
		}
	}
	return values
}

func (c *change) tableReason(group cluster.Group, edit variableEdit, changed manifest.Change) (reason, bool) {
	field := cluster.Describe(changed.Path)
	behaviour, isStock := c.After().Behaviour(c.liveClass)
	switch {
	case !isStock:
		return reason{
			cluster.Unknown,
			c.describe(changed, cluster.Field{}) + "; the patches of class " + c.After().Class().Name + " are not in sight",
		}, true
	case !c.After().Class().IsStock() && c.liveClass.DefinesInline(edit.name) && c.Before().Class().Name == c.After().Class().Name:
		// Only the inline patches receive it, and they have been run.
		return reason{}, false
	case field.Effect == cluster.Unknown:
		return reason{cluster.Unknown, c.describe(changed, field) + "; its effect is not documented"}, true
	case field.EffectOn(behaviour, c.runsLinux(group)) != field.Effect:
		text := c.describe(changed, cluster.Field{}) + inPlaceUpdate + string(field.InPlaceFrom) + ", by the release notes"
		return reason{cluster.InPlace, text}, true
	}
	isForPools := field.Reach == cluster.PoolsOnly && group.IsControlPlane()
	isForControlPlane := field.Reach == cluster.ControlPlaneOnly && !group.IsControlPlane()
	unused := isForPools || isForControlPlane
	return reason{field.Effect, c.describe(changed, field)}, !unused
}

// runsLinux is false where the group's OS is not known.
func (c *change) runsLinux(group cluster.Group) bool {
	if image := c.To().Image(group); image != nil {
		return image.Family().NamesLinux()
	}
	selector, known := group.Selector(c.liveClass)
	selectsLinux := known && selector.NamesLinux()
	return group.IsControlPlane() || selectsLinux
}

// patchReasons runs the class's inline patches on the group's values before and after.
func (c *change) patchReasons(old, group cluster.Group, before map[string]any, edits []variableEdit, patches *patches) []reason {
	// A new version has its effect without the patches.
	oldBuiltin, newBuiltin := old.Builtin(c.liveClass, c.Before().Version()), group.Builtin(c.liveClass, c.Before().Version())
	if len(edits) == 0 && manifest.Equal(oldBuiltin, newBuiltin) {
		return nil
	}
	original, err := patches.run(old, before, nil, oldBuiltin)
	var patched []manifest.Value
	if err == nil {
		patched, err = patches.run(old, before, edits, newBuiltin)
	}
	if err != nil {
		return []reason{{cluster.Unknown, "the class's patches cannot be run here: " + err.Error()}}
	}
	if manifest.Equal(original, patched) {
		return nil
	}
	// Name the edits that change a template by themselves; failing that, all of them.
	causes := slices.DeleteFunc(slices.Clone(edits), func(edit variableEdit) bool {
		alone, _ := patches.run(old, before, []variableEdit{edit}, oldBuiltin)
		return manifest.Equal(original, alone)
	})
	var reasons []reason
	if alone, _ := patches.run(old, before, nil, newBuiltin); !manifest.Equal(original, alone) {
		reasons = append(reasons, reason{cluster.Roll, "the class's patches put its replicas or metadata into the machine templates"})
	} else if len(causes) == 0 {
		causes = edits
	}
	for _, edit := range causes {
		if len(edit.fields) == 0 {
			reasons = append(reasons, reason{cluster.Roll, "variable " + edit.name + " changes"})
		}
		for _, field := range edit.fields {
			reasons = append(reasons, reason{cluster.Roll, c.describe(field, cluster.Field{})})
		}
	}
	if len(reasons) == 0 {
		reasons = []reason{{cluster.Roll, "the class's patches change the machine templates"}}
	}
	return reasons
}
