package e2e

import (
	"maps"
	"slices"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/vks-cmp/vks-cmp/e2e/rig"
)

// fleet is a repository with a root Application over directories, an overlay, a tagged source and an ApplicationSet.
type fleet struct {
	*scenario
	// sizes has the vmClass of each Cluster that is meant to exist. The test waits for it, and does not judge by it.
	sizes    map[string]string
	elements []fields
	selector fields
	suffix   string
	tag      string
	labels   fields
	overlaid string
}

func smallCluster(name, size string) string {
	d := newCluster(v1beta1).with("vmClass", size)
	d.name, d.pools = name, d.pools[:1]
	return d.yaml()
}

func newFleet(s *scenario) *fleet {
	f := &fleet{scenario: s, sizes: map[string]string{}, tag: "v1", overlaid: "small", selector: fields{}, labels: fields{"team": "one"}}
	for _, name := range []string{"a", "b", "k", "e1", "e2", "e3", "t", "cascaded", "orphan"} {
		f.sizes[name] = "small"
	}
	f.write("tagged/t.yaml", smallCluster("t", "large"))
	f.commit()
	f.git("tag", "v2")
	for path, name := range map[string]string{"dirs/a.yaml": "a", "dirs/b.yaml": "b", "base/k.yaml": "k", "tagged/t.yaml": "t", "cascaded/c.yaml": "cascaded", "orphan/c.yaml": "orphan"} {
		f.write(path, smallCluster(name, "small"))
	}
	f.write("base/kustomization.yaml", "resources: [k.yaml]\n")
	f.write("chart/Chart.yaml", "apiVersion: v2\nname: vks\nversion: 1.0.0\n")
	f.write("chart/values.yaml", "ntp: first\n")
	f.write("chart/templates/c.yaml", strings.NewReplacer("NAME", "{{ .Values.name }}", "SIZE", "{{ .Values.size }}", "    variables:\n", "    variables:\n    - {name: ntp, value: {{ .Values.ntp }}}\n").Replace(smallCluster("NAME", "SIZE")))
	for _, name := range []string{"e1", "e2", "e3"} {
		f.elements = append(f.elements, fields{"name": name})
	}
	f.writeApp("cascaded", "main", true)
	f.writeApp("orphan", "main", false)
	f.save()
	f.commit()
	f.git("tag", "v1")
	f.writeYAML("root.yaml", fields{"apiVersion": "argoproj.io/v1alpha1", "kind": "Application", "metadata": fields{"name": f.name, "namespace": rig.ArgoNamespace}, "spec": f.spec(fields{"path": "apps"}, rig.ArgoNamespace)})
	f.commit()
	return f
}

func (f *fleet) writeYAML(path string, value fields) {
	data, err := yaml.Marshal(value)
	f.must(err)
	f.write(path, string(data))
}

func (f *fleet) spec(source fields, namespace string) fields {
	full := fields{"repoURL": "file://" + f.repo, "targetRevision": "main"}
	maps.Copy(full, source)
	policy := fields{"automated": fields{"prune": true}, "syncOptions": []string{"ServerSideApply=true", "ClientSideApplyMigration=false"}}
	return fields{"project": "default", "source": full, "destination": fields{"server": stack.Server(), "namespace": namespace}, "syncPolicy": policy}
}

func (f *fleet) metadata(name string) fields {
	return fields{"name": f.name + "-" + name, "namespace": rig.ArgoNamespace, "annotations": fields{"argocd.argoproj.io/compare-options": "ServerSideDiff=true,IncludeMutationWebhook=true"}}
}

func (f *fleet) writeApp(path, revision string, cascades bool) {
	metadata := f.metadata(path)
	metadata["labels"] = f.labels
	if cascades {
		metadata["finalizers"] = []string{"resources-finalizer.argocd.argoproj.io"}
	}
	f.writeYAML("apps/"+path+".yaml", fields{"apiVersion": "argoproj.io/v1alpha1", "kind": "Application", "metadata": metadata, "spec": f.spec(fields{"path": path, "targetRevision": revision}, f.name)})
}

// save writes the files that the fleet's fields decide.
func (f *fleet) save() {
	f.writeApp("dirs", "main", false)
	f.writeApp("overlay", "main", false)
	f.writeApp("tagged", f.tag, false)
	patch := `[{"op": "replace", "path": "/spec/topology/variables/1/value", "value": "` + f.overlaid + `"}]`
	f.writeYAML("overlay/kustomization.yaml", fields{"resources": []string{"../base"}, "nameSuffix": f.suffix, "patches": []fields{{"target": fields{"kind": "Cluster"}, "patch": patch}}})
	parameters := []fields{{"name": "name", "value": "{{ .name }}"}, {"name": "size", "value": `{{ .size | default "small" }}`}}
	template := fields{"metadata": f.metadata("{{ .name | slugify }}"), "spec": f.spec(fields{"path": "chart", "helm": fields{"parameters": parameters}}, f.name)}
	generator := fields{"list": fields{"elements": f.elements}, "selector": f.selector}
	f.writeYAML("apps/set.yaml", fields{"apiVersion": "argoproj.io/v1alpha1", "kind": "ApplicationSet", "metadata": fields{"name": f.name, "namespace": rig.ArgoNamespace},
		"spec": fields{"goTemplate": true, "generators": []fields{generator}, "template": template}})
}

// fleetEdits can be made in any order.
var fleetEdits = map[string]func(*fleet){
	"a manifest's size": func(f *fleet) {
		f.write("dirs/a.yaml", smallCluster("a", "large"))
		f.sizes["a"] = "large"
	},
	"a new manifest": func(f *fleet) {
		f.write("dirs/new.yaml", smallCluster("new", "small"))
		f.sizes["new"] = "small"
	},
	"a manifest moves to an archive": func(f *fleet) {
		f.write("archive/b.yaml", f.read("dirs/b.yaml"))
		f.git("rm", "--quiet", "dirs/b.yaml")
		delete(f.sizes, "b")
	},
	"a base's file is renamed": func(f *fleet) {
		f.git("mv", "base/k.yaml", "base/cluster.yaml")
		f.write("base/kustomization.yaml", "resources: [cluster.yaml]\n")
	},
	"an overlay's patch": func(f *fleet) { f.overlaid, f.sizes["k"+f.suffix] = "large", "large" },
	"an overlay's suffix": func(f *fleet) {
		f.suffix, f.sizes["k-two"] = "-two", f.sizes["k"]
		delete(f.sizes, "k")
	},
	"a chart's default value": func(f *fleet) { f.write("chart/values.yaml", "ntp: second\n") },
	"an element's value":      func(f *fleet) { f.elements[0]["size"], f.sizes["e1"] = "large", "large" },
	"an element goes": func(f *fleet) {
		f.elements = slices.Delete(f.elements, 1, 2)
		delete(f.sizes, "e2")
	},
	"a selector narrows": func(f *fleet) {
		f.selector = fields{"matchExpressions": []fields{{"key": "name", "operator": "NotIn", "values": []string{"e3"}}}}
		delete(f.sizes, "e3")
	},
	"an element comes": func(f *fleet) {
		f.elements = append(f.elements, fields{"name": "e4"})
		f.sizes["e4"] = "small"
	},
	"a tag moves": func(f *fleet) { f.tag, f.sizes["t"] = "v2", "large" },
	"an Application that cascades goes": func(f *fleet) {
		f.git("rm", "--quiet", "apps/cascaded.yaml")
		delete(f.sizes, "cascaded")
	},
	"an Application that does not cascade goes": func(f *fleet) { f.git("rm", "--quiet", "apps/orphan.yaml") },
	"the Applications' labels":                  func(f *fleet) { f.labels = fields{"team": "two"} },
}
