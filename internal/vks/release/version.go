// Package release knows VKS versions, OS image selectors and the catalog of
// releases, and resolves them as the Supervisor's webhook does.
package release

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"
)

// Version is a release's version, a Kubernetes version or a prefix of one, in the + spelling.
type Version string

// ParseVersion accepts every spelling: with or without the v, with + or ---.
func ParseVersion(text string) Version {
	if text = strings.ReplaceAll(text, "---", "+"); text != "" && text[0] != 'v' {
		text = "v" + text
	}
	return Version(text)
}

// Name spells the version as an object's name or a label.
func (v Version) Name() string { return strings.ReplaceAll(string(v), "+", "---") }

// HasPrefix reports whether prefix is v, or v cut at a delimiter.
func (v Version) HasPrefix(prefix Version) bool {
	rest, found := strings.CutPrefix(string(v), string(prefix))
	endsAtDelimiter := rest == "" || strings.ContainsRune(".+-", rune(rest[0]))
	return found && prefix != "" && endsAtDelimiter
}

// IsShort reports whether v stops before the build, so that it may match several releases.
func (v Version) IsShort() bool { return !namesBuild.MatchString(string(v)) }

var (
	namesBuild    = regexp.MustCompile(`\+[a-z]+\.\d`)
	releaseSuffix = regexp.MustCompile(`-(vkr|tkg)(\..*)?$`)
)

// Kubernetes is v without a release's suffix: what the Supervisor stores, unless v is short.
func (v Version) Kubernetes() Version { return Version(releaseSuffix.ReplaceAllString(string(v), "")) }

// SurvivesAdmission reports whether the Supervisor can store this spelling unchanged.
func SurvivesAdmission(spelled string) bool {
	v := ParseVersion(spelled)
	return string(v.Kubernetes()) == spelled && !v.IsShort()
}

// Numbers returns the major, minor and patch numbers that v has.
func (v Version) Numbers() []int {
	core, _, _ := strings.Cut(strings.TrimPrefix(string(v), "v"), "+")
	core, _, _ = strings.Cut(core, "-")
	numbers := make([]int, 0, 3)
	for part := range strings.SplitSeq(core, ".") {
		number, err := strconv.Atoi(part)
		if err != nil {
			break
		}
		numbers = append(numbers, number)
	}
	return numbers
}

// Minor is the minor version number, or -1.
func (v Version) Minor() int {
	if numbers := v.Numbers(); len(numbers) > 1 {
		return numbers[1]
	}
	return -1
}

// Compare orders versions part by part, numbers by value, so that vkr.10 is after vkr.9.
func (v Version) Compare(other Version) int {
	a, b := v.parts(), other.parts()
	for i := range min(len(a), len(b)) {
		x, xErr := strconv.Atoi(a[i])
		y, yErr := strconv.Atoi(b[i])
		order := cmp.Compare(a[i], b[i])
		if xErr == nil && yErr == nil {
			order = cmp.Compare(x, y)
		}
		if order != 0 {
			return order
		}
	}
	return cmp.Compare(len(a), len(b))
}

func (v Version) parts() []string {
	return strings.FieldsFunc(strings.TrimPrefix(string(v), "v"), func(r rune) bool { return strings.ContainsRune(".+-", r) })
}

// prefixLabels are the labels by which the Supervisor lets a selector name a version.
func (v Version) prefixLabels() []string {
	prefixes := []string{v.Name()}
	for i, r := range v {
		if strings.ContainsRune(".+-", r) {
			prefixes = append(prefixes, v[:i].Name())
		}
	}
	return prefixes
}
