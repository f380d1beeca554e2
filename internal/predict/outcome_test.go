package predict_test

import (
	"cmp"
	"context"
	"strings"
	"testing"

	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/predict"
	. "github.com/vks-cmp/vks-cmp/internal/testkit"
	"github.com/vks-cmp/vks-cmp/internal/testkit/repokit"
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
)

// server admits every dry run as stored, or answers with err.
type server struct {
	predict.Server
	stored *manifest.Object
	err    error
}

func (s server) DryRun(context.Context, *manifest.Object) (*manifest.Object, error) {
	return s.stored, s.err
}

func summary(o *predict.Outcome) string {
	words := []string{string(o.To().Version)}
	for _, change := range o.Changes() {
		words = append(words, change.Path.String())
	}
	for _, stuck := range o.Stuck() {
		words = append(words, "stuck:"+stuck.Path.String())
	}
	for _, denial := range o.Denials() {
		words = append(words, denial.Cause)
	}
	return strings.TrimSpace(strings.Join(append(words, o.Doubt()+o.DryRun().Denied+o.DryRun().Failed), " "))
}

func TestOutcomes(t *testing.T) {
	type example struct {
		cluster, application string
		oldManager           bool
		change               func(*Supervisor)
		server               predict.Server
		want                 string
	}
	const running, label = Version + "-vkr.3", `metadata.labels["run.tanzu.vmware.com/tkr"]`
	resized := NewSupervisor(t).Live("spec topology variables [vmClass] value", "by-the-webhook").Get("Cluster", "payments")
	Table(t, map[string]example{
		"nothing":          {want: running},
		"another spelling": {cluster: Replace(t, Cluster, Version, "v1.31"), want: running},
		"an upgrade":       {cluster: Replace(t, Cluster, Version, "v1.32"), want: Release32 + "-vkr.2 " + label + " spec.topology.version"},
		"a rebased class":  {change: func(s *Supervisor) { s.Live("spec topology class", "builtin-generic-v3.1.1") }, want: running},
		"a pool that is held": {
			cluster:    Replace(t, Cluster, BatchPool, ""),
			oldManager: true,
			want:       running + " stuck:spec.topology.workers.machineDeployments[batch]",
		},
		"no such release": {
			cluster: Replace(t, Cluster, Version, "v1.39.0"),
			want:    "v1.39.0 " + label + " spec.topology.version no release matches version v1.39.0",
		},
		"no images":      {change: func(s *Supervisor) { s.Drop("OSImage") }, want: running + " the snapshot lacks the OSImage objects"},
		"a dry run wins": {server: server{stored: resized}, want: running + " spec.topology.variables[vmClass].value"},
		"a denial":       {server: server{err: &predict.Denial{Message: "no such VM class"}}, want: running + " no such VM class"},
	}, func(t *testing.T, test example) {
		deliveries := repokit.Collect(t, repokit.Layout(cmp.Or(test.cluster, Cluster), cmp.Or(test.application, SafeApplication)), "").Deliveries
		state := repokit.State(t, test.oldManager, test.change)
		inputs := func() string {
			return manifest.Compact([]any{deliveries[0].Objects[0].Object, state.Clusters()[1].Content()})
		}
		before := inputs()
		fleet, err := predict.Predictor{Snapshot: state, Server: test.server}.PredictFleet(t.Context(), deliveries)
		Must(t, err)
		Equal(t, summary(fleet.Outcomes[0]), test.want)
		Equal(t, inputs(), before)
	})
}

func TestGitsClassDoesNotChangeTheSnapshot(t *testing.T) {
	t.Parallel()
	state := repokit.State(t, false, nil)
	fleet := repokit.Sync(t,
		repokit.Collect(t, repokit.Layout(Replace(t, Cluster, "builtin-generic-v3.1.0", "mine")+"---\n"+OwnClass, ""), ""),
		state,
	)
	Equal(t, fleet.Outcomes[0].Class().GetName(), "mine")
	Equal(t, state.Class(fleet.Outcomes[0].Declared()) == nil, true)
}

func TestWhetherAnEditInGitRemovesSkipRebase(t *testing.T) {
	const owned = "{'f:metadata': {'f:annotations': {'f:" + cluster.AnnotationSkipRebase + "': {}}}}"
	type example struct {
		owner string
		stays bool
	}
	Table(t, map[string]example{
		"Argo CD owns it": {"argocd-controller", false},
		"another owns it": {"retirement", true},
	}, func(t *testing.T, test example) {
		state := repokit.State(t, false, func(s *Supervisor) {
			s.Live("metadata annotations", "{"+cluster.AnnotationSkipRebase+": ''}")
			s.Live("metadata managedFields", "[{manager: "+test.owner+", operation: Apply, apiVersion: cluster.x-k8s.io/v1beta1, "+
				"fieldsType: FieldsV1, fieldsV1: "+owned+"}]")
		})
		o := repokit.Sync(t, repokit.Collect(t, repokit.Layout(Cluster, SafeApplication), ""), state).Outcomes[0]
		base := &cluster.Cluster{Object: Objects(t, Annotated(Cluster, cluster.AnnotationSkipRebase+": ''"))[0]}
		o, err := o.NextStep(t.Context(), base, o.Declared())
		Must(t, err)
		Equal(t, o.SkipsRebase(), test.stays)
	})
}
