//go:build renderers

package full

import (
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"testing"

	"github.com/argoproj/argo-cd/v2/pkg/apis/application/v1alpha1"
	"github.com/argoproj/argo-cd/v2/reposerver/apiclient"
	"github.com/argoproj/argo-cd/v2/reposerver/repository"
	"github.com/argoproj/argo-cd/v2/util/git"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	. "github.com/vks-cmp/vks-cmp/internal/testkit"
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
)

const chartFile = "apiVersion: v2\nname: vks\nversion: 1.0.0\n"

func chart(t *testing.T) Files {
	t.Helper()
	return Files{
		"clusters/Chart.yaml":  chartFile,
		"clusters/values.yaml": "size: small\nstorage: gold\nimage: os-name=photon\n",
		"clusters/templates/cluster.yaml": Replace(t, Cluster, "payments", "{{ .Release.Name }}", "prod", "{{ .Release.Namespace }}",
			"best-effort-large", "{{ .Values.size }}", "gold", "{{ .Values.storage | quote }}", Ubuntu, "{{ .Values.image }}"),
		"clusters/templates/info.yaml": Replace(t, configMap,
			"'yes'", "'{{ .Capabilities.KubeVersion }} {{ .Capabilities.APIVersions.Has \"vks/v1\" }}'",
		),
		"clusters/crds/crd.yaml": "apiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\nmetadata: {name: things.example.com}\n",
		"values/prod.yaml":       "size: large\n",
	}
}

var overlay = Files{
	"base/kustomization.yaml":     "resources: [cluster.yaml]\n",
	"base/cluster.yaml":           Cluster,
	"clusters/kustomization.yaml": "resources: [../base]\n",
	"extra/kustomization.yaml":    "apiVersion: kustomize.config.k8s.io/v1alpha1\nkind: Component\nresources: [map.yaml]\n",
	"extra/map.yaml":              configMap,
}

func with(files, more Files) Files {
	joined := maps.Clone(files)
	maps.Copy(joined, more)
	return joined
}

func sourceOf(t *testing.T) *v1alpha1.ApplicationSource {
	t.Helper()
	source := &v1alpha1.ApplicationSource{}
	Must(t, manifest.Convert(Objects(t, Read(t, "app.yaml"))[0].Get(Path("spec source")), source))
	return source
}

// renderedByArgoCD is the repo-server's rendering, of a copy since it writes into the source.
func renderedByArgoCD(t *testing.T) (objects []manifest.Value) {
	t.Helper()
	root, err := filepath.EvalSymlinks(t.TempDir())
	Must(t, err)
	Must(t, os.CopyFS(root, os.DirFS(In(t, "."))))

	request := &apiclient.ManifestRequest{
		Repo:              &v1alpha1.Repository{},
		ApplicationSource: sourceOf(t),
		AppName:           "payments",
		Namespace:         "prod",
		KubeVersion:       "1.29",
		ApiVersions:       []string{"vks/v1"},
	}
	response, err := repository.GenerateManifests(
		t.Context(),
		filepath.Join(root, "clusters"),
		root,
		"abc",
		request,
		false,
		git.NoopCredsStore{},
		resource.Quantity{},
		nil,
	)
	Must(t, err)
	for _, text := range response.Manifests {
		objects = append(objects, Value(t, text))
	}
	return objects
}

func renderedByThePlugin(t *testing.T) (objects []manifest.Value) {
	t.Helper()
	parameters, err := json.Marshal(sourceOf(t).Plugin.Parameters)
	Must(t, err)
	result := runWith(t, "", []string{
		"ARGOCD_APP_NAME=payments",
		"ARGOCD_APP_NAMESPACE=prod",
		"ARGOCD_APP_SOURCE_PATH=clusters",
		"ARGOCD_APP_REVISION=abc",
		"KUBE_VERSION=1.29",
		"KUBE_API_VERSIONS=vks/v1",
		"ARGOCD_APP_PARAMETERS=" + string(parameters),
	}, "generate", "clusters")
	Equal(t, result.stderr, "")
	for _, o := range Objects(t, result.stdout) {
		for _, key := range []string{cluster.AnnotationSyncOptions, cluster.AnnotationDigest, cluster.AnnotationIgnore} {
			o.Prune(cluster.Annotations.Field(key))
		}
		objects = append(objects, o.Object)
	}
	return objects
}

func TestThePluginRendersWhatTheSourceDid(t *testing.T) {
	t.Parallel()
	directory := Files{
		"clusters/c.yaml":      Cluster,
		"clusters/sub/map.yml": configMap,
		"clusters/skip.yaml":   Replace(t, configMap, "settings", "skipped"),
		"clusters/values.yaml": "a: 1\n",
	}
	jsonnet := Files{"clusters/c.yaml": Cluster, "lib/name.libsonnet": "'from-lib'",
		"clusters/map.jsonnet": "function(n) {apiVersion: 'v1', kind: 'ConfigMap', metadata: {name: import 'name.libsonnet'}, " +
			"data: {env: std.extVar('env'), n: std.toString(n + 1)}}"}
	dependent := with(chart(t), Files{
		"clusters/Chart.yaml":    chartFile + "dependencies: [{name: lib, version: 1.0.0, repository: 'file://../lib'}]\n",
		"lib/Chart.yaml":         Replace(t, chartFile, "vks", "lib"),
		"lib/templates/map.yaml": Replace(t, configMap, "settings", "lib"),
	})
	for name, test := range map[string]struct {
		files   Files
		options string
	}{
		"a plain directory": {directory, ""},
		"recurse, exclude":  {directory, "directory: {recurse: true, exclude: skip.yaml}"},
		"include":           {directory, "directory: {recurse: true, include: '{c.yaml,*.yml}'}"},
		"Jsonnet": {
			files:   jsonnet,
			options: "directory: {jsonnet: {libs: [lib], extVars: [{name: env, value: 'a,b=c'}], tlas: [{name: 'n', value: '1', code: true}]}}",
		},
		"Kustomize": {overlay, ""},
		"Kustomize overrides": {
			files: overlay,
			options: `kustomize: {namePrefix: p-, nameSuffix: -s, namespace: other, commonLabels: {a: b}, ` +
				`commonAnnotations: {app: '$ARGOCD_APP_NAME'}, commonAnnotationsEnvsubst: true, components: [../extra], ` +
				`patches: [{target: {kind: Cluster}, patch: '[{"op": "replace", "path": "/spec/topology/controlPlane/replicas", "value": 5}]'}]}`,
		},
		"Helm": {chart(t), ""},
		"Helm options": {
			files: chart(t),
			options: "helm: {releaseName: mine, skipCrds: true, valueFiles: [../values/prod.yaml, gone.yaml], " +
				"ignoreMissingValueFiles: true, parameters: [{name: storage, value: '007', forceString: true}]}",
		},
		"Helm inline values": {
			files:   chart(t),
			options: "helm: {valuesObject: {size: huge, storage: 'on'}, kubeVersion: '1.31', valueFiles: [/values/prod.yaml]}",
		},
		"a chart dependency": {dependent, "helm: {values: 'size: tiny'}"},
	} {
		t.Run(name, func(t *testing.T) {
			Repo(t, with(test.files, Files{"app.yaml": Application + "    " + test.options + "\n"}))
			want, source := renderedByArgoCD(t), sourceOf(t)
			patched(t, "--plugin --argocd-version 2.14")
			before := Tree(t)
			Equal(t, renderedByThePlugin(t), want)
			Equal(t, Tree(t), before)
			patched(t, "--no-plugin --argocd-version 2.14")
			Equal(t, manifest.Compact(sourceOf(t)), manifest.Compact(source))
		})
	}
}

func TestArgoCDSourceFilesAreMerged(t *testing.T) {
	t.Parallel()
	Repo(t, with(overlay, Files{"clusters/.argocd-source.yaml": "kustomize: {namePrefix: from-file-}\n"}))
	Equal(t, generated(t, "clusters").GetName(), "from-file-payments")
}

func TestWhatThePluginCannotKeepStaysOnItsType(t *testing.T) {
	t.Parallel()
	borrowing := Replace(t, Application, "  source:\n    repoURL: https://git.example.com/fleet.git\n    path: clusters\n",
		"  sources:\n  - {repoURL: x, path: clusters, helm: {valueFiles: [$values/values/prod.yaml]}}\n  - {repoURL: x, ref: values}\n")
	for reason, files := range map[string]Files{
		"$values":               with(chart(t), Files{"app.yaml": borrowing}),
		"kustomize.version":     with(overlay, Files{"app.yaml": Application + "    kustomize: {version: v4}\n"}),
		"does not know":         with(overlay, Files{"app.yaml": Application + "    kustomize: {someNewOption: true}\n"}),
		"has a kustomize block": with(overlay, Files{"app.yaml": Application, "clusters/.argocd-source.yaml": "kustomize: {namePrefix: a-}\n"}),
	} {
		t.Run(reason, func(t *testing.T) {
			Repo(t, files)
			app, notes := patched(t, "--plugin")
			Contains(t, notes, "stays on its type", reason)
			Equal(t, app.Sources()[0].UsesPlugin(), false)
			Equal(t, app.CompareOptions(), []string{"ServerSideDiff=true", "IncludeMutationWebhook=true"})
		})
	}
}

func TestAChartThatRendersDifferentlyEachTimeIsNotSwitched(t *testing.T) {
	t.Parallel()
	Repo(t,
		with(chart(t), Files{
			"app.yaml":                       Application,
			"clusters/templates/random.yaml": Replace(t, configMap, "settings", "x{{ randAlpha 8 | lower }}"),
		}),
	)
	refused(t, "patch app.yaml --plugin", "would change what it renders")
}

func TestAHelmTemplateGetsASnippet(t *testing.T) {
	t.Parallel()
	Repo(t, Files{"clusters/c.yaml": Cluster, "chart/Chart.yaml": "apiVersion: v2\nname: apps\nversion: 1.0.0\n",
		"chart/templates/app.yaml": Replace(t, Application, "name: payments", "name: {{ .Release.Name }}")})
	refused(t, "patch . --write", "chart/templates/app.yaml:2", "ServerSideApply=true", `select(.name == "TKR_DATA")`)
}

func TestEachRepositoryShapeOfTheExamples(t *testing.T) {
	t.Parallel()
	const state = " --snapshot s.snapshot"
	for _, shape := range []string{"kustomize", "helm", "applicationset", "multi-source"} {
		for _, cure := range []string{"patch --plugin", "patch"} {
			t.Run(shape+", "+cure, func(t *testing.T) {
				Examples(t)
				path := " examples/" + shape
				s := NewSupervisor(t)
				for _, name := range []string{"best-effort-small", "best-effort-medium", "best-effort-large", "guaranteed-large"} {
					s.Add("{apiVersion: vmoperator.vmware.com/v1alpha2, kind: VirtualMachineClass, metadata: {namespace: prod, name: " + name + "}}")
				}
				Write(t, Files{"s.snapshot": s.String()})
				Contains(t, vks(t, 1, "check --fail-on warning"+path+state).stdout, "[client-side-apply]")
				vks(t, 0, "fix --write"+path+state)
				vks(t, 0, cure+" --write"+path)
				vks(t, 0, "check --fail-on warning,unknown"+path+state)
			})
		}
	}
}
