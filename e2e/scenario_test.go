package e2e

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/vks-cmp/vks-cmp/e2e/rig"
)

// oldManager stands for the TKC's controller, which created a retired TKC's Cluster.
const oldManager = "manager"

var scenarios atomic.Int32

// scenario is one namespace, one Git repository and at most one Application, all of one name.
type scenario struct {
	*testing.T
	name, repo, revision string
	// watched is set once the Application's clean-up is registered.
	watched bool
	// driftRefuses is set where drift must refuse the repository, and so gives no status.
	driftRefuses bool
	// endsUnsettled is set where the scenario ends amid a sync or a deletion, so that there is no status to compare.
	endsUnsettled bool
}

func newScenario(t *testing.T) *scenario {
	t.Helper()
	t.Parallel()
	s := &scenario{T: t, name: fmt.Sprintf("s%d", scenarios.Add(1)), repo: t.TempDir()}
	s.must(stack.Create(t.Context(), rig.Namespace(s.name)))
	s.offer("small", "large")
	s.git("init", "--quiet", "--initial-branch=main")
	t.Cleanup(s.pauseClusters)
	return s
}

// offer gives the namespace VM classes.
func (s *scenario) offer(names ...string) {
	s.Helper()
	for _, name := range names {
		class := fmt.Sprintf(
			"apiVersion: vmoperator.vmware.com/v1alpha2\nkind: VirtualMachineClass\nmetadata: {name: %s, namespace: %s}",
			name,
			s.name,
		)
		s.must(stack.Create(s.Context(), rig.Parse(class)...))
	}
}

// pauseClusters keeps Cluster API from spending the later scenarios' time on this one's.
func (s *scenario) pauseClusters() {
	clusters, _ := stack.List(context.Background(), "cluster.x-k8s.io/v1beta2", "Cluster", s.name)
	for i := range clusters {
		_ = stack.Client.Patch(context.Background(), &clusters[i], client.RawPatch(types.MergePatchType, []byte(`{"spec": {"paused": true}}`)))
	}
}

func (s *scenario) must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (s *scenario) equal(what string, got, want any) {
	s.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		s.Fatalf("%s (-want +got):\n%s", what, diff)
	}
}

func (s *scenario) contains(text string, parts ...string) {
	s.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			s.Fatalf("%q is not in:\n%s", part, text)
		}
	}
}

func (s *scenario) until(try func() error) {
	s.Helper()
	// A scenario's own context has ended by the time that its clean-ups run.
	s.must(rig.Until(context.Background(), try))
}

func (s *scenario) git(args ...string) string {
	s.Helper()
	options := []string{"-C", s.repo, "-c", "user.name=e2e", "-c", "user.email=e2e@example.com"}
	out, err := exec.Command("git", append(options, args...)...).CombinedOutput()
	if err != nil {
		s.Fatalf("git %v: %v\n%s", args, err, out)
	}
	return strings.TrimSpace(string(out))
}

func (s *scenario) write(path, content string) {
	s.Helper()
	path = filepath.Join(s.repo, path)
	s.must(errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(content), 0o644)))
}

func (s *scenario) read(path string) string {
	s.Helper()
	data, err := os.ReadFile(filepath.Join(s.repo, path))
	s.must(err)
	return string(data)
}

func (s *scenario) declare(clusters ...*declaration) {
	s.Helper()
	for _, d := range clusters {
		s.write("clusters/"+d.name+".yaml", d.yaml())
	}
}

// commit commits the Clusters, and whatever else was written.
func (s *scenario) commit(clusters ...*declaration) {
	s.Helper()
	s.declare(clusters...)
	s.git("add", "--all")
	s.git("commit", "--quiet", "--allow-empty", "--message=edit")
	s.revision = s.git("rev-parse", "HEAD")
}

type outcome struct {
	stdout, stderr string
	exit           int
}

// takesVersion are the commands that are told which Argo CD runs.
var takesVersion = []string{"adopt", "approve", "check", "drift", "fix", "gate", "migrate", "patch", "plan", "set", "status", "upgrade"}

func (s *scenario) try(args ...string) outcome {
	if slices.Contains(takesVersion, args[0]) {
		args = append(slices.Clone(args), "--argocd-version="+rig.ArgoVersion())
	}
	var stdout, stderr bytes.Buffer
	command := exec.Command("vks-cmp", args...)
	command.Dir, command.Stdout, command.Stderr = s.repo, &stdout, &stderr
	command.Env = append(os.Environ(), "KUBECONFIG="+stack.Kubeconfig)
	_ = command.Run()
	return outcome{stdout.String(), stderr.String(), command.ProcessState.ExitCode()}
}

// vks runs the product in the repository, and expects an exit code.
func (s *scenario) vks(exit int, args ...string) outcome {
	s.Helper()
	result := s.try(args...)
	if result.exit != exit {
		s.Fatalf("vks-cmp %s: exit %d, want %d\n%s%s", strings.Join(args, " "), result.exit, exit, result.stdout, result.stderr)
	}
	return result
}

func (s *scenario) object(text string) *unstructured.Unstructured {
	o := rig.Parse(text)[0]
	o.SetNamespace(s.name)
	return o
}

// createAsOldManager creates a Cluster as another field manager, and waits for its nodes.
func (s *scenario) createAsOldManager(d *declaration) nodes {
	s.Helper()
	s.must(stack.Client.Create(s.Context(), s.object(d.yaml()), client.FieldOwner(oldManager)))
	return s.nodes(d)
}

func (s *scenario) live(d *declaration) *unstructured.Unstructured {
	s.Helper()
	o := s.object(d.yaml())
	s.must(stack.Client.Get(s.Context(), client.ObjectKeyFromObject(o), o))
	return o
}

// editLive is kubectl edit.
func (s *scenario) editLive(d *declaration, edit func(live *unstructured.Unstructured)) {
	s.Helper()
	s.until(func() error {
		live := s.live(d)
		edit(live)
		return stack.Client.Update(s.Context(), live, client.FieldOwner("kubectl-edit"))
	})
}

func (s *scenario) mergePatch(o *unstructured.Unstructured, patch string) {
	s.Helper()
	s.must(stack.Client.Patch(context.Background(), o, client.RawPatch(types.MergePatchType, []byte(patch))))
}

// nodes tells, for each node group, what its nodes are made from: a pool's MachineSets so far, or the control plane's spec.
type nodes map[string]any

// replacedSince lists the groups of both states whose nodes differ.
func (n nodes) replacedSince(before nodes) []string {
	replaced := []string{}
	for name, state := range n {
		if old, existed := before[name]; existed && !reflect.DeepEqual(old, state) {
			replaced = append(replaced, name)
		}
	}
	slices.Sort(replaced)
	return replaced
}

func (s *scenario) assertReplaced(d *declaration, before nodes, groups ...string) {
	s.Helper()
	s.equal("the groups whose nodes were replaced", s.nodes(d).replacedSince(before), append([]string{}, groups...))
}

func (s *scenario) topologyCondition(d *declaration) (reason, message string, current bool) {
	live := s.live(&declaration{api: v1beta2, name: d.name})
	condition := rig.Condition(live, "TopologyReconciled")
	return condition.Reason, condition.Message, condition.ObservedGeneration == live.GetGeneration()
}

// objectsOf lists a Cluster's objects of one kind, also those that are being deleted.
func (s *scenario) objectsOf(cluster, apiVersion, kind string) []unstructured.Unstructured {
	s.Helper()
	items, err := stack.List(s.Context(), apiVersion, kind, s.name)
	s.must(err)
	return slices.DeleteFunc(items, func(o unstructured.Unstructured) bool { return o.GetLabels()[rig.ClusterLabel] != cluster })
}

// nodes waits until Cluster API has acted on the Cluster's present spec.
func (s *scenario) nodes(d *declaration) (state nodes) {
	s.Helper()
	list := func(apiVersion, kind string) []unstructured.Unstructured {
		isGoing := func(o unstructured.Unstructured) bool { return o.GetDeletionTimestamp() != nil }
		return slices.DeleteFunc(s.objectsOf(d.name, apiVersion, kind), isGoing)
	}
	s.until(func() error {
		reason, message, current := s.topologyCondition(d)
		isReconciled := reason == "ReconcileSucceeded" || reason == "MachineDeploymentsUpgradeDeferred"
		if !current || !isReconciled {
			return fmt.Errorf("TopologyReconciled: %s %s", reason, message)
		}
		state = nodes{}
		for _, controlPlane := range list("controlplane.cluster.x-k8s.io/v1beta2", "RigControlPlane") {
			unstructured.RemoveNestedField(controlPlane.Object, "spec", "replicas")
			unstructured.RemoveNestedField(controlPlane.Object, "spec", "machineTemplate", "metadata")
			state["control-plane"] = controlPlane.Object["spec"]
		}
		deployments, machineSets := list("cluster.x-k8s.io/v1beta2", "MachineDeployment"), list("cluster.x-k8s.io/v1beta2", "MachineSet")
		for _, deployment := range deployments {
			upToDate := slices.ContainsFunc(machineSets, func(set unstructured.Unstructured) bool {
				return reflect.DeepEqual(dig(&set, "spec", "template", "spec"), dig(&deployment, "spec", "template", "spec"))
			})
			if !upToDate || dig(&deployment, "status", "observedGeneration") != deployment.GetGeneration() {
				return fmt.Errorf("MachineDeployment %s has no MachineSet for its spec yet", deployment.GetName())
			}
			state[deployment.GetLabels()[rig.PoolLabel]] = stack.MachineSets.Of(&deployment, machineSets)
		}
		if pools, _ := dig(s.live(d), "spec", "topology", "workers", "machineDeployments").([]any); len(state) != len(pools)+1 {
			return fmt.Errorf("%d node groups exist for %d pools", len(state), len(pools))
		}
		return nil
	})
	return state
}

func (o outcome) err() error {
	if o.exit != 0 {
		return errors.New(o.stdout + o.stderr)
	}
	return nil
}
