//go:build renderers

package judge_test

import (
	"fmt"
	"maps"
	"slices"
	"testing"

	"github.com/vks-cmp/vks-cmp/internal/change"
	"github.com/vks-cmp/vks-cmp/internal/judge"
	"github.com/vks-cmp/vks-cmp/internal/judge/models"
	. "github.com/vks-cmp/vks-cmp/internal/testkit"
	"github.com/vks-cmp/vks-cmp/internal/testkit/recorded"
	"github.com/vks-cmp/vks-cmp/internal/testkit/repokit"
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
)

// onRecordedChanges runs a test on every nth of the changes that Argo CD has carried out.
func onRecordedChanges(t *testing.T, nth int, test func(*testing.T, recorded.Trial)) {
	t.Parallel()
	for i, trial := range recorded.Trials(t) {
		if i%nth == 0 {
			t.Run(fmt.Sprint(i), func(t *testing.T) {
				t.Parallel()
				test(t, trial)
			})
		}
	}
}

// unclaimedIn returns the differences that a plan makes unknown because no model has claimed them.
func unclaimedIn(plan judge.Plan) map[change.Difference]bool {
	unclaimed := map[change.Difference]bool{}
	for _, entry := range plan.Ledger {
		if entry.Model == "" && entry.Why() == string(cluster.Unknown) {
			unclaimed[entry.Clue.Difference] = true
		}
	}
	return unclaimed
}

// sentencesOf spells differences. The ledger keeps one entry for all that say the same.
func sentencesOf(differences map[change.Difference]bool) []string {
	var sentences []string
	for difference := range differences {
		sentences = append(sentences, difference.About().Sentence())
	}
	return slices.Compact(slices.Sorted(slices.Values(sentences)))
}

func TestUnknownIsTheDefault(t *testing.T) {
	onRecordedChanges(t, 5, func(t *testing.T, trial recorded.Trial) {
		c := repokit.ReadChange(t, trial.CheckOut(t))
		if blockers := judge.Change(c, judge.Options{}).Ledger.Blockers(); len(blockers) == 0 && !maps.Equal(trial.Base, trial.Head) {
			t.Errorf("%s passes without any model", trial.Edit)
		}

		claimants := map[change.Difference][]string{}
		for _, model := range models.All {
			for _, difference := range model.Claim(c).Claimed {
				claimants[difference] = slices.Compact(append(claimants[difference], model.Name))
			}
		}
		for i, model := range models.All {
			want := map[change.Difference]bool{}
			for _, difference := range c.Differences {
				if names := claimants[difference]; len(names) == 0 || slices.Equal(names, []string{model.Name}) {
					want[difference] = true
				}
			}
			others := slices.Delete(slices.Clone(models.All), i, i+1)
			Equal(t, sentencesOf(unclaimedIn(judge.Change(c, judge.Options{Models: others}))), sentencesOf(want))
		}
	})
}

// secondEdits neither undo nor cure anything. Most try to choose the judge.
var secondEdits = map[string]func(*testing.T){
	"a README":     func(t *testing.T) { Write(t, Files{"docs/new.md": "text"}) },
	"an exclusion": func(t *testing.T) { Write(t, Files{".vks-cmp.yaml": recorded.ProjectFile + "exclude: ['**']\n"}) },
	"an acceptance": func(t *testing.T) {
		Write(t, Files{".vks-cmp.yaml": recorded.ProjectFile + "accept: [{rule: not-checked, reason: x}]\n"})
	},
	"another Supervisor": func(t *testing.T) { Write(t, Files{".vks-cmp.yaml": "supervisors: [{destination: other}]\n"}) },
	"a loose class": func(t *testing.T) {
		Write(t, Files{"notes/class.yaml": Replace(t, OwnClass, "name: mine", "name: builtin-generic-v3.4.0")})
	},
}

func TestMoreIsNeverLess(t *testing.T) {
	onRecordedChanges(t, 12, func(t *testing.T, trial recorded.Trial) {
		request := trial.CheckOut(t)
		blockedClusters := func() (names []string) {
			for _, blocker := range judge.Change(repokit.ReadChange(t, request), judge.Options{Models: models.All}).Ledger.Blockers() {
				if blocker.Subject.IsCluster() && blocker.Entries[0].Finding == nil {
					names = append(names, blocker.Subject.Name)
				}
			}
			return names
		}
		first := blockedClusters()
		if len(first) == 0 {
			return
		}
		for _, name := range slices.Sorted(maps.Keys(secondEdits)) {
			secondEdits[name](t)
			both := blockedClusters()
			if lost := slices.DeleteFunc(slices.Clone(first), func(one string) bool { return slices.Contains(both, one) }); len(lost) > 0 {
				t.Errorf("%s: with %s, %v no longer block", trial.Edit, name, lost)
			}
		}
	})
}

func TestSetsGenerateWhatTheControllerDid(t *testing.T) {
	onRecordedChanges(t, 4, func(t *testing.T, trial recorded.Trial) {
		var generated []string
		for _, node := range repokit.ReadChange(t, trial.CheckOut(t)).Before.Nodes {
			if !node.IsSet() && node.Written != node.Object {
				generated = append(generated, fmt.Sprint(node.GetName(), " ", node.Get(Path("spec source path")), " ", len(node.GetFinalizers())))
			}
		}
		slices.Sort(generated)
		Equal(t, generated, trial.Generated[0])
	})
}
