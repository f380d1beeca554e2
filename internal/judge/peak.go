package judge

import (
	"fmt"
	"slices"
	"strings"

	"github.com/vks-cmp/vks-cmp/internal/base/report"
	"github.com/vks-cmp/vks-cmp/internal/predict"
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
