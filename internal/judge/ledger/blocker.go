package ledger

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/vks-cmp/vks-cmp/internal/change"
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
)

// Blocker is one thing that keeps a change from being merged, until it is cured or approved.
type Blocker struct {
	Subject change.Subject
	// Why is one of the Words, or the rule of an error.
	Why string
	// Entries are those that it stands for. There is at least one.
	Entries Ledger
}

// Words are the effects that need approval, in the order of a report.
var Words = []Effect{cluster.Delete, cluster.Roll, cluster.Unknown, Uninstall, Shrink, Unprotect, Accept, Seal}

// Why is the word under which the entry blocks a change. It is "" for one that needs no approval.
func (e Entry) Why() string {
	switch {
	case e.Effect == Error:
		return string(e.Finding.Rule)
	case e.Effect == Spare:
		return string(cluster.Roll)
	case slices.Contains(Words, e.Effect):
		return string(e.Effect)
	}
	return ""
}

// Blockers has one for each Cluster and kind of effect, and then one for each other entry that needs approval.
func (l Ledger) Blockers() []Blocker {
	type key struct {
		subject change.Subject
		why     string
	}
	var ofClusters, others []Blocker
	indexes := map[key]int{}
	for _, entry := range l {
		own := Blocker{Subject: entry.Subject, Why: entry.Why(), Entries: Ledger{entry}}
		at, isKnown := indexes[key{own.Subject, own.Why}]
		switch {
		case own.Why == "":
		case entry.Finding != nil || !entry.Subject.IsCluster():
			others = append(others, own)
		case isKnown:
			ofClusters[at].Entries = append(ofClusters[at].Entries, entry)
		default:
			indexes[key{own.Subject, own.Why}] = len(ofClusters)
			ofClusters = append(ofClusters, own)
		}
	}
	slices.SortStableFunc(ofClusters, func(a, b Blocker) int {
		return cmp.Or(
			slices.Index(Words, Effect(a.Why))-slices.Index(Words, Effect(b.Why)),
			cmp.Compare(a.Subject.String(), b.Subject.String()),
			cmp.Compare(a.Subject.Supervisor, b.Subject.Supervisor),
		)
	})
	return append(ofClusters, others...)
}

// IsError reports whether a rule has found it.
func (b Blocker) IsError() bool { return b.Entries[0].Effect == Error }

// Object names what the blocker is about, which for a finding may be the Application of its Subject.
func (b Blocker) Object() string {
	if finding := b.Entries[0].Finding; finding != nil && finding.Object != "" {
		return finding.Object
	}
	return b.Subject.String()
}

// Message names the groups, and the first causes.
func (b Blocker) Message() string {
	const mostCauses = 3
	var groups, causes []string
	for _, entry := range b.Entries {
		if !slices.Contains(groups, entry.Group) {
			groups = append(groups, entry.Group)
		}
		if !slices.Contains(causes, entry.Cause) {
			causes = append(causes, entry.Cause)
		}
	}
	if more := len(causes) - mostCauses; more > 0 {
		causes = append(causes[:mostCauses], fmt.Sprintf("and %d more", more))
	}

	message := strings.Join(causes, "; ")
	switch first := b.Entries[0]; {
	case first.Finding != nil || first.OnNodes() == cluster.None:
		return message
	case slices.Contains(groups, ""):
		return "the whole cluster: " + message
	}
	return strings.Join(groups, ", ") + ": " + message
}

// Cure is the first that one of its entries names, or "".
func (b Blocker) Cure() string {
	for _, entry := range b.Entries {
		if entry.Cure != "" {
			return entry.Cure
		}
	}
	return ""
}

// Blocks reports whether something blocks that a word of `plan --fail-on` stands for. An error always does.
// Each of unknown, roll and delete includes those after it, and unknown also all else that needs approval but a shrink.
func (l Ledger) Blocks(words ...Effect) bool {
	return slices.ContainsFunc(l.Blockers(), func(b Blocker) bool {
		why := Effect(b.Why)
		return b.IsError() || slices.ContainsFunc(words, func(word Effect) bool {
			isOther := word == cluster.Unknown && why != Shrink
			return why == word || why == cluster.Delete || isOther
		})
	})
}
