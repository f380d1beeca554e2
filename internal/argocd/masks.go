package argocd

import (
	"slices"

	"github.com/vks-cmp/vks-cmp/internal/cluster"
	"github.com/vks-cmp/vks-cmp/internal/manifest"
)

// probeVariable is a variable that no Cluster has: a rule that hides it hides every one.
var probeVariable = cluster.Variables.Named("vks-cmp-probe")

// Masking is what one rule does to a Cluster as Git declares it.
type Masking struct {
	// AllVariables is set for a rule like the pointer /spec/topology/variables.
	AllVariables bool
	// Variables are the declared variables that it hides, in whole or in part.
	Variables []string
	// Fields are the other declared fields that it hides.
	Fields []manifest.Path
}

// HidesVariables reports whether an edit to a variable can stay unsynced behind the rule.
func (m Masking) HidesVariables() bool { return m.AllVariables || len(m.Variables) > 0 }

// Masks evaluates the rule on a declared Cluster.
func (r Rule) Masks(declared *manifest.Object) (Masking, error) {
	probe := declared.Copy()
	probe.Set(probeVariable.Field("value"), "probe")
	hidden, err := r.Hides(probe)
	var masking Masking
	for _, path := range hidden {
		variable, _, isVariable := cluster.SplitVariable(path)
		switch {
		case path.Within(probeVariable):
			// A pointer by index reaches the probe only by chance.
			masking.AllVariables = !r.Pointer || len(hidden) > 1 || r.Text == "/spec/topology/variables"
		case isVariable && !slices.Contains(masking.Variables, variable):
			masking.Variables = append(masking.Variables, variable)
		case !isVariable && cluster.Describe(path).Writer <= cluster.Either:
			masking.Fields = append(masking.Fields, path)
		}
	}
	return masking, err
}
