// Package examples holds repositories and installs to copy from, and the tests that keep them true.
package examples

import (
	"slices"
	"testing"

	"github.com/argoproj/argo-cd/v2/pkg/apis/application/v1alpha1"
	"github.com/argoproj/argo-cd/v2/util/lua"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	. "github.com/vks-cmp/vks-cmp/internal/testkit"
)

func TestEveryInstallHasTheSameRestrictedSidecar(t *testing.T) {
	var sidecars []corev1.Container
	for file, path := range map[string]string{
		"component/sidecar.yaml": "spec template spec containers",
		"helm-values.yaml":       "repoServer extraContainers",
		"operator.yaml":          "spec repo sidecarContainers",
	} {
		o, containers := manifest.New(Value(t, Read(t, "install/"+file)), file), Path(path)
		var sidecar corev1.Container
		Must(t, yaml.UnmarshalStrict([]byte(manifest.Compact(o.Get(containers.Named("vks-cmp")))), &sidecar))
		sidecars = append(sidecars, sidecar)
		Equal(t, sidecar, sidecars[0])
		Equal(t, o.Has(slices.Clone(containers[:len(containers)-1]).Field("volumes").Named("vks-cmp-tmp")), true)
	}
	security := sidecars[0].SecurityContext
	Equal(t, []any{*security.RunAsUser, *security.ReadOnlyRootFilesystem, *security.AllowPrivilegeEscalation}, []any{int64(999), true, false})
}

func TestHealthInArgoCDsLuaVM(t *testing.T) {
	vm := lua.VM{ResourceOverrides: map[string]v1alpha1.ResourceOverride{}}
	const ready, available = "{type: Ready, status: 'True'}", "{type: Available, status: 'True'}"
	topology := func(reason string) string {
		return "{type: TopologyReconciled, status: 'False', reason: " + reason + ", message: because}"
	}
	for name, test := range map[string]struct{ fields, want, stock string }{
		"new":            {"", "Progressing: Waiting for the Cluster's conditions", ""},
		"paused":         {"spec: {paused: true}", "Suspended: The Cluster is paused", ""},
		"v1beta1, ready": {"status: {phase: Provisioned, conditions: [" + ready + "]}", "Healthy: The Cluster is available", ""},
		"v1beta1, stalled": {
			fields: "status: {phase: Provisioned, conditions: [" + ready + ", " + topology("TopologyReconcileFailed") + "]}",
			want:   "Degraded: TopologyReconciled: because",
			stock:  "Healthy",
		},
		"v1beta1, provisioning": {
			fields: "status: {phase: Provisioned, conditions: [{type: Ready, status: 'False', severity: Info, reason: WaitingForControlPlane}]}",
			want:   "Progressing: Ready: WaitingForControlPlane",
			stock:  "Degraded",
		},
		"v1beta1, failing": {
			fields: "status: {phase: Provisioning, conditions: [{type: Ready, status: 'False', severity: Error, message: no image}]}",
			want:   "Degraded: Ready: no image",
		},
		"v1beta1, newer conditions": {
			fields: "status: {phase: Provisioned, conditions: [" + ready +
				"], v1beta2: {conditions: [{type: Available, status: 'False', message: workers}]}}",
			want:  "Degraded: Available: workers",
			stock: "Healthy",
		},
		"v1beta2, available": {"status: {phase: Provisioned, conditions: [" + available + "]}", "Healthy: The Cluster is available", ""},
		"v1beta2, unavailable": {
			fields: "status: {phase: Provisioned, conditions: [{type: Available, status: 'False', message: etcd is down}]}",
			want:   "Degraded: Available: etcd is down",
			stock:  "Healthy",
		},
		"v1beta2, starting": {
			fields: "status: {phase: Provisioned, conditions: [{type: Available, status: 'False', message: wait}, " +
				"{type: ControlPlaneInitialized, status: 'False'}]}",
			want: "Progressing: Available: wait",
		},
		"v1beta2, upgrading": {
			fields: "status: {phase: Provisioned, conditions: [" + available + ", " + topology("ClusterUpgrading") + "]}",
			want:   "Progressing: TopologyReconciled: because",
		},
		"v1beta2, rolling": {
			fields: "status: {phase: Provisioned, conditions: [" + available + ", {type: RollingOut, status: 'True', message: 2 to go}]}",
			want:   "Progressing: RollingOut: 2 to go",
		},
		"v1beta2, stalled": {
			fields: "status: {phase: Provisioned, conditions: [" + available + ", " + topology("ReconcileFailed") + "]}",
			want:   "Degraded: TopologyReconciled: because",
			stock:  "Healthy",
		},
		"a broken class": {"status: {conditions: [" + topology("ClusterClassNotReconciled") + "]}", "Degraded: TopologyReconciled: because", ""},
		"an unseen change": {
			fields: "status: {phase: Provisioned, observedGeneration: 1, conditions: [" + available + "]}",
			want:   "Progressing: Cluster API has not seen the latest change yet",
		},
	} {
		t.Run(name, func(t *testing.T) {
			o := Objects(t, "apiVersion: cluster.x-k8s.io/v1beta1\nkind: Cluster\nmetadata: {generation: 2}\n"+test.fields)[0]
			o.Set(Path("spec topology class"), "any")
			health, err := vm.ExecuteHealthLua(&o.Unstructured, Read(t, "install/component/health.lua"))
			Must(t, err)
			Equal(t, string(health.Status)+": "+health.Message, test.want)
			if test.stock != "" {
				health, err = lua.ResourceHealthOverrides{}.GetResourceHealth(&o.Unstructured)
				Must(t, err)
				Equal(t, string(health.Status), test.stock)
			}
		})
	}
}
