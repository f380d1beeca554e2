package e2e

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/vks-cmp/vks-cmp/e2e/rig"
	"github.com/vks-cmp/vks-cmp/e2e/standin"
)

const skipRebase = "kubernetes.vmware.com/skip-auto-cc-rebase"

// threeSources writes a Cluster in a directory, one in an overlay, and one from a chart under an ApplicationSet.
func (s *scenario) threeSources(plain, overlaid, charted *declaration) {
	s.write("plain/cluster.yaml", plain.yaml())
	s.write("base/cluster.yaml", strings.Replace(overlaid.yaml(), kubernetes131, kubernetes130, 1))
	s.write("base/kustomization.yaml", "resources: [cluster.yaml]\n")
	s.write(
		"overlay/kustomization.yaml",
		"resources: [../base]\npatches:\n- target: {kind: Cluster}\n  patch: |\n"+
			"    - {op: replace, path: /spec/topology/version, value: "+kubernetes131+"}\n",
	)
	s.write("chart/Chart.yaml", "{apiVersion: v2, name: cluster, version: 1.0.0}\n")
	s.write("chart/values.yaml", "version: "+kubernetes130+"\n")
	s.write("chart/templates/cluster.yaml", strings.Replace(charted.yaml(), kubernetes131, "{{ .Values.version }}", 1))
	spec := func(source string) string {
		return fmt.Sprintf(
			"{project: default, destination: {server: '%s', namespace: %s}, syncPolicy: {automated: {}}, "+
				"source: {repoURL: 'file://%s', targetRevision: main, %s}}",
			stack.Server(),
			s.name,
			s.repo,
			source,
		)
	}
	const head = "apiVersion: argoproj.io/v1alpha1\nkind: %s\nmetadata: {name: %s-%s, namespace: " + rig.ArgoNamespace + "}\n"
	for _, name := range []string{"plain", "overlay"} {
		s.write("apps/"+name+".yaml", fmt.Sprintf(head, "Application", s.name, name)+"spec: "+spec("path: "+name)+"\n")
	}
	s.write(
		"apps/chart.yaml",
		fmt.Sprintf(head, "ApplicationSet", s.name, "set")+
			"spec:\n  generators:\n  - list: {elements: [{name: chart, version: "+kubernetes131+"}]}\n"+
			"  template:\n    metadata: {name: '"+s.name+"-{{name}}'}\n    spec: "+
			spec("path: chart, helm: {parameters: [{name: version, value: '{{version}}'}]}")+"\n",
	)
}

// merge commits, applies the Applications, and waits until each is Synced with a Cluster for which the condition holds.
func (s *scenario) merge(clusters []*declaration, hasArrived func(*unstructured.Unstructured) bool) {
	s.Helper()
	s.commit()
	for _, d := range clusters {
		o := rig.Parse(s.read("apps/" + d.name + ".yaml"))[0]
		s.must(stack.Client.Patch(s.Context(), o, client.Apply, client.FieldOwner("gitops"), client.ForceOwnership))
	}
	for _, d := range clusters {
		own := &scenario{T: s.T, name: s.name + "-" + d.name}
		s.until(func() error {
			if own.get().Name == "" {
				return errors.New("the ApplicationSet has not made its Application")
			}
			if a := own.refresh(); syncing(a) || a.Status.Sync.Status != synced || a.Status.Sync.Revision != s.revision || !hasArrived(s.live(d)) {
				return fmt.Errorf("Application %s is %s: %s %+v", a.Name, a.Status.Sync.Status, conditionsOf(a), a.Status.OperationState)
			}
			return nil
		})
	}
}

// carry runs a command that prints a plan, merges its edits, and holds the replaced nodes to that plan.
func (s *scenario) carry(clusters []*declaration, hasArrived func(*unstructured.Unstructured) bool, args ...string) {
	s.Helper()
	before := map[string]nodes{}
	for _, d := range clusters {
		before[d.name] = s.nodes(d)
	}
	result := s.vks(0, append(args, "apps", "--live", "--write")...)
	for _, command := range regexp.MustCompile("`kubectl annotate -n \\S+ cluster/(\\S+) ").FindAllStringSubmatch(result.stderr, -1) {
		s.mergePatch(s.live(&declaration{name: command[1]}), `{"metadata": {"annotations": {"`+skipRebase+`": null}}}`)
	}
	s.merge(clusters, hasArrived)
	for _, d := range clusters {
		// Clusters with the same change share a heading.
		own := regexp.MustCompile(`(?m)^(Cluster|\d+ Clusters:) .*` + s.name + "/" + d.name + `\b.*(\n  .*)*`).FindString(result.stdout)
		var named []string
		for _, row := range regexp.MustCompile(`(?m)^  (\S+) +roll `).FindAllStringSubmatch(own, -1) {
			named = append(named, row[1])
		}
		s.assertReplaced(d, before[d.name], slices.Sorted(slices.Values(named))...)
	}
}

func TestAFleetGoesFromRetirementToANewClass(t *testing.T) {
	s := newScenario(t)
	var clusters []*declaration
	for _, name := range []string{"plain", "overlay", "chart"} {
		d := newCluster(v1beta1)
		d.name, d.version = name, kubernetes131
		clusters = append(clusters, d)
		retired := d.with(d.time())
		retired.annotations = fields{skipRebase: ""}
		s.createAsOldManager(retired)
	}
	s.threeSources(clusters[0], clusters[1], clusters[2])
	s.vks(0, "patch", "apps", "--write")
	s.Cleanup(func() {
		for _, d := range clusters {
			_ = stack.Client.Delete(context.Background(), rig.Parse(s.read("apps/" + d.name + ".yaml"))[0])
		}
	})
	on := func(release string) func(*unstructured.Unstructured) bool {
		return func(live *unstructured.Unstructured) bool { return releaseOf(live) == release }
	}
	s.merge(clusters, on(rig.Release131Newer))
	s.contains(s.vks(0, "status", "apps", "--live", "--to", "v1.33").stdout, "v1.32.3 → v1.33.1 (blocked)", "[class-window]")

	s.carry(clusters, on(rig.Release132), "upgrade", "--to", "v1.33")
	s.contains(s.vks(1, "upgrade", "apps", "--live", "--to", "v1.33").stdout, "is left as it is")
	s.carry(clusters, on(rig.Release133), "upgrade", "--to", "v1.33", "--rebase")
	s.carry(clusters, on(rig.Release133), "migrate", "--class", "live")
	s.carry(clusters, on(rig.Release133), "migrate", "--api", "v1beta2")

	for _, file := range []string{"plain/cluster.yaml", "base/cluster.yaml", "chart/templates/cluster.yaml"} {
		s.contains(s.read(file), "/v1beta2", standin.NewestClass, timeHost, "os-name=ubuntu,os-version=22.04")
	}
	s.contains(s.read("chart/values.yaml")+s.read("base/cluster.yaml"), "version: "+kubernetes130+"\n")
	s.contains(s.vks(0, "status", "apps", "--live").stdout, "3 Clusters: ", "v1.33.1")
}
