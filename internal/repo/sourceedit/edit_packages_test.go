//go:build renderers

package sourceedit_test

import (
	"testing"

	. "github.com/vks-cmp/vks-cmp/internal/testkit"
)

func chartOf(template, values string) Files {
	return Files{
		"clusters/Chart.yaml":       "apiVersion: v2\nname: vks\nversion: 1.0.0\n",
		"clusters/values.yaml":      values,
		"clusters/templates/c.yaml": template,
	}
}

func TestFindsWhereAValueIsWritten(t *testing.T) {
	chart := chartOf(
		Replace(t, Cluster, "payments", "{{ .Release.Name }}", Version, "{{ .Values.k8s.version }}"),
		"k8s: {version: "+Version+"}\n",
	)
	overlay := Files{
		"base/kustomization.yaml":     "resources: [c.yaml]\n",
		"base/c.yaml":                 Cluster,
		"clusters/kustomization.yaml": "resources: [../base]\n",
	}
	partial := "apiVersion: cluster.x-k8s.io/v1beta1\nkind: Cluster\nmetadata: {name: payments, namespace: prod}\n" +
		"spec: {topology: {version: " + Version + "}}\n"
	set := func(generator string) string {
		return "apiVersion: argoproj.io/v1alpha1\nkind: ApplicationSet\nmetadata: {name: fleet}\nspec:\n  generators:\n  - " + generator +
			"\n  template:\n    metadata: {name: '{{name}}'}\n" +
			"    spec: {source: {path: clusters, helm: {parameters: [{name: k8s.version, value: '{{version}}'}]}}}\n"
	}
	element := func(name string) string { return "{name: " + name + ", version: " + Version + "}" }
	Table(t, map[string]wantedEdit{
		"a base": {
			files: overlay,
			path:  batch + "replicas",
			value: "3",
			file:  "base/c.yaml",
			holds: "replicas: 4\n      - name: batch\n        class: node-pool\n        replicas: 3",
		},
		"a patch before a base": {
			files: overlay.With("clusters/p.yaml", partial, "clusters/kustomization.yaml", "resources: [../base]\npatches: [{path: p.yaml}]\n"),
			path:  version,
			value: Release32,
			file:  "clusters/p.yaml",
			holds: Release32,
		},
		"a shared base": {
			files: overlay.With("other/kustomization.yaml", "resources: [../base]\nnamePrefix: other-\n"),
			path:  version,
			value: Release32,
			holds: "other) reads it too",
		},
		"default values": {chart.With("app.yaml", Application), version, Release32, "clusters/values.yaml", Release32},
		"inline values first": {
			files: chart.With("app.yaml", Application+"    helm:\n      values: |\n        k8s: {version: "+Version+"}\n"),
			path:  version,
			value: Release32,
			file:  "app.yaml",
			holds: Release32,
		},
		"a parameter": {
			files: chart.With("app.yaml", Application+"    helm: {parameters: [{name: k8s.version, value: "+Version+"}]}\n"),
			path:  version,
			value: Release32,
			file:  "app.yaml",
			holds: Release32,
		},
		"a generator's element": {
			files: chart.With("app.yaml", set("list: {elements: ["+element("other")+", "+element("payments")+"]}")),
			path:  version,
			value: Release32,
			file:  "app.yaml",
			holds: element("other") + ", {name: payments, version: " + Release32,
		},
		"a generator's file": {
			files: chart.With(
				"app.yaml", set("git: {files: [{path: sites/*.yaml}]}"),
				"sites/a.yaml", element("other"),
				"sites/b.yaml", element("payments"),
			),
			path:  version,
			value: Release32,
			file:  "sites/b.yaml",
			holds: Release32,
		},
		"a new key, deep in a template": {
			files: chart.With("app.yaml", Application),
			path:  batch + "metadata labels tier",
			value: "gold",
			file:  "clusters/templates/c.yaml",
			holds: "        metadata:\n          labels:\n            tier: gold\n",
		},
		"a new item in a template": {
			files: chart.With("app.yaml", Application),
			path:  "spec topology variables [ntp]",
			value: "{name: ntp, value: time}",
			file:  "clusters/templates/c.yaml",
			holds: "gold\n    - name: ntp\n      value: time\n",
		},
		"a key out of a template": {
			files: chart.With("app.yaml", Application),
			path:  batch + "replicas",
			file:  "clusters/templates/c.yaml",
			holds: "class: node-pool\n        metadata:",
		},
		"a new key in values": {
			files: chartOf(Replace(t, Cluster, "\n      replicas: 3", " {{ toJson .Values.plane }}"), "plane: {replicas: 3}\n"),
			path:  "spec topology controlPlane minReadySeconds",
			value: "5",
			file:  "clusters/values.yaml",
			holds: "{replicas: 3, minReadySeconds: 5}",
		},
		"an assembled value": {
			files: chartOf(Replace(t, Cluster, "v1.31", "v1.{{ .Values.minor }}"), "minor: 31\n"),
			path:  version,
			value: Release32,
			holds: "no edit of a file's text renders",
		},
		"text stays text": {chart.With("app.yaml", Application), batch + "failureDomain", "'{{ 1 }}'", "", "Set these fields by hand"},
	}, checkEdit)
}
