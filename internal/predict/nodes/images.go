package nodes

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
	"github.com/vks-cmp/vks-cmp/internal/vks/release"
)

// imageReasons tell whether the group gets another release or image.
func (u update) imageReasons(old, group cluster.Group) []Reason {
	from, to := u.From().Version, u.To().Version
	before, after := u.From().Image(old), u.To().Image(group)
	step := fmt.Sprintf("%s → %s", from, to)
	version := u.editAt(cluster.VersionPath)
	isImageUnknown := before == nil || after == nil
	switch {
	case u.VersionMoves():
		return []Reason{roll("version: " + step).at(version)}
	case !isImageUnknown && before.Name != after.Name:
		text := fmt.Sprintf("image: %s (%s) → %s (%s)", before.Name, before.OS(), after.Name, after.OS())
		return []Reason{roll(text).at(u.editAt(group.SelectorPath()))}
	case from != to && !to.HasPrefix(from) && isImageUnknown:
		return []Reason{roll("release: " + step).at(version)}
	case from != to && !to.HasPrefix(from):
		return []Reason{unknown("release: " + step + ", with the same image").at(version)}
	case from != to:
		return []Reason{unknown("version: " + step + "; only the live Cluster tells whether it has that release already").at(version)}
	case u.entryChanges(old, group):
		return []Reason{roll("variable TKR_DATA: Git changes the entry for " + string(u.Before().Version()))}
	case u.SharesMovingImage(old):
		return []Reason{unknown("it shares the control plane's TKR_DATA entry, whose image changes")}
	case !isImageUnknown:
		return u.staleOverrideReasons(old, group, after)
	case u.LostEntry():
		return []Reason{unknown("the sync drops TKR_DATA, and the release is resolved anew")}
	}
	return u.selectorReasons(old, group, before)
}

// editAt has the field's new value as Git spells it.
func (u update) editAt(path manifest.Path) manifest.Change {
	return manifest.Change{Path: path, Old: u.Before().Get(path), New: u.Declared().Get(path)}
}

// staleOverrideReasons covers a new selector that the published resolver would not act
// on. Today's Supervisor may, so only its own dry run can rule out the roll.
func (u update) staleOverrideReasons(old, group cluster.Group, kept *release.Image) []Reason {
	was, _ := old.Selector(u.class)
	now, _ := group.Selector(u.class)
	if was.Same(now) || u.DryRun().Admitted || !now.Contradicts(cmp.Or(u.State().Catalog().Image(kept.Name), kept).Labels) {
		return nil
	}
	const text = "OS selector: %s → %s; its TKR_DATA override can keep it on %s until the next upgrade (effect unverified)"
	return []Reason{roll(fmt.Sprintf(text, was, now, kept.OS())).at(u.editAt(group.SelectorPath()))}
}

func (u update) entryChanges(old, group cluster.Group) bool {
	was, now := old.Entry(u.Before().Version()), group.Entry(u.Before().Version())
	written := cluster.Variables.Named(cluster.TKRData)
	inGit := u.Declared().Has(written) || u.Declared().Has(group.Overrides().Named(cluster.TKRData))
	return inGit && was != nil && now != nil && !manifest.Equal(was, now)
}

// selectorReasons judges a selector's change without the catalog.
func (u update) selectorReasons(old, group cluster.Group, running *release.Image) []Reason {
	was, wasKnown := old.Selector(u.class)
	now, nowKnown := group.Selector(u.class)
	text, edit := fmt.Sprintf("OS selector: %s → %s", was, now), u.editAt(group.SelectorPath())
	oldFilter, newFilter := u.Before().Get(cluster.ReleaseSelectorPath), u.After().Get(cluster.ReleaseSelectorPath)
	pins := now.Pins()
	knowsImage := running != nil && nowKnown
	switch {
	case !manifest.Equal(oldFilter, newFilter):
		return []Reason{unknown("the resolve-tkr selector changes, and may choose another release").at(u.editAt(cluster.ReleaseSelectorPath))}
	case wasKnown == nowKnown && was.Same(now):
		return nil
	case knowsImage && now.Matches(running.Labels), knowsImage && slices.ContainsFunc(pins, running.IsCalled):
		// It is that image again or a denial, since exactly one must match.
		return nil
	case knowsImage && now.Contradicts(running.Labels), knowsImage && len(pins) > 0, wasKnown && nowKnown && was.Excludes(now):
		return []Reason{roll(text).at(edit)}
	}
	return []Reason{unknown(text + "; a snapshot with the release's images would tell whether the image changes").at(edit)}
}
