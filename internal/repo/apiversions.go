package repo

import (
	"slices"

	"github.com/vks-cmp/vks-cmp/internal/argocd/render"
	"github.com/vks-cmp/vks-cmp/internal/base/filetree"
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
)

// servedEverywhere are the APIs of every Supervisor with VKS by which a chart may decide what it makes. Each has its kinds.
var servedEverywhere = map[string][]string{
	"run.tanzu.vmware.com/v1alpha3": {
		"TanzuKubernetesCluster",
		"TanzuKubernetesRelease",
		"ClusterBootstrap",
		"OSImage",
	},
	"cni.tanzu.vmware.com/v1alpha1":                  {"AntreaConfig", "CalicoConfig"},
	"vmoperator.vmware.com/v1alpha1":                 {"VirtualMachine", "VirtualMachineClass", "VirtualMachineService"},
	"vmware.infrastructure.cluster.x-k8s.io/v1beta1": {"VSphereCluster", "VSphereMachineTemplate"},
}

var clusterAPIKinds = []string{"Cluster", "ClusterClass", "MachineDeployment", "MachineHealthCheck"}

// apiVersionsFor is what Argo CD would tell a chart of its destination, beyond Kubernetes' own APIs.
// It is nil for what is no package, and for a destination that is known to be no Supervisor.
func (s Scope) apiVersionsFor(dir filetree.Path, destination string) (versions []string) {
	isNoSupervisor := destination != "" && s.Project.RulesOut(destination)
	if isNoSupervisor || !render.IsPackage(dir) {
		return nil
	}
	add := func(api string, kinds []string) {
		versions = append(versions, api)
		for _, kind := range kinds {
			versions = append(versions, api+"/"+kind)
		}
	}
	for api, kinds := range servedEverywhere {
		add(api, kinds)
	}
	for _, version := range s.clusterAPIVersions(dir, destination) {
		add(cluster.APIGroup+"/"+version, clusterAPIKinds)
	}
	slices.Sort(versions)
	return versions
}

// clusterAPIVersions asks the snapshot only for a chart, since loading one takes time.
func (s Scope) clusterAPIVersions(dir filetree.Path, destination string) []string {
	if s.ServedVersions != nil && isChart(dir) {
		if served := s.ServedVersions(destination); len(served) > 0 {
			return served
		}
	}
	return []string{"v1beta1"}
}
