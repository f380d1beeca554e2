package rules_test

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"testing"

	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/base/report"
	"github.com/vks-cmp/vks-cmp/internal/commands/check"
	"github.com/vks-cmp/vks-cmp/internal/judge/rules"
	"github.com/vks-cmp/vks-cmp/internal/predict"
	. "github.com/vks-cmp/vks-cmp/internal/testkit"
	"github.com/vks-cmp/vks-cmp/internal/testkit/repokit"
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
)

func TestCheckRules(t *testing.T) {
	edit := func(pairs ...string) string { return Replace(t, Cluster, pairs...) }
	fresh := func(pairs ...string) string { return edit(append(pairs, "payments", "fresh", "v3.1.0", "v3.4.0")...) }
	live := func(path, value string) func(*Supervisor) { return func(s *Supervisor) { s.Live(path, value) } }
	withOptions := func(options string) string {
		return Replace(t, SafeApplication, "[ServerSideApply=true, ClientSideApplyMigration=false]", options)
	}
	ignoring := func(pointer string) string {
		return Annotated(Cluster, "argocd.argoproj.io/ignore-differences: 'jsonPointers: ["+pointer+"]'")
	}
	const anything = "{x-kubernetes-preserve-unknown-fields: true}"
	// adding also gives the example's class the variables that these examples use.
	adding := func(text string) func(*Supervisor) {
		return func(s *Supervisor) {
			for _, name := range []string{"nodePoolVolumes", "controlPlaneCertificateRotation"} {
				s.Set("ClusterClass", "builtin-generic-v3.1.0", "spec variables ["+name+"] schema openAPIV3Schema", anything)
			}
			s.Add(text)
		}
	}
	poolStatus := func(status string) func(*Supervisor) {
		return func(s *Supervisor) { s.Set("MachineDeployment", "payments-general", "status", status) }
	}
	bootstrap := func(cni string) Files {
		const head = "{apiVersion: run.tanzu.vmware.com/v1alpha3, kind: ClusterBootstrap, metadata: {name: payments, namespace: prod}, "
		return Files{"clusters/bootstrap.yaml": head + "spec: {cni: " + cni + "}}"}
	}
	withVolumes := edit("replicas: 4", "replicas: 5") + Variable("nodePoolVolumes", "[{name: a, mountPath: /a, capacity: {storage: 10Gi}}]")
	const withSwap = `---
{apiVersion: cns.vmware.com/v1alpha2, kind: StoragePolicyQuota, metadata: {name: gold, namespace: prod},
 spec: {limit: 200Gi}, status: {total: [{storageClassName: gold}]}}
---
{apiVersion: vmoperator.vmware.com/v1alpha5, kind: VirtualMachineClass, metadata: {name: best-effort-large, namespace: prod},
 spec: {configSpec: {memoryMB: 16384, memoryAllocation: {reservation: 0}}}}`
	ownsTKRData := func(s *Supervisor) {
		entry := manifest.New(s.Get("Cluster", "payments").List(Path("metadata managedFields"))[0], "")
		entry.Set(Path(`fieldsV1 f:spec f:topology f:variables k:{"name":"TKR_DATA"}`), Value(t, `{.: {}, "f:name": {}, "f:value": {}}`))
	}
	type example struct {
		cluster, application, version string
		more                          Files
		oldManager                    bool
		change                        func(*Supervisor)
		want, text                    string
	}
	Table(t, map[string]example{
		"a clean Cluster": {},
		"a clean upgrade": {cluster: edit(Version, Release32)},
		"no such release": {cluster: fresh(Version, "v1.31.9"), want: "error:release-not-found", text: "the nearest are v1.30.8"},
		"deactivated": {cluster: edit(Version, Release32), want: "error:release-unusable", change: func(s *Supervisor) {
			s.Set("KubernetesRelease", "v1.32.3---vmware.1-fips-vkr.2", "metadata labels deactivated", "''")
		}},
		"no such image": {cluster: edit("22.04", "20.04"), want: "error:image-missing"},
		"ambiguous": {
			cluster: fresh(Version, Release33, Ubuntu, "os-name=ubuntu"),
			want:    "error:image-ambiguous",
			text:    "os-version=22.04 or os-version=24.04",
		},
		"pinned":           {cluster: edit(Version, Release32, Ubuntu, Pin), want: "error:image-pinned", text: "payments.yaml:25"},
		"a pin that works": {cluster: edit(Ubuntu, Pin), want: "warning:pin-blocks-upgrade"},
		"soon ambiguous":   {cluster: edit(Version, Release32, Ubuntu, "os-name=ubuntu"), want: "warning:selector-blocks-upgrade"},
		"downgrade":        {cluster: edit(Version, "v1.30"), want: "error:version-downgrade"},
		"a skipped minor, past the window": {
			cluster: edit(Version, Release33),
			want:    "error:class-window error:version-skips-minor",
			text:    "skip-auto-cc-rebase keeps",
		},
		"a rebase": {
			cluster: edit(Version, Release32),
			change:  live("metadata annotations "+cluster.AnnotationSkipRebase, ""),
			want:    "warning:class-rebase",
			text:    "to builtin-generic-v3.4.0",
		},
		"unfinished upgrade": {
			cluster: edit(Version, Release32),
			want:    "error:tkr-data-missing error:upgrade-in-progress",
			text:    `pool "batch" runs v1.30.8`,
			change: func(s *Supervisor) {
				s.Set("MachineDeployment", "payments-batch", "spec template spec version", "v1.30.8+vmware.1-fips")
			},
		},
		"no such class": {
			cluster: edit("payments", "fresh", "builtin-generic-v3.1.0", "mine"),
			want:    "error:class-not-found unknown:not-checked",
		},
		"a class that comes with it": {
			cluster: edit(
				"payments", "fresh",
				"builtin-generic-v3.1.0", "mine",
				"    controlPlane:\n", "    controlPlane:\n      metadata: {annotations: {run.tanzu.vmware.com/resolve-os-image: os-name=photon}}\n",
			) + "---\n" + OwnClass,
			want: "error:variable-undefined",
			text: "storageClass",
		},
		"another network":     {cluster: edit("10.96.0.0/16", "10.0.0.0/8"), want: "error:network-immutable"},
		"an unknown variable": {cluster: Cluster + Variable("vmclass", "x"), want: "error:variable-undefined"},
		"a wrong type":        {cluster: Cluster + Variable("ntp", "[a]"), want: "error:variable-invalid", text: "must be of type string"},
		"below a minimum": {
			cluster: fresh() + Variable("kubernetes", "{certificateRotation: {renewalDaysBeforeExpiry: 1}}"),
			want:    "error:variable-invalid",
		},
		"a misspelled key": {
			cluster: fresh() + Variable("kubernetes", "{endpointFQDN: []}"),
			want:    "error:variable-invalid",
			text:    "endpointFQDN",
		},
		"a required variable": {cluster: fresh("    - name: storageClass\n      value: gold\n", ""), want: "error:variable-required"},
		"a stale override":    {cluster: edit(Ubuntu, "os-name=photon"), want: "error:tkr-data-override"},
		"the key in Git": {
			cluster: edit("payments", "fresh") + Variable("clusterEncryptionConfigYaml", SecretValue),
			want:    "error:encryption-key-in-git warning:class-rebase",
		},
		"TKR_DATA in Git": {cluster: Cluster + Variable("TKR_DATA", "{}"), want: "warning:supervisor-variable-in-git"},
		"TKR_DATA leaves Git": {
			cluster: edit(Version, Release32),
			change:  ownsTKRData,
			want:    "error:sync-deletes-entry error:tkr-data-missing",
			text:    "--release-ownership",
		},
		"client-side apply":                {application: Application, want: "error:client-side-apply error:sync-deletes-entry"},
		"migration left on":                {application: withOptions("[ServerSideApply=true]"), want: "warning:client-side-migration"},
		"Force, which is never read there": {application: withOptions("[ServerSideApply=true, ClientSideApplyMigration=false, Force=true]")},
		"Replace": {
			application: withOptions("[ServerSideApply=true, ClientSideApplyMigration=false, Replace=true]"),
			want:        "error:destructive-sync-option",
		},
		"respected rules": {
			application: withOptions("[ServerSideApply=true, ClientSideApplyMigration=false, RespectIgnoreDifferences=true]") +
				JQRule(`.spec.topology.variables[] | select(.name == "user")`),
			want: "error:respect-ignore-differences",
		},
		"a release's spelling": {
			cluster:     edit(Version, Version+"-vkr.3"),
			application: Application + SafeOptions,
			want:        "warning:stays-out-of-sync",
		},
		"diff without webhooks": {
			application: Replace(t, SafeApplication, ",IncludeMutationWebhook=true", ""),
			want:        "warning:diff-misses-edits",
		},
		"the plugin widens": {
			cluster: edit(Version, Release32, Ubuntu, Pin),
			application: Replace(t, SafeApplication,
				"  syncPolicy", "    plugin: {name: vks-cmp, env: [{name: SNAPSHOT, value: ../s.snapshot}]}\n  syncPolicy",
			),
		},
		"the article's pointer": {application: SafeApplication + PointerRule, want: "error:rule-hides-field", text: "app.yaml:17"},
		"invalid jq":            {application: SafeApplication + JQRule(".a["), want: "error:rule-invalid"},
		"auto-prune":            {application: SafeApplication + "    automated: {prune: true}\n", want: "warning:unprotected-prune"},
		"autoscaled": {
			cluster: edit(
				"          annotations:\n",
				"          annotations:\n            cluster.x-k8s.io/cluster-api-autoscaler-node-group-min-size: '1'\n"+
					"            cluster.x-k8s.io/cluster-api-autoscaler-node-group-max-size: '5'\n",
			),
			want: "error:autoscaled-replicas",
		},
		"a pool leaves":           {cluster: edit(BatchPool, ""), want: "warning:sync-deletes-entry"},
		"an old manager holds it": {cluster: edit(BatchPool, ""), oldManager: true, want: "error:removal-blocked", text: `"manager" owns it`},
		"atomic lists": {
			change: func(s *Supervisor) { s.Set("ConfigMap", "vks-cmp-snapshot", "data lists", "atomic") },
			want:   "error:atomic-lists",
			text:   "loses spec.topology.variables[ntp]",
		},
		"a TKC left in Git":   {cluster: TKC, want: "error:tkc-left-in-git"},
		"a TKC removed early": {change: func(s *Supervisor) { s.Add(TKC) }, want: "error:tkc-removed-early"},
		"a TKC in its place":  {cluster: TKC, change: func(s *Supervisor) { s.Add(TKC) }},
		"forbidden images": {change: func(s *Supervisor) {
			s.Drop("OSImage").Set("ConfigMap", "vks-cmp-snapshot", "data unread.OSImage", "forbidden")
		}, want: "unknown:not-checked", text: "OSImage objects was forbidden"},
		"no control plane, which the pools tell of": {change: func(s *Supervisor) { s.Drop("KubeadmControlPlane") }},
		"no node groups":   {change: func(s *Supervisor) { s.Drop("KubeadmControlPlane", "MachineDeployment") }, want: "unknown:not-checked"},
		"no managedFields": {change: live("metadata managedFields", ""), want: "unknown:not-checked"},
		"a hook": {
			cluster: Annotated(Cluster, "helm.sh/hook: pre-install"),
			want:    "error:cluster-is-hook",
			text:    "deletes and creates again",
		},
		"a skipped Cluster": {cluster: Annotated(Cluster, "argocd.argoproj.io/hook: Skip"), want: "warning:cluster-is-hook"},
		"Force on the live Cluster": {
			change: live("metadata annotations argocd.argoproj.io/sync-options", "'Force=true,Prune=false'"),
			want:   "error:destructive-sync-option",
			text:   "kubectl annotate -n prod cluster/payments --overwrite argocd.argoproj.io/sync-options=Prune=false",
		},
		"which 3.2 does not read": {change: live("metadata annotations argocd.argoproj.io/sync-options", "Force=true"), version: "3.2"},
		"a rule in argocd-cm": {
			more: Files{"cm.yaml": ArgoConfig("resource.customizations.ignoreDifferences.all: 'jsonPointers: [/spec/topology/version]'")},
			want: "error:rule-hides-field",
			text: "cm.yaml:4",
		},
		"a rule in an annotation": {cluster: ignoring("/spec/topology/variables"), want: "error:rule-hides-field", text: "in the annotation"},
		"which 3.5 does not read": {cluster: ignoring("/spec/topology/variables"), version: "3.5"},
		"one for a position":      {cluster: ignoring("/spec/topology/variables/7"), want: "warning:rule-hides-field", text: "position"},
		"resource.selectors": {
			more: Files{"cm.yaml": ArgoConfig("resource.selectors: '[{apiGroups: [cluster.x-k8s.io], selector: gitops}]'")},
			want: "warning:rule-hides-field", version: "3.6",
		},
		"for another kind": {more: Files{"cm.yaml": ArgoConfig("resource.selectors: '[{kinds: [Pod], selector: gitops}]'")}, version: "3.6"},
		"paused: false":    {cluster: edit("spec:\n", "spec:\n  paused: false\n"), want: "warning:breaks-nodes", text: "self-heal"},
		"certificates that are always due": {
			cluster: Cluster + Variable("controlPlaneCertificateRotation", "{daysBefore: 365}"), change: adding(""), want: "warning:breaks-nodes",
		},
		"the Supervisor in a range": {
			application: Replace(t, SafeApplication, "supervisor.example.com", "10.96.0.9:6443"), want: "warning:breaks-nodes", text: "10.96.0.9",
		},
		"half converted": {
			cluster: edit("topology:\n", "topology:\n    classRef: {name: builtin-generic-v3.1.0}\n"),
			want:    "error:field-invalid", text: "field of v1beta2",
		},
		"an overridden system check": {
			cluster: Annotated(edit(Version, Release32), cluster.AnnotationSkipSystemChecks+": ''"),
			change:  live("status conditions", "[{type: SystemChecksSucceeded, status: 'False'}]"),
			want:    "warning:system-checks-failed",
		},
		"an upgrade over a rolling pool": {
			cluster: edit(Version, Release32), change: poolStatus("{replicas: 4, updatedReplicas: 1}"), want: "unknown:not-checked",
		},
		"that tells an older version": {
			cluster: edit(Version, Release32), change: poolStatus("{versions: [{version: v1.30.8}]}"),
			want: "error:tkr-data-missing error:upgrade-in-progress",
		},
		"a pinned package": {
			cluster: edit(Version, Release32), more: bootstrap("{refName: calico.3.30.0}"), want: "warning:bootstrap-pins-package",
		},
		"a configuration that a bootstrap names": {
			more: bootstrap("{refName: 'calico*', valuesFrom: {providerRef: {kind: CalicoConfig, name: net}}}").
				With("clusters/cni.yaml", "{apiVersion: cni.tanzu.vmware.com/v1alpha1, kind: CalicoConfig, metadata: {name: net, namespace: prod}}"),
		},
		"a limit over all policies": {
			cluster: withVolumes, want: "error:quota-exceeded", text: "of storage",
			change: adding("{apiVersion: cns.vmware.com/v1alpha2, kind: StorageQuota, metadata: {name: all, namespace: prod}, spec: {limit: 50Gi}}"),
		},
		"a swap file":            {cluster: withVolumes, change: adding(withSwap), want: "error:quota-exceeded"},
		"which older ones spare": {cluster: withVolumes, change: adding(Replace(t, withSwap, "v1alpha5", "v1alpha3"))},
		"a source elsewhere":     {application: Replace(t, SafeApplication, "path: clusters", "chart: vks"), want: "unknown:not-checked"},
	}, func(t *testing.T, test example) {
		files := repokit.Layout(cmp.Or(test.cluster, Cluster), cmp.Or(test.application, SafeApplication)).
			With("s.snapshot", NewSupervisor(t).String())
		maps.Copy(files, test.more)
		tree := repokit.Collect(t, files, test.version)
		fleet := repokit.Sync(t, tree, repokit.State(t, test.oldManager, test.change))
		// Many examples rename the Cluster to make it a new one, and are not about the one that this leaves behind.
		fleet.Absent = slices.DeleteFunc(fleet.Absent, func(absent predict.Absent) bool { return !cluster.IsTKC(absent.Object) })
		result := check.Run(tree.Gaps.Findings(), fleet)
		Equal(t, repokit.Rules(result.Findings), test.want)
		for _, finding := range result.Findings {
			if finding.File == "" || finding.Line == 0 || finding.Fix == "" || finding.Rule.Explain().Summary == "" {
				t.Errorf("an incomplete finding: %+v", finding)
			}
		}
		Contains(t, result.Text(report.Style{}), test.text)
	})
}

func TestAClusterThatGitNoLongerHolds(t *testing.T) {
	Table(t, map[string]string{"Prune=confirm": "warning:cluster-deleted", "Prune=false": "warning:cluster-orphaned"},
		func(t *testing.T, want string) {
			state := repokit.State(t, false, func(s *Supervisor) {
				s.Live("metadata annotations argocd.argoproj.io/sync-options", path.Base(t.Name()))
			})
			Equal(t, repokit.Rules(rules.Fleet(repokit.Sync(t, repokit.Collect(t, repokit.Layout("", SafeApplication), ""), state))), want)
		})
}
