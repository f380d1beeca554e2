package e2e

import (
	"context"
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/argoproj/argo-cd/v2/pkg/apis/application/v1alpha1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/vks-cmp/vks-cmp/e2e/rig"
	"github.com/vks-cmp/vks-cmp/e2e/standin"
)

const appFile = "apps/app.yaml"

// settings are how an Application is set up: by patch with these flags, or by hand.
type settings struct {
	name           string
	patch          []string
	syncOptions    []string
	compareOptions string
	ignore         fields
}

var (
	withPlugin = settings{name: "plugin", patch: []string{"--plugin"}}
	patchAlone = settings{name: "patch alone", patch: []string{}}
	localDiff  = settings{name: "local diff", patch: []string{"--diff=local"}}
	ours       = []settings{withPlugin, patchAlone}

	defaults        = settings{name: "default settings"}
	serverSideApply = settings{name: "server-side apply alone", syncOptions: []string{"ServerSideApply=true"}}
	serverSideDiff  = settings{name: "server-side diff alone", syncOptions: serverSideApply.syncOptions, compareOptions: "ServerSideDiff=true"}
	articleRules    = []string{
		`.spec.topology.variables[] | select(.name == "clusterEncryptionConfigYaml")`,
		`.spec.topology.variables[] | select(.name == "user")`,
		`.spec.topology.variables[] | select(.name == "TKR_DATA")`,
	}
	rulesAlone = settings{name: "jq rules alone", ignore: fields{"jqPathExpressions": articleRules}}
	article    = settings{name: "the article's settings", syncOptions: serverSideApply.syncOptions,
		ignore: fields{"jsonPointers": []string{"/spec/topology/variables"}, "jqPathExpressions": articleRules}}
	respect = settings{
		name:        "RespectIgnoreDifferences",
		syncOptions: []string{"ServerSideApply=true", "RespectIgnoreDifferences=true"},
		ignore:      rulesAlone.ignore,
	}
)

// forOurs runs a scenario with the plugin and with patch alone, in both API versions, on a legacy and a current class.
func forOurs(t *testing.T, run func(s *scenario, d *declaration, how settings)) {
	for i, api := range []string{v1beta1, v1beta2} {
		for _, how := range ours {
			t.Run(how.name+" "+api, func(t *testing.T) { run(newScenario(t), newCluster(api), how) })
		}
		current := newCluster(api)
		current.class = standin.CurrentClass
		t.Run(ours[i].name+" "+api+" on a current class", func(t *testing.T) { run(newScenario(t), current, ours[i]) })
	}
}

// app is the rest of an Application. automated is nil for manual sync.
type app struct{ automated, source fields }

var autoSync = app{automated: fields{}}

func (s *scenario) writeApplication(how settings, a app) {
	s.Helper()
	source := fields{"repoURL": "file://" + s.repo, "targetRevision": "main", "path": "clusters"}
	for key, value := range a.source {
		source[key] = value
	}
	metadata, policy := fields{"name": s.name, "namespace": rig.ArgoNamespace}, fields{}
	spec := fields{
		"project":     "default",
		"source":      source,
		"destination": fields{"server": stack.Server(), "namespace": s.name},
		"syncPolicy":  policy,
	}
	policy["retry"] = fields{"limit": 0}
	if a.automated != nil {
		policy["automated"] = a.automated
	}
	if how.syncOptions != nil {
		policy["syncOptions"] = how.syncOptions
	}
	if how.compareOptions != "" {
		metadata["annotations"] = fields{"argocd.argoproj.io/compare-options": how.compareOptions}
	}
	if how.ignore != nil {
		entry := fields{"group": "cluster.x-k8s.io", "kind": "Cluster"}
		for key, value := range how.ignore {
			entry[key] = value
		}
		spec["ignoreDifferences"] = []any{entry}
	}
	data, err := yaml.Marshal(fields{"apiVersion": "argoproj.io/v1alpha1", "kind": "Application", "metadata": metadata, "spec": spec})
	s.must(err)
	if s.write(appFile, string(data)); how.patch != nil {
		s.vks(0, append([]string{"patch", appFile, "--write"}, how.patch...)...)
	}
}

func (s *scenario) application(how settings, a app) {
	s.Helper()
	s.writeApplication(how, a)
	s.applyApplication(appFile)
}

func (s *scenario) applyApplication(file string) {
	s.Helper()
	o := rig.Parse(s.read(file))[0]
	o.SetName(s.name)
	s.must(stack.Client.Patch(s.Context(), o, client.Apply, client.FieldOwner("gitops"), client.ForceOwnership))
	s.watchApplication()
}

// watchApplication makes the scenario end by holding drift to the Application's status.
func (s *scenario) watchApplication() {
	if s.watched {
		return
	}
	s.watched = true
	s.Cleanup(func() {
		if s.Failed() {
			s.describe()
		}
		// It has no finalizer, so its Clusters stay.
		_ = stack.Client.Delete(context.Background(), s.reference())
	})
	s.Cleanup(func() {
		if !s.Failed() && !s.endsUnsettled {
			s.until(func() error { return s.compareWithDrift(s.refresh()) })
		}
	})
}

func (s *scenario) describe() {
	diff := s.drift()
	s.Logf("diff:\n%s%s", diff.stdout, diff.stderr)
	a := s.get()
	_, refreshing := a.IsRefreshRequested()
	s.Logf("Application %s: %s at %s, refreshing: %t, syncing: %t\nconditions: %+v",
		s.name, a.Status.Sync.Status, a.Status.Sync.Revision, refreshing, syncing(a), a.Status.Conditions)
	if operation := a.Status.OperationState; operation != nil {
		s.Logf("last sync: %s %s", operation.Phase, operation.Message)
	}
}

func (s *scenario) reference() *unstructured.Unstructured {
	const text = "apiVersion: argoproj.io/v1alpha1\nkind: Application\nmetadata: {name: %s, namespace: %s}"
	return rig.Parse(fmt.Sprintf(text, s.name, rig.ArgoNamespace))[0]
}

func (s *scenario) get() *v1alpha1.Application {
	o, a := s.reference(), &v1alpha1.Application{}
	if stack.Client.Get(context.Background(), client.ObjectKeyFromObject(o), o) == nil {
		data, _ := o.MarshalJSON()
		s.must(json.Unmarshal(data, a))
	}
	return a
}

// untilController waits for the controller to act on the Application, and touches it while nothing happens.
// The controller writes the results of its own patches into its cache without comparing versions, so it can
// overwrite a request that came just after. It then sees that request only with the Application's next write.
func (s *scenario) untilController(try func() error) {
	s.Helper()
	touched := time.Now()
	s.until(func() error {
		err := try()
		if err != nil && time.Since(touched) > 3*time.Second {
			touched = time.Now()
			s.mergePatch(s.reference(), fmt.Sprintf(`{"metadata": {"annotations": {"e2e.test/touched": "%d"}}}`, touched.UnixNano()))
		}
		return err
	})
}

// refresh makes Argo CD compare anew, without its cached diff, and returns the result.
func (s *scenario) refresh() *v1alpha1.Application {
	s.Helper()
	return s.refreshAs("normal")
}

func (s *scenario) refreshAs(kind string) (a *v1alpha1.Application) {
	s.Helper()
	s.mergePatch(s.reference(), `{"metadata": {"annotations": {"argocd.argoproj.io/refresh": "`+kind+`"}}}`)
	s.untilController(func() error {
		a = s.get()
		if _, pending := a.IsRefreshRequested(); pending {
			return fmt.Errorf("Application %s is not refreshed", s.name)
		}
		return nil
	})
	return a
}

func syncing(a *v1alpha1.Application) bool {
	isUnderWay := a.Status.OperationState != nil && !a.Status.OperationState.Phase.Completed()
	return a.Operation != nil || isUnderWay
}

// await refreshes until the Application has this status at the latest commit, with no sync under way, and drift says the same.
func (s *scenario) await(status v1alpha1.SyncStatusCode) (a *v1alpha1.Application) {
	s.Helper()
	s.untilController(func() error {
		if a = s.get(); !syncing(a) {
			a = s.refresh()
		}
		if syncing(a) || a.Status.Sync.Status != status || a.Status.Sync.Revision != s.revision {
			return fmt.Errorf("the Application is %s, want %s", a.Status.Sync.Status, status)
		}
		return s.compareWithDrift(a)
	})
	return a
}

func (s *scenario) awaitSynced() {
	s.Helper()
	s.await(v1alpha1.SyncStatusCodeSynced)
}

// sync is `argocd app sync`. It returns the outcome's message.
func (s *scenario) sync() (succeeded bool, message string) {
	s.Helper()
	a := s.refresh()
	request := fields{"revision": s.revision, "prune": true}
	if a.Spec.SyncPolicy != nil {
		request["syncOptions"] = a.Spec.SyncPolicy.SyncOptions
	}
	operation := fields{"initiatedBy": fields{"username": "e2e"}, "sync": request}
	patch, err := json.Marshal(fields{"operation": operation, "status": fields{"operationState": nil}})
	s.must(err)
	s.mergePatch(s.reference(), string(patch))
	s.untilController(func() error {
		if a = s.get(); syncing(a) || a.Status.OperationState == nil {
			return fmt.Errorf("the sync of %s has not ended", s.name)
		}
		return nil
	})
	return a.Status.OperationState.Phase.Successful(), a.Status.OperationState.Message
}

func (s *scenario) mustSync() {
	s.Helper()
	if succeeded, message := s.sync(); !succeeded {
		s.Fatalf("the sync failed: %s", message)
	}
}

// assertStays waits for several refreshes in a row with this status and no sync, which a
// self-heal loop never gives. Single ones do not count: Argo CD compares a cached Cluster
// with a fresh dry run, so it can be OutOfSync for a moment after a controller's write.
func (s *scenario) assertStays(status v1alpha1.SyncStatusCode) (first *v1alpha1.Application) {
	s.Helper()
	s.until(func() error {
		first = s.await(status)
		for range 3 {
			a := s.refresh()
			syncedAgain := syncing(a) || !reflect.DeepEqual(a.Status.OperationState, first.Status.OperationState)
			if a.Status.Sync.Status != status || syncedAgain {
				return fmt.Errorf("the Application does not stay %s without another sync", status)
			}
		}
		return nil
	})
	return first
}

func conditionsOf(a *v1alpha1.Application) string {
	var out strings.Builder
	for _, condition := range a.Status.Conditions {
		out.WriteString(condition.Type + ": " + condition.Message + "\n")
	}
	return out.String()
}
