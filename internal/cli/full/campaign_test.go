//go:build renderers

package full

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/commands/status"
	"github.com/vks-cmp/vks-cmp/internal/judge"
	. "github.com/vks-cmp/vks-cmp/internal/testkit"
	"github.com/vks-cmp/vks-cmp/internal/vks/release"
)

var stageNames = []string{"dev", "stage", "prod"}

// campaignCluster is on a current class, which goes past Kubernetes 1.32.
var campaignCluster = strings.NewReplacer(
	"builtin-generic-v3.1.0", "builtin-generic-v3.4.0",
	Version, "v1.31.4+vmware.1-fips-vkr.3",
	"  namespace: prod\n", "  namespace: prod\n  labels: {env: ENV}\n",
).Replace(Cluster)

func campaignSet(t *testing.T, elements, source string) string {
	template := Replace(t, SafeApplication, "name: payments", "name: '{{ .name }}'", "path: clusters", source)
	_, template, _ = strings.Cut(template, "kind: Application\n")
	return "apiVersion: argoproj.io/v1alpha1\nkind: ApplicationSet\nmetadata: {name: fleet}\nspec:\n  goTemplate: true\n" +
		"  generators:\n  - list:\n      elements:\n" + elements + "  template:\n    " +
		strings.ReplaceAll(strings.TrimSpace(template), "\n", "\n    ") + "\n"
}

// campaignLayouts each write three Clusters for each stage.
var campaignLayouts = map[string]func(t *testing.T) Files{
	"overlays": func(t *testing.T) Files {
		files, elements := Files{"base/c.yaml": campaignCluster, "base/kustomization.yaml": "resources: [c.yaml]\n"}, ""
		for _, env := range stageNames {
			files["envs/"+env+"/kustomization.yaml"] = "resources: [../../base]\nlabels: [{pairs: {env: " + env + "}}]\n"
			for i := range 3 {
				name := fmt.Sprint(env, i)
				elements += "      - {name: " + name + "}\n"
				files["clusters/"+name+"/kustomization.yaml"] = "resources: [../../envs/" + env + "]\npatches:\n- target: {kind: Cluster}\n" +
					"  patch: |-\n    - {op: replace, path: /metadata/name, value: " + name + "}\n"
			}
		}
		return files.With("set.yaml", campaignSet(t, elements, "path: 'clusters/{{ .name }}'"))
	},
	"one chart": func(t *testing.T) Files {
		files, elements := Files{
			"chart/Chart.yaml":  "{apiVersion: v2, name: c, version: 1.0.0}\n",
			"chart/values.yaml": "version: v1.31.4+vmware.1-fips-vkr.3\n",
			"chart/templates/c.yaml": Replace(t, campaignCluster,
				"payments", "{{ .Release.Name }}", "ENV", "'{{ .Values.env }}'", "v1.31.4+vmware.1-fips-vkr.3", "{{ .Values.version }}"),
		}, ""
		for _, env := range stageNames {
			for i := range 3 {
				name := fmt.Sprint(env, i)
				elements += "      - {name: " + name + "}\n"
				files["values/"+name+".yaml"] = "env: " + env + "\n"
			}
		}
		return files.With("set.yaml", campaignSet(t, elements, "path: chart\n    helm: {valueFiles: ['../values/{{ .name }}.yaml']}"))
	},
}

// supervise writes the snapshot of a Supervisor that has carried out what Git has. down names a Cluster without a ready worker.
func supervise(t *testing.T, down string) {
	s := NewSupervisor(t).Drop("Cluster", "MachineDeployment", "KubeadmControlPlane")
	Write(t, Files{"s.snapshot": s.String()})
	var checked struct {
		Clusters []struct {
			Name     string
			Resolved struct{ Release, Version string }
		}
	}
	Must(t, json.Unmarshal([]byte(runWith(t, "", nil, "check", "-o", "json").stdout), &checked))
	for _, c := range checked.Clusters {
		version, ready := release.ParseVersion(c.Resolved.Release).Kubernetes(), 2
		if c.Name == down {
			ready = 0
		}
		text := Replace(t, campaignCluster, "payments", c.Name, "ENV", c.Name[:len(c.Name)-1], "v1.31.4+vmware.1-fips-vkr.3", string(version))
		live := Objects(t, text)[0]
		live.Set(manifest.At("metadata", "labels", release.LabelRelease), c.Resolved.Release)
		live.Set(Path("metadata managedFields"), Value(t, `[{manager: argocd-controller, operation: Apply, apiVersion: cluster.x-k8s.io/v1beta1,
			fieldsType: FieldsV1, fieldsV1: {"f:spec": {"f:topology": {"f:version": {}}}}}]`))
		s.Objects = append(s.Objects, live)
		for _, pool := range []string{"general", "batch"} {
			const deployment = "{apiVersion: cluster.x-k8s.io/v1beta1, kind: MachineDeployment, metadata: {name: %[1]s-%[2]s, namespace: prod, " +
				"labels: {topology.cluster.x-k8s.io/deployment-name: %[2]s}}, " +
				"spec: {clusterName: %[1]s, replicas: 2, template: {spec: {version: %[3]s}}}, " +
				"status: {replicas: 2, updatedReplicas: 2, readyReplicas: %[4]d}}"
			s.Add(fmt.Sprintf(deployment, c.Name, pool, version, ready))
		}
	}
	Write(t, Files{"s.snapshot": s.String()})
	Commit(t)
}

// wave upgrades, approves and passes the gate. It returns the Clusters that it took.
func wave(t *testing.T, to string) (names []string) {
	for _, c := range decode[judge.Plan](t, vks(t, 0, "upgrade --max 2 --write -o json --to "+to)).Clusters {
		names = append(names, c.Name)
	}
	if len(names) > 0 {
		vks(t, 1, "gate --base HEAD")
		vks(t, 0, "approve --base HEAD --reason wave")
		vks(t, 0, "gate --base HEAD")
	}
	return names
}

func TestNineClustersGoUpInStages(t *testing.T) {
	Table(t, campaignLayouts, func(t *testing.T, layout func(*testing.T) Files) {
		const stages = "stages: [{name: dev, selector: env=dev}, {name: stage, selector: env=stage}, {name: prod}]\n"
		files := layout(t).With(".vks-cmp.yaml", projectFile+stages)
		Repo(t, files)
		supervise(t, "")

		if _, hasOverlays := files["base/c.yaml"]; hasOverlays {
			Contains(t, vks(t, 0, "upgrade clusters/prod0 --to v1.32 --write").stderr, `stage "prod" waits for stage "dev"`)
		}
		Equal(t, strings.Count(vks(t, 0, "status --to v1.39").stdout, "no usable release of v1.34"), 1)
		Equal(t, wave(t, "v1.32"), []string{"dev0", "dev1"})
		Commit(t)
		Equal(t, len(wave(t, "v1.32")), 0)
		supervise(t, "")
		Contains(t, vks(t, 0, "upgrade --to minor").stderr, "left until the others have caught up: 2 Clusters")
		supervise(t, "dev1")
		vks(t, 1, "status --fail-on unhealthy -l env=dev")
		Contains(t, vks(t, 1, "upgrade --to v1.32 --write").stdout, "Nothing is changed", "prod/dev1", "0 of 2 nodes ready")

		for _, want := range [][]string{{"dev2"}, {"stage0", "stage1"}, {"stage2"}, {"prod0", "prod1"}, {"prod2"}, nil} {
			supervise(t, "")
			Equal(t, wave(t, "v1.32"), want)
		}
		for _, row := range decode[status.Result](t, vks(t, 0, "status -o json")).Clusters {
			Equal(t, []string{string(row.State), row.Stage, row.Release[:5]}, []string{"idle", row.Name[:len(row.Name)-1], "v1.32"})
		}
		// The last wave has edited the shared place, and no override is left.
		var holders []string
		for _, name := range slices.Sorted(maps.Keys(files)) {
			if strings.Contains(Read(t, name), "v1.32") {
				holders = append(holders, name)
			}
		}
		Equal(t, len(holders), 1)
	})
}

func TestAFileNamesOnlyItsOwnClusters(t *testing.T) {
	const kustomization = "resources: [a.yaml, b.yaml]\n"
	type example struct{ kustomization, path, want string }
	Table(t, map[string]example{
		"in a directory":     {"", "clusters/a.yaml", "dev0"},
		"in a kustomization": {kustomization, "clusters/b.yaml", "dev1"},
		"the kustomization":  {kustomization, "clusters/kustomization.yaml", "dev0 dev1"},
		"the source":         {"", "clusters", "dev0 dev1"},
	}, func(t *testing.T, test example) {
		files := Files{".vks-cmp.yaml": projectFile, "app.yaml": SafeApplication}
		files["clusters/a.yaml"] = Replace(t, campaignCluster, "payments", "dev0", "ENV", "dev")
		files["clusters/b.yaml"] = Replace(t, campaignCluster, "payments", "dev1", "ENV", "dev")
		if test.kustomization != "" {
			files["clusters/kustomization.yaml"] = test.kustomization
		}
		Repo(t, files)
		supervise(t, "")
		for _, command := range []string{"status", "plan", "check", "upgrade --write"} {
			var names []string
			for _, c := range decode[struct{ Clusters []struct{ Name string } }](t, vks(t, 0, command+" -o json "+test.path)).Clusters {
				names = append(names, c.Name)
			}
			Equal(t, command+": "+strings.Join(names, " "), command+": "+test.want)
		}
	})
}

func TestAStageWaitsWhereTheEarlierOnesAreInDoubt(t *testing.T) {
	type example struct {
		selector string
		broken   Files
		want     string
	}
	Table(t, map[string]example{
		"a misspelled selector": {"env=stagin", nil, `stage "stage" selects no Cluster`},
		"an unreadable Cluster": {"env=stage", Files{"envs/stage/kustomization.yaml": "resources: [lost.yaml]\n"}, "cannot be read"},
	}, func(t *testing.T, test example) {
		stages := "stages: [{name: stage, selector: " + test.selector + "}, {name: prod, selector: 'env in (dev, prod)'}]\n"
		Repo(t, campaignLayouts["overlays"](t).With(".vks-cmp.yaml", projectFile+stages))
		supervise(t, "")
		Write(t, test.broken)
		Contains(t, vks(t, 1, "upgrade clusters/prod0 --to v1.32 --write").stdout, test.want)
		Lacks(t, Read(t, "clusters/prod0/kustomization.yaml"), "v1.32")
	})
}

func TestAFaultInTheBaseIsSaidOnce(t *testing.T) {
	type example struct{ old, edited, want string }
	Table(t, map[string]example{
		"a misspelled field": {"replicas: 3", "replcas: 3", "replcas is not a known field [field-invalid]"},
		"broken YAML":        {"spec:\n", "spec: [\n", "error: not valid YAML"},
	}, func(t *testing.T, test example) {
		Repo(t, campaignLayouts["overlays"](t).With(".vks-cmp.yaml", projectFile))
		supervise(t, "")
		Write(t, Files{"base/c.yaml": Replace(t, campaignCluster, test.old, test.edited)})
		Equal(t, strings.Count(runWith(t, "", nil, "gate", "--base", "HEAD").stdout, test.want), 1)
	})
}

func TestAnEmergencyHasAWay(t *testing.T) {
	Table(t, map[string]string{"one Cluster is left out": "--except dev1", "no stage is waited for": "--out-of-order"},
		func(t *testing.T, flag string) {
			const stages = "stages: [{name: dev, selector: env=dev}, {name: later}]\n"
			Repo(t, campaignLayouts["overlays"](t).With(".vks-cmp.yaml", projectFile+stages))
			supervise(t, "dev1")
			const line = "set --cluster prod0 --variable vmClass=best-effort-small "
			Contains(t, vks(t, 0, line+"--write").stderr, `stage "later" waits for stage "dev"`)
			Equal(t, Git(t, "status", "--porcelain"), "")

			Contains(t, vks(t, 0, line+"-o markdown "+flag).stdout, strings.Fields(flag)[0])
			Contains(t, vks(t, 0, line+"--write "+flag).stdout, "--rule rollout-order")
			vks(t, 1, "approve --base HEAD --reason urgent")
			vks(t, 0, "approve --base HEAD --reason urgent --rule rollout-order")
			vks(t, 0, "gate --base HEAD")
		})
}

func TestEveryReportTellsOfAnOldSnapshot(t *testing.T) {
	t.Parallel()
	gatedFleet(t, Cluster, func(s *Supervisor) { s.Set("ConfigMap", "vks-cmp-snapshot", "data taken", "'2020-01-01'") })
	for _, line := range []string{"check", "plan", "status", "drift", "gate --base HEAD", "upgrade --to minor"} {
		run := runWith(t, "", nil, strings.Fields(line)...)
		Equal(t, fmt.Sprint(line, ": ", strings.Count(run.stdout+run.stderr, "is of 2020-01-01")), line+": 1")
	}
}
