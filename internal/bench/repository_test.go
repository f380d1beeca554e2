//go:build unix && renderers

package bench

import (
	cryptorand "crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime/debug"
	"strings"
	"testing"
	"time"

	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	. "github.com/vks-cmp/vks-cmp/internal/testkit"
)

// writeOverlays gives each Cluster an overlay that names it and pins its image, and returns the peer's commands.
func writeOverlays(b *testing.B, count int) (peers []string) {
	Write(b, Files{"base/cluster.yaml": Replace(b, Cluster, "payments", "c"), "base/kustomization.yaml": "resources: [cluster.yaml]\n"})
	const kustomization = "resources: [../../base]\npatches: [{path: image.yaml, target: {kind: Cluster}}]\nnameSuffix: '%d'\n"
	const selector = "/spec/topology/workers/machineDeployments/1/metadata/annotations/run.tanzu.vmware.com~1resolve-os-image"
	for i := range count {
		dir := fmt.Sprint("overlays/c", i)
		Write(b, Files{
			dir + "/kustomization.yaml": fmt.Sprintf(kustomization, i),
			dir + "/image.yaml":         "- {op: replace, path: " + selector + ", value: " + Pin + "}\n",
		})
		peers = append(peers, "kustomize build "+dir)
	}
	return peers
}

func writeOverlaysWithApplications(b *testing.B, count int) (peers []string) {
	for i := range count {
		name := fmt.Sprint("c", i)
		Write(b, Files{"apps/" + name + ".yaml": Replace(b, SafeApplication, "payments", name, "path: clusters", "path: overlays/"+name)})
	}
	return writeOverlays(b, count)
}

// writeReleases is writeOverlays for Applications of one chart, each with a values file.
func writeReleases(b *testing.B, count int) (peers []string) {
	Write(b, Files{
		"chart/Chart.yaml":             "{apiVersion: v2, name: cluster, version: 1.0.0}\n",
		"chart/templates/cluster.yaml": Replace(b, Cluster, "payments", "{{ .Release.Name }}", Ubuntu, "{{ .Values.image }}"),
	})
	for i := range count {
		name := fmt.Sprint("c", i)
		Write(b, Files{
			"values/" + name + ".yaml": "image: " + Pin + "\n",
			"apps/" + name + ".yaml": Replace(b, SafeApplication,
				"payments", name,
				"path: clusters", "path: chart\n    helm: {valueFiles: [../values/"+name+".yaml]}",
			),
		})
		peers = append(peers, "helm template "+name+" chart --values values/"+name+".yaml")
	}
	return peers
}

// compare times a command against others that run in turn.
func compare(b *testing.B, line string, peers ...string) {
	var ours, theirs runs
	for b.Loop() {
		ours.add(b, line)
		theirs.addInTurn(b, peers)
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(ours.median(), "s")
	b.ReportMetric(theirs.median(), "peer-s")
	b.ReportMetric(ours.median()/theirs.median(), "ratio")
	b.ReportMetric(ours.peakMiB, "MiB")
}

// addInTurn counts several commands as one run.
func (r *runs) addInTurn(b *testing.B, lines []string) {
	var each runs
	var total time.Duration
	for i, line := range lines {
		each.add(b, line)
		total += each.times[i]
	}
	r.times = append(r.times, total)
}

// BenchmarkWholeRepositories times commands on a fleet with one edit, against rendering each of its sources once.
func BenchmarkWholeRepositories(b *testing.B) {
	const grown = "- {op: replace, path: /spec/topology/workers/machineDeployments/0/replicas, value: 5}\n"
	for _, layout := range []struct {
		name  string
		write func(*testing.B, int) []string
		edit  Files
	}{
		{"overlays", writeOverlaysWithApplications, Files{"overlays/c0/image.yaml": grown}},
		{"helm", writeReleases, Files{"values/c0.yaml": "image: " + Ubuntu + "\n"}},
	} {
		for _, size := range []int{10, 200} {
			b.Run(fmt.Sprint(layout.name, "-", size), func(b *testing.B) {
				Repo(b, Files{"s.snapshot": liveFleet(b, size)})
				peers := layout.write(b, size)
				Commit(b)
				Write(b, layout.edit)
				timeCommands(b, peers)
			})
		}
	}
}

// timeCommands runs each command with an empty cache and with a warm one. Each round renders the sources once for all of them.
func timeCommands(b *testing.B, peers []string) {
	jobs := []string{"gate --base HEAD", "plan --base HEAD", "check .", "status .", "drift .", "fix . --check", "patch . --check"}
	cold, warm := make([]runs, len(jobs)), make([]runs, len(jobs))
	lineOf := func(job string) string { return "vks-cmp " + job + " --snapshot s.snapshot" }
	for i, job := range jobs {
		warm[i].isWarm = true
		(&runs{isWarm: true}).add(b, lineOf(job))
	}
	var rendering runs
	for b.Loop() {
		rendering.addInTurn(b, peers)
		for i, job := range jobs {
			cold[i].add(b, lineOf(job))
			warm[i].add(b, lineOf(job))
		}
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(rendering.median(), "peer-s")
	for i, job := range jobs {
		name := strings.Fields(job)[0]
		b.ReportMetric(cold[i].median()/rendering.median(), name+"-cold")
		b.ReportMetric(warm[i].median()/rendering.median(), name+"-warm")
		b.ReportMetric(max(cold[i].peakMiB, warm[i].peakMiB), name+"-MiB")
	}
}

// liveFleet is a snapshot in which each of the Clusters c0, c1 and so on is live.
func liveFleet(b *testing.B, count int) string {
	s := NewSupervisor(b).Synced(false)
	one := &Supervisor{}
	for _, name := range []string{
		"Cluster payments",
		"KubeadmControlPlane payments",
		"MachineDeployment payments-general",
		"MachineDeployment payments-batch",
	} {
		kind, name, _ := strings.Cut(name, " ")
		one.Objects = append(one.Objects, s.Get(kind, name))
	}
	own, err := manifest.Encode(one.Objects)
	Must(b, err)
	var text strings.Builder
	text.WriteString(s.Drop("Cluster", "KubeadmControlPlane", "MachineDeployment").String())
	for i := range count {
		text.WriteString("---\n" + strings.ReplaceAll(strings.TrimPrefix(string(own), "---\n"), "payments", fmt.Sprint("c", i)))
	}
	return text.String()
}

// BenchmarkStatus times status against check, on 1,000 live Clusters.
func BenchmarkStatus(b *testing.B) {
	Repo(b, Files{"s.snapshot": liveFleet(b, 1000)})
	writeFleet(b, "fleet", 1000)
	compare(b, "vks-cmp status fleet/clusters --snapshot s.snapshot", "vks-cmp check fleet/clusters --snapshot s.snapshot")
}

// BenchmarkSnapshotMemory gives the memory that reading a snapshot takes, as a multiple of its size.
func BenchmarkSnapshotMemory(b *testing.B) {
	Repo(b, Files{"s.snapshot": liveFleet(b, 10000), "cluster.yaml": Cluster})
	file, err := os.Stat(In(b, "s.snapshot"))
	Must(b, err)
	// This process's memory is the floor of its children's.
	debug.FreeOSMemory()
	var loaded runs
	for b.Loop() {
		loaded.add(b, "vks-cmp check cluster.yaml --snapshot s.snapshot")
	}
	size := float64(file.Size()) / (1 << 20)
	b.ReportMetric(size, "snapshot-MiB")
	b.ReportMetric(loaded.peakMiB, "MiB")
	b.ReportMetric(loaded.peakMiB/size, "times-its-size")
}

// BenchmarkGateAmongManyApplications times the gate where Argo CD runs 5,000 Applications, against only the 200 that hold Clusters.
func BenchmarkGateAmongManyApplications(b *testing.B) {
	var ofClusters, ofWorkloads strings.Builder
	for i := range 5000 {
		name := fmt.Sprint("c", i)
		if i < 200 {
			ofClusters.WriteString("---\n" + Replace(b, SafeApplication+HoldsPayments, "payments", name, "path: clusters", "path: overlays/"+name))
			continue
		}
		ofWorkloads.WriteString("---\n" + Replace(b, SafeApplication, "payments", name, "fleet.git", name+".git", "supervisor.", "shop."))
		ofWorkloads.WriteString("status:\n  sync: {status: Synced, revision: main}\n  resources:\n")
		for _, kind := range []string{"ConfigMap", "Deployment", "Ingress", "Service", "ServiceAccount"} {
			fmt.Fprintf(&ofWorkloads, "  - kind: %s\n    name: %s\n    namespace: shop\n", kind, name)
		}
	}
	write := func(running string) string {
		Repo(b, Files{"s.snapshot": NewSupervisor(b).String(), "argocd.snapshot": running})
		Write(b, Files{".vks-cmp.yaml": "argocd: {snapshot: argocd.snapshot}"})
		writeOverlays(b, 200)
		Commit(b)
		Git(b, "remote", "add", "origin", "https://git.example.com/fleet.git")
		Write(b, Files{"overlays/c0/image.yaml": "- {op: replace, path: /spec/topology/workers/machineDeployments/0/replicas, value: 5}\n"})
		return "vks-cmp gate --base HEAD --snapshot " + In(b, "s.snapshot") + " " + In(b, ".")
	}
	compare(b, write(ofClusters.String()+ofWorkloads.String()), write(ofClusters.String()))
}

// BenchmarkGateWithABinaryFile compares the gate on a change to one large file with hashing that file.
func BenchmarkGateWithABinaryFile(b *testing.B) {
	writeRandom := func() {
		file, err := os.Create(In(b, "image.bin"))
		Must(b, err)
		_, err = io.CopyN(file, cryptorand.Reader, 60<<20)
		Must(b, errors.Join(err, file.Close()))
	}
	Repo(b, Files{"app.yaml": SafeApplication, "clusters/c.yaml": Cluster})
	writeRandom()
	Commit(b)
	writeRandom()
	b.Run("uncommitted", func(b *testing.B) { compare(b, "vks-cmp gate --base HEAD", "git hash-object image.bin") })
	Commit(b)
	b.Run("committed", func(b *testing.B) { compare(b, "vks-cmp gate --base HEAD~", "git hash-object image.bin") })
}

// BenchmarkUpgrade times the upgrade of 1,000 live Clusters, each with an Application, against check.
func BenchmarkUpgrade(b *testing.B) {
	Repo(b, Files{"s.snapshot": liveFleet(b, 1000)})
	writeFleet(b, "fleet", 1000)
	// That kustomization would deliver each Cluster a second time.
	Remove(b, "fleet/kustomization.yaml")
	// The Applications need their settings, and then no Cluster may be refused: a refusal is quicker than an edit.
	for _, job := range []string{"patch --write", "upgrade"} {
		if p := NewProcess(b, "vks-cmp", strings.Fields(job+" --snapshot s.snapshot")...); p.Exit() != 0 {
			b.Fatalf("%s: %s", job, &p.Errors)
		}
	}
	compare(b, "vks-cmp upgrade --snapshot s.snapshot", "vks-cmp check --snapshot s.snapshot")
}

// BenchmarkAddons times check on Clusters with five add-ons each, against the same without them.
func BenchmarkAddons(b *testing.B) {
	Repo(b, Files{"s.snapshot": liveFleet(b, 1000)})
	writeFleet(b, "bare", 1000)
	writeFleet(b, "fleet", 1000)
	const start = "---\n{apiVersion: addons.kubernetes.vmware.com/v1alpha1, metadata: {name: c%[1]d-a%[2]d, namespace: prod}, "
	const install = start + "kind: AddonInstall, spec: {addonRef: {name: a%[2]d}, " +
		"clusters: [{selector: {matchLabels: {cluster.x-k8s.io/cluster-name: c%[1]d}}}]}}\n"
	for i := range 1000 {
		text := ""
		for addon := range 5 {
			text += fmt.Sprintf(install, i, addon)
		}
		Write(b, Files{fmt.Sprintf("fleet/clusters/c%d/addons.yaml", i): text})
	}
	compare(b, "vks-cmp check fleet/clusters --snapshot s.snapshot", "vks-cmp check bare/clusters --snapshot s.snapshot")
}
