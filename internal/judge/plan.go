package judge

import (
	"cmp"
	"slices"

	"github.com/vks-cmp/vks-cmp/internal/base/report"
	"github.com/vks-cmp/vks-cmp/internal/change"
	"github.com/vks-cmp/vks-cmp/internal/judge/ledger"
	"github.com/vks-cmp/vks-cmp/internal/judge/models"
)

// Plan is a ledger, laid out by Cluster and node group. It is also the output of `plan -o json`. Clusters stand worst first.
type Plan struct {
	Clusters []Cluster       `json:"clusters"`
	Findings report.Findings `json:"findings"`
	// Ledger is what every verdict comes from. The JSON has it with --verbose.
	Ledger ledger.Ledger `json:"-"`
	// Standing counts the findings that the base has too, and that do not block. Only all rules tell it.
	Standing int `json:"-"`
}

// newPlan is the one place where the findings of a change are held against those that the project accepts.
// What a model could not read or does not understand is no finding of a rule, so nothing accepts it.
func newPlan(rows []row, claims models.Claims, findings []placedFinding, accepted report.Acceptances) Plan {
	entries := slices.DeleteFunc(claims.Entries, func(entry ledger.Entry) bool {
		return entry.Effect == ledger.Error && accepted.Accepts(*entry.Finding)
	})
	warnings := accepted.Filter(claims.Warnings)
	isWarnedOf := map[[2]string]bool{}
	for _, warning := range warnings {
		isWarnedOf[[2]string{string(warning.Rule), warning.Object}] = true
	}
	for _, finding := range findings {
		switch {
		case accepted.Accepts(finding.Finding):
		case finding.Severity != report.Warning:
			entries = append(entries, entryOfRule(finding))
		case !isWarnedOf[[2]string{string(finding.Rule), cmp.Or(finding.Subject, finding.Object)}]:
			warnings = append(warnings, finding.Finding)
		}
	}

	plan := Plan{Ledger: entries.Compact(), Findings: warnings}
	for _, entry := range plan.Ledger {
		if entry.Finding != nil {
			plan.Findings = append(plan.Findings, *entry.Finding)
		}
	}
	plan.Clusters, plan.Findings = tabulate(rows, plan.Ledger), plan.Findings.Sorted()
	return plan
}

func entryOfRule(finding placedFinding) ledger.Entry {
	subject := change.Subject{Name: cmp.Or(finding.Object, finding.File)}
	if finding.cluster != nil {
		subject = finding.cluster.Subject
	}
	entry := models.EntryOf(subject, finding.Finding)
	entry.Model, entry.Clue.Cluster = "rules", finding.cluster
	if finding.isInBase {
		entry.Cause = "the base has this error too, and the change touches the Cluster: " + entry.Cause
	}
	return entry
}

// Showing leaves the other Clusters out of the tables. They still count in the ledger.
func (r Plan) Showing(isShown func(change.Subject) bool) Plan {
	r.Clusters = slices.DeleteFunc(slices.Clone(r.Clusters), func(c Cluster) bool { return !isShown(c.Subject) })
	return r
}

// Only leaves the other Clusters out of the ledger and the findings too.
func (r Plan) Only(isWanted func(change.Subject) bool) Plan {
	isLeftOut := map[string]bool{}
	for _, c := range r.Clusters {
		isLeftOut[c.Subject.String()] = !isWanted(c.Subject)
	}
	r = r.Showing(isWanted)
	for _, c := range r.Clusters {
		isLeftOut[c.Subject.String()] = false
	}
	r.Ledger = slices.DeleteFunc(slices.Clone(r.Ledger), func(e ledger.Entry) bool { return e.Clue.Cluster != nil && !isWanted(e.Subject) })
	r.Findings = slices.DeleteFunc(slices.Clone(r.Findings), func(finding report.Finding) bool { return isLeftOut[finding.Object] })
	return r
}
