package sourceedit

import (
	"context"
	"slices"

	"github.com/vks-cmp/vks-cmp/internal/argocd"
	"github.com/vks-cmp/vks-cmp/internal/argocd/delivery"
	"github.com/vks-cmp/vks-cmp/internal/base/filetree"
	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
)

// FieldChange is one field of one object that is not yet as it should be. A lost or added object is one with no path.
type FieldChange struct {
	Object *manifest.Object
	manifest.Change
}

func (change FieldChange) key() string { return change.Object.Identity() + " " + change.Path.String() }

// target is a delivery, and what it should render.
type target struct {
	delivery.Delivery
	want []*manifest.Object
	// left is what EditTogether has yet to change.
	left []FieldChange
	// wantedChanges counts the fields in which want differs from what a neighbour renders now.
	wantedChanges int
}

// remaining renders with edits, and lists what is not yet as wanted.
func (t *target) remaining(ctx context.Context, edits delivery.Edits) ([]FieldChange, error) {
	have, err := t.Render(ctx, edits)
	return differences(have, t.want), err
}

// harmedObjects names the objects in which, with the new contents of the named files, a field is neither as it was nor as it is wanted.
func (t *target) harmedObjects(ctx context.Context, names []string, contents contentByName, edits func() delivery.Edits) []string {
	var harmed []string
	for _, name := range names {
		inFile, standsThere := t.harmedInFile(name, contents[name])
		if !standsThere {
			left, err := t.remaining(ctx, edits())
			return t.names(unexpectedChanges(left, differences(t.Written, t.want)), err)
		}
		harmed = append(harmed, inFile...)
	}
	return harmed
}

// harmedInFile is harmedObjects for objects that stand in the file as they are rendered, which needs no rendering.
func (t *target) harmedInFile(name string, content manifest.Content) (harmed []string, standsThere bool) {
	var written, want []*manifest.Object
	key := filetree.KeyOf(name)
	spellings := map[string]bool{}
	for _, read := range t.Reads {
		spellings[read.String()] = read.Key() == key
	}
	for i, o := range t.Written {
		if o.InFile() && spellings[o.File] {
			written, want = append(written, o), append(want, t.want[i])
		}
	}
	if len(written) == 0 {
		return nil, false
	}
	file, err := content.ParseTemplateValues()
	if err != nil {
		return t.names(nil, err), true
	}
	have, err := file.Objects()
	return t.names(unexpectedChanges(differences(have, want), differences(written, want)), err), true
}

// names spells the objects of the changes with their source. After an error it is the source alone.
func (t *target) names(changes []FieldChange, err error) (names []string) {
	origin := t.Source
	if t.App != nil {
		origin += ", Application " + t.App.GetName()
	}
	if err != nil {
		return []string{origin + " (which does not render here with the edit)"}
	}
	for _, change := range changes {
		names = append(names, change.Object.Title()+" ("+origin+")")
	}
	return names
}

// sharedValueError is the error for an edit that changes objects of the same source for which nothing is wanted. It is nil for
// other harm.
func (t *target) sharedValueError(file string, unwanted, left []FieldChange) error {
	others := slices.DeleteFunc(unwanted, func(change FieldChange) bool {
		return slices.ContainsFunc(left, func(own FieldChange) bool { return own.Object.Identity() == change.Object.Identity() })
	})
	if len(others) == 0 {
		return nil
	}
	return sharedValue(file, t.names(others, nil))
}

// differences compares a rendering with the wanted objects. It passes over an Application's
// fields, since an edit to those is proved by what the Application delivers.
func differences(have, want []*manifest.Object) []FieldChange {
	wanted := map[string]*manifest.Object{}
	for _, o := range want {
		wanted[o.Identity()] = o
	}
	if len(have) == 0 && len(want) > 0 {
		return []FieldChange{{Object: want[0]}}
	}
	var changes []FieldChange
	for _, o := range have {
		target := wanted[o.Identity()]
		if target == nil || len(have) != len(want) {
			return []FieldChange{{Object: o}}
		}
		for _, change := range manifest.Diff(o.Object, target.Object) {
			if !argocd.MakesApplications(o) && !cluster.IsByServer(cluster.Describe(change.Path)) {
				changes = append(changes, FieldChange{o, change})
			}
		}
	}
	return changes
}

// unexpectedChanges lists the changes that are not among allowed with the field still at its first value.
func unexpectedChanges(changes, allowed []FieldChange) []FieldChange {
	values := map[string]manifest.Value{}
	for _, change := range allowed {
		values[change.key()] = change.Old
	}
	return slices.DeleteFunc(slices.Clone(changes), func(change FieldChange) bool {
		value, known := values[change.key()]
		return known && manifest.Equal(value, change.Old)
	})
}
