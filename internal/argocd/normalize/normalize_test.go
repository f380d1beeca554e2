package normalize_test

import (
	"fmt"
	"testing"

	"github.com/vks-cmp/vks-cmp/internal/argocd/normalize"
	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	. "github.com/vks-cmp/vks-cmp/internal/testkit"
	"github.com/vks-cmp/vks-cmp/internal/testkit/repokit"
)

func TestObjects(t *testing.T) {
	type example struct {
		text    string
		options normalize.Options
		// want is a part of the output, the warnings or the error.
		want string
	}
	pinned := Replace(t, Cluster, Ubuntu, Pin)
	Table(t, map[string]example{
		"the sync option": {
			text:    Annotated(Cluster, "argocd.argoproj.io/sync-options: Validate=false"),
			options: normalize.Options{},
			want:    "Validate=false,ServerSideApply=true",
		},
		"own protection": {
			text:    Annotated(Cluster, "argocd.argoproj.io/sync-options: Prune=false"),
			options: normalize.Options{Protection: normalize.Protection{Confirms: true}},
			want:    "Prune=false,ServerSideApply=true,Delete=confirm",
		},
		"the default": {TKC, normalize.Options{}, "sync-options: Prune=false,Delete=false"},
		"the user's own confirm": {
			text:    Annotated(Cluster, "argocd.argoproj.io/sync-options: Prune=confirm"),
			options: normalize.Options{},
			want:    "Prune=confirm,ServerSideApply=true,Delete=false",
		},
		"no protection": {Cluster, normalize.Options{Protection: normalize.Protection{Off: true}}, "sync-options: ServerSideApply=true\n"},
		"a protected TKC": {
			text:    TKC,
			options: normalize.Options{Protection: normalize.Protection{Confirms: true}},
			want:    "sync-options: Prune=confirm,Delete=confirm",
		},
		"a widened pin":    {pinned, normalize.Options{Snapshot: repokit.State(t, false, nil)}, Ubuntu},
		"a pin that stays": {pinned, normalize.Options{}, "stays, and will block an upgrade"},
		"under strict":     {pinned, normalize.Options{Strict: true}, "cannot be widened"},
		"a hook": {
			text:    Annotated(Cluster, "argocd.argoproj.io/hook: Sync"),
			options: normalize.Options{},
			want:    "test.yaml:4: Cluster prod/payments: the annotation argocd.argoproj.io/hook makes it a hook",
		},
		"Helm's CRD marker": {Annotated(Cluster, "helm.sh/hook: crd-install"), normalize.Options{}, "declared-digest"},
		"twice":             {Cluster + "---\n" + Cluster, normalize.Options{}, "is declared twice"},
	}, func(t *testing.T, test example) {
		result, err := normalize.Objects(Objects(t, test.text), test.options)
		output, _ := manifest.Encode(result.Objects)
		Contains(t, fmt.Sprint(string(output), result.Warnings, err), test.want)
		again, _ := normalize.Objects(result.Objects, test.options)
		twice, _ := manifest.Encode(again.Objects)
		Equal(t, string(twice), string(output))
	})
}
