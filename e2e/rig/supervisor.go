package rig

import (
	"context"
	"crypto/tls"
	_ "embed"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/util/cert"

	"github.com/vks-cmp/vks-cmp/e2e/standin"
)

//go:embed class.yaml
var classTemplate string

//go:embed class_current.yaml
var currentClass string

func (r *Rig) startSupervisor(ctx context.Context) error {
	certificate, key, err := cert.GenerateSelfSignedCertKey("127.0.0.1", nil, nil)
	certificateErr := os.WriteFile(filepath.Join(r.work, "tls.crt"), certificate, 0o600)
	keyErr := os.WriteFile(filepath.Join(r.work, "tls.key"), key, 0o600)
	if err := errors.Join(err, certificateErr, keyErr); err != nil {
		return err
	}
	endpoint := func(address, path string) map[string]any {
		return map[string]any{"url": "https://" + address + path, "caBundle": base64.StdEncoding.EncodeToString(certificate)}
	}
	capiAddress, capiPort := freeAddress()
	crds, webhooks, err := clusterAPIManifests(func(path string) map[string]any { return endpoint(capiAddress, path) })
	if err != nil {
		return err
	}
	if err := r.Create(ctx, slices.Concat(crds, schemalessCRDs())...); err != nil {
		return err
	}
	err = r.run(ctx, "capi", "tcp", capiAddress, nil, "capi", "--kubeconfig", r.Kubeconfig,
		"--feature-gates=ClusterTopology=true,MachineTaintPropagation=true",
		"--webhook-port", capiPort, "--webhook-cert-dir", r.work,
		"--health-addr=127.0.0.1:0", "--diagnostics-address=0",
		"--kube-api-qps=200", "--kube-api-burst=400")
	if err != nil {
		return err
	}
	catalog := Catalog()
	standInAddress, err := serve(ctx, standin.NewCatalog(catalog).Webhook(), certificate, key)
	if err != nil {
		return err
	}
	// Its name puts it before Cluster API's webhooks, which need a whole version and the class's namespace.
	resolver := Parse("apiVersion: admissionregistration.k8s.io/v1\nkind: MutatingWebhookConfiguration\nmetadata: {name: a-supervisor}")[0]
	resolver.Object["webhooks"] = []any{map[string]any{
		"name": "tkr-resolver-cluster-webhook.tanzu.vmware.com", "clientConfig": endpoint(standInAddress, "/"),
		"admissionReviewVersions": []any{"v1"}, "sideEffects": "None", "timeoutSeconds": int64(30),
		"rules": []any{map[string]any{
			"apiGroups":   []any{"cluster.x-k8s.io"},
			"apiVersions": []any{"*"},
			"resources":   []any{"clusters"},
			"operations":  []any{"CREATE", "UPDATE"},
		}},
	}}
	webhooks = append(webhooks, resolver)
	namespaces := []*unstructured.Unstructured{Namespace(standin.PublicNamespace)}
	if err := r.Create(ctx, slices.Concat(webhooks, namespaces, catalog, classes())...); err != nil {
		return err
	}
	r.MachineSets = &History{seen: map[string][]string{}}
	go r.follow(ctx, "cluster.x-k8s.io/v1beta2", "MachineSet", r.MachineSets.record)
	go r.follow(ctx, "controlplane.cluster.x-k8s.io/v1beta2", "RigControlPlane", func(o *unstructured.Unstructured) {
		r.playControlPlane(ctx, o)
	})
	go r.follow(ctx, "cluster.x-k8s.io/v1beta2", "Cluster", func(o *unstructured.Unstructured) { r.playAnnotator(ctx, o) })
	r.startProvider(ctx)
	return r.AwaitClasses(ctx, standin.PublicNamespace)
}

func clusterAPIManifests(endpoint func(path string) map[string]any) (crds, webhooks []*unstructured.Unstructured, err error) {
	config := filepath.Join(os.Getenv(capiVariable), "config")
	if crds, err = parseFiles(filepath.Join(config, "crd", "bases", "*.yaml")); err != nil {
		return nil, nil, err
	}
	for _, crd := range crds {
		webhook := map[string]any{"conversionReviewVersions": []any{"v1"}, "clientConfig": endpoint("/convert")}
		conversion := map[string]any{"strategy": "Webhook", "webhook": webhook}
		err = errors.Join(err, unstructured.SetNestedMap(crd.Object, conversion, "spec", "conversion"))
	}
	webhooks, parseErr := parseFiles(filepath.Join(config, "webhook", "manifests.yaml"))
	for _, configuration := range webhooks {
		hooks, _ := configuration.Object["webhooks"].([]any)
		for _, item := range hooks {
			hook, _ := item.(map[string]any)
			path, _, _ := unstructured.NestedString(hook, "clientConfig", "service", "path")
			hook["clientConfig"], hook["timeoutSeconds"] = endpoint(path), int64(30)
		}
	}
	return crds, webhooks, errors.Join(err, parseErr)
}

func serve(ctx context.Context, handler http.Handler, certificate, key []byte) (string, error) {
	pair, err := tls.X509KeyPair(certificate, key)
	if err != nil {
		return "", err
	}
	listener, err := tls.Listen("tcp", "127.0.0.1:0", &tls.Config{Certificates: []tls.Certificate{pair}, MinVersion: tls.VersionTLS12})
	if err != nil {
		return "", err
	}
	server := &http.Server{Handler: handler, ReadHeaderTimeout: time.Minute}
	go func() { _ = server.Serve(listener) }()
	context.AfterFunc(ctx, func() { _ = server.Close() })
	return listener.Addr().String(), nil
}

// Namespace is a Namespace object.
func Namespace(name string) *unstructured.Unstructured {
	return Parse("apiVersion: v1\nkind: Namespace\nmetadata: {name: " + name + "}")[0]
}

func schemalessCRDs() (crds []*unstructured.Unstructured) {
	add := func(group, version, kind, scope string) {
		plural := strings.Replace(strings.ToLower(kind)+"s", "sss", "sses", 1)
		crds = append(crds, Parse(fmt.Sprintf(`
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: %[1]s.%[2]s, labels: {cluster.x-k8s.io/v1beta2: %[3]s}}
spec:
  group: %[2]s
  scope: %[5]s
  names: {kind: %[4]s, plural: %[1]s}
  versions:
  - name: %[3]s
    served: true
    storage: true
    subresources: {status: {}}
    schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
`, plural, group, version, kind, scope))...)
	}
	groups := map[string]string{
		"RigCluster":      "infrastructure",
		"RigMachine":      "infrastructure",
		"RigControlPlane": "controlplane",
		"RigConfig":       "bootstrap",
	}
	for kind, group := range groups {
		add(group+".cluster.x-k8s.io", "v1beta2", kind, "Namespaced")
		add(group+".cluster.x-k8s.io", "v1beta2", kind+"Template", "Namespaced")
	}
	add("run.tanzu.vmware.com", "v1alpha3", "TanzuKubernetesRelease", "Cluster")
	add("run.tanzu.vmware.com", "v1alpha3", "OSImage", "Cluster")
	add("run.tanzu.vmware.com", "v1alpha3", "TanzuKubernetesCluster", "Namespaced")
	add("vmoperator.vmware.com", "v1alpha2", "VirtualMachineClass", "Namespaced")
	return crds
}
