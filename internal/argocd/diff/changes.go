package diff

import (
	"slices"
	"strings"

	"github.com/vks-cmp/vks-cmp/internal/argocd"
	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
	"github.com/vks-cmp/vks-cmp/internal/vks/syncoption"
)

// accounted are the fields of an Application whose change is harmless, or shows in what it delivers and how.
var accounted = []manifest.Path{
	manifest.At(
		"metadata",
	), manifest.At("status"), argocd.SourcePath, argocd.SourcesPath, argocd.DrySourcePath, argocd.IgnorePath, argocd.SyncOptionsPath,
	manifest.At(
		"spec",
		"destination",
	), manifest.At("spec", "info"), manifest.At("spec", "project"), manifest.At("spec", "revisionHistoryLimit"),
	argocd.AutomatedPath, manifest.At("spec", "syncPolicy", "retry"),
}

// accountedOptions are the sync options whose change replaces no node, or shows in the outcome.
var accountedOptions = []string{
	"ApplyOutOfSyncOnly", "CreateNamespace", "Delete", "FailOnSharedResource", "Force", "Prune", "PruneLast",
	"PrunePropagationPolicy", "Replace", "ServerSideApply", "SkipDryRunOnMissingResource", "Validate",
}

// Unaccounted names each change of an Application whose effect on a declared Cluster cannot be told from Git.
func Unaccounted(before, after argocd.Application, declared *cluster.Cluster) (changes []string) {
	for _, change := range manifest.Diff(before.Content(), after.Content()) {
		if !slices.ContainsFunc(accounted, change.Path.Within) {
			changes = append(changes, "its Application's "+change.Path.String()+" changes")
		}
	}
	lost, gained := syncoption.Without(
		before.SyncOptions(),
		after.SyncOptions()...), syncoption.Without(
		after.SyncOptions(),
		before.SyncOptions()...)
	for _, option := range slices.Concat(lost, syncoption.Without(gained, syncoption.NoMigration)) {
		if key, _, _ := strings.Cut(option, "="); !slices.Contains(accountedOptions, key) {
			changes = append(changes, "its Application's sync option "+key+" changes")
		}
	}
	if manifest.Compact(before.AllIgnores()) == manifest.Compact(after.AllIgnores()) {
		return changes
	}
	was, errBefore := Normalize(before, declared.Object)
	now, errAfter := Normalize(after, declared.Object)
	if errBefore != nil || errAfter != nil ||
		slices.ContainsFunc(manifest.Diff(was.Object, now.Object), func(c manifest.Change) bool { return c.New != nil }) {
		changes = append(changes, "an ignore rule goes, which releases any edit that it has hidden")
	}
	return changes
}
