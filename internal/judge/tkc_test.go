package judge_test

import (
	"testing"

	. "github.com/vks-cmp/vks-cmp/internal/testkit"
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
)

const tkc = TKC + `spec:
  topology:
    controlPlane:
      replicas: 3
      vmClass: best-effort-large
      storageClass: gold
      tkr: {reference: {name: v1.31.4---vmware.1-fips-vkr.3}}
    nodePools:
    - {name: general, replicas: 4, vmClass: best-effort-large, storageClass: gold}
    - {name: batch, replicas: 2, vmClass: best-effort-large, storageClass: gold}
`

func unretired(s *Supervisor) {
	s.Add(tkc + "  settings: {network: {cni: {name: antrea}, serviceDomain: cluster.local}}\n")
	s.Add("{apiVersion: vmoperator.vmware.com/v1alpha2, kind: VirtualMachineClass, metadata: {name: small, namespace: prod}}")
}

func TestEditsOfATKC(t *testing.T) {
	type example struct{ old, edited, want string }
	const release = "v1.31.4---vmware.1-fips-vkr.3"
	Table(t, map[string]example{
		"a pool grows":       {"replicas: 4", "replicas: 5", ""},
		"a pool shrinks":     {"replicas: 4", "replicas: 3", "shrink payments"},
		"a pool is renamed":  {"name: batch", "name: jobs", "delete payments"},
		"a VM class":         {"replicas: 2, vmClass: best-effort-large", "replicas: 2, vmClass: small", "roll payments"},
		"one that is absent": {"2, vmClass: best-effort-large", "2, vmClass: smal", "roll payments, not-in-namespace payments"},
		"a node label":       {"replicas: 2,", "replicas: 2, labels: {team: a},", "roll payments"},
		"a drain timeout":    {"replicas: 2,", "replicas: 2, nodeDrainTimeout: 5m,", ""},
		"an even quorum":     {"replicas: 3", "replicas: 4", "control-plane-size payments"},
		"the next release":   {release, "v1.32.3---vmware.1-fips-vkr.2", "roll payments"},
		"a skipped one":      {release, "v1.33.1---vmware.1-fips-vkr.2", "roll payments, version-skips-minor payments"},
		"a misspelled one":   {release, "v1.32.9---vmware.1", "roll payments, release-not-found payments"},
		"another OS":         {"prod", "prod, annotations: {run.tanzu.vmware.com/resolve-os-image: os-name=ubuntu}", "roll payments"},
		"the CNI":            {"spec:\n", "spec:\n  settings: {network: {cni: {name: calico}}}\n", "unknown payments"},
		"an unknown field":   {"replicas: 2,", "replicas: 2, paused: true,", "unknown payments"},
		"the API version":    {"v1alpha3", "v1alpha2", ""},
		"an older one":       {"v1alpha3", "v1alpha1", "unknown payments, unreadable payments"},
		"a field of that":    {"replicas: 4", "count: 4", "unknown payments, unreadable payments"},
		"a repeated release": {"spec:\n", "spec:\n  distribution: {fullVersion: v1.31.4+vmware.1-fips-vkr.3}\n", ""},
		"Force=true": {
			"prod", "prod, annotations: {argocd.argoproj.io/sync-options: Force=true}", "delete payments, destructive-sync-option payments",
		},
		"a label":          {"namespace: prod", "namespace: prod, labels: {team: a}", ""},
		"the label retire": {"prod", "prod, labels: {kubernetes.vmware.com/retire-tkc: ''}", "tkc-retired-in-git payments"},
	}, func(t *testing.T, test example) {
		head := Files{clusterFile: Replace(t, tkc, test.old, test.edited)}
		checkVerdict(t, verdict{base: Files{clusterFile: tkc}, head: head, live: unretired, hasAllRules: true, want: test.want})
	})
}

func TestTheWayOfATKC(t *testing.T) {
	before, swapped := Files{clusterFile: tkc}, Files{clusterFile: Cluster}
	resized := Replace(t, tkc, "replicas: 2, vmClass: best-effort-large", "replicas: 2, vmClass: small")
	const proxy = "  settings: {network: {proxy: {httpProxy: 'http://proxy.example.com'}}}\n"
	withProxyOf := func(manager string) func(*Supervisor) {
		return func(s *Supervisor) {
			s.Add(tkc + proxy)
			if manager != "" {
				const fields = "{'f:spec': {'f:settings': {'f:network': {'f:proxy': {'f:httpProxy': {}}}}}}"
				s.Set(cluster.KindTKC, "payments", "metadata managedFields", "[{manager: "+manager+", operation: Apply, fieldsV1: "+fields+"}]")
			}
		}
	}
	manual, released := before.With("app.yaml", SafeApplication), Files{"app.yaml": automated(t, "{}")}
	labelled := Replace(t, tkc, "prod", "prod, labels: {kubernetes.vmware.com/retire-tkc: ''}")
	Table(t, map[string]verdict{
		"auto-sync removes a proxy that Git had": {base: manual, head: released, live: withProxyOf("argocd-controller"), want: "roll payments"},
		"but not the Supervisor's":               {base: manual, head: released, live: withProxyOf("manager")},
		"and one of unknown origin may go":       {base: manual, head: released, live: withProxyOf(""), want: "unknown payments"},
		"auto-sync meets the label retire": {
			base: Files{clusterFile: labelled, "app.yaml": SafeApplication}, head: Files{"app.yaml": automated(t, "{selfHeal: true}")},
			live: unretired, hasAllRules: true, want: "tkc-retired-in-git payments",
		},
		"it is pruned beside a draft": {
			base: Files{clusterFile: tkc, "drafts/payments.yaml": Cluster, "app.yaml": automated(t, "{prune: true, allowEmpty: true}")},
			head: Files{clusterFile: "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}"}, hasNoSnapshot: true, want: "delete payments",
		},
		"or as a draft comes": {
			base: Files{clusterFile: tkc, "app.yaml": automated(t, "{prune: true, allowEmpty: true}")}, hasNoSnapshot: true,
			head: Files{clusterFile: "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}", "drafts/payments.yaml": Cluster},
			want: "unknown payments",
		},
		"it comes into Git as it runs": {base: Files{clusterFile: ""}, head: before, live: unretired},
		"or with another class":        {base: Files{clusterFile: ""}, head: Files{clusterFile: resized}, live: unretired, want: "roll payments"},
		"or over a retired one":        {base: Files{clusterFile: ""}, head: before, want: "unknown payments"},
		"auto-sync releases an edit": {
			base: Files{clusterFile: resized, "app.yaml": SafeApplication}, head: Files{"app.yaml": automated(t, "{}")},
			live: unretired, want: "roll payments",
		},
		"the swap of a retired one": {base: before, head: swapped},
		"with an edit":              {base: before, head: Files{clusterFile: Replace(t, Cluster, Version, Release32)}, want: "roll payments"},
		"too early":                 {base: before, head: swapped, live: unretired, want: "unknown payments"},
		"without a snapshot":        {base: before, head: swapped, hasNoSnapshot: true, want: "unknown payments"},
	}, checkVerdict)
}

func TestABootstrapServesOnlyItsOwnCluster(t *testing.T) {
	bootstrap := func(name, cni string) Files {
		const head = "{apiVersion: run.tanzu.vmware.com/v1alpha3, kind: ClusterBootstrap, metadata: {namespace: prod, name: "
		return Files{"clusters/bootstrap.yaml": head + name + "}, spec: {cni: " + cni + "}}"}
	}
	const calico = "{refName: 'calico*'}"
	Table(t, map[string]verdict{
		"that of another":    {head: bootstrap("other", calico)},
		"its own":            {head: bootstrap("payments", calico), want: "unknown payments"},
		"one that is unseen": {head: bootstrap("other", calico), hasNoSnapshot: true, want: "unknown other"},
		"a malformed one":    {head: bootstrap("other", "calico"), want: "addon-invalid other"},
	}, checkVerdict)
}
