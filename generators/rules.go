package generators

import (
	"cmp"
	"slices"
	"strings"

	"github.com/vks-cmp/vks-cmp/internal/argocd"
	"github.com/vks-cmp/vks-cmp/internal/cluster"
	"github.com/vks-cmp/vks-cmp/internal/manifest"
)

// target is a Cluster that the Application's rules reach. One that is not VKS's wants no rule.
type target struct {
	*manifest.Object
	isVKS bool
	// variableRules and localRules are the expressions that it wants.
	variableRules, localRules []string
	// unnamed is set where its name is a guess, and neighboured where unseen Clusters may share its Application.
	unnamed, neighboured bool
}

func (j *job) targets(seen survey) []target {
	var targets []target
	for _, one := range seen {
		for _, o := range one.objects {
			if o.GetKind() != "Cluster" {
				continue
			}
			t := target{Object: o, unnamed: one.Guessed, neighboured: one.partial}
			if c, ok := cluster.From(o); ok && c.IsVKS() {
				class := j.snapshot.Class(c)
				t.isVKS, t.variableRules, t.localRules = true, c.VariableRules(c.Generation(class)), c.LocalDiffRules(class)
			}
			targets = append(targets, t)
		}
	}
	return targets
}

// removeMasks takes out the rules that hide declared variables, and warns of those that hide other fields.
func (j *job) removeMasks(app argocd.Application, targets []target, g goal) error {
	// kept are the removed rules that other Clusters still want.
	kept := map[*manifest.Object][]string{}
	for index, entry := range app.Ignores() {
		covered := slices.DeleteFunc(slices.Clone(targets), func(t target) bool { return !t.isVKS || !entry.Covers(t.Object) })
		if len(covered) > 0 && len(entry.Managers) > 0 {
			j.note(argocd.IgnorePath, "warning: managedFieldsManagers hides your edits to every field of a Cluster that %s owns", strings.Join(entry.Managers, " or "))
		}
		for _, rule := range entry.Rules() {
			cause, harmless, err := j.judge(rule, covered, g)
			if err != nil {
				return err
			}
			if cause == "" {
				continue
			}
			if entry.Kind != "Cluster" {
				return j.errorf(argocd.IgnorePath, "not patched: the rule %s %s, and its entry covers other kinds too (kind %q); narrow it by hand", rule.Text, cause, entry.Kind)
			}
			app.RemoveRule(index, rule)
			j.note(argocd.IgnorePath, "removed the ignore rule %s: it %s", rule.Text, cause)
			for _, t := range harmless {
				kept[t.Object] = append(kept[t.Object], rule.Text)
			}
		}
	}
	app.DropEmptyEntries()
	addScoped(app, targets, func(t target) []string { return kept[t.Object] })
	return nil
}

// judge says why a rule must go, or "", and on which Clusters it may stay.
func (j *job) judge(rule argocd.Rule, covered []target, g goal) (cause string, harmless []target, err error) {
	for _, t := range covered {
		masking, err := rule.Masks(t.Object)
		switch {
		case err != nil:
			return "", nil, j.errorf(argocd.IgnorePath, "%v", err)
		case masking.AllVariables:
			cause, j.unmasked = "hides every edit to a Cluster's variables", true
		case masking.HidesVariables():
			cause, j.unmasked = cmp.Or(cause, "hides "+strings.Join(masking.Variables, ", ")+", which Git declares for "+t.Title()), true
		case g.respectStays && strings.Contains(rule.Text, "variables"):
			cause, j.unmasked = "keeps every variable edit from applying while "+argocd.RespectIgnores+" is set", true
		case rule.Text == cluster.PoolRule && !j.options.LocalDiff:
			cause = "makes server-side diff falsely OutOfSync"
		case len(masking.Fields) > 0:
			j.note(argocd.IgnorePath, "warning: the ignore rule %s hides edits to %s of %s", rule.Text, masking.Fields[0], t.Title())
		case !rule.Pointer:
			harmless = append(harmless, t)
		}
	}
	return cause, harmless, nil
}

func addClusterRules(app argocd.Application, targets []target, variables, local bool) error {
	wanted := map[*manifest.Object][]string{}
	for _, t := range targets {
		if local {
			wanted[t.Object] = t.localRules
		}
		if !variables || len(t.variableRules) == 0 {
			continue
		}
		uncovered, err := uncoveredVariables(app, t)
		if err != nil {
			return err
		}
		wanted[t.Object] = slices.Concat(uncovered, wanted[t.Object])
	}
	addScoped(app, targets, func(t target) []string { return wanted[t.Object] })
	return nil
}

// uncoveredVariables leaves out the rules for which the user has their own spelling.
func uncoveredVariables(app argocd.Application, t target) ([]string, error) {
	injected := t.Copy()
	for _, path := range cluster.Injected(cluster.Legacy) {
		injected.Set(path.Field("value"), "injected")
	}
	normalized, err := app.Normalize(injected)
	if err != nil {
		return nil, err
	}
	var rules []string
	for _, path := range cluster.Injected(cluster.Legacy) {
		if normalized.Has(path) && slices.Contains(t.variableRules, path.JQ()) {
			rules = append(rules, path.JQ())
		}
	}
	return rules, nil
}

// addScoped adds each rule once if every Cluster wants it, and otherwise under the names of those that do.
func addScoped(app argocd.Application, targets []target, wants func(target) []string) {
	if len(targets) == 0 {
		return
	}
	scope := argocd.Ignore{Group: cluster.APIGroup, Kind: "Cluster"}
	shared := func(rules []string, among []target) []string {
		return slices.DeleteFunc(slices.Clone(rules), func(rule string) bool {
			return slices.ContainsFunc(among, func(t target) bool { return !slices.Contains(wants(t), rule) })
		})
	}
	var common []string
	if !slices.ContainsFunc(targets, func(t target) bool { return t.neighboured }) {
		common = shared(wants(targets[0]), targets)
	}
	app.AddRules(scope, common...)
	byName := map[string][]target{}
	for _, t := range targets {
		byName[t.GetName()] = append(byName[t.GetName()], t)
	}
	if slices.ContainsFunc(targets, func(t target) bool { return t.unnamed }) {
		// A Cluster whose name is unknown may be the one that a name selects.
		return
	}
	for _, t := range targets {
		own := slices.DeleteFunc(slices.Clone(wants(t)), func(rule string) bool { return slices.Contains(common, rule) })
		scope.Name, scope.Namespace = t.GetName(), ""
		namesakes := byName[t.GetName()]
		if len(shared(own, namesakes)) < len(own) {
			scope.Namespace = t.GetNamespace()
			namesakes = slices.DeleteFunc(slices.Clone(namesakes), func(other target) bool { return !scope.Covers(other.Object) })
		}
		app.AddRules(scope, shared(own, namesakes)...)
	}
}

// clonedFrom are the annotations that the vendor's article reports on MachineDeployments.
var clonedFrom = []string{cluster.APIGroup + "/cloned-from-group", cluster.APIGroup + "/cloned-from-kind"}

func addDeploymentRules(app argocd.Application, seen survey) error {
	var deployments []*manifest.Object
	for _, one := range seen {
		for _, o := range one.objects {
			if o.GetKind() == "MachineDeployment" {
				deployments = append(deployments, o)
			}
		}
	}
	for _, annotation := range clonedFrom {
		path := cluster.Annotations.Field(annotation)
		if slices.ContainsFunc(deployments, func(o *manifest.Object) bool { return o.Has(path) }) {
			continue
		}
		for _, deployment := range deployments {
			annotated := deployment.Copy()
			annotated.Set(path, "injected")
			normalized, err := app.Normalize(annotated)
			if err != nil {
				return err
			}
			if normalized.Has(path) {
				app.AddRules(argocd.Ignore{Group: cluster.APIGroup, Kind: "MachineDeployment"}, path.JQ())
			}
		}
	}
	return nil
}
