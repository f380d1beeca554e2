package takesnapshot

import (
	"fmt"
	"testing"
	"time"

	. "github.com/vks-cmp/vks-cmp/internal/testkit"
)

func TestARefreshWritesOnlyNewsOrAWeekOldFile(t *testing.T) {
	snapshotOf := func(daysAgo, resourceVersion, replicas int) string {
		const text = "{apiVersion: v1, kind: ConfigMap, metadata: {name: vks-cmp-snapshot}, data: {taken: '%s'}}\n---\n" +
			"{apiVersion: cluster.x-k8s.io/v1beta1, kind: MachineDeployment, metadata: {name: a, resourceVersion: '%d'}, spec: {replicas: %d}}\n"
		return fmt.Sprintf(text, time.Now().UTC().AddDate(0, 0, -daysAgo).Format(time.DateOnly), resourceVersion, replicas)
	}
	type example struct {
		old       string
		isWritten bool
	}
	Table(t, map[string]example{
		"only a resourceVersion differs": {snapshotOf(5, 1, 3), false},
		"a week has passed":              {snapshotOf(7, 2, 3), true},
		"a pool has another size":        {snapshotOf(0, 2, 4), true},
		"the old file has no date":       {Replace(t, snapshotOf(0, 2, 3), "taken", "other"), true},
		"the old file is damaged":        {"[", true},
	}, func(t *testing.T, test example) {
		Repo(t, Files{"s.snapshot": test.old})
		isWritten, err := save(t.Context(), In(t, "s.snapshot"), Objects(t, snapshotOf(0, 2, 3)), resourceVersions)
		Must(t, err)
		Equal(t, []bool{isWritten, Read(t, "s.snapshot") != test.old}, []bool{test.isWritten, test.isWritten})
	})
}
