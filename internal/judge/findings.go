package judge

import (
	"cmp"
	"slices"

	"github.com/vks-cmp/vks-cmp/internal/argocd/delivery"
	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/base/parallel"
	"github.com/vks-cmp/vks-cmp/internal/base/report"
	"github.com/vks-cmp/vks-cmp/internal/change"
	"github.com/vks-cmp/vks-cmp/internal/judge/ledger"
	"github.com/vks-cmp/vks-cmp/internal/judge/rules"
	"github.com/vks-cmp/vks-cmp/internal/predict"
	"github.com/vks-cmp/vks-cmp/internal/repo"
	"github.com/vks-cmp/vks-cmp/internal/repo/config"
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
	"github.com/vks-cmp/vks-cmp/internal/vks/snapshot"
)

// placedFinding is a rule's finding, with the Cluster that it concerns. That is nil where it concerns none, or several.
type placedFinding struct {
	report.Finding
	cluster *change.Cluster
	// isInBase is set for an error that blocks only because the change touches its Cluster.
	isInBase bool
}

func unplaced(findings report.Findings) (placed []placedFinding) {
	for _, finding := range findings {
		placed = append(placed, placedFinding{Finding: finding})
	}
	return placed
}

// findingKey is the same for one finding on both sides, wherever its file and line have moved.
type findingKey struct {
	cluster                          *change.Cluster
	rule                             report.Rule
	object, subject, message, wanted string
	// isError makes a warning that the change turns into an error its own.
	isError bool
}

func (f placedFinding) key() findingKey {
	return findingKey{f.cluster, f.Rule, f.Object, f.Subject, f.Message, f.Binding, f.Severity == report.Error}
}

// found is what the rules say of a change.
type found struct {
	// findings are those that it brings, and the errors of the Clusters that it touches.
	findings []placedFinding
	// standing counts the others.
	standing int
}

// findInChange applies the rules to the syncs that a change answers for, and with AllRules to the whole of both sides.
func findInChange(c *change.Change, rows []row, entries ledger.Ledger, options Options) (f found) {
	f.findings = slices.Concat(findDenials(rows), findQuotas(rows))
	for object := range change.Each[*change.Object](c) {
		if after := object.After; after.Object != nil && cluster.IsClusterAPI(after.Object) {
			alone := []delivery.Delivery{{Objects: []*manifest.Object{after.Object}}}
			f.findings = append(f.findings, unplaced(rules.ClassesAndMalformedClusters(c.State(after.Delivery.Server()), alone))...)
		}
	}
	if !options.AllRules {
		return f
	}

	f.findings = append(f.findings, findOutOfOrder(c, entries)...)
	before, after := findOnBothSides(c, options)
	inBase := map[findingKey]int{}
	for _, finding := range before {
		inBase[finding.key()]++
	}
	isTouched := touchedBy(c, entries)
	isFound, isMoot := map[findingKey]bool{}, mootDenials(rows)
	for _, finding := range f.findings {
		isFound[finding.key()] = true
	}
	for _, finding := range after {
		finding.isInBase = inBase[finding.key()] > 0
		inBase[finding.key()]--
		switch {
		case isFound[finding.key()] || isMoot[finding.key()]:
		case !finding.isInBase || blocksWhereTouched(finding, isTouched):
			f.findings = append(f.findings, finding)
		case !c.Project.Accept.Accepts(finding.Finding):
			f.standing++
		}
	}
	f.standing += standingGaps(c)

	all := c.After.Gaps.Findings()
	for _, finding := range after {
		all = append(all, finding.Finding)
	}
	f.findings = append(f.findings, unplaced(c.Project.Accept.Stale(c.Project.Path(config.FileName), all, true))...)
	return f
}

// findDenials returns what the Supervisor may say to each sync that sends it something new.
func findDenials(rows []row) []placedFinding {
	return slices.Concat(parallel.Map(rows, func(r row) (findings []placedFinding) {
		sent := slices.DeleteFunc(slices.Clone(r.syncs), func(o *predict.Outcome) bool {
			return o.Before() != nil && len(o.SpecChanges()) == 0 && o.Rival() == ""
		})
		if len(sent) == 0 {
			return nil
		}
		// What could not be checked in the base either does not block, unless the change asks for a group that does not run yet.
		var wasOpen report.Findings
		if base := r.cluster.BaseFromLive; base != nil && !r.gainsGroup {
			wasOpen = rules.Admission([]*predict.Outcome{base}).Of(report.Unknown)
		}
		own := rules.Admission(sent)
		if r.gainsGroup && r.cluster.State == nil {
			own = append(own, rules.MissingState(sent[0])...)
		}
		for _, finding := range own {
			isIt := func(old report.Finding) bool { return old.Rule == finding.Rule && old.Message == finding.Message }
			if !slices.ContainsFunc(wasOpen, isIt) {
				findings = append(findings, placedFinding{Finding: finding, cluster: r.cluster})
			}
		}
		return findings
	})...)
}

// mootDenials are those of a step straight from the live Cluster, which never happens where the base arrives first.
func mootDenials(rows []row) map[findingKey]bool {
	isMoot := map[findingKey]bool{}
	for _, r := range rows {
		one := r.cluster
		if !one.IsEdited || one.FromLive == nil || !one.HasBacklog() || slices.Contains(r.syncs, one.FromLive) {
			continue
		}
		for _, finding := range rules.Admission([]*predict.Outcome{one.FromLive}) {
			isMoot[placedFinding{Finding: finding, cluster: one}.key()] = true
		}
	}
	return isMoot
}

func findQuotas(rows []row) (findings []placedFinding) {
	var states []*snapshot.Snapshot
	rollouts, clusters := map[*snapshot.Snapshot][]rules.Rollout{}, map[*snapshot.Snapshot][]*change.Cluster{}
	for _, r := range rows {
		state := r.cluster.State
		if len(r.syncs) == 0 {
			continue
		}
		if rollouts[state] == nil {
			states = append(states, state)
		}
		rollouts[state] = append(rollouts[state], rules.Rollout{Outcome: r.syncs[len(r.syncs)-1], Demand: r.demand})
		clusters[state] = append(clusters[state], r.cluster)
	}
	for _, state := range states {
		findings = append(findings, place(rules.Quota(state, rollouts[state]), clusters[state])...)
	}
	return findings
}

func findOnBothSides(c *change.Change, options Options) (before, after []placedFinding) {
	// A Cluster that the change does not reach has one outcome for both sides.
	checker := &rules.Checker{}
	both := parallel.Map([]*change.Side{c.Before, c.After}, func(side *change.Side) []placedFinding {
		return findOnSide(c, side, checker, options)
	})
	return both[0], both[1]
}

// findOnSide is what `check` and `patch --check` say of one side.
func findOnSide(c *change.Change, side *change.Side, checker *rules.Checker, options Options) (findings []placedFinding) {
	for _, fleet := range c.Fleets(side) {
		own := slices.Concat(checker.Fleet(fleet), rules.MissingSettings(fleet, options.LocalDiff))
		isElsewhere := func(one *change.Cluster) bool { return one.State != fleet.State }
		findings = append(findings, place(own, slices.DeleteFunc(slices.Clone(c.Clusters), isElsewhere))...)
	}
	return findings
}

// place finds the Cluster of each finding among those of one state.
func place(findings report.Findings, clusters []*change.Cluster) (placed []placedFinding) {
	byTitle := map[string][]*change.Cluster{}
	for _, one := range clusters {
		byTitle[one.Subject.String()] = append(byTitle[one.Subject.String()], one)
	}
	for _, finding := range findings {
		own := placedFinding{Finding: finding}
		// Destinations without a snapshot can have namesakes. The one that is edited is the one that counts.
		for _, candidate := range byTitle[cmp.Or(finding.Subject, finding.Object)] {
			if own.cluster == nil || candidate.IsEdited {
				own.cluster = candidate
			}
		}
		placed = append(placed, own)
	}
	return placed
}

// touched has the Clusters that a change edits or affects, and the titles of the Applications and sets that deliver them.
type touched struct {
	clusters map[*change.Cluster]bool
	owners   map[string]bool
}

func touchedBy(c *change.Change, entries ledger.Ledger) touched {
	isAffected := map[change.Subject]bool{}
	for _, entry := range entries {
		isAffected[entry.Subject] = isAffected[entry.Subject] || entry.OnNodes() != cluster.None
	}
	t := touched{map[*change.Cluster]bool{}, map[string]bool{}}
	for _, one := range c.Clusters {
		t.clusters[one] = one.IsEdited || isAffected[one.Subject]
		if owner := one.After.Delivery.Owner; owner != nil && t.clusters[one] {
			t.owners[owner.Title()] = true
		}
	}
	return t
}

// blocksWhereTouched reports whether a standing finding is an error on a Cluster that the change touches.
func blocksWhereTouched(finding placedFinding, isTouched touched) bool {
	// A setting that was missing before blocks through the error that it causes, if it causes one.
	if finding.Severity != report.Error || finding.Rule == report.SettingsMissing {
		return false
	}
	if finding.cluster != nil {
		return isTouched.clusters[finding.cluster]
	}
	return isTouched.owners[finding.Object]
}

// standingGaps counts the findings of what could not be read, and is as it was.
func standingGaps(c *change.Change) int {
	isNew := map[*repo.Gap]bool{}
	for difference := range change.Each[*change.Gap](c) {
		isNew[difference.After] = true
	}
	var standing repo.Gaps
	for i, gap := range c.After.Gaps {
		if !isNew[&c.After.Gaps[i]] {
			standing = append(standing, gap)
		}
	}
	return len(c.Project.Accept.Filter(standing.Findings()))
}
