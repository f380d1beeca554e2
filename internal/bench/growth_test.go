//go:build unix && renderers

package bench

import (
	"fmt"
	"strings"
	"testing"

	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	. "github.com/vks-cmp/vks-cmp/internal/testkit"
)

// withPools is a Cluster of many pinned pools, and a snapshot in which it is live.
func withPools(b *testing.B, count int) Files {
	s := NewSupervisor(b).Synced(false)
	live, pools := s.Get("Cluster", "payments"), ""
	for i := range count {
		name := fmt.Sprint("p", i)
		pools += Replace(b, BatchPool, "batch", name, Ubuntu, Pin)
		pool := manifest.New(manifest.CopyValue(live.Get(Path("spec topology workers machineDeployments [batch]"))), "")
		pool.Set(Path("name"), name)
		pool.Set(Path("metadata annotations run.tanzu.vmware.com/resolve-os-image"), Pin)
		live.Set(Path("spec topology workers machineDeployments ["+name+"]"), pool.Object)
	}
	return Files{"cluster.yaml": Replace(b, Cluster, BatchPool, BatchPool+pools), "s.snapshot": s.String()}
}

func withApplications(b *testing.B, count int) Files {
	files := Files{"s.snapshot": liveFleet(b, count), "set.yaml": `apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata: {name: fleet, namespace: argocd}
spec:
  generators: [{git: {repoURL: https://git.example.com/fleet.git, revision: main, directories: [{path: clusters/*}]}}]
  template:
    metadata: {name: '{{path.basename}}'}
    spec:
      project: default
      destination: {server: https://supervisor.example.com, namespace: prod}
      source: {repoURL: https://git.example.com/fleet.git, path: '{{path}}'}
`}
	for i := range count {
		files[fmt.Sprintf("clusters/c%d/cluster.yaml", i)] = Replace(b, Cluster, "payments", fmt.Sprint("c", i))
	}
	return files
}

func withLine(piece string) func(*testing.B, int) Files {
	return func(_ *testing.B, count int) Files {
		return Files{"cluster.yaml": Annotated(Cluster, "note: 'x"+strings.Repeat(piece, count)+"'")}
	}
}

// BenchmarkGrowth gives the time for ten times the input, over the time for the input. Linear growth is 10 or less.
func BenchmarkGrowth(b *testing.B) {
	for _, job := range []struct {
		name, line string
		size       int
		files      func(*testing.B, int) Files
	}{
		{"generate-pools", "vks-cmp-sidecar generate cluster.yaml --snapshot s.snapshot", 20, withPools},
		{"fix-pools", "vks-cmp fix cluster.yaml --check --snapshot s.snapshot", 20, withPools},
		{"adopt-pools", "vks-cmp adopt payments --repo-url https://git.example.com/fleet.git --snapshot s.snapshot", 20, withPools},
		{"drift-applications", "vks-cmp drift set.yaml --snapshot s.snapshot", 30, withApplications},
		{"fix-assignments", "vks-cmp fix cluster.yaml --check", 10000, withLine("a=")},
		{"parse-no-break-spaces", "vks-cmp-sidecar generate cluster.yaml", 10000, withLine("\u00a0")},
	} {
		b.Run(job.name, func(b *testing.B) {
			var small, large runs
			roots := []string{RepoAt(b, job.files(b, job.size)), RepoAt(b, job.files(b, 10*job.size))}
			for b.Loop() {
				for i, own := range []*runs{&small, &large} {
					Enter(b, roots[i])
					own.add(b, job.line)
				}
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(large.median(), "large-s")
			b.ReportMetric(large.median()/small.median(), "tenfold-growth")
		})
	}
}
