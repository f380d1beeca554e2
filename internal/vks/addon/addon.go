// Package addon knows the objects that install and configure a Cluster's add-ons, and how each finds its Cluster.
package addon

import (
	"cmp"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
)

// The API group of add-ons, and its kinds.
const (
	APIGroup    = "addons.kubernetes.vmware.com"
	KindInstall = "AddonInstall"
	KindConfig  = "AddonConfig"
	KindRelease = "AddonRelease"
)

// IsAddon reports whether an object installs or configures an add-on, or is one's release.
func IsAddon(o *manifest.Object) bool { return o.Group() == APIGroup || PackageConfigOf(o) != nil }

// PackageConfig is a kind that configures a package of the release, and finds its Cluster by its own name.
type PackageConfig struct {
	Kind string
	// Suffix follows the Cluster's name.
	Suffix string
	// IgnoredFrom is the minor version of Kubernetes from which VKS no longer reads it.
	IgnoredFrom int
}

var packageConfigs = []PackageConfig{
	{"AntreaConfig", "-antrea-package", 35},
	{"CalicoConfig", "-calico-package", 35},
	{"KappControllerConfig", "-kapp-controller-package", 37},
	{"VSphereCPIConfig", "-vsphere-cpi-package", 37},
	{"VSphereCSIConfig", "-vsphere-pv-csi-package", 37},
	{KindBootstrap, "", 37},
}

// PackageConfigOf is nil for an object of another kind.
func PackageConfigOf(o *manifest.Object) *PackageConfig {
	at := slices.IndexFunc(packageConfigs, func(config PackageConfig) bool { return config.Kind == o.GetKind() })
	if at < 0 || !strings.HasSuffix(o.Group(), "tanzu.vmware.com") {
		return nil
	}
	return &packageConfigs[at]
}

// Install is an AddonInstall.
type Install struct {
	*manifest.Object
	Addon string
	// selectors are alternatives.
	selectors []labels.Selector
}

var clustersPath = manifest.At("spec", "clusters")

// ParseInstall reads an AddonInstall.
func ParseInstall(o *manifest.Object) (Install, error) {
	install := Install{Object: o, Addon: o.Text(manifest.At("spec", "addonRef", "name"))}
	if install.Addon == "" {
		return install, o.Errorf(manifest.At("spec"), "names no add-on in spec.addonRef.name")
	}
	var entries []struct {
		Selector *metav1.LabelSelector `json:"selector"`
	}
	if err := manifest.Convert(o.Get(clustersPath), &entries); err != nil {
		return install, o.Errorf(clustersPath, "spec.clusters must be a list of entries, each with a selector whose values are text")
	}
	for _, entry := range entries {
		// An entry without one leaves the choice to its constraints.
		selector, err := metav1.LabelSelectorAsSelector(cmp.Or(entry.Selector, &metav1.LabelSelector{}))
		if err != nil {
			return install, o.Errorf(clustersPath, "a selector is not valid: %v", err)
		}
		install.selectors = append(install.selectors, selector)
	}
	return install, nil
}

// Selects reports whether a Cluster of its namespace has the labels that it asks for. CEL constraints are not evaluated.
func (i Install) Selects(clusterLabels map[string]string) bool {
	return len(i.selectors) == 0 ||
		slices.ContainsFunc(i.selectors, func(selector labels.Selector) bool { return selector.Matches(labels.Set(clusterLabels)) })
}

// NamedClusters are those that its selectors ask for by name.
func (i Install) NamedClusters() (names []string) {
	for _, selector := range i.selectors {
		if name, isExact := selector.RequiresExactMatch("cluster.x-k8s.io/cluster-name"); isExact {
			names = append(names, name)
		}
	}
	return names
}

// Retains reports whether the add-on stays on a Cluster that stops matching.
func (i Install) Retains() bool {
	return i.Text(manifest.At("spec", "stopMatchingBehavior")) == "Retain"
}

// PinnedRelease names the AddonRelease to which it is held, or is "".
func (i Install) PinnedRelease() string {
	return i.Text(manifest.At("spec", "releaseFilter", "ref", "name"))
}

// Settings is its spec without the choice of Clusters.
func (i Install) Settings() manifest.Value {
	settings := i.Copy()
	settings.Remove(clustersPath)
	settings.Remove(manifest.At("spec", "stopMatchingBehavior"))
	return settings.Get(manifest.At("spec"))
}

// ConfigName is that of the AddonConfig which a Cluster gets.
func (i Install) ConfigName(clusterName string) string {
	template := cmp.Or(i.Text(manifest.At("spec", "addonConfigNameTemplate")), "{{.Cluster.Name}}-{{.Addon.Name}}")
	return manifest.Placeholder.ReplaceAllStringFunc(template, func(placeholder string) string {
		if strings.Contains(strings.ToLower(placeholder), "cluster") {
			return clusterName
		}
		return i.Addon
	})
}

// Set is the add-on objects of one Supervisor, by namespace.
type Set struct {
	installs map[string][]Install
	// candidates are the installs by the namespace and name of the only Cluster that they can select, or else by the namespace.
	candidates map[string][]*Install
	// configs are by namespace and name, and byCluster those that name their Cluster, by its namespace and name.
	configs   map[string]*manifest.Object
	byCluster map[string][]*manifest.Object
	// Faults tell of the objects that cannot be read.
	Faults []error
}

// NewSet indexes objects. Of two with one identity, the later counts.
func NewSet(objects []*manifest.Object) Set {
	s := Set{installs: map[string][]Install{}, configs: map[string]*manifest.Object{}, byCluster: map[string][]*manifest.Object{}}
	s.candidates = map[string][]*Install{}
	seen := map[string]bool{}
	for _, o := range slices.Backward(objects) {
		if seen[o.Title()] {
			continue
		}
		seen[o.Title()] = true
		switch owner := o.Text(manifest.At("spec", "clusterName")); {
		case o.Is(APIGroup, KindInstall):
			if install, err := ParseInstall(o); err != nil {
				s.Faults = append(s.Faults, err)
			} else {
				s.installs[o.GetNamespace()] = append(s.installs[o.GetNamespace()], install)
				s.index(&install)
			}
		case o.Is(APIGroup, KindConfig) && owner != "":
			key := manifest.JoinName(o.GetNamespace(), owner)
			s.byCluster[key] = append(s.byCluster[key], o)
		case o.Is(APIGroup, KindConfig) || PackageConfigOf(o) != nil:
			s.configs[o.GetKind()+" "+o.QualifiedName()] = o
		}
		if IsBootstrap(o) {
			if _, err := PackagesOf(o); err != nil {
				s.Faults = append(s.Faults, err)
			}
		}
	}
	return s
}

func (s Set) index(install *Install) {
	names := install.NamedClusters()
	if len(names) == 0 || len(names) < len(install.selectors) {
		names = []string{""}
	}
	for _, name := range names {
		key := install.GetNamespace() + "/" + name
		s.candidates[key] = append(s.candidates[key], install)
	}
}

// IsEmpty reports whether it has no object that concerns a Cluster.
func (s Set) IsEmpty() bool { return len(s.installs)+len(s.configs)+len(s.byCluster) == 0 }

// Installs are those of a namespace.
func (s Set) Installs(namespace string) []Install { return s.installs[namespace] }

// Installed is one add-on of one Cluster.
type Installed struct {
	// Install is nil for one that comes with the release. Config may be nil too.
	Install *Install
	Config  *manifest.Object
}

// On returns by their names the add-ons that a Cluster gets, or has a configuration for.
func (s Set) On(namespace, name string, clusterLabels map[string]string) map[string]Installed {
	found := map[string]Installed{}
	for _, config := range s.byCluster[manifest.JoinName(namespace, name)] {
		found[strings.TrimPrefix(config.GetName(), name+"-")] = Installed{Config: config}
	}
	for _, install := range slices.Concat(s.candidates[namespace+"/"], s.candidates[namespace+"/"+name]) {
		if install.Selects(clusterLabels) {
			named := s.configs[KindConfig+" "+manifest.JoinName(namespace, install.ConfigName(name))]
			found[install.Addon] = Installed{install, cmp.Or(named, found[install.Addon].Config)}
		}
	}
	for _, builtIn := range builtInAddons {
		if config := s.configs[KindConfig+" "+manifest.JoinName(namespace, name+"-"+builtIn)]; config != nil &&
			found[builtIn].Install == nil {
			found[builtIn] = Installed{Config: config}
		}
	}
	named := s.namedByBootstrap(namespace, name)
	for _, kind := range packageConfigs {
		configName := cmp.Or(named[kind.Kind], name+kind.Suffix)
		if config := s.configs[kind.Kind+" "+manifest.JoinName(namespace, configName)]; config != nil {
			found[cmp.Or(strings.TrimSuffix(strings.TrimPrefix(kind.Suffix, "-"), "-package"), "bootstrap")] = Installed{Config: config}
		}
	}
	return found
}

// namedByBootstrap has, by their kinds, the names of the configurations that a Cluster's ClusterBootstrap refers to.
func (s Set) namedByBootstrap(namespace, name string) map[string]string {
	bootstrap := s.configs[KindBootstrap+" "+manifest.JoinName(namespace, name)]
	if bootstrap == nil {
		return nil
	}
	names := map[string]string{}
	// A malformed one is among the Faults.
	packages, _ := PackagesOf(bootstrap)
	for _, one := range packages {
		names[one.ValuesFrom.ProviderRef.Kind] = one.ValuesFrom.ProviderRef.Name
	}
	return names
}

// builtInAddons need no AddonInstall of the user's.
var builtInAddons = []string{
	"antrea", "calico", "cilium", "gateway-api", "helm-controller", "kapp-controller", "metrics-server", "pinniped",
	"secretgen-controller", "vsphere-cpi", "vsphere-pv-csi",
}
