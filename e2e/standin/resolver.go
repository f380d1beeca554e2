// Package standin plays the Supervisor's webhooks. It shares no code with the product,
// so that a fault in the product's resolver cannot hide behind the same fault here.
package standin

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
)

type image struct {
	name string
	// described are the labels that come from the spec, and all those with the object's own.
	described, all labels.Set
	usable         bool
}

type release struct {
	name, version, kubernetes string
	spec                      map[string]any
	images                    []image
	usable                    bool
}

// Catalog is releases, newest first.
type Catalog []release

func text(o map[string]any, fields ...string) string {
	value, _, _ := unstructured.NestedString(o, fields...)
	return value
}

// at returns the value itself, not a copy.
func at[T any](o map[string]any, fields ...string) T {
	value, _, _ := unstructured.NestedFieldNoCopy(o, fields...)
	typed, _ := value.(T)
	return typed
}

func mappings(o map[string]any, fields ...string) []map[string]any {
	var items []map[string]any
	for _, item := range at[[]any](o, fields...) {
		if mapping, ok := item.(map[string]any); ok {
			items = append(items, mapping)
		}
	}
	return items
}

func usable(o *unstructured.Unstructured) bool {
	for _, condition := range mappings(o.Object, "status", "conditions") {
		isRequired := condition["type"] == "Compatible" || condition["type"] == "Valid"
		if isRequired && condition["status"] == "False" {
			return false
		}
	}
	return !slices.ContainsFunc([]string{"deactivated", "incompatible", "invalid"}, labels.Set(o.GetLabels()).Has)
}

var digits = regexp.MustCompile(`\d+`)

// sortable pads numbers, so that text order is version order.
func sortable(version string) string {
	return digits.ReplaceAllStringFunc(version, func(number string) string { return fmt.Sprintf("%08s", number) })
}

// NewCatalog reads TanzuKubernetesReleases and OSImages.
func NewCatalog(objects []*unstructured.Unstructured) Catalog {
	images := map[string]image{}
	for _, o := range objects {
		if o.GetKind() != "OSImage" {
			continue
		}
		kind := text(o.Object, "spec", "image", "type")
		described := labels.Set{"image-type": kind, kind + "-name": text(o.Object, "spec", "image", "ref", "name")}
		for _, field := range []string{"type", "name", "version", "arch"} {
			described["os-"+field] = text(o.Object, "spec", "os", field)
		}
		images[o.GetName()] = image{o.GetName(), described, labels.Merge(o.GetLabels(), described), usable(o)}
	}
	var catalog Catalog
	for _, o := range objects {
		if o.GetKind() != "TanzuKubernetesRelease" {
			continue
		}
		r := release{
			name:       o.GetName(),
			version:    text(o.Object, "spec", "version"),
			kubernetes: text(o.Object, "spec", "kubernetes", "version"),
			spec:       at[map[string]any](o.Object, "spec", "kubernetes"),
			usable:     usable(o),
		}
		for _, listed := range mappings(o.Object, "spec", "osImages") {
			r.images = append(r.images, images[text(listed, "name")])
		}
		catalog = append(catalog, r)
	}
	slices.SortFunc(catalog, func(a, b release) int { return strings.Compare(sortable(b.version), sortable(a.version)) })
	return catalog
}

func (r release) answers(version string) bool {
	prefix := "v" + strings.TrimPrefix(strings.ReplaceAll(version, "---", "+"), "v")
	return regexp.MustCompile(`^` + regexp.QuoteMeta(prefix) + `($|[.+-])`).MatchString(r.version)
}

func (r release) matching(selector labels.Selector) []image {
	return slices.DeleteFunc(slices.Clone(r.images), func(i image) bool { return !i.usable || !selector.Matches(i.all) })
}

// newest is the newest release that has an image for every selector.
func (c Catalog) newest(version string, selectors []labels.Selector) (release, bool) {
	for _, r := range c {
		lacksImage := func(s labels.Selector) bool { return len(r.matching(s)) == 0 }
		if r.usable && r.answers(version) && !slices.ContainsFunc(selectors, lacksImage) {
			return r, true
		}
	}
	return release{}, false
}

func (c Catalog) named(name string) (release, bool) {
	for _, r := range c {
		if r.name == name {
			return r, true
		}
	}
	return release{}, false
}

func (r release) entry(i image) map[string]any {
	described := map[string]any{labelRelease: r.name, labelImage: i.name}
	for key, value := range i.described {
		described[key] = value
	}
	return map[string]any{"kubernetesSpec": r.spec, "labels": described, "osImageRef": map[string]any{"name": i.name}}
}
