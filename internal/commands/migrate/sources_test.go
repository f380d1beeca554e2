//go:build renderers

package migrate_test

import (
	"testing"

	"github.com/vks-cmp/vks-cmp/internal/commands/migrate"
	. "github.com/vks-cmp/vks-cmp/internal/testkit"
)

func TestATemplatesValueIsNeverCutOff(t *testing.T) {
	t.Parallel()
	changed, told := run(t, Files{
		"chart/Chart.yaml":             "{apiVersion: v2, name: c, version: 1.0.0}\n",
		"chart/values.yaml":            "time: time.example.com\n",
		"chart/templates/cluster.yaml": Cluster + "    - name: ntp\n      value: {{ .Values.time }}\n",
	}, migrate.Goal{Class: current}, nil)
	Equal(t, changed, Files{})
	Contains(t, told, "chart: ", "variables[ntp] must go")
}

func TestABaseAndItsPatchChangeTheirAPIVersionTogether(t *testing.T) {
	t.Parallel()
	changed, told := run(t, Files{
		"base/cluster.yaml": Replace(t, Cluster, "replicas: 3", "replicas: 1"), "base/kustomization.yaml": "resources: [cluster.yaml]\n",
		"prod/kustomization.yaml": "resources: [../base]\npatches: [{path: size.yaml}]\n",
		"prod/size.yaml": "apiVersion: cluster.x-k8s.io/v1beta1\nkind: Cluster\nmetadata: {name: payments, namespace: prod}\n" +
			"spec: {topology: {controlPlane: {replicas: 3}}}\n",
	}, migrate.Goal{ToV1Beta2: true}, nil)
	Contains(t, told, "no node is replaced")
	Contains(t, changed["base/cluster.yaml"], "/v1beta2", "classRef")
	Contains(t, changed["prod/size.yaml"], "/v1beta2")
}
