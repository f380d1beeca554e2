package supervisors

import (
	"context"
	"fmt"
	"time"

	"github.com/vks-cmp/vks-cmp/internal/base/filetree"
	"github.com/vks-cmp/vks-cmp/internal/base/gitrepo"
	"github.com/vks-cmp/vks-cmp/internal/vks/snapshot"
)

// ageOf returns the day on which a snapshot was taken, and a note if that is too long ago.
// recorded is "" for one that does not tell, which is as old as its commit.
func ageOf(file filetree.Path, recorded string) (taken time.Time, staleness string) {
	if recorded == "" && file.IsInRepository() {
		clone := gitrepo.Open(context.Background(), file.Home())
		defer clone.Close()
		recorded = clone.DayOf(file.Name(), file.StoredHash())
	}
	taken, days := snapshot.Age(recorded)
	if days > snapshot.FreshDays {
		const text = "The snapshot %s is of %s, and so %d days old. Run `vks-cmp snapshot`."
		staleness = fmt.Sprintf(text, file.InWorkTree(), recorded, days)
	}
	return taken, staleness
}

// TakeStaleness returns a note for each old snapshot that has been read, once.
func (r *Router) TakeStaleness() []string {
	notes := r.stale
	r.stale = nil
	if running, _ := r.Project.Running(); running != nil && !r.hasAgeOfArgoCD {
		if _, staleness := ageOf(r.Project.File(r.Project.ArgoCD.SnapshotPath()), running.Taken); staleness != "" {
			notes = append(notes, staleness)
		}
	}
	r.hasAgeOfArgoCD = true
	return notes
}
