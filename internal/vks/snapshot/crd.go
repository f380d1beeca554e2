package snapshot

import (
	"maps"
	"slices"

	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
)

const (
	// KindSchema is the kind under which a snapshot holds the Cluster's schema.
	KindSchema = "CustomResourceDefinition"
	crdGroup   = "apiextensions.k8s.io"
	clusterCRD = "clusters." + cluster.APIGroup
)

var (
	crdVersions = manifest.At("spec", "versions")
	specSchema  = manifest.At("schema", "openAPIV3Schema", "properties", "spec")
)

// NewClusterCRD is how a snapshot holds the schema of a Cluster's spec in each served version.
func NewClusterCRD(specs map[string]manifest.Value) *manifest.Object {
	crd := manifest.New(map[string]any{"apiVersion": crdGroup + "/v1", "kind": KindSchema}, "")
	crd.SetName(clusterCRD)
	for _, version := range slices.Sorted(maps.Keys(specs)) {
		dropDescriptions(specs[version])
		crd.Set(slices.Concat(crdVersions.Named(version), specSchema), specs[version])
	}
	return crd
}

func dropDescriptions(value manifest.Value) {
	fields, _ := value.(map[string]any)
	if _, isProse := fields["description"].(string); isProse {
		delete(fields, "description")
	}
	for _, inner := range fields {
		dropDescriptions(inner)
	}
}

// ClusterCRD is nil where the snapshot lacks the Cluster schema.
func (s *Snapshot) ClusterCRD() *manifest.Object {
	crd, _ := s.Find(crdGroup, KindSchema, "", clusterCRD)
	return crd
}

// ServedVersions lists the API versions of a Cluster, or none where the snapshot does not tell.
func (s *Snapshot) ServedVersions() (versions []string) {
	crd := s.ClusterCRD()
	if crd == nil {
		return nil
	}
	for _, item := range crd.List(crdVersions) {
		if version := manifest.New(item, ""); version.Get(manifest.At("served")) != false {
			versions = append(versions, version.Text(manifest.At("name")))
		}
	}
	return versions
}

// SpecSchema is the Supervisor's schema of a Cluster's spec, or nil.
func (s *Snapshot) SpecSchema(version string) manifest.Value {
	if crd := s.ClusterCRD(); crd != nil {
		return crd.Get(slices.Concat(crdVersions.Named(version), specSchema))
	}
	return nil
}

// ListsOfCRD reads the list type from the newest version that has variables.
func ListsOfCRD(crd *manifest.Object) Lists {
	for _, version := range []string{"v1beta2", "v1beta1"} {
		variables := slices.Concat(crdVersions.Named(version), specSchema).Field("properties", "topology", "properties", "variables")
		if crd.Text(variables.Field("x-kubernetes-list-type")) == "map" {
			return ListsKeyed
		} else if crd.Has(variables) {
			return ListsAtomic
		}
	}
	return ListsUnknown
}
