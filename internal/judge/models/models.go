// Package models is what is known of the effects of differences. A model is a pure function that claims the differences which it
// understands. Each lists what it knows by kind and field, and whatever none claims is unknown.
package models

import (
	"maps"
	"slices"
	"strings"

	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/base/report"
	"github.com/vks-cmp/vks-cmp/internal/change"
	"github.com/vks-cmp/vks-cmp/internal/judge/ledger"
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
)

// Model knows one sort of difference.
type Model struct {
	Name  string
	Claim func(*change.Change) Claims
}

// All are the models. None depends on what another has claimed.
var All = []Model{
	{"files", claimFiles},
	{"project file", claimSettings},
	{"unread sources", claimGaps},
	{"application fields", claimApplicationFields},
	{"cascade", claimCascade},
	{"protection", claimProtection},
	{"seal", claimRefusals},
	{"waiting work", claimWaitingWork},
	{"cluster fields", claimClusterFields},
	{"classes", claimClasses},
	{"secrets", claimSecrets},
	{"add-ons", claimAddons},
	{"Argo CD's settings", claimArgoCD},
	{"harmless things", claimHarmlessThings},
}

// Claims are a model's answer.
type Claims struct {
	Entries  ledger.Ledger
	Warnings report.Findings
	// Claimed are the differences that the Entries speak for.
	Claimed []change.Difference
}

// add enters an effect, and claims the difference that has caused it. That is nil where several have, which have their own claims.
func (c *Claims) add(cause change.Difference, entry ledger.Entry) {
	if cause != nil {
		c.Claimed = append(c.Claimed, cause)
		entry.Clue.Difference = cause
		// An entry about the subject itself shows what changes in it.
		if facts := cause.About(); entry.Effect == cluster.Unknown || entry.Subject != facts.Subject {
			entry.Basis += facts.Hashes[0] + " " + facts.Hashes[1]
		}
	}
	c.Entries = append(c.Entries, entry)
}

// harmless claims that a difference does nothing by itself, for a reason that follows its own text.
func (c *Claims) harmless(difference change.Difference, reason string) {
	facts := difference.About()
	c.add(difference, ledger.Entry{Subject: facts.Subject, Effect: cluster.None, Cause: facts.Text + "; " + reason})
}

// affect gives an effect to the whole of each Cluster. cause may be nil, as for add.
func (c *Claims) affect(cause change.Difference, clusters []*change.Cluster, effect ledger.Effect, text, cure string) {
	for _, one := range clusters {
		c.add(cause, ledger.Entry{Subject: one.Subject, Effect: effect, Cause: text, Cure: cure, Clue: change.Clue{Cluster: one}})
	}
}

// affectOne is affect for one Cluster.
func (c *Claims) affectOne(cause change.Difference, one *change.Cluster, effect ledger.Effect, text, cure string) {
	c.affect(cause, []*change.Cluster{one}, effect, text, cure)
}

// unknown says that a difference may do anything to its own subject. text follows the subject's name.
func (c *Claims) unknown(difference change.Difference, text, cure string) {
	facts := difference.About()
	finding := report.Finding{
		Rule: report.NotChecked, Severity: report.Unknown, File: facts.File, Line: facts.Line, Message: text, Fix: cure,
	}
	if facts.Subject.Kind != "" {
		finding.Object = facts.Subject.String()
	}
	c.add(difference, EntryOf(facts.Subject, finding))
}

// unknownFor says the same of some Clusters, or of the subject if there is none.
func (c *Claims) unknownFor(difference change.Difference, clusters []*change.Cluster, text, cure string) {
	subject := difference.About().Subject
	switch {
	case len(clusters) == 0:
		c.unknown(difference, "it "+text, cure)
	case len(clusters) == 1 && clusters[0].Subject == subject:
		c.affect(difference, clusters, cluster.Unknown, "it "+text, cure)
	default:
		c.affect(difference, clusters, cluster.Unknown, subject.String()+" "+text, cure)
	}
}

// warn adds a warning about a Cluster.
func (c *Claims) warn(rule report.Rule, one *change.Cluster, message, fix string) {
	warning := report.Finding{Rule: rule, Severity: report.Warning, Object: one.Subject.String(), Message: message, Fix: fix}
	warning.File = FileOf(one)
	c.Warnings = append(c.Warnings, warning)
}

// FileOf is the file or source that declares a Cluster, or did. For one that is only live, it is that of its Application, or "".
func FileOf(one *change.Cluster) string {
	switch {
	case one.After.Object != nil:
		file, _ := one.After.Place(nil)
		return file
	case one.Before.Object == nil && one.Tracker != nil:
		return one.Tracker.Written.File
	}
	return one.Before.Delivery.Source
}

// EntryOf is the entry of an error, or of a check that could not run.
func EntryOf(subject change.Subject, finding report.Finding) ledger.Entry {
	entry := ledger.Entry{Subject: subject, Effect: cluster.Unknown, Cause: finding.Message, Cure: finding.Fix, Finding: &finding}
	if finding.Severity == report.Error {
		entry.Effect = ledger.Error
	}
	entry.Basis, entry.Clue = finding.Binding, change.Clue{File: finding.File, Line: finding.Line}
	return entry
}

const readByHand = "read that change by hand, and approve it if it is meant"

// Unclaimed makes each of these differences unknown for the Clusters that it concerns.
func Unclaimed(differences []change.Difference) ledger.Ledger {
	var claims Claims
	for _, difference := range differences {
		facts := difference.About()
		claims.unknownFor(difference, facts.Clusters, facts.Text+", and what that does to Clusters is not known", readByHand)
	}
	return claims.Entries
}

// isWithin reports whether a path lies in one of some fields, each of which is spelled as words.
func isWithin(path manifest.Path, fields ...string) bool {
	return slices.ContainsFunc(fields, func(words string) bool { return path.Within(manifest.At(strings.Fields(words)...)) })
}

// changesOnly reports whether an object differs in no other fields than these.
func changesOnly(object *change.Object, fields ...string) bool {
	return !slices.ContainsFunc(object.Fields, func(field manifest.Change) bool { return !isWithin(field.Path, fields...) })
}

// holdsText reports whether a string anywhere in a value is exactly this text.
func holdsText(value manifest.Value, text string) bool {
	holdsIt := func(inner manifest.Value) bool { return holdsText(inner, text) }
	switch typed := value.(type) {
	case []any:
		return slices.ContainsFunc(typed, holdsIt)
	case map[string]any:
		return slices.ContainsFunc(slices.Collect(maps.Values(typed)), holdsIt)
	}
	return value == text
}
