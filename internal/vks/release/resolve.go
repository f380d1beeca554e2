package release

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/vks-cmp/vks-cmp/internal/base/report"
)

// Query is what the Supervisor resolves for one Cluster.
type Query struct {
	Version Version
	// Releases is the resolve-tkr selector.
	Releases Selector
	// Groups has the control plane first.
	Groups []Group
	// Recorded is the release that a live Cluster has, or "" on creation.
	Recorded string
}

// Group is one node group of a Query.
type Group struct {
	Name     string
	Selector Selector
	// Current is the image that TKR_DATA gives the live group for the recorded release, if any.
	Current *Image
}

// Resolution is a release and an image for each group of the Query, in its order.
type Resolution struct {
	Release *Release
	Images  []*Image
}

// Reason is the kind of a Denial.
type Reason int

// The reasons for which the Supervisor cannot resolve a Cluster.
const (
	NoRelease Reason = iota
	ReleaseUnusable
	ImageMissing
	ImageAmbiguous
	ImagePinned
)

// Rule is the finding that reports the reason.
func (r Reason) Rule() report.Rule {
	return []report.Rule{report.ReleaseNotFound, report.ReleaseUnusable, report.ImageMissing, report.ImageAmbiguous,
		report.ImagePinned}[r]
}

// Denial says why a Query has no Resolution.
type Denial struct {
	Reason Reason
	// Group indexes the Query's groups; it is -1 where the version is at fault.
	Group      int
	Cause, Fix string
}

// Resolve answers as the Supervisor's webhook would: a Resolution, or at least one Denial.
func (c *Catalog) Resolve(query Query) (*Resolution, []Denial) {
	if resolution, denials, kept := c.keepRecorded(query); kept {
		return resolution, denials
	}
	matching := c.Matching(query.Version)
	var usable []*Release
	for _, r := range matching {
		if r.Unusable != "" || !query.Releases.Matches(r.Labels) {
			continue
		}
		usable = append(usable, r)
		if !slices.ContainsFunc(query.Groups, func(g Group) bool { return len(r.Select(g.Selector)) == 0 }) {
			return c.resolveIn(r, query.Groups, nil)
		}
	}
	if len(usable) > 0 {
		return c.resolveIn(usable[0], query.Groups, nil)
	}
	denial := Denial{Reason: ReleaseUnusable, Group: -1, Fix: c.nearest(query)}
	switch {
	case len(matching) == 0:
		denial.Reason, denial.Cause = NoRelease, fmt.Sprintf("no release matches version %s", query.Version)
	case matching[0].Unusable != "":
		denial.Cause = fmt.Sprintf("release %s is %s", matching[0].Name, matching[0].Unusable)
	default:
		denial.Cause = fmt.Sprintf("the resolve-tkr selector %q excludes release %s", query.Releases, matching[0].Name)
	}
	return nil, []Denial{denial}
}

// keepRecorded is the webhook's short cut on an update: the release stays while
// it and the control plane's image still match.
func (c *Catalog) keepRecorded(query Query) (resolution *Resolution, denials []Denial, kept bool) {
	recorded := c.Release(query.Recorded)
	if recorded == nil || !recorded.Version.HasPrefix(query.Version) || !query.Releases.Matches(recorded.Labels) {
		return nil, nil, false
	}
	var controlPlane *Image
	if current := query.Groups[0].Current; current != nil {
		controlPlane = c.Image(current.Name)
	} else if matches := recorded.Select(query.Groups[0].Selector); len(matches) == 1 {
		// Classes without TKR_DATA do not show the image.
		controlPlane = matches[0]
	}
	if controlPlane == nil || !query.Groups[0].Selector.Matches(controlPlane.Labels) {
		return nil, nil, false
	}
	settled := make([]*Image, len(query.Groups))
	for i, group := range query.Groups {
		if group.Selector.Matches(controlPlane.Labels) {
			if settled[i] = controlPlane; group.Current != nil {
				settled[i] = cmp.Or(c.Image(group.Current.Name), group.Current)
			}
		} else if recorded.Unusable != "" {
			denials = append(denials, Denial{Reason: ReleaseUnusable, Group: i, Fix: c.nearest(query),
				Cause: fmt.Sprintf("its image is resolved again on every change, and release %s is %s", recorded.Name, recorded.Unusable)})
		}
	}
	if denials == nil {
		resolution, denials = c.resolveIn(recorded, query.Groups, settled)
	}
	return resolution, denials, true
}

func (c *Catalog) resolveIn(r *Release, groups []Group, settled []*Image) (*Resolution, []Denial) {
	resolution := &Resolution{Release: r, Images: make([]*Image, len(groups))}
	copy(resolution.Images, settled)
	var denials []Denial
	for i, group := range groups {
		if resolution.Images[i] != nil {
			continue
		}
		image, denial := c.Pick(r, group.Selector)
		if resolution.Images[i] = image; denial != nil {
			denial.Group = i
			denials = append(denials, *denial)
		}
	}
	if denials != nil {
		return nil, denials
	}
	return resolution, nil
}

// Pick returns the one image of the release that the selector matches, or why there is not one.
func (c *Catalog) Pick(r *Release, selector Selector) (*Image, *Denial) {
	matches, pins := r.Select(selector), selector.Pins()
	switch {
	case len(matches) == 1:
		return matches[0], nil
	case len(matches) > 1:
		return nil, &Denial{
			Reason: ImageAmbiguous,
			Cause: fmt.Sprintf(
				"%q matches %d images of %s (%s), and exactly one must",
				selector,
				len(matches),
				r.Name,
				Describe(matches),
			),
			Fix: "add to the selector one of: " + strings.Join(distinguishingTerms(matches), " or "),
		}
	case len(pins) > 0 && !slices.ContainsFunc(pins, func(pin string) bool { return slices.Contains(r.ImageNames, pin) }):
		denial := &Denial{
			Reason: ImagePinned,
			Cause:  fmt.Sprintf("%s has no image for the pin %s", r.Name, selector),
			Fix:    "select an OS family instead; the release has " + Describe(r.Select(Selector{})),
		}
		if pinned := c.Image(pins[0]); pinned != nil && len(pins) == 1 {
			denial.Cause += fmt.Sprintf(" (%s, of %s)", pinned.OS(), pinned.Kubernetes)
			denial.Fix = "run `vks-cmp fix --write` to select " + pinned.Family().String()
		}
		return nil, denial
	}
	cause := fmt.Sprintf("%s has no image for %q", r.Name, selector)
	for _, name := range r.ImageNames {
		if image := c.images[name]; image == nil {
			cause += "; its OSImage " + name + " is missing from the Supervisor"
		} else if image.Unusable != "" && selector.Matches(image.Labels) {
			cause += "; its OSImage " + name + " is " + image.Unusable
		}
	}
	return nil, &Denial{Reason: ImageMissing, Cause: cause,
		Fix: "publish the image in the content library, or select one that the release has: " + Describe(r.Select(Selector{}))}
}

// Describe lists images with their operating systems.
func Describe(images []*Image) string {
	described := make([]string, len(images))
	for i, image := range images {
		described[i] = image.Name + " " + image.OS()
	}
	return cmp.Or(strings.Join(described, ", "), "none")
}

// familyKeys are the labels that tell a release's images apart and outlive the release.
var familyKeys = []string{labelOSName, labelOSVersion, "os-arch", "os-type", "content-library", "image-type"}

// distinguish returns the terms that set image apart from the others, and whether they do.
func distinguish(image *Image, others []*Image) (Selector, bool) {
	var terms Selector
	others = slices.DeleteFunc(slices.Clone(others), func(other *Image) bool { return other == image })
	for _, key := range familyKeys {
		term := selecting(image.Labels, key)
		remaining := slices.DeleteFunc(slices.Clone(others), func(other *Image) bool { return !term.Matches(other.Labels) })
		if len(remaining) < len(others) {
			terms, others = terms.and(term), remaining
		}
	}
	return terms, len(others) == 0
}

func distinguishingTerms(images []*Image) []string {
	choices := make([]string, len(images))
	for i, image := range images {
		terms, unique := distinguish(image, images)
		if choices[i] = terms.String(); !unique {
			choices[i] = "name=" + image.Name
		}
	}
	return choices
}

// nearest names the usable releases on both sides of a version.
func (c *Catalog) nearest(query Query) string {
	var newer, older []string
	for _, r := range c.all() {
		switch {
		case r.Unusable != "" || !query.Releases.Matches(r.Labels):
		case r.Version.Compare(query.Version) > 0:
			newer = append(newer, string(r.Version))
		default:
			older = append(older, string(r.Version))
		}
	}
	near := slices.Concat(newer[max(0, len(newer)-2):], older[:min(2, len(older))])
	if len(near) == 0 {
		return "the Supervisor has no usable release; synchronize its content library"
	}
	slices.Reverse(near)
	return "use a release that the Supervisor offers; the nearest are " + strings.Join(near, ", ")
}
