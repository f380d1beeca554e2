package addon

import (
	"strings"

	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
)

// KindBootstrap lists the packages of the Cluster that has its name, such as the CNI.
const KindBootstrap = "ClusterBootstrap"

// IsBootstrap reports whether an object is a ClusterBootstrap.
func IsBootstrap(o *manifest.Object) bool {
	return o.GetKind() == KindBootstrap && PackageConfigOf(o) != nil
}

// Package is one of a ClusterBootstrap's.
type Package struct {
	// RefName is the package's name and version. The Supervisor completes one that ends in *.
	RefName    string `json:"refName"`
	ValuesFrom struct {
		// ProviderRef names its configuration, whatever that is called.
		ProviderRef struct {
			Kind string `json:"kind"`
			Name string `json:"name"`
		} `json:"providerRef"`
	} `json:"valuesFrom"`
}

// IsPinned reports whether it names one version.
func (p Package) IsPinned() bool { return p.RefName != "" && !strings.HasSuffix(p.RefName, "*") }

// PackagesOf reads a ClusterBootstrap.
func PackagesOf(bootstrap *manifest.Object) ([]Package, error) {
	var spec struct {
		CNI                Package   `json:"cni"`
		CPI                Package   `json:"cpi"`
		CSI                Package   `json:"csi"`
		Kapp               Package   `json:"kapp"`
		AdditionalPackages []Package `json:"additionalPackages"`
	}
	if path := manifest.At("spec"); manifest.Convert(bootstrap.Get(path), &spec) != nil {
		return nil, bootstrap.Errorf(path, "each package must be a mapping with a refName as text, and additionalPackages a list of those")
	}
	return append(spec.AdditionalPackages, spec.CNI, spec.CPI, spec.CSI, spec.Kapp), nil
}
