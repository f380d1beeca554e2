package rules

import (
	"fmt"
	"slices"
	"strings"

	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/base/report"
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
	"github.com/vks-cmp/vks-cmp/internal/vks/snapshot"
)

var kindOf = map[cluster.Resource]string{
	cluster.VMClass:      snapshot.KindVMClass,
	cluster.StorageClass: snapshot.KindQuota,
	cluster.Zone:         snapshot.KindZone,
}

// checkInventory holds each new VM class, storage class and zone against those of the namespace.
func (s clusterCheck) checkInventory() {
	if s.State() == nil {
		return
	}
	mayExistUnseen := s.Before() == nil && s.Live() == nil && !s.IsNew()
	if mayExistUnseen && !s.State().Record.HasInventory {
		return
	}
	for _, need := range s.Applied().ResourceUses() {
		if !s.changes(need.Path) || uses(s.Live(), need) || uses(s.Before(), need) {
			continue
		}
		kind := kindOf[need.Resource]
		names, known := s.State().Inventory(kind, s.Declared().GetNamespace())
		switch {
		case slices.Contains(names, need.Name):
		case known:
			s.reportUnavailable(need, names)
		case !s.State().IsUsedIn(s.Declared().GetNamespace(), need):
			s.add(
				report.Unknown,
				report.NotChecked,
				need.Path,
				fmt.Sprintf(
					"whether the namespace has the %s %s could not be checked: %s",
					need.Resource,
					need.Name,
					s.State().Lacks(kind),
				),
				"take a new snapshot with `vks-cmp snapshot`, or give --live",
			)
		}
	}
}

func (s clusterCheck) reportUnavailable(need cluster.ResourceUse, names []string) {
	severity := report.Error
	if s.DryRun().Admitted {
		severity = report.Warning
	}
	fix := "ask the administrator to add it to the namespace"
	if nearest := manifest.Nearest(need.Name, names); nearest != "" {
		fix = "did you mean " + nearest + "?"
	} else if len(names) > 0 {
		fix += ", or use one of: " + strings.Join(names, ", ")
	}
	s.add(severity, report.NotInNamespace, need.Path, fmt.Sprintf("the namespace has no %s %s", need.Resource, need.Name), fix)
}

// uses is false for a nil Cluster.
func uses(c *cluster.Cluster, need cluster.ResourceUse) bool {
	return c != nil &&
		slices.ContainsFunc(
			c.ResourceUses(),
			func(own cluster.ResourceUse) bool { return own.Resource == need.Resource && own.Name == need.Name },
		)
}
