package models

import (
	"fmt"
	"slices"

	"github.com/vks-cmp/vks-cmp/internal/argocd/audit"
	"github.com/vks-cmp/vks-cmp/internal/argocd/delivery"
	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/base/report"
	"github.com/vks-cmp/vks-cmp/internal/change"
	"github.com/vks-cmp/vks-cmp/internal/judge/ledger"
	"github.com/vks-cmp/vks-cmp/internal/predict"
	"github.com/vks-cmp/vks-cmp/internal/predict/nodes"
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
	"github.com/vks-cmp/vks-cmp/internal/vks/syncoption"
)

// OfSync has the entries of one sync of a Cluster.
func OfSync(one *change.Cluster, o *predict.Outcome) (entries ledger.Ledger) {
	add := func(entry ledger.Entry, edit manifest.Change) {
		entry.Subject, entry.Clue = one.Subject, change.Clue{Cluster: one, Edit: edit}
		entries = append(entries, entry)
	}
	for _, group := range nodes.Of(o) {
		isHeld := group.Hold != ""
		if isHeld {
			add(ledger.Entry{Group: group.Name, Effect: cluster.Deferred, Cause: group.Hold}, manifest.Change{})
		}
		for _, reason := range group.Reasons {
			entry := ledger.Entry{Group: group.Name, Effect: reason.Effect, Cause: reason.Text, IsHeld: isHeld}
			if reason.Shrinks {
				entry.Effect = ledger.Shrink
			}
			add(entry, reason.Edit)
		}
		if group.TakesSpare {
			const cause = "an update in place first adds a spare machine, and then removes an old one"
			add(ledger.Entry{Group: group.Name, Effect: ledger.Spare, Cause: cause, IsHeld: isHeld}, group.Reasons[0].Edit)
		}
	}
	if o.Before() == nil {
		return entries
	}

	// No pause holds these back.
	unknown := func(cause string) { add(ledger.Entry{Effect: cluster.Unknown, Cause: cause}, manifest.Change{}) }
	entries = append(entries, destruction(one, delivery.Declared{Object: o.Declared().Object, Delivery: o.Delivery()}, o.Live())...)
	if o.Rival() != "" {
		unknown(rivalry(o.Rival()))
	}
	isEdited := len(o.SpecChanges()) > 0
	if isEdited && o.Live() != nil && o.Live().IsStalled() {
		unknown("its topology has stalled, and an edit that frees it releases all that is pending")
	}
	if isEdited && o.MayDropLiveFields() {
		unknown(clientSideSync)
	}
	return entries
}

var clientSideSync = "its Application " + syncoption.Hazard(syncoption.NoServerSideApply)

func rivalry(application string) string { return "Application " + application + " delivers it too" }

// destruction has an entry where the sync of a Cluster or a TKC is no ordinary apply. live may be nil.
func destruction(one *change.Cluster, declared delivery.Declared, live *cluster.Cluster) ledger.Ledger {
	cause := audit.Destroys(declared.Delivery.App, &cluster.Cluster{Object: declared.Object}, live)
	if cause == "" {
		return nil
	}
	entry := ledger.Entry{Subject: one.Subject, Effect: cluster.Unknown, Cause: cause, Clue: change.Clue{Cluster: one}}
	if isRecreatedBySync(declared.Object) {
		entry.Effect = cluster.Delete
	}
	return ledger.Ledger{entry}
}

// addSync enters a sync, and warns of each edit that an ignore rule keeps from starting it.
func (claims *Claims) addSync(one *change.Cluster, o *predict.Outcome) {
	entries := OfSync(one, o)
	claims.Entries = append(claims.Entries, entries...)
	if slices.ContainsFunc(entries, func(entry ledger.Entry) bool { return entry.Effect == cluster.Delete && entry.Group == "" }) {
		claims.warnOfDeletion(one)
	}
	for _, hidden := range change.HiddenEdits(o) {
		message := fmt.Sprintf("the ignore rule %s hides the edit to %s, so it takes effect only with some later sync", hidden.Rule, hidden.Path)
		claims.Warnings.Add(report.Warning, report.RuleHidesField, o.Declared().Object, hidden.Path, message, "see `vks-cmp check`")
	}
}
