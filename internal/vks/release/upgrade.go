package release

import (
	"slices"
	"strconv"
	"strings"
)

// Offered lists the usable releases that a version means and the selector allows, newest first.
func (c *Catalog) Offered(version Version, allowed Selector) []*Release {
	return slices.DeleteFunc(c.Matching(version), func(r *Release) bool { return r.Unusable != "" || !allowed.Matches(r.Labels) })
}

// Newest is the newest usable release's version, or "".
func (c *Catalog) Newest() Version {
	for _, r := range c.all() {
		if r.Unusable == "" {
			return r.Version
		}
	}
	return ""
}

// OfMinor spells a minor version of Kubernetes 1.
func OfMinor(minor int) Version { return Version("v1." + strconv.Itoa(minor)) }

// Spell writes the release's version in the style of another spelling, and as short as that one. It is
// longer only where the short form would be ambiguous, as the function tells.
func (r *Release) Spell(like string, isAmbiguous func(Version) bool) string {
	shape := ParseVersion(like)
	core, _, _ := strings.Cut(string(r.Version), "+")
	forms := []Version{OfMinor(r.Version.Minor()), Version(core), r.Kubernetes, r.Version}
	precision := 0
	switch {
	case shape.Kubernetes() != shape:
		precision = 3
	case strings.Contains(string(shape), "+"):
		precision = 2
	case len(shape.Numbers()) > 2:
		precision = 1
	}
	for precision < len(forms)-1 && isAmbiguous(forms[precision]) {
		precision++
	}
	spelled := string(forms[precision])
	if strings.Contains(like, "---") {
		spelled = forms[precision].Name()
	}
	if !strings.HasPrefix(like, "v") && strings.Count(spelled, ".") > 1 {
		return spelled[1:]
	}
	return spelled
}

// SameOS reports whether two images have one operating system. Photon's 5 is also spelled 5.0.
func (i *Image) SameOS(other *Image) bool {
	return strings.TrimSuffix(i.OS(), ".0") == strings.TrimSuffix(other.OS(), ".0")
}

// Keeping returns the selector that gives nodes of the running image the same OS in this release:
// without a pin, and with the terms that tell that image from its rivals. found is false if it has none.
func (r *Release) Keeping(selector Selector, running *Image) (kept Selector, found bool) {
	kept = selector.withoutPins()
	matches := r.Select(kept)
	same := slices.DeleteFunc(slices.Clone(matches), func(image *Image) bool { return !image.SameOS(running) })
	if len(same) == 0 {
		return selector, false
	}
	if len(same) < len(matches) || len(selector.Pins()) > 0 {
		kept = kept.and(same[0].Family())
	}
	return narrowLike(running, kept, same), true
}
