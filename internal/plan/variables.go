package plan

import (
	"slices"

	"github.com/vks-cmp/vks-cmp/internal/cluster"
	"github.com/vks-cmp/vks-cmp/internal/manifest"
)

// variableEdit is a change in the value that one group receives.
type variableEdit struct {
	name string
	manifest.Change
	fields []manifest.Change
}

// describe words one of the fields, or the whole variable if that comes or goes.
func (e variableEdit) describe(field manifest.Change, row cluster.Field) string {
	if e.Old == nil || e.New == nil {
		field = e.Change
	}
	return describe(field, row)
}

func (c *change) variableReasons(old, group cluster.Group, class *cluster.Class, patches *patches) []reason {
	before, after := variablesOf(old, class), variablesOf(group, class)
	names := slices.Concat(manifest.Keys(before), manifest.Keys(after))
	slices.Sort(names)
	var edits []variableEdit
	for _, name := range slices.Compact(names) {
		// TKR_DATA has its effect through the image.
		if name == cluster.TKRData || manifest.Equal(before[name], after[name]) {
			continue
		}
		edit := variableEdit{name: name, Change: manifest.Change{Path: cluster.Variables.Named(name).Field("value"), Old: before[name], New: after[name]}}
		for _, field := range manifest.Diff(before[name], after[name]) {
			field.Path = slices.Concat(edit.Path, field.Path)
			edit.fields = append(edit.fields, field)
		}
		edits = append(edits, edit)
	}
	var reasons []reason
	if patches != nil && c.before.Class().Name == c.after.Class().Name {
		reasons = c.patchReasons(old, group, before, edits, patches)
		if patches.decide() {
			return reasons
		}
	}
	for _, edit := range edits {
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
		if value := class.Defaulted(name, group.Variable(name)); value != nil {
			values[name] = value
		}
	}
	return values
}

func (c *change) tableReason(group cluster.Group, edit variableEdit, changed manifest.Change) (reason, bool) {
	field := cluster.Describe(changed.Path)
	switch {
	case !c.after.Class().IsStock():
		return reason{cluster.Unknown, edit.describe(changed, cluster.Field{}) + "; the patches of class " + c.after.Class().Name + " are not in sight"}, true
	case field.Effect == cluster.Unknown:
		return reason{cluster.Unknown, edit.describe(changed, field) + "; its effect is not documented"}, true
	}
	unused := field.Reach == cluster.PoolsOnly && group.IsControlPlane() || field.Reach == cluster.ControlPlaneOnly && !group.IsControlPlane()
	return reason{field.Effect, edit.describe(changed, field)}, !unused
}

// patchReasons runs the class's inline patches on the group's values before and after.
func (c *change) patchReasons(old, group cluster.Group, before map[string]any, edits []variableEdit, patches *patches) []reason {
	oldBuiltin, newBuiltin := builtin(c.before, old, c.before), builtin(c.after, group, c.before)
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
			reasons = append(reasons, reason{cluster.Roll, edit.describe(field, cluster.Field{})})
		}
	}
	if len(reasons) == 0 {
		reasons = []reason{{cluster.Roll, "the class's patches change the machine templates"}}
	}
	return reasons
}
