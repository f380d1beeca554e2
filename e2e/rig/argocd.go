package rig

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/argoproj/argo-cd/v2/pkg/apis/application/v1alpha1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// ArgoNamespace holds Argo CD's settings and the Applications.
const ArgoNamespace = "argocd"

// ArgoVersion is the minor version of the Argo CD that this run starts.
func ArgoVersion() string { return cmp.Or(os.Getenv("VKS_CMP_E2E_ARGOCD"), "3.4") }

// IsArgo3 reports whether the run has the whole of Argo CD: also its API server, CLI and ApplicationSet controller.
func IsArgo3() bool { return strings.HasPrefix(ArgoVersion(), "3.") }

func argoProgram() string { return "argocd-" + ArgoVersion() }

// schemalessCRD serves Argo CD 3, whose program comes without its manifests.
const schemalessCRD = `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: %[2]s.argoproj.io}
spec:
  group: argoproj.io
  scope: Namespaced
  names: {kind: %[1]s, plural: %[2]s}
  versions:
  - name: v1alpha1
    served: true
    storage: true
    subresources: %[3]s
    schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
---`

const argoSettings = `
apiVersion: v1
kind: ConfigMap
metadata: {name: argocd-cm, namespace: argocd, labels: {app.kubernetes.io/part-of: argocd}}
data:
  resource.inclusions: |
    - {apiGroups: [cluster.x-k8s.io], kinds: [Cluster], clusters: ["*"]}
    - {apiGroups: [run.tanzu.vmware.com], kinds: [TanzuKubernetesCluster], clusters: ["*"]}
    - {apiGroups: [argoproj.io], kinds: [Application, ApplicationSet], clusters: ["*"]}
  resource.customizations.health.cluster.x-k8s.io_Cluster: %q
---
apiVersion: v1
kind: ConfigMap
metadata: {name: argocd-rbac-cm, namespace: argocd, labels: {app.kubernetes.io/part-of: argocd}}
---
apiVersion: v1
kind: Secret
metadata: {name: argocd-secret, namespace: argocd, labels: {app.kubernetes.io/part-of: argocd}}
stringData: {server.secretkey: only-for-this-test}
---
apiVersion: v1
kind: Secret
metadata: {name: supervisor, namespace: argocd, labels: {argocd.argoproj.io/secret-type: cluster}}
stringData: {name: supervisor, server: %q, config: %q}
---
apiVersion: argoproj.io/v1alpha1
kind: AppProject
metadata: {name: default, namespace: argocd}
spec: {sourceRepos: ["*"], destinations: [{server: "*", namespace: "*"}]}
`

func argoCRDs() ([]*unstructured.Unstructured, error) {
	if !IsArgo3() {
		return parseFiles(filepath.Join(os.Getenv(argoVariable), "manifests", "crds", "*-crd.yaml"))
	}
	return Parse(fmt.Sprintf(schemalessCRD, "Application", "applications", "{}") +
		fmt.Sprintf(schemalessCRD, "AppProject", "appprojects", "{}") +
		fmt.Sprintf(schemalessCRD, "ApplicationSet", "applicationsets", "{status: {}}")), nil
}

func (r *Rig) configureArgoCD(ctx context.Context) error {
	crds, crdErr := argoCRDs()
	health, healthErr := os.ReadFile(filepath.Join("..", "examples", "install", "component", "health.lua"))
	config := r.environment.Config
	certificates := v1alpha1.TLSClientConfig{CAData: config.CAData, CertData: config.CertData, KeyData: config.KeyData}
	credentials, err := json.Marshal(v1alpha1.ClusterConfig{TLSClientConfig: certificates})
	if err := errors.Join(crdErr, healthErr, err); err != nil {
		return err
	}
	settings := Parse(fmt.Sprintf(argoSettings, health, r.Server(), credentials))
	return r.Create(ctx, slices.Concat(crds, []*unstructured.Unstructured{Namespace(ArgoNamespace)}, settings)...)
}

// component starts one of Argo CD's programs.
func (r *Rig) component(ctx context.Context, name, network, address string, environ []string, args ...string) error {
	environ = append([]string{
		"ARGOCD_BINARY_NAME=argocd-" + name,
		"ARGOCD_FAKE_IN_CLUSTER=true",
		"ARGOCD_GPG_ENABLED=false",
		"ARGOCD_SYNC_WAVE_DELAY=0",
		"ARGOCD_PLUGINSOCKFILEPATH=" + r.sockets(),
		"ARGOCD_ASK_PASS_SOCK=" + filepath.Join(r.work, "askpass.sock"),
		"KUBECONFIG=" + r.Kubeconfig,
		"TMPDIR=" + r.work,
	}, environ...)
	return r.run(ctx, name, network, address, environ, append([]string{argoProgram()}, args...)...)
}

func (r *Rig) sockets() string { return filepath.Join(r.work, "sockets") }

func (r *Rig) startArgoCD(ctx context.Context) error {
	project, err := filepath.Abs("..")
	if err := errors.Join(err, os.Mkdir(r.sockets(), 0o700), checkArgoVersion()); err != nil {
		return err
	}
	// In the plugin's container, vks-cmp is the sidecar's program.
	sidecarPath := "PATH=" + filepath.Join(project, "e2e", ".bin", "sidecar") + string(os.PathListSeparator) + os.Getenv("PATH")
	pluginSocket := filepath.Join(r.sockets(), "vks-cmp.sock")
	redis, redisPort := freeAddress()
	repoServer, repoPort := freeAddress()
	_, repoMetrics := freeAddress()
	metrics, metricsPort := freeAddress()
	r.RepoServer = repoServer
	shared := []string{"--kubeconfig", r.Kubeconfig, "--namespace", ArgoNamespace, "--repo-server-plaintext"}
	err = errors.Join(
		r.run(ctx, "redis", "tcp", redis, nil, "redis-server", "--bind", "127.0.0.1", "--port", redisPort, "--save", ""),
		r.component(ctx, "cmp-server", "unix", pluginSocket, []string{sidecarPath}, "--config-dir-path", project),
		r.component(ctx, "repo-server", "tcp", repoServer, nil, "--disable-tls", "--redis", redis,
			"--address", "127.0.0.1", "--port", repoPort, "--metrics-address", "127.0.0.1", "--metrics-port", repoMetrics),
		r.component(ctx, "application-controller", "tcp", metrics, nil, append(shared, "--redis", redis, "--repo-server", repoServer,
			"--metrics-port", metricsPort, "--self-heal-timeout-seconds", "1")...),
	)
	if err != nil || !IsArgo3() {
		return err
	}
	api, apiPort := freeAddress()
	_, apiMetrics := freeAddress()
	setMetrics, _ := freeAddress()
	setProbe, _ := freeAddress()
	setWebhook, _ := freeAddress()
	r.argoServer = api
	return errors.Join(
		r.component(ctx, "server", "tcp", api, nil, append(shared, "--redis", redis, "--repo-server", repoServer,
			"--insecure", "--disable-auth",
			"--address", "127.0.0.1", "--port", apiPort, "--metrics-address", "127.0.0.1", "--metrics-port", apiMetrics)...),
		r.component(ctx, "applicationset-controller", "tcp", setProbe, nil, append(shared, "--argocd-repo-server", repoServer,
			"--enable-progressive-syncs", "--metrics-addr", setMetrics, "--probe-addr", setProbe, "--webhook-addr", setWebhook)...),
	)
}

// checkArgoVersion keeps a run from reporting on one version while it runs another.
func checkArgoVersion() error {
	if !IsArgo3() {
		return nil
	}
	command := exec.Command(argoProgram(), "version", "--client", "--short")
	command.Env = append(os.Environ(), "ARGOCD_BINARY_NAME=argocd")
	out, err := command.CombinedOutput()
	if err != nil || !regexp.MustCompile(`: v?`+regexp.QuoteMeta(ArgoVersion())+`\.`).Match(out) {
		return fmt.Errorf("%s is not Argo CD %s: %s", argoProgram(), ArgoVersion(), out)
	}
	return nil
}

// CLI is `argocd` with these arguments, aimed at this run's API server.
func (r *Rig) CLI(ctx context.Context, args ...string) *exec.Cmd {
	command := exec.CommandContext(ctx, argoProgram(), args...)
	command.Env = append(os.Environ(),
		"ARGOCD_BINARY_NAME=argocd",
		"ARGOCD_SERVER="+r.argoServer,
		"ARGOCD_OPTS=--plaintext",
		"ARGOCD_CONFIG_DIR="+r.work,
	)
	return command
}
