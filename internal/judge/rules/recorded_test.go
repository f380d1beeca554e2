package rules_test

import (
	"bytes"
	"encoding/json"
	"slices"
	"testing"

	"github.com/vks-cmp/vks-cmp/internal/base/report"
	"github.com/vks-cmp/vks-cmp/internal/commands/check"
	"github.com/vks-cmp/vks-cmp/internal/repo"
	. "github.com/vks-cmp/vks-cmp/internal/testkit"
	"github.com/vks-cmp/vks-cmp/internal/testkit/repokit"
	"github.com/vks-cmp/vks-cmp/internal/vks/snapshot"
)

// dryRuns are a real API server's answers to generated Clusters. e2e/admission_test.go records them.
type dryRuns struct {
	Namespace, Snapshot string
	Answers             []struct {
		Title   string
		Cluster json.RawMessage
		Denied  bool
	}
}

// beyondClusterAPI are the errors for what that server admits: the Supervisor's own rules, and harm that is no denial.
var beyondClusterAPI = []report.Rule{
	report.ServiceRangeMissing, report.NetworkImmutable, report.ControlPlaneSize, report.NotInNamespace,
	report.ClassNotFound, report.SyncDeletes, report.RemovalBlocked, report.DurationNegative, report.BreaksNodes,
}

func TestCheckGivesTheAPIServersRecordedAnswers(t *testing.T) {
	recordings := map[string]string{
		"seeded slips": "seeded-slips", "emptied keys": "emptied-keys", "seeded schemas": "seeded-schemas", "durations": "durations",
	}
	Table(t, recordings, func(t *testing.T, name string) {
		recorded := Recording[dryRuns](t, "testdata/"+name+".json.gz")
		Equal(t, len(recorded.Answers) >= 200, true)
		state, err := snapshot.Parse("s.snapshot", []byte(recorded.Snapshot))
		Must(t, err)
		for _, answer := range Sample(recorded.Answers) {
			query := repo.Query{Paths: []string{"-"}, Stdin: bytes.NewReader(answer.Cluster), Namespace: recorded.Namespace}
			tree, err := repo.Collect(t.Context(), query)
			Must(t, err)
			refusals := check.Run(tree.Gaps.Findings(), repokit.Sync(t, tree, state)).Findings.Of(report.Error)
			// The trials of schemas differ only in one value, so any error on an admitted one would hide a miss.
			if !answer.Denied && name != "seeded-schemas" {
				refusals = slices.DeleteFunc(refusals, func(f report.Finding) bool { return slices.Contains(beyondClusterAPI, f.Rule) })
			}
			if answer.Denied != (len(refusals) > 0) {
				t.Errorf("%s: denied by the server: %t; check says: %v", answer.Title, answer.Denied, refusals)
			}
		}
	})
}
