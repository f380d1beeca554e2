package drift

import (
	"fmt"
	"slices"
	"strings"

	"github.com/vks-cmp/vks-cmp/internal/argocd"
	"github.com/vks-cmp/vks-cmp/internal/argocd/appset"
	"github.com/vks-cmp/vks-cmp/internal/argocd/audit"
	"github.com/vks-cmp/vks-cmp/internal/argocd/diff"
	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/repo/sourceedit"
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
	"github.com/vks-cmp/vks-cmp/internal/vks/schema"
	"github.com/vks-cmp/vks-cmp/internal/vks/syncoption"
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

func (r Rule) scope() argocd.Ignore { return argocd.Ignore{Group: r.Group, Kind: r.Kind, Name: r.Name} }

// derive finds the narrowest rule that Argo CD's own code shows to remove a difference
// and no declared field. Without one, it says what is in the way.
func (c *comparer) derive(path manifest.Path) (rule *Rule, obstacle string, err error) {
	inList := slices.ContainsFunc(path, func(step manifest.Step) bool { return step.By != "" })
	switch {
	case inList && c.App.HasSyncOption(syncoption.RespectIgnores):
		return nil, "with " + syncoption.RespectIgnores + ", a rule would freeze the whole list", nil
	case path.Within(cluster.Pools) && c.App.DiffsOnServer():
		return nil, "a rule inside a pool makes server-side diff falsely OutOfSync", nil
	case path.Within(cluster.Pools) && len(path) == len(cluster.Pools)+1:
		return nil, "a rule would hide a whole pool", nil
	}
	// A mapping that only the live side has differs even when emptied, so its rule takes it whole.
	for len(path) > 2 && !c.declared.Has(path[:len(path)-1]) && !cluster.IsCollection(path[:len(path)-1]) {
		path = path[:len(path)-1]
	}
	if c.holdsUsersKeys(path) {
		return nil, "a rule would hide every later edit to the whole variable", nil
	}
	rule = &Rule{
		Group:      c.declared.Group(),
		Kind:       c.declared.GetKind(),
		Name:       c.declared.GetName(),
		Expression: path.JQ(),
		owner:      c.Owner,
	}
	for _, d := range c.others {
		for _, o := range d.Objects {
			if d.Owner != c.Owner || !o.Is(rule.Group, rule.Kind) || o.GetName() != rule.Name {
				continue
			}
			if hidden, err := diff.Hides(argocd.Rule{Text: rule.Expression}, o); err != nil || len(hidden) > 0 {
				return nil, "a rule would hide a field that Git declares", err
			}
		}
	}
	trial := c.App.Copy()
	trial.AddRules(rule.scope(), rule.Expression)
	remaining, _, err := c.diff(trial)
	if err != nil || touches(remaining, path) {
		return nil, "no rule removes this difference", err
	}
	return rule, "", nil
}

// holdsUsersKeys reports whether the path is a whole variable that is live only for a default inside it.
func (c *comparer) holdsUsersKeys(path manifest.Path) bool {
	name, inner, isVariable := cluster.SplitVariable(path)
	live, isCluster := c.liveCluster()
	if !isVariable || len(inner) > 0 || !isCluster || c.pair.Owners.Writer(path) != cluster.WrittenByUser {
		return false
	}
	isStock := slices.ContainsFunc(cluster.Injected(cluster.Current), path.Overlaps)
	return isStock || schema.Defaulted(c.predictor.Class(live), name, nil) != nil
}

// patchCures reports whether the difference goes with the settings that patch gives.
func (c *comparer) patchCures(path manifest.Path) (bool, error) {
	if !cluster.IsVKSCluster(c.declared) {
		return false, nil
	}
	patched, differs, err := audit.WithSafeOptions(*c.App, c.Plugin)
	if err != nil || !differs {
		return false, err
	}
	remaining, _, err := c.diff(patched)
	return err == nil && !touches(remaining, path), err
}

// WithRules returns the files of the Applications with the derived rules added.
func (r Result) WithRules() sourceedit.Result {
	var draft sourceedit.Draft
	var result sourceedit.Result
	for _, o := range r.Objects {
		for _, difference := range o.Differences {
			rule := difference.Rule
			if rule == nil {
				continue
			}
			err := draft.Change(rule.owner, func(owner *manifest.Object) error {
				return rule.addTo(owner)
			})
			if err != nil {
				result.Faults = append(result.Faults, fmt.Errorf("%w; add the rule %s by hand", err, rule.Expression))
			}
		}
	}
	result.Files = draft.Files()
	return result
}

// addTo puts the rule into an Application, or into each layer of an ApplicationSet that has a list of rules.
func (r Rule) addTo(owner *manifest.Object) error {
	err := appset.EditSettings(owner, func(layer *manifest.Object, _ int) error {
		argocd.Application{Object: layer}.AddRules(r.scope(), r.Expression)
		return nil
	})
	// A templatePatch that cannot be edited is in the way only if it replaces the rules.
	if err != nil && strings.Contains(owner.Text(appset.TemplatePatchPath), "ignoreDifferences") {
		return owner.Errorf(appset.TemplatePatchPath, "%v", err)
	}
	return nil
}
