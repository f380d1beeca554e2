package generators

import (
	"slices"
	"strings"

	"github.com/vks-cmp/vks-cmp/internal/argocd"
	"github.com/vks-cmp/vks-cmp/internal/cluster"
	"github.com/vks-cmp/vks-cmp/internal/manifest"
	"github.com/vks-cmp/vks-cmp/internal/normalize"
)

// goal is what is decided once for all layers of an object.
type goal struct {
	// plugin is set where every Cluster has a digest, and justSwitched where that is new.
	plugin, justSwitched bool
	// respectStays is set where the user's other rules need RespectIgnoreDifferences.
	respectStays bool
}

func (j *job) newGoal(seen survey, usedPlugin bool) goal {
	g := goal{plugin: seen.usesPlugin()}
	g.justSwitched = g.plugin && !usedPlugin
	for _, one := range seen {
		g.respectStays = g.respectStays || one.HasSyncOption(argocd.RespectIgnores) && hasOwnRules(one)
	}
	return g
}

// hasOwnRules reports whether the Application ignores anything but Clusters' variables and our annotations.
func hasOwnRules(one instance) bool {
	for _, entry := range one.Ignores() {
		for _, rule := range entry.Rules() {
			isOurs := entry.Kind == "Cluster" && (strings.Contains(rule.Text, "variables") || rule.Text == "/spec/topology" || rule.Text == "/spec") ||
				entry.Kind == "MachineDeployment" && strings.Contains(rule.Text, "cloned-from")
			if !isOurs {
				return true
			}
		}
		if len(entry.Managers) > 0 {
			return true
		}
	}
	return false
}

// settle gives one Application, or one template, its settings.
func (j *job) settle(app argocd.Application, seen survey, g goal) error {
	if err := app.Validate(); err != nil {
		return err
	}
	first := !j.adopted(app)
	toLocal := j.options.LocalDiff && app.DiffsOnServer()
	if err := j.setSyncOptions(app, seen, g); err != nil {
		return err
	}
	j.setCompareOptions(app, g)
	targets := j.targets(seen)
	if err := j.removeMasks(app, targets, g); err != nil {
		return err
	}
	if !g.respectStays {
		if err := addClusterRules(app, targets, first, j.options.LocalDiff && (first || toLocal)); err != nil {
			return err
		}
	}
	return addDeploymentRules(app, seen)
}

// adopted reports whether patch has been here before. It then adds no variable rule:
// one for a variable that has since left Git would hide that removal.
func (j *job) adopted(app argocd.Application) bool {
	hasRules := slices.ContainsFunc(app.Ignores(), func(entry argocd.Ignore) bool {
		return slices.ContainsFunc(entry.JQ, func(rule string) bool { return strings.Contains(rule, "[]? | select(") })
	})
	return app.HasSyncOption(argocd.ServerSideApply) && app.HasSyncOption(argocd.NoMigration) &&
		(app.DiffsOnServer() || hasRules || j.options.LocalDiff)
}

func (j *job) setSyncOptions(app argocd.Application, seen survey, g goal) error {
	own := app.SyncOptions()
	for _, option := range []string{argocd.Replace, argocd.Force} {
		if slices.Contains(own, option) {
			return j.errorf(argocd.SyncOptionsPath, "not patched: the sync option %s %s; remove it", option, normalize.Hazard(option))
		}
	}
	for _, c := range seen.clusters() {
		for _, option := range c.SyncOptions() {
			if hazard := normalize.Hazard(option); hazard != "" {
				return c.Errorf(cluster.Annotations.Field(cluster.AnnotationSyncOptions), "the sync option %s overrules the Application's, and %s; remove it", option, hazard)
			}
		}
	}
	options := argocd.SetOption(argocd.SetOption(own, argocd.ServerSideApply), argocd.NoMigration)
	if slices.Contains(options, argocd.RespectIgnores) {
		if g.respectStays {
			j.note(argocd.SyncOptionsPath, "warning: %s stays, since your other ignore rules may need it. With it, any rule for a Cluster's variable "+
				"keeps every variable edit from applying, so it gets none; move the Clusters to an Application of their own", argocd.RespectIgnores)
		} else {
			options = slices.DeleteFunc(options, func(option string) bool { return option == argocd.RespectIgnores })
			j.note(argocd.SyncOptionsPath, "removed %s: it keeps edits to variables from applying", argocd.RespectIgnores)
			j.unmasked = true
		}
	}
	j.noteReplaced(argocd.SyncOptionsPath, own, options)
	if !slices.Equal(own, options) {
		items := make([]manifest.Value, len(options))
		for i, option := range options {
			items[i] = option
		}
		app.Set(argocd.SyncOptionsPath, items)
	}
	return nil
}

func (j *job) setCompareOptions(app argocd.Application, g goal) {
	own := app.CompareOptions()
	options := slices.Clone(own)
	without := func(unwanted ...string) []string {
		return slices.DeleteFunc(options, func(option string) bool { return slices.Contains(unwanted, option) })
	}
	switch {
	case j.options.LocalDiff:
		options = without(argocd.ServerSideDiff, argocd.IncludeWebhooks)
	case g.justSwitched:
		options = argocd.SetOption(without(argocd.IncludeWebhooks), argocd.ServerSideDiff)
	case g.plugin:
		options = argocd.SetOption(options, argocd.ServerSideDiff)
	default:
		// Without the plugin's digest, only this shows a newer release of the same Kubernetes version.
		options = argocd.SetOption(argocd.SetOption(options, argocd.ServerSideDiff), argocd.IncludeWebhooks)
	}
	j.noteReplaced(argocd.CompareOptionsPath, own, options)
	if len(options) == 0 && len(own) > 0 {
		app.Prune(argocd.CompareOptionsPath)
	} else if !slices.Equal(own, options) {
		app.Set(argocd.CompareOptionsPath, strings.Join(options, ","))
	}
}

func (j *job) noteReplaced(path manifest.Path, before, after []string) {
	for _, option := range before {
		if !slices.Contains(after, option) && option != argocd.RespectIgnores {
			j.note(path, "removed %s, which does not go with the other settings", option)
		}
	}
}
