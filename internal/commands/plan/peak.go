package plan

import (
	"fmt"
	"slices"
	"strings"

	"github.com/vks-cmp/vks-cmp/internal/base/report"
	"github.com/vks-cmp/vks-cmp/internal/commands/check"
	"github.com/vks-cmp/vks-cmp/internal/predict"
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
)

// Peak is the most that a Cluster needs at once beyond what it has. A size that is not known for every machine is left out.
type Peak struct {
	Nodes      int64   `json:"nodes"`
	CPUs       int64   `json:"cpus,omitempty"`
	MemoryGiB  float64 `json:"memoryGiB,omitempty"`
	StorageGiB float64 `json:"storageGiB,omitempty"`
}

// peakOf is nil where no extra machine is needed.
func peakOf(demand predict.Demand) *Peak {
	extra := slices.DeleteFunc(slices.Concat(demand.Growth, demand.Surge), func(m predict.Machines) bool { return m.Count == 0 })
	if len(extra) == 0 {
		return nil
	}
	peak := &Peak{}
	knowsHardware, knowsDisks := true, true
	for _, m := range extra {
		peak.Nodes += m.Count
		peak.CPUs += m.Count * m.CPUs
		peak.MemoryGiB += float64(m.Count) * m.MemoryGiB
		peak.StorageGiB += float64(m.Count) * m.ImageGiB
		for _, size := range m.VolumesGiB {
			peak.StorageGiB += float64(m.Count) * size
		}
		knowsHardware, knowsDisks = knowsHardware && m.CPUs > 0, knowsDisks && m.ImageGiB > 0
	}
	if !knowsHardware {
		peak.CPUs, peak.MemoryGiB = 0, 0
	}
	if !knowsDisks {
		peak.StorageGiB = 0
	}
	return peak
}

func (p *Peak) String() string {
	parts := []string{report.Plural(int(p.Nodes), "more machine")}
	if p.CPUs > 0 {
		parts = append(parts, fmt.Sprintf("%d CPUs, %.0f GiB of memory", p.CPUs, p.MemoryGiB))
	}
	if p.StorageGiB > 0 {
		parts = append(parts, fmt.Sprintf("%.0f GiB of storage", p.StorageGiB))
	}
	return "at its peak it needs " + strings.Join(parts, ", ")
}

// addPeak gives the Cluster that was planned last its peak, and keeps its demand for the quotas.
func (p *planner) addPeak(o *predict.Outcome) {
	planned := &p.Clusters[len(p.Clusters)-1]
	demand := o.Demand(func(group cluster.Group) predict.Renewal {
		at := slices.IndexFunc(planned.Groups, func(g Group) bool { return g.Name == group.Name })
		switch {
		case at >= 0 && planned.Groups[at].Effect == cluster.Roll:
			return predict.Replaced
		case at >= 0 && planned.Groups[at].ReplacesOne:
			return predict.UpdatedInPlace
		}
		return predict.Untouched
	})
	planned.Peak = peakOf(demand)
	p.rollouts[p.state] = append(p.rollouts[p.state], check.Rollout{Outcome: o, Demand: demand})
}

const (
	// inPlaceUpdate is in the reason of an update that runs on each node, unlike one that only changes Cluster API's objects.
	inPlaceUpdate = "; in place on Linux from class "
	spareMachine  = "an update in place first adds a spare machine, and then removes an old one"
)

// noteSpare tells that an update in place replaces one node after all. Cluster API creates a machine of the new
// template, moves the others to it one by one, and deletes the old one that is left over when the count is reached.
func (c *change) noteSpare(row *Group, group cluster.Group) {
	size := int64(1)
	if row.Nodes != nil {
		size = *row.Nodes
	}
	isUpdated := slices.ContainsFunc(row.causes, func(why reason) bool {
		return why.effect == cluster.InPlace && strings.Contains(why.text, inPlaceUpdate)
	})
	if isUpdated && cluster.Deferred.Worse(row.Effect) && group.NeedsSpare(c.liveClass, size) {
		row.ReplacesOne = true
		row.causes, row.Reasons = append(row.causes, reason{cluster.InPlace, spareMachine}), append(row.Reasons, spareMachine)
	}
}
