package merge_test

import (
	"strings"
	"testing"

	"github.com/vks-cmp/vks-cmp/internal/predict/merge"
	. "github.com/vks-cmp/vks-cmp/internal/testkit"
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
	"github.com/vks-cmp/vks-cmp/internal/vks/snapshot"
)

func TestWhatAnApplyLeaves(t *testing.T) {
	type example struct {
		declared   string
		oldManager bool
		lists      snapshot.Lists
		clientSide bool
		want       string
	}
	const injected = " ntp TKR_DATA clusterEncryptionConfigYaml user"
	without := Replace(t, Cluster, "    - name: storageClass\n      value: gold\n", "")
	Table(t, map[string]example{
		"server-side":            {declared: Cluster, want: "vmClass storageClass" + injected},
		"a removal":              {declared: without, want: "vmClass" + injected},
		"one that another holds": {declared: without, oldManager: true, want: "vmClass storageClass" + injected},
		"atomic lists":           {declared: Cluster, lists: snapshot.ListsAtomic, want: "vmClass storageClass"},
		"client-side":            {declared: Cluster, clientSide: true, want: "vmClass storageClass"},
	}, func(t *testing.T, test example) {
		live, declared := NewSupervisor(t).Synced(test.oldManager).Get("Cluster", "payments"), Objects(t, test.declared)[0]
		after, err := merge.ServerSide(live, declared, test.lists, true)
		if test.clientSide {
			after, err = merge.ClientSide(live, declared)
		}
		Must(t, err)
		Equal(t, strings.Join((&cluster.Cluster{Object: after}).VariableNames(cluster.Variables), " "), test.want)
	})
}

func TestOwners(t *testing.T) {
	t.Parallel()
	owners, err := merge.OwnersOf(NewSupervisor(t).Synced(true).Get("Cluster", "payments"))
	Must(t, err)
	ntp, vmClass := owners.On(cluster.Variables.Named("ntp")), owners.On(cluster.Variables.Named("vmClass"))
	Equal(t, []any{ntp.HasArgo(), ntp.Others(), vmClass.HasArgo()}, []any{false, []string{"manager"}, true})
}
