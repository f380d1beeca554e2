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
	"path/filepath"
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

// editTrial is one generated change, with what the real controllers made of it. The unit tests of the gate replay these.
type editTrial struct {
	Edit string
	// First has the tag v1. Base is the same, unless it has a later commit that may not have arrived.
	First, Base, Head map[string]string
	// Snapshot has the namespace's record and its live Clusters. It is "" where the gate got none.
	Snapshot string
	// ArgoCD is the snapshot of Argo CD in a last commit of the base, or "". Some Applications are then only there.
	ArgoCD string
	// Harm says by a Cluster's name whether it was deleted, rolled or shrunk.
	Harm map[string]string
	// IsBroken is set where Argo CD reports an error after the change.
	IsBroken bool
	// Generated spells the Applications that a set owns, before the change and after it.
	Generated [2][]string
}

// publishedEdits is how many edits docs/evidence.md reports. They take half an hour, so `.ci/run` tries the first few.
const publishedEdits = 300

func TestTheGateAgainstGeneratedEdits(t *testing.T) {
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
	if edits >= publishedEdits && freshSeed == 0 && 10*blocked > harmless {
		t.Errorf("%d of %d harmless edits block", blocked, harmless)
	}
	if edits >= publishedEdits {
		record(t, "testkit/recorded/testdata/edits", trials)
	}
}

// world is one trial's repository and its part of the stack.
type world struct {
	*scenario
	stack *rig.Rig
	// syncedByHand has each Application and commit for which an operator has asked for a sync.
	syncedByHand map[string]bool
	// waiting is the directory of the Application that has a backlog, or "".
	waiting string
}

const projectFile = "supervisors: [{destination: supervisor}]\n"

// runTrial fails unless the gate blocks each Cluster that comes to harm. blocks is set where it would stop the merge.
func runTrial(t *testing.T, bare *rig.Rig, index int) (result editTrial, blocks bool) {
	w := world{&scenario{T: t, name: fmt.Sprintf("t%d", index), repo: t.TempDir()}, bare, map[string]bool{}, ""}
	g := &generator{Rand: rand.New(rand.NewPCG(freshSeed, uint64(index))), name: w.name, files: map[string]string{}}
	g.generateRepository()
	var madeByHand []string
	asksArgoCD := g.sometimes(35)
	if asksArgoCD {
		madeByHand = g.moveOutOfGit()
	}
	result.First = maps.Clone(g.files)
	defer func() {
		if t.Failed() {
			t.Logf("seed %d, edit: %s", freshSeed, result.Edit)
		}
	}()

	w.must(bare.Create(t.Context(), rig.Namespace(w.name)))
	w.git("init", "--quiet", "--initial-branch=main")
	w.writeAll(result.First)
	w.commit()
	w.git("tag", "v1")
	defer w.leave()
	w.applyRoot(nil, result.First)
	w.createByHand(madeByHand)
	before := w.settle(true)
	takeSnapshots := func() {
		result.Snapshot = w.snapshotOf(before)
		if asksArgoCD {
			result.ArgoCD = w.snapshotOfArgoCD()
		}
	}
	takeSnapshots()

	if g.sometimes(30) {
		dir, hold := g.generateHold()
		w.writeAll(g.files)
		w.commit()
		w.settle(true)
		w.waiting = dir
		result.Edit = fmt.Sprintf("[under %s, the base has %s] ", hold, g.generateBacklog(dir))
		w.writeAll(g.files)
		w.commit()
		// Where nothing holds the base, the snapshot stays behind.
		if before = w.settle(false); g.lift != nil {
			takeSnapshots()
		}
	}
	if g.sometimes(10) {
		result.Snapshot = ""
	}
	result.Base = maps.Clone(g.files)
	result.Edit += g.generateEdit()
	result.Head = g.files

	if asksArgoCD {
		w.writeAll(withArgoCD(result.Base, result.ArgoCD))
		w.commit()
	}
	w.writeAll(withArgoCD(result.Head, result.ArgoCD))
	blockers := w.gate(result.Snapshot)
	w.commit()
	w.applyRoot(result.Base, result.Head)
	after := w.settle(true)

	result.Harm = after.since(before)
	result.IsBroken, result.Generated = after.isBroken, [2][]string{before.generated, after.generated}
	for name, harm := range result.Harm {
		// A file that no Application reads names no namespace.
		whys := slices.Concat(blockers["Cluster "+w.name+"/"+name], blockers["Cluster "+name])
		// The gate cannot name a Cluster that has left Git before the change, unless a Supervisor's snapshot shows it.
		if result.Snapshot == "" && name == g.removedCluster {
			whys = append(whys, blockers[trackerOf(before.clusters[name])]...)
		}
		foresees := func(why string) bool { return slices.Contains([]string{harm, "unknown", "delete"}, why) }
		if !slices.ContainsFunc(whys, foresees) {
			t.Errorf("Cluster %s gets a %s, and the gate's blockers are %v", name, harm, blockers)
		}
	}
	return result, len(blockers) > 0
}

// trackerOf names a live Cluster's Application as the gate does.
func trackerOf(cluster unstructured.Unstructured) string {
	name, _, _ := strings.Cut(cluster.GetAnnotations()["argocd.argoproj.io/tracking-id"], ":")
	return "Application " + rig.ArgoNamespace + "/" + name
}

func (w world) writeAll(files map[string]string) {
	w.git("rm", "-rqf", "--ignore-unmatch", ".")
	w.write(".vks-cmp.yaml", projectFile)
	for name, content := range files {
		w.write(name, strings.ReplaceAll(content, repositoryURL, "file://"+w.repo))
	}
}

// snapshotOf has the live Clusters. The stack has no classes or releases, so gate adds those of the examples.
func (w world) snapshotOf(seen observation) string {
	const record = "{apiVersion: v1, kind: ConfigMap, metadata: {name: vks-cmp-snapshot}, data: {format: '1', lists: keyed, namespace: %s}}\n"
	text := fmt.Sprintf(record, w.name)
	for _, name := range slices.Sorted(maps.Keys(seen.clusters)) {
		data, err := json.Marshal(seen.clusters[name].Object)
		w.must(err)
		text += "---\n" + string(data) + "\n"
	}
	return text
}

// gate returns, by object, why each blocks.
func (w world) gate(snapshot string) map[string][]string {
	command := exec.Command("vks-cmp", "gate", "--base", "HEAD", "--argocd-version", rig.ArgoVersion(), "-o", "json")
	command.Dir = w.repo
	if snapshot != "" {
		examples, err := os.ReadFile("../examples/fleet/supervisor.snapshot")
		w.must(err)
		for _, o := range rig.Parse(string(examples)) {
			if slices.Contains([]string{"ClusterClass", "KubernetesRelease", "OSImage"}, o.GetKind()) {
				data, err := json.Marshal(o.Object)
				w.must(err)
				snapshot += "---\n" + string(data) + "\n"
			}
		}
		file := filepath.Join(w.TempDir(), "supervisor.snapshot")
		w.must(os.WriteFile(file, []byte(snapshot), 0o600))
		command.Args = append(command.Args, "--snapshot", file)
	}

	var answer struct {
		Blocking []struct{ Object, Why string }
	}
	// A blocker is an exit code too.
	out, _ := command.Output()
	w.must(json.Unmarshal(out, &answer))
	blockers := map[string][]string{}
	for _, blocker := range answer.Blocking {
		blockers[blocker.Object] = append(blockers[blocker.Object], blocker.Why)
	}
	return blockers
}

// syncByHand does what an operator would after a merge: it syncs and prunes, once, each Application that does not by itself.
func (w world) syncByHand() (startedAny bool) {
	for _, o := range w.owners() {
		attempt := fmt.Sprint(o.GetUID(), w.revision, o.Object["spec"])
		isManual := o.GetKind() == "Application" && dig(o.Object, "spec", "syncPolicy", "automated") == nil
		if !isManual || w.syncedByHand[attempt] || w.mayReleaseBacklog(o) || dig(o.Object, "status", "sync", "status") != "OutOfSync" {
			continue
		}
		request := fields{"prune": true, "syncOptions": dig(o.Object, "spec", "syncPolicy", "syncOptions")}
		operation := fields{"initiatedBy": fields{"username": "e2e"}, "sync": request}
		patch, err := json.Marshal(fields{"operation": operation, "status": fields{"operationState": nil}})
		w.must(err)
		w.patch(&o, string(patch))
		w.syncedByHand[attempt], startedAny = true, true
	}
	return startedAny
}

// mayReleaseBacklog holds for every Application but the parents above what waits. Only the change itself is to release that.
func (w world) mayReleaseBacklog(app unstructured.Unstructured) bool {
	isRoot, isMid := app.GetName() == w.name+"-root", app.GetName() == w.name+"-mid"
	isAbove := isRoot || (isMid && w.waiting != "mid")
	return w.waiting != "" && !isAbove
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
func (w world) settle(syncsByHand bool) (last observation) {
	for range 20 {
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
		startedSync := syncsByHand && w.syncByHand()
		if current.summary == last.summary && !startedSync {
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

// since says what harm each Cluster has come to.
func (o observation) since(before observation) map[string]string {
	harm := map[string]string{}
	variables := func(c unstructured.Unstructured) string {
		return fmt.Sprint(dig(c.Object, "spec", "topology", "variables"))
	}
	workers := func(c unstructured.Unstructured) int64 {
		pools, _ := dig(c.Object, "spec", "topology", "workers", "machineDeployments").([]any)
		count, _ := dig(pools[0], "replicas").(int64)
		return count
	}
	for name, old := range before.clusters {
		switch current := o.clusters[name]; {
		case current.GetUID() != old.GetUID():
			harm[name] = "delete"
		case variables(current) != variables(old):
			harm[name] = "roll"
		case workers(current) < workers(old):
			harm[name] = "shrink"
		}
	}
	return harm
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
