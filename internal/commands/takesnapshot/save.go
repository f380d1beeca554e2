package takesnapshot

import (
	"context"

	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/base/safefile"
	"github.com/vks-cmp/vks-cmp/internal/vks/snapshot"
)

// save writes a snapshot, unless the file is still fresh and differs only in churn. The first of the objects is the record.
func save(ctx context.Context, path string, objects []*manifest.Object, churn []manifest.Path) (isWritten bool, err error) {
	data, err := manifest.Encode(objects)
	if err != nil {
		return false, err
	}
	change, err := safefile.Replacing(path, data)
	if err != nil || isNothingNew(change.Old, data, churn) {
		return false, err
	}
	return true, safefile.Write(ctx, change)
}

var takenPath = manifest.At("data", "taken")

// Churn changes while nothing does that a report rests on.
var (
	resourceVersions = []manifest.Path{manifest.At("metadata", "resourceVersion")}
	// Argo CD's revisions move with each commit, that of a snapshot too.
	revisions = []manifest.Path{manifest.At("status", "sync", "revision"), manifest.At("status", "sync", "revisions")}
)

func isNothingNew(old, current []byte, churn []manifest.Path) bool {
	before, taken := essenceOf(old, churn)
	when, days := snapshot.Age(taken)
	if when.IsZero() || days >= snapshot.FreshDays {
		return false
	}
	after, _ := essenceOf(current, churn)
	return manifest.Equal(before, after)
}

// essenceOf is empty for a file that is no snapshot.
func essenceOf(data []byte, churn []manifest.Path) (documents []any, taken string) {
	file, err := manifest.ParseValues("", data)
	if err != nil {
		return nil, ""
	}
	for i, document := range file.Documents {
		o := manifest.New(document.Value, "")
		if i == 0 {
			taken = o.Text(takenPath)
			o.Remove(takenPath)
		}
		for _, path := range churn {
			o.Remove(path)
		}
		documents = append(documents, o.Content())
	}
	return documents, taken
}
