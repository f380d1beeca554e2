package release

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"
)

// Labels that the Supervisor puts on releases and images.
const (
	LabelRelease   = "run.tanzu.vmware.com/tkr"
	LabelImage     = "run.tanzu.vmware.com/os-image"
	LabelLegacy    = "run.tanzu.vmware.com/legacy-tkr"
	labelK8s       = "run.tanzu.vmware.com/kubernetesVersion"
	labelOSName    = "os-name"
	labelOSVersion = "os-version"
)

// pinKeys are the labels that name one image.
var pinKeys = []string{"name", "vmi-name", "cvmi-name", LabelImage}

// Selector is a label selector that remembers how each term was spelled. The zero value selects everything.
type Selector struct{ terms []term }

type term struct {
	spelled string
	labels.Requirement
}

// ParseSelector reads a resolve-os-image or resolve-tkr annotation.
func ParseSelector(text string) (Selector, error) {
	if cached, known := selectors.Load(text); known {
		selector, _ := cached.(Selector)
		return selector, nil
	}
	if _, err := labels.Parse(text); err != nil {
		return Selector{}, fmt.Errorf("%q is not a label selector such as os-name=ubuntu,os-version=22.04", text)
	}
	var selector Selector
	depth, start := 0, 0
	for i, r := range text + "," {
		depth += strings.Count(string(r), "(") - strings.Count(string(r), ")")
		if r != ',' || depth > 0 {
			continue
		}
		spelled := strings.TrimSpace(text[start:i])
		start = i + 1
		requirements, _ := labels.ParseToRequirements(spelled)
		for _, requirement := range requirements {
			selector.terms = append(selector.terms, term{spelled, requirement})
		}
	}
	selectors.Store(text, selector)
	return selector, nil
}

// selectors caches ParseSelector, since a fleet repeats a few. No method changes a Selector.
var selectors sync.Map

// ParseOS reads the --os flag: a family, not an image.
func ParseOS(text string) (Selector, error) {
	selector, err := ParseSelector(text)
	if err != nil {
		return Selector{}, err
	}
	if _, named := selector.value(labelOSName); !named || len(selector.Pins()) > 0 {
		return Selector{}, errors.New("give an OS family such as os-name=ubuntu,os-version=22.04")
	}
	return selector, nil
}

func (s Selector) String() string {
	spelled := make([]string, len(s.terms))
	for i, t := range s.terms {
		spelled[i] = t.spelled
	}
	return strings.Join(spelled, ",")
}

// IsZero reports whether s has no term.
func (s Selector) IsZero() bool { return len(s.terms) == 0 }

// Same reports whether both have the same terms, however ordered or spaced.
func (s Selector) Same(other Selector) bool { return slices.Equal(s.canonical(), other.canonical()) }

func (s Selector) canonical() []string {
	terms := make([]string, len(s.terms))
	for i, t := range s.terms {
		if terms[i] = t.String(); t.selects() {
			terms[i] = t.Key() + "=" + strings.Join(t.Values().List(), "|")
		}
	}
	slices.Sort(terms)
	return slices.Compact(terms)
}

// Matches reports whether every term holds for the labels.
func (s Selector) Matches(set labels.Set) bool {
	for i := range s.terms {
		if !s.terms[i].Matches(set) {
			return false
		}
	}
	return true
}

// Contradicts reports whether a term fails for a label that the set has. It suits
// TKR_DATA's labels, which are only some of the image's.
func (s Selector) Contradicts(set labels.Set) bool {
	return slices.ContainsFunc(s.terms, func(t term) bool { return set.Has(t.Key()) && !t.Matches(set) })
}

// Excludes reports whether the two fix one label to different values, so that no image matches both.
func (s Selector) Excludes(other Selector) bool {
	return slices.ContainsFunc(s.terms, func(t term) bool {
		value, fixed := s.value(t.Key())
		return fixed && other.Contradicts(labels.Set{t.Key(): value})
	})
}

func (t *term) selects() bool {
	return t.Operator() == selection.Equals || t.Operator() == selection.DoubleEquals || t.Operator() == selection.In
}

func (t *term) pins() bool { return t.selects() && slices.Contains(pinKeys, t.Key()) }

// Pins returns the images that s names.
func (s Selector) Pins() []string {
	var images []string
	for _, t := range s.terms {
		if t.pins() {
			images = append(images, t.Values().List()...)
		}
	}
	slices.Sort(images)
	return slices.Compact(images)
}

// ReleaseTerm returns a term that ties s to one release or Kubernetes version, or "".
func (s Selector) ReleaseTerm() string {
	for _, t := range s.terms {
		byPrefix := t.Operator() == selection.Exists && len(Version(t.Key()).Numbers()) > 1
		namesRelease := t.Key() == LabelRelease || t.Key() == labelK8s
		byLabel := t.selects() && namesRelease
		if byPrefix || byLabel {
			return t.spelled
		}
	}
	return ""
}

func (s Selector) value(key string) (string, bool) {
	for _, t := range s.terms {
		if t.Key() == key && t.selects() && t.Values().Len() == 1 {
			return t.Values().List()[0], true
		}
	}
	return "", false
}

// and adds the terms of other, but those whose label s already fixes to that value.
func (s Selector) and(other Selector) Selector {
	out := Selector{terms: slices.Clone(s.terms)}
	for _, t := range other.terms {
		if value, fixed := out.value(t.Key()); !fixed || !t.selects() || t.Values().Len() != 1 || !t.Values().Has(value) {
			out.terms = append(out.terms, t)
		}
	}
	return out
}

func (s Selector) withoutPins() Selector {
	return Selector{terms: slices.DeleteFunc(slices.Clone(s.terms), func(t term) bool { return t.pins() })}
}

// selecting is the selector of the values that set has for keys.
func selecting(set labels.Set, keys ...string) Selector {
	var selector Selector
	for _, key := range keys {
		if one, err := ParseSelector(key + "=" + set[key]); err == nil && set[key] != "" {
			selector.terms = append(selector.terms, one.terms...)
		}
	}
	return selector
}

// NamesLinux reports whether the selector asks for an OS that is known to be Linux.
func (s Selector) NamesLinux() bool {
	name, _ := s.value(labelOSName)
	kind, _ := s.value("os-type")
	return kind == "linux" || slices.Contains([]string{"photon", "ubuntu", "rhel"}, name)
}
