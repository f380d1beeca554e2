package judge_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/vks-cmp/vks-cmp/internal/base/report"
	"github.com/vks-cmp/vks-cmp/internal/judge"
	"github.com/vks-cmp/vks-cmp/internal/repo"
	. "github.com/vks-cmp/vks-cmp/internal/testkit"
	"github.com/vks-cmp/vks-cmp/internal/testkit/repokit"
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
)

// editTrial is what e2e's TestPlanAgainstGeneratedEdits recorded of Argo CD 3.4.
type editTrial struct {
	Edit       string
	Base, Head Files
	Harm       map[string]string
	IsBroken   bool
	Generated  [2][]string
}

func TestPlanAgreesWithArgoCDOnTheRecordedEdits(t *testing.T) {
	t.Parallel()
	trials := Sample(Recording[[]editTrial](t, "testdata/edits.json.gz"))
	blocks := make([]bool, len(trials))
	t.Run("edit", func(t *testing.T) {
		for i, trial := range trials {
			t.Run(fmt.Sprint(i), func(t *testing.T) {
				t.Parallel()
				blocks[i] = replay(t, trial)
			})
		}
	})
	// The published counts are those of all trials.
	if testing.Short() {
		return
	}
	harmful, broken, harmless, blocked := 0, 0, 0, 0
	for i, trial := range trials {
		switch {
		case len(trial.Harm) > 0:
			harmful++
		case trial.IsBroken:
			broken++
		case blocks[i]:
			blocked++
			fallthrough
		default:
			harmless++
		}
	}
	if 10*blocked > harmless {
		t.Errorf("%d of %d harmless edits block", blocked, harmless)
	}
	row := fmt.Sprintf("| %d | %d | 0 | %d | %d | %d |", len(trials), harmful, broken, harmless, blocked)
	if !strings.Contains(Read(t, Project("docs/evidence.md")), row) {
		t.Errorf("docs/evidence.md lacks the row %s", row)
	}
}

// replay reports whether the plan blocks the edit, and fails where it misses any harm.
func replay(t *testing.T, trial editTrial) bool {
	root := committed(t, trial.Base)
	Git(t, "-C", root, "tag", "v1")
	Git(t, "-C", root, "rm", "-rqf", ".")
	WriteIn(t, root, trial.Head)
	both := repokit.Compare(t, root, "HEAD", "3.4")
	Equal(t, generatedIn(both.Base), trial.Generated[0])
	if len(trial.Harm) == 0 && !trial.IsBroken && len(generatedIn(both.Head)) > 0 &&
		!strings.Contains(fmt.Sprint(trial.Head), "applicationsSync") {
		// The controller may have more: those of a set that lives on outside Git.
		for _, app := range generatedIn(both.Head) {
			Contains(t, fmt.Sprint(trial.Generated[1]), app)
		}
	}

	result := judged(t, both)
	isOpen := len(result.Findings) > result.Findings.Count(report.Warning)
	for name, harm := range trial.Harm {
		foresees := func(c judge.Cluster) bool {
			return c.Name == name && slices.Contains([]cluster.Effect{cluster.Effect(harm), cluster.Unknown, cluster.Delete}, c.Effect())
		}
		if !isOpen && !slices.ContainsFunc(result.Clusters, foresees) {
			t.Errorf("%s: Cluster %s gets a %s, and the plan is:\n%s", trial.Edit, name, harm, result.Text(report.Style{}))
		}
	}
	blocks := result.Ledger.Blocks(cluster.Unknown)
	if blocks && len(trial.Harm) == 0 && !trial.IsBroken {
		t.Logf("%s is harmless, and blocked:\n%s", trial.Edit, result.Text(report.Style{}))
	}
	return blocks
}

// generatedIn spells each Application of a set as the recording does: its name, its path and its number of finalizers.
func generatedIn(tree repo.Tree) (apps []string) {
	for _, node := range tree.Nodes {
		if !node.IsSet() && node.Written != node.Object {
			apps = append(apps, fmt.Sprint(node.GetName(), " ", node.Get(Path("spec source path")), " ", len(node.GetFinalizers())))
		}
	}
	slices.Sort(apps)
	return apps
}
