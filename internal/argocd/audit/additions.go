package audit

import (
	"slices"

	"github.com/vks-cmp/vks-cmp/internal/argocd"
	"github.com/vks-cmp/vks-cmp/internal/argocd/diff"
	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
	"github.com/vks-cmp/vks-cmp/internal/vks/schema"
	"github.com/vks-cmp/vks-cmp/internal/vks/syncoption"
)

// isAdopted reports whether patch has been here before. It then adds no variable rule:
// one for a variable that has since left Git would hide that removal.
func (j *auditor) isAdopted() bool {
	ours := []string{cluster.PoolRule}
	for _, path := range cluster.Injected(cluster.Legacy) {
		ours = append(ours, path.JQ())
	}
	hasRules := slices.ContainsFunc(
		j.app.Ignores(),
		func(entry argocd.Ignore) bool { return len(syncoption.Without(entry.JQ, ours...)) < len(entry.JQ) },
	)
	hasOptions := j.app.HasSyncOption(syncoption.ServerSideApply) && j.app.HasSyncOption(syncoption.NoMigration)
	choseItsDiff := j.app.HasCompareOption(syncoption.ServerSideDiff) || hasRules || j.LocalDiff
	return hasOptions && choseItsDiff
}

// addClusterRules adds the rules for what the Supervisor injects.
func (j *auditor) addClusterRules(app argocd.Application) error {
	if j.keepsRespect {
		return nil
	}
	isFirstRun := !j.isAdopted()
	wanted := map[*manifest.Object][]string{}
	for _, t := range j.clusters {
		c := t.cluster()
		if isFirstRun {
			injected := slices.DeleteFunc(cluster.Injected(c.Generation(t.Class)), func(path manifest.Path) bool {
				return len(path) > len(cluster.Variables)+1 || c.Has(path)
			})
			rules, err := rulesFor(app, t.Object, injected)
			if err != nil {
				return err
			}
			wanted[t.Object] = rules
		}
		isNewToLocalDiff := isFirstRun || j.app.DiffsOnServer()
		if j.LocalDiff && isNewToLocalDiff {
			wanted[t.Object] = append(wanted[t.Object], c.LocalDiffRules(c.Generation(t.Class), schema.WithDefaults(c, t.Class))...)
		}
	}
	j.addScoped(app, wanted)
	return nil
}

// rulesFor returns a rule for each of the injected fields that none of the Application's hides already, in any spelling.
func rulesFor(a argocd.Application, o *manifest.Object, injected []manifest.Path) ([]string, error) {
	if len(injected) == 0 {
		return nil, nil
	}
	normalized, err := diff.Normalize(a, withInjected(o, injected))
	var rules []string
	for _, path := range injected {
		if err == nil && normalized.Has(path) {
			rules = append(rules, path.JQ())
		}
	}
	return rules, err
}

func withInjected(o *manifest.Object, paths []manifest.Path) *manifest.Object {
	injected := o.Copy()
	for _, path := range paths {
		if path[len(path)-1].By != "" {
			path = path.Field("value")
		}
		injected.Set(path, "injected")
	}
	return injected
}

// addScoped adds each rule once if every Cluster wants it, and otherwise under the names of those that do.
func (j *auditor) addScoped(app argocd.Application, wanted map[*manifest.Object][]string) {
	// One that is not VKS's wants no rule, and an unscoped one would reach it.
	targets := j.ofKind("Cluster")
	shared := func(rules []string, among []Target) []string {
		return slices.DeleteFunc(slices.Clone(rules), func(rule string) bool {
			return slices.ContainsFunc(among, func(t Target) bool { return !slices.Contains(wanted[t.Object], rule) })
		})
	}
	var common []string
	if !slices.ContainsFunc(targets, func(t Target) bool { return t.AppPartlyRead }) {
		common = shared(wanted[targets[0].Object], targets)
	}
	scope := argocd.Ignore{Group: cluster.APIGroup, Kind: "Cluster"}
	app.AddRules(scope, common...)
	if slices.ContainsFunc(targets, func(t Target) bool { return t.NameIsUnresolved }) {
		// A Cluster whose name is unknown may be the one that a name selects.
		return
	}
	byName := map[string][]Target{}
	for _, t := range targets {
		byName[t.GetName()] = append(byName[t.GetName()], t)
	}
	for _, t := range targets {
		own, namesakes := syncoption.Without(wanted[t.Object], common...), byName[t.GetName()]
		scope.Name, scope.Namespace = t.GetName(), ""
		if len(shared(own, namesakes)) < len(own) {
			scope.Namespace = t.GetNamespace()
			namesakes = slices.DeleteFunc(slices.Clone(namesakes), func(other Target) bool { return !scope.Covers(other.Object) })
		}
		app.AddRules(scope, shared(own, namesakes)...)
	}
}

func (j *auditor) ofKind(kind string) []Target {
	return slices.DeleteFunc(slices.Clone(j.Targets), func(t Target) bool { return !t.Is(cluster.APIGroup, kind) })
}

// clonedFrom are the annotations that the vendor's article reports on MachineDeployments.
var clonedFrom = []manifest.Path{
	cluster.Annotations.Field(cluster.APIGroup + "/cloned-from-group"),
	cluster.Annotations.Field(cluster.APIGroup + "/cloned-from-kind"),
}

func hidesClonedFrom(r argocd.Rule) bool {
	probe := manifest.New(map[string]any{"apiVersion": cluster.APIGroup + "/v1beta1", "kind": "MachineDeployment"}, "")
	hidden, _ := diff.Hides(r, withInjected(probe, clonedFrom))
	return len(hidden) > 0
}

func (j *auditor) addDeploymentRules(app argocd.Application) error {
	deployments := j.ofKind("MachineDeployment")
	undeclared := slices.DeleteFunc(slices.Clone(clonedFrom), func(path manifest.Path) bool {
		return slices.ContainsFunc(deployments, func(t Target) bool { return t.Has(path) })
	})
	for _, t := range deployments {
		rules, err := rulesFor(app, t.Object, undeclared)
		if err != nil {
			return err
		}
		app.AddRules(argocd.Ignore{Group: cluster.APIGroup, Kind: "MachineDeployment"}, rules...)
	}
	return nil
}
