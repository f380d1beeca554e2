package cluster

import (
	"path"

	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
)

// Resource is a kind of thing that an administrator gives a namespace.
type Resource string

// The resources, as messages spell them.
const (
	VMClass      Resource = "VM class"
	StorageClass Resource = "storage class"
	Zone         Resource = "zone"
)

// ResourceUse is one mention of a Resource.
type ResourceUse struct {
	Resource Resource
	Name     string
	Path     manifest.Path
}

var volumeVariables = []string{"volumes", "nodePoolVolumes", "controlPlaneVolumes"}

// ResourceUses lists what the Cluster's machines take from its namespace.
func (c *Cluster) ResourceUses() (needs []ResourceUse) {
	add := func(resource Resource, path manifest.Path) {
		if name := c.Text(path); name != "" {
			needs = append(needs, ResourceUse{resource, name, path})
		}
	}
	for _, list := range c.VariableLists() {
		add(VMClass, list.Named("vmClass").Field("value"))
		add(StorageClass, list.Named("storageClass").Field("value"))
		for _, variable := range volumeVariables {
			volumes := list.Named(variable).Field("value")
			for _, name := range itemNames(c.List(volumes)) {
				add(StorageClass, volumes.Named(name).Field("storageClass"))
			}
		}
	}
	for _, pool := range c.Groups()[1:] {
		add(Zone, pool.Path.Field("failureDomain"))
	}
	return needs
}

// TrustedCA is a certificate that a Cluster takes from a Secret in its namespace.
type TrustedCA struct {
	Secret, Key string
	Path        manifest.Path
}

// LegacyTrustSecret is where a legacy class looks for the certificates that `trust` names.
func (c *Cluster) LegacyTrustSecret() string { return c.GetName() + "-user-trusted-ca-secret" }

// TrustedCAs lists them for either generation.
func (c *Cluster) TrustedCAs() (all []TrustedCA) {
	for _, list := range c.VariableLists() {
		legacy := list.Named("trust").Field("value", "additionalTrustedCAs")
		for _, name := range itemNames(c.List(legacy)) {
			all = append(all, TrustedCA{c.LegacyTrustSecret(), name, legacy.Named(name)})
		}
		current := list.Named("osConfiguration").Field("value", "trust", "additionalTrustedCAs")
		for _, item := range c.List(current) {
			entry, ref := manifest.New(item, ""), manifest.At("caCert", "secretRef")
			if entry.Has(ref) {
				all = append(all, TrustedCA{entry.Text(ref.Field("name")), entry.Text(ref.Field("key")), current})
			}
		}
	}
	return all
}

// SecondEtcdVolume is the path of a volume for etcd that stands beside the one which maximumDBSizeGiB makes, or nil.
func (c *Cluster) SecondEtcdVolume() manifest.Path {
	controlPlane := c.Groups()[0]
	if !c.Has(controlPlane.VariablePath("kubernetes").Field("etcdConfiguration", "maximumDBSizeGiB")) {
		return nil
	}
	volumes := controlPlane.VariablePath("volumes")
	for _, name := range itemNames(c.List(volumes)) {
		if path.Clean(c.Text(volumes.Named(name).Field("mountPath"))) == "/var/lib/etcd" {
			return volumes.Named(name)
		}
	}
	return nil
}

// CNIPath is where a Cluster chooses its network plugin, from class v3.6.0 on.
var CNIPath = Variables.Named("bootstrapAddons").Field("value", "cniRef", "name")

// References are the fields that the Supervisor fills in for each Cluster, and that a copied manifest may bring along.
var References = []manifest.Path{Spec.Field("controlPlaneEndpoint"), Spec.Field("controlPlaneRef"), Spec.Field("infrastructureRef")}
