package release

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
)

// Release is a KubernetesRelease or a TanzuKubernetesRelease.
type Release struct {
	Name       string
	Version    Version
	Kubernetes Version
	Labels     labels.Set
	// ImageNames are the images that it lists, and Images those of them that exist.
	ImageNames []string
	Images     []*Image
	// Unusable is "deactivated", "incompatible" or "invalid", or "".
	Unusable string
	// Spec is spec.kubernetes, which TKR_DATA repeats.
	Spec manifest.Value
}

// Image is an OSImage, or what a TKR_DATA entry tells of one.
type Image struct {
	Name       string
	Kubernetes Version
	Labels     labels.Set
	Unusable   string
	// Ref is spec.image.ref, which TKR_DATA repeats.
	Ref manifest.Value
	// derived are the labels that come from the spec.
	derived labels.Set
}

// OS names the image's operating system for people: "ubuntu 22.04".
func (i *Image) OS() string {
	return strings.TrimSpace(i.Labels[labelOSName] + " " + i.Labels[labelOSVersion])
}

// Family is the selector of the image's operating system.
func (i *Image) Family() Selector { return selecting(i.Labels, labelOSName, labelOSVersion) }

// IsCalled reports whether a pin or a machine template with this name means the image.
func (i *Image) IsCalled(name string) bool {
	refName, _ := manifest.At("name").Lookup(i.Ref)
	isItsName := i.Name == name || refName == name ||
		slices.ContainsFunc(pinKeys, func(key string) bool { return i.Labels[key] == name })
	return name != "" && isItsName
}

// Catalog is a Supervisor's releases and images. A nil Catalog is empty.
type Catalog struct {
	// releases are newest first.
	releases []*Release
	images   map[string]*Image
}

// IsRelease reports whether the object is a release of either kind.
func IsRelease(o *manifest.Object) bool {
	return o.Is("run.tanzu.vmware.com", "TanzuKubernetesRelease") || o.Is("kubernetes.vmware.com", "KubernetesRelease")
}

// NewCatalog collects the releases and images among objects.
func NewCatalog(objects []*manifest.Object) *Catalog {
	c := &Catalog{images: map[string]*Image{}}
	byName := map[string]*Release{}
	for _, o := range objects {
		switch {
		case o.GetKind() == "OSImage" && strings.HasSuffix(o.Group(), ".vmware.com"):
			c.images[o.GetName()] = readImage(o)
		case IsRelease(o):
			// A Supervisor serves each release under both kinds.
			r := readRelease(o)
			if twin := byName[r.Name]; twin != nil {
				if len(twin.ImageNames) > len(r.ImageNames) {
					r, twin = twin, r
				}
				r.Unusable = cmp.Or(r.Unusable, twin.Unusable)
				r.Labels = labels.Merge(twin.Labels, r.Labels)
			}
			byName[r.Name] = r
		}
	}
	c.releases = slices.SortedFunc(maps.Values(byName), func(a, b *Release) int {
		return cmp.Or(b.Version.Compare(a.Version), cmp.Compare(b.Name, a.Name))
	})
	for _, r := range c.releases {
		for _, name := range r.ImageNames {
			if image := c.images[name]; image != nil {
				r.Images = append(r.Images, image)
			}
		}
	}
	return c
}

func readRelease(o *manifest.Object) *Release {
	spec := manifest.At("spec")
	r := &Release{
		Name:    o.GetName(),
		Version: ParseVersion(cmp.Or(o.Text(spec.Field("version")), o.GetName())),
		Labels:  ownLabels(o),
		Spec:    o.Get(spec.Field("kubernetes")),
	}
	r.Kubernetes = cmp.Or(
		ParseVersion(cmp.Or(o.Text(spec.Field("kubernetes", "version")), o.Text(spec.Field("kubernetesVersion")))),
		r.Version.Kubernetes())
	r.Unusable = unusable(o, r.Labels)
	for _, prefix := range append(r.Version.prefixLabels(), r.Kubernetes.prefixLabels()...) {
		r.Labels[prefix] = ""
	}
	for _, item := range o.List(spec.Field("osImages")) {
		if name := manifest.New(item, "").Text(manifest.At("name")); !slices.Contains(r.ImageNames, name) {
			r.ImageNames = append(r.ImageNames, name)
		}
	}
	return r
}

func readImage(o *manifest.Object) *Image {
	spec := manifest.At("spec")
	image := &Image{
		Name:       o.GetName(),
		Kubernetes: ParseVersion(o.Text(spec.Field("kubernetesVersion"))),
		Ref:        o.Get(spec.Field("image", "ref")),
		derived:    labels.Set{},
	}
	for _, field := range []string{"type", "name", "version", "arch"} {
		image.derived["os-"+field] = o.Spelling(spec.Field("os", field))
	}
	imageType := o.Text(spec.Field("image", "type"))
	image.derived["image-type"] = imageType
	addRefLabels(image.derived, imageType, image.Ref)
	maps.DeleteFunc(image.derived, func(_, value string) bool { return value == "" })
	image.Labels = labels.Merge(ownLabels(o), image.derived)
	image.Unusable = unusable(o, image.Labels)
	for _, prefix := range image.Kubernetes.prefixLabels() {
		image.Labels[prefix] = ""
	}
	return image
}

func addRefLabels(set labels.Set, prefix string, ref manifest.Value) {
	if text, ok := manifest.Scalar(ref); ok {
		set[prefix] = strings.ReplaceAll(text, "+", "---")
	}
	for _, key := range manifest.Keys(ref) {
		inner, _ := manifest.At(key).Lookup(ref)
		addRefLabels(set, prefix+"-"+key, inner)
	}
}

func ownLabels(o *manifest.Object) labels.Set {
	set := labels.Set{}
	for _, key := range manifest.Keys(o.Get(manifest.At("metadata", "labels"))) {
		set[key], _ = o.Label(key)
	}
	return set
}

func unusable(o *manifest.Object, set labels.Set) string {
	for _, label := range []string{"deactivated", "incompatible", "invalid"} {
		if set.Has(label) {
			return label
		}
	}
	switch {
	case o.Condition("Compatible").IsFalse():
		return "incompatible"
	case o.Condition("Valid").IsFalse():
		return "invalid"
	}
	return ""
}

// HasReleases reports whether the catalog lists any release.
func (c *Catalog) HasReleases() bool { return c != nil && len(c.releases) > 0 }

// HasImages reports whether the catalog lists any image.
func (c *Catalog) HasImages() bool { return c != nil && len(c.images) > 0 }

// Release returns the release with this name or exact version, or nil.
func (c *Catalog) Release(nameOrVersion string) *Release {
	version := ParseVersion(nameOrVersion)
	for _, r := range c.all() {
		if r.Name == nameOrVersion || r.Version == version {
			return r
		}
	}
	return nil
}

// Image returns the image that goes by this name, or nil.
func (c *Catalog) Image(name string) *Image {
	if c == nil {
		return nil
	}
	if image := c.images[name]; image != nil {
		return image
	}
	for _, key := range slices.Sorted(maps.Keys(c.images)) {
		if c.images[key].IsCalled(name) {
			return c.images[key]
		}
	}
	return nil
}

func (c *Catalog) all() []*Release {
	if c == nil {
		return nil
	}
	return c.releases
}

// Matching returns the releases that a topology.version means, usable or not, newest first.
func (c *Catalog) Matching(version Version) []*Release {
	if exact := c.Release(version.Name()); exact != nil {
		return []*Release{exact}
	}
	var matching []*Release
	for _, r := range c.all() {
		if r.Version.HasPrefix(version) || r.Kubernetes.HasPrefix(version) {
			matching = append(matching, r)
		}
	}
	return matching
}

// Next returns the newest usable release that an upgrade from r can reach, or nil.
func (c *Catalog) Next(r *Release) *Release {
	nextMinor := r.Version.Minor() + 1
	for _, next := range c.all() {
		if next == r {
			break
		}
		if next.Unusable == "" && len(next.Images) > 0 && next.Version.Minor() <= nextMinor {
			return next
		}
	}
	return nil
}

// Select returns the release's usable images that the selector matches.
func (r *Release) Select(selector Selector) []*Image {
	var matches []*Image
	for _, image := range r.Images {
		if image.Unusable == "" && selector.Matches(image.Labels) {
			matches = append(matches, image)
		}
	}
	return matches
}

// Entry is the TKR_DATA entry that the Supervisor writes for nodes of this release and image.
func (r *Release) Entry(image *Image) manifest.Value {
	set := map[string]any{LabelRelease: r.Name, LabelImage: image.Name}
	for key, value := range image.derived {
		set[key] = value
	}
	return map[string]any{
		"kubernetesSpec": manifest.CopyValue(r.Spec),
		"labels":         set,
		"osImageRef":     manifest.CopyValue(image.Ref),
	}
}

// ImageOfEntry reads what a TKR_DATA entry tells of its image; nil if it names none.
func ImageOfEntry(version string, entry manifest.Value) *Image {
	o := manifest.New(entry, "")
	image := &Image{Kubernetes: ParseVersion(version), Labels: labels.Set{}, Ref: o.Get(manifest.At("osImageRef"))}
	recorded, _ := o.Get(manifest.At("labels")).(map[string]any)
	for key, value := range recorded {
		image.Labels[key], _ = manifest.Scalar(value)
	}
	if image.Name = cmp.Or(image.Labels[LabelImage], o.Text(manifest.At("osImageRef", "name"))); image.Name == "" {
		return nil
	}
	return image
}
