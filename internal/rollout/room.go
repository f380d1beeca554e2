package rollout

import (
	"fmt"
	"slices"

	"github.com/vks-cmp/vks-cmp/internal/base/report"
	"github.com/vks-cmp/vks-cmp/internal/judge/rules"
	"github.com/vks-cmp/vks-cmp/internal/predict"
	"github.com/vks-cmp/vks-cmp/internal/predict/standing"
	"github.com/vks-cmp/vks-cmp/internal/repo/config"
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
	"github.com/vks-cmp/vks-cmp/internal/vks/snapshot"
)

// limit is a bound on the Clusters that are under way at once.
type limit struct {
	name           string
	most, underWay int
}

func (l limit) room() int { return max(l.most-l.underWay, 0) }

// limits counts every Cluster that is under way, selected or not. The tightest stands first.
func (w *wave) limits() []limit {
	limits := []limit{{"--max", w.Max, underWay(w.all)}, {"maxRolling", w.Project.MaxRolling, underWay(w.project)}}
	limits = slices.DeleteFunc(limits, func(l limit) bool { return l.most == 0 })
	slices.SortStableFunc(limits, func(a, b limit) int { return a.room() - b.room() })
	return limits
}

func underWay(members []Member) (count int) {
	for _, one := range members {
		if one.IsUnderWay() {
			count++
		}
	}
	return count
}

func (w *wave) room() int {
	if limits := w.limits(); len(limits) > 0 {
		return limits[0].room()
	}
	return len(w.candidates)
}

func (w *wave) noteWaiting(count int) {
	note := "left for a later run: " + report.Plural(count, "Cluster")
	if limits := w.limits(); len(limits) > 0 {
		note += fmt.Sprintf("; %s is %d, with %d under way already", limits[0].name, limits[0].most, limits[0].underWay)
	}
	w.note("%s", note)
	if len(w.Project.Stages) == 0 {
		w.note("the order was the oldest version first, then by namespace and name; choose another with stages in %s", config.FileName)
	}
}

// fitQuotas leaves for a later run each Cluster whose rollout does not fit its namespace's storage beside those before it.
func (w *wave) fitQuotas(room int) {
	type namespace struct {
		state *snapshot.Snapshot
		name  string
	}
	namespaceOf := func(one Member) namespace { return namespace{one.Outcome.State(), one.Declared().GetNamespace()} }
	going, taken := map[namespace][]rules.Rollout{}, 0
	for _, one := range w.all {
		if one.Standing.State == standing.Upgrading {
			isReplaced := func(cluster.Group) predict.Renewal { return predict.Replaced }
			going[namespaceOf(one)] = append(going[namespaceOf(one)], rules.Rollout{Outcome: one.Outcome, Demand: one.Demand(isReplaced)})
		}
	}
	var quotas rules.QuotaChecker
	w.leaveOut(func(one Member) bool {
		place := namespaceOf(one)
		if len(place.state.Quotas(place.name)) == 0 {
			taken++
			return false
		}
		// Its step includes whatever it is doing already.
		others := slices.DeleteFunc(slices.Clone(going[place]), func(other rules.Rollout) bool { return other.Outcome == one.Outcome })
		with := slices.Concat(others, []rules.Rollout{rules.RolloutOf(one.Step.Outcome)})
		switch findings := w.Project.Accept.Filter(quotas.Check(place.state, with)); {
		case len(findings) == 0:
			going[place] = with
			taken++
			return false
		case taken >= room:
			// Those past the room are tried too, since one of them takes the place of a Cluster whose edit fails.
			w.waiting++
		case len(others) == 0:
			w.result.Leave(one.Outcome, findings)
		default:
			w.note("%s is left for a later run: beside the others, its rollout may not fit the namespace's storage quota", one.Title())
		}
		return true
	})
}
