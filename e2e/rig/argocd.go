package rig

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/argoproj/argo-cd/v2/pkg/apis/application/v1alpha1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// ArgoNamespace holds Argo CD's settings and the Applications.
const ArgoNamespace = "argocd"

const argoSettings = `
apiVersion: v1
kind: ConfigMap
metadata: {name: argocd-cm, namespace: argocd, labels: {app.kubernetes.io/part-of: argocd}}
data:
  resource.inclusions: |
    - {apiGroups: [cluster.x-k8s.io], kinds: [Cluster], clusters: ["*"]}
  resource.customizations.health.cluster.x-k8s.io_Cluster: %q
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

func (r *Rig) startArgoCD(ctx context.Context) error {
	crds, crdErr := parseFiles(filepath.Join(os.Getenv(argoVariable), "manifests", "crds", "*-crd.yaml"))
	health, healthErr := os.ReadFile(filepath.Join("..", "examples", "install", "component", "health.lua"))
	config := r.environment.Config
	credentials, err := json.Marshal(v1alpha1.ClusterConfig{TLSClientConfig: v1alpha1.TLSClientConfig{CAData: config.CAData, CertData: config.CertData, KeyData: config.KeyData}})
	repository, pathErr := filepath.Abs("..")
	if err := errors.Join(crdErr, healthErr, err, pathErr); err != nil {
		return err
	}
	settings := Parse(fmt.Sprintf(argoSettings, health, r.Server(), credentials))
	if err := r.Create(ctx, slices.Concat(crds, []*unstructured.Unstructured{Namespace(ArgoNamespace)}, settings)...); err != nil {
		return err
	}
	sockets := filepath.Join(r.work, "sockets")
	if err := os.Mkdir(sockets, 0o700); err != nil {
		return err
	}
	environ := []string{
		"ARGOCD_FAKE_IN_CLUSTER=true", "ARGOCD_GPG_ENABLED=false", "ARGOCD_PLUGINSOCKFILEPATH=" + sockets, "KUBECONFIG=" + r.Kubeconfig,
		"TMPDIR=" + r.work, "ARGOCD_SYNC_WAVE_DELAY=0", "ARGOCD_ASK_PASS_SOCK=" + filepath.Join(r.work, "askpass.sock"),
	}
	redis, redisPort := freeAddress()
	repoServer, repoPort := freeAddress()
	_, repoMetrics := freeAddress()
	metrics, metricsPort := freeAddress()
	return errors.Join(
		r.run(ctx, "redis", "tcp", redis, nil, "redis-server", "--bind", "127.0.0.1", "--port", redisPort, "--save", ""),
		r.run(ctx, "cmp-server", "unix", filepath.Join(sockets, "vks-cmp.sock"), environ, "argocd", "argocd-cmp-server", "--config-dir-path", repository),
		r.run(ctx, "repo-server", "tcp", repoServer, environ, "argocd", "argocd-repo-server", "--disable-tls", "--redis", redis,
			"--address", "127.0.0.1", "--port", repoPort, "--metrics-address", "127.0.0.1", "--metrics-port", repoMetrics),
		r.run(ctx, "controller", "tcp", metrics, environ, "argocd", "argocd-application-controller", "--kubeconfig", r.Kubeconfig, "--namespace", ArgoNamespace,
			"--redis", redis, "--repo-server", repoServer, "--repo-server-plaintext", "--metrics-port", metricsPort, "--self-heal-timeout-seconds", "1"),
	)
}
