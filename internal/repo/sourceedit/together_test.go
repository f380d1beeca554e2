//go:build renderers

package sourceedit_test

import (
	"slices"
	"testing"

	"github.com/vks-cmp/vks-cmp/internal/argocd/delivery"
	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/repo/sourceedit"
	. "github.com/vks-cmp/vks-cmp/internal/testkit"
	"github.com/vks-cmp/vks-cmp/internal/testkit/repokit"
)

func TestTryTogetherKeepsAllEditsOrNone(t *testing.T) {
	type example struct {
		// replicas is what each overlay's control plane should get. An overlay without an entry stays as it is.
		replicas map[string]string
		changed  int
	}
	files := Files{"base/kustomization.yaml": "resources: [c.yaml]\n", "base/c.yaml": Cluster}
	for _, name := range []string{"a", "b", "c"} {
		files[name+"/kustomization.yaml"] = "resources: [../base]\nnamePrefix: " + name + "-\n"
	}
	Table(t, map[string]example{
		"all want the same":      {map[string]string{"a-payments": "5", "b-payments": "5", "c-payments": "5"}, 1},
		"one wants another":      {map[string]string{"a-payments": "5", "b-payments": "5", "c-payments": "7"}, 0},
		"one would be taken too": {map[string]string{"a-payments": "5", "b-payments": "5"}, 0},
	}, func(t *testing.T, test example) {
		deliveries := repokit.Collect(t, files, "").Deliveries
		editor := sourceedit.Editor{Neighbours: func() []delivery.Delivery { return deliveries }}
		editor.Want = func(d delivery.Delivery) []*manifest.Object {
			want := slices.Clone(d.Written)
			if replicas, ok := test.replicas[want[0].GetName()]; ok {
				want[0] = want[0].Copy()
				want[0].Set(Path("spec topology controlPlane replicas"), Value(t, replicas))
			}
			return want
		}
		editor.EditTogether(t.Context(), deliveries)
		changed := slices.DeleteFunc(editor.Files(), func(file sourceedit.File) bool { return !file.Changed() })
		Equal(t, len(changed), test.changed)
	})
}
