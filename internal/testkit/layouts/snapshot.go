package layouts

import (
	"cmp"
	"fmt"
	"strconv"
	"testing"

	"github.com/vks-cmp/vks-cmp/internal/testkit"
)

// Project returns the project file, and the snapshot of a Supervisor to which Argo CD has synced the fleet.
func Project(t testing.TB, f Fleet) testkit.Files {
	t.Helper()
	s := testkit.NewSupervisor(t).Drop("Cluster", "KubeadmControlPlane", "MachineDeployment")
	s.Set("ConfigMap", "vks-cmp-snapshot", "data inventory", "'true'")
	for _, size := range []string{"best-effort-small", "best-effort-large", "best-effort-xlarge", "guaranteed-large"} {
		s.Add("{apiVersion: vmoperator.vmware.com/v1alpha2, kind: VirtualMachineClass, metadata: {name: " + size + ", namespace: prod}}")
	}
	s.Add("{apiVersion: v1, kind: ResourceQuota, metadata: {name: storage, namespace: prod}, " +
		"spec: {hard: {gold.storageclass.storage.k8s.io/requests.storage: 100Ti}}}")
	for _, c := range f.Clusters {
		s.Add(manifestOf(c.Name, f.Version, cmp.Or(c.VMClass, f.VMClass), strconv.Itoa(c.Workers)))
		tracking := fmt.Sprintf("'%s:cluster.x-k8s.io/Cluster:prod/%[1]s'", c.Name)
		s.Set("Cluster", c.Name, "metadata annotations argocd.argoproj.io/tracking-id", tracking)
		s.Set("Cluster", c.Name, "spec controlPlaneRef", "{apiVersion: controlplane.cluster.x-k8s.io/v1beta1, kind: KubeadmControlPlane, "+
			"name: "+c.Name+"}")
		s.Add(fmt.Sprintf(nodeGroups, c.Name, f.Version, c.Workers))
	}
	return testkit.Files{
		".vks-cmp.yaml": "supervisors: [{destination: " + Destination + ", snapshot: east.snapshot}]\n",
		"east.snapshot": s.String(),
	}
}

const nodeGroups = `apiVersion: controlplane.cluster.x-k8s.io/v1beta1
kind: KubeadmControlPlane
metadata: {name: %[1]s, namespace: prod}
spec: {replicas: 3, version: %[2]s}
status: {version: %[2]s}
---
apiVersion: cluster.x-k8s.io/v1beta1
kind: MachineDeployment
metadata: {name: %[1]s-general, namespace: prod, labels: {topology.cluster.x-k8s.io/deployment-name: general}}
spec: {clusterName: %[1]s, replicas: %[3]d, template: {spec: {version: %[2]s}}}
`
