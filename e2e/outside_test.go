package e2e

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/vks-cmp/vks-cmp/e2e/rig"
)

// setOfDestinations takes the set's name, the repository and the Clusters' namespace.
const setOfDestinations = `
apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata: {name: %[1]s, namespace: argocd}
spec:
  goTemplate: true
  generators:
  - clusters: {selector: {matchLabels: {argocd.argoproj.io/secret-type: cluster}}}
  template:
    metadata:
      name: '%[1]s-{{ .name }}'
      annotations: {argocd.argoproj.io/compare-options: 'ServerSideDiff=true,IncludeMutationWebhook=true'}
    spec:
      project: default
      source: {repoURL: '%[2]s', targetRevision: main, path: chart, helm: {valueFiles: ['../values/{{ .name }}.yaml']}}
      destination: {server: '{{ .server }}', namespace: %[1]s}
      syncPolicy: {automated: {prune: true, allowEmpty: true}, syncOptions: [ServerSideApply=true, ClientSideApplyMigration=false]}
`

// controllerOfArgoCD tells the version. Nothing runs it.
const controllerOfArgoCD = `
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: argocd-application-controller, namespace: argocd, labels: {app.kubernetes.io/part-of: argocd}}
spec:
  selector: {matchLabels: {app: controller}}
  template:
    metadata: {labels: {app: controller}}
    spec: {containers: [{name: controller, image: 'registry.example.com:5000/argocd:v%s.1'}]}
`

// fleetOutsideGit is three Clusters of one chart, whose Applications only Argo CD has.
type fleetOutsideGit struct {
	*scenario
	// applications has each Cluster's.
	applications map[string]string
}

func newFleetOutsideGit(t *testing.T) fleetOutsideGit {
	s, d := newScenario(t), newCluster(v1beta1)
	f := fleetOutsideGit{s, map[string]string{"plain": s.name + "-plain", "pinned": s.name + "-pinned", "generated": s.name + "-supervisor"}}
	d.pools = d.pools[:1]
	actions := strings.NewReplacer("name: payments", "name: {{ .Values.name }}", "value: small", "value: {{ .Values.vmClass }}")
	s.write("chart/templates/cluster.yaml", "{{ if .Values.enabled }}\n"+actions.Replace(d.yaml())+"{{ end }}\n")
	s.write("chart/Chart.yaml", "apiVersion: v2\nname: cluster\nversion: 1.0.0\n")
	s.write("chart/values.yaml", "enabled: true\nvmClass: small\n")
	s.write("values/plain.yaml", "name: plain\n")
	s.write("values/pinned.yaml", "name: pinned\n")
	s.write("values/supervisor.yaml", "name: generated\n")
	s.commit()

	for _, name := range []string{"plain", "pinned"} {
		s.argocd("app", "create", f.applications[name], "--repo", "file://"+s.repo, "--revision", "main", "--path", "chart",
			"--values", "../values/"+name+".yaml", "--dest-name", "supervisor", "--dest-namespace", s.name,
			"--sync-policy", "automated", "--auto-prune", "--allow-empty")
		s.Cleanup(func() {
			_ = stack.CLI(context.Background(), "app", "delete", f.applications[name], "--cascade=false", "--yes").Run()
		})
	}
	s.argocd("app", "set", f.applications["pinned"], "--helm-set", "vmClass=small")
	set := rig.Parse(fmt.Sprintf(setOfDestinations, s.name, "file://"+s.repo))[0]
	s.must(stack.Create(s.Context(), set))
	s.Cleanup(func() { _ = stack.Client.Delete(context.Background(), set) })
	return f
}

// settle waits until each Application is Synced at the last commit, and returns the nodes of the Clusters that exist.
func (f fleetOutsideGit) settle() map[string]nodes {
	f.Helper()
	all := map[string]nodes{}
	for name, application := range f.applications {
		one := &scenario{T: f.T, name: application}
		d, isDeleted := &declaration{api: v1beta1, name: name}, false
		f.until(func() error {
			if one.get().Name == "" {
				return fmt.Errorf("there is no Application %s", application)
			}
			// No provider takes the machines away, so a deletion never ends.
			live := f.object(d.yaml())
			if stack.Client.Get(f.Context(), client.ObjectKeyFromObject(live), live) == nil && live.GetDeletionTimestamp() != nil {
				isDeleted = true
				return nil
			}
			if a := one.refresh(); syncing(a) || a.Status.Sync.Status != synced || a.Status.Sync.Revision != f.revision {
				return fmt.Errorf("%s is %s: %s", application, a.Status.Sync.Status, conditionsOf(a))
			}
			return nil
		})
		if !isDeleted && len(one.get().Status.Resources) > 0 {
			all[name] = f.nodes(d)
		}
	}
	return all
}

// merge holds the gate's answer to an edit against what Argo CD then does.
func (f fleetOutsideGit) merge(file, text string, want map[string]string) {
	f.Helper()
	before := f.settle()
	f.vks(0, "snapshot")
	if strings.Contains(f.git("status", "--porcelain"), "supervisor.snapshot") {
		f.contains(f.read("snapshots/argocd.snapshot"), "revision: "+f.revision, "lastSyncAt: ")
	}
	f.commit()
	f.write(file, text)

	var answer struct {
		Blocking []struct{ Object, Why string }
	}
	f.must(json.Unmarshal([]byte(f.try("gate", "--base", "HEAD", "-o", "json").stdout), &answer))
	foreseen := map[string]string{}
	for _, blocker := range answer.Blocking {
		name := strings.TrimPrefix(blocker.Object, "Cluster "+f.name+"/")
		foreseen[name] = strings.TrimSpace(foreseen[name] + " " + blocker.Why)
	}
	f.equal("what the gate says of "+file, foreseen, want)

	f.commit()
	after, happened := f.settle(), map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(before)) {
		if after[name] == nil {
			happened[name] = "delete"
		} else if len(after[name].replacedSince(before[name])) > 0 {
			happened[name] = "roll"
		}
	}
	f.equal("what Argo CD does after "+file, happened, want)
}

func currentContext(s *scenario, kubeconfig string) string {
	s.Helper()
	loaded, err := clientcmd.LoadFromFile(kubeconfig)
	s.must(err)
	return loaded.CurrentContext
}

func TestApplicationsOutsideGitAreJudgedExactly(t *testing.T) {
	if !rig.IsArgo3() {
		return
	}
	f := newFleetOutsideGit(t)
	f.must(stack.Create(t.Context(), rig.Parse(fmt.Sprintf(controllerOfArgoCD, rig.ArgoVersion()))...))
	f.until(func() error { return f.try("patch", "--live", "-n", rig.ArgoNamespace, f.applications["plain"]).err() })
	f.vks(0, "init", "--context", currentContext(f.scenario, stack.Kubeconfig))
	f.contains(f.read(".vks-cmp.yaml"), "file://"+f.repo, "destination: supervisor", "snapshot: snapshots/argocd.snapshot")
	f.vks(0, "snapshot")
	saved := f.read("snapshots/argocd.snapshot")
	f.contains(saved, "version: "+rig.ArgoVersion()+".1", "kind: ApplicationSet", "kind: AppProject", "name: argocd-cm")
	f.equal("the snapshot holds a credential", strings.Contains(saved, "keyData") || strings.Contains(saved, "config:"), false)

	f.contains(f.vks(1, "patch", "--check").stderr, "patch --live "+f.applications["plain"], "patch --live "+f.applications["pinned"])
	f.vks(0, "patch", "--live", "-n", rig.ArgoNamespace, "--apply", f.applications["plain"], f.applications["pinned"])
	f.commit()

	f.merge("README.md", "A fleet.\n", map[string]string{})
	f.merge("chart/values.yaml", "enabled: true\nvmClass: large\n", map[string]string{"plain": "roll", "generated": "roll"})
	f.merge("values/pinned.yaml", "name: pinned\nvmClass: large\n", map[string]string{})
	f.merge("values/supervisor.yaml", "name: generated\nenabled: false\n", map[string]string{"generated": "delete"})

	f.vks(0, "snapshot")
	f.equal("check finds that Argo CD renders otherwise", strings.Contains(f.try("check").stdout, "rendering-differs"), false)
	f.contains(f.vks(0, "status").stdout, f.applications["plain"], "Synced")
}

func TestAUserWhoMayReadOnlyApplicationsGetsThose(t *testing.T) {
	s, d := newScenario(t), newCluster(v1beta1)
	s.commit(d)
	s.application(defaults, app{})
	kubeconfig, err := stack.AddUser(s.name)
	s.must(err)
	s.must(stack.Create(s.Context(), rig.Parse(fmt.Sprintf(`
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: %[1]s, namespace: argocd}
rules: [{apiGroups: [argoproj.io], resources: [applications], verbs: [list]}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: %[1]s, namespace: argocd}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: %[1]s}
subjects: [{kind: User, name: %[1]s}]
`, s.name))...))
	s.write(".vks-cmp.yaml", "argocd: {context: "+currentContext(s, kubeconfig)+", snapshot: argocd.snapshot}\n")
	s.until(func() error { return s.try("snapshot", "--kubeconfig", kubeconfig).err() })
	s.contains(s.vks(0, "snapshot", "--kubeconfig", kubeconfig).stderr, "not read of Argo CD: Secret (forbidden)")
	s.contains(s.read("argocd.snapshot"), "name: "+s.name+"\n", `destinations: "false"`)

	// The administrator's snapshot knows more, and is not given up for the poorer one.
	s.vks(0, "snapshot")
	s.contains(s.vks(2, "snapshot", "--kubeconfig", kubeconfig).stderr, "it would lose Secret (forbidden)")
}
