package release

import (
	"fmt"
	"slices"
	"strings"
)

// Pin is a selector that names an image, and what is known around it.
type Pin struct {
	Selector Selector
	// Version is the Cluster's topology.version.
	Version Version
	// Recorded are the images that TKR_DATA describes, for one that the catalog lacks.
	Recorded []*Image
	// OS is the user's word on the image's family; it may be zero.
	OS Selector
}

// PinStays says why a pin cannot be widened safely. It is no fault in the input.
type PinStays struct{ Cause string }

func (p *PinStays) Error() string { return p.Cause }

func stays(format string, args ...any) error { return &PinStays{fmt.Sprintf(format, args...)} }

// Pinned returns what is known of the one pinned image, or nil.
func (c *Catalog) Pinned(pin Pin) *Image {
	name := pin.Selector.Pins()[0]
	for _, image := range append([]*Image{c.Image(name)}, pin.Recorded...) {
		if image != nil && image.IsCalled(name) && len(image.Family().terms) == 2 {
			return image
		}
	}
	return nil
}

// Widen replaces an image pin by the narrowest family selector that still resolves
// to that image alone, so no node changes and the next upgrade resolves. The error
// is a *PinStays where that cannot be shown, and another where pin.OS is wrong.
func (c *Catalog) Widen(pin Pin) (Selector, error) {
	names := pin.Selector.Pins()
	if len(names) > 1 {
		return Selector{}, stays("it lists several images (%s); replace it by an OS family by hand", strings.Join(names, ", "))
	}
	image, family, own := c.Pinned(pin), pin.OS, pin.Selector.withoutPins()
	switch {
	case image == nil && family.IsZero():
		return Selector{}, stays(
			"nothing tells the OS of %s; give a snapshot that has the image (--snapshot), "+
				"or its family (--os os-name=NAME,os-version=VERSION)",
			names[0],
		)
	case image == nil:
		for _, key := range familyKeys {
			if value, fixed := family.value(key); fixed && own.Contradicts(map[string]string{key: value}) {
				return Selector{}, fmt.Errorf("--os %s contradicts the selector's own terms, %s", family, own)
			}
		}
	case pin.OS.Contradicts(image.Labels):
		return Selector{}, fmt.Errorf("--os %s contradicts the evidence: %s is %s", pin.OS, image.Name, image.OS())
	case own.Contradicts(image.Labels):
		return Selector{}, stays("its other terms (%s) contradict %s, which is %s", own, image.Name, image.OS())
	default:
		family = image.Family()
	}
	family = family.and(own)

	releases := c.Matching(pin.Version)
	holds := func(r *Release) bool {
		holdsByAlias := image != nil && slices.Contains(r.ImageNames, image.Name)
		return slices.Contains(r.ImageNames, names[0]) || holdsByAlias
	}
	if slices.ContainsFunc(releases, holds) {
		return widenInPlace(pin, image, family, releases, holds)
	}
	mayBeCurrent := image == nil || image.Kubernetes == "" || image.Kubernetes.HasPrefix(pin.Version)
	releaseIsKnown := image != nil && len(releases) > 0
	mayBeChoosing := pin.Version.IsShort() || releaseIsKnown
	if mayBeCurrent && mayBeChoosing {
		// The version has not moved, and the pin's own release is not in sight.
		return Selector{}, stays(
			"it may be choosing among several releases of %s; write the release's full version, or give a snapshot that has that release",
			pin.Version,
		)
	}
	for _, r := range releases {
		if matches := r.Select(family); r.Unusable == "" && len(matches) > 0 {
			return narrowLike(image, family, matches), nil
		}
	}
	return family, nil
}

// widenInPlace widens a pin whose image the version still offers.
func widenInPlace(pin Pin, image *Image, family Selector, releases []*Release, holds func(*Release) bool) (Selector, error) {
	// Each release that holds the pin must offer nothing else to the family.
	var home *Release
	for _, r := range releases {
		if !holds(r) {
			continue
		}
		home = r
		rivals := slices.DeleteFunc(r.Select(family), func(other *Image) bool { return other.IsCalled(pin.Selector.Pins()[0]) })
		if len(rivals) == 0 {
			continue
		}
		if image == nil {
			return Selector{}, stays("%s would select another image of %s: %s", family, r.Name, Describe(rivals))
		}
		terms, unique := distinguish(image, rivals)
		if !unique {
			return Selector{}, stays("no label that outlives %s tells %s from %s", r.Name, image.Name, Describe(rivals))
		}
		family = family.and(terms)
	}
	for _, r := range releases {
		wins := r.Version.Compare(home.Version) > 0 || home.Unusable != ""
		if wins && r.Unusable == "" && !holds(r) && len(r.Select(family)) > 0 {
			return Selector{}, stays(
				"it is choosing release %s, where %s alone would take %s; write the version as %s",
				home.Name,
				pin.Version,
				r.Name,
				home.Version,
			)
		}
	}
	return family, nil
}

// narrowLike adds the old image's labels to a family that a new release answers more than once.
func narrowLike(old *Image, family Selector, matches []*Image) Selector {
	if old == nil {
		return family
	}
	for _, key := range familyKeys {
		term := selecting(old.Labels, key)
		remaining := slices.DeleteFunc(slices.Clone(matches), func(image *Image) bool { return !term.Matches(image.Labels) })
		if len(remaining) > 0 && len(remaining) < len(matches) {
			family, matches = family.and(term), remaining
		}
	}
	return family
}
