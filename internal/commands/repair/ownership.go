package repair

import (
	"fmt"
	"slices"

	"sigs.k8s.io/structured-merge-diff/v4/fieldpath"

	"github.com/vks-cmp/vks-cmp/internal/argocd"
	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/base/report"
	"github.com/vks-cmp/vks-cmp/internal/predict/merge"
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
)

// Ownership takes other managers' claims off what Argo CD has applied, so that removals
// in Git arrive, and Argo CD's off what the Supervisor wrote, so that it outlives its
// removal from Git. No value changes.
func Ownership(live *cluster.Cluster) (*Patch, error) {
	owners, err := merge.OwnersOf(live.Object)
	if err != nil {
		return nil, err
	}
	if len(owners) == 0 {
		return nil, live.Errorf(nil, "has no managedFields; use --live, or export with --show-managed-fields")
	}
	argo := slices.IndexFunc(owners, merge.Claim.IsArgoApply)
	if argo < 0 {
		return nil, live.Errorf(
			nil,
			"Argo CD has not applied it server-side yet, so nothing can be released to it; run `vks-cmp patch`, sync once, "+
				"and repair then",
		)
	}
	patch := newPatch(live)
	entries := patch.Result.List(merge.ManagedFields)
	for _, claim := range owners {
		releases := func(path fieldpath.Path) bool { return isApplied(owners[argo].Fields, path) }
		what := "that Argo CD applies"
		if claim.Manager == argocd.Manager || claim.IsAbsorbed() {
			// Argo CD inherits a client-side apply's claims.
			what = "of the Supervisor's variables"
			releases = func(path fieldpath.Path) bool { return isSupervisors(live, path) }
		}
		released := fieldpath.NewSet()
		claim.Fields.Iterate(func(path fieldpath.Path) {
			if releases(path) {
				released.Insert(path.Copy())
			}
		})
		if released.Empty() {
			continue
		}
		patch.Steps = append(
			patch.Steps,
			fmt.Sprintf("the field manager %q lets go of %s %s", claim.Manager, report.Plural(released.Size(), "field"), what),
		)
		kept := claim.Fields.Difference(released)
		fields, err := merge.FieldsValue(kept)
		if err != nil {
			return nil, err
		}
		manifest.New(entries[claim.Index], "").Set(merge.FieldsPath, fields)
		if kept.Empty() {
			entries[claim.Index] = nil
		}
	}
	if len(patch.Steps) > 0 {
		// The whole list, since a snapshot's order is not the API server's.
		entries = slices.DeleteFunc(entries, func(entry any) bool { return entry == nil })
		patch.Operations = append(patch.Operations, Operation{"replace", "/metadata/managedFields", entries})
	}
	return patch.guarded()
}

// isApplied reports whether a claim on path blocks a removal of Argo CD's: it is on a
// field of Argo CD's, around one, or inside a list item of Argo CD's.
func isApplied(argo *fieldpath.Set, path fieldpath.Path) bool {
	for _, element := range path {
		if element.Key != nil && argo.Members.Has(element) {
			return true
		}
		children, hasChildren := argo.Children.Get(element)
		if !hasChildren {
			return argo.Members.Has(element)
		}
		argo = children
	}
	return true
}

func isSupervisors(live *cluster.Cluster, path fieldpath.Path) bool {
	name, _, isVariable := cluster.SplitVariable(merge.PathOf(path))
	return isVariable && live.IsSupervisorVariable(name)
}
