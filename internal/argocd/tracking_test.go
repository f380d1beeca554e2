package argocd_test

import (
	"testing"

	"github.com/vks-cmp/vks-cmp/internal/argocd"
	"github.com/vks-cmp/vks-cmp/internal/argocd/argoversion"
	. "github.com/vks-cmp/vks-cmp/internal/testkit"
)

func TestTracking(t *testing.T) {
	type example struct{ version, config, metadata, want string }
	const annotation = "annotations: {argocd.argoproj.io/tracking-id: 'team_a:cluster.x-k8s.io/Cluster:prod/payments'}"
	const label = "labels: {app.kubernetes.io/instance: l}"
	Table(t, map[string]example{
		"any method":          {"", "", label, "l"},
		"2.14 by label":       {"2.14", "", annotation + ", " + label, "l"},
		"3.0 by annotation":   {"3.0", "", annotation + ", " + label, "a"},
		"3.0 not by label":    {"3.0", "", label, ""},
		"a copied annotation": {"3.0", "", Replace(t, annotation, "/payments", "/other"), ""},
		"the configured label": {
			version:  "3.4",
			config:   "application.resourceTrackingMethod: label, application.instanceLabelKey: mine",
			metadata: "labels: {mine: m, app.kubernetes.io/instance: l}",
			want:     "m",
		},
	}, func(t *testing.T, test example) {
		version, err := argoversion.Parse(test.version)
		Must(t, err)
		install, err := argocd.Install{Version: version}.With(Objects(t, ArgoConfig(test.config))[0])
		Must(t, err)
		metadata := "{name: payments, namespace: prod, " + test.metadata + "}"
		live := Objects(t, "{apiVersion: cluster.x-k8s.io/v1beta1, kind: Cluster, metadata: "+metadata+"}")[0]
		Equal(t, install.TrackedBy(live), test.want)
	})
}
