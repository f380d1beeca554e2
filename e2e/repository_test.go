package e2e

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/argoproj/argo-cd/v2/pkg/apis/application/v1alpha1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/vks-cmp/vks-cmp/e2e/rig"
)

// applications are the root and all that it has made.
func (f *fleet) applications() (apps []*scenario) {
	all, err := stack.List(context.Background(), "argoproj.io/v1alpha1", "Application", rig.ArgoNamespace)
	f.must(err)
	for _, o := range all {
		if (o.GetName() == f.name || strings.HasPrefix(o.GetName(), f.name+"-")) && o.GetDeletionTimestamp() == nil {
			apps = append(apps, &scenario{T: f.T, name: o.GetName()})
		}
	}
	return apps
}

// settle waits until Argo CD has carried out the latest commit, and returns each Cluster's nodes.
func (f *fleet) settle() map[string]nodes {
	refreshed := map[string]time.Time{}
	f.until(func() error {
		var waits []error
		f.collectGarbage()
		for _, app := range f.applications() {
			a := app.get()
			if a.Spec.Source == nil {
				continue
			}
			isCurrent := a.Status.Sync.Revision == f.revision || a.Spec.Source.TargetRevision != "main"
			if !isCurrent || a.Status.Sync.Status != v1alpha1.SyncStatusCodeSynced || syncing(a) {
				waits = append(waits, fmt.Errorf("%s is %s: %s", app.name, a.Status.Sync.Status, conditionsOf(a)))
				if time.Since(refreshed[app.name]) > 4*time.Second {
					refreshed[app.name] = time.Now()
					refresh := fmt.Appendf(nil, `{"metadata": {"annotations": {"argocd.argoproj.io/refresh": "normal", "e2e.test/touched": "%d"}}}`, time.Now().UnixNano())
					_ = stack.Client.Patch(context.Background(), app.reference(), client.RawPatch("application/merge-patch+json", refresh))
				}
			}
		}
		if sizes := f.liveSizes(); !maps.Equal(sizes, f.sizes) {
			waits = append(waits, fmt.Errorf("the Clusters are %v, want %v", sizes, f.sizes))
		}
		return errors.Join(waits...)
	})
	state := map[string]nodes{}
	for name := range f.liveSizes() {
		state[name] = f.nodes(&declaration{api: v1beta1, name: name})
	}
	return state
}

// collectGarbage ends foreground deletions, since the rig has no kube-controller-manager.
func (f *fleet) collectGarbage() {
	clusters, _ := stack.List(context.Background(), "cluster.x-k8s.io/v1beta2", "Cluster", f.name)
	apps, _ := stack.List(context.Background(), "argoproj.io/v1alpha1", "Application", rig.ArgoNamespace)
	for _, o := range append(clusters, apps...) {
		if slices.Equal(o.GetFinalizers(), []string{"foregroundDeletion"}) {
			_ = stack.Client.Patch(context.Background(), &o, client.RawPatch("application/merge-patch+json", []byte(`{"metadata": {"finalizers": null}}`)))
		}
	}
}

func (f *fleet) liveSizes() map[string]string {
	clusters, err := stack.List(context.Background(), "cluster.x-k8s.io/v1beta2", "Cluster", f.name)
	f.must(err)
	sizes := map[string]string{}
	for _, c := range clusters {
		if c.GetDeletionTimestamp() == nil {
			sizes[c.GetName()] = fmt.Sprint(variable(&c, "vmClass"))
		}
	}
	return sizes
}

// happened lists what became of each node group, as "CLUSTER/GROUP EFFECT".
func happened(before, after map[string]nodes) (events []string) {
	for name, groups := range before {
		for group := range groups {
			if after[name] == nil {
				events = append(events, name+"/"+group+" delete")
			}
		}
	}
	for name, groups := range after {
		for _, group := range groups.replacedSince(before[name]) {
			events = append(events, name+"/"+group+" roll")
		}
		for group := range groups {
			if before[name] == nil {
				events = append(events, name+"/"+group+" create")
			}
		}
	}
	return events
}

// predict is happened for the work tree's edit, with each unknown among the events.
func (f *fleet) predict() (events []string) {
	state := filepath.Join(f.TempDir(), "s.snapshot")
	f.vks(0, "snapshot", "-n", f.name, "--out", state)
	var plan struct {
		Clusters []struct {
			Name   string
			Groups []struct{ Name, Effect string }
		}
		Findings []struct{ Severity, Message string }
	}
	f.must(json.Unmarshal([]byte(f.vks(0, "plan", ".", "--base", "HEAD", "--snapshot", state, "-o", "json").stdout), &plan))
	for _, c := range plan.Clusters {
		for _, group := range c.Groups {
			if slices.Contains([]string{"create", "roll", "delete", "unknown", "deferred"}, group.Effect) {
				events = append(events, c.Name+"/"+group.Name+" "+group.Effect)
			}
		}
	}
	for _, finding := range plan.Findings {
		if finding.Severity == "unknown" {
			events = append(events, finding.Message)
		}
	}
	return events
}

func TestPlanOnAWholeRepository(t *testing.T) {
	t.Parallel()
	var edits, events, missed, inexact atomic.Int32
	t.Cleanup(func() {
		row := fmt.Sprintf("| %d | %d | %d | %d |", edits.Load(), events.Load(), missed.Load(), inexact.Load())
		manual, err := os.ReadFile("../docs/evidence.md")
		if err != nil || missed.Load() > 0 || 10*inexact.Load() > edits.Load() || !strings.Contains(string(manual), row) {
			t.Errorf("edits, events, missed, inexact: %s; docs/evidence.md must have that row", row)
		}
	})
	for seed := range uint64(3) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			f := newFleet(newScenario(t))
			f.must(stack.Create(t.Context(), rig.Parse(f.read("root.yaml"))...))
			t.Cleanup(f.leave)
			before := f.settle()
			names := slices.Sorted(maps.Keys(fleetEdits))
			for _, i := range rand.New(rand.NewPCG(seed, 0)).Perm(len(names)) {
				fleetEdits[names[i]](f)
				f.save()
				predicted := f.predict()
				f.commit()
				after := f.settle()
				actual := happened(before, after)
				before = after
				edits.Add(1)
				events.Add(int32(len(actual)))
				unforeseen := slices.DeleteFunc(slices.Clone(actual), func(event string) bool {
					return slices.Contains(predicted, event) || slices.Contains(predicted, strings.Fields(event)[0]+" unknown")
				})
				missed.Add(int32(len(unforeseen)))
				if slices.ContainsFunc(predicted, func(event string) bool { return !slices.Contains(actual, event) }) {
					inexact.Add(1)
				}
				t.Logf("%s: predicted %v, happened %v", names[i], predicted, actual)
			}
		})
	}
}

// leave keeps Argo CD from spending the later scenarios' time on this one's.
func (f *fleet) leave() {
	_ = stack.Client.Delete(context.Background(), f.reference())
	_ = stack.Client.Delete(context.Background(), rig.Parse(f.read("apps/set.yaml"))[0])
	for _, app := range f.applications() {
		_ = stack.Client.Delete(context.Background(), app.reference())
	}
}
