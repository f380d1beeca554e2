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
			`{replicas: 5, upToDateReplicas: 1, conditions: [{type: ScalingDown, ` +
				`message: "Pod a/hunter2: cannot evict pod as it would violate the pod's disruption budget"}]}`,
			rolling + "; a disruption budget blocks the drain of a node",
		},
		"a denied VM": {
			"{replicas: 5, updatedReplicas: 1, v1beta2: {conditions: [{type: MachinesReady, " +
				"message: insufficient storage quota for storage policy}]}}",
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

func TestAnEditIsUnderWayBeforeAnyMachineChanges(t *testing.T) {
	const (
		atRest = "{observedGeneration: 2, replicas: 4, updatedReplicas: 4, readyReplicas: 4}"
		unseen = "Cluster API has not seen the latest change to "
	)
	pool := func(s *Supervisor, generation, status string) {
		s.Set("MachineDeployment", "payments-general", "metadata generation", generation)
		s.Set("MachineDeployment", "payments-general", "status", status)
	}
	editCluster := func(s *Supervisor, observedByTopology string) *Supervisor {
		s.Live("metadata generation", "3").Live("status observedGeneration", "3")
		return s.Live("status v1beta2 conditions", "[{type: TopologyReconciled, status: 'True', observedGeneration: "+observedByTopology+"}]")
	}
	type example struct {
		change func(*Supervisor)
		want   string
	}
	Table(t, map[string]example{
		"at rest": {func(s *Supervisor) { pool(editCluster(s, "3"), "2", atRest) }, ""},
		"the topology controller is behind": {
			func(s *Supervisor) { editCluster(s, "2") },
			unseen + "the Cluster yet",
		},
		"a Cluster without the newer conditions is behind": {
			func(s *Supervisor) { s.Live("metadata generation", "3").Live("status observedGeneration", "2") },
			unseen + "the Cluster yet",
		},
		"a paused Cluster": {func(s *Supervisor) { editCluster(s, "2").Live("spec paused", "true") }, ""},
		"a pause has just ended": {
			func(s *Supervisor) {
				s.Live("status conditions", "[{type: TopologyReconciled, status: 'False', reason: Paused}]")
			},
			"TopologyReconciled says Paused",
		},
		"an unhealthy Cluster stays so": {
			func(s *Supervisor) {
				pool(editCluster(s, "2"), "3", "{observedGeneration: 2, replicas: 4, updatedReplicas: 4, readyReplicas: 3}")
			},
			`pool "general" has 3 of 4 nodes ready`,
		},
		"a pool is behind": {
			func(s *Supervisor) { pool(s, "3", atRest) },
			unseen + `pool "general" yet`,
		},
		"a pool was never counted": {
			func(s *Supervisor) { pool(s, "1", "{}") },
			`pool "general" has 0 nodes, and is to have 4`,
		},
		"a pool was seen, and its MachineSet has no count yet": {
			func(s *Supervisor) { pool(s, "1", "{observedGeneration: 1}") },
			`pool "general" has 0 nodes, and is to have 4`,
		},
		"upToDateReplicas is late": {
			func(s *Supervisor) {
				pool(s, "2", "{observedGeneration: 2, replicas: 4, upToDateReplicas: 4, deprecated: {v1beta1: {updatedReplicas: 0}}}")
			},
			`pool "general" has 0 of 4 nodes on the current template`,
		},
		"a pool is removed": {
			func(s *Supervisor) {
				s.Live("spec topology workers machineDeployments [batch]", "")
				s.Set("MachineDeployment", "payments-batch", "metadata deletionTimestamp", "'2026-01-01T00:00:00Z'")
			},
			`pool "batch" is being removed`,
		},
	}, func(t *testing.T, test example) {
		s := NewSupervisor(t)
		test.change(s)
		exported, _, err := snapshot.Export(snapshot.Record{}, s.Objects, redact.Keep{})
		Must(t, err)
		Equal(t, progressIn(t, s.Objects).Detail(), test.want)
		Equal(t, progressIn(t, exported).Detail(), test.want)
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

func progressIn(t *testing.T, objects []*manifest.Object) snapshot.Progress {
	t.Helper()
	state, err := snapshot.New("", objects)
	Must(t, err)
	live, err := state.Cluster("", "payments")
	Must(t, err)
	return state.Progress(live)
}
