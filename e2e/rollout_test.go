package e2e

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/vks-cmp/vks-cmp/e2e/rig"
)

// oneAtATime is Cluster API's default strategy, which the rig's class replaces.
var oneAtATime = fields{"maxSurge": 1, "maxUnavailable": 0}

// newScenarioWithMachines is one whose pools get Machines and Nodes.
func newScenarioWithMachines(t *testing.T) *scenario {
	t.Helper()
	s := newScenario(t)
	stack.Provider.Serve(s.name)
	return s
}

// send applies a Cluster as Argo CD would, and writes its file.
func (s *scenario) send(d *declaration) {
	s.Helper()
	s.declare(d)
	s.must(s.sendAsArgo(s.object(d.yaml()).Object))
}

func (s *scenario) machines(cluster string) []unstructured.Unstructured {
	s.Helper()
	return s.objectsOf(cluster, "cluster.x-k8s.io/v1beta2", "Machine")
}

// unsettledMachine looks at the Machines themselves, not at their owners' counts. It returns nil if each is ready and up to date.
func (s *scenario) unsettledMachine(cluster string, wanted int) error {
	s.Helper()
	machines := s.machines(cluster)
	version := dig(s.live(&declaration{name: cluster}), "spec", "topology", "version")
	for _, machine := range machines {
		isSettled := rig.Condition(&machine, "Ready").Status == "True" && rig.Condition(&machine, "UpToDate").Status == "True"
		if !isSettled || machine.GetDeletionTimestamp() != nil || dig(&machine, "spec", "version") != version {
			return fmt.Errorf("Machine %s is not settled on %s: %s", machine.GetName(), version, rig.Condition(&machine, "Ready").Message)
		}
	}
	if len(machines) != wanted {
		return fmt.Errorf("Cluster %s has %d Machines, and is to have %d", cluster, len(machines), wanted)
	}
	return s.unfinishedPool(cluster, machines)
}

// unfinishedPool names a pool that lacks its number of Machines of the present template.
// A Machine's condition UpToDate does not tell that, since it stays True for a moment after an edit.
func (s *scenario) unfinishedPool(cluster string, machines []unstructured.Unstructured) error {
	s.Helper()
	templateOf := map[string]any{}
	for _, set := range s.objectsOf(cluster, "cluster.x-k8s.io/v1beta2", "MachineSet") {
		templateOf[set.GetName()] = dig(&set, "spec", "template", "spec")
	}
	for _, deployment := range s.objectsOf(cluster, "cluster.x-k8s.io/v1beta2", "MachineDeployment") {
		var current int64
		for _, machine := range machines {
			template := templateOf[machine.GetLabels()["cluster.x-k8s.io/set-name"]]
			if reflect.DeepEqual(template, dig(&deployment, "spec", "template", "spec")) {
				current++
			}
		}
		if wanted := dig(&deployment, "spec", "replicas"); wanted != current {
			return fmt.Errorf("%s has %d Machines of its template, and is to have %v", deployment.GetName(), current, wanted)
		}
	}
	return nil
}

func (d *declaration) workers() (count int) {
	for _, pool := range d.pools {
		count += pool.replicas
	}
	return count
}

// statusRow is what the scenarios read of `status -o json`.
type statusRow struct{ Name, Release, State, Detail string }

func (s *scenario) statusRows(args ...string) []statusRow {
	s.Helper()
	var result struct{ Clusters []statusRow }
	s.must(json.Unmarshal([]byte(s.vks(0, append([]string{"status", "-o", "json"}, args...)...).stdout), &result))
	return result.Clusters
}

// awaitState waits until status tells this state and cause, both from the server and from a new snapshot.
func (s *scenario) awaitState(state, cause string) {
	s.Helper()
	s.until(func() error {
		s.vks(0, "snapshot", "-n", s.name, "--out", "state.snapshot")
		for _, source := range []string{"--live", "--snapshot=state.snapshot"} {
			if row := s.statusRows("clusters", "-n", s.name, source)[0]; row.State != state || !strings.Contains(row.Detail, cause) {
				return fmt.Errorf("status %s says %s (%s), want %s (%s)", source, row.State, row.Detail, state, cause)
			}
		}
		return nil
	})
}

func (s *scenario) nodeOf(cluster string) string {
	s.Helper()
	for _, machine := range s.machines(cluster) {
		if node, hasNode := dig(&machine, "status", "nodeRef", "name").(string); hasNode {
			return node
		}
	}
	s.Fatalf("no Machine of Cluster %s has a node", cluster)
	return ""
}

// blockDrain runs a Pod on one of a Cluster's nodes, under a disruption budget that lets none go.
func (s *scenario) blockDrain(cluster string) (cure func()) {
	s.Helper()
	pod := s.object(`---
{apiVersion: v1, kind: Pod, metadata: {name: database, labels: {app: database}},
 spec: {nodeName: ` + s.nodeOf(cluster) + `, terminationGracePeriodSeconds: 0, containers: [{name: main, image: database}]}}`)
	budget := s.object(`---
{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: database},
 spec: {minAvailable: 1, selector: {matchLabels: {app: database}}}}`)
	s.must(stack.Create(s.Context(), pod, budget))
	// No kubelet and no disruption controller runs here.
	for o, status := range map[*unstructured.Unstructured]string{
		pod:    `{"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}]}`,
		budget: `{"observedGeneration": 1, "currentHealthy": 1, "desiredHealthy": 1, "expectedPods": 1, "disruptionsAllowed": 0}`,
	} {
		s.must(stack.Client.Status().Patch(s.Context(), o, client.RawPatch(types.MergePatchType, []byte(`{"status": `+status+`}`))))
	}
	return func() { s.must(stack.Client.Delete(s.Context(), budget)) }
}

func TestStatusFollowsTheMachines(t *testing.T) {
	t.Parallel()
	for _, api := range []string{v1beta1, v1beta2} {
		t.Run(api, func(t *testing.T) {
			s, d := newScenarioWithMachines(t), newCluster(api)
			d.pools = []group{{name: "a", replicas: 2, rollingUpdate: oneAtATime}}
			s.send(d)
			s.awaitState("idle", "")

			node := s.nodeOf(d.name)
			stack.Provider.SetNodeReady(s.Context(), node, false)
			s.awaitState("unhealthy", "1 of 2 nodes ready")
			stack.Provider.SetNodeReady(s.Context(), node, true)
			s.awaitState("idle", "")

			cure := s.blockDrain(d.name)
			s.must(stack.Provider.SetBoot(s.Context(), s.name, d.name, rig.DeniedByQuota))
			s.send(d.with("vmClass", "large"))
			s.awaitState("upgrading", "quota denies a VM")
			s.must(stack.Provider.SetBoot(s.Context(), s.name, d.name, rig.NeverJoins))
			s.awaitState("upgrading", "a machine has no node")
			s.must(stack.Provider.SetBoot(s.Context(), s.name, d.name, rig.Joins))
			s.awaitState("upgrading", "a disruption budget blocks the drain")

			cure()
			s.vks(0, "status", "clusters", "-n", s.name, "--live", "--wait", rig.Patience.String())
			s.must(s.unsettledMachine(d.name, 2))
		})
	}
}

// newSeededPools makes one to three pools, of any size and strategy.
func newSeededPools(g *generator) (pools []group) {
	for i := range 1 + g.IntN(3) {
		pool := group{name: fmt.Sprint("p", i), replicas: 1 + g.IntN(3)}
		pool.rollingUpdate = oneOf(g, nil, oneAtATime, oneAtATime,
			fields{"maxSurge": 2, "maxUnavailable": 0}, fields{"maxSurge": "50%", "maxUnavailable": 0}, fields{"maxSurge": 5, "maxUnavailable": 0},
			fields{"maxSurge": 1, "maxUnavailable": 1}, fields{"maxSurge": 0, "maxUnavailable": 1}, fields{"maxUnavailable": 1})
		pools = append(pools, pool)
	}
	return pools
}

// editPools rolls, resizes, adds and removes pools. It leaves the control plane alone, which has no Machines here.
func editPools(g *generator, d *declaration, word string) {
	for i := range d.pools {
		if g.sometimes(60) {
			d.pools[i].overrides = fields{"storageClass": word}
		}
		if g.sometimes(35) {
			d.pools[i].replicas = 1 + g.IntN(4)
		}
	}
	if g.sometimes(15) && len(d.pools) > 1 {
		d.pools = d.pools[1:]
	}
	if g.sometimes(15) {
		d.pools = append(d.pools, group{name: word, replicas: 1, rollingUpdate: oneAtATime})
	}
}

// measurePeak carries the Cluster's edit out, and returns how many more Machines it had at its height.
func (s *scenario) measurePeak(d *declaration) int {
	s.Helper()
	_, before := stack.Provider.TakePeak(s.name, d.name)
	s.send(d)
	s.nodes(d)
	s.until(func() error { return s.unsettledMachine(d.name, d.workers()) })
	peak, _ := stack.Provider.TakePeak(s.name, d.name)
	return peak - before
}

func (s *scenario) predictPeak(d *declaration) int {
	s.Helper()
	s.declare(d)
	var planned struct {
		Clusters []struct{ Peak struct{ Nodes int } }
	}
	s.must(json.Unmarshal([]byte(s.vks(0, "plan", "clusters", "-n", s.name, "--live", "-o", "json").stdout), &planned))
	if len(planned.Clusters) == 0 {
		return 0
	}
	return planned.Clusters[0].Peak.Nodes
}

func TestThePeakHoldsForSeededRollouts(t *testing.T) {
	t.Parallel()
	for seed := range uint64(4) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			s, g := newScenarioWithMachines(t), &generator{Rand: rand.New(rand.NewPCG(seed, freshSeed))}
			d := newCluster([]string{v1beta1, v1beta2}[seed%2])
			d.pools = newSeededPools(g)
			d.annotations = fields{"topology.cluster.x-k8s.io/upgrade-concurrency": oneOf(g, "1", "2")}
			s.measurePeak(d)
			for step := range 4 {
				if step == 0 {
					d.version = kubernetes131
				} else {
					editPools(g, d, fmt.Sprint("w", step))
				}
				// Whether pools reach their height at the same moment is chance, so the plan may say more.
				predicted, measured := s.predictPeak(d), s.measurePeak(d)
				t.Logf("predicted %d, measured %d", predicted, measured)
				if measured > predicted {
					t.Errorf("plan says %d more machines, and Cluster API made %d, for\n%s", predicted, measured, d.yaml())
				}
			}
		})
	}
}

// While no new machine joins, every group waits at its height, and the plan must be exact.
func TestThePeakIsReached(t *testing.T) {
	s, d := newScenarioWithMachines(t), newCluster(v1beta2)
	d.annotations = fields{"topology.cluster.x-k8s.io/upgrade-concurrency": "2"}
	d.pools = []group{
		{name: "a", replicas: 3, rollingUpdate: fields{"maxSurge": "50%", "maxUnavailable": 0}},
		{name: "b", replicas: 1, rollingUpdate: fields{"maxSurge": 5, "maxUnavailable": 0}},
		{name: "c", replicas: 1, rollingUpdate: oneAtATime},
	}
	s.measurePeak(d)
	reach := func(want int) {
		s.equal("the plan's peak", s.predictPeak(d), want)
		s.must(stack.Provider.SetBoot(s.Context(), s.name, d.name, rig.NeverJoins))
		_, before := stack.Provider.TakePeak(s.name, d.name)
		s.send(d)
		s.until(func() error {
			if extra := len(s.machines(d.name)) - before; extra != want {
				return fmt.Errorf("Cluster API has made %d more machines, and the plan says %d", extra, want)
			}
			return nil
		})
		s.must(stack.Provider.SetBoot(s.Context(), s.name, d.name, rig.Joins))
		s.nodes(d)
		s.until(func() error { return s.unsettledMachine(d.name, d.workers()) })
		peak, _ := stack.Provider.TakePeak(s.name, d.name)
		s.equal("the measured peak", peak-before, want)
	}
	d.version = kubernetes131
	reach(3)
	for i := range d.pools {
		d.pools[i].overrides = fields{"vmClass": "large"}
	}
	reach(4)
}
