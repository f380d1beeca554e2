package cluster

import "github.com/vks-cmp/vks-cmp/internal/base/manifest"

// VariableRules are the jq expressions for the whole variables that the Supervisor
// injects into c, never one that c declares.
func (c *Cluster) VariableRules(generation Generation) []string {
	rules := []string{}
	for _, path := range Injected(generation) {
		if len(path) == len(Variables)+1 && !c.Has(path) {
			rules = append(rules, path.JQ())
		}
	}
	return rules
}

// PoolRule is the jq expression for the TKR_DATA override of every pool.
var PoolRule = Pools.JQ() + "[]? | " + overrides.Named(TKRData).JQ()

// LocalDiffRules are the further expressions that a diff without the API server
// needs: for pool overrides, and for keys that the Supervisor or the class's schema
// defaults. defaulted is a copy of c with those of the schema.
func (c *Cluster) LocalDiffRules(generation Generation, defaulted *Cluster) []string {
	var rules []string
	declaresOverride := false
	for _, group := range c.Groups() {
		declaresOverride = declaresOverride || c.Has(group.Overrides().Named(TKRData))
	}
	if generation == Legacy && !declaresOverride {
		rules = append(rules, PoolRule)
	}
	for _, path := range Injected(generation) {
		if len(path) > len(Variables)+1 && !defaulted.Has(path) {
			defaulted.Set(path, true)
		}
	}
	seen := map[string]bool{}
	for _, change := range manifest.Diff(c.Content(), defaulted.Content()) {
		// The outermost field that Git lacks, so that one rule covers a defaulted mapping.
		path := change.Path
		for len(path) > len(Variables)+1 && !c.Has(path[:len(path)-1]) {
			path = path[:len(path)-1]
		}
		if rule := path.JQ(); change.Old == nil && !seen[rule] {
			rules, seen[rule] = append(rules, rule), true
		}
	}
	return rules
}
