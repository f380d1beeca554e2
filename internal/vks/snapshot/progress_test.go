package snapshot_test

import (
	"testing"

	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	. "github.com/vks-cmp/vks-cmp/internal/testkit"
	"github.com/vks-cmp/vks-cmp/internal/vks/redact"
	"github.com/vks-cmp/vks-cmp/internal/vks/snapshot"
)

func TestProgressOutlivesASnapshot(t *testing.T) {
	const rolling = `pool "general" has 1 of 4 nodes on the current template`
	type example struct{ status, want string }
	Table(t, map[string]example{
		"at rest":          {"{replicas: 4, updatedReplicas: 4, readyReplicas: 4}", ""},
		"without counts":   {"{}", ""},
		"rolling, v1beta1": {"{replicas: 5, updatedReplicas: 1, readyReplicas: 4}", rolling},
		"rolling, v1beta2": {"{replicas: 5, upToDateReplicas: 1, readyReplicas: 4}", rolling},
		"not ready":        {"{replicas: 4, updatedReplicas: 4}", `pool "general" has 0 of 4 nodes ready`},
		"a blocked drain": {
			`{replicas: 5, upToDateReplicas: 1, conditions: [{type: ScalingDown, message: "Pod a/hunter2: cannot evict pod as it would violate the pod's disruption budget"}]}`,
			rolling + "; a disruption budget blocks the drain of a node",
		},
		"a denied VM": {
			"{replicas: 5, updatedReplicas: 1, v1beta2: {conditions: [{type: MachinesReady, message: insufficient storage quota for storage policy}]}}",
			rolling + "; the namespace's quota denies a VM",
		},
	}, func(t *testing.T, test example) {
		live := NewSupervisor(t).Set("MachineDeployment", "payments-general", "status", test.status).Objects
		exported, _, err := snapshot.Export(snapshot.Record{}, live, redact.Keep{})
		Must(t, err)
		for _, objects := range [][]*manifest.Object{live, exported} {
			state, err := snapshot.New("", objects)
			Must(t, err)
			c, _ := state.Cluster("prod", "payments")
			Equal(t, state.Progress(c).Detail(), test.want)
		}
		saved, err := manifest.Encode(exported)
		Must(t, err)
		Lacks(t, string(saved), "hunter2")
	})
}

func TestAMachineTellsTheCauseBeforeItsOwnersDo(t *testing.T) {
	t.Parallel()
	s := NewSupervisor(t).Set("MachineDeployment", "payments-general", "status", "{replicas: 5, upToDateReplicas: 1}")
	s.Add(`{apiVersion: cluster.x-k8s.io/v1beta2, kind: Machine, metadata: {name: old, namespace: prod}, spec: {clusterName: payments},
		status: {conditions: [{type: Deleting, message: "Pod a/hunter2: it would violate the pod's disruption budget"}]}}`)
	exported, _, err := snapshot.Export(snapshot.Record{}, s.Objects, redact.Keep{})
	Must(t, err)
	state, err := snapshot.New("", exported)
	Must(t, err)
	c, _ := state.Cluster("prod", "payments")
	Equal(t, state.Progress(c).Cause, "a disruption budget blocks the drain of a node")
	saved, err := manifest.Encode(exported)
	Must(t, err)
	Lacks(t, string(saved), "hunter2")
}

func TestComponentChanges(t *testing.T) {
	t.Parallel()
	releaseWith := func(name, antrea string) string {
		return "---\n{apiVersion: kubernetes.vmware.com/v1alpha1, kind: KubernetesRelease, metadata: {name: " + name + "}, spec: {" +
			"kubernetes: {etcd: {imageTag: v3.5}}, bootstrapPackages: [{name: antrea.tanzu.vmware.com." + antrea + "}]}}\n"
	}
	state, err := snapshot.New("", Objects(t, releaseWith("a", "2.1.0+vmware.1")+releaseWith("b", "2.2.0+vmware.1")))
	Must(t, err)
	Equal(t, state.ComponentChanges("a", "b"), []snapshot.ComponentChange{{Name: "antrea", From: "2.1.0+vmware.1", To: "2.2.0+vmware.1"}})
}
