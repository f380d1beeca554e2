package ledger_test

import (
	"fmt"
	"path"
	"testing"

	"github.com/vks-cmp/vks-cmp/internal/change"
	"github.com/vks-cmp/vks-cmp/internal/judge/ledger"
	. "github.com/vks-cmp/vks-cmp/internal/testkit"
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
)

func entry(name, group string, effect ledger.Effect) ledger.Entry {
	return ledger.Entry{Subject: change.Subject{Kind: "Cluster", Name: name}, Group: group, Effect: effect, Cause: string(effect)}
}

func TestNoEffectHidesAnother(t *testing.T) {
	t.Parallel()
	held := entry("b", "gpu", cluster.Roll)
	held.IsHeld = true
	entries := ledger.Ledger{
		entry("a", "pool", ledger.Shrink), entry("a", "pool", cluster.Roll), entry("a", "", cluster.Unknown), entry("a", "", ledger.Note),
		entry("a", "other", ledger.Spare), entry("b", "pool", cluster.Scale), held,
	}
	var got []string
	for _, blocker := range entries.Blockers() {
		got = append(got, fmt.Sprint(blocker.Why, " ", blocker.Subject.Name, " ", len(blocker.Entries)))
	}
	Equal(t, got, []string{"roll a 2", "roll b 1", "unknown a 1", "shrink a 1"})
}

func TestTheWordsOfFailOn(t *testing.T) {
	Table(t, map[string][]ledger.Effect{
		"delete":    {cluster.Unknown, cluster.Roll, cluster.Delete, ledger.Shrink},
		"roll":      {cluster.Unknown, cluster.Roll},
		"spare":     {cluster.Unknown, cluster.Roll},
		"unknown":   {cluster.Unknown},
		"unprotect": {cluster.Unknown},
		"shrink":    {ledger.Shrink},
		"scale":     nil,
	}, func(t *testing.T, want []ledger.Effect) {
		entries := ledger.Ledger{entry("a", "pool", ledger.Effect(path.Base(t.Name())))}
		var failing []ledger.Effect
		for _, word := range []ledger.Effect{cluster.Unknown, cluster.Roll, cluster.Delete, ledger.Shrink} {
			if entries.Blocks(word) {
				failing = append(failing, word)
			}
		}
		Equal(t, failing, want)
	})
}
