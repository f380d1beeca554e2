package snapshot_test

import (
	"encoding/json"
	"maps"
	"slices"
	"testing"

	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	. "github.com/vks-cmp/vks-cmp/internal/testkit"
	"github.com/vks-cmp/vks-cmp/internal/vks/redact"
	"github.com/vks-cmp/vks-cmp/internal/vks/snapshot"
)

// moment is one write of Cluster API, as e2e's TestStatusIsNeverIdleAmidSeededRollouts recorded it.
type moment struct {
	Edit      string
	Object    json.RawMessage
	IsDeleted bool
	// IsUnfinished is set where a Machine had yet to come or go, and IsAtRest where all was done.
	IsUnfinished, IsAtRest bool
}

func TestProgressAgreesWithTheMachinesAtEachRecordedMoment(t *testing.T) {
	Table(t, map[string]string{
		"v1beta1": "testdata/moments-v1beta1.json.gz",
		"v1beta2": "testdata/moments-v1beta2.json.gz",
	}, func(t *testing.T, path string) {
		stored := map[string]*manifest.Object{}
		for i, one := range Recording[[]moment](t, path) {
			written := Objects(t, string(one.Object))[0]
			key := written.GetKind() + " " + written.GetName()
			stored[key] = written
			if one.IsDeleted {
				delete(stored, key)
			}
			live := slices.Collect(maps.Values(stored))
			exported, _, err := snapshot.Export(snapshot.Record{}, live, redact.Keep{})
			Must(t, err)

			progress := progressIn(t, live)
			isIdle := progress.IsKnown && progress.Detail() == ""
			if one.IsUnfinished && isIdle {
				t.Errorf("%s, moment %d: nothing is under way after a write to %s", one.Edit, i, key)
			}
			if one.IsAtRest && !isIdle {
				t.Errorf("%s, moment %d: all is done, and the progress is %+v", one.Edit, i, progress)
			}
			Equal(t, progressIn(t, exported), progress)
		}
	})
}
