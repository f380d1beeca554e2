package gate

import (
	"errors"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/vks-cmp/vks-cmp/internal/argocd/approval"
	"github.com/vks-cmp/vks-cmp/internal/base/filetree"
	"github.com/vks-cmp/vks-cmp/internal/base/report"
	"github.com/vks-cmp/vks-cmp/internal/change"
	"github.com/vks-cmp/vks-cmp/internal/judge/ledger"
)

// approvals are the files that a change writes, by their names.
type approvals struct {
	// fresh can approve something. spent are those that the base's history has held, and old those of format 1.
	fresh, spent, old map[string]approval.File
	// isHistoryCut is set for a shallow clone.
	isHistoryCut bool
}

// readApprovals opens those that differ from the base's. A fault in any other does not matter, since it approves nothing.
func readApprovals(c *change.Change) (a approvals, err error) {
	a = approvals{fresh: map[string]approval.File{}, spent: map[string]approval.File{}, old: map[string]approval.File{}}
	var names []string
	for changed := range change.Each[*change.File](c) {
		name := changed.Subject.Name
		if changed.IsRemoved() || path.Ext(name) != approval.Extension || !filetree.IsWithin(approval.Dir, name) {
			continue
		}
		switch file, fault := approval.Read(c.Sides().After.Join(name)); {
		case fault != nil:
			err = errors.Join(err, fmt.Errorf("%w; remove it, and run `vks-cmp approve` again", fault))
		case file.Format != approval.Format:
			a.old[name] = file
		case !strings.Contains(name, "\n"):
			a.fresh[name], names = file, append(names, name)
		}
	}
	if err != nil || len(names) == 0 {
		return a, err
	}

	clone, base := c.Sides().Clone()
	merged, err := clone.LinesEverAdded(base, "id:", names)
	for name, file := range a.fresh {
		if slices.ContainsFunc(merged, func(line string) bool { return strings.Contains(line, file.ID) }) {
			a.spent[name] = file
			delete(a.fresh, name)
		}
	}
	a.isHistoryCut = clone.IsShallow()
	return a, err
}

// asApproved are a blocker's entries as its file must hold them. A file of the base is spelled with the user's name for that, which goes.
func asApproved(blocker ledger.Blocker, baseSpelling *regexp.Regexp) (entries []approval.Entry) {
	for _, entry := range blocker.Entries {
		stored := entry.AsApproved()
		stored.Cause = strings.ToValidUTF8(baseSpelling.ReplaceAllString(stored.Cause, "$1$2"), "?")
		if !slices.Contains(entries, stored) {
			entries = append(entries, stored)
		}
	}
	return entries
}

func spellingOfBase(ref string) *regexp.Regexp {
	return regexp.MustCompile(`(^|[\s("])` + regexp.QuoteMeta(ref) + `:(\S)`)
}

// reasonFor is that of the file which holds all of a blocker's entries, or "".
func (a approvals) reasonFor(blocker Blocker) string {
	subject := blocker.source.Subject
	file := a.fresh[subject.ApprovalName()]
	lacks := func(entry approval.Entry) bool { return !slices.Contains(file.Approved, entry) }
	isOfAnother := file.Subject != subject.String() || file.Supervisor != subject.Supervisor
	if blocker.Why == whySeal || isOfAnother || slices.ContainsFunc(blocker.entries, lacks) {
		return ""
	}
	return file.Reason
}

// notes tell why a file does not approve what its author may think it does.
func (a approvals) notes(blocking, approved []Blocker) (notes []string) {
	if a.isHistoryCut && len(approved) > 0 {
		notes = append(notes, "The clone is shallow, so an approval that was merged long ago is not known to be spent. Fetch the whole history.")
	}
	if len(blocking) == 0 {
		return notes
	}
	for _, name := range slices.Sorted(maps.Keys(a.old)) {
		const note = "%s is an approval of format 1, with the reason %q. It does not say all that it approved, so approve again."
		notes = append(notes, fmt.Sprintf(note, name, a.old[name].Reason))
	}
	var spent, lapsed []string
	for _, blocker := range blocking {
		name := blocker.source.Subject.ApprovalName()
		if _, isSpent := a.spent[name]; isSpent && !slices.Contains(spent, name) {
			spent = append(spent, name)
		}
		if _, isFresh := a.fresh[name]; isFresh && blocker.isApprovedByDefault() && !slices.Contains(lapsed, name) {
			lapsed = append(lapsed, name)
		}
	}
	if len(spent) > 0 {
		const note = "The base has held %s before, such as %s. Once merged, a file approves nothing again."
		notes = append(notes, fmt.Sprintf(note, report.Plural(len(spent), "approval"), spent[0]))
	}
	if len(lapsed) > 0 {
		const note = "%s lapsed, such as %s. The change, or the base that it starts from, is no longer what was approved."
		notes = append(notes, fmt.Sprintf(note, report.Plural(len(lapsed), "approval"), lapsed[0]))
	}
	return notes
}
