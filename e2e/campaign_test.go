package e2e

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/vks-cmp/vks-cmp/e2e/rig"
	"github.com/vks-cmp/vks-cmp/e2e/standin"
)

const setFile = "apps/set.yaml"

var stages = []string{"dev", "stage", "prod"}

// campaign is nine Clusters in three stages, under one ApplicationSet.
type campaign struct {
	*scenario
	// clusters are in the order of their stages.
	clusters []string
	// goal is the command that writes each wave.
	goal []string
}

func stageOf(cluster string) string { return strings.TrimRight(cluster, "0123456789") }

func campaignCluster(name string) string {
	d := newCluster(v1beta1)
	d.name, d.class, d.pools = name, standin.CurrentClass, []group{{name: "a", replicas: 1, rollingUpdate: oneAtATime}}
	return d.yaml()
}

// writeOverlays writes a base, an overlay for each stage, and one for each Cluster. It returns the Applications' source.
func (c *campaign) writeOverlays() string {
	c.write("base/cluster.yaml", campaignCluster("base"))
	c.write("base/kustomization.yaml", "resources: [cluster.yaml]\n")
	for _, name := range c.clusters {
		c.write("envs/"+stageOf(name)+"/kustomization.yaml", "resources: [../../base]\nlabels: [{pairs: {env: "+stageOf(name)+"}}]\n")
		c.write("clusters/"+name+"/kustomization.yaml", "resources: [../../envs/"+stageOf(name)+"]\n"+
			"patches:\n- target: {kind: Cluster}\n  patch: |-\n    - {op: replace, path: /metadata/name, value: "+name+"}\n")
	}
	return "path: 'clusters/{{ .name }}'"
}

// writeChart writes one chart, whose values.yaml alone has the version.
func (c *campaign) writeChart() string {
	template := strings.NewReplacer(
		"  name: NAME\n", "  name: {{ .Values.name }}\n  labels: {env: {{ .Values.env }}}\n",
		kubernetes130, "{{ .Values.version }}",
	)
	c.write("chart/Chart.yaml", "{apiVersion: v2, name: cluster, version: 1.0.0}\n")
	c.write("chart/values.yaml", "version: "+kubernetes130+"\n")
	c.write("chart/templates/cluster.yaml", template.Replace(campaignCluster("NAME")))
	return "path: chart\n        helm:\n          parameters:\n" +
		"          - {name: name, value: '{{ .name }}'}\n          - {name: env, value: '{{ .env }}'}"
}

const campaignSet = `apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata: {name: %[1]s, namespace: argocd}
spec:
  goTemplate: true
  goTemplateOptions: [missingkey=error]
  generators:
  - list:
      elements:
%[2]s  template:
    metadata: {name: '%[1]s-{{ .name }}'}
    spec:
      project: default
      destination: {name: supervisor, namespace: %[1]s}
      syncPolicy: {automated: {prune: true}}
      source:
        repoURL: file://%[3]s
        targetRevision: main
        %[4]s
`

const campaignProject = `supervisors: [{destination: supervisor, context: envtest}]
stages:
  - {name: dev, selector: env=dev}
  - {name: stage, selector: env=stage}
  - {name: prod, selector: env=prod}
`

func newCampaign(t *testing.T, writeSource func(*campaign) string) *campaign {
	c, elements := &campaign{scenario: newScenarioWithMachines(t)}, ""
	for _, stage := range stages {
		for i := range 3 {
			c.clusters = append(c.clusters, fmt.Sprint(stage, i))
			elements += fmt.Sprintf("      - name: %[1]s%[2]d\n        env: %[1]s\n", stage, i)
		}
	}
	c.write(setFile, fmt.Sprintf(campaignSet, c.name, elements, c.repo, writeSource(c)))
	c.write(".vks-cmp.yaml", campaignProject)
	c.vks(0, "patch", "--write")
	c.vks(0, "fix", "--write")
	c.Cleanup(c.deleteApplications)
	c.merge(c.clusters)
	c.wait(0, rig.Patience.String())
	return c
}

func (c *campaign) application(cluster string) *scenario {
	return &scenario{T: c.T, name: c.name + "-" + cluster}
}

// deleteApplications does the garbage collector's work, which this stack lacks.
func (c *campaign) deleteApplications() {
	_ = stack.Client.Delete(context.Background(), rig.Parse(c.read(setFile))[0])
	for _, name := range c.clusters {
		_ = stack.Client.Delete(context.Background(), c.application(name).reference())
	}
}

// merge commits, and does what a root Application and Git's webhook would. It does not wait for a sync.
func (c *campaign) merge(changed []string) {
	c.Helper()
	c.commit()
	set := rig.Parse(c.read(setFile))[0]
	c.must(stack.Client.Patch(c.Context(), set, client.Apply, client.FieldOwner("gitops"), client.ForceOwnership))
	for _, name := range changed {
		own := c.application(name)
		c.until(func() error {
			return stack.Client.Get(c.Context(), client.ObjectKeyFromObject(own.reference()), own.reference())
		})
		own.refresh()
	}
}

func (c *campaign) wait(exit int, limit string) outcome {
	c.Helper()
	return c.vks(exit, "status", "--live", "--wait", limit)
}

// wave writes the next wave, takes it through the gate, and merges it. It returns the Clusters that it took.
func (c *campaign) wave(most int) (names []string) {
	c.Helper()
	var written struct{ Clusters []struct{ Name string } }
	result := c.vks(0, append(slices.Clone(c.goal), "--live", "--max", fmt.Sprint(most), "--write", "-o", "json")...)
	c.must(json.Unmarshal([]byte(result.stdout), &written))
	for _, cluster := range written.Clusters {
		names = append(names, cluster.Name)
	}
	if len(names) > 0 {
		c.vks(1, "gate", "--live", "--base", "main")
		c.vks(0, "approve", "--live", "--base", "main", "--reason", "the next wave")
		c.vks(0, "gate", "--live", "--base", "main")
		c.merge(names)
	}
	return names
}

// assertVersions looks at the Machines: those of the first Clusters have the new version, and the others the old one.
func (c *campaign) assertVersions(upgraded int, older, newer string) {
	c.Helper()
	for i, name := range c.clusters {
		want := older
		if i < upgraded {
			want = newer
		}
		c.must(c.unsettledMachine(name, 1))
		c.equal("the version of "+name, dig(&c.machines(name)[0], "spec", "version"), want)
	}
}

// stallFirstWave lets a disruption budget hold a Cluster of the first wave, and shows that nothing moves until that is cured.
func (c *campaign) stallFirstWave() {
	c.Helper()
	cure := c.blockDrain("dev1")
	c.equal("the first wave", c.wave(2), []string{"dev0", "dev1"})
	c.vks(0, "status", "--live", "--cluster", "dev0", "--wait", rig.Patience.String())
	c.until(func() error {
		if result := c.wait(1, "1s"); !strings.Contains(result.stdout, "a disruption budget blocks the drain") {
			return fmt.Errorf("status does not tell the cause:\n%s", result.stdout)
		}
		return nil
	})
	c.equal("a wave without room", len(c.wave(1)), 0)
	c.equal("the rest of the stage", c.wave(9), []string{"dev2"})
	c.vks(0, "status", "--live", "--cluster", "dev2", "--wait", rig.Patience.String())
	c.equal("a wave of the next stage", len(c.wave(9)), 0)
	c.equal("what is not committed", c.git("status", "--porcelain"), "")

	cure()
	c.wait(0, rig.Patience.String())
}

func TestNineClustersGoUpTwoVersionsInStages(t *testing.T) {
	t.Parallel()
	layouts := map[string]func(*campaign) string{"overlays": (*campaign).writeOverlays, "one chart": (*campaign).writeChart}
	for name, writeSource := range layouts {
		t.Run(name, func(t *testing.T) {
			c := newCampaign(t, writeSource)
			c.goal = []string{"upgrade", "--to", "minor"}
			c.stallFirstWave()
			versions := []string{kubernetes130, kubernetes131, kubernetes132}
			for wave, stage := range slices.Concat(stages, stages) {
				first := 3 * slices.Index(stages, stage)
				if wave > 0 {
					c.equal("the wave", c.wave(9), c.clusters[first:first+3])
					c.wait(0, rig.Patience.String())
				}
				c.assertVersions(first+3, versions[wave/3], versions[wave/3+1])
			}
			deployments, err := stack.List(c.Context(), "cluster.x-k8s.io/v1beta2", "MachineDeployment", c.name)
			c.must(err)
			for _, pool := range deployments {
				c.equal("the MachineSets that "+pool.GetName()+" has had", len(stack.MachineSets.Of(&pool, nil)), len(versions))
			}
			// Every override has been folded back, so only the shared file has a version.
			c.equal("the files with a version", len(strings.Fields(c.git("grep", "--files-with-matches", "vmware.1", "--", ":!.vks-cmp"))), 1)
		})
	}
}

// assertVMClasses looks at the live Clusters and their Machines: only the first ones have the new class, and have been rolled once.
func (c *campaign) assertVMClasses(changed int) {
	c.Helper()
	for i, name := range c.clusters {
		class, machineSets := "small", 1
		if i < changed {
			class, machineSets = "large", 2
		}
		c.must(c.unsettledMachine(name, 1))
		c.equal("the VM class of "+name, variable(c.live(&declaration{name: name}), "vmClass"), class)
		pool := c.objectsOf(name, "cluster.x-k8s.io/v1beta2", "MachineDeployment")[0]
		c.equal("the MachineSets that "+name+" has had", len(stack.MachineSets.Of(&pool, nil)), machineSets)
	}
}

func TestNineClustersGetAnotherVMClassInStages(t *testing.T) {
	c := newCampaign(t, (*campaign).writeOverlays)
	c.goal = []string{"set", "--variable", "vmClass=large"}
	c.equal("the first wave", c.wave(9), c.clusters[:3])
	c.wait(0, rig.Patience.String())
	c.assertVMClasses(3)

	c.must(stack.Provider.SetBoot(c.Context(), c.name, "stage0", rig.NeverJoins))
	c.equal("the second wave", c.wave(9), c.clusters[3:6])
	c.vks(0, "status", "--live", "--cluster", "stage1,stage2", "--wait", rig.Patience.String())
	c.until(func() error {
		if result := c.wait(1, "1s"); !strings.Contains(result.stdout, "a machine has no node") {
			return fmt.Errorf("status does not tell the cause:\n%s", result.stdout)
		}
		return nil
	})
	c.equal("a wave while one has failed", len(c.wave(9)), 0)
	c.equal("what is not committed", c.git("status", "--porcelain"), "")

	c.must(stack.Provider.SetBoot(c.Context(), c.name, "stage0", rig.Joins))
	c.wait(0, rig.Patience.String())
	c.assertVMClasses(6)
	c.equal("the last wave", c.wave(9), c.clusters[6:])
	c.wait(0, rig.Patience.String())
	c.assertVMClasses(9)
	c.equal("the files with the class", c.git("grep", "--files-with-matches", "large", "--", ":!.vks-cmp"), "base/cluster.yaml")
}
