package diff

import (
	"slices"
	"strings"

	"github.com/vks-cmp/vks-cmp/internal/argocd"
	"github.com/vks-cmp/vks-cmp/internal/argocd/appset"
	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
	"github.com/vks-cmp/vks-cmp/internal/vks/syncoption"
)

// Claim is what is known of a change to a field of an Application or an ApplicationSet.
type Claim int

// The claims.
const (
	// Unclaimed may do anything to the Clusters below.
	Unclaimed Claim = iota
	// Harmless replaces no node by itself. Whatever it does shows in what is delivered, and how.
	Harmless
	// FreesPrunes lets an Application prune what has left it before.
	FreesPrunes
	// FreesApplications lets a set update or delete the Applications that it has held.
	FreesApplications
)

// FieldChange is a change to one field.
type FieldChange struct {
	Claim Claim
	Text  string
}

// harmlessFields are known by name, with all that is below them.
var harmlessFields = map[string][]string{
	"Application": {
		"spec source", "spec sources", "spec sourceHydrator drySource", "spec destination", "spec ignoreDifferences", "spec info",
		"spec project", "spec revisionHistoryLimit", "spec syncPolicy automated", "spec syncPolicy retry",
	},
	"ApplicationSet": {
		"spec generators", "spec goTemplate", "spec goTemplateOptions", "spec strategy", "spec template", "spec templatePatch",
		"spec syncPolicy preserveResourcesOnDeletion",
	},
	"": {"status", "metadata labels", "metadata finalizers", "metadata namespace", "metadata creationTimestamp"},
}

// harmlessAnnotations are those of Argo CD's own that start no sync, or whose effect the cascade tells.
var harmlessAnnotations = []string{
	"compare-options", "hook-delete-policy", "manifest-generate-paths", "refresh", "sync-options", "sync-wave", "tracking-id",
	"application-set-refresh", "ignore-default-links",
}

// harmlessOptions are the sync options whose change replaces no node, or shows in the outcome.
var harmlessOptions = []string{
	"ApplyOutOfSyncOnly", "CreateNamespace", "Delete", "FailOnSharedResource", "PruneLast",
	"PrunePropagationPolicy", "ServerSideApply", "SkipDryRunOnMissingResource", "Validate",
}

// holdingFields keep a set's template from its Applications. Adding one is harmless.
var holdingFields = []manifest.Path{manifest.At("spec", "ignoreApplicationDifferences"), manifest.At("spec", "preservedFields")}

// ClaimChanges says what is known of each difference between two revisions of an Application or an ApplicationSet.
func ClaimChanges(before, after *manifest.Object) (changes []FieldChange) {
	for _, change := range manifest.Diff(before.Content(), after.Content()) {
		changes = append(changes, claimField(before, after, change)...)
	}
	return slices.Compact(changes)
}

func claimField(before, after *manifest.Object, change manifest.Change) []FieldChange {
	path := change.Path
	claim := func(claim Claim) []FieldChange { return []FieldChange{{claim, path.String() + " changes"}} }
	isIn := func(words string) bool { return path.Within(manifest.At(strings.Fields(words)...)) }
	isSet := argocd.IsApplicationSet(after)
	switch {
	case slices.ContainsFunc(slices.Concat(harmlessFields[""], harmlessFields[after.GetKind()]), isIn):
		return claim(Harmless)
	case path.Within(cluster.Annotations) && len(path) > len(cluster.Annotations):
		return claim(claimAnnotation(path[len(cluster.Annotations)].Field, change))
	case path.Within(argocd.SyncOptionsPath) && !isSet:
		return claimOptions(before.Texts(argocd.SyncOptionsPath), after.Texts(argocd.SyncOptionsPath))
	case path.Within(appset.PolicyPath) && isSet:
		return claimPolicy(before, after)
	case slices.ContainsFunc(holdingFields, path.Within) && isSet:
		if onlyGains(change) {
			return claim(Harmless)
		}
		return []FieldChange{{FreesApplications, path.String() + " changes, which releases the edits that it has held back"}}
	}
	return claim(Unclaimed)
}

// onlyGains reports whether a field is new, or a list keeps all its items.
func onlyGains(change manifest.Change) bool {
	old, wasList := change.Old.([]any)
	current, _ := change.New.([]any)
	isLost := func(item any) bool {
		return !slices.ContainsFunc(current, func(other any) bool { return manifest.Equal(item, other) })
	}
	keepsItems := wasList && !slices.ContainsFunc(old, isLost)
	return change.Old == nil || keepsItems
}

func claimAnnotation(key string, change manifest.Change) Claim {
	name, isArgoCDs := strings.CutPrefix(key, "argocd.argoproj.io/")
	switch {
	case !isArgoCDs || slices.Contains(harmlessAnnotations, name):
		return Harmless
	case name == "skip-reconcile" && change.Old == nil:
		return Harmless
	case name == "hook" && change.Old != "Skip":
		return Harmless
	case key == argocd.AnnotationDeletionApproved && change.New != nil:
		return FreesPrunes
	}
	return Unclaimed
}

func claimOptions(before, after []string) (changes []FieldChange) {
	add := func(claim Claim, text string) { changes = append(changes, FieldChange{claim, "sync option " + text}) }
	strength := func(options []string) int {
		return slices.Index([]string{"confirm", "false"}, syncoption.Value(options, syncoption.Prune))
	}
	for _, option := range syncoption.Without(before, after...) {
		switch key, _, _ := strings.Cut(option, "="); {
		case key == syncoption.Prune && strength(after) < strength(before):
			add(FreesPrunes, option+" goes")
		case slices.Contains(harmlessOptions, key) || slices.Contains([]string{syncoption.Prune, "Force", "Replace"}, key):
			add(Harmless, option+" goes")
		default:
			add(Unclaimed, key+" changes")
		}
	}
	for _, option := range syncoption.Without(after, before...) {
		key, _, _ := strings.Cut(option, "=")
		if slices.Contains(harmlessOptions, key) || key == syncoption.Prune || option == syncoption.NoMigration {
			add(Harmless, option+" comes")
		} else {
			add(Unclaimed, key+" changes")
		}
	}
	return changes
}

func claimPolicy(before, after *manifest.Object) []FieldChange {
	switch {
	case appset.DeletesApplications(after) && !appset.DeletesApplications(before):
		return []FieldChange{{FreesApplications, "its policy now deletes each Application whose element has gone before"}}
	case appset.UpdatesApplications(after) && !appset.UpdatesApplications(before):
		return []FieldChange{{FreesApplications, "its policy now delivers the edits to its template that it has held back"}}
	}
	return []FieldChange{{Harmless, appset.PolicyPath.String() + " changes, and releases nothing"}}
}

// ReleasesEdits reports whether an Application stops ignoring a field that a Cluster declares.
func ReleasesEdits(before, after argocd.Application, declared *manifest.Object) bool {
	if manifest.Compact(before.AllIgnores()) == manifest.Compact(after.AllIgnores()) {
		return false
	}
	was, errBefore := Normalize(before, declared)
	now, errAfter := Normalize(after, declared)
	if errBefore != nil || errAfter != nil {
		return true
	}
	return slices.ContainsFunc(manifest.Diff(was.Object, now.Object), func(c manifest.Change) bool { return c.New != nil })
}
