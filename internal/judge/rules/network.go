package rules

import (
	"fmt"
	"net/netip"
	"slices"

	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/base/report"
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
)

func (s clusterCheck) checkRanges() {
	for _, path := range []manifest.Path{cluster.PodRanges, cluster.ServiceRanges} {
		for _, block := range s.Declared().Texts(path) {
			if _, err := netip.ParsePrefix(block); err != nil {
				s.add(
					report.Error,
					report.RangeInvalid,
					path,
					fmt.Sprintf("%q in %s is no address range", block, path),
					"write it as 192.168.0.0/16",
				)
			}
		}
	}
}

// checkNetwork covers the Supervisor's own rules for clusterNetwork.
func (s clusterCheck) checkNetwork() {
	const noServices, addServices = "the Supervisor denies a new Cluster without spec.clusterNetwork.services.cidrBlocks",
		"add a service range, such as 10.96.0.0/12"
	switch {
	case s.IsTKC():
		// The Supervisor gives it a range.
	case s.Applied().Has(cluster.ServiceRanges) || s.Live() != nil || s.Before() != nil || s.DryRun().Admitted:
	case s.IsNew():
		s.add(report.Error, report.ServiceRangeMissing, cluster.Network, noServices, addServices)
	default:
		s.add(report.Warning, report.ServiceRangeMissing, cluster.Network, noServices, "if it is new, "+addServices)
	}
	if s.Before() == nil || !s.changes(cluster.Network) {
		return
	}
	for _, change := range s.Changes() {
		// Git may start to declare what the Supervisor has had all along.
		isLive := s.Live() != nil && manifest.Equal(s.Live().Get(change.Path), change.New)
		if cluster.Describe(change.Path).Immutable && !isLive {
			s.add(
				report.Error,
				report.NetworkImmutable,
				change.Path,
				fmt.Sprintf(
					"%s cannot change after creation: it is %s, and Git makes it %s",
					change.Path,
					s.Redact().Show(change.Path, change.Old),
					s.Redact().Show(change.Path, change.New),
				),
				"restore the live value, or create a new cluster",
			)
		}
	}
}

func (s clusterCheck) ranges(path manifest.Path) (ranges []netip.Prefix) {
	for _, block := range s.Applied().Texts(path) {
		if prefix, err := netip.ParsePrefix(block); err == nil {
			ranges = append(ranges, prefix)
		}
	}
	return ranges
}

// checkAddresses finds the ranges that are admitted and cannot work.
func (s clusterCheck) checkAddresses() {
	pods, services := s.ranges(cluster.PodRanges), s.ranges(cluster.ServiceRanges)
	for _, path := range []manifest.Path{cluster.PodRanges, cluster.ServiceRanges} {
		ranges := s.ranges(path)
		repeatsFamily := len(ranges) == 2 && ranges[0].Addr().Is4() == ranges[1].Addr().Is4()
		if len(ranges) > 2 || repeatsFamily {
			s.add(
				report.Warning,
				report.RangesConflict,
				path,
				path.String()+" has two ranges of one IP family, with which Kubernetes does not start",
				"keep one range for each family",
			)
		}
	}
	var nodes int64
	for _, group := range s.Applied().Groups() {
		nodes += group.MostNodes()
	}
	for _, block := range pods {
		if i := slices.IndexFunc(services, block.Overlaps); i >= 0 {
			s.add(
				report.Warning,
				report.RangesConflict,
				cluster.PodRanges,
				fmt.Sprintf("the pod range %s overlaps the service range %s", block, services[i]),
				"use ranges that are apart",
			)
		}
		const nodeBits = 24
		if blocks := int64(1) << nodeBits >> block.Bits(); block.Addr().Is4() && blocks < nodes+1 {
			s.add(
				report.Warning,
				report.PodRangeExhausted,
				cluster.PodRanges,
				fmt.Sprintf(
					"the pod range %s has %s of /24, and the Cluster needs one for each of its %d nodes and one more for a rollout",
					block,
					report.Plural(int(blocks), "block"),
					nodes,
				),
				"use fewer nodes; only a new cluster can have a larger range",
			)
		}
	}
}
