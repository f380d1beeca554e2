package e2e

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/vks-cmp/vks-cmp/e2e/rig"
)

// editTrial is one generated edit, with what the real controllers made of it. The unit tests of plan replay these.
type editTrial struct {
	Edit string
	// Base has the tag v1.
	Base, Head map[string]string
	// Harm says by a Cluster's name whether it was deleted or rolled.
	Harm map[string]string
	// Created are the new Clusters.
	Created []string
	// IsBroken is set where Argo CD reports an error after the edit.
	IsBroken bool
	// Generated spells the Applications that a set owns, before the edit and after it.
	Generated [2][]string
}

// publishedEdits is how many edits docs/evidence.md reports. They take half an hour, so `.ci/run` tries the first few.
const publishedEdits = 300

func TestPlanAgainstGeneratedEdits(t *testing.T) {
	edits, err := strconv.Atoi(os.Getenv("VKS_CMP_E2E_EDITS"))
	if err != nil {
		edits = 16
	}
	bare, err := rig.StartWithoutClusterAPI()
	defer bare.Stop()
	if err != nil {
		t.Fatal(err)
	}
	trials, blocks := make([]editTrial, edits), make([]bool, edits)
	var running sync.WaitGroup
	slots := make(chan struct{}, 8)
	for i := range trials {
		slots <- struct{}{}
		running.Add(1)
		go func() {
			defer func() { <-slots; running.Done() }()
			t.Run(fmt.Sprint(i), func(t *testing.T) { trials[i], blocks[i] = runTrial(t, bare, i) })
		}()
	}
	running.Wait()

	harmful, broken, harmless, blocked := 0, 0, 0, 0
	for i, one := range trials {
		switch {
		case len(one.Harm) > 0:
			harmful++
		case one.IsBroken:
			broken++
		case blocks[i]:
			blocked++
			fallthrough
		default:
			harmless++
		}
	}
	t.Logf("%d edits: %d harmful, %d broken, %d harmless of which %d blocked", edits, harmful, broken, harmless, blocked)
	if edits >= publishedEdits && 10*blocked > harmless {
		t.Errorf("%d of %d harmless edits block", blocked, harmless)
	}
	if edits >= publishedEdits {
		record(t, "judge/testdata/edits", trials)
	}
}

// world is one trial's repository and its part of the stack.
type world struct {
	*scenario
	stack *rig.Rig
}

// runTrial fails unless plan foresees all harm. blocks is set where plan would stop the merge.
func runTrial(t *testing.T, bare *rig.Rig, index int) (result editTrial, blocks bool) {
	w := world{&scenario{T: t, name: fmt.Sprintf("t%d", index), repo: t.TempDir()}, bare}
	g := &generator{rand.New(rand.NewPCG(freshSeed, uint64(index))), w.name, map[string]string{}}
	g.generateRepository()
	result.Base = maps.Clone(g.files)
	result.Edit, result.Head = g.generateEdit(), g.files

	defer func() {
		if t.Failed() {
			t.Logf("seed %d, edit: %s", freshSeed, result.Edit)
		}
	}()

	w.must(bare.Create(t.Context(), rig.Namespace(w.name)))
	w.git("init", "--quiet", "--initial-branch=main")
	w.writeAll(result.Base)
	w.commit()
	w.git("tag", "v1")
	defer w.leave()
	w.applyRoot(nil, result.Base)
	before := w.settle()

	w.writeAll(result.Head)
	verdicts, isOpen := w.plan()
	w.commit()
	w.applyRoot(result.Base, result.Head)
	after := w.settle()

	result.Harm, result.Created = after.since(before)
	result.IsBroken, result.Generated = after.isBroken, [2][]string{before.generated, after.generated}
	for name, harm := range result.Harm {
		if !isOpen && !slices.Contains([]string{harm, "unknown", "delete"}, verdicts[name]) {
			t.Errorf("%s: Cluster %s gets a %s, and plan says %q", result.Edit, name, harm, verdicts[name])
		}
	}
	return result, isOpen || len(verdicts) > 0
}

func (w world) writeAll(files map[string]string) {
	w.git("rm", "-rqf", "--ignore-unmatch", ".")
	for name, content := range files {
		w.write(name, strings.ReplaceAll(content, repositoryURL, "file://"+w.repo))
	}
}

// plan returns each Cluster's effect that blocks. isOpen is set where a finding blocks.
func (w world) plan() (verdicts map[string]string, isOpen bool) {
	var plan struct {
		Clusters []struct {
			Name   string
			Groups []struct{ Effect string }
		}
		Findings []struct{ Severity string }
	}
	command := exec.Command("vks-cmp", "plan", ".", "--base", "HEAD", "--argocd-version", rig.ArgoVersion(), "-o", "json")
	command.Dir = w.repo
	// An error in the plan is an exit code too.
	out, _ := command.Output()
	w.must(json.Unmarshal(out, &plan))
	verdicts = map[string]string{}
	for _, c := range plan.Clusters {
		if effect := c.Groups[0].Effect; slices.Contains([]string{"roll", "delete", "unknown"}, effect) {
			verdicts[c.Name] = effect
		}
	}
	for _, finding := range plan.Findings {
		isOpen = isOpen || finding.Severity != "warning"
	}
	return verdicts, isOpen
}

// applyRoot does what the person would who applies the root's file by hand.
func (w world) applyRoot(before, after map[string]string) {
	if before[rootFile] == after[rootFile] {
		return
	}
	old := rig.Parse(before[rootFile])
	current := rig.Parse(strings.ReplaceAll(after[rootFile], repositoryURL, "file://"+w.repo))
	staysInFile := len(old) > 0 && len(current) > 0 && current[0].GetName() == old[0].GetName()
	if len(old) > 0 && !staysInFile {
		w.must(w.stack.Client.Delete(w.Context(), old[0]))
	}
	if len(current) > 0 {
		w.must(w.stack.Client.Patch(w.Context(), current[0], client.Apply, client.FieldOwner("kubectl"), client.ForceOwnership))
	}
}

// owners are the trial's Applications and ApplicationSets.
func (w world) owners() (owners []unstructured.Unstructured) {
	for _, kind := range []string{"ApplicationSet", "Application"} {
		all, err := w.stack.List(context.Background(), "argoproj.io/v1alpha1", kind, rig.ArgoNamespace)
		w.must(err)
		for _, o := range all {
			if strings.HasPrefix(o.GetName(), w.name+"-") {
				owners = append(owners, o)
			}
		}
	}
	return owners
}

func (w world) patch(o *unstructured.Unstructured, patch string) {
	// It may have gone meanwhile.
	_ = w.stack.Client.Patch(context.Background(), o, client.RawPatch(types.MergePatchType, []byte(patch)))
}

// observation is the state of a world at rest.
type observation struct {
	clusters  map[string]unstructured.Unstructured
	generated []string
	isBroken  bool
	// summary differs if any object came, went or changed.
	summary string
}

var refreshKeys = map[string]string{
	"Application":    "argocd.argoproj.io/refresh",
	"ApplicationSet": "argocd.argoproj.io/application-set-refresh",
}

// requestRefresh gives each request another value, so that a repeated one is a write too.
func (w world) requestRefresh(o *unstructured.Unstructured) {
	w.patch(o, fmt.Sprintf(`{"metadata": {"annotations": {%q: "%d"}}}`, refreshKeys[o.GetKind()], time.Now().UnixNano()))
}

// repeatRequests asks again for each refresh that has had no answer. untilController says how a request gets lost.
func (w world) repeatRequests() {
	for _, o := range w.owners() {
		if _, isWaiting := o.GetAnnotations()[refreshKeys[o.GetKind()]]; isWaiting {
			w.requestRefresh(&o)
		}
	}
}

// settle refreshes everything, until that changes nothing.
func (w world) settle() (last observation) {
	for range 12 {
		for _, o := range w.owners() {
			w.requestRefresh(&o)
		}
		var current observation
		requested := time.Now()
		w.until(func() (err error) {
			time.Sleep(500 * time.Millisecond)
			current, err = w.observe()
			if err != nil && time.Since(requested) > 15*time.Second {
				requested = time.Now()
				w.repeatRequests()
			}
			return err
		})
		if current.summary == last.summary {
			break
		}
		last = current
	}
	return last
}

// observe fails while a controller is at work.
func (w world) observe() (seen observation, err error) {
	owners := w.owners()
	clusters, err := w.stack.List(context.Background(), "cluster.x-k8s.io/v1beta1", "Cluster", w.name)
	namespace := rig.Namespace(w.name)
	if w.stack.Client.Get(context.Background(), client.ObjectKeyFromObject(namespace), namespace) == nil &&
		namespace.GetDeletionTimestamp() != nil {
		err = errors.New("the namespace is being deleted")
	}
	seen.clusters = map[string]unstructured.Unstructured{}
	for _, c := range clusters {
		seen.clusters[c.GetName()] = c
	}
	for _, o := range slices.Concat(owners, clusters) {
		seen.summary += fmt.Sprintln(o.GetUID(), o.Object["spec"], o.GetAnnotations()["argocd.argoproj.io/tracking-id"])
		hasError := hasError(o) || isDeadlocked(o)
		seen.isBroken = seen.isBroken || hasError
		_, isRefreshing := o.GetAnnotations()[refreshKeys[o.GetKind()]]
		isStuck := hasError && o.GetKind() == "ApplicationSet"
		switch {
		case isRefreshing && !isStuck:
			err = fmt.Errorf("%s %s is being refreshed", o.GetKind(), o.GetName())
		case o.Object["operation"] != nil:
			err = fmt.Errorf("%s %s is being synced: %v", o.GetKind(), o.GetName(), dig(o.Object, "status", "operationState", "message"))
		case o.GetDeletionTimestamp() != nil && !hasError:
			err = fmt.Errorf("%s %s is being deleted, and has the finalizers %v", o.GetKind(), o.GetName(), o.GetFinalizers())
		}
		for _, reference := range o.GetOwnerReferences() {
			if !slices.ContainsFunc(owners, func(owner unstructured.Unstructured) bool { return owner.GetUID() == reference.UID }) &&
				o.GetDeletionTimestamp() == nil {
				err = fmt.Errorf("%s waits for the garbage collector", o.GetName())
			}
			source := dig(o.Object, "spec", "source")
			seen.generated = append(seen.generated, fmt.Sprint(o.GetName(), " ", dig(source, "path"), " ", len(o.GetFinalizers())))
		}
	}
	seen.summary += "."
	slices.Sort(seen.generated)
	return seen, err
}

// isDeadlocked reports whether a deletion waits for ever, as that of an Application does which delivers its own ApplicationSet.
func isDeadlocked(o unstructured.Unstructured) bool {
	return o.GetDeletionTimestamp() != nil && time.Since(o.GetDeletionTimestamp().Time) > 90*time.Second
}

func hasError(o unstructured.Unstructured) bool {
	conditions, _ := dig(o.Object, "status", "conditions").([]any)
	phase := dig(o.Object, "status", "operationState", "phase")
	return phase == "Failed" || phase == "Error" || slices.ContainsFunc(conditions, func(condition any) bool {
		kind := fmt.Sprint(dig(condition, "type"))
		isErrorOfSet := kind == "ErrorOccurred" && dig(condition, "status") == "True"
		return strings.HasSuffix(kind, "Error") || isErrorOfSet
	})
}

func (o observation) since(before observation) (harm map[string]string, created []string) {
	harm = map[string]string{}
	for name, old := range before.clusters {
		current := o.clusters[name]
		variables := func(c unstructured.Unstructured) string {
			return fmt.Sprint(dig(c.Object, "spec", "topology", "variables"))
		}
		switch {
		case current.GetUID() != old.GetUID():
			harm[name] = "delete"
		case variables(current) != variables(old):
			harm[name] = "roll"
		}
	}
	for _, name := range slices.Sorted(maps.Keys(o.clusters)) {
		if _, existed := before.clusters[name]; !existed {
			created = append(created, name)
		}
	}
	return harm, created
}

// leave keeps Argo CD from spending the later trials' time on this one's.
func (w world) leave() {
	for _, o := range w.owners() {
		w.patch(&o, `{"metadata": {"annotations": {"argocd.argoproj.io/skip-reconcile": "true"}}}`)
	}
	for _, o := range w.owners() {
		_ = w.stack.Client.Delete(context.Background(), &o)
		w.patch(&o, `{"metadata": {"finalizers": null}}`)
	}
}
