//go:build renderers

package gate_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/vks-cmp/vks-cmp/internal/base/diskcache"
	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/base/report"
	"github.com/vks-cmp/vks-cmp/internal/change"
	"github.com/vks-cmp/vks-cmp/internal/commands/gate"
	. "github.com/vks-cmp/vks-cmp/internal/testkit"
	"github.com/vks-cmp/vks-cmp/internal/testkit/layouts"
	"github.com/vks-cmp/vks-cmp/internal/testkit/recorded"
)

func TestTheGateSaysWhatArgoCDDid(t *testing.T) {
	t.Parallel()
	trials := recorded.Trials(t)
	blocks := make([]bool, len(trials))
	// One cache serves all trials, so that a key which is too short would give one of them another's output.
	cache := diskcache.Open(t.TempDir(), "test", 1<<30)
	t.Run("edit", func(t *testing.T) {
		for i, trial := range trials {
			t.Run(fmt.Sprint(i), func(t *testing.T) {
				t.Parallel()
				blocks[i] = replay(t, trial, cache)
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

// replay reports whether the gate blocks the change. It fails unless each harmed Cluster has a blocker of its own.
func replay(t *testing.T, trial recorded.Trial, cache *diskcache.Store) bool {
	request := trial.CheckOut(t)
	result := gateOn(t, request)
	expectSameWithCache(t, request, cache, result)
	for name, harm := range trial.Harm {
		foresees := func(b gate.Blocker) bool {
			_, own := manifest.SplitName(strings.TrimPrefix(b.Object, "Cluster "))
			isItsOwn := strings.HasPrefix(b.Object, "Cluster ") && own == name
			return isItsOwn && slices.Contains([]string{harm, "unknown", "delete"}, b.Why)
		}
		if !slices.ContainsFunc(result.Blocking, foresees) {
			t.Errorf("%s: Cluster %s gets a %s, and the gate says:\n%s", trial.Edit, name, harm, result.Text(report.Style{}))
		}
	}
	if !result.Pass && len(trial.Harm) == 0 && !trial.IsBroken {
		t.Logf("%s is harmless, and blocked: %s: %s", trial.Edit, result.Blocking[0].Why, result.Blocking[0].Message)
	}
	return !result.Pass
}

func TestAnApprovalOfOneEditDoesNotCoverASecond(t *testing.T) {
	t.Parallel()
	harmful := slices.DeleteFunc(slices.Clone(layouts.Edits), func(edit layouts.Edit) bool { return edit.Harm == nil })
	for i, layout := range Sample(layouts.Sample(7)) {
		t.Run(layout.String(), func(t *testing.T) {
			t.Parallel()
			first, second := harmful[i%(len(harmful)-1)], harmful[len(harmful)-1-i%2]
			if first.Name == second.Name {
				second = harmful[len(harmful)-1]
			}
			fleet := layouts.NewFleet()
			layout.Commit(t, fleet, layouts.Project(t, fleet))
			Git(t, "switch", "--quiet", "--create", "topic")
			layout.Change(t, fleet, fleet.With(first))
			approve(t, gate.Choice{})
			Equal(t, harmIn(runGate(t)), map[string]string(nil))

			layout.Change(t, fleet.With(first), fleet.With(first, second))
			blocked := harmIn(runGate(t))
			for name := range second.Harm {
				if blocked[name] == "" {
					t.Errorf("after %s was approved, %s passes for %s", first.Name, second.Name, name)
				}
			}
		})
	}
}

// expectSameWithCache runs the gate twice more: to fill the cache, and with a warm one.
func expectSameWithCache(t *testing.T, request change.Request, cache *diskcache.Store, uncached gate.Result) {
	spell := func(r gate.Result) string { return r.Text(report.Style{Verbose: true}) + r.Markdown() + report.JSON(r) }
	request.Query.Outputs = cache
	for range 2 {
		Equal(t, spell(gateOn(t, request)), spell(uncached))
	}
}
