package drift

import (
	"fmt"
	"strings"

	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/base/yamlsplice"
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
	"github.com/vks-cmp/vks-cmp/internal/vks/schema"
)

// rebaseChange spells the class and variables that Git needs once the Supervisor has rebased the Cluster.
func (c *comparer) rebaseChange() string {
	live, declared, ok := c.clusters()
	if !ok || !cluster.IsRebased(live, declared) {
		return ""
	}
	change := manifest.New(map[string]any{}, "")
	name, namespace := declared.ClassPaths()
	for _, path := range []manifest.Path{name, namespace} {
		if live.Has(path) {
			change.Set(path, live.Get(path))
		}
	}
	class := c.predictor.Class(live)
	var removals strings.Builder
	for _, list := range live.VariableLists() {
		for _, variable := range live.VariableNames(list) {
			path := list.Named(variable).Field("value")
			value := live.Get(path)
			isInjected := live.IsSupervisorVariable(variable) || !declared.Has(path) && (cluster.Describe(path).Writer != cluster.WrittenByUser || manifest.Equal(schema.Defaulted(class, variable, nil), value))
			if !isInjected && !manifest.Equal(schema.Defaulted(class, variable, declared.Get(path)), value) {
				change.Set(path, c.Redact.Value(path, value))
			}
		}
		for _, variable := range declared.VariableNames(list) {
			if !live.Has(list.Named(variable)) {
				fmt.Fprintf(&removals, "# and remove %s\n", list.Named(variable))
			}
		}
	}
	return yamlsplice.Snippet(change.Object) + removals.String()
}
