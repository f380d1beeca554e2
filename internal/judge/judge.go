package judge

import (
	"slices"

	"github.com/vks-cmp/vks-cmp/internal/base/parallel"
	"github.com/vks-cmp/vks-cmp/internal/base/report"
	"github.com/vks-cmp/vks-cmp/internal/change"
	"github.com/vks-cmp/vks-cmp/internal/judge/ledger"
	"github.com/vks-cmp/vks-cmp/internal/judge/models"
	"github.com/vks-cmp/vks-cmp/internal/judge/rules"
	"github.com/vks-cmp/vks-cmp/internal/predict"
)

// Options say how much is judged.
type Options struct {
	// Models are those that may claim a difference. models.All is the only list that the commands give.
	Models []models.Model
	// AllRules adds what `check` and `patch --check` find to the denials that every plan has.
	AllRules bool
	// LocalDiff is set where the user's Argo CD may not use server-side diff.
	LocalDiff bool
}

// Change judges the step from one side to the other.
func Change(c *change.Change, options Options) Plan {
	claims := claim(c, options.Models)
	if c.ByBase != nil {
		// A change does not choose its judge, so whatever blocks by the base's snapshots and classes blocks too.
		claims.Entries = append(claims.Entries, onlyBlocking(claim(c.ByBase, options.Models).Entries, claims.Entries)...)
	}

	rows := parallel.Map(c.Clusters, func(one *change.Cluster) row { return newRow(one, models.ChargeOf(c, one).Outcomes()...) })
	found := findInChange(c, rows, claims.Entries, options)
	plan := newPlan(rows, claims, found.findings, c.Project.Accept)
	plan.Standing = found.standing
	return plan
}

// claim hands the differences to each model. Whatever none of them claims is unknown.
func claim(c *change.Change, all []models.Model) (joined models.Claims) {
	isClaimed := map[change.Difference]bool{}
	for _, model := range all {
		claims := model.Claim(c)
		for _, entry := range claims.Entries {
			entry.Model = model.Name
			joined.Entries = append(joined.Entries, entry)
		}
		joined.Warnings = append(joined.Warnings, claims.Warnings...)
		for _, difference := range claims.Claimed {
			isClaimed[difference] = true
		}
	}
	unclaimed := slices.DeleteFunc(slices.Clone(c.Differences), func(difference change.Difference) bool { return isClaimed[difference] })
	joined.Entries = append(joined.Entries, models.Unclaimed(unclaimed)...)
	return joined
}

// onlyBlocking returns those of the base's entries that block, and whose like the change's own entries lack.
func onlyBlocking(byBase, own ledger.Ledger) (more ledger.Ledger) {
	type key struct {
		subject    change.Subject
		group, why string
	}
	isKnown := map[key]bool{}
	for _, entry := range own {
		isKnown[key{entry.Subject, entry.Group, entry.Why()}] = true
	}
	for _, entry := range byBase {
		if entry.Why() == "" || isKnown[key{entry.Subject, entry.Group, entry.Why()}] {
			continue
		}
		more = append(more, entry)
		if entry.Subject.IsCluster() {
			const note = "some effects are those without the snapshots, project file and classes that the change itself edits; " +
				"merge those first for a more exact plan"
			more = append(more, ledger.Entry{Subject: entry.Subject, Effect: ledger.Note, Cause: note, Model: entry.Model, Clue: entry.Clue})
		}
	}
	return more
}

// Syncs plans a sync of each fleet onto its live Clusters. gaps tell of what could not be read.
func Syncs(gaps report.Findings, accepted report.Acceptances, fleets ...predict.Fleet) Plan {
	var rows []row
	var claims models.Claims
	for _, gap := range gaps {
		claims.Entries = append(claims.Entries, models.EntryOf(change.Subject{Name: gap.File}, gap))
	}
	var findings []placedFinding
	for _, fleet := range fleets {
		own := claimOutcomes(&claims, fleet.All())
		var synced []*change.Cluster
		for _, one := range own {
			synced = append(synced, one.cluster)
		}
		others, beside := models.BesideOutcomes(fleet, synced)
		claims.Entries, claims.Warnings = append(claims.Entries, beside.Entries...), append(claims.Warnings, beside.Warnings...)
		for _, other := range others {
			own = append(own, newRow(other))
		}
		rows = append(rows, own...)
		findings = append(findings, unplaced(rules.ClassesAndMalformedClusters(fleet.State, fleet.Deliveries))...)
	}
	return newPlan(rows, claims, slices.Concat(findings, findDenials(rows), findQuotas(rows)), accepted)
}

// Outcomes plans syncs that a command has made and checked. findings are those of its check that belong in the plan.
func Outcomes(findings report.Findings, accepted report.Acceptances, outcomes ...*predict.Outcome) Plan {
	var claims models.Claims
	rows := claimOutcomes(&claims, outcomes)
	return newPlan(rows, claims, append(unplaced(findings), findQuotas(rows)...), accepted)
}

// claimOutcomes adds the claims of each sync, and returns their rows.
func claimOutcomes(claims *models.Claims, outcomes []*predict.Outcome) (rows []row) {
	type claimed struct {
		row    row
		claims models.Claims
	}
	all := parallel.Map(outcomes, func(o *predict.Outcome) claimed {
		one, own := models.OfOutcome(o)
		var answers report.Findings
		o.ReportDryRun(&answers)
		for _, answer := range answers {
			own.Entries = append(own.Entries, models.EntryOf(one.Subject, answer))
		}
		return claimed{newRow(one, o), own}
	})
	for _, one := range all {
		rows = append(rows, one.row)
		for _, entry := range one.claims.Entries {
			entry.Model = "cluster fields"
			claims.Entries = append(claims.Entries, entry)
		}
		claims.Warnings = append(claims.Warnings, one.claims.Warnings...)
	}
	return rows
}
