package judge_test

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	. "github.com/vks-cmp/vks-cmp/internal/testkit"
	"github.com/vks-cmp/vks-cmp/internal/vks/snapshot"
)

// withDev gives the Supervisor a copy of payments, with its node groups, that is called dev.
func withDev(s *Supervisor) {
	own := NewSupervisor(s.T()).Synced(false)
	own.Objects = slices.DeleteFunc(own.Objects, func(o *manifest.Object) bool { return !strings.HasPrefix(o.GetName(), "payments") })
	s.Add(strings.ReplaceAll(own.String(), "payments", "dev"))
	s.Set("Cluster", "dev", "metadata labels app.kubernetes.io/instance", "payments")
	s.Set("Cluster", "dev", "metadata labels env", "dev")
	s.Set("ConfigMap", "vks-cmp-snapshot", "data taken", "'"+snapshot.Today()+"'")
}

func TestHandEditsKeepToTheOrder(t *testing.T) {
	const (
		devFile = "clusters/dev.yaml"
		stages  = listed + "stages: [{name: dev, selector: env=dev}, {name: prod}]\n"
		narrow  = listed + "maxRolling: 1\n"
	)
	dev := Replace(t, Cluster, "name: payments", "name: dev\n  labels: {env: dev}")
	rolled := func(text string) string { return text + Variable("nodePoolLabels", "[{key: team, value: a}]") }
	production, both := Files{clusterFile: rolled(Cluster)}, Files{clusterFile: rolled(Cluster), devFile: rolled(dev)}
	project := func(text string) Files { return Files{".vks-cmp.yaml": text} }
	sick := func(s *Supervisor) {
		s.Set("MachineDeployment", "dev-general", "status", "{replicas: 4, updatedReplicas: 4, readyReplicas: 0}")
	}
	devTKC := Replace(t, tkc, "name: payments", "name: dev, labels: {env: dev}")
	isTKC := func(s *Supervisor) { s.Add(devTKC) }
	isRollingTKC := func(s *Supervisor) {
		isTKC(s)
		s.Set("MachineDeployment", "dev-general", "status", "{replicas: 5, updatedReplicas: 1, readyReplicas: 5}")
	}
	Table(t, map[string]verdict{
		"a TKC of an earlier stage at once": {
			base: project(stages).With(devFile, devTKC), live: isTKC, want: "roll payments, roll dev, rollout-order payments",
			head: production.With(devFile, Replace(t, devTKC, "replicas: 2,", "replicas: 2, labels: {team: a},")),
		},
		"an old TKC holds no version back": {
			base: project(stages).With(devFile, devTKC), live: isTKC, want: "roll payments",
			head: Files{clusterFile: Replace(t, Cluster, Version, Release32)},
		},
		"with a TKC under way": {
			base: project(narrow).With(devFile, devTKC), live: isRollingTKC, head: production, want: "roll payments, rollout-too-wide payments",
		},
		"one that comes into Git with a roll": {
			base: project(narrow).With(devFile, ""), head: both,
			want: "roll dev, roll payments, rollout-too-wide dev, rollout-too-wide payments",
		},
		"the first stage":            {base: project(stages), head: Files{devFile: rolled(dev)}, want: "roll dev"},
		"a later one, all else idle": {base: project(stages), head: production, want: "roll payments"},
		"two stages at once":         {base: project(stages), head: both, want: "roll dev, roll payments, rollout-order payments"},
		"a version ahead": {
			base: project(stages), head: Files{clusterFile: Replace(t, Cluster, Version, Release32)}, want: "roll payments, rollout-order payments",
		},
		"while the first waits for its sync": {
			base: project(stages), later: Files{devFile: rolled(dev)}, head: production, want: "roll payments, rollout-order payments",
		},
		"while the first is unhealthy": {base: project(stages), live: sick, head: production, want: "roll payments, rollout-order payments"},
		"a larger pool waits for nothing": {
			base: project(stages), live: sick, head: Files{clusterFile: Replace(t, Cluster, "replicas: 4", "replicas: 5")},
		},
		"on an old snapshot": {
			base: project(stages), head: production, want: "roll payments, rollout-order payments",
			live: func(s *Supervisor) { s.Set("ConfigMap", "vks-cmp-snapshot", "data taken", "'2020-01-01'") },
		},
		"the stages are the base's": {
			base: project(stages), head: both.With(".vks-cmp.yaml", listed), want: "roll dev, roll payments, rollout-order payments",
		},
		"within maxRolling": {base: project(narrow), head: production, want: "roll payments"},
		"past it": {
			base: project(narrow), head: both, want: "roll dev, roll payments, rollout-too-wide dev, rollout-too-wide payments",
		},
		"with one under way": {
			base: project(narrow), later: Files{devFile: rolled(dev)}, head: production, want: "roll payments, rollout-too-wide payments",
		},
	}, func(t *testing.T, test verdict) {
		own := test.live
		test.hasAllRules = true
		if _, hasOwn := test.base[devFile]; !hasOwn {
			test.base = maps.Clone(test.base).With(devFile, dev)
		}
		test.live = func(s *Supervisor) {
			withDev(s)
			if own != nil {
				own(s)
			}
		}
		checkVerdict(t, test)
	})
}
