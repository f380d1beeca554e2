package syncoption_test

import (
	"strings"
	"testing"

	. "github.com/vks-cmp/vks-cmp/internal/testkit"
	"github.com/vks-cmp/vks-cmp/internal/vks/syncoption"
)

func TestSet(t *testing.T) {
	t.Parallel()
	for before, after := range map[string]string{
		"":                   "A=1",
		"B=1":                "B=1 A=1",
		"A=2 B=1":            "A=1 B=1",
		"A=2 B=1 A=1":        "A=1 B=1",
		"AB=2 Prune=confirm": "AB=2 Prune=confirm A=1",
	} {
		Equal(t, syncoption.Set(strings.Fields(before), "A=1"), strings.Fields(after))
	}
}
