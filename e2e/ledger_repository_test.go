package e2e

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"path"
	"slices"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/vks-cmp/vks-cmp/e2e/rig"
)

// repositoryURL stands for the trial's own repository until its files are written.
const repositoryURL = "https://git.example.com/fleet.git"

const rootFile = "bootstrap/root.yaml"

// generator makes a repository and an edit to it from a seed.
type generator struct {
	*rand.Rand
	// name starts the name of each Application, and is the Clusters' namespace.
	name  string
	files map[string]string
	// lift ends the hold that keeps the base from arriving. It is nil where there is none.
	lift func()
	// removedCluster names the Cluster that has left Git in the base, or is "".
	removedCluster string
}

func (g *generator) sometimes(percent int) bool { return g.IntN(100) < percent }

func oneOf[T any](g *generator, choices ...T) T { return choices[g.IntN(len(choices))] }

func (g *generator) put(path string, content any) {
	data, err := yaml.Marshal(content)
	if err != nil {
		panic(err)
	}
	g.files[path] = string(data)
}

// generateRepository makes apps of apps three deep: a root, a parent below it, and Applications and a set below that.
func (g *generator) generateRepository() {
	g.put(rootFile, g.application("root", "apps", rig.ArgoNamespace))
	g.put("apps/mid.yaml", g.application("mid", "mid", rig.ArgoNamespace))

	a := g.application("a", "clusters/a", g.name)
	source := a["spec"].(fields)["source"].(fields)
	if g.sometimes(15) {
		source["targetRevision"] = "v1"
	}
	if oneOf(g, g.addCluster, g.addChart, g.addOverlay)("clusters/a", "a"); g.files["clusters/a/cluster.yaml"] == "" {
		delete(source, "directory")
	}
	g.put("apps/a.yaml", a)

	b := g.application("b", "clusters/b", g.name)
	g.addCluster("clusters/b", "b")
	if spec := b["spec"].(fields); g.sometimes(40) {
		spec["sources"] = []any{spec["source"], g.source("clusters/more")}
		delete(spec, "source")
		g.addCluster("clusters/more", oneOf(g, "b", "more"))
	}
	g.put("mid/b.yaml", b)

	set, addMember := g.applicationSet(), oneOf(g, g.addCluster, g.addCluster, g.addChart, g.addOverlay)
	for _, element := range []string{"e1", "e2"} {
		addMember("fleet/"+element, element)
		g.put("inventory/"+element+".yaml", fields{"name": element})
	}
	if g.files["fleet/e1/cluster.yaml"] == "" {
		delete(dig(set, "spec", "template", "spec", "source").(fields), "directory")
	}
	g.put(oneOf(g, "apps/set.yaml", "mid/set.yaml"), set)
	if g.sometimes(20) {
		g.put("apps/namespace.yaml", fields{"apiVersion": "v1", "kind": "Namespace", "metadata": fields{"name": g.name}})
	}
	if g.sometimes(25) {
		g.packMid()
	}
	g.files["README.md"] = "A fleet.\n"
}

// packMid makes a kustomization of the Applications in the middle.
func (g *generator) packMid() {
	var resources []string
	for _, name := range slices.Sorted(maps.Keys(g.files)) {
		if path.Dir(name) == "mid" {
			resources = append(resources, path.Base(name))
		}
	}
	g.put("mid/kustomization.yaml", fields{"resources": resources})
	g.editObject("apps/mid.yaml", func(mid fields) { delete(dig(mid, "spec", "source").(fields), "directory") })
}

func (g *generator) editObject(name string, edit func(object fields)) {
	var object fields
	if yaml.Unmarshal([]byte(g.files[name]), &object) == nil && object["spec"] != nil {
		edit(object)
		g.put(name, object)
	}
}

func (g *generator) source(path string) fields {
	source := fields{"repoURL": repositoryURL, "targetRevision": "main", "path": path}
	if g.sometimes(25) {
		source["directory"] = fields{"recurse": true}
	}
	return source
}

// guards are the sync options of an object or an Application. Most have none.
func (g *generator) guards() (options []any) {
	for _, option := range []string{"Prune=false", "Delete=false"} {
		if g.sometimes(10) {
			options = append(options, option)
		}
	}
	return options
}

func (g *generator) metadata(name string) fields {
	metadata := fields{"name": name}
	if guards := g.guards(); len(guards) > 0 {
		metadata["annotations"] = fields{"argocd.argoproj.io/sync-options": oneOf(g, guards...)}
	}
	return metadata
}

// application has the settings that `patch` gives.
func (g *generator) application(name, path, namespace string) fields {
	metadata := g.metadata(g.name + "-" + name)
	metadata["namespace"] = rig.ArgoNamespace
	annotations, _ := metadata["annotations"].(fields)
	metadata["annotations"] = fields{"argocd.argoproj.io/compare-options": "ServerSideDiff=true,IncludeMutationWebhook=true"}
	maps.Copy(metadata["annotations"].(fields), annotations)
	if g.sometimes(75) {
		metadata["finalizers"] = []any{"resources-finalizer.argocd.argoproj.io"}
	}
	policy := fields{
		"retry":       fields{"limit": 0},
		"syncOptions": append([]any{"ServerSideApply=true", "ClientSideApplyMigration=false"}, g.guards()...),
	}
	if g.sometimes(85) {
		policy["automated"] = fields{"prune": true, "allowEmpty": g.sometimes(85)}
	}
	return fields{"apiVersion": "argoproj.io/v1alpha1", "kind": "Application", "metadata": metadata, "spec": fields{
		"project":     "default",
		"source":      g.source(path),
		"destination": fields{"name": "supervisor", "namespace": namespace},
		"syncPolicy":  policy,
	}}
}

func (g *generator) applicationSet() fields {
	usesGo := g.sometimes(60)
	placeholder := func(name string) string {
		if usesGo {
			return "{{ ." + name + " }}"
		}
		return "{{" + name + "}}"
	}
	list := fields{"list": fields{"elements": []any{fields{"name": "e1", "tier": "a"}, fields{"name": "e2", "tier": "b"}}}}
	git := func(kind, pattern string) fields {
		return fields{"git": fields{"repoURL": repositoryURL, "revision": "main", kind: []any{fields{"path": pattern}}}}
	}
	files := git("files", oneOf(g, "inventory/*.yaml", "inventory", "inventory/e[!x].yaml", "./inventory/"))
	key, generator := "name", list
	destination := "supervisor"
	switch g.IntN(6) {
	case 5:
		clusters := fields{"clusters": fields{"selector": fields{"matchLabels": fields{"argocd.argoproj.io/secret-type": "cluster"}}}}
		generator = fields{"matrix": fields{"generators": []any{clusters, git("directories", "fleet/*")}}}
		key, destination = "path.basename", placeholder("name")
	case 1:
		key, generator = "path.basename", git("directories", "fleet/*")
	case 2:
		generator = files
	case 3:
		generator = fields{"matrix": fields{"generators": []any{files, fields{"list": fields{"elements": []any{fields{"tier": "a"}}}}}}}
	case 4:
		generator = fields{"merge": fields{"mergeKeys": []any{"name"}, "generators": []any{list, files}}}
	}
	template := g.application(placeholder(key), "fleet/"+placeholder(key), g.name)
	dig(template, "spec", "destination").(fields)["name"] = destination
	metadata := fields{"name": dig(template, "metadata", "name"), "annotations": dig(template, "metadata", "annotations")}
	delete(metadata["annotations"].(fields), "argocd.argoproj.io/sync-options")
	spec := fields{"goTemplate": usesGo, "generators": []any{generator}, "template": fields{"metadata": metadata, "spec": template["spec"]}}
	switch g.IntN(8) {
	case 0:
		spec["syncPolicy"] = fields{"preserveResourcesOnDeletion": true}
	case 1:
		spec["syncPolicy"] = fields{"applicationsSync": oneOf(g, "create-update", "create-delete", "sync")}
	case 2:
		spec["templatePatch"] = "metadata: {finalizers: [resources-finalizer.argocd.argoproj.io/background], labels: {patched: 'yes'}}"
	}
	own := g.metadata(g.name + "-set")
	own["namespace"] = rig.ArgoNamespace
	return fields{"apiVersion": "argoproj.io/v1alpha1", "kind": "ApplicationSet", "metadata": own, "spec": spec}
}

func (g *generator) cluster(name string) fields {
	return fields{
		"apiVersion": "cluster.x-k8s.io/v1beta1", "kind": "Cluster", "metadata": g.metadata(name),
		"spec": fields{
			"clusterNetwork": fields{"services": fields{"cidrBlocks": []any{"10.96.0.0/16"}}},
			"topology": fields{
				"class": "builtin-generic-v3.4.0", "version": "v1.32.3+vmware.1-fips", "controlPlane": fields{"replicas": 3},
				"workers":   fields{"machineDeployments": []any{fields{"name": "general", "class": "node-pool", "replicas": 4}}},
				"variables": []any{fields{"name": "vmClass", "value": "small"}, fields{"name": "storageClass", "value": "gold"}},
			},
		},
	}
}

// addCluster writes a plain directory.
func (g *generator) addCluster(dir, name string) {
	g.put(dir+"/cluster.yaml", g.cluster(name))
	if g.sometimes(60) {
		notes := fields{"name": fmt.Sprint("notes-", len(g.files))}
		g.put(dir+"/notes.yaml", fields{"apiVersion": "v1", "kind": "ConfigMap", "metadata": notes, "data": fields{"owner": "platform"}})
	}
}

// addChart writes a chart whose values hold the fields that the edits change.
func (g *generator) addChart(dir, name string) {
	g.put(dir+"/templates/cluster.yaml", g.cluster(name))
	actions := strings.NewReplacer("value: small", "value: {{ .Values.value }}", "replicas: 4", "replicas: {{ .Values.replicas }}")
	g.files[dir+"/templates/cluster.yaml"] = actions.Replace(g.files[dir+"/templates/cluster.yaml"])
	g.put(dir+"/Chart.yaml", fields{"apiVersion": "v2", "name": "cluster", "version": "1.0.0"})
	g.put(dir+"/values.yaml", fields{"value": "small", "replicas": 4})
}

// addOverlay writes a kustomization of a base that all overlays share.
func (g *generator) addOverlay(dir, name string) {
	if g.files["base/cluster.yaml"] == "" {
		g.put("base/cluster.yaml", g.cluster("base"))
		g.put("base/kustomization.yaml", fields{"resources": []any{"cluster.yaml"}})
	}
	patch := "- {op: replace, path: /metadata/name, value: " + name + "}\n"
	if g.sometimes(40) {
		patch += "- {op: replace, path: /spec/topology/variables/0/value, value: small}\n"
	}
	patches := []any{fields{"target": fields{"kind": "Cluster"}, "patch": patch}}
	g.put(dir+"/kustomization.yaml", fields{"resources": []any{"../../base"}, "patches": patches})
}
