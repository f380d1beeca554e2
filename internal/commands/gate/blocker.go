package gate

import (
	"slices"

	"github.com/vks-cmp/vks-cmp/internal/argocd/approval"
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
	// entries are what its approval must hold.
	entries []approval.Entry
}

const (
	whyDelete = string(cluster.Delete)
	whySeal   = string(ledger.Seal)
)

// RuleOf returns the rule that explains a blocker's Why.
func RuleOf(why string) report.Rule {
	if slices.Contains(ledger.Words, ledger.Effect(why)) {
		return report.NeedsApproval
	}
	return report.Rule(why)
}

func describe(blockers []ledger.Blocker, c *change.Change) (described []Blocker) {
	locator, baseSpelling := c.Locator(), spellingOfBase(c.Sides().Ref)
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
			entries:    asApproved(b, baseSpelling),
		})
	}
	return described
}

// isApprovable is false for a refusal of the plugin that no file in the work tree can end.
func (b Blocker) isApprovable() bool {
	isRenewable := func(entry ledger.Entry) bool { return entry.Cure == "" }
	return b.Why != whySeal || slices.ContainsFunc(b.source.Entries, isRenewable)
}

// isApprovedByDefault reports whether `approve` takes it without being given its Cluster's name or its rule's.
func (b Blocker) isApprovedByDefault() bool {
	return b.isApprovable() && b.Why != whyDelete && !b.source.IsError()
}
