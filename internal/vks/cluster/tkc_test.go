package cluster_test

import (
	"testing"

	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	. "github.com/vks-cmp/vks-cmp/internal/testkit"
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
)

const oldestTKC = `apiVersion: run.tanzu.vmware.com/v1alpha1
kind: TanzuKubernetesCluster
metadata: {name: shop}
spec:
  distribution: {version: v1.31.4}
  topology:
    controlPlane: {count: 3, class: small, storageClass: gold}
    workers: {count: 4, class: large, storageClass: silver}
  settings:
    network: {cni: {name: calico}, pods: {cidrBlocks: [172.20.0.0/16]}}
`

const newestTKC = `apiVersion: run.tanzu.vmware.com/v1alpha3
kind: TanzuKubernetesCluster
metadata: {name: shop}
spec:
  topology:
    controlPlane: {replicas: 3, vmClass: small, storageClass: gold, tkr: {reference: {name: v1.31.4}}}
    nodePools:
    - name: workers
      replicas: 4
      vmClass: large
      storageClass: silver
      tkr: {reference: {name: v1.31.4}}
  settings:
    network: {cni: {name: calico}, pods: {cidrBlocks: [172.20.0.0/16]}}
`

func TestATKCIsTheSameClusterInEachAPIVersion(t *testing.T) {
	want := Value(t, `
clusterNetwork: {pods: {cidrBlocks: [172.20.0.0/16]}}
tkc: {settings: {network: {cni: {name: calico}}}}
topology:
  class: tanzukubernetescluster
  version: v1.31.4
  controlPlane: {replicas: 3}
  variables: [{name: vmClass, value: small}, {name: storageClass, value: gold}]
  workers:
    machineDeployments:
    - name: workers
      class: node-pool
      replicas: 4
      variables: {overrides: [{name: vmClass, value: large}, {name: storageClass, value: silver}]}`)
	for _, text := range []string{oldestTKC, newestTKC, Replace(t, newestTKC, "v1alpha3", "v1alpha2")} {
		tkc := Objects(t, text)[0]
		Equal(t, cluster.FromTKC(tkc).Get(cluster.Spec), want)
		Equal(t, tkc.Content(), Objects(t, text)[0].Content())
	}
}

func TestARestatedFieldHasItsLineInTheTKC(t *testing.T) {
	restated := cluster.FromTKC(Objects(t, newestTKC)[0])
	pool := restated.Groups()[1]
	var lines []int
	paths := []manifest.Path{cluster.VersionPath, pool.Path, pool.ReplicasPath(), pool.VariablePath("vmClass"), cluster.PodRanges}
	for _, path := range paths {
		_, line := restated.Place(path)
		lines = append(lines, line)
	}
	Equal(t, lines, []int{6, 8, 9, 10, 14})
}

func TestAMalformedTKCIsNamed(t *testing.T) {
	type example struct{ old, edited, fault string }
	Table(t, map[string]example{
		"a size as text":        {"replicas: 4", "replicas: four", `:9: TanzuKubernetesCluster shop: the replicas of pool "workers"`},
		"a pool without a name": {"- name: workers", "- size: 1", "nodePools must be a list whose items each have a name"},
		"both sorts of workers": {"    nodePools:", "    workers: {count: 1}\n    nodePools:", "v1alpha3 has nodePools"},
		"a list for a mapping":  {"controlPlane: {replicas: 3,", "controlPlane: []\n    other: {", "controlPlane must be a mapping"},
	}, func(t *testing.T, test example) {
		Fails(t, cluster.ValidateTKC(Objects(t, Replace(t, newestTKC, test.old, test.edited))[0]), test.fault)
	})
}
