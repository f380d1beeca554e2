// Package argoversion is the one table of what differs between versions of Argo CD.
package argoversion

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"

	utilversion "k8s.io/apimachinery/pkg/util/version"
)

// Version is a version of Argo CD. The zero value is one that nobody gave, and behaves as Default.
type Version struct {
	major, minor, patch int
	// hasPatch is false for X.Y, which stands for any release of that minor version.
	hasPatch bool
}

var (
	// Oldest is the oldest supported version.
	Oldest = Version{major: 2, minor: 14}
	// Default stands for a version that nobody gave. It is not the Newest, which would take server-side diff for granted.
	Default = Version{major: 3, minor: 5}
	// Newest is the last whose source the table follows.
	Newest = Version{major: 3, minor: 6}
)

// Trait is a behaviour that Argo CD gained in some version.
type Trait int

// The traits.
const (
	ProjectVariable Trait = iota
	KustomizeExtras
	TrackingByAnnotation
	SkipMarker
	BareKubeVersion
	AutomatedEnabled
	FileExclusions
	WholeDryRun
	EmptyListFiles
	LiveOptions
	ValuesGlobs
	ApplicationGuards
	Helm4
	TagPrefix
	ApplyImpliesServerDiff
	IgnoreAnnotation
	ResourceSelectors
	TemplateFunctionTpl
	BareComponents
	AnyExtension
)

// table gives each trait's first version, and its effect in words that finish "From Argo CD X.Y, ".
var table = [...]struct {
	major, minor int
	effect       string
}{
	ProjectVariable:        {3, 0, "$ARGOCD_APP_PROJECT_NAME has a value"},
	KustomizeExtras:        {3, 0, "kustomize.ignoreMissingComponents and labelIncludeTemplates are read"},
	TrackingByAnnotation:   {3, 0, "objects are tracked by annotation, not by label"},
	SkipMarker:             {3, 1, "a file that holds +argocd:skip-file-rendering is skipped"},
	BareKubeVersion:        {3, 1, "a chart sees the Kubernetes version without its suffix"},
	AutomatedEnabled:       {3, 1, "automated.enabled: false stops automatic sync"},
	WholeDryRun:            {3, 2, "server-side diff sends ignored fields with its dry run"},
	FileExclusions:         {3, 1, "a Git generator's files can be excluded"},
	EmptyListFiles:         {3, 2, "a generator's file that holds an empty list gives no Application"},
	LiveOptions:            {3, 3, "Replace=true and Force=true are read from the live object too"},
	ApplicationGuards:      {3, 4, "an Application's Prune and Delete options are its objects' defaults"},
	ValuesGlobs:            {3, 4, "a values file may be a glob, and one named twice is read once"},
	Helm4:                  {3, 5, "charts render with Helm 4"},
	TagPrefix:              {3, 5, "tagPrefix stands before a targetRevision that is a version or a range"},
	ApplyImpliesServerDiff: {3, 6, "ServerSideApply=true implies server-side diff"},
	IgnoreAnnotation:       {3, 6, "an object can have ignore rules in an annotation"},
	ResourceSelectors:      {3, 6, "resource.selectors hides the objects that lack some labels"},
	TemplateFunctionTpl:    {3, 6, "an ApplicationSet's templates have the function tpl"},
	BareComponents:         {3, 6, "ignoreMissingComponents skips a directory without a kustomization"},
	AnyExtension:           {3, 6, "directory.disableExtensionFilter is read"},
}

// Since is the first version that has the trait.
func (t Trait) Since() Version { return Version{major: table[t].major, minor: table[t].minor} }

// String says what changed, and when.
func (t Trait) String() string { return fmt.Sprintf("from Argo CD %s %s", t.Since(), table[t].effect) }

// Parse reads X.Y or X.Y.Z, also as `argocd version` prints it. "" is the zero Version.
func Parse(text string) (Version, error) {
	if text == "" {
		return Version{}, nil
	}
	parsed, err := utilversion.ParseGeneric(text)
	if err != nil || !spelling.MatchString(text) {
		return Version{}, fmt.Errorf("%q is not a version of Argo CD, such as 3.4 or 3.4.3", text)
	}
	v := Version{int(parsed.Major()), int(parsed.Minor()), int(parsed.Patch()), len(parsed.Components()) > 2}
	if v.before(Oldest) || v.major > Default.major {
		return Version{}, fmt.Errorf("vks-cmp supports Argo CD %s and %d.x, not %s", Oldest, Default.major, text)
	}
	return v, nil
}

// spelling is stricter than ParseGeneric, which takes "3.4.x" and "3.4 or so" for 3.4.
var spelling = regexp.MustCompile(`^v?\d+(\.\d+){1,2}([-+][\w.+-]+)?$`)

// IsGiven is false for the zero Version.
func (v Version) IsGiven() bool { return v != Version{} }

// Or returns v if it is given, and otherwise fallback.
func (v Version) Or(fallback Version) Version {
	if v.IsGiven() {
		return v
	}
	return fallback
}

// Has reports whether the version has the trait.
func (v Version) Has(trait Trait) bool { return !v.Or(Default).before(trait.Since()) }

// MayHave is Has for a trait that only those who have it would ask for. A version that nobody gave may be the newest.
func (v Version) MayHave(trait Trait) bool { return v.Or(Newest).Has(trait) }

// IsUnknown reports whether the version is newer than any that the table follows.
func (v Version) IsUnknown() bool { return Newest.before(v) }

// Exposure says whether a version has a flaw.
type Exposure int

// The exposures.
const (
	Unaffected Exposure = iota
	PerhapsAffected
	Affected
)

// LeaksSecretsInDiff is for CVE-2026-42880: with IncludeMutationWebhook=true, a read-only user can read the Application's Secrets.
func (v Version) LeaksSecretsInDiff() Exposure {
	lastPatch, hasFlaw := map[Version]int{{major: 3, minor: 2}: 10, {major: 3, minor: 3}: 8}[Version{major: v.major, minor: v.minor}]
	patchDecides := hasFlaw && !v.hasPatch
	switch {
	case !v.IsGiven() || patchDecides:
		return PerhapsAffected
	case hasFlaw && v.patch <= lastPatch:
		return Affected
	}
	return Unaffected
}

func (v Version) before(other Version) bool {
	return cmp.Or(v.major-other.major, v.minor-other.minor) < 0
}

// String is "" for the zero Version.
func (v Version) String() string {
	switch {
	case !v.IsGiven():
		return ""
	case v.hasPatch:
		return fmt.Sprintf("%d.%d.%d", v.major, v.minor, v.patch)
	}
	return fmt.Sprintf("%d.%d", v.major, v.minor)
}

// Spanning returns one version for each combination of these traits that Argo CD has had, oldest first.
func Spanning(traits []Trait) []Version {
	versions := []Version{Oldest}
	for _, trait := range slices.Sorted(slices.Values(traits)) {
		versions = append(versions, trait.Since())
	}
	return slices.Compact(versions)
}
