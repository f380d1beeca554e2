package diff

import (
	"slices"

	"github.com/vks-cmp/vks-cmp/internal/argocd"
	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/vks/syncoption"
)

// ReleasesEdits reports whether an Application stops ignoring a field that a Cluster declares.
func ReleasesEdits(before, after argocd.Application, declared *manifest.Object) bool {
	if manifest.Compact(before.AllIgnores()) == manifest.Compact(after.AllIgnores()) {
		return false
	}
	for _, entry := range before.AllIgnores() {
		isKept := func(other argocd.Ignore) bool {
			return other.Covers(declared) && len(syncoption.Without(entry.Managers, other.Managers...)) == 0
		}
		if len(entry.Managers) > 0 && entry.Covers(declared) && !slices.ContainsFunc(after.AllIgnores(), isKept) {
			return true
		}
	}
	was, errBefore := Normalize(before, declared)
	now, errAfter := Normalize(after, declared)
	if errBefore != nil || errAfter != nil {
		return true
	}
	return slices.ContainsFunc(manifest.Diff(was.Object, now.Object), func(c manifest.Change) bool { return c.New != nil })
}
