package diff

import (
	"context"
	"slices"
	"strings"

	"github.com/itchyny/gojq"

	"github.com/vks-cmp/vks-cmp/internal/argocd"
	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
)

const probeName = "vks-cmp-probe"

// probeVariable is a variable that no Cluster has: a rule that hides it hides every one.
var ProbeVariable = cluster.Variables.Named(probeName)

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
func Masks(r argocd.Rule, declared *manifest.Object) (Masking, error) {
	probe := declared.Copy()
	probe.Set(ProbeVariable.Field("value"), "probe")
	hidden, err := Hides(r, probe)
	var masking Masking
	for _, path := range hidden {
		variable, _, isVariable := cluster.SplitVariable(path)
		switch {
		case path.Within(ProbeVariable):
			// A pointer by index reaches the probe only by chance.
			masking.AllVariables = !r.Pointer || len(hidden) > 1 || r.Text == "/spec/topology/variables"
		case isVariable && !slices.Contains(masking.Variables, variable):
			masking.Variables = append(masking.Variables, variable)
		case !isVariable && cluster.Describe(path).Writer <= cluster.WrittenByEither:
			masking.Fields = append(masking.Fields, path)
		}
	}
	return masking, err
}

// Enters reports whether the rule goes into a list of the Cluster, whichever item it then takes.
// lists are paths such as cluster.Variables.
func Enters(r argocd.Rule, declared *cluster.Cluster, lists ...manifest.Path) bool {
	probe := declared.Copy()
	for _, list := range lists {
		probe.Set(list.Named(probeName).Field("value"), "probe")
	}
	for _, visited := range visits(r, probe.Object) {
		for _, list := range lists {
			if strings.HasPrefix(visited+"/", list.Pointer(probe.Content())+"/") {
				return true
			}
		}
	}
	masking, _ := Masks(r, declared.Object)
	return masking.AllVariables
}

// visits returns, as JSON Pointers, what each stage of the rule's pipeline selects.
func visits(r argocd.Rule, o *manifest.Object) []string {
	if r.Pointer {
		return []string{r.Text}
	}
	ctx, cancel := context.WithTimeout(context.Background(), ruleTimeout)
	defer cancel()
	pipelines, start := []string{r.Text}, ""
	for query, _ := gojq.Parse(r.Text); query != nil && query.Op == gojq.OpPipe; query = query.Right {
		start += query.Left.String()
		pipelines = append(pipelines, start)
		start += " | "
	}
	var pointers []string
	for _, pipeline := range pipelines {
		query, err := gojq.Parse("path(" + pipeline + `) | map("/\(.)") | add`)
		if err != nil {
			continue
		}
		results := query.RunWithContext(ctx, o.Copy().Object)
		for result, _ := results.Next(); ; result, _ = results.Next() {
			pointer, isPath := result.(string)
			if !isPath {
				break
			}
			pointers = append(pointers, pointer)
		}
	}
	return pointers
}
