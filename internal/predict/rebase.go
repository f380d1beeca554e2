package predict

import (
	"slices"

	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
	"github.com/vks-cmp/vks-cmp/internal/vks/schema"
)

// Rebased is what Git needs once the Supervisor has moved a Cluster to another class.
type Rebased struct {
	Manifest *cluster.Cluster
	// SecretsLeftOut are the converted fields that do not belong in Git. Their live values stay.
	SecretsLeftOut []manifest.Path
}

// FollowRebase gives Git's Cluster the class and variables that the Supervisor has converted it to.
// It fails if that would lose a value which Git declares.
func (o *Outcome) FollowRebase(stored *cluster.Cluster) (Rebased, error) {
	var secrets []manifest.Path
	wanted, class := o.declared.Copy(), o.state.Class(stored)
	wanted.SetClass(stored.Class())
	kept := leaves(stored.Get(cluster.Topology))
	for _, list := range o.declared.VariableLists() {
		for _, name := range stored.VariableNames(list) {
			secrets = append(secrets, o.takeOver(wanted, stored, class, list.Named(name))...)
		}
		for _, name := range o.declared.VariableNames(list) {
			path := list.Named(name)
			isDefined := class != nil && class.Schema(name) != nil
			mayBeDefined := class == nil || isDefined
			isStillStored := stored.Has(path) && mayBeDefined
			keepsItsPlace := isDefined && cluster.Successor(name) == ""
			if isStillStored || keepsItsPlace {
				continue
			}
			// Git's value must have arrived somewhere, or removing it would hide an edit.
			for leaf := range leaves(o.declared.Get(path.Field("value"))) {
				if !kept[leaf] && !o.declared.IsSupervisorVariable(name) {
					return Rebased{}, o.declared.Errorf(
						path,
						"the Supervisor's conversion lacks a value of the variable %s, which would be lost; sync it first, "+
							"or remove it, or use --class %s",
						name,
						stored.Class().Name,
					)
				}
			}
			wanted.Prune(path)
		}
	}
	return Rebased{wanted, secrets}, nil
}

// takeOver gives wanted what the stored variable has and Git lacks, less defaults, secrets and what the Supervisor generates.
func (o *Outcome) takeOver(
	wanted, stored *cluster.Cluster,
	class *cluster.Class,
	variable manifest.Path,
) (secrets []manifest.Path) {
	name, path := variable[len(variable)-1].Is, variable.Field("value")
	isUndefined := class != nil && class.Schema(name) == nil
	if stored.IsSupervisorVariable(name) || isUndefined {
		return nil
	}
	inGit := leaves(o.declared.Get(cluster.Topology))
	for _, change := range manifest.Diff(schema.Defaulted(class, name, wanted.Get(path)), stored.Get(path)) {
		field := slices.Concat(path, change.Path)
		isSecret := !manifest.Equal(cluster.Redact(field, change.New), change.New) || cluster.HasMarker(change.New)
		text, _ := manifest.Scalar(change.New)
		isGenerated := stored.IsGeneratedUser(field) && !o.declared.Declares("user")
		switch {
		case change.New == nil || wanted.Has(field) || isGenerated:
		case isSecret && !inGit[text]:
			secrets = append(secrets, field)
		case len(change.Path) > 0 && change.Path[len(change.Path)-1].By != "":
			list := field[:len(field)-1]
			wanted.Set(list, append(wanted.List(list), manifest.CopyValue(change.New)))
		default:
			wanted.Set(field, manifest.CopyValue(change.New))
		}
	}
	// An override replaces the whole variable, even where it says no more than the defaults.
	if !wanted.Has(variable) && !variable.Within(cluster.Variables) &&
		manifest.Equal(stored.Get(path), cluster.Redact(path, stored.Get(path))) {
		wanted.Set(path, manifest.CopyValue(stored.Get(path)))
	}
	return secrets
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
