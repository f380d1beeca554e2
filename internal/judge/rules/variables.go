package rules

import (
	"fmt"
	"slices"
	"strings"

	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/base/report"
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
	"github.com/vks-cmp/vks-cmp/internal/vks/schema"
)

// checkVariables holds the variables against the class that Git names.
func (s clusterCheck) checkVariables(class *cluster.Class) {
	if !class.HasVariables() {
		s.notChecked("the variables", "the snapshot's copy of "+class.GetName()+" does not list them")
		return
	}
	// A rebased Cluster has another class's variables beside Git's.
	judged := s.Applied()
	if s.Predicted().Class().Name != class.GetName() {
		judged = s.Declared()
	}
	for _, list := range judged.AllVariableLists() {
		for _, name := range judged.VariableNames(list) {
			s.checkVariable(class, judged, name, list.Named(name))
		}
	}
	for _, name := range class.VariableNames() {
		if !class.Ref().IsStock() && !judged.Declares(name) {
			s.checkDefault(class, name)
		}
		if !s.HasVariable(name) && class.Requires(name) &&
			cluster.Describe(cluster.Variables.Named(name)).Writer == cluster.WrittenByUser &&
			schema.Defaulted(class, name, nil) == nil {
			s.add(
				report.Error,
				report.VariableRequired,
				cluster.Variables,
				fmt.Sprintf("class %s requires the variable %s", class.GetName(), name),
				"declare it under spec.topology.variables",
			)
		}
	}
}

// checkDefault is for a variable that the Cluster leaves to its class.
// Cluster API checks a class's default before the defaults inside it are filled in, and a Cluster's afterwards.
func (s clusterCheck) checkDefault(class *cluster.Class, name string) {
	value := schema.Defaulted(class, name, nil)
	if value == nil {
		return
	}
	for _, fault := range schema.OfVariable(class, name).Validate(value, nil) {
		if fault.Kind == schema.Invalid || fault.Kind == schema.Missing {
			s.add(
				report.Error,
				report.VariableInvalid,
				cluster.Variables,
				fmt.Sprintf("the default of class %s for the variable %s%s %s", class.GetName(), name, fault.Field, fault.Cause),
				"correct the class, or declare the variable",
			)
		}
	}
}

func (s clusterCheck) checkVariable(class *cluster.Class, judged *cluster.Cluster, name string, path manifest.Path) {
	if s.Declared().Text(path.Field("definitionFrom")) != "" && s.onOldClusterAPI() {
		s.add(
			report.Error,
			report.VariableInvalid,
			path,
			"the variable "+name+" has definitionFrom, which Cluster API denies from 1.8 on",
			"remove definitionFrom",
		)
	}
	movesClass := s.Before() != nil && s.Before().Class().Name != class.GetName()
	switch {
	case !s.Declared().Has(path) && !movesClass:
	case class.Schema(name) == nil:
		s.reportUndefined(class, name, path)
	case schema.OfVariable(class, name) == nil:
		s.notChecked("the variable "+name, "its schema in "+class.GetName()+" cannot be read")
	default:
		s.checkValue(class, judged, name, path.Field("value"))
	}
}

func (s clusterCheck) reportUndefined(class *cluster.Class, name string, path manifest.Path) {
	message := fmt.Sprintf("class %s does not define the variable %s", class.GetName(), name)
	if !s.Declared().Has(path) {
		s.reportLeftover(class, message, path)
		return
	}
	names := slices.Sorted(slices.Values(class.VariableNames()))
	fix := "remove it, or use one of: " + strings.Join(names, ", ")
	if successor := cluster.Successor(name); successor != "" && s.Declared().Generation(class) == cluster.Current {
		fix = "it is now " + successor + "; `vks-cmp migrate --class " + class.GetName() + "` converts the variables of a legacy class"
	} else if nearest := manifest.Nearest(name, names); nearest != "" {
		fix = "did you mean " + nearest + "?"
	}
	s.add(report.Error, report.VariableUndefined, path, message, fix)
}

// reportLeftover is for a variable that only the live Cluster has. Between stock classes the Supervisor converts those.
func (s clusterCheck) reportLeftover(class *cluster.Class, message string, path manifest.Path) {
	message += ", which the live Cluster keeps"
	switch {
	case !s.Before().Class().IsStock() || !class.Ref().IsStock():
		s.add(
			report.Error,
			report.VariableUndefined,
			path,
			message,
			"define it in the new class too, or remove it from the live Cluster in the same edit as the class",
		)
	case cluster.Describe(path).Writer == cluster.WrittenByUser && !s.DryRun().Admitted:
		s.add(
			report.Warning,
			report.VariableUndefined,
			path,
			message+" unless the Supervisor converts it",
			"give --live, which asks the Supervisor",
		)
	}
}

func (s clusterCheck) checkValue(class *cluster.Class, judged *cluster.Cluster, name string, path manifest.Path) {
	variable := schema.OfVariable(class, name)
	value := variable.Defaulted(withDeclaredSecrets(judged.Get(path), s.Declared().Get(path)))
	var old manifest.Value
	if s.Before() != nil {
		old = s.Before().Get(path)
	}
	for _, fault := range variable.Validate(value, old) {
		if fault.Kind == schema.Hidden && old != nil && staysAsAdmitted(variable, fault.Path, old, judged.Get(path)) {
			continue
		}
		const fix = "correct the value; the class's status.variables has the schema"
		at := slices.Concat(path, fault.Path)
		field := "for class " + class.GetName() + ", the variable " + name + fault.Field
		if fault.Kind == schema.Overflow {
			// Cluster API keeps a variable as JSON, and so admits it. The class's patches may yet fail on it.
			s.add(report.Warning, report.VariableInvalid, at, field+" "+fault.Cause, fix)
		} else {
			s.addFault(report.VariableInvalid, at, field, fault, fix)
		}
	}
}

// staysAsAdmitted reports whether a part of a variable is what the server has stored already.
func staysAsAdmitted(variable *schema.Schema, part manifest.Path, old, value manifest.Value) bool {
	before, _ := part.Lookup(variable.Defaulted(old))
	after, _ := part.Lookup(variable.Defaulted(value))
	return manifest.Equal(before, after)
}

// withDeclaredSecrets puts Git's own values back where the merge has a snapshot's Marker.
func withDeclaredSecrets(merged, declared manifest.Value) manifest.Value {
	if !cluster.HasMarker(merged) {
		return merged
	}
	root := manifest.At("value")
	restored := manifest.New(nil, "")
	restored.Set(root, manifest.CopyValue(merged))
	for _, change := range manifest.Diff(merged, declared) {
		if change.New != nil && cluster.HasMarker(change.Old) {
			restored.Set(slices.Concat(root, change.Path), change.New)
		}
	}
	return restored.Get(root)
}
