package argocd

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/vks-cmp/vks-cmp/internal/argocd/argoversion"
	"github.com/vks-cmp/vks-cmp/internal/argocd/render"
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

// StopsPrunes is false for an unlikely hold, and for one that only keeps some fields from being applied.
func (h Hold) StopsPrunes() bool {
	return !h.IsUnlikely && h.Name != syncoption.RespectIgnores
}

// Holds are those that the Application's own settings and its AppProject put on it. project is nil where Git lacks it.
func (a Application) Holds(project *manifest.Object) (holds []Hold) {
	isDisabled, version := a.Get(AutomatedPath.Field("enabled")) == false, a.Install.Version
	switch {
	case !a.AutoSyncs(), isDisabled && version.IsGiven() && version.Has(argoversion.AutomatedEnabled):
		holds = append(holds, Hold{Name: "manual sync"})
	case isDisabled && !version.IsGiven():
		// Argo CD may be one that syncs in spite of it.
		holds = append(holds, Hold{Name: "automated.enabled: false"})
	}
	if !a.SelfHeals() {
		holds = append(holds, Hold{Name: "the lack of self-heal", IsUnlikely: true})
	}
	if a.HasSyncOption(syncoption.RespectIgnores) {
		holds = append(holds, Hold{Name: syncoption.RespectIgnores})
	}
	usesPlugin := slices.ContainsFunc(a.Sources(), render.Source.UsesPlugin)
	if a.DiffsOnServer() && !a.HasCompareOption(syncoption.IncludeWebhooks) && !usesPlugin {
		holds = append(holds, Hold{Name: "a diff that misses some edits", IsUnlikely: true})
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
	return append(holds, a.projectHolds(project)...)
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

// projectHolds takes every window that selects the Application for one that is in force.
func (a Application) projectHolds(project *manifest.Object) []Hold {
	name := a.ProjectName()
	permissions := Hold{Name: "a refusal of AppProject " + name, IsUnlikely: true}
	if project == nil {
		return []Hold{permissions}
	}
	for _, field := range ProjectPermissions {
		if !a.isPermittedBy(project, field) {
			permissions.Detail += manifest.Compact(project.Get(manifest.At("spec", field)))
		}
	}

	holds := []Hold{permissions}
	var allowing string
	for _, value := range project.List(ProjectWindows) {
		window := manifest.New(value, "").Copy()
		window.Remove(manifest.At("description"))
		if !a.mayBeIn(window) {
			continue
		}
		if window.Text(manifest.At("kind")) == "allow" {
			allowing += manifest.Compact(window.Content())
		} else {
			holds = append(holds, Hold{Name: "a deny window of AppProject " + name, Detail: manifest.Compact(window.Content())})
		}
	}
	if allowing != "" {
		holds = append(holds, Hold{Name: "the allow windows of AppProject " + name, Detail: allowing})
	}
	return holds
}

// mayBeIn reports whether one of a sync window's selectors may match the Application.
func (a Application) mayBeIn(window *manifest.Object) bool {
	selects := func(field, text string) bool {
		return slices.ContainsFunc(window.Texts(manifest.At(field)), func(pattern string) bool {
			// A destination has both a name and an address.
			isOtherSpelling := field == "clusters" && strings.Contains(pattern, "://") != strings.Contains(text, "://")
			return isOtherSpelling || globMatches(pattern, text)
		})
	}
	return selects("applications", a.GetName()) || selects("namespaces", a.DestinationNamespace()) || selects("clusters", a.Server())
}

// isPermittedBy reports whether a project's sourceRepos or destinations plainly admit the Application. It is false for other fields.
func (a Application) isPermittedBy(project *manifest.Object, field string) bool {
	entries := project.List(manifest.At("spec", field))
	if strings.Contains(manifest.Compact(entries), `"!`) {
		return false
	}
	admits := func(pattern manifest.Value, text string) bool { return pattern == "*" || pattern == text }
	switch field {
	case "sourceRepos":
		return !slices.ContainsFunc(a.Sources(), func(source render.Source) bool {
			return !slices.ContainsFunc(entries, func(pattern any) bool { return admits(pattern, source.RepoURL()) })
		})
	case "destinations":
		// Its objects may name other namespaces than its own, so all entries for its server count.
		return slices.ContainsFunc(entries, func(value any) bool {
			entry := manifest.New(value, "")
			isItsServer := admits(entry.Get(manifest.At("name")), a.Server()) || admits(entry.Get(manifest.At("server")), a.Server())
			return isItsServer && admits(entry.Get(manifest.At("namespace")), cmp.Or(a.DestinationNamespace(), "*"))
		})
	}
	return false
}

// SelfHeals reports whether Argo CD undoes a change that was made to a live object by hand.
func (a Application) SelfHeals() bool { return a.Get(AutomatedPath.Field("selfHeal")) == true }

// AllowsEmpty reports whether an automatic sync may prune all that the Application has.
func (a Application) AllowsEmpty() bool { return a.Get(AutomatedPath.Field("allowEmpty")) == true }
