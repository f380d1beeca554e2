package rules

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/base/report"
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
)

// checkControlPlaneSize is an error even where a dry run admits it, since the control plane's own webhook comes later.
func (s clusterCheck) checkControlPlaneSize() {
	controlPlane := s.Applied().Groups()[0]
	replicas, set := controlPlane.Replicas()
	lacksQuorum := replicas < 1 || replicas%2 == 0
	if set && lacksQuorum {
		s.add(
			report.Error,
			report.ControlPlaneSize,
			controlPlane.ReplicasPath(),
			fmt.Sprintf("the control plane has %d replicas, and etcd needs an odd number", replicas),
			"use 1 or 3, or from VKS 3.7 on 5",
		)
	}
}

// checkAdmittedButBroken finds what is admitted, and then does not work as it was meant to.
func (s clusterCheck) checkAdmittedButBroken() {
	s.checkAddresses()
	for _, pool := range s.Applied().Groups()[1:] {
		s.checkPool(pool)
	}
	s.checkCopies()
	s.checkUnexpanded(nil, s.Declared().Content())
	if volume := s.Applied().SecondEtcdVolume(); volume != nil {
		s.add(
			report.Warning,
			report.EtcdVolume,
			volume,
			"the control plane mounts /var/lib/etcd beside maximumDBSizeGiB, which makes a volume of its own there",
			"remove the volume",
		)
	}
	if s.Live() == nil {
		return
	}
	if s.Live().IsBeingDeleted() {
		s.add(
			report.Warning,
			report.BeingDeleted,
			nil,
			"the live Cluster is being deleted; a sync does not stop that, and creates an empty cluster afterwards",
			"remove it from Git, if it is meant to go",
		)
	}
	if before, after := cniOf(s.Before()), cniOf(s.Applied()); before != after {
		s.add(
			report.Warning,
			report.CNIChanged,
			cluster.CNIPath,
			fmt.Sprintf("the CNI changes from %s to %s, and it is installed only at creation", before, after),
			"restore it, or create a new cluster",
		)
	}
}

func cniOf(c *cluster.Cluster) string { return cmp.Or(c.Text(cluster.CNIPath), "antrea") }

func (s clusterCheck) checkPool(pool cluster.Group) {
	if len(validation.IsDNS1123Subdomain(pool.Name)) > 0 && len(validation.IsValidLabelValue(pool.Name)) == 0 &&
		!s.Applied().IsV1Beta2() {
		s.add(
			report.Warning,
			report.PoolName,
			pool.Path,
			pool.Title()+" cannot be part of a machine's name, so it gets no nodes",
			"give the pool a name of small letters, digits and hyphens; the gate reports the rename as a deletion, which needs approval",
		)
	}
	s.checkBounds(pool)
	if s.Before() == nil {
		return
	}
	old, _ := s.Before().Counterpart(pool)
	replicas, _ := old.Replicas()
	if _, set := pool.Replicas(); !set && replicas > 1 && !pool.HasBound(s.Class()) {
		s.add(
			report.Warning,
			report.ReplicasDropped,
			pool.Path,
			fmt.Sprintf(
				"%s loses its replicas and has no autoscaler bounds, so it can shrink from %d nodes to 1",
				pool.Title(),
				replicas,
			),
			"put replicas back, or add both bounds",
		)
	}
	if s.SharesMovingImage(pool) && !s.VersionMoves() && !s.changes(pool.SelectorPath()) {
		s.add(
			report.Warning,
			report.SharedImage,
			s.Applied().Groups()[0].SelectorPath(),
			"only the control plane moves to another OS, and "+pool.Title()+" shares its TKR_DATA entry, so that pool is replaced too",
			"move both, or neither",
		)
	}
}

func (s clusterCheck) checkBounds(pool cluster.Group) {
	if !pool.HasBound(s.Class()) {
		return
	}
	least, most := pool.BoundsIn(s.Class())
	low, lowErr := strconv.ParseUint(least, 10, 31)
	high, highErr := strconv.ParseUint(most, 10, 31)
	if lowErr != nil || highErr != nil || low > high {
		s.add(
			report.Warning,
			report.AutoscalerBounds,
			pool.MetadataPath().Field("annotations"),
			"the autoscaler's min-size and max-size of "+pool.Title()+" must both be whole numbers, the first no larger than the second",
			"correct them",
		)
	}
}

// checkCopies finds an endpoint or a reference that the Supervisor did not give this Cluster.
func (s clusterCheck) checkCopies() {
	for _, path := range cluster.References {
		identity := path.Field("name")
		if !s.Declared().Has(identity) {
			identity = path.Field("host")
		}
		isNotItsOwn := s.Live() == nil || s.Live().Text(identity) != s.Declared().Text(identity)
		if s.Declared().Text(identity) != "" && isNotItsOwn {
			s.add(
				report.Warning,
				report.CopiedReference,
				path,
				"Git declares "+path.String()+", which the Supervisor fills in; with another Cluster's, this one never comes up",
				"remove it",
			)
		}
	}
}

var shellVariable = regexp.MustCompile(`\$\{[A-Za-z_]\w*(:?[-=][^}]*)?\}`)

func (s clusterCheck) checkUnexpanded(path manifest.Path, value manifest.Value) {
	switch typed := value.(type) {
	case string:
		if found := shellVariable.FindString(typed); found != "" && !cluster.IsByServer(cluster.Describe(path)) {
			name := strings.FieldsFunc(found, func(r rune) bool { return strings.ContainsRune("${}:-=", r) })[0]
			s.add(report.Warning, report.UnexpandedVariable, path, fmt.Sprintf("%s holds ${%s}, which Argo CD does not expand",
				path, name), "write the value, or substitute it before rendering")
		}
	case map[string]any:
		for key, inner := range typed {
			s.checkUnexpanded(path.Field(key), inner)
		}
	case []any:
		for _, item := range typed {
			s.checkUnexpanded(path.ItemOf(item), item)
		}
	}
}
