//go:build unix && renderers

package bench

import (
	"fmt"
	"strings"
	"testing"

	. "github.com/vks-cmp/vks-cmp/internal/testkit"
)

const fleetSize = 300

// writeChart has the version and the VM class in its values.
func writeChart(b *testing.B) {
	template := Replace(b, Cluster,
		"payments", "{{ .Release.Name }}", Version, "{{ .Values.version }}", "best-effort-large", "{{ .Values.vm }}")
	Write(b, Files{
		"chart/Chart.yaml":             "{apiVersion: v2, name: cluster, version: 1.0.0}\n",
		"chart/values.yaml":            "version: " + Version + "\nvm: best-effort-large\n",
		"chart/templates/cluster.yaml": template,
	})
}

// writeSet takes what each element has beside its name, and the rest of the template's source.
func writeSet(b *testing.B, element, source string) {
	text := "apiVersion: argoproj.io/v1alpha1\nkind: ApplicationSet\nmetadata: {name: fleet, namespace: argocd}\nspec:\n" +
		"  goTemplate: true\n  generators:\n  - list:\n      elements:\n"
	for i := range fleetSize {
		text += fmt.Sprintf("      - name: c%d\n%s", i, element)
	}
	Write(b, Files{"set.yaml": text + `  template:
    metadata:
      name: '{{ .name }}'
      annotations: {argocd.argoproj.io/compare-options: 'ServerSideDiff=true,IncludeMutationWebhook=true'}
    spec:
      project: default
      destination: {server: 'https://supervisor.example.com', namespace: prod}
      syncPolicy: {syncOptions: [ServerSideApply=true, ClientSideApplyMigration=false]}
      source:
        repoURL: https://git.example.com/fleet.git
` + source})
}

func writeEach(b *testing.B, files func(name string) Files) {
	for i := range fleetSize {
		Write(b, files(fmt.Sprint("c", i)))
	}
}

var layoutsOfAFleet = map[string]func(*testing.B){
	"directories": func(b *testing.B) {
		writeEach(b, func(name string) Files {
			return Files{"clusters/" + name + "/c.yaml": Replace(b, Cluster, "payments", name)}
		})
		writeSet(b, "", "        path: 'clusters/{{ .name }}'\n")
	},
	"overlays": func(b *testing.B) {
		Write(b, Files{"base/cluster.yaml": Cluster, "base/kustomization.yaml": "resources: [cluster.yaml]\n"})
		const overlay = "resources: [../../base]\npatches:\n- target: {kind: Cluster}\n  patch: |\n" +
			"    - {op: replace, path: /metadata/name, value: %s}\n"
		writeEach(b, func(name string) Files {
			return Files{"clusters/" + name + "/kustomization.yaml": fmt.Sprintf(overlay, name)}
		})
		writeSet(b, "", "        path: 'clusters/{{ .name }}'\n")
	},
	"values-files": func(b *testing.B) {
		writeChart(b)
		writeEach(b, func(name string) Files { return Files{"values/" + name + ".yaml": "team: " + name + "\n"} })
		writeSet(b, "", "        path: chart\n        helm: {valueFiles: ['../values/{{ .name }}.yaml']}\n")
	},
	"bare-elements": func(b *testing.B) {
		writeChart(b)
		writeSet(b, "", "        path: chart\n")
	},
	"full-elements": func(b *testing.B) {
		writeChart(b)
		const source = "        path: chart\n        helm: {valuesObject: {version: '{{ .version }}', vm: '{{ .vm }}'}}\n"
		writeSet(b, "        version: "+Version+"\n        vm: best-effort-large\n", source)
	},
}

// BenchmarkWaves times upgrade and set against check, for all of 300 Clusters and for all but one, which takes the most edits.
func BenchmarkWaves(b *testing.B) {
	for layout, write := range layoutsOfAFleet {
		for name, line := range map[string]string{
			"upgrade-all":  "upgrade --to v1.32",
			"upgrade-most": "upgrade --to v1.32 --except c7",
			"set-most":     "set --variable vmClass=best-effort-small --except c7",
		} {
			b.Run(layout+"/"+name, func(b *testing.B) {
				Repo(b, Files{"s.snapshot": liveFleet(b, fleetSize)})
				write(b)
				trial := NewProcess(b, "vks-cmp", strings.Fields(line+" --snapshot s.snapshot")...)
				Equal(b, trial.Exit(), 0)
				Contains(b, trial.Results.String(), "Clusters: roll ")
				compare(b, "vks-cmp "+line+" --snapshot s.snapshot", "vks-cmp check --snapshot s.snapshot")
			})
		}
	}
}
