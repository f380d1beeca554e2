package plan

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/vks-cmp/vks-cmp/internal/cluster"
	"github.com/vks-cmp/vks-cmp/internal/manifest"
	"github.com/vks-cmp/vks-cmp/internal/release"
	"github.com/vks-cmp/vks-cmp/internal/report"
)

// images is what is known of a Cluster's release and images on both sides of a change.
type images struct {
	// from and to are releases' versions, or as much of them as the Cluster spells.
	from, to release.Version
	// before and after lack the groups whose image is not known.
	before, after map[string]*release.Image
	// versionMoves is set for another Kubernetes version.
	versionMoves bool
	// lostEntry is set where the running version leaves TKR_DATA, so that the release is resolved anew.
	lostEntry bool
}

func imageKey(group cluster.Group) string { return group.Path.String() }

func (c *change) resolveImages() {
	catalog := c.state.Catalog()
	i := &c.images
	*i = images{from: c.before.Version(), to: c.requested.Version(), before: map[string]*release.Image{}, after: map[string]*release.Image{}}
	current := c.before
	if c.fromGit {
		current = c.assumedLive()
	}
	if recorded := current.RecordedRelease(); recorded != "" {
		i.from = release.ParseVersion(recorded)
	}
	recordImages(i.before, current, c.resolve(current, current, false))

	// The resolver sees the live release, and TKR_DATA as the apply leaves it.
	seen := current
	if !c.fromGit {
		seen = c.requested.Copy()
		seen.Set(cluster.VersionPath, string(current.Version()))
		seen.Set(cluster.ReleasePath, current.RecordedRelease())
		i.lostEntry = current.Groups()[0].RecordedImage(current.Version()) != nil && seen.Groups()[0].RecordedImage(current.Version()) == nil
		if i.lostEntry {
			seen = nil
		}
	}
	resolution := c.resolve(c.requested, seen, !c.admitted)
	switch {
	case c.admitted:
		i.to, i.lostEntry = release.ParseVersion(cmp.Or(c.after.RecordedRelease(), string(c.after.Version()))), false
		recordImages(i.after, c.after, c.resolve(c.after, c.after, false))
	case resolution != nil && (catalog.Release(string(i.from)) != nil || !i.from.HasPrefix(i.to)):
		i.to = resolution.Release.Version
		for index, group := range c.requested.Groups() {
			i.after[imageKey(group)] = resolution.Images[index]
		}
	case i.from.HasPrefix(i.to):
		// The recorded release stays while it matches.
		i.to = i.from
	}
	i.versionMoves = !i.from.Kubernetes().HasPrefix(i.to.Kubernetes()) && !i.to.Kubernetes().HasPrefix(i.from.Kubernetes()) ||
		!i.from.IsShort() && !i.to.IsShort() && i.from.Kubernetes() != i.to.Kubernetes()
}

// assumedLive is the base revision's Cluster as the Supervisor would hold it: the live
// one if that fits, else with the one release that its version can mean.
func (c *change) assumedLive() *cluster.Cluster {
	assumed := c.before.Copy()
	recorded := ""
	if c.live != nil && release.ParseVersion(c.live.RecordedRelease()).HasPrefix(assumed.Version()) {
		recorded = c.live.RecordedRelease()
	} else if matching := c.state.Catalog().Matching(assumed.Version()); len(matching) == 1 {
		recorded = matching[0].Name
	}
	if recorded != "" {
		assumed.Set(cluster.ReleasePath, recorded)
	}
	return assumed
}

func recordImages(into map[string]*release.Image, c *cluster.Cluster, resolution *release.Resolution) {
	for index, group := range c.Groups() {
		if image := group.RecordedImage(c.Version()); image != nil {
			into[imageKey(group)] = image
		} else if resolution != nil && resolution.Release.Name == c.RecordedRelease() {
			into[imageKey(group)] = resolution.Images[index]
		}
	}
}

func (c *change) resolve(target, live *cluster.Cluster, reportDenials bool) *release.Resolution {
	query, known := target.Query(c.state.Class(c.after), live)
	if !known || !c.state.Catalog().HasReleases() || !c.state.Catalog().HasImages() {
		return nil
	}
	resolution, denials := c.state.Catalog().Resolve(query)
	for _, denial := range denials {
		if path, cause := target.Locate(denial); reportDenials && len(c.edits) > 0 && !target.Paused() {
			c.Findings.Add(report.Error, denial.Reason.Rule(), c.declared.Object, path, "the Supervisor will deny this: "+cause, denial.Fix)
		}
	}
	return resolution
}

func (c *change) imageReasons(old, group cluster.Group) []reason {
	i := c.images
	before, after := i.before[imageKey(old)], i.after[imageKey(group)]
	step := fmt.Sprintf("%s → %s", i.from, i.to)
	switch {
	case i.versionMoves:
		return []reason{{cluster.Roll, "version: " + step}}
	case before != nil && after != nil && before.Name != after.Name:
		return []reason{{cluster.Roll, fmt.Sprintf("image: %s (%s) → %s (%s)", before.Name, before.OS(), after.Name, after.OS())}}
	case i.from != i.to && !i.to.HasPrefix(i.from) && (before == nil || after == nil):
		return []reason{{cluster.Roll, "release: " + step}}
	case i.from != i.to && !i.to.HasPrefix(i.from):
		return []reason{{cluster.Unknown, "release: " + step + ", with the same image"}}
	case i.from != i.to:
		return []reason{{cluster.Unknown, "version: " + step + "; only the live Cluster tells whether it has that release already"}}
	case c.entryChanges(old, group):
		return []reason{{cluster.Roll, "variable TKR_DATA: Git changes the entry for " + string(c.before.Version())}}
	case c.sharesMovingImage(old):
		return []reason{{cluster.Unknown, "it shares the control plane's TKR_DATA entry, whose image changes"}}
	case before != nil && after != nil:
		return c.staleOverrideReasons(old, group, after)
	case i.lostEntry:
		return []reason{{cluster.Unknown, "the sync drops TKR_DATA, and the release is resolved anew"}}
	}
	return c.selectorReasons(old, group, before)
}

// staleOverrideReasons covers a new selector that the published resolver would not act
// on. Today's Supervisor may, so only its own dry run can rule out the roll.
func (c *change) staleOverrideReasons(old, group cluster.Group, kept *release.Image) []reason {
	class := c.state.Class(c.after)
	was, _ := old.Selector(class)
	now, _ := group.Selector(class)
	if was.Same(now) || !now.Contradicts(cmp.Or(c.state.Catalog().Image(kept.Name), kept).Labels) {
		return nil
	}
	c.Findings.Add(report.Warning, report.TKRDataOverride, c.declared.Object, group.SelectorPath(),
		fmt.Sprintf("%s selects %s, but its TKR_DATA override can keep it on %s until the next upgrade", group.Title(), now, kept.OS()), "see `vks-cmp check`")
	if c.admitted {
		return nil
	}
	return []reason{{cluster.Roll, fmt.Sprintf("OS selector: %s → %s (effect unverified)", was, now)}}
}

func (c *change) entryChanges(old, group cluster.Group) bool {
	entry := func(g cluster.Group) manifest.Value {
		value, _ := manifest.At(string(c.before.Version())).Lookup(g.Variable(cluster.TKRData))
		return value
	}
	written := cluster.Variables.Named(cluster.TKRData)
	inGit := c.declared.Has(written) || c.declared.Has(group.Overrides().Named(cluster.TKRData))
	return inGit && entry(old) != nil && entry(group) != nil && !manifest.Equal(entry(old), entry(group))
}

// sharesMovingImage reports a pool that the resolver may skip while it rewrites the entry that the pool reads.
func (c *change) sharesMovingImage(old cluster.Group) bool {
	controlPlane := imageKey(c.before.Groups()[0])
	before, after, own := c.images.before[controlPlane], c.images.after[controlPlane], c.images.before[imageKey(old)]
	return !old.IsControlPlane() && !c.admitted && before != nil && after != nil && own != nil && before.Name != after.Name && own.Name == before.Name &&
		c.before.Generation(c.state.Class(c.before)) == cluster.Legacy
}

// selectorReasons judges a selector's change without the catalog.
func (c *change) selectorReasons(old, group cluster.Group, running *release.Image) []reason {
	class := c.state.Class(c.after)
	was, wasKnown := old.Selector(class)
	now, nowKnown := group.Selector(class)
	text := fmt.Sprintf("OS selector: %s → %s", was, now)
	oldFilter, newFilter := c.before.Get(cluster.ReleaseSelectorPath), c.after.Get(cluster.ReleaseSelectorPath)
	switch pins := now.Pins(); {
	case !manifest.Equal(oldFilter, newFilter):
		return []reason{{cluster.Unknown, "the resolve-tkr selector changes, and may choose another release"}}
	case wasKnown == nowKnown && was.Same(now):
		return nil
	case running != nil && nowKnown && (now.Matches(running.Labels) || slices.ContainsFunc(pins, running.IsCalled)):
		// It is that image again or a denial, since exactly one must match.
		return nil
	case running != nil && nowKnown && (now.Contradicts(running.Labels) || len(pins) > 0), wasKnown && nowKnown && was.Excludes(now):
		return []reason{{cluster.Roll, text}}
	}
	return []reason{{cluster.Unknown, text + "; a snapshot with the release's images would tell whether the image changes"}}
}
