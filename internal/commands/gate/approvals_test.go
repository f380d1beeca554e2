package gate

import (
	"testing"

	"github.com/vks-cmp/vks-cmp/internal/base/filetree"
	"github.com/vks-cmp/vks-cmp/internal/change"
	"github.com/vks-cmp/vks-cmp/internal/judge/ledger"
	. "github.com/vks-cmp/vks-cmp/internal/testkit"
)

// storedApproval is format 1. Its digest is the SHA-256 of the object, the why and the binding of roll, as a JSON list.
const storedApproval = `format: 1
id: k3x9
reason: a larger class
approved:
- object: Cluster prod/payments
  why: roll
  digest: 719c93265b15947111e295aa84c7d5eb725f320a0f8db61787c63e10446e5671
`

var roll = Blocker{
	Object:     "Cluster prod/payments",
	Why:        "roll",
	Supervisor: "east",
	source:     ledger.Blocker{Subject: change.Subject{Supervisor: "east", Kind: "Cluster", Namespace: "prod", Name: "payments"}},
}

func load(t *testing.T, text string) (approvalFile, error) {
	Repo(t, Files{"a.approval": text})
	return loadApproval(filetree.Locate(In(t, "a.approval")))
}

func TestAStoredApprovalHoldsOnlyForItsOwnBlocker(t *testing.T) {
	t.Parallel()
	file, err := load(t, storedApproval)
	Must(t, err)
	otherChange, otherEffect, otherCluster := roll, roll, roll
	file.Approved[0].Digest = roll.digest()
	otherChange.source.Entries = ledger.Ledger{{Basis: "5678"}}
	otherEffect.Why = whyDelete
	otherCluster.Object = "Cluster prod/orders"

	var result Result
	result.applyApprovals([]Blocker{otherChange, roll, otherEffect, otherCluster}, []approvalFile{file})
	Equal(t, len(result.Blocking), 3)
	Equal(t, len(result.Approved), 1)
	Equal(t, result.Approved[0].digest(), roll.digest())
	Equal(t, result.Approved[0].Reason, "a larger class")
}

func TestAFileThatIsNoApprovalIsRefused(t *testing.T) {
	type example struct{ old, new, fault string }
	Table(t, map[string]example{
		"a later format": {"format: 1", "format: 2", "reads format 1, not 2"},
		"a blank reason": {"a larger class", "' '", "lacks its id, its reason"},
		"a cut digest":   {"719c93265b", "", "lacks its digest"},
		"an unknown key": {"id: k3x9", "id: k3x9\nall: true", "must be one mapping"},
	}, func(t *testing.T, test example) {
		_, err := load(t, Replace(t, storedApproval, test.old, test.new))
		Fails(t, err, "a.approval:1", test.fault)
	})
}

func TestTheNamesThatStandForABlockersCluster(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"payments", "prod/payments", "payments@east", "prod/payments@east"} {
		if !roll.concerns(name) {
			t.Errorf("%s does not stand for it", name)
		}
	}
	for _, name := range []string{"", "ments", "dev/payments", "payments@west", "payments@"} {
		if roll.concerns(name) {
			t.Errorf("%q stands for it", name)
		}
	}
}
