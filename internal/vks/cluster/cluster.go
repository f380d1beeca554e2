// Package cluster is one view of v1beta1 and v1beta2 Clusters, and the one table
// of who writes each field, whether it is secret, and what changing it does.
package cluster

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/vks/release"
	"github.com/vks-cmp/vks-cmp/internal/vks/syncoption"
)

// APIGroup is Cluster API's group.
const APIGroup = "cluster.x-k8s.io"

// Annotations that vks-cmp computes.
const (
	AnnotationDigest   = "vks-cmp/declared-digest"
	AnnotationIgnore   = "vks-cmp/ignore-differences"
	AnnotationWarnings = "vks-cmp/warnings"
)

// Annotations that users and other programs write.
const (
	AnnotationManaged          = "vks-cmp/managed"
	AnnotationKeepImage        = "vks-cmp/keep-os-image"
	AnnotationSyncOptions      = "argocd.argoproj.io/sync-options"
	AnnotationLastApplied      = "kubectl.kubernetes.io/last-applied-configuration"
	AnnotationSkipRebase       = "kubernetes.vmware.com/skip-auto-cc-rebase"
	AnnotationOSSelector       = "run.tanzu.vmware.com/resolve-os-image"
	AnnotationUnsafeVersion    = "unsafe.topology.cluster.x-k8s.io/disable-update-version-check"
	AnnotationConcurrency      = "topology.cluster.x-k8s.io/upgrade-concurrency"
	AnnotationSkipSystemChecks = "kubernetes.vmware.com/dangerous-skip-misconfigured-software-check-for-update"
	// AnnotationPausedForAddons stands beside spec.paused while the Supervisor upgrades a Cluster's add-ons.
	AnnotationPausedForAddons = "tkg.tanzu.vmware.com/paused"
	annotationReleases        = "run.tanzu.vmware.com/resolve-tkr"
)

// Where Argo CD may name an object's Application.
const (
	AnnotationTracking = "argocd.argoproj.io/tracking-id"
	LabelArgoInstance  = "argocd.argoproj.io/instance"
	LabelInstance      = "app.kubernetes.io/instance"
)

// PublicNamespace holds the stock classes from VKS 3.4 on.
const PublicNamespace = "vmware-system-vks-public"

// Paths that both API versions share.
var (
	APIVersionPath  = manifest.At("apiVersion")
	Metadata        = manifest.At("metadata")
	NamePath        = Metadata.Field("name")
	NamespacePath   = Metadata.Field("namespace")
	Annotations     = manifest.At("metadata", "annotations")
	Labels          = manifest.At("metadata", "labels")
	SyncOptionsPath = Annotations.Field(AnnotationSyncOptions)
	Spec            = manifest.At("spec")
	PausedPath      = Spec.Field("paused")
	Topology        = Spec.Field("topology")
	VersionPath     = Topology.Field("version")
	Variables       = Topology.Field("variables")
	Pools           = Topology.Field("workers", "machineDeployments")
	Network         = Spec.Field("clusterNetwork")
	PodRanges       = Network.Field("pods", "cidrBlocks")
	ServiceRanges   = Network.Field("services", "cidrBlocks")
	// ReleasePath is the label in which the Supervisor records the release.
	ReleasePath = Labels.Field(release.LabelRelease)
	// ReleaseSelectorPath is the annotation that filters releases.
	ReleaseSelectorPath = Annotations.Field(annotationReleases)
)

// Cluster is a Cluster API Cluster with a managed topology.
type Cluster struct{ *manifest.Object }

// From returns the object as a Cluster if it is one, of VKS or not.
func From(o *manifest.Object) (*Cluster, bool) {
	version := o.GroupVersionKind().Version
	isUnknownVersion := version != "v1beta1" && version != "v1beta2"
	if !o.Is(APIGroup, "Cluster") || isUnknownVersion || !o.Has(Topology) {
		return nil, false
	}
	return &Cluster{o}, true
}

// IsClusterAPI reports whether the object is of Cluster API or one of its providers.
func IsClusterAPI(o *manifest.Object) bool { return strings.HasSuffix("."+o.Group(), "."+APIGroup) }

// HoldsNodes reports whether the object is a VKS Cluster or a TanzuKubernetesCluster, whose loss is that of a cluster.
func HoldsNodes(o *manifest.Object) bool { return IsVKSCluster(o) || IsTKC(o) }

// LastApplied returns the manifest of an object's last client-side apply, or nil.
func LastApplied(o *manifest.Object) *manifest.Object {
	text, _ := o.Annotation(AnnotationLastApplied)
	applied, _ := manifest.FromJSON([]byte(text), "")
	return applied
}

// Select returns the VKS Clusters among objects. They share their content with the objects.
func Select(objects []*manifest.Object) []*Cluster {
	var clusters []*Cluster
	for _, o := range objects {
		if IsVKSCluster(o) {
			clusters = append(clusters, &Cluster{o})
		}
	}
	return clusters
}

// IsVKSCluster reports whether the object is a Cluster for which IsVKS holds.
func IsVKSCluster(o *manifest.Object) bool {
	c, ok := From(o)
	return ok && c.IsVKS()
}

// Copy returns a deep copy.
func (c *Cluster) Copy() *Cluster { return &Cluster{c.Object.Copy()} }

var vksImage = regexp.MustCompile(`\bc?vmi-|content-library`)

// IsVKS looks for what only a Supervisor's Clusters have. Standalone TKG also has
// TKR_DATA, the resolver's annotations and +vmware versions, so those prove nothing.
func (c *Cluster) IsVKS() bool {
	if managed, err := strconv.ParseBool(c.annotation(AnnotationManaged)); err == nil {
		return managed
	}
	class := c.Class()
	if class.IsStock() || class.Namespace == PublicNamespace || strings.Contains(string(c.Version()), "-vkr.") {
		return true
	}
	for _, key := range append(manifest.Keys(c.Get(Annotations)), manifest.Keys(c.Get(Labels))...) {
		if strings.HasPrefix(key, "kubernetes.vmware.com/") {
			return true
		}
	}
	return slices.ContainsFunc(c.Groups(), func(g Group) bool {
		isStockPool := g.Class() == StockWorkerClass && strings.Contains(string(c.Version()), "+vmware.")
		return g.Variable("vmClass") != nil || vksImage.MatchString(c.Text(g.SelectorPath())) || isStockPool
	})
}

func (c *Cluster) annotation(key string) string {
	value, _ := c.Annotation(key)
	return value
}

// Version is topology.version.
func (c *Cluster) Version() release.Version { return release.ParseVersion(c.Spelling(VersionPath)) }

// RecordedRelease is the release that the Supervisor resolved a live Cluster to, or "".
func (c *Cluster) RecordedRelease() string {
	name, _ := c.Label(release.LabelRelease)
	return name
}

// Paused reports whether controllers and the release resolver leave the Cluster alone.
func (c *Cluster) Paused() bool {
	_, annotated := c.Annotation(APIGroup + "/paused")
	return annotated || c.Get(PausedPath) == true
}

// IsBeingDeleted reports whether a live Cluster has a deletion timestamp.
func (c *Cluster) IsBeingDeleted() bool { return c.Has(Metadata.Field("deletionTimestamp")) }

// SkipsRebase reports whether a version change leaves the class alone.
func (c *Cluster) SkipsRebase() bool {
	_, skips := c.Annotation(AnnotationSkipRebase)
	return skips
}

// The places of the class in v1beta2 and in v1beta1.
var (
	classRefName, classRefNamespace = Topology.Field("classRef", "name"), Topology.Field("classRef", "namespace")
	className, classNamespace       = Topology.Field("class"), Topology.Field("classNamespace")
)

// ClassRef names a ClusterClass. An empty Namespace is the Cluster's own.
type ClassRef struct{ Namespace, Name string }

// IsStock reports whether the class ships with VKS.
func (r ClassRef) IsStock() bool {
	return r.Name == "tanzukubernetescluster" || stockClass.MatchString(r.Name)
}

var stockClass = regexp.MustCompile(`^builtin-generic(-v\d+\.\d+\.\d+)?$`)

// StockVersion is the version in a stock class's name; the oldest class has none and counts as v0.
func (r ClassRef) StockVersion() release.Version {
	if version, found := strings.CutPrefix(r.Name, "builtin-generic-"); found {
		return release.Version(version)
	}
	return "v0"
}

// Class is the Cluster's class, in either API version's spelling.
func (c *Cluster) Class() ClassRef {
	return ClassRef{
		Name:      cmp.Or(c.Text(classRefName), c.Text(className)),
		Namespace: cmp.Or(c.Text(classRefNamespace), c.Text(classNamespace)),
	}
}

// ClassPaths are where this API version keeps the class's name and namespace.
func (c *Cluster) ClassPaths() (name, namespace manifest.Path) {
	if c.IsV1Beta2() || c.Has(Topology.Field("classRef")) {
		return classRefName, classRefNamespace
	}
	return className, classNamespace
}

// VariableNames lists the variables at path: Variables, or a group's overrides.
func (c *Cluster) VariableNames(path manifest.Path) []string { return itemNames(c.List(path)) }

// VariableLists are the paths of the top-level variables, and of each group's overrides.
func (c *Cluster) VariableLists() []manifest.Path { return variableLists(c.Groups()) }

// AllVariableLists is VariableLists for AllGroups.
func (c *Cluster) AllVariableLists() []manifest.Path { return variableLists(c.AllGroups()) }

func variableLists(groups []Group) []manifest.Path {
	lists := []manifest.Path{Variables}
	for _, group := range groups {
		lists = append(lists, group.Overrides())
	}
	return lists
}

// Declares reports whether the Cluster has this top-level variable.
func (c *Cluster) Declares(variable string) bool { return c.Has(Variables.Named(variable)) }

var itemName = manifest.At("name")

func itemNames(items []manifest.Value) []string {
	var names []string
	for _, item := range items {
		name, _ := itemName.Lookup(item)
		if text, ok := manifest.Scalar(name); ok {
			names = append(names, text)
		}
	}
	return names
}

// RecordedImages are the images that the Cluster's TKR_DATA describes, for any group and version.
func (c *Cluster) RecordedImages() []*release.Image {
	var images []*release.Image
	for _, list := range c.VariableLists() {
		data := list.Named(TKRData).Field("value")
		for _, version := range manifest.Keys(c.Get(data)) {
			if image := release.ImageOfEntry(version, c.Get(data.Field(version))); image != nil {
				// An unquoted 24.10 is the number 24.1.
				if spelled := c.Spelling(data.Field(version, "labels", "os-version")); spelled != "" {
					image.Labels["os-version"] = spelled
				}
				images = append(images, image)
			}
		}
	}
	return images
}

// SyncOptions are the options in an object's own annotation.
func SyncOptions(o *manifest.Object) []string { return syncoption.Split(o.Text(SyncOptionsPath)) }

// AnnotationHook makes an object a hook of Argo CD.
const AnnotationHook = "argocd.argoproj.io/hook"

// HookPath returns the annotation that makes the object a hook of Argo CD or Helm, or nil.
func HookPath(o *manifest.Object) manifest.Path {
	if phases, isAnnotated := o.Annotation(AnnotationHook); isAnnotated {
		if slices.Equal(syncoption.Split(phases), []string{"Skip"}) {
			return nil
		}
		return Annotations.Field(AnnotationHook)
	}
	if phases, isAnnotated := o.Annotation("helm.sh/hook"); isAnnotated && phases != "crd-install" {
		return Annotations.Field("helm.sh/hook")
	}
	return nil
}
