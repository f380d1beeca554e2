package migrate

import (
	"slices"

	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
	"github.com/vks-cmp/vks-cmp/internal/vks/schema"
)

// asStored returns Git's Cluster with the class and variables that the Supervisor has converted it to.
func (m *migration) asStored(stored *cluster.Cluster) (*cluster.Cluster, error) {
	wanted, class := m.Declared.Copy(), m.State.Class(stored)
	wanted.SetClass(stored.Class())
	kept := leaves(stored.Get(cluster.Topology))
	for _, list := range m.Declared.VariableLists() {
		for _, name := range stored.VariableNames(list) {
			m.takeOver(wanted, stored, class, list.Named(name))
		}
		for _, name := range m.Declared.VariableNames(list) {
			path := list.Named(name)
			isDefined := class != nil && class.Schema(name) != nil
			if stored.Has(path) && (class == nil || isDefined) || isDefined && cluster.Successor(name) == "" {
				continue
			}
			// Git's value must have arrived somewhere, or removing it would hide an edit.
			for leaf := range leaves(m.Declared.Get(path.Field("value"))) {
				if !kept[leaf] && !m.Declared.IsSupervisorVariable(name) {
					return nil, m.Declared.Errorf(path, "the Supervisor's conversion lacks a value of the variable %s, which would be lost; sync it first, or remove it, or use --class %s", name, stored.Class().Name)
				}
			}
			wanted.Prune(path)
		}
	}
	return wanted, nil
}

// takeOver gives wanted what the stored variable has and Git lacks, less defaults, secrets and what the Supervisor generates.
func (m *migration) takeOver(wanted, stored *cluster.Cluster, class *cluster.Class, variable manifest.Path) {
	name, path := variable[len(variable)-1].Is, variable.Field("value")
	if stored.IsSupervisorVariable(name) || class != nil && class.Schema(name) == nil {
		return
	}
	inGit := leaves(m.Declared.Get(cluster.Topology))
	for _, change := range manifest.Diff(schema.Defaulted(class, name, wanted.Get(path)), stored.Get(path)) {
		field := slices.Concat(path, change.Path)
		isSecret := !manifest.Equal(cluster.Redact(field, change.New), change.New) || cluster.HasMarker(change.New)
		text, _ := manifest.Scalar(change.New)
		switch {
		case change.New == nil || wanted.Has(field) || stored.IsGeneratedUser(field) && !m.Declared.Declares("user"):
		case isSecret && !inGit[text]:
			m.note("%s holds a secret and is left out; its live value stays", field)
		case len(change.Path) > 0 && change.Path[len(change.Path)-1].By != "":
			list := field[:len(field)-1]
			wanted.Set(list, append(wanted.List(list), manifest.CopyValue(change.New)))
		default:
			wanted.Set(field, manifest.CopyValue(change.New))
		}
	}
	// An override replaces the whole variable, even where it says no more than the defaults.
	if !wanted.Has(variable) && !variable.Within(cluster.Variables) && manifest.Equal(stored.Get(path), cluster.Redact(path, stored.Get(path))) {
		wanted.Set(path, manifest.CopyValue(stored.Get(path)))
	}
}

// leaves spells each scalar in a value, and each key of a map of labels.
func leaves(value manifest.Value) map[string]bool {
	found := map[string]bool{}
	var walk func(value manifest.Value, isLabels bool)
	walk = func(value manifest.Value, isLabels bool) {
		if text, isScalar := manifest.Scalar(value); isScalar && text != "" {
			found[text] = true
		}
		items, _ := value.([]any)
		for _, item := range items {
			walk(item, false)
		}
		for _, key := range manifest.Keys(value) {
			if isLabels {
				found[key] = true
			}
			inner, _ := manifest.At(key).Lookup(value)
			walk(inner, key == "labels")
		}
	}
	walk(value, false)
	return found
}
