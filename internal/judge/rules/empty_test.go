package rules_test

import (
	"testing"

	"github.com/vks-cmp/vks-cmp/internal/base/report"
	"github.com/vks-cmp/vks-cmp/internal/commands/check"
	. "github.com/vks-cmp/vks-cmp/internal/testkit"
	"github.com/vks-cmp/vks-cmp/internal/testkit/repokit"
)

func TestEmptyKeysInV1Beta2(t *testing.T) {
	inPool := func(line string) Files {
		return Files{"cluster.yaml": Replace(t, Cluster,
			"v1beta1", "v1beta2",
			"class: builtin-generic-v3.1.0", "classRef: {name: builtin-generic-v3.1.0}",
			"        replicas: 4\n", "        replicas: 4\n        "+line+"\n",
		)}
	}
	fresh := func(line string) Files {
		return Files{"cluster.yaml": Replace(t, inPool(line)["cluster.yaml"], "payments", "fresh", "v3.1.0", "v3.4.0")}
	}
	const emptyLabel = "metadata: {labels: {tier: null}}"
	type example struct {
		files   Files
		offline bool
		want    report.Severity
	}
	Table(t, map[string]example{
		"in a live Cluster": {files: inPool("rollout:"), want: report.Error},
		"in a new one":      {files: fresh("rollout:"), want: report.Error},
		"in a list without names": {
			files: fresh("taints: [{key: a, value: null, effect: NoSchedule, propagation: Always}]"),
			want:  report.Error,
		},
		"without a snapshot":          {files: inPool("rollout:"), offline: true, want: report.Warning},
		"in a client-side apply":      {files: repokit.Layout(inPool("rollout:")["cluster.yaml"], Application)},
		"a label of a live Cluster":   {files: inPool(emptyLabel), want: report.Error},
		"a label that gets defaulted": {files: fresh(emptyLabel)},
	}, func(t *testing.T, test example) {
		state := repokit.State(t, false, nil)
		if test.offline {
			state = nil
		}
		var got report.Severity
		for _, finding := range check.Run(nil, repokit.Sync(t, repokit.Collect(t, test.files, ""), state)).Findings {
			if finding.Rule == report.FieldInvalid {
				got = finding.Severity
				Contains(t, finding.Message, "denies the null")
			}
		}
		Equal(t, got, test.want)
	})
}
