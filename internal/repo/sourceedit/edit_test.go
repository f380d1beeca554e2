package sourceedit_test

import (
	"errors"
	"slices"
	"testing"

	"github.com/vks-cmp/vks-cmp/internal/argocd/delivery"
	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/repo/sourceedit"
	. "github.com/vks-cmp/vks-cmp/internal/testkit"
	"github.com/vks-cmp/vks-cmp/internal/testkit/repokit"
	"github.com/vks-cmp/vks-cmp/internal/vks/redact"
)

const version, batch = "spec topology version", "spec topology workers machineDeployments [batch] "

type wantedEdit struct {
	files Files
	// path and value are what is wanted of payments. An empty value removes the field.
	path, value string
	// file is the only one that may change, and holds what it then holds. Without a file, holds is a part of the error.
	file, holds string
}

func TestEditsAManifestWhereItStands(t *testing.T) {
	const file = "clusters/payments.yaml"
	plain := repokit.Layout(Cluster, Application)
	commented := repokit.Layout(Replace(t, Cluster, "replicas: 2", "replicas: 2 # nightly"), Application)
	beside := repokit.Layout(Replace(t, Cluster, "payments", "other")+"---\n"+Cluster, Application)
	Table(t, map[string]wantedEdit{
		"a value":             {plain, version, Release32, file, "version: " + Release32},
		"a comment stays":     {commented, batch + "replicas", "3", file, "replicas: 3 # nightly"},
		"a key goes":          {plain, batch + "replicas", "", file, "class: node-pool\n        metadata:"},
		"the second document": {beside, version, Release32, file, Replace(t, Cluster, "payments", "other") + "---\n"},
	}, checkEdit)
}

func checkEdit(t *testing.T, test wantedEdit) {
	deliveries := repokit.Collect(t, test.files, "").Deliveries
	editor := sourceedit.Editor{Neighbours: func() []delivery.Delivery { return deliveries }}
	editor.Want = func(d delivery.Delivery) []*manifest.Object {
		want := slices.Clone(d.Written)
		for i, o := range d.Written {
			if o.GetKind() != "Cluster" || o.GetName() != "payments" {
				continue
			}
			want[i] = o.Copy()
			want[i].Remove(Path(test.path))
			if test.value != "" {
				want[i].Set(Path(test.path), Value(t, test.value))
			}
		}
		return want
	}
	var faults []error
	for _, d := range deliveries {
		if unmet := editor.Edit(t.Context(), d); unmet != nil {
			faults = append(faults, unmet.Err(redact.Policy{}))
		}
	}
	changed := slices.DeleteFunc(editor.Files(), func(file sourceedit.File) bool { return !file.Changed() })
	if test.file == "" {
		Fails(t, errors.Join(faults...), test.holds)
		Equal(t, len(changed), 0)
		return
	}
	Must(t, errors.Join(faults...))
	Equal(t, len(changed), 1)
	Contains(t, changed[0].Name, test.file)
	Contains(t, string(changed[0].New.Data), test.holds)
}
