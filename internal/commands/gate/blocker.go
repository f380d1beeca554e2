package gate

import (
	"slices"

	"github.com/vks-cmp/vks-cmp/internal/base/report"
	"github.com/vks-cmp/vks-cmp/internal/change"
	"github.com/vks-cmp/vks-cmp/internal/judge/ledger"
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
)

// Blocker is one thing that keeps a change from being merged, as reports show it.
type Blocker struct {
	Object string `json:"object"`
	// Why is one of the ledger's words, or the rule of an error.
	Why     string `json:"why"`
	Message string `json:"message"`
	// Fix names the fact or the edit that would settle it, or is "".
	Fix string `json:"fix,omitempty"`
	// Reason is the approval's, or "".
	Reason string `json:"reason,omitempty"`
	// Supervisor is the destination of the Cluster that it concerns, or "".
	Supervisor string `json:"supervisor,omitempty"`
	// File and Line are what the change has touched to cause it. File is named from the repository's root.
	File string `json:"file,omitempty"`
	Line int    `json:"line,omitempty"`

	source ledger.Blocker
}

const whyDelete = string(cluster.Delete)

// RuleOf returns the rule that explains a blocker's Why.
func RuleOf(why string) report.Rule {
	if slices.Contains(ledger.Words, ledger.Effect(why)) {
		return report.NeedsApproval
	}
	return report.Rule(why)
}

func describe(blockers []ledger.Blocker, locator *change.Locator) (described []Blocker) {
	for _, b := range blockers {
		place := locator.Locate(b.Entries[0].Clue)
		described = append(described, Blocker{
			Object:     b.Object(),
			Why:        b.Why,
			Message:    b.Message(),
			Fix:        b.Cure(),
			Supervisor: b.Subject.Supervisor,
			File:       place.File,
			Line:       place.Line,
			source:     b,
		})
	}
	return described
}

// digest is what an approval is bound to: each entry, and the Cluster's spec on both sides.
func (b Blocker) digest() string {
	bound := []any{b.Object, b.Why, b.Supervisor}
	for _, entry := range b.source.Entries {
		bound = append(bound, entry.Group, entry.Basis)
		if one := entry.Clue.Cluster; one != nil && one.Stays() {
			bound = append(bound, one.Before.Get(cluster.Spec), one.After.Get(cluster.Spec))
		}
		if entry.Finding == nil || entry.Basis+entry.Subject.Kind == "" {
			bound = append(bound, entry.Cause)
		}
	}
	return change.Hash(bound)
}
