package gate

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/base/report"
	"github.com/vks-cmp/vks-cmp/internal/change"
	"github.com/vks-cmp/vks-cmp/internal/predict"
)

// notesOfPins tell of edits that pass only because no Application reads them yet.
func notesOfPins(c *change.Change) []string {
	var files []string
	for file := range change.Each[*change.File](c) {
		if file.IsBehindPin {
			files = append(files, file.Subject.Name)
		}
	}
	if len(files) == 0 {
		return nil
	}
	const note = "Not judged: the change edits %s, such as %s, that an Application reads at another revision than the base. " +
		"That edit is judged when the Application moves to a revision that has it."
	return []string{fmt.Sprintf(note, report.Plural(len(files), "file"), files[0])}
}

// notesOfBacklog tell once of the Clusters whose state does not show the base yet.
func notesOfBacklog(c *change.Change) []string {
	count, files := 0, map[string]bool{}
	for _, one := range c.Clusters {
		if one.HasBacklog() && isBehind(one.BaseFromLive) {
			count++
			files[one.State.File] = true
		}
	}
	const assumption = "Under automatic sync the gate takes the base as synced. Otherwise it judges an edit with those that still wait."
	clusters := report.Plural(count, "Cluster")
	switch names := strings.Join(slices.Sorted(maps.Keys(files)), ", "); {
	case count == 0:
		return nil
	case names == "":
		return []string{"The Supervisor is behind the base branch for " + clusters + ". " + assumption}
	default:
		return []string{
			"The snapshot is behind the base branch for " + clusters + " (" + names + "). If it is old, run `vks-cmp snapshot`.",
			assumption,
		}
	}
}

// isBehind leaves out what a client-side apply drops. It does that however fresh the snapshot is.
func isBehind(o *predict.Outcome) bool {
	isClientSide := o.Delivery().ClientSide(o.Declared().Object)
	return o.Before() == nil || slices.ContainsFunc(o.SpecChanges(), func(edit manifest.Change) bool {
		return !isClientSide || edit.New != nil
	})
}

// notesOfUnapplied tell of edits to an Application's file that does not count, since Argo CD has that Application from elsewhere.
func notesOfUnapplied(c *change.Change) (notes []string) {
	for file := range change.Each[*change.File](c) {
		if slices.Contains(c.After.UnappliedFiles, file.Subject.Name) {
			notes = append(notes, "Not judged: nothing is known to apply "+file.Subject.Name+". Argo CD's own Application of that name counts.")
		}
	}
	return notes
}

// notesOfUnsealed name the Clusters that a sealed fleet leaves out, since nothing else would show that the seal does not hold them.
func notesOfUnsealed(c *change.Change) []string {
	var unsealed []string
	hasSeals := false
	for _, one := range c.Clusters {
		switch {
		case one.After.Object == nil || one.IsTKC():
		case one.After.Delivery.Seal != nil:
			hasSeals = true
		default:
			unsealed = append(unsealed, manifest.JoinName(one.Subject.Namespace, one.Subject.Name))
		}
	}
	if !hasSeals || len(unsealed) == 0 {
		return nil
	}
	const note = "The fleet is sealed but for %s, such as %s. `vks-cmp patch --plugin --seal` seals more, or says why it cannot."
	return []string{fmt.Sprintf(note, report.Plural(len(unsealed), "Cluster"), unsealed[0])}
}
