package snapshot

import (
	"fmt"
	"slices"

	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
	"github.com/vks-cmp/vks-cmp/internal/vks/release"
)

// MissingEntry is a Kubernetes version that a node group needs and that its TKR_DATA lacks.
type MissingEntry struct {
	Group   cluster.Group
	Version release.Version
}

// UsesTKRData reports whether the live Cluster's class reads its images from TKR_DATA.
func (s *Snapshot) UsesTKRData(live *cluster.Cluster) bool {
	class := s.Class(live)
	definesIt := class != nil && class.Schema(cluster.TKRData) != nil
	classHasIt := live.Class().IsStock() || definesIt
	isLegacyClass := live.Generation(class) == cluster.Legacy && classHasIt
	return live.Declares(cluster.TKRData) || isLegacyClass
}

// MissingEntries lists what c, which is live or what a sync makes of it, lacks for the versions
// that live's nodes run. known is false where the snapshot does not show them all.
func (s *Snapshot) MissingEntries(live, c *cluster.Cluster) (missing []MissingEntry, known bool) {
	known = true
	if !s.UsesTKRData(live) {
		return nil, true
	}
	for _, group := range live.Groups() {
		counterpart, exists := c.Counterpart(group)
		if !exists {
			continue
		}
		versions, seen := s.Running(live, group)
		if known = known && seen; !slices.Contains(versions, live.Version()) {
			versions = append(versions, live.Version())
		}
		for _, version := range versions {
			if !c.Has(counterpart.VariablePath(cluster.TKRData).Field(string(version))) {
				missing = append(missing, MissingEntry{counterpart, version})
			}
		}
	}
	return missing, known
}

// Stall says why Cluster API cannot carry out a live Cluster's topology, or is "".
func (s *Snapshot) Stall(live *cluster.Cluster) string {
	if missing, _ := s.MissingEntries(live, live); len(missing) > 0 {
		return fmt.Sprintf("TKR_DATA lacks %s, which %s needs", missing[0].Version, missing[0].Group.Title())
	}
	if !live.IsStalled() {
		return ""
	}
	stall := "TopologyReconciled says " + live.Condition(topologyReconciled).Reason
	if cause := causeIn(live.Object); cause != "" {
		stall += "; " + cause
	}
	return stall
}
