package plan

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/base/report"
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
	"github.com/vks-cmp/vks-cmp/internal/vks/release"
)

func (c *change) imageReasons(old, group cluster.Group) []reason {
	from, to := c.From().Version, c.To().Version
	before, after := c.From().Image(old), c.To().Image(group)
	step := fmt.Sprintf("%s → %s", from, to)
	isImageUnknown := before == nil || after == nil
	switch {
	case c.VersionMoves():
		return []reason{{cluster.Roll, "version: " + step}}
	case before != nil && after != nil && before.Name != after.Name:
		return []reason{{cluster.Roll, fmt.Sprintf("image: %s (%s) → %s (%s)", before.Name, before.OS(), after.Name, after.OS())}}
	case from != to && !to.HasPrefix(from) && isImageUnknown:
		return []reason{{cluster.Roll, "release: " + step}}
	case from != to && !to.HasPrefix(from):
		return []reason{{cluster.Unknown, "release: " + step + ", with the same image"}}
	case from != to:
		return []reason{{cluster.Unknown, "version: " + step + "; only the live Cluster tells whether it has that release already"}}
	case c.entryChanges(old, group):
		return []reason{{cluster.Roll, "variable TKR_DATA: Git changes the entry for " + string(c.Before().Version())}}
	case c.SharesMovingImage(old):
		return []reason{{cluster.Unknown, "it shares the control plane's TKR_DATA entry, whose image changes"}}
	case before != nil && after != nil:
		return c.staleOverrideReasons(old, group, after)
	case c.LostEntry():
		return []reason{{cluster.Unknown, "the sync drops TKR_DATA, and the release is resolved anew"}}
	}
	return c.selectorReasons(old, group, before)
}

// staleOverrideReasons covers a new selector that the published resolver would not act
// on. Today's Supervisor may, so only its own dry run can rule out the roll.
func (c *change) staleOverrideReasons(old, group cluster.Group, kept *release.Image) []reason {
	was, _ := old.Selector(c.liveClass)
	now, _ := group.Selector(c.liveClass)
	if was.Same(now) || !now.Contradicts(cmp.Or(c.planner.state.Catalog().Image(kept.Name), kept).Labels) {
		return nil
	}
	c.planner.Findings.Add(
		report.Warning,
		report.TKRDataOverride,
		c.Declared().Object,
		group.SelectorPath(),
		fmt.Sprintf(
			"%s selects %s, but its TKR_DATA override can keep it on %s until the next upgrade",
			group.Title(),
			now,
			kept.OS(),
		),
		"see `vks-cmp check`",
	)
	if c.DryRun().Admitted {
		return nil
	}
	return []reason{{cluster.Roll, fmt.Sprintf("OS selector: %s → %s (effect unverified)", was, now)}}
}

func (c *change) entryChanges(old, group cluster.Group) bool {
	was, now := old.Entry(c.Before().Version()), group.Entry(c.Before().Version())
	written := cluster.Variables.Named(cluster.TKRData)
	inGit := c.Declared().Has(written) || c.Declared().Has(group.Overrides().Named(cluster.TKRData))
	return inGit && was != nil && now != nil && !manifest.Equal(was, now)
}

// selectorReasons judges a selector's change without the catalog.
func (c *change) selectorReasons(old, group cluster.Group, running *release.Image) []reason {
	was, wasKnown := old.Selector(c.liveClass)
	now, nowKnown := group.Selector(c.liveClass)
	text := fmt.Sprintf("OS selector: %s → %s", was, now)
	oldFilter, newFilter := c.Before().Get(cluster.ReleaseSelectorPath), c.After().Get(cluster.ReleaseSelectorPath)
	pins := now.Pins()
	knowsImage := running != nil && nowKnown
	switch {
	case !manifest.Equal(oldFilter, newFilter):
		return []reason{{cluster.Unknown, "the resolve-tkr selector changes, and may choose another release"}}
	case wasKnown == nowKnown && was.Same(now):
		return nil
	case knowsImage && now.Matches(running.Labels), knowsImage && slices.ContainsFunc(pins, running.IsCalled):
		// It is that image again or a denial, since exactly one must match.
		return nil
	case knowsImage && now.Contradicts(running.Labels), knowsImage && len(pins) > 0, wasKnown && nowKnown && was.Excludes(now):
		return []reason{{cluster.Roll, text}}
	}
	return []reason{{cluster.Unknown, text + "; a snapshot with the release's images would tell whether the image changes"}}
}
