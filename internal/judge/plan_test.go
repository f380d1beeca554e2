package judge_test

import (
	"cmp"
	"strings"
	"testing"

	"github.com/vks-cmp/vks-cmp/internal/base/report"
	"github.com/vks-cmp/vks-cmp/internal/judge"
	"github.com/vks-cmp/vks-cmp/internal/repo"
	. "github.com/vks-cmp/vks-cmp/internal/testkit"
	"github.com/vks-cmp/vks-cmp/internal/testkit/repokit"
)

const (
	generalReplicas = "        replicas: 4\n"
	inlinePatches   = `
- name: size
  definitions:
  - selector: {kind: T, matchResources: {machineDeploymentClass: {names: [node-*]}}}
    jsonPatches: [{op: add, path: /spec/class, valueFrom: {variable: vmClass}}]
- name: fast
  enabledIf: '{{ eq .storageClass "nvme" }}'
  definitions:
  - selector: {kind: T, matchResources: {controlPlane: true}}
    jsonPatches: [{op: add, path: /spec/fast, value: true}]
- name: big
  definitions:
  - selector: {kind: T, matchResources: {machineDeploymentClass: {names: [node-pool]}}}
    jsonPatches: [{op: add, path: /spec/big, valueFrom: {template: '{{ gt .builtin.machineDeployment.replicas 9.0 }}'}}]
`
)

// effects spells the groups' effects, in their order.
func effects(result judge.Plan) string {
	var words []string
	for _, c := range result.Clusters {
		for _, group := range c.Groups {
			words = append(words, string(group.Effect))
		}
	}
	return strings.Join(words, " ")
}

func TestPlanEffects(t *testing.T) {
	edit := func(pairs ...string) string { return Replace(t, Cluster, pairs...) }
	general := func(more string) string { return edit(generalReplicas, generalReplicas+"        "+more+"\n") }
	inline := func(s *Supervisor) { s.Set("ClusterClass", "builtin-generic-v3.1.0", "spec patches", inlinePatches) }
	custom := func(s *Supervisor) { s.Live("spec topology class", "mine") }
	// live is against the snapshot, and base against Git alone, where that differs.
	type example struct {
		cluster            string
		change             func(*Supervisor)
		live, base, reason string
	}
	Table(t, map[string]example{
		"nothing": {Cluster, nil, "none none none", "", "no node is replaced"},
		"vmClass": {edit("large", "small"), nil, "roll roll roll", "", "variable vmClass: \"best-effort-large\" → \"best-effort-small\""},
		"an override shields": {
			cluster: Replace(t, general("variables: {overrides: [{name: vmClass, value: KEPT}]}"), "large", "small", "KEPT", "best-effort-large"),
			live:    "roll none roll",
			reason:  "variable vmClass",
		},
		"a pools' variable": {
			cluster: Cluster + Variable("nodePoolLabels", "[{key: a, value: b}]"),
			live:    "none roll roll",
			reason:  "variable nodePoolLabels",
		},
		"an unknown variable": {Cluster + Variable("novel", "1"), nil, "unknown unknown unknown", "", "its effect is not documented"},
		"replicas":            {edit("replicas: 4", "replicas: 10"), nil, "none scale none", "", "replicas: 4 → 10"},
		"a label":             {general("metadata: {labels: {a: b}}"), nil, "none in-place none", "", "metadata.labels.a"},
		"failureDomain":       {general("failureDomain: b"), nil, "none roll none", "", "failureDomain: (unset)"},
		"an upgrade":          {edit(Version, Release32), nil, "roll roll roll", "", "version: v1.31.4"},
		"a shorter spelling":  {edit(Version, "v1.31"), nil, "none none none", "", "no node is replaced"},
		"a longer spelling": {
			cluster: edit(Version, "v1.31.4---vmware.1-fips-vkr.3"),
			live:    "none none none",
			base:    "unknown unknown unknown",
			reason:  "no node is replaced",
		},
		"a pin of the same image": {edit(Ubuntu, Pin), nil, "none none none", "none none unknown", "no node is replaced"},
		"another OS": {
			cluster: general("metadata: {annotations: {run.tanzu.vmware.com/resolve-os-image: os-name=ubuntu}}"),
			live:    "none roll none",
			reason:  "image: vmi-31a0",
		},
		"the control plane's OS": {edit(Ubuntu, "os-name=photon"), nil, "none none roll", "", "OS selector"},
		"a renamed pool":         {edit("name: general", "name: main"), nil, "none create none delete", "", "removed or renamed"},
		"a deferred pool": {
			cluster: Replace(t, general("metadata: {annotations: {topology.cluster.x-k8s.io/defer-upgrade: ''}}"), Version, Release32),
			live:    "roll deferred roll",
			reason:  "deferred by",
		},
		"a held sequence": {
			cluster: Replace(t, general("metadata: {annotations: {topology.cluster.x-k8s.io/hold-upgrade-sequence: ''}}"), Version, Release32),
			live:    "roll deferred deferred",
			reason:  "held by",
		},
		"a newer class": {edit("v3.1.0", "v3.4.0"), nil, "roll roll roll", "", "class: "},
		"the other API version": {
			cluster: edit("v1beta1", "v1beta2", "class: builtin-generic-v3.1.0", "classRef: {name: builtin-generic-v3.1.0}"),
			live:    "none none none",
			reason:  "no node is replaced",
		},
		"inline patches decide":  {edit("large", "small"), inline, "none roll roll", "roll roll roll", "variable vmClass"},
		"a disabled patch":       {edit("gold", "silver"), inline, "none none none", "roll roll roll", "could not be checked"},
		"an enabled patch":       {edit("gold", "nvme"), inline, "roll none none", "roll roll roll", "variable storageClass"},
		"a patch reads replicas": {edit("replicas: 4", "replicas: 10"), inline, "none roll none", "none scale none", "put its replicas"},
		"a custom class": {
			cluster: edit("builtin-generic-v3.1.0", "mine", "large", "small"),
			change:  custom,
			live:    "unknown unknown unknown",
			reason:  "not in sight",
		},
		"a hidden secret": {
			cluster: Cluster + Variable("clusterEncryptionConfigYaml", SecretValue),
			live:    "unknown unknown unknown",
			base:    "roll none none",
			reason:  "hides its live value",
		},
		"no catalog": {
			cluster: edit(Ubuntu, "os-name=ubuntu"),
			change:  func(s *Supervisor) { s.Drop("OSImage", "KubernetesRelease") },
			live:    "none none none",
			base:    "none none unknown",
			reason:  "could not be checked",
		},
	}, func(t *testing.T, test example) {
		base := repokit.Collect(t, repokit.Layout(Cluster, SafeApplication), "")
		head := repokit.Collect(t, repokit.Layout(test.cluster, SafeApplication), "")
		live := judge.Syncs(nil, nil, repokit.Sync(t, head, repokit.State(t, false, test.change)))
		Equal(t, effects(live), test.live)
		Contains(t, live.Text(report.Style{}), test.reason)
		Equal(t, effects(judged(t, repo.Comparison{Base: base, Head: head})), cmp.Or(test.base, test.live))
	})
}

func TestArgoCDsSettingsShowInThePlan(t *testing.T) {
	type example struct {
		files      Files
		change     func(*Supervisor)
		version    string
		want, text string
	}
	resized := repokit.Layout(Replace(t, Cluster, "large", "small"), SafeApplication)
	gone := repokit.Layout("", SafeApplication)
	Table(t, map[string]example{
		"Replace on the live Cluster": {
			files:  repokit.Layout(Cluster, SafeApplication),
			change: func(s *Supervisor) { s.Live("metadata annotations argocd.argoproj.io/sync-options", "Replace=true") },
			want:   "unknown unknown unknown",
			text:   "the live Cluster has the sync option Replace=true",
		},
		"a hook": {
			files: repokit.Layout(Annotated(Cluster, "argocd.argoproj.io/hook: Sync"), SafeApplication),
			want:  "delete delete delete",
			text:  "makes it a hook",
		},
		"an edit that argocd-cm hides": {
			files: resized.With(
				"cm.yaml", ArgoConfig("resource.customizations.ignoreDifferences.cluster.x-k8s.io_Cluster: 'jsonPointers: [/spec/topology]'"),
			),
			want: "roll roll roll",
			text: "/spec/topology in argocd-cm hides the edit",
		},
		"a label, on any version":          {gone, nil, "", "delete delete delete", "Git no longer holds it"},
		"a label, where annotations track": {gone, nil, "3.4", "", "0 Clusters"},
		"a label, where argocd-cm says so": {
			files:   gone.With("cm.yaml", ArgoConfig("application.resourceTrackingMethod: label")),
			version: "3.4",
			want:    "delete delete delete",
			text:    "Git no longer holds it",
		},
	}, func(t *testing.T, test example) {
		result := judge.Syncs(nil, nil, repokit.Sync(t, repokit.Collect(t, test.files, test.version), repokit.State(t, false, test.change)))
		Equal(t, effects(result), test.want)
		Contains(t, result.Text(report.Style{}), test.text)
	})
}

func TestWhatClusterAPIWouldDo(t *testing.T) {
	type example struct {
		cluster    string
		change     func(*Supervisor)
		want, text string
	}
	resized := Replace(t, Cluster, "large", "small")
	patch := func(enabledIf, selector, path string) func(*Supervisor) {
		return func(s *Supervisor) {
			s.Set(
				"ClusterClass",
				"builtin-generic-v3.1.0",
				"spec patches",
				`[{name: p, enabledIf: '{{ `+enabledIf+` }}', definitions: [{selector: `+selector+`, jsonPatches: [{op: add, path: `+path+
					`, valueFrom: {variable: vmClass}}]}]}]`,
			)
		}
	}
	trusting := Replace(t, Cluster, "builtin-generic-v3.1.0", "mine") +
		Variable("osConfiguration", "{trust: {additionalTrustedCAs: [{caCert: {content: x}}]}}")
	onStockPatch := func(version string) func(*Supervisor) {
		return func(s *Supervisor) {
			s.Live("spec topology class", "mine").Add(OwnClass).Set("ClusterClass", "mine", "spec patches",
				"[{name: default, external: {generateExtension: generate-patches.runtime-extension, settings: {version: "+version+"}}}]")
		}
	}
	const pools = "{kind: T, matchResources: {machineDeploymentClass: {names: [node-pool]}}}"
	Table(t, map[string]example{
		"the IP family": {resized, patch(`eq .builtin.cluster.network.ipFamily "IPv4"`, pools, "/a"), "none roll roll", "vmClass"},
		"the class's metadata": {
			cluster: resized,
			change:  patch(`not (empty .builtin.machineDeployment.metadata.annotations)`, pools, "/a"),
			want:    "none roll roll",
			text:    "vmClass",
		},
		"a builtin that we lack": {
			cluster: resized,
			change:  patch(`empty .builtin.cluster.uid`, pools, "/a"),
			want:    "none unknown unknown",
			text:    "reads builtin.cluster.uid",
		},
		"a field in place": {
			cluster: resized,
			change: patch(
				"true",
				"{kind: KubeadmControlPlaneTemplate, matchResources: {controlPlane: true}}",
				"/spec/template/spec/rolloutStrategy/x",
			),
			want: "none none none",
			text: "Unchanged: 1 Cluster",
		},
		"a custom class on the stock patch": {
			cluster: Replace(t, resized, "builtin-generic-v3.1.0", "mine"),
			change:  onStockPatch("v3.5.0"),
			want:    "roll roll roll",
			text:    "vmClass",
		},
		"trust before v3.6.0": {trusting, onStockPatch("v3.5.0"), "roll roll roll", "trust"},
		"and from then on":    {trusting, onStockPatch("v3.6.0"), "in-place in-place in-place", "in place on Linux"},
		"a list's new item": {Replace(t, Cluster, "[10.96.0.0/16]", "[10.96.0.0/16, 10.97.0.0/16]"), func(*Supervisor) {},
			"unknown unknown unknown", `cidrBlocks gains "10.97.0.0/16"`},
		"a passing pause": {resized, func(s *Supervisor) { s.Live("spec paused", "true") }, "roll roll roll", "vmClass"},
		"a stalled topology": {Replace(t, Cluster, "replicas: 4", "replicas: 5"), func(s *Supervisor) {
			s.Live("status conditions", "[{type: TopologyReconciled, status: 'False', reason: ReconcileFailed}]")
		}, "unknown unknown unknown", "has stalled"},
		"a key leaves a class": {Replace(t, Cluster, "builtin-generic-v3.1.0", "mine") + "---\n" + OwnClass, func(s *Supervisor) {
			s.Live("spec topology class", "mine").Add(Replace(t, OwnClass, "- class: node-pool\n", "- class: node-pool\n      failureDomain: a\n"))
		}, "unknown unknown unknown", "its class mine changes too"},
	}, func(t *testing.T, test example) {
		result := judge.Syncs(
			nil,
			nil,
			repokit.Sync(t, repokit.Collect(t, repokit.Layout(test.cluster, SafeApplication), ""), repokit.State(t, false, test.change)),
		)
		Equal(t, effects(result), test.want)
		Contains(t, result.Text(report.Style{}), test.text)
	})
}
