package e2e

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/vks-cmp/vks-cmp/e2e/rig"
)

// moveOutOfGit takes some Applications and sets out of the files, and returns them, to be made by hand.
func (g *generator) moveOutOfGit() (manifests []string) {
	if g.files["clusters/a/Chart.yaml"] != "" && g.sometimes(60) {
		g.editObject("apps/a.yaml", func(app fields) {
			dig(app, "spec", "source").(fields)["helm"] = fields{"parameters": []any{fields{"name": "value", "value": "small"}}}
		})
	}
	for _, name := range []string{rootFile, "apps/a.yaml", "apps/set.yaml"} {
		if g.files[name] != "" && g.sometimes(65) {
			manifests = append(manifests, g.files[name])
			delete(g.files, name)
		}
	}
	return manifests
}

// createByHand does what `argocd app create` does.
func (w world) createByHand(manifests []string) {
	for _, text := range manifests {
		o := rig.Parse(strings.ReplaceAll(text, repositoryURL, "file://"+w.repo))[0]
		w.must(w.stack.Client.Create(w.Context(), o, client.FieldOwner("argocd-server")))
	}
}

// snapshotOfArgoCD is what kubectl would print of the trial's part of Argo CD, less what only makes a recording large.
func (w world) snapshotOfArgoCD() string {
	projects, err := w.stack.List(w.Context(), "argoproj.io/v1alpha1", "AppProject", rig.ArgoNamespace)
	w.must(err)
	projects = slices.DeleteFunc(projects, func(o unstructured.Unstructured) bool {
		return o.GetName() != "default" && o.GetName() != w.name
	})
	text := "{apiVersion: v1, kind: Secret, stringData: {name: supervisor, server: 'https://supervisor.example.com'},\n" +
		" metadata: {name: supervisor, labels: {argocd.argoproj.io/secret-type: cluster}}}\n"
	for _, o := range slices.Concat(w.owners(), projects) {
		status, _ := o.Object["status"].(fields)
		maps.DeleteFunc(status, func(key string, _ any) bool { return key != "sync" && key != "resources" })
		unstructured.RemoveNestedField(status, "sync", "comparedTo")
		managers := o.GetManagedFields()
		for i := range managers {
			managers[i].FieldsV1, managers[i].Time = nil, nil
		}
		o.SetManagedFields(managers)
		data, err := json.Marshal(o.Object)
		w.must(err)
		text += "---\n" + strings.ReplaceAll(string(data), "file://"+w.repo, repositoryURL) + "\n"
	}
	return text
}

// withArgoCD adds Argo CD's snapshot to the files, unless it is "".
func withArgoCD(files map[string]string, snapshot string) map[string]string {
	files = maps.Clone(files)
	if snapshot != "" {
		files[".vks-cmp.yaml"] = projectFile + "argocd: {snapshot: argocd.snapshot}\n"
		files["argocd.snapshot"] = snapshot
	}
	return files
}
