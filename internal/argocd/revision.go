package argocd

import (
	"strings"

	"github.com/Masterminds/semver/v3"
)

// ResolveTag returns the tag that a targetRevision stands for if it is a version or a range of versions, such as v1.*.
// Any other targetRevision is a name by itself, and so is a range that no tag matches. tags is called only for a range.
func ResolveTag(targetRevision, tagPrefix string, tags func() []string) (name string, isRange bool) {
	if _, err := semver.NewVersion(targetRevision); err == nil {
		return tagPrefix + targetRevision, false
	}
	allowed, err := semver.NewConstraint(targetRevision)
	if err != nil {
		return targetRevision, false
	}
	var highest *semver.Version
	for _, tag := range tags() {
		bare, hasPrefix := strings.CutPrefix(tag, tagPrefix)
		version, err := semver.NewVersion(bare)
		if !hasPrefix || err != nil || !allowed.Check(version) {
			continue
		}
		if highest == nil || version.GreaterThan(highest) {
			highest = version
		}
	}
	if highest == nil {
		return targetRevision, true
	}
	return tagPrefix + highest.Original(), true
}
