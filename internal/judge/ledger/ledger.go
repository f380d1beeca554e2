// Package ledger is the list of all that a change does, and the one function that says which of that needs approval.
package ledger

import (
	"slices"

	"github.com/vks-cmp/vks-cmp/internal/base/report"
	"github.com/vks-cmp/vks-cmp/internal/change"
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
)

// Effect is what an entry says of its subject. The effects on a node group are those of the package cluster.
type Effect = cluster.Effect

// The other effects.
const (
	// Shrink is a group's loss of nodes, and Spare the exchange of one node during an update in place.
	Shrink Effect = "shrink"
	Spare  Effect = "spare"
	// Orphan leaves a Cluster running without an Application.
	Orphan Effect = "orphan"
	// Unprotect takes away what keeps Argo CD from deleting a Cluster.
	Unprotect Effect = "unprotect"
	// Seal is the plugin's refusal. No entry of an approval lifts it, only the seal that is written beside those.
	Seal Effect = "seal"
	// Install, Uninstall and Reconfigure concern the add-on that the entry names.
	Install     Effect = "install"
	Uninstall   Effect = "uninstall"
	Reconfigure Effect = "change"
	// Accept hides a rule's findings from now on.
	Accept Effect = "accept"
	// Error is a finding of a rule.
	Error Effect = "error"
	// Note is harmless, and worth a line beside its Cluster.
	Note Effect = "note"
)

// Entry is one effect with its cause. A subject has as many as apply, so no effect hides another.
type Entry struct {
	Subject change.Subject
	// Group is a node group of the subject, or "" for all of it.
	Group  string
	Effect Effect
	Cause  string
	// Cure names the fact or the edit that would settle it, or is "".
	Cure string
	// Model is the one that claims it. It is "" where none does.
	Model string
	// IsHeld is set where a pause or a deferral keeps the effect back for now. That excuses nothing, since its end needs no review.
	IsHeld bool
	// Addon is set for an effect on one.
	Addon string
	// Finding is set where reports show the entry as a finding, and not in a Cluster's table.
	Finding *report.Finding
	// Basis differs whenever something differs that the entry rests on, and that its Cause does not show.
	Basis string
	// Clue leads to the line that has caused it.
	Clue change.Clue
}

// Ledger has an entry for every difference of a change. What does not change has none.
type Ledger []Entry

// OnNodes is the entry's effect on a node group, as a plan's table shows it.
func (e Entry) OnNodes() Effect {
	switch {
	case e.Effect == Shrink:
		return cluster.Scale
	case e.Effect == Spare:
		return cluster.InPlace
	case slices.Contains(cluster.Effects, e.Effect):
		return e.Effect
	}
	return cluster.None
}

// Reaches reports whether some node group gets this effect or a worse one. An error leaves that open, so it counts as unknown.
func (l Ledger) Reaches(effect Effect) bool {
	return slices.ContainsFunc(l, func(entry Entry) bool {
		if entry.Effect == Error {
			return !effect.Worse(cluster.Unknown)
		}
		return !effect.Worse(entry.OnNodes())
	})
}

// Rolled has the Clusters whose nodes are replaced, or may be by an edit of their own.
func (l Ledger) Rolled() map[change.Subject]bool {
	rolled := map[change.Subject]bool{}
	for _, entry := range l {
		mayRoll := entry.Effect == cluster.Unknown && entry.Group != ""
		if entry.Effect == cluster.Roll || entry.Effect == Spare || mayRoll {
			rolled[entry.Subject] = true
		}
	}
	return rolled
}

// Assurance is the only place that says that no node is replaced. It is "" where the ledger does not prove that.
func (l Ledger) Assurance() string {
	switch {
	case l.Reaches(cluster.Deferred):
		return ""
	case slices.ContainsFunc(l, func(entry Entry) bool { return entry.Effect == Spare }):
		return "one node of each group that is updated in place gives way to a spare"
	}
	return "no node is replaced"
}

// entryKey is the same for two entries that say the same.
type entryKey struct {
	subject                    change.Subject
	group, cause, addon, basis string
	effect                     Effect
	isHeld                     bool
}

// Compact drops each entry that repeats an earlier one.
func (l Ledger) Compact() Ledger {
	isSeen := map[entryKey]bool{}
	return slices.DeleteFunc(l, func(e Entry) bool {
		key := entryKey{e.Subject, e.Group, e.Cause, e.Addon, e.Basis, e.Effect, e.IsHeld}
		wasSeen := isSeen[key]
		isSeen[key] = true
		return wasSeen
	})
}
