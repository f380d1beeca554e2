package status_test

import (
	"cmp"
	"slices"
	"strings"
	"testing"

	"github.com/vks-cmp/vks-cmp/internal/base/report"
	"github.com/vks-cmp/vks-cmp/internal/commands/status"
	"github.com/vks-cmp/vks-cmp/internal/predict"
	"github.com/vks-cmp/vks-cmp/internal/predict/standing"
	. "github.com/vks-cmp/vks-cmp/internal/testkit"
	"github.com/vks-cmp/vks-cmp/internal/testkit/repokit"
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
	"github.com/vks-cmp/vks-cmp/internal/vks/snapshot"
)

func run(t *testing.T, files Files, request status.Request, state *snapshot.Snapshot) status.Result {
	t.Helper()
	request.ReadsGit = true
	result, err := status.Run(t.Context(), request, nil, []predict.Fleet{repokit.Sync(t, repokit.Collect(t, files, ""), state)})
	Must(t, err)
	return result
}

func TestRows(t *testing.T) {
	const to132, to133 = "v1.32.3---vmware.1-fips-vkr.2", "v1.33.1---vmware.1-fips-vkr.2"
	rebases := func(s *Supervisor) { s.Live("metadata annotations "+cluster.AnnotationSkipRebase, "") }
	type example struct {
		files                     Files
		name                      string
		request                   status.Request
		change                    func(*Supervisor)
		state                     standing.State
		path, blockers, text, vks string
	}
	inGit := Files{"c.yaml": Cluster}
	live := func(path, value string) func(*Supervisor) { return func(s *Supervisor) { s.Live(path, value) } }
	const pausedBy = `[{manager: kubectl-edit, operation: Update, apiVersion: cluster.x-k8s.io/v1beta1, fieldsType: FieldsV1,
		fieldsV1: {"f:spec": {"f:paused": {}}}}]`
	Table(t, map[string]example{
		"paused by hand": {
			state: standing.Idle, path: to132, blockers: "", text: "kubectl-edit has paused it",
			change: func(s *Supervisor) { s.Live("spec paused", "true").Live("metadata managedFields", pausedBy) },
		},
		"paused by the Supervisor": {
			state: standing.Idle, path: to132, text: "the Supervisor has paused it",
			change: func(s *Supervisor) {
				s.Live("spec paused", "true").Live("metadata annotations "+cluster.AnnotationPausedForAddons, "v1.32.3")
			},
		},
		"a failed certificate": {
			files: inGit, state: standing.Stalled, path: to132, text: "the runtime extension's certificate",
			change: live("status conditions", "[{type: TopologyReconciled, status: 'False', reason: ReconcileFailed, message: 'extension: x509'}]"),
		},
		"a TKC that can be retired": {
			state: standing.TKC, path: to132, blockers: "error:not-retired", text: "it can be retired",
			change: func(s *Supervisor) { s.Add(TKC).Live("status conditions", "[{type: Ready, status: 'True'}]") },
		},
		"one that cannot": {
			state: standing.TKC, path: to132, blockers: "error:not-retired", text: "cannot be retired yet: the Cluster is not Ready",
			change: func(s *Supervisor) { s.Add(TKC).Live("status conditions", "[{type: Ready, status: 'False'}]") },
		},
		"a file in the old API version": {
			files: inGit, state: standing.Idle, path: to132, text: "migrate --api v1beta2",
			change: func(s *Supervisor) {
				s.Add("{apiVersion: cluster.x-k8s.io/v1beta1, kind: ClusterClass, metadata: {name: builtin-generic-v3.5.0}}")
			},
		},
		"a release of VKS that must come between": {
			request: status.Request{VKS: "3.7"}, state: standing.Idle, path: to132, text: "only over 3.4",
			vks: "warning:service-upgrade",
			change: func(s *Supervisor) {
				s.Set("ClusterClass", "builtin-generic-v3.4.0", "metadata name", "builtin-generic-v3.3.0")
			},
		},
		"idle":                {files: inGit, state: standing.Idle, path: to132},
		"a pin is no blocker": {files: Files{"c.yaml": Replace(t, Cluster, Ubuntu, Pin)}, state: standing.Idle, path: to132},
		"its Application is": {
			files:    repokit.Layout(Cluster, Application),
			state:    standing.Idle,
			path:     to132,
			blockers: "error:client-side-apply error:sync-deletes-entry error:tkr-data-missing",
		},
		"not in Git": {state: standing.Idle, path: to132, text: "idle, not in Git"},
		"stalled": {
			name:     "orders",
			state:    standing.Stalled,
			path:     to132,
			blockers: "error:tkr-data-missing error:upgrade-in-progress",
			text:     "vks-cmp repair orders",
		},
		"not synced": {
			files: Files{"c.yaml": Replace(t, Cluster, Version, Release32)},
			state: standing.Upgrading,
			path:  to132,
			text:  "which is not synced",
		},
		"new": {files: Files{"c.yaml": Replace(t, Cluster, "payments", "fresh")}, name: "fresh", state: standing.New, path: to132},
		"a TKC": {
			files:    Files{"c.yaml": TKC},
			change:   func(s *Supervisor) { s.Add(TKC) },
			state:    standing.TKC,
			path:     to132,
			blockers: "error:not-retired",
		},
		"a TKC alone": {
			files:    Files{"c.yaml": Replace(t, TKC, "payments", "old")},
			name:     "old",
			state:    standing.TKC,
			blockers: "error:not-retired",
		},
		"a path": {
			files:    inGit,
			request:  status.Request{To: "v1.33"},
			state:    standing.Idle,
			path:     to132 + " " + to133,
			blockers: "error:class-window",
			text:     "v1.32.3 → v1.33.1 (blocked)",
		},
		"with a rebase": {
			files:   inGit,
			request: status.Request{To: "v1.33"},
			change:  rebases,
			state:   standing.Idle,
			path:    to132 + " " + to133,
			text:    "v1.32.3 on builtin-generic-v3.4.0 → v1.33.1\n",
		},
		"to no release": {
			files:    inGit,
			request:  status.Request{To: "v1.35"},
			change:   rebases,
			state:    standing.Idle,
			path:     to132 + " " + to133,
			blockers: "error:release-not-found",
		},
		"a service that fits": {
			files:   inGit,
			request: status.Request{VKS: "3.5"},
			change:  func(s *Supervisor) { s.Drop("MachineDeployment", "KubeadmControlPlane") },
			state:   standing.Unknown,
			path:    to132,
		},
		"one that does not": {
			files:   inGit,
			request: status.Request{VKS: "3.8"},
			state:   standing.Idle,
			path:    to132,
			vks:     "unknown:not-checked warning:service-upgrade",
			text:    "removes the stock classes",
		},
		"one that is unknown": {
			files:   inGit,
			request: status.Request{VKS: "9.9"},
			state:   standing.Idle,
			path:    to132,
			vks:     "unknown:not-checked",
		},
	}, func(t *testing.T, test example) {
		result := run(t, test.files, test.request, repokit.State(t, false, test.change))
		row := result.Clusters[slices.IndexFunc(result.Clusters, func(c status.Cluster) bool { return c.Name == cmp.Or(test.name, "payments") })]
		Equal(t,
			[]any{row.State, strings.Join(row.Path, " "), repokit.Rules(row.Blockers), repokit.Rules(result.Findings)},
			[]any{test.state, test.path, test.blockers, test.vks},
		)
		Contains(t, result.Text(report.Style{}), test.text)
	})
}

func TestWithoutAStateNothingIsClaimed(t *testing.T) {
	t.Parallel()
	result := run(t, Files{"c.yaml": Cluster}, status.Request{}, nil)
	Contains(t, report.JSON(result), `"state": "unknown"`, `"minor": null`, `"path": []`, `"blockers": []`)
	Equal(t, result.Summary(), "1 Cluster: 1 unknown")
}
