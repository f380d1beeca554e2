//go:build renderers

package sourceedit_test

import (
	"testing"

	. "github.com/vks-cmp/vks-cmp/internal/testkit"
)

func chartOf(template, values string) Files {
	return Files{"clusters/Chart.yaml": "apiVersion: v2\nname: vks\nversion: 1.0.0\n", "clusters/values.yaml": values, "clusters/templates/c.yaml": template}
}

func TestFindsWhereAValueIsWritten(t *testing.T) {
	chart := chartOf(Replace(t, Cluster, "payments", "{{ .Release.Name }}", Version, "{{ .Values.k8s.version }}"), "k8s: {version: "+Version+"}\n")
	overlay := Files{"base/kustomization.yaml": "resources: [c.yaml]\n", "base/c.yaml": Cluster, "clusters/kustomization.yaml": "resources: [../base]\n"}
	partial := "apiVersion: cluster.x-k8s.io/v1beta1\nkind: Cluster\nmetadata: {name: payments, namespace: prod}\nspec: {topology: {version: " + Version + "}}\n"
	set := func(generator string) string {
		return "apiVersion: argoproj.io/v1alpha1\nkind: ApplicationSet\nmetadata: {name: fleet}\nspec:\n  generators:\n  - " + generator +
			"\n  template:\n    metadata: {name: '{{name}}'}\n    spec: {source: {path: clusters, helm: {parameters: [{name: k8s.version, value: '{{version}}'}]}}}\n"
	}
	element := func(name string) string { return "{name: " + name + ", version: " + Version + "}" }
	Table(t, map[string]wantedEdit{
		"a base":                        {overlay, batch + "replicas", "3", "base/c.yaml", "replicas: 4\n      - name: batch\n        class: node-pool\n        replicas: 3"},
		"a patch before a base":         {overlay.With("clusters/p.yaml", partial, "clusters/kustomization.yaml", "resources: [../base]\npatches: [{path: p.yaml}]\n"), version, Release32, "clusters/p.yaml", Release32},
		"a shared base":                 {overlay.With("other/kustomization.yaml", "resources: [../base]\nnamePrefix: other-\n"), version, Release32, "", "other) reads it too"},
		"default values":                {chart.With("app.yaml", Application), version, Release32, "clusters/values.yaml", Release32},
		"inline values first":           {chart.With("app.yaml", Application+"    helm:\n      values: |\n        k8s: {version: "+Version+"}\n"), version, Release32, "app.yaml", Release32},
		"a parameter":                   {chart.With("app.yaml", Application+"    helm: {parameters: [{name: k8s.version, value: "+Version+"}]}\n"), version, Release32, "app.yaml", Release32},
		"a generator's element":         {chart.With("app.yaml", set("list: {elements: ["+element("other")+", "+element("payments")+"]}")), version, Release32, "app.yaml", element("other") + ", {name: payments, version: " + Release32},
		"a generator's file":            {chart.With("app.yaml", set("git: {files: [{path: sites/*.yaml}]}"), "sites/a.yaml", element("other"), "sites/b.yaml", element("payments")), version, Release32, "sites/b.yaml", Release32},
		"a new key, deep in a template": {chart.With("app.yaml", Application), batch + "metadata labels tier", "gold", "clusters/templates/c.yaml", "        metadata:\n          labels:\n            tier: gold\n"},
		"a new item in a template":      {chart.With("app.yaml", Application), "spec topology variables [ntp]", "{name: ntp, value: time}", "clusters/templates/c.yaml", "gold\n    - name: ntp\n      value: time\n"},
		"a key out of a template":       {chart.With("app.yaml", Application), batch + "replicas", "", "clusters/templates/c.yaml", "class: node-pool\n        metadata:"},
		"a new key in values":           {chartOf(Replace(t, Cluster, "\n      replicas: 3", " {{ toJson .Values.plane }}"), "plane: {replicas: 3}\n"), "spec topology controlPlane minReadySeconds", "5", "clusters/values.yaml", "{replicas: 3, minReadySeconds: 5}"},
		"an assembled value":            {chartOf(Replace(t, Cluster, "v1.31", "v1.{{ .Values.minor }}"), "minor: 31\n"), version, Release32, "", "no edit of a file's text renders"},
		"text stays text":               {chart.With("app.yaml", Application), batch + "failureDomain", "'{{ 1 }}'", "", "Set these fields by hand"},
	}, checkEdit)
}
