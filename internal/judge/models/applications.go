package models

import (
	"slices"
	"strings"

	"github.com/vks-cmp/vks-cmp/internal/argocd"
	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/change"
	"github.com/vks-cmp/vks-cmp/internal/repo"
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
	"github.com/vks-cmp/vks-cmp/internal/vks/syncoption"
)

// harmlessFields replace no node by themselves. Whatever they do shows in what is delivered, in the cascade or in a lifted hold.
// They are known by name, with all that is below them. Under "" stand those of both kinds.
var harmlessFields = map[string][]string{
	"Application": {
		"spec source", "spec sources", "spec sourceHydrator drySource", "spec destination", "spec ignoreDifferences", "spec info",
		"spec project", "spec revisionHistoryLimit", "spec syncPolicy retry", "spec syncPolicy automated allowEmpty",
		"spec syncPolicy automated enabled", "spec syncPolicy automated prune", "spec syncPolicy automated selfHeal",
		"spec syncPolicy managedNamespaceMetadata labels",
	},
	"ApplicationSet": {
		"spec generators", "spec goTemplate", "spec goTemplateOptions", "spec strategy", "spec template", "spec templatePatch",
		"spec syncPolicy preserveResourcesOnDeletion", "spec syncPolicy applicationsSync", "spec ignoreApplicationDifferences",
		"spec preservedFields annotations", "spec preservedFields labels",
	},
	"": {"status", "metadata labels", "metadata finalizers", "metadata namespace", "metadata creationTimestamp"},
}

// harmlessAnnotations are those of Argo CD's own of which the same holds.
var harmlessAnnotations = []string{
	"application-set-refresh", "compare-options", "deletion-approved", "hook-delete-policy", "ignore-default-links",
	"manifest-generate-paths", "refresh", "skip-reconcile", "sync-options", "sync-wave", "tracking-id",
}

// harmlessOptions are the sync options of which it holds, whatever their value.
var harmlessOptions = []string{
	"ApplyOutOfSyncOnly", "CreateNamespace", "Delete", "FailOnSharedResource", "Force", "Prune", "PruneLast",
	"PrunePropagationPolicy", "ServerSideApply", "SkipDryRunOnMissingResource", "Validate",
}

// harmlessToLose are those of which it holds only where they go.
var harmlessToLose = []string{"Replace=true", "Replace=false", syncoption.RespectIgnores}

func claimApplicationFields(c *change.Change) (claims Claims) {
	for field := range change.Each[*change.NodeField](c) {
		switch {
		case weakensSync(field) && slices.ContainsFunc(field.After.Gaps, c.MayHide):
			// Only a Cluster that is rendered shows what that does.
		case isHarmlessField(field.Before.Object, field.After.Object, field.Field):
			claims.harmless(field, "whatever follows from that has its own entries")
		case onlyStartsMigration(field) && !deliversClusters(c, field.After):
			claims.harmless(field, "it applies no Cluster itself")
		case len(field.Clusters) == 0 && !c.HidesClusters(field.After):
			claims.harmless(field, "no Cluster is below it")
		}
	}
	return claims
}

// weakensSync reports whether an Application loses server-side apply, or may lose an ignore rule.
func weakensSync(field *change.NodeField) bool {
	if field.After.IsSet() {
		return false
	}
	path := field.Field.Path
	losesOption := field.Before.App.HasSyncOption(syncoption.ServerSideApply) && !field.After.App.HasSyncOption(syncoption.ServerSideApply)
	changesRule := path.Within(argocd.IgnorePath) && field.Field.Old != nil
	losesServerSideApply := path.Within(argocd.SyncOptionsPath) && losesOption
	return changesRule || losesServerSideApply
}

// onlyStartsMigration reports whether the sync options are harmless but for the loss of ClientSideApplyMigration=false.
func onlyStartsMigration(field *change.NodeField) bool {
	before, after := field.Before.Texts(argocd.SyncOptionsPath), field.After.Texts(argocd.SyncOptionsPath)
	return field.Field.Path.Within(argocd.SyncOptionsPath) && areHarmlessOptions(syncoption.Without(before, syncoption.NoMigration), after)
}

func deliversClusters(c *change.Change, node *repo.Node) bool {
	isOwn := func(one *change.Cluster) bool { return c.After.NodeOf(one.After.Delivery) == node }
	return node.IsPartlyRead() || slices.ContainsFunc(c.Below(node), isOwn)
}

// isHarmlessField takes two revisions of an Application or an ApplicationSet, and one of their differences.
func isHarmlessField(before, after *manifest.Object, field manifest.Change) bool {
	switch path := field.Path; {
	case isWithin(path, harmlessFields[""]...), isWithin(path, harmlessFields[after.GetKind()]...):
		return true
	case path.Within(cluster.Annotations) && len(path) > len(cluster.Annotations):
		name, isArgoCDs := strings.CutPrefix(path[len(cluster.Annotations)].Field, "argocd.argoproj.io/")
		releasesNothing := name == "hook" && field.Old != "Skip"
		return !isArgoCDs || slices.Contains(harmlessAnnotations, name) || releasesNothing
	case path.Within(argocd.SyncOptionsPath) && argocd.IsApplication(after):
		return areHarmlessOptions(before.Texts(argocd.SyncOptionsPath), after.Texts(argocd.SyncOptionsPath))
	}
	return false
}

func areHarmlessOptions(before, after []string) bool {
	isUnknown := func(option string) bool {
		key, _, _ := strings.Cut(option, "=")
		return !slices.Contains(harmlessOptions, key)
	}
	coming := syncoption.Without(after, append(slices.Clone(before), syncoption.NoMigration)...)
	going := syncoption.Without(before, slices.Concat(after, harmlessToLose)...)
	return !slices.ContainsFunc(slices.Concat(coming, going), isUnknown)
}
