package models

import (
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/argoproj/argo-cd/v2/pkg/apis/application/v1alpha1"

	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	. "github.com/vks-cmp/vks-cmp/internal/testkit"
)

// leavesOf lists the paths of a schema's fields, as deep as they are mappings.
func leavesOf(kind reflect.Type, at manifest.Path) (paths []manifest.Path) {
	for kind.Kind() == reflect.Pointer {
		kind = kind.Elem()
	}
	if kind.Kind() != reflect.Struct || kind.NumField() == 0 {
		return []manifest.Path{at}
	}
	for i := range kind.NumField() {
		if key, _, _ := strings.Cut(kind.Field(i).Tag.Get("json"), ","); key != "" {
			paths = append(paths, leavesOf(kind.Field(i).Type, at.Field(key))...)
		}
	}
	return paths
}

func TestEachFieldOfArgoCDsSchemasIsClaimedByNameOrUnknown(t *testing.T) {
	t.Parallel()
	schemas := map[string]reflect.Type{
		"Application":    reflect.TypeFor[v1alpha1.ApplicationSpec](),
		"ApplicationSet": reflect.TypeFor[v1alpha1.ApplicationSetSpec](),
	}
	var unclaimed []string
	for kind, schema := range schemas {
		for _, path := range append(leavesOf(schema, manifest.At("spec")), manifest.At("spec", "ofALaterVersion")) {
			before := Objects(t, "{apiVersion: argoproj.io/v1alpha1, kind: "+kind+", metadata: {name: a}}")[0]
			after := before.Copy()
			after.Set(path, []any{"PruneLast=true"})
			changes := manifest.Diff(before.Content(), after.Content())
			Equal(t, len(changes), 1)
			if !isHarmlessField(before, after, changes[0]) {
				unclaimed = append(unclaimed, kind+" "+path.String())
			}
		}
	}
	slices.Sort(unclaimed)
	Equal(t, unclaimed, []string{
		"Application spec.ofALaterVersion",
		"Application spec.sourceHydrator.hydrateTo.targetBranch",
		"Application spec.sourceHydrator.syncSource.path",
		"Application spec.sourceHydrator.syncSource.targetBranch",
		"Application spec.syncPolicy.managedNamespaceMetadata.annotations",
		"ApplicationSet spec.applyNestedSelectors",
		"ApplicationSet spec.ofALaterVersion",
	})
}
