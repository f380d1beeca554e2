package rules_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/vks-cmp/vks-cmp/internal/base/report"
	"github.com/vks-cmp/vks-cmp/internal/commands/check"
	. "github.com/vks-cmp/vks-cmp/internal/testkit"
	"github.com/vks-cmp/vks-cmp/internal/testkit/repokit"
)

func TestWhatIsAdmittedAndThenGoesWrong(t *testing.T) {
	addonObject := func(kind, name, spec string) string {
		return "---\n{apiVersion: addons.kubernetes.vmware.com/v1alpha1, kind: " + kind + ", metadata: {name: " + name +
			", namespace: prod}, spec: " + spec + "}\n"
	}
	installFor := func(name string) string {
		return addonObject(
			"AddonInstall",
			"ingress",
			"{addonRef: {name: contour}, clusters: [{selector: {matchLabels: {cluster.x-k8s.io/cluster-name: "+name+"}}}]}",
		)
	}
	quota := func(limit string) string {
		return "{apiVersion: cns.vmware.com/v1alpha2, kind: StoragePolicyQuota, metadata: {name: gold, namespace: prod}, " +
			"spec: {limit: " + limit + "}, status: {total: [{storageClassName: gold}]}}"
	}
	volumes := Variable("nodePoolVolumes", "[{name: data, mountPath: /data, storageClass: gold-latebinding, capacity: {storage: 100Gi}}]")
	type example struct{ more, live, want string }
	Table(t, map[string]example{
		"a reserved label": {Variable("node", "{labels: {node-role.kubernetes.io/worker: ''}}"), "", "error: the kubelet refuses"},
		"an allowed label": {Variable("node", "{labels: {node.kubernetes.io/pool: a}}"), "", ""},
		"a taint twice": {
			more: Variable("nodePoolTaints", "[{key: a, effect: NoSchedule}, {key: a, value: b, effect: NoSchedule}]"),
			want: "error: the taint a:NoSchedule",
		},
		"a percent sign":      {Variable("proxy", "{httpProxy: 'http://a:b%21@proxy'}"), "", "warning: before VKS 3.8"},
		"no kube-proxy":       {Variable("kubernetes", "{kubeProxyConfiguration: {enabled: false}}"), "", "need kube-proxy"},
		"disks that fit":      {volumes, quota("800Gi"), ""},
		"but not at the peak": {volumes, quota("700Gi"), "warning: at the peak of the rollout the namespace's Clusters may need 800 GiB"},
		"or not at all":       {volumes, quota("500Gi"), "error: the namespace's Clusters need at least 600 GiB"},
		"a bound add-on":      {installFor("payments") + addonObject("AddonConfig", "payments-contour", "{}"), "", ""},
		"a misspelled config": {
			more: installFor("payments") + addonObject("AddonConfig", "payments-contur", "{}"),
			want: "did you mean payments-contour?",
		},
		"a selector of none":  {installFor("paymnets"), "", "did you mean payments?"},
		"a malformed install": {addonObject("AddonInstall", "ingress", "{addonRef: {name: a}, clusters: all}"), "", "must be a list of entries"},
	}, func(t *testing.T, test example) {
		tree := repokit.Collect(t, Files{"c.yaml": Cluster + test.more}, "")
		state := repokit.State(t, false, func(s *Supervisor) { s.Add(test.live) })
		findings := slices.DeleteFunc(check.Run(nil, repokit.Sync(t, tree, state)).Findings, func(f report.Finding) bool {
			return f.Rule != report.BreaksNodes && f.Rule != report.QuotaExceeded && !strings.HasPrefix(string(f.Rule), "addon-")
		})
		Equal(t, len(findings) == 0, test.want == "")
		Contains(t, findings.Text(report.Style{}), test.want)
	})
}
