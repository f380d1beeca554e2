//go:build unix && renderers

// Package bench times the program against kustomize. It does not link Argo CD, whose memory would count as the program's.
package bench

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	. "github.com/vks-cmp/vks-cmp/internal/testkit"
)

// TestMain builds the program as a release does. That compiles Argo CD anew, so only for a benchmark.
func TestMain(m *testing.M) {
	if flag.Parse(); flag.Lookup("test.bench").Value.String() != "" && os.Setenv("CGO_ENABLED", "0") == nil {
		os.Exit(RunWithProgram(m, "-trimpath"))
	}
}

// writeFleet writes Clusters, each in a directory with an Application for it, and a kustomization of them all.
func writeFleet(b *testing.B, dir string, size int) {
	resources := []string{"resources:"}
	for i := range size {
		name := fmt.Sprint("c", i)
		Write(b, Files{
			dir + "/clusters/" + name + "/cluster.yaml": Replace(b, Cluster, "payments", name),
			dir + "/apps/" + name + ".yaml":             Replace(b, Application, "payments", name, "path: clusters", "path: "+dir+"/clusters/"+name),
		})
		resources = append(resources, "- clusters/"+name+"/cluster.yaml")
	}
	Write(b, Files{dir + "/kustomization.yaml": strings.Join(resources, "\n")})
}

// catalogOf200 is the example's classes and releases, with further builds of each release.
func catalogOf200(b *testing.B) string {
	s := NewSupervisor(b).Drop("Cluster", "MachineDeployment", "KubeadmControlPlane")
	one := NewSupervisor(b).Drop("Cluster", "MachineDeployment", "KubeadmControlPlane", "ClusterClass", "ConfigMap").String()
	for build := 10; build < 59; build++ {
		s.Add(strings.NewReplacer("vkr.", fmt.Sprint("vkr.", build), "vmi-", fmt.Sprint("vmi-", build)).Replace(one))
	}
	return s.String()
}

type runs struct {
	times   []time.Duration
	peakMiB float64
	// isWarm keeps the cache of renderings from one run to the next.
	isWarm bool
}

func (r *runs) add(b *testing.B, line string) {
	words := strings.Fields(line)
	p := NewProcess(b, words[0], words[1:]...)
	p.Stdout = nil
	if !r.isWarm {
		p.Env = append(p.Env, "VKS_CMP_CACHE_DIR="+b.TempDir())
	}
	started := time.Now()
	// Exit code 1 is a finding or a diff, which some jobs are meant to give.
	if exit := p.Exit(); exit > 1 {
		b.Fatalf("%s: exit %d\n%s", line, exit, &p.Errors)
	}
	r.times, r.peakMiB = append(r.times, time.Since(started)), max(r.peakMiB, p.PeakMiB())
}

func (r *runs) median() float64 {
	return slices.Sorted(slices.Values(r.times))[len(r.times)/2].Seconds()
}

// BenchmarkAgainstKustomize times whole processes, taking turns with the peer.
func BenchmarkAgainstKustomize(b *testing.B) {
	Repo(b, nil)
	writeFleet(b, "1", 1)
	// Not before the small jobs have run, since this process's memory is the floor of theirs.
	writeLarge := sync.OnceFunc(func() {
		writeFleet(b, "1000", 1000)
		writeFleet(b, "10000", 10000)
		Write(b, Files{"catalog.snapshot": catalogOf200(b)})
	})
	for _, job := range []struct {
		name, line string
		size       int
	}{
		{"sidecar", "vks-cmp-sidecar generate %d/clusters --recurse", 1},
		{"generate", "vks-cmp generate %d/clusters --recurse", 1},
		{"sidecar", "vks-cmp-sidecar generate %d/clusters --recurse", 1000},
		{"patch", "vks-cmp patch %d/apps", 1000},
		{"check", "vks-cmp check %d/clusters --snapshot catalog.snapshot", 1000},
	} {
		if job.size > 1 {
			writeLarge()
		}
		b.Run(fmt.Sprint(job.name, "-", job.size), func(b *testing.B) {
			var ours, peer, tenfold runs
			for b.Loop() {
				ours.add(b, fmt.Sprintf(job.line, job.size))
				peer.add(b, fmt.Sprint("kustomize build ", job.size))
				if job.size > 1 {
					tenfold.add(b, fmt.Sprintf(job.line, 10*job.size))
				}
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(ours.median(), "s")
			b.ReportMetric(peer.median(), "kustomize-s")
			b.ReportMetric(ours.median()/peer.median(), "ratio")
			b.ReportMetric(ours.peakMiB, "MiB")
			if job.size > 1 {
				b.ReportMetric(tenfold.median()/ours.median(), "tenfold-growth")
			}
		})
	}
}

// BenchmarkSeal times the sidecar with the seal against the same without it.
func BenchmarkSeal(b *testing.B) {
	for _, size := range []int{1, 1000} {
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			const sealed = "    plugin: {name: vks-cmp, parameters: [{name: seal, string: 'true'}, {name: recurse, string: 'true'}]}\n"
			Repo(b, Files{"app.yaml": Application + sealed})
			Commit(b)
			for i := range size {
				Write(b, Files{fmt.Sprintf("clusters/c%d/cluster.yaml", i): Replace(b, Cluster, "payments", fmt.Sprint("c", i))})
			}
			new(runs).add(b, "vks-cmp approve --base HEAD --reason seal")
			Equal(b, NewProcess(b, "vks-cmp-sidecar", "generate", "clusters", "--recurse", "--seal").Exit(), 0)
			compare(b, "vks-cmp-sidecar generate clusters --recurse --seal", "vks-cmp-sidecar generate clusters --recurse")
		})
	}
}
