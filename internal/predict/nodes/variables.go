package nodes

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

func (u update) variableReasons(old, group cluster.Group) []Reason {
	before, after := variablesOf(old, u.class), variablesOf(group, u.class)
	edits := editsBetween(before, after)
	var reasons []Reason
	if u.patches != nil && u.Before().Class().Name == u.After().Class().Name {
		reasons = u.patchReasons(old, group, before, edits)
		if u.patches.decide() {
			return reasons
		}
	}
	for _, edit := range edits {
		if len(edit.fields) == 0 {
			text := "variable " + edit.name + ": an empty mapping comes or goes, which can switch defaults on or off"
			reasons = append(reasons, unknown(text).at(edit.Change))
		}
		for _, field := range edit.fields {
			if reason, applies := u.tableReason(group, edit, field); applies {
				reasons = append(reasons, reason.at(field))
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

func editsBetween(before, after map[string]any) (edits []variableEdit) {
	names := slices.Concat(manifest.Keys(before), manifest.Keys(after))
	slices.Sort(names)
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
	return edits
}

func (u update) tableReason(group cluster.Group, edit variableEdit, changed manifest.Change) (reason Reason, applies bool) {
	field := cluster.Describe(changed.Path)
	behaviour, isStock := u.After().Behaviour(u.class)
	switch {
	case !isStock:
		return unknown(u.describe(changed, cluster.Field{}) + "; the patches of class " + u.After().Class().Name + " are not in sight"), true
	case !u.After().Class().IsStock() && u.class.DefinesInline(edit.name) && u.Before().Class().Name == u.After().Class().Name:
		// Only the inline patches receive it, and they have been run.
		return Reason{}, false
	case field.Effect == cluster.Unknown:
		return unknown(u.describe(changed, field) + "; its effect is not documented"), true
	case field.EffectOn(behaviour, u.runsLinux(group)) != field.Effect:
		text := u.describe(changed, cluster.Field{}) + "; in place on Linux from class " + string(field.InPlaceFrom) + ", by the release notes"
		return Reason{Effect: cluster.InPlace, Text: text, runsOnNodes: true}, true
	}
	isForPools := field.Reach == cluster.PoolsOnly && group.IsControlPlane()
	isForControlPlane := field.Reach == cluster.ControlPlaneOnly && !group.IsControlPlane()
	isUnused := isForPools || isForControlPlane
	return Reason{Effect: field.Effect, Text: u.describe(changed, field)}, !isUnused
}

// runsLinux is false where the group's OS is not known.
func (u update) runsLinux(group cluster.Group) bool {
	if image := u.To().Image(group); image != nil {
		return image.Family().NamesLinux()
	}
	selector, known := group.Selector(u.class)
	selectsLinux := known && selector.NamesLinux()
	return group.IsControlPlane() || selectsLinux
}

// patchReasons runs the class's inline patches on the group's values before and after.
func (u update) patchReasons(old, group cluster.Group, before map[string]any, edits []variableEdit) []Reason {
	// A new version has its effect without the patches.
	oldBuiltin, newBuiltin := old.Builtin(u.class, u.Before().Version()), group.Builtin(u.class, u.Before().Version())
	if len(edits) == 0 && manifest.Equal(oldBuiltin, newBuiltin) {
		return nil
	}
	original, err := u.patches.run(old, before, nil, oldBuiltin)
	var patched []manifest.Value
	if err == nil {
		patched, err = u.patches.run(old, before, edits, newBuiltin)
	}
	if err != nil {
		return []Reason{unknown("the class's patches cannot be run here: " + err.Error())}
	}
	if manifest.Equal(original, patched) {
		return nil
	}

	// Name the edits that change a template by themselves; failing that, all of them.
	causes := slices.DeleteFunc(slices.Clone(edits), func(edit variableEdit) bool {
		alone, _ := u.patches.run(old, before, []variableEdit{edit}, oldBuiltin)
		return manifest.Equal(original, alone)
	})
	var reasons []Reason
	if alone, _ := u.patches.run(old, before, nil, newBuiltin); !manifest.Equal(original, alone) {
		reasons = append(reasons, roll("the class's patches put its replicas or metadata into the machine templates"))
	} else if len(causes) == 0 {
		causes = edits
	}
	for _, edit := range causes {
		if len(edit.fields) == 0 {
			reasons = append(reasons, roll("variable "+edit.name+" changes").at(edit.Change))
		}
		for _, field := range edit.fields {
			reasons = append(reasons, roll(u.describe(field, cluster.Field{})).at(field))
		}
	}
	if len(reasons) == 0 {
		reasons = []Reason{roll("the class's patches change the machine templates")}
	}
	return reasons
}
