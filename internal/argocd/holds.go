package argocd

import (
	"cmp"
	"strconv"

	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/vks/syncoption"
)

// Hold is something that keeps Argo CD from carrying out what Git says.
type Hold struct {
	// Name fits into a sentence, such as "manual sync".
	Name string
	// Detail tells two holds of one name apart.
	Detail string
	// OnlyPrunes is set for one that lets edits through.
	OnlyPrunes bool
	// IsUnlikely is set for one that is not known to hold anything. It still counts where it ends.
	IsUnlikely bool
}

// Holds are those that the Application's own settings and its AppProject put on it. project is nil where Git lacks it.
func (a Application) Holds(project *manifest.Object) (holds []Hold) {
	if !a.AutoSyncs() || a.Get(AutomatedPath.Field("enabled")) == false {
		holds = append(holds, Hold{Name: "manual sync"})
	}
	text, _ := a.Annotation("argocd.argoproj.io/skip-reconcile")
	if skips, _ := strconv.ParseBool(text); skips {
		holds = append(holds, Hold{Name: "skip-reconcile"})
	}
	if !a.AutoPrunes() {
		holds = append(holds, Hold{Name: "manual pruning", OnlyPrunes: true})
	}
	guard := syncoption.Value(a.SyncOptions(), syncoption.Prune)
	if guard == "false" {
		holds = append(holds, Hold{Name: "Prune=false", OnlyPrunes: true})
	}
	if guard == "false" || guard == "confirm" {
		holds = append(holds, Hold{Name: "the guard against pruning", OnlyPrunes: true})
	}
	return append(holds, projectHolds(a.ProjectName(), project)...)
}

// ProjectName is that of the Application's AppProject.
func (a Application) ProjectName() string {
	return cmp.Or(a.Text(manifest.At("spec", "project")), "default")
}

// IsProject reports whether the object is an AppProject.
func IsProject(o *manifest.Object) bool { return o.Is("argoproj.io", "AppProject") }

// ProjectPermissions are the fields of an AppProject's spec by which Argo CD refuses a sync.
var ProjectPermissions = []string{
	"clusterResourceBlacklist", "clusterResourceWhitelist", "destinationServiceAccounts", "destinations", "namespaceResourceBlacklist",
	"namespaceResourceWhitelist", "permitOnlyProjectScopedClusters", "signatureKeys", "sourceNamespaces", "sourceRepos",
}

// ProjectWindows is where an AppProject says when its Applications may sync.
var ProjectWindows = manifest.At("spec", "syncWindows")

// projectHolds takes every window for one that applies to the Application, and is in force.
func projectHolds(name string, project *manifest.Object) []Hold {
	permissions := Hold{Name: "whatever AppProject " + name + " has refused", IsUnlikely: true}
	if project == nil {
		return []Hold{permissions}
	}
	for _, field := range ProjectPermissions {
		permissions.Detail += manifest.Compact(project.Get(manifest.At("spec", field)))
	}

	holds := []Hold{permissions}
	allowed := Hold{Name: "the limit to the allow windows of AppProject " + name}
	for _, value := range project.List(ProjectWindows) {
		window := manifest.New(value, "").Copy()
		window.Remove(manifest.At("description"))
		if window.Text(manifest.At("kind")) == "allow" {
			allowed.Detail += manifest.Compact(window.Content())
		} else {
			holds = append(holds, Hold{Name: "a deny window of AppProject " + name, Detail: manifest.Compact(window.Content())})
		}
	}
	if allowed.Detail != "" {
		holds = append(holds, allowed)
	}
	return holds
}

// SelfHeals reports whether Argo CD undoes a change that was made to a live object by hand.
func (a Application) SelfHeals() bool { return a.Get(AutomatedPath.Field("selfHeal")) == true }

// AllowsEmpty reports whether an automatic sync may prune all that the Application has.
func (a Application) AllowsEmpty() bool { return a.Get(AutomatedPath.Field("allowEmpty")) == true }
