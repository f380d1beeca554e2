//go:build unix && renderers

package bench

import (
	"fmt"
	"strings"
	"testing"

	"github.com/vks-cmp/vks-cmp/internal/testkit/layouts"
)

// BenchmarkLayouts gives the milliseconds of each command that reads a whole fleet, for each type of source, with a warm cache.
// An ApplicationSet below a root Application delivers the Clusters, all are live, and one pool has grown.
func BenchmarkLayouts(b *testing.B) {
	jobs := []string{
		"gate --base HEAD~",
		"plan --base HEAD~",
		"check",
		"status",
		"drift",
		"fix --check",
		"patch --check",
		"upgrade --to v1.33",
		"set --variable vmClass=best-effort-xlarge",
		"migrate --class live",
	}
	for _, source := range layouts.Sources {
		for _, size := range []int{10, 200} {
			b.Run(fmt.Sprint(source.Name, "-", size), func(b *testing.B) {
				commitGrownFleet(b, source, size)
				timed := make([]runs, len(jobs))
				for i, job := range jobs {
					timed[i].isWarm = true
					(&runs{isWarm: true}).add(b, "vks-cmp "+job)
				}
				for b.Loop() {
					for i, job := range jobs {
						timed[i].add(b, "vks-cmp "+job)
					}
				}
				b.ReportMetric(0, "ns/op")
				for i, job := range jobs {
					b.ReportMetric(1000*timed[i].median(), strings.Fields(job)[0]+"-ms")
				}
			})
		}
	}
}

func commitGrownFleet(b *testing.B, source layouts.Source, size int) {
	fleet := layouts.NewFleet()
	for i := len(fleet.Clusters); i < size; i++ {
		fleet.Clusters = append(fleet.Clusters, layouts.Member{Name: fmt.Sprint("c", i), Workers: 1 + i%5})
	}
	layout := layouts.Layout{Source: source}
	for _, form := range layouts.Forms {
		if form.Name == "directories" {
			layout.Form = form
		}
	}
	for _, bootstrap := range layouts.Bootstraps {
		if bootstrap.Name == "a root of files" {
			layout.Bootstrap = bootstrap
		}
	}
	layout.Commit(b, fleet, layouts.Project(b, fleet))
	layout.Change(b, fleet, fleet.With(layouts.Edit{Apply: func(f *layouts.Fleet) { f.Clusters[0].Workers++ }}))
}
