package appset_test

import (
	"testing"

	"github.com/vks-cmp/vks-cmp/internal/argocd/appset"
	. "github.com/vks-cmp/vks-cmp/internal/testkit"
)

func TestWhatASetHoldsBack(t *testing.T) {
	type example struct {
		spec           string
		edits, deletes int
	}
	Table(t, map[string]example{
		"nothing":          {"{}", 0, 0},
		"create-only":      {"{syncPolicy: {applicationsSync: create-only}}", 1, 1},
		"create-update":    {"{syncPolicy: {applicationsSync: create-update}}", 0, 1},
		"create-delete":    {"{syncPolicy: {applicationsSync: create-delete}}", 1, 0},
		"two ignore rules": {"{ignoreApplicationDifferences: [{jsonPointers: [/a]}, {jsonPointers: [/b]}]}", 2, 0},
	}, func(t *testing.T, test example) {
		got := example{spec: test.spec}
		for _, hold := range appset.Holds(Objects(t, "{apiVersion: a/v1, kind: ApplicationSet, metadata: {name: s}, spec: "+test.spec+"}")[0]) {
			if hold.OnlyPrunes {
				got.deletes++
			} else if hold.Detail != "null" {
				got.edits++
			}
		}
		Equal(t, []int{got.edits, got.deletes}, []int{test.edits, test.deletes})
	})
}
