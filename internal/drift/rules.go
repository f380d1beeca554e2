package drift

import (
	"slices"
	"strings"

	"github.com/vks-cmp/vks-cmp/internal/argocd"
	"github.com/vks-cmp/vks-cmp/internal/cluster"
	"github.com/vks-cmp/vks-cmp/internal/manifest"
	"github.com/vks-cmp/vks-cmp/internal/workspace"
)

// Rule is an ignore rule for one field of one object.
type Rule struct {
	Group      string `json:"group"`
	Kind       string `json:"kind"`
	Name       string `json:"name"`
	Expression string `json:"jq"`
	// owner is the Application or ApplicationSet as written.
	owner *manifest.Object
}

func (r Rule) addTo(app argocd.Application) {
	app.AddRules(argocd.Ignore{Group: r.Group, Kind: r.Kind, Name: r.Name}, r.Expression)
}

// derive finds the narrowest rule that Argo CD's own code shows to remove a difference
// and no declared field. Without one, it says what is in the way.
func (c *comparer) derive(path manifest.Path) (rule *Rule, obstacle string, err error) {
	inList := slices.ContainsFunc(path, func(step manifest.Step) bool { return step.By != "" })
	switch {
	case inList && c.App.HasSyncOption(argocd.RespectIgnores):
		return nil, "with " + argocd.RespectIgnores + ", a rule would freeze the whole list", nil
	case path.Within(cluster.Pools) && c.App.DiffsOnServer():
		return nil, "a rule inside a pool makes server-side diff falsely OutOfSync", nil
	case path.Within(cluster.Pools) && len(path) == len(cluster.Pools)+1:
		return nil, "a rule would hide a whole pool", nil
	}
	// A mapping that only the live side has differs even when emptied, so its rule takes it whole.
	for isInjectedMapping(c.declared, path[:len(path)-1]) {
		path = path[:len(path)-1]
	}
	rule = &Rule{Group: c.declared.Group(), Kind: c.declared.GetKind(), Name: c.declared.GetName(), Expression: path.JQ(), owner: c.Owner}
	for _, d := range c.Deliveries {
		for _, o := range d.Objects {
			if d.Owner != c.Owner || !o.Is(rule.Group, rule.Kind) || o.GetName() != rule.Name {
				continue
			}
			if hidden, err := (argocd.Rule{Text: rule.Expression}).Hides(o); err != nil || len(hidden) > 0 {
				return nil, "a rule would hide a field that Git declares", err
			}
		}
	}
	trial := argocd.Application{Object: c.App.Copy()}
	rule.addTo(trial)
	remaining, _, err := c.diff(trial)
	if err != nil || touches(remaining, path) {
		return nil, "no rule removes this difference", err
	}
	return rule, "", nil
}

// isInjectedMapping is false for the collections into which users put entries of their own.
func isInjectedMapping(declared *manifest.Object, path manifest.Path) bool {
	return len(path) > 1 && !declared.Has(path) &&
		!slices.Contains([]string{"annotations", "labels", "metadata", "variables", "overrides", "machineDeployments"}, path[len(path)-1].Field)
}

// Rules groups the derived rules by the Application or ApplicationSet that needs them.
func (r Result) Rules() map[*manifest.Object][]Rule {
	rules := map[*manifest.Object][]Rule{}
	for _, o := range r.Objects {
		for _, difference := range o.Differences {
			if rule := difference.Rule; rule != nil && !slices.Contains(rules[rule.owner], *rule) {
				rules[rule.owner] = append(rules[rule.owner], *rule)
			}
		}
	}
	return rules
}

// AddRules puts rules into an Application, or into each layer of an ApplicationSet that has a list.
func AddRules(owner *manifest.Object, rules []Rule) error {
	layers := []*manifest.Object{owner}
	if argocd.IsApplicationSet(owner) {
		if strings.Contains(owner.Text(workspace.TemplatePatchPath), "ignoreDifferences") {
			return owner.Errorf(workspace.TemplatePatchPath, "its templatePatch replaces the ignore rules; add them there by hand")
		}
		layers[0] = manifest.New(owner.Get(workspace.TemplatePath), owner.File)
		for _, generator := range owner.List(workspace.GeneratorsPath) {
			if own := workspace.GeneratorTemplate(generator); own != nil && own.Has(argocd.IgnorePath) {
				layers = append(layers, own)
			}
		}
	}
	for _, layer := range layers {
		for _, rule := range rules {
			rule.addTo(argocd.Application{Object: layer})
		}
	}
	return nil
}
