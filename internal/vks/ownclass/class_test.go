package ownclass_test

import (
	"testing"

	. "github.com/vks-cmp/vks-cmp/internal/testkit"
	"github.com/vks-cmp/vks-cmp/internal/vks/ownclass"
)

// e2e's TestCheckAgreesWithTheServerOnSeededClasses records the answers.
func TestCheckAgreesWithTheWebhook(t *testing.T) {
	type answer struct {
		Title, Class string
		Denied       bool
	}
	answers := Recording[[]answer](t, "testdata/seeded-classes.json.gz")
	Equal(t, len(answers) > 100, true)
	for _, one := range Sample(answers) {
		if err := ownclass.Check(Objects(t, one.Class)[0]); (err != nil) != one.Denied {
			t.Errorf("%s: denied is %v, and the check says: %v", one.Title, one.Denied, err)
		}
	}
}

func TestFaultsThatTheWebhookNeverSees(t *testing.T) {
	const class = `apiVersion: cluster.x-k8s.io/v1beta1
kind: ClusterClass
metadata: {name: own, namespace: prod}
spec:
  infrastructure: {ref: {apiVersion: example.com/v1, kind: ClusterTemplate, name: a}}
  controlPlane: {ref: {apiVersion: example.com/v1, kind: PlaneTemplate, name: b, namespace: prod}}
  patches: []
`
	Must(t, ownclass.Check(Objects(t, class)[0]))
	borrowing := Replace(t, class, "b, namespace: prod", "b, namespace: public")
	Fails(t, ownclass.Check(Objects(t, borrowing)[0]), ":6: ClusterClass prod/own", "public")
	Fails(t, ownclass.Check(Objects(t, Replace(t, class, "[]", "none"))[0]), ":7: ", "patches must be a list")
}
