//go:build renderers

package full

import (
	"strings"
	"testing"

	. "github.com/vks-cmp/vks-cmp/internal/testkit"
)

func TestFixFindsWhereThePinsTextStands(t *testing.T) {
	t.Parallel()
	const selectorPointer = "/spec/topology/workers/machineDeployments/1/metadata/annotations/run.tanzu.vmware.com~1resolve-os-image"
	inline := "resources: [../base]\npatches:\n- target: {kind: Cluster}\n  patch: |-\n    - op: replace\n" +
		"      path: " + selectorPointer + "\n      value: " + Pin + "\n"
	template := Replace(t, chart(t)["clusters/templates/cluster.yaml"], "{{ .Values.image }}", Pin)
	for name, test := range map[string]struct {
		files        Files
		path, holder string
	}{
		"a base":          {with(overlay, Files{"base/cluster.yaml": Replace(t, Cluster, Ubuntu, Pin)}), "clusters", "base/cluster.yaml"},
		"an inline patch": {with(overlay, Files{"clusters/kustomization.yaml": inline}), "clusters", "clusters/kustomization.yaml"},
		"default values": {
			files:  with(chart(t), Files{"clusters/values.yaml": "{size: s, storage: g, image: " + Pin + "}\n"}),
			path:   "clusters",
			holder: "clusters/values.yaml",
		},
		"a template": {with(chart(t), Files{"clusters/templates/cluster.yaml": template}), "clusters", "clusters/templates/cluster.yaml"},
		"an Application's values": {
			files: with(chart(t), Files{
				"values/prod.yaml": "image: " + Pin + "\n",
				"app.yaml":         Application + "    helm: {valueFiles: [../values/prod.yaml]}\n",
			}),
			path:   ".",
			holder: "values/prod.yaml",
		},
	} {
		t.Run(name, func(t *testing.T) {
			Repo(t, test.files)
			Equal(t, strings.Count(vks(t, 0, "fix --write --os "+Ubuntu, test.path).stderr, "wrote "+test.holder), 1)
			Contains(t, Read(t, test.holder), Ubuntu)
			Lacks(t, Read(t, test.holder), Pin)
			Contains(t, vks(t, 0, "generate clusters").stdout, "ServerSideApply=true")
			Equal(t, vks(t, 0, "fix --check --os "+Ubuntu, test.path).stdout, "")
		})
	}
}

func TestFixLeavesAKeptPinOfTheSameText(t *testing.T) {
	t.Parallel()
	kept := "      - name: kept\n        class: node-pool\n" +
		"        metadata: {annotations: {vks-cmp/keep-os-image: 'true', run.tanzu.vmware.com/resolve-os-image: " + Pin + "}}\n    variables:"
	Repo(t, with(overlay, Files{"base/cluster.yaml": Replace(t, Cluster, Ubuntu, Pin, "    variables:", kept)}))
	vks(t, 0, "fix clusters --write --os "+Ubuntu)
	Contains(t, Read(t, "base/cluster.yaml"), Ubuntu, Pin+"}}")
}

func TestFixRefusesWhatItCannotVerify(t *testing.T) {
	t.Parallel()
	shortVersion := "resources: [../base]\nnamePrefix: old-\npatches:\n- target: {kind: Cluster}\n" +
		"  patch: '[{\"op\": \"replace\", \"path\": \"/spec/topology/version\", \"value\": \"v1.31\"}]'\n"
	for name, test := range map[string]struct {
		files      Files
		path, want string
	}{
		"a pin that a template assembles": {
			files: with(chart(t), Files{
				"clusters/values.yaml":            "id: vmi-31b0\n",
				"clusters/templates/cluster.yaml": Replace(t, Cluster, Ubuntu, "name={{ .Values.id }}"),
			}),
			path: "clusters",
			want: Ubuntu,
		},
		"a base that another overlay needs pinned": {
			files: with(overlay, Files{"base/cluster.yaml": Replace(t, Cluster, Ubuntu, Pin), "old/kustomization.yaml": shortVersion}),
			path:  "base/cluster.yaml",
			want:  "(old) reads it too",
		},
		"a pin shared through an alias": {
			files: Files{"c.yaml": Annotated(Replace(t, Cluster, Ubuntu, "*pin"), "note: &pin "+Pin)},
			path:  "c.yaml",
			want:  "by hand",
		},
	} {
		t.Run(name, func(t *testing.T) {
			Repo(t, test.files)
			refused(t, "fix --write --os "+Ubuntu+" "+test.path, test.want)
			Equal(t, Tree(t), test.files)
		})
	}
}
