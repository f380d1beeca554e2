package full

import (
	"strings"
	"testing"

	jsonpatch "github.com/evanphx/json-patch"

	"github.com/vks-cmp/vks-cmp/internal/argocd"
	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/commands/repair"
	"github.com/vks-cmp/vks-cmp/internal/predict/merge"
	. "github.com/vks-cmp/vks-cmp/internal/testkit"
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
)

const running = "v1.30.8+vmware.1-fips"

// repaired applies the printed patch to the snapshot's Cluster, and expects a second run to have nothing to do.
func repaired(t *testing.T, state *Supervisor, name, flags string) *cluster.Cluster {
	t.Helper()
	Repo(t, Files{"s.snapshot": state.String()})
	line := "repair " + name + " --snapshot s.snapshot " + flags
	result, live := vks(t, 0, line), state.Get("Cluster", name)
	patch, err := jsonpatch.DecodePatch([]byte(result.stdout))
	Must(t, err)
	data, err := patch.Apply([]byte(manifest.Compact(live.Object)))
	Must(t, err)
	live.Object = Objects(t, string(data))[0].Object
	Write(t, Files{"s.snapshot": state.String()})
	Equal(t, vks(t, 0, line).stdout, "[]\n")
	operations := decode[[]repair.Operation](t, result)
	Equal(t, operations[0], repair.Operation{Op: "test", Path: "/metadata/resourceVersion", Value: live.GetResourceVersion()})
	return &cluster.Cluster{Object: live}
}

func TestARestoredEntryHasTheArticlesShape(t *testing.T) {
	t.Parallel()
	live := repaired(t, NewSupervisor(t), "orders", "")
	Equal(t, live.Get(Path("spec topology variables [TKR_DATA] value "+running)), Value(t, `
kubernetesSpec: {imageRepository: "localhost:5000/vmware.io", version: v1.30.8+vmware.1-fips}
labels: {image-type: vmi, os-arch: amd64, os-name: photon, os-type: linux, os-version: "5", vmi-name: vmi-30a0,
  run.tanzu.vmware.com/os-image: vmi-30a0, run.tanzu.vmware.com/tkr: v1.30.8---vmware.1-fips-vkr.1}
osImageRef: {name: vmi-30a0}`))
}

func TestRepairNeverGuesses(t *testing.T) {
	t.Parallel()
	state := NewSupervisor(t)
	twin := state.Get("KubernetesRelease", "v1.30.8---vmware.1-fips-vkr.1").Copy()
	twin.SetName("v1.30.8---vmware.1-fips-vkr.2")
	twin.Set(Path("spec version"), running+"-vkr.2")
	state.Objects = append(state.Objects, twin)
	Repo(t, Files{"s.snapshot": state.String()})
	refused(t,
		"repair orders --snapshot s.snapshot",
		"--release v1.30.8---vmware.1-fips-vkr.1 --image batch=vmi-30b0",
		"--release v1.30.8---vmware.1-fips-vkr.2",
	)
	refused(t, "repair orders --snapshot s.snapshot --image nobody=x", `no node group "nobody"`)
	Contains(t, vks(t, 0, "repair prod/orders --snapshot s.snapshot --release "+running+"-vkr.2").stdout, "fips-vkr.2")
}

func TestReleasingOwnershipChangesNoValue(t *testing.T) {
	t.Parallel()
	state := NewSupervisor(t)
	Repo(t, Files{"s.snapshot": state.String()})
	refused(t, "repair payments --snapshot s.snapshot --release-ownership", "has not applied it server-side yet")

	argo := manifest.New(state.Synced(true).Get("Cluster", "payments").List(merge.ManagedFields)[0], "")
	argo.Set(Path(`fieldsV1 f:spec f:topology f:variables k:{"name":"TKR_DATA"}`), Value(t, `{.: {}, "f:name": {}}`))
	spec := manifest.CopyValue(state.Get("Cluster", "payments").Get(Path("spec")))
	live := repaired(t, state, "payments", "--release-ownership")
	Equal(t, live.Get(Path("spec")), spec)
	owners, err := merge.OwnersOf(live.Object)
	Must(t, err)
	for path, want := range map[string]string{
		"workers machineDeployments [batch]": argocd.Manager,
		"variables [vmClass]":                argocd.Manager,
		"variables [ntp]":                    "manager",
		"variables [TKR_DATA]":               "",
	} {
		var managers []string
		for _, claim := range owners.On(Path("spec topology " + path)) {
			managers = append(managers, claim.Manager)
		}
		Equal(t, path+": "+strings.Join(managers, " "), path+": "+want)
	}
}
