package drift_test

import (
	"cmp"
	"strings"
	"testing"

	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/base/report"
	"github.com/vks-cmp/vks-cmp/internal/commands/drift"
	"github.com/vks-cmp/vks-cmp/internal/predict"
	. "github.com/vks-cmp/vks-cmp/internal/testkit"
	"github.com/vks-cmp/vks-cmp/internal/testkit/repokit"
)

func TestDriftCauses(t *testing.T) {
	resized, local := Replace(t, Cluster, "large", "small"), Application+SafeOptions
	editedLive := func(s *Supervisor) {
		live := s.Live("spec topology controlPlane replicas", "5").Get("Cluster", "payments")
		entries := live.List(Path("metadata managedFields"))
		manifest.New(entries[0], "").Remove(Path("fieldsV1 f:spec f:topology f:controlPlane"))
		live.Set(Path("metadata managedFields"), append(entries, Value(t,
			`{manager: kubectl-edit, operation: Update, fieldsType: FieldsV1, `+
				`fieldsV1: {"f:spec": {"f:topology": {"f:controlPlane": {"f:replicas": {}}}}}}`)))
	}
	type example struct {
		cluster, application string
		config               string
		oldManager           bool
		change               func(*Supervisor)
		want, text           string
	}
	Table(t, map[string]example{
		"patched": {want: "Synced", text: "approximated"},
		"default settings": {
			application: Application,
			want: "OutOfSync supervisor:variables[ntp] supervisor:variables[TKR_DATA] supervisor:variables[clusterEncryptionConfigYaml] " +
				"supervisor:variables[user]",
			text: "vks-cmp patch",
		},
		"a respelled version": {
			cluster:     Replace(t, Cluster, Version, "v1.31"),
			application: local,
			want:        "OutOfSync supervisor:version",
			text:        "server-side diff",
		},
		"which server-side diff quiets": {cluster: Replace(t, Cluster, Version, "v1.31"), want: "Synced"},
		"an edit in Git":                {cluster: resized, want: "OutOfSync git:variables[vmClass].value"},
		"a removal in Git":              {cluster: Replace(t, Cluster, BatchPool, ""), want: "OutOfSync git:workers.machineDeployments[batch]"},
		"a live edit":                   {change: editedLive, want: "OutOfSync live:controlPlane.replicas", text: "edited live by kubectl-edit"},
		"behind a rule": {
			cluster:     resized,
			application: local + PointerRule,
			want:        "Synced hidden:variables[vmClass].value",
			text:        "ignore rule /spec/topology/variables",
		},
		"behind a rule of argocd-cm": {
			cluster:     resized,
			application: local,
			want:        "Synced hidden:variables[vmClass].value",
			text:        "/spec/topology/variables in argocd-cm",
			config:      `resource.customizations: '{cluster.x-k8s.io/Cluster: {ignoreDifferences: "jsonPointers: [/spec/topology/variables]"}}'`,
		},
		"a Cluster that left Git": {cluster: "# nothing", want: "OutOfSync", text: "a sync that prunes deletes it"},
		"behind an old owner": {
			cluster:    Replace(t, Cluster, BatchPool, ""),
			oldManager: true,
			want:       "Synced hidden:workers.machineDeployments[batch]",
			text:       "--release-ownership",
		},
		"a rebased class": {
			application: local,
			want:        "OutOfSync supervisor:class",
			text:        "        class: builtin-generic-v3.4.0\n        variables:\n          - name: osConfiguration\n",
			change: func(s *Supervisor) {
				s.Live("spec topology class", "builtin-generic-v3.4.0").
					Live("spec topology variables [osConfiguration] value", "{ntp: {servers: [time]}}")
			},
		},
	}, func(t *testing.T, test example) {
		files := repokit.Layout(cmp.Or(test.cluster, Cluster), cmp.Or(test.application, SafeApplication))
		deliveries := repokit.Collect(t, files.With("cm.yaml", ArgoConfig(test.config)), "").Deliveries
		var result drift.Result
		Must(t, result.Add(t.Context(), predict.Predictor{Snapshot: repokit.State(t, test.oldManager, test.change)}, deliveries[:1]))
		words := []string{result.Objects[0].Status}
		for _, difference := range result.Objects[0].Differences {
			words = append(words, string(difference.Cause)+":"+strings.TrimPrefix(difference.Field, "spec.topology."))
		}
		Equal(t, strings.Join(words, " "), test.want)
		Equal(t, result.Drifts(false), test.want != "Synced")
		Contains(t, result.Text(report.Style{}), test.text)
	})
}

func TestASyncedClusterThatHasStalledSaysSo(t *testing.T) {
	t.Parallel()
	state := repokit.State(t, false, func(s *Supervisor) {
		s.Set("MachineDeployment", "payments-batch", "spec template spec version", "v1.30.8+vmware.1-fips")
	})
	var result drift.Result
	Must(t,
		result.Add(t.Context(), predict.Predictor{Snapshot: state}, repokit.Collect(t, repokit.Layout(Cluster, SafeApplication), "").Deliveries),
	)
	Contains(t, result.Text(report.Style{}), "Synced, but stalled", "TKR_DATA lacks v1.30.8")
}
