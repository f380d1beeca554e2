//go:build renderers

package sourceedit_test

import (
	"context"
	"fmt"
	"path/filepath"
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

func TestASourceThatReadsManyEditedFilesIsRenderedOnce(t *testing.T) {
	type example struct {
		// kept is the Cluster that the kustomization must not change.
		kept                    string
		changed, mostRenderings int
	}
	Table(t, map[string]example{
		"none is harmed": {"", 16, 1},
		"one is harmed":  {"c5", 15, 11},
	}, func(t *testing.T, test example) {
		files := Files{"all/kustomization.yaml": "resources:\n"}
		for i := range 16 {
			name := fmt.Sprint("c", i)
			files["all/"+name+".yaml"] = Replace(t, Cluster, "payments", name)
			files["all/kustomization.yaml"] += "- " + name + ".yaml\n"
		}
		whole := repokit.Collect(t, files, "").Deliveries[0]
		renderings, render := 0, whole.Render
		whole.Render = func(ctx context.Context, edits delivery.Edits) ([]*manifest.Object, error) {
			renderings++
			return render(ctx, edits)
		}
		var plain []delivery.Delivery
		for i := range 16 {
			file, err := manifest.Load(filepath.Join(whole.Source, fmt.Sprintf("c%d.yaml", i)))
			Must(t, err)
			objects, err := file.Objects()
			Must(t, err)
			plain = append(plain, delivery.Delivery{Source: file.Name, Written: objects})
		}

		editor := sourceedit.Editor{Neighbours: func() []delivery.Delivery { return []delivery.Delivery{whole} }}
		editor.Want = func(d delivery.Delivery) []*manifest.Object {
			want := slices.Clone(d.Written)
			for i, o := range want {
				if o.InFile() || o.GetName() != test.kept {
					want[i] = o.Copy()
					want[i].Set(Path("spec topology controlPlane replicas"), int64(5))
				}
			}
			return want
		}
		editor.EditTogether(t.Context(), plain)
		for _, d := range plain {
			Equal(t, editor.Edit(t.Context(), d) != nil, d.Written[0].GetName() == test.kept)
		}
		Equal(t, len(editor.Files()), test.changed)
		Equal(t, renderings <= test.mostRenderings, true)
	})
}
