//go:build renderers

package examples

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	"sigs.k8s.io/yaml"

	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	. "github.com/vks-cmp/vks-cmp/internal/testkit"
)

func TestTheComponentOnArgoCDsOwnManifests(t *testing.T) {
	source, err := exec.Command("go", "list", "-m", "-f", "{{.Dir}}", "github.com/argoproj/argo-cd/v2").Output()
	Must(t, err)
	Examples(t)
	Write(t, Files{
		"argocd.yaml": Read(t, filepath.Join(strings.TrimSpace(string(source)), "manifests", "namespace-install.yaml")),
		"kustomization.yaml": "resources: [argocd.yaml]\ncomponents: [examples/install/component]\n" +
			"images: [{name: vks-cmp, newName: mine/vks-cmp, newTag: v1}]\n",
	})
	output, err := exec.Command("kustomize", "build", In(t, ".")).Output()
	Must(t, err)
	built := map[string]*manifest.Object{}
	for _, o := range Objects(t, string(output)) {
		built[o.Title()] = o
	}
	Equal(t,
		built["ConfigMap argocd-cm"].Text(Path("data resource.customizations.health.cluster.x-k8s.io_Cluster")),
		Read(t, "examples/install/component/health.lua"),
	)

	server := built["Deployment argocd-repo-server"]
	Must(t, yaml.UnmarshalStrict([]byte(manifest.Compact(server.Object)), &appsv1.Deployment{}))
	pod := Path("spec template spec")
	sidecar := pod.Field("containers").Named("vks-cmp")
	Equal(t, server.Text(sidecar.Field("image")), "mine/vks-cmp:v1")
	var names []string
	for _, container := range server.List(pod.Field("containers")) {
		names = append(names, manifest.New(container, "").Text(Path("name")))
	}
	Equal(t, names, []string{"argocd-repo-server", "vks-cmp"})
	for _, mount := range server.List(sidecar.Field("volumeMounts")) {
		Equal(t, server.Has(pod.Field("volumes").Named(manifest.New(mount, "").Text(Path("name")))), true)
	}
}
