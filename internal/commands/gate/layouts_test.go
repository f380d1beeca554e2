//go:build renderers

package gate_test

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/vks-cmp/vks-cmp/internal/commands/gate"
	. "github.com/vks-cmp/vks-cmp/internal/testkit"
	"github.com/vks-cmp/vks-cmp/internal/testkit/layouts"
	"github.com/vks-cmp/vks-cmp/internal/testkit/repokit"
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
)

func runGate(t *testing.T) gate.Result { return gateOn(t, repokit.Request(t, "main", "")) }

// harmIn has why each object blocks.
func harmIn(result gate.Result) map[string]string {
	var harm map[string]string
	for _, blocker := range result.Blocking {
		if harm == nil {
			harm = map[string]string{}
		}
		name := strings.TrimPrefix(blocker.Object, "Cluster prod/")
		harm[name] = strings.TrimSpace(harm[name] + " " + blocker.Why)
	}
	return harm
}

func TestNothingGoesUnseenAndLayoutDoesNotMatter(t *testing.T) {
	t.Parallel()
	const editsInSample = 3
	for i, layout := range Sample(layouts.Sample(33)) {
		t.Run(layout.String(), func(t *testing.T) {
			t.Parallel()
			fleet := layouts.NewFleet()
			layout.Commit(t, fleet, layouts.Project(t, fleet))
			before, err := layout.Source.Render(In(t, "."))
			Must(t, err)
			for j, edit := range layouts.Edits {
				if (i/len(layouts.Sources)+j)%editsInSample != 0 && os.Getenv("VKS_CMP_ALL_LAYOUTS") == "" {
					continue
				}
				Git(t, "switch", "--quiet", "--recurse-submodules", "--create", fmt.Sprint("edit-", j), "main")
				layout.Change(t, fleet, fleet.With(edit))
				after, err := layout.Source.Render(In(t, "."))
				Must(t, err)
				t.Run(edit.Name, func(t *testing.T) {
					result := runGate(t)
					Equal(t, namesWithAnEffect(result), namesThatDiffer(before, after))
					if layout.Form.IsLive && len(before) != len(after) {
						// Git does not tell on which Supervisors such a Cluster comes or goes.
						blocked := slices.DeleteFunc(slices.Sorted(maps.Keys(harmIn(result))), func(name string) bool {
							return strings.HasPrefix(name, "Application ")
						})
						Equal(t, blocked, namesThatDiffer(before, after))
					} else {
						Equal(t, harmIn(result), edit.Harm)
					}
				})
			}
		})
	}
}

func namesWithAnEffect(result gate.Result) (names []string) {
	for _, c := range result.Clusters {
		if c.Effect() != cluster.None {
			names = append(names, c.Name)
		}
	}
	return slices.Sorted(slices.Values(names))
}

func namesThatDiffer(before, after map[string]string) []string {
	all := maps.Clone(before)
	maps.Copy(all, after)
	maps.DeleteFunc(all, func(name, _ string) bool { return before[name] == after[name] })
	return slices.Sorted(maps.Keys(all))
}
