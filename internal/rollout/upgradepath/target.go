package upgradepath

import (
	"fmt"

	"github.com/vks-cmp/vks-cmp/internal/vks/release"
)

// Target is where an upgrade goes: Patch, Minor, or a version.
type Target string

// The targets that depend on where a Cluster stands.
const (
	Patch Target = "patch"
	Minor Target = "minor"
)

// ParseTarget reads --to.
func ParseTarget(text string) (Target, error) {
	if target := Target(text); target == Patch || target == Minor {
		return target, nil
	}
	version := release.ParseVersion(text)
	if version.Minor() < 0 || version.Numbers()[0] != 1 {
		return "", fmt.Errorf("--to takes patch, minor or a version such as v1.33, not %q", text)
	}
	return Target(version), nil
}

// from is the version, or its prefix, that the target means for a Cluster on current.
func (t Target) from(current release.Version) release.Version {
	switch t {
	case Patch:
		return release.OfMinor(current.Minor())
	case Minor:
		return release.OfMinor(current.Minor() + 1)
	}
	return release.Version(t)
}
