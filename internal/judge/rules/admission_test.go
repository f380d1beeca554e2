package rules_test

import (
	"cmp"
	"strings"
	"testing"

	"github.com/vks-cmp/vks-cmp/internal/base/report"
	"github.com/vks-cmp/vks-cmp/internal/commands/check"
	. "github.com/vks-cmp/vks-cmp/internal/testkit"
	"github.com/vks-cmp/vks-cmp/internal/testkit/repokit"
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
	"github.com/vks-cmp/vks-cmp/internal/vks/snapshot"
)

const inventory = `
apiVersion: vmoperator.vmware.com/v1alpha2
kind: VirtualMachineClass
metadata: {name: guaranteed-small, namespace: prod}
---
apiVersion: v1
kind: ResourceQuota
metadata: {name: storage, namespace: prod}
spec: {hard: {gold.storageclass.storage.k8s.io/requests.storage: 1Ti}}
---
apiVersion: topology.tanzu.vmware.com/v1alpha1
kind: Zone
metadata: {name: zone-a, namespace: prod}
`

func TestAdmission(t *testing.T) {
	edit := func(pairs ...string) string { return Replace(t, Cluster, pairs...) }
	fresh := func(pairs ...string) string { return edit(append(pairs, "payments", "fresh", "v3.1.0", "v3.4.0")...) }
	inPool := func(lines string) string {
		return edit("        replicas: 4\n", "        replicas: 4\n        "+lines+"\n")
	}
	withPods := func(ranges string) string {
		return fresh("    services:", "    pods: {cidrBlocks: ["+ranges+"]}\n    services:")
	}
	live := func(path, value string) func(*Supervisor) { return func(s *Supervisor) { s.Live(path, value) } }
	stocked := func(s *Supervisor) { s.Add(inventory) }
	servingV1Beta2 := func(s *Supervisor) {
		s.Add("apiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\nmetadata: {name: clusters.cluster.x-k8s.io}\n" +
			"spec: {versions: [{name: v1beta1}, {name: v1beta2}]}\n")
	}
	defines := func(name, schema string) func(*Supervisor) {
		return func(s *Supervisor) {
			for _, class := range []string{"builtin-generic-v3.1.0", "builtin-generic-v3.4.0"} {
				s.Set("ClusterClass", class, "spec variables ["+name+"]", "")
				s.Set("ClusterClass", class, "status variables ["+name+"] definitions", "[{from: default, schema: {openAPIV3Schema: "+schema+"}}]")
			}
		}
	}
	const open = "{type: object, x-kubernetes-preserve-unknown-fields: true}"
	growing := defines("size", "{type: integer, x-kubernetes-validations: [{rule: self >= oldSelf, message: only grows}]}")
	aliased := defines("site", "{type: object, properties: {alias: {type: string}, host: {type: string, default: "+cluster.Marker+"}}, "+
		"x-kubernetes-validations: [{rule: self.alias != self.host}]}")
	trusting := Cluster + Variable("trust", "{additionalTrustedCAs: [{name: corp}]}") +
		"---\napiVersion: v1\nkind: Secret\nmetadata: {name: payments-user-trusted-ca-secret, namespace: prod}\n"
	type example struct {
		cluster    string
		change     func(*Supervisor)
		want, text string
	}
	Table(t, map[string]example{
		"a misspelled field": {cluster: inPool("failureDomian: a"), want: "error:field-invalid", text: "did you mean failureDomain?"},
		"a wrong indent": {
			cluster: edit("    workers:", "    replicas: 1\n    workers:"),
			want:    "error:field-invalid",
			text:    "a field of spec.topology.controlPlane",
		},
		"a wrong type":         {cluster: inPool("nodeDrainTimeout: 10"), want: "error:field-invalid", text: "must be of type string"},
		"no duration":          {cluster: inPool("nodeDrainTimeout: 1d"), want: "error:field-invalid", text: "no valid duration"},
		"an empty key":         {cluster: inPool("nodeDrainTimeout:")},
		"a slipped topology":   {cluster: edit("  topology:", "  topolgy:"), want: "error:topology-missing", text: "spec.topolgy"},
		"no such API version":  {cluster: edit("v1beta1", "v1beta3"), want: "error:topology-missing", text: "v1beta3"},
		"a name with capitals": {cluster: Replace(t, fresh(), "fresh", "Fresh"), want: "error:name-invalid"},
		"a label's value":      {cluster: inPool("metadata: {labels: {version: v1+x}}"), want: "error:name-invalid"},
		"no concurrency":       {cluster: Annotated(Cluster, cluster.AnnotationConcurrency+": '0'"), want: "error:rollout-invalid"},
		"an empty concurrency": {cluster: Annotated(Cluster, cluster.AnnotationConcurrency+": null"), want: "error:rollout-invalid"},
		"no range":             {cluster: withPods("10.0.0.0"), want: "error:range-invalid"},
		"a copied reference": {
			cluster: fresh("  topology:", "  infrastructureRef: {name: other, namespace: test}\n  topology:"),
			want:    "error:reference-invalid warning:copied-reference",
		},
		"no such worker class": {
			cluster: fresh("class: node-pool\n        replicas: 4", "class: pool\n        replicas: 4"),
			want:    "error:worker-class-undefined",
			text:    "one of: node-pool",
		},
		"a short startup":           {cluster: inPool("machineHealthCheck: {nodeStartupTimeout: 10s}"), want: "error:health-check-invalid"},
		"a negative startup":        {cluster: inPool("machineHealthCheck: {nodeStartupTimeout: -5m}"), want: "error:health-check-invalid"},
		"under a second":            {cluster: inPool("machineHealthCheck: {nodeStartupTimeout: 500ms}"), want: "error:health-check-invalid"},
		"which v1beta2 stores as 0": {cluster: inPool("machineHealthCheck: {nodeStartupTimeout: 500ms}"), change: servingV1Beta2},
		"nothing to enable":         {cluster: inPool("machineHealthCheck: {enable: true}"), want: "error:health-check-invalid"},
		"no way to roll": {
			cluster: inPool("strategy: {rollingUpdate: {maxSurge: 0, maxUnavailable: 0}}"),
			want:    "error:rollout-invalid",
		},
		"a reserved taint": {
			cluster: inPool("taints: [{key: node.kubernetes.io/x, effect: NoSchedule, propagation: Always}]"),
			want:    "error:taint-invalid unknown:not-checked",
		},
		"a lifted check": {
			cluster: Annotated(edit(Version, "v1.30"), cluster.AnnotationUnsafeVersion+": ''"),
			want:    "warning:version-downgrade",
			text:    "lifts that check",
		},
		"still provisioning": {cluster: edit(Version, Release32), want: "error:upgrade-in-progress", text: "still provisioning",
			change: func(s *Supervisor) { s.Set("KubeadmControlPlane", "payments", "status", "") }},
		"a version that the class does not list": {want: "error:class-window", change: func(s *Supervisor) {
			s.Set("ClusterClass", "builtin-generic-v3.1.0", "spec kubernetesVersions", "[v1.30.8+vmware.1-fips]")
		}},
		"no ceiling": {cluster: fresh(Version, Release33), change: func(s *Supervisor) {
			s.Set("ClusterClass", "builtin-generic-v3.4.0", "metadata labels kubernetes.vmware.com/max-version-supported", "")
		}},
		"a worker class leaves while in use": {
			cluster: Replace(t, OwnClass, "class: node-pool", "class: other"),
			want:    "error:worker-class-undefined",
			change: func(s *Supervisor) {
				s.Add(OwnClass).Live("spec topology class", "mine").Live("metadata labels app.kubernetes.io/instance", "")
			},
		},
		"a rule on the old value": {cluster: Cluster + Variable("size", "2"), want: "error:variable-invalid", text: "only grows",
			change: func(s *Supervisor) { growing(s.Live("spec topology variables [size] value", "4")) }},
		"which a new one passes": {cluster: Cluster + Variable("size", "2"), change: growing},
		"a rule on a hidden default": {
			cluster: Cluster + Variable("site", "{alias: a}"),
			change:  aliased,
			want:    "unknown:not-checked",
			text:    "a value that the snapshot hides",
		},
		"which the server has admitted": {
			cluster: Cluster + Variable("site", "{alias: a}"),
			change:  func(s *Supervisor) { aliased(s.Live("spec topology variables [site] value", "{alias: a}")) },
		},
		"a variable past int32": {
			cluster: Cluster + Variable("size", "2147483648"),
			change:  defines("size", "{type: integer, format: int32}"),
			want:    "warning:variable-invalid",
		},
		"a field past int32": {cluster: inPool("minReadySeconds: 2147483648"), want: "error:field-invalid", text: "and 2147483647"},
		"a number or a text": {cluster: Cluster + Variable("size", "2Gi"), change: defines("size", "{x-kubernetes-int-or-string: true}")},
		"a legacy variable": {
			cluster: fresh() + Variable("ntp", "a"),
			want:    "error:variable-undefined",
			text:    "it is now osConfiguration.ntp.servers",
		},

		"no service range":      {cluster: fresh("services:", "pods:"), want: "error:service-range-missing"},
		"another port":          {cluster: edit("    services:", "    apiServerPort: 443\n    services:"), want: "error:network-immutable"},
		"an even control plane": {cluster: edit("replicas: 3", "replicas: 2"), want: "error:control-plane-size"},
		"failed system checks": {cluster: edit(Version, Release32), want: "error:system-checks-failed",
			change: live("status conditions", `[{type: SystemChecksSucceeded, status: "False", reason: PDB}]`)},
		"a VM class that is there": {cluster: edit("best-effort-large", "guaranteed-small"), change: stocked},
		"one that is not": {
			cluster: edit("best-effort-large", "guaranteed-smal"),
			change:  stocked,
			want:    "error:not-in-namespace",
			text:    "did you mean guaranteed-small?",
		},
		"one that does not change":  {cluster: Cluster, change: stocked},
		"no such storage class":     {cluster: edit("gold", "silver"), change: stocked, want: "error:not-in-namespace"},
		"no such zone":              {cluster: inPool("failureDomain: west"), change: stocked, want: "error:not-in-namespace"},
		"a snapshot that lacks all": {cluster: edit("gold", "silver"), want: "unknown:not-checked", text: "storage class silver"},

		"too few blocks":     {cluster: withPods("192.168.0.0/21"), want: "warning:pod-range-exhausted", text: "8 blocks"},
		"enough blocks":      {cluster: withPods("192.168.0.0/20")},
		"overlapping ranges": {cluster: withPods("10.0.0.0/8"), want: "warning:ranges-conflict"},
		"a pool's name":      {cluster: fresh("general", "Gen_eral"), want: "warning:pool-name"},
		"one bound": {
			cluster: fresh("replicas: 4", "metadata: {annotations: {cluster.x-k8s.io/cluster-api-autoscaler-node-group-max-size: '5'}}"),
			want:    "warning:autoscaler-bounds",
		},
		"a negative timeout": {
			cluster: inPool("nodeDrainTimeout: -5m"),
			want:    "warning:duration-negative",
			text:    "nodeDrainTimeout",
		},
		"the same where v1beta2 is served": {cluster: inPool("nodeDrainTimeout: -5m"), change: servingV1Beta2, want: "error:duration-negative"},
		"dropped replicas":                 {cluster: edit("        replicas: 4\n", ""), want: "warning:replicas-dropped"},
		"another CNI": {
			cluster: Cluster + Variable("bootstrapAddons", "{cniRef: {name: cilium}}"),
			change:  defines("bootstrapAddons", open),
			want:    "warning:breaks-nodes warning:cni-changed",
		},
		"a CA without a key": {
			cluster: trusting + "stringData: {other: x}\n",
			change:  defines("trust", open),
			want:    "warning:trusted-ca",
			text:    "no such key",
		},
		"a CA encoded once": {
			cluster: trusting + "stringData: {corp: -----BEGIN CERTIFICATE}\n",
			change:  defines("trust", open),
			want:    "warning:trusted-ca",
			text:    "encoded once",
		},
		"a CA encoded twice": {cluster: trusting + "stringData: {corp: LS0tLS1CRUdJTg==}\n", change: defines("trust", open)},
		"two etcd volumes": {
			cluster: fresh() + Variable("kubernetes", "{etcdConfiguration: {maximumDBSizeGiB: 4}}") +
				Variable("volumes", "[{name: etcd, mountPath: /var/lib/etcd/}]"),
			want: "warning:etcd-volume",
			change: func(s *Supervisor) {
				defines("kubernetes", open)(s)
				defines("volumes", "{type: array, items: {type: object, properties: {name: {type: string}, mountPath: {type: string}}}}")(s)
			},
		},
		"a shell variable": {cluster: Cluster + Variable("ntp", "'${NTP:-x}'"), want: "warning:unexpanded-variable", text: "${NTP}"},
		"being deleted":    {change: live("metadata deletionTimestamp", "'2026-01-01T00:00:00Z'"), want: "warning:being-deleted"},
		"the control plane's OS alone": {
			cluster: edit(
				"      replicas: 3\n", "      replicas: 3\n      metadata: {annotations: {"+cluster.AnnotationOSSelector+": '"+Ubuntu+"'}}\n",
			),
			want: "warning:shared-image",
			text: `pool "general"`,
		},
		"a controller's annotation": {
			cluster: Annotated(Cluster, "tkg.tanzu.vmware.com/tkg-ip-family: ''"),
			want:    "warning:supervisor-variable-in-git",
		},
	}, func(t *testing.T, test example) {
		tree := repokit.Collect(t, Files{"cluster.yaml": cmp.Or(test.cluster, Cluster)}, "")
		result := check.Run(tree.Gaps.Findings(), repokit.Sync(t, tree, repokit.State(t, false, test.change)))
		Equal(t, repokit.Rules(result.Findings), test.want)
		Contains(t, result.Text(report.Style{}), test.text)
	})
}

func TestTyposNeedNoSnapshot(t *testing.T) {
	t.Parallel()
	tree := repokit.Collect(t, Files{"cluster.yaml": Replace(t, Cluster, "replicas: 4", "replica: 4")}, "")
	Contains(t, check.Run(nil, repokit.Sync(t, tree, nil)).Text(report.Style{}), "cluster.yaml:19: error", "did you mean replicas?")
}

// The file is as the first release wrote it, and never changes.
func TestTheFirstSnapshotFormatOpens(t *testing.T) {
	t.Parallel()
	state, err := snapshot.Load("testdata/format-1.snapshot")
	Must(t, err)
	Equal(t, len(state.Clusters()), 3)
	for text, want := range map[string]string{Cluster: "", Replace(t, Cluster, "gold", "silver"): "unknown:not-checked"} {
		tree := repokit.Collect(t, Files{"cluster.yaml": text}, "")
		Equal(t, repokit.Rules(check.Run(nil, repokit.Sync(t, tree, state)).Findings), want)
	}
}

func TestADefaultOfAnOwnClassIsCheckedWithTheDefaultsInsideIt(t *testing.T) {
	const pair = "{name: pair, schema: {openAPIV3Schema: {type: object, default: {}, " +
		"properties: {a: {type: integer}, b: {type: integer, default: 1}}, x-kubernetes-validations: [{rule: has(self.a) == has(self.b)}]}}}"
	const incomplete = "{name: pair, schema: {openAPIV3Schema: {type: object, default: {}, required: [a], properties: {a: {type: integer}}}}}"
	onOwnClass := Replace(t, Cluster, "builtin-generic-v3.1.0", "mine")
	type example struct{ definition, variable, want string }
	Table(t, map[string]example{
		"left to the class":      {pair, "", " breaks a rule"},
		"without a required key": {incomplete, "", ".a is required"},
		"declared":               {pair, Variable("pair", "{a: 1}"), ""},
	}, func(t *testing.T, test example) {
		class := Replace(t, OwnClass, "variables: [", "variables: ["+test.definition+", ")
		tree := repokit.Collect(t, Files{"cluster.yaml": onOwnClass + test.variable}, "")
		state := repokit.State(t, false, func(s *Supervisor) { s.Add(class).Live("spec topology class", "mine") })
		text := check.Run(tree.Gaps.Findings(), repokit.Sync(t, tree, state)).Text(report.Style{})
		Equal(t, strings.Contains(text, "the default of class mine for the variable pair"+test.want), test.want != "")
	})
}
