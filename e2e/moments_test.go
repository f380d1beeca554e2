package e2e

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/vks-cmp/vks-cmp/e2e/rig"
)

// moment is the time after one write to a Cluster, its control plane or one of its MachineDeployments.
type moment struct {
	Edit      string
	Object    fields
	IsDeleted bool
	// IsUnfinished is set if the edit was stored, and Cluster API still had a Machine to add or remove for it.
	IsUnfinished bool
	// IsAtRest is set for the last moment of an edit.
	IsAtRest bool

	state rig.State
}

// timeline carries out edits to one Cluster, and collects the moments that they pass through.
type timeline struct {
	scenario *scenario
	journal  *rig.Journal
	// state holds the writes that were applied so far, and applied counts them.
	state   rig.State
	applied int
	moments []moment
}

func newTimeline(s *scenario, api string) *timeline {
	s.Helper()
	journal, err := stack.StartJournal(s.Context(), s.name,
		metav1.TypeMeta{APIVersion: "cluster.x-k8s.io/" + api, Kind: "Cluster"},
		metav1.TypeMeta{APIVersion: "cluster.x-k8s.io/" + api, Kind: "MachineDeployment"},
		metav1.TypeMeta{APIVersion: "cluster.x-k8s.io/v1beta2", Kind: "Machine"},
		metav1.TypeMeta{APIVersion: "controlplane.cluster.x-k8s.io/v1beta2", Kind: "RigControlPlane"},
	)
	s.must(err)
	return &timeline{scenario: s, journal: journal, state: rig.State{}}
}

// carryOut sends the Cluster, and waits until Cluster API has finished with it.
func (l *timeline) carryOut(edit string, d *declaration) {
	s := l.scenario
	s.Helper()
	s.must(s.sendAsArgo(s.object(d.yaml()).Object))
	s.nodes(d)
	s.until(func() error { return s.unsettledMachine(d.name, d.workers()) })
	var writes []rig.Write
	s.until(func() (err error) {
		writes, err = l.writesAtRest()
		return err
	})
	l.add(edit, d.name, writes[l.applied:])
	l.applied = len(writes)
}

// writesAtRest returns all writes so far. It fails unless the Cluster is idle, and nothing was written while status looked.
func (l *timeline) writesAtRest() ([]rig.Write, error) {
	s := l.scenario
	before, err := l.journal.Writes(s.Context())
	if err != nil {
		return nil, err
	}
	if row := s.statusRows("-n", s.name, "--live")[0]; row.State != "idle" {
		return nil, fmt.Errorf("the Machines have settled, and status says %s (%s)", row.State, row.Detail)
	}
	after, err := l.journal.Writes(s.Context())
	if err == nil && len(after) != len(before) {
		return nil, errors.New("Cluster API is still writing")
	}
	return after, err
}

// add makes moments of the writes of one edit. IsUnfinished comes from the Machines, which status is not given.
func (l *timeline) add(edit, cluster string, writes []rig.Write) {
	final := maps.Clone(l.state)
	for _, write := range writes {
		final.Apply(write)
	}
	oldGeneration := generationIn(l.state, cluster)
	for _, write := range writes {
		l.state.Apply(write)
		if write.Object.GetKind() == "Machine" {
			continue
		}
		write.Object.SetManagedFields(nil)
		isStored := generationIn(l.state, cluster) > oldGeneration
		l.moments = append(l.moments, moment{
			Edit:         edit,
			Object:       write.Object.Object,
			IsDeleted:    write.IsDeleted,
			IsUnfinished: isStored && !maps.Equal(nodesIn(l.state), nodesIn(final)),
			state:        maps.Clone(l.state),
		})
	}
	l.moments[len(l.moments)-1].IsAtRest = true
}

// generationIn returns a Cluster's generation, or 0 if the state lacks it.
func generationIn(state rig.State, cluster string) int64 {
	if live := state["Cluster "+cluster]; live != nil {
		return live.GetGeneration()
	}
	return 0
}

// nodesIn maps each Machine to the name of its node, or to "" if it has none.
func nodesIn(state rig.State) map[string]string {
	nodes := map[string]string{}
	for _, o := range state {
		if o.GetKind() == "Machine" {
			nodes[o.GetName()], _ = dig(o, "status", "nodeRef", "name").(string)
		}
	}
	return nodes
}

// statusAtEachMoment runs status once, on an export in which each moment is a namespace.
func (l *timeline) statusAtEachMoment() []statusRow {
	s := l.scenario
	s.Helper()
	var items []fields
	for i, one := range l.moments {
		for _, o := range one.state {
			if o.GetKind() != "Machine" {
				moved := o.DeepCopy()
				moved.SetNamespace(fmt.Sprintf("moment-%05d", i))
				items = append(items, moved.Object)
			}
		}
	}
	export, err := json.Marshal(fields{"apiVersion": "v1", "kind": "List", "items": items})
	s.must(err)
	s.write("moments.snapshot", string(export))
	rows := s.statusRows("--snapshot", "moments.snapshot")
	s.equal("the number of rows", len(rows), len(l.moments))
	return rows
}

// Cluster API carries an edit from the Cluster to its Machines through several controllers, and each reports late.
func TestStatusIsNeverIdleAmidSeededRollouts(t *testing.T) {
	t.Parallel()
	for seed, api := range []string{v1beta1, v1beta2} {
		t.Run(api, func(t *testing.T) {
			s, g := newScenarioWithMachines(t), &generator{Rand: rand.New(rand.NewPCG(uint64(seed), freshSeed))}
			history, d := newTimeline(s, api), newCluster(api)
			d.pools = newSeededPools(g)
			history.carryOut("a new Cluster", d)

			d.version = kubernetes131
			history.carryOut("an upgrade", d)
			d = d.with("vmClass", "large")
			history.carryOut("another VM class", d)
			d.pools[0].replicas++
			history.carryOut("a larger pool", d)
			d.pools = append(d.pools, group{name: "extra", replicas: 1})
			history.carryOut("a new pool", d)
			d.pools = d.pools[1:]
			history.carryOut("a removed pool", d)
			for step := range 2 {
				editPools(g, d, fmt.Sprint("w", step))
				history.carryOut(fmt.Sprint("seeded edit ", step), d)
			}

			unfinished := 0
			for i, row := range history.statusAtEachMoment() {
				one := history.moments[i]
				if one.IsUnfinished {
					unfinished++
				}
				if one.IsUnfinished && row.State == "idle" {
					t.Errorf("%s: status says idle at moment %d, after a write to the %s", one.Edit, i, one.Object["kind"])
				}
				if one.IsAtRest && row.State != "idle" {
					t.Errorf("%s: status says %s (%s) when all is done", one.Edit, row.State, row.Detail)
				}
			}
			if unfinished == 0 {
				t.Error("the journal has no moment amid a rollout")
			}
			t.Logf("%d moments, of which %d are amid a rollout", len(history.moments), unfinished)
			record(t, "vks/snapshot/testdata/moments-"+api, history.moments)
		})
	}
}
