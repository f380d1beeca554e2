package upgrade_test

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/vks-cmp/vks-cmp/internal/commands/upgrade"
	"github.com/vks-cmp/vks-cmp/internal/predict"
	"github.com/vks-cmp/vks-cmp/internal/rollout"
	"github.com/vks-cmp/vks-cmp/internal/rollout/batch"
	"github.com/vks-cmp/vks-cmp/internal/rollout/upgradepath"
	. "github.com/vks-cmp/vks-cmp/internal/testkit"
	"github.com/vks-cmp/vks-cmp/internal/testkit/batchkit"
	"github.com/vks-cmp/vks-cmp/internal/testkit/repokit"
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
)

// flags are those of the command.
type flags struct {
	To        upgradepath.Target
	Rebase    bool
	Max       int
	Selection predict.Selection
}

func run(t *testing.T, files Files, request flags, change func(*Supervisor)) (changed Files, told string) {
	t.Helper()
	goal := upgrade.Goal{To: cmp.Or(request.To, upgradepath.Minor), Rebase: request.Rebase}
	command := func(wave rollout.Request) (batch.Result, error) { return upgrade.Run(t.Context(), goal, wave) }
	wave := rollout.Request{Max: request.Max, Selection: request.Selection}
	return batchkit.Rewrite(t, files, repokit.State(t, false, change), wave, command)
}

// on132 moves the live payments, and its nodes, to the legacy class's last version.
func on132(s *Supervisor) {
	moved := strings.NewReplacer("v1.31.4---vmware.1-fips-vkr.3", "v1.32.3---vmware.1-fips-vkr.2", Version, Release32, "vmi-31", "vmi-32")
	catalog := NewSupervisor(s.T()).Drop("Cluster", "ConfigMap", "ClusterClass", "MachineDeployment", "KubeadmControlPlane")
	s.Objects = Objects(s.T(), moved.Replace(s.Drop("KubernetesRelease", "OSImage").String()))
	s.Objects = append(s.Objects, catalog.Objects...)
}

func withPatch(s *Supervisor) {
	s.Add(`{apiVersion: kubernetes.vmware.com/v1alpha1, kind: KubernetesRelease, metadata: {name: v1.31.4---vmware.1-fips-vkr.10},
		spec: {version: v1.31.4+vmware.1-fips-vkr.10, osImages: [{name: vmi-31a0}, {name: vmi-31b0}]}}`)
}

func TestOneCluster(t *testing.T) {
	edit := func(pairs ...string) string { return Replace(t, Cluster, pairs...) }
	skipping := func(text string) string { return Annotated(text, cluster.AnnotationSkipRebase+": ''") }
	type example struct {
		cluster string
		request flags
		change  func(*Supervisor)
		// want is "" where the Cluster is left.
		want, told string
	}
	Table(t, map[string]example{
		"as stored":        {cluster: Cluster, want: edit(Version, Release32), told: "roll 3 groups (9 nodes)"},
		"by name":          {cluster: edit(Version, "v1.31.4---vmware.1-fips-vkr.3"), want: edit(Version, "v1.32.3---vmware.1-fips-vkr.2")},
		"by release":       {cluster: edit(Version, "'"+Version+"-vkr.3' # ours"), want: edit(Version, "'"+Release32+"-vkr.2' # ours")},
		"by prefix":        {cluster: edit(Version, "v1.31"), want: edit(Version, "v1.32")},
		"one step of many": {cluster: Cluster, request: flags{To: "v1.33"}, want: edit(Version, Release32)},
		"a newer build": {
			cluster: edit(Version, "v1.31"),
			request: flags{To: upgradepath.Patch},
			change:  withPatch,
			want:    edit(Version, Version+"-vkr.10"),
		},
		"no patch":        {cluster: Cluster, request: flags{To: upgradepath.Patch}, told: "needs no change"},
		"past the target": {cluster: Cluster, request: flags{To: "v1.30"}, told: "needs no change"},
		"no such release": {cluster: Cluster, request: flags{To: "v1.32.9"}, told: "[release-not-found]"},
		"a pin":           {cluster: edit(Ubuntu, Pin), want: edit(Version, Release32)},
		"a kept pin":      {cluster: Annotated(edit(Ubuntu, Pin), cluster.AnnotationKeepImage+": 'true'"), told: "[image-pinned]"},
		"not synced yet":  {cluster: edit(Version, Release32), told: "waits: Git has v1.32.3"},
		"a TKC":           {cluster: Cluster, change: func(s *Supervisor) { s.Add(TKC) }, told: "[not-retired]"},
		"an unhealthy one": {cluster: Cluster, want: edit(Version, Release32), told: "is unhealthy already", change: func(s *Supervisor) {
			s.Set("MachineDeployment", "payments-general", "status", "{replicas: 4, updatedReplicas: 4, readyReplicas: 1}")
		}},
		"another OS": {cluster: edit(Ubuntu, "os-name=ubuntu"), told: "[os-changes]", change: func(s *Supervisor) {
			s.Set("OSImage", "vmi-32b0", "spec os version", "'24.04'")
		}},
		"the end of the class": {cluster: skipping(edit(Version, Release32)), change: on132, told: "[class-window]"},
		"a rebase, and a second Ubuntu": {
			cluster: skipping(edit(Version, Release32, Ubuntu, "os-name=ubuntu")),
			request: flags{Rebase: true},
			want:    edit(Version, Release33),
			told:    "moves the Cluster from",
			change:  on132,
		},
		"which the live Cluster holds up": {
			cluster: edit(Version, Release32),
			request: flags{Rebase: true},
			change:  on132,
			want:    edit(Version, Release33),
			told:    "`kubectl annotate -n prod cluster/payments kubernetes.vmware.com/skip-auto-cc-rebase-`",
		},
	}, func(t *testing.T, test example) {
		changed, told := run(t, repokit.Layout(test.cluster, SafeApplication), test.request, test.change)
		Equal(t, changed["clusters/payments.yaml"], test.want)
		Contains(t, told, test.told)
	})
}

func TestWaves(t *testing.T) {
	// orders is still upgrading.
	files := Files{
		"orders.yaml":   Replace(t, Cluster, "payments", "orders"),
		"payments.yaml": Cluster,
		"search.yaml":   Replace(t, Cluster, "name: payments", "name: search\n  labels: {env: test}"),
	}
	pending := files.With("payments.yaml", Replace(t, Cluster, Version, Release32))
	type example struct {
		files   Files
		request flags
		want    string
	}
	Table(t, map[string]example{
		"all that can":            {files, flags{}, "payments.yaml search.yaml"},
		"no room":                 {files, flags{Max: 1}, ""},
		"room for one":            {files, flags{Max: 2}, "payments.yaml"},
		"a rerun before the sync": {pending, flags{Max: 2}, ""},
		"with more room":          {pending, flags{Max: 3}, "search.yaml"},
		"by name":                 {files, flags{Selection: predict.Selection{Names: []string{"prod/search"}}}, "search.yaml"},
		"by label": {
			files:   files,
			request: flags{Selection: predict.Selection{Labels: labels.SelectorFromSet(labels.Set{"env": "test"})}},
			want:    "search.yaml",
		},
	}, func(t *testing.T, test example) {
		changed, _ := run(t, test.files, test.request, nil)
		Equal(t, strings.Join(slices.Sorted(maps.Keys(changed)), " "), test.want)
	})
}

func TestAWaveFitsTheQuota(t *testing.T) {
	const volume = "[{name: data, mountPath: /data, storageClass: gold, capacity: {storage: 100Gi}}]"
	volumes := Variable("nodePoolVolumes", volume)
	files := Files{"payments.yaml": Cluster + volumes, "search.yaml": Replace(t, Cluster, "payments", "search") + volumes}
	type example struct{ limit, want, told string }
	Table(t, map[string]example{
		"room for both": {"1600Gi", "payments.yaml search.yaml", ""},
		"room for one":  {"1300Gi", "payments.yaml", "prod/search is left for a later run"},
		"room for none": {"500Gi", "", "[quota-exceeded]"},
	}, func(t *testing.T, test example) {
		changed, told := run(t, files, flags{}, func(s *Supervisor) {
			for _, name := range []string{"payments", "search"} {
				s.Set("Cluster", name, "spec topology variables [nodePoolVolumes] value", volume)
			}
			const definition = "{name: nodePoolVolumes, schema: {openAPIV3Schema: {x-kubernetes-preserve-unknown-fields: true}}}"
			s.Set("ClusterClass", "builtin-generic-v3.1.0", "spec variables [nodePoolVolumes]", definition)
			s.Add("{apiVersion: cns.vmware.com/v1alpha2, kind: StoragePolicyQuota, metadata: {name: gold, namespace: prod}, " +
				"spec: {limit: " + test.limit + "}, status: {total: [{storageClassName: gold}]}}")
		})
		Equal(t, strings.Join(slices.Sorted(maps.Keys(changed)), " "), test.want)
		Contains(t, told, test.told)
	})
}
