package rig

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

func (r *Rig) serveBareClusters(ctx context.Context) error {
	crd := fmt.Sprintf(schemalessCRD, "Cluster", "clusters", "{}")
	return r.Create(ctx, Parse(strings.NewReplacer("argoproj.io", "cluster.x-k8s.io", "v1alpha1", "v1beta1").Replace(crd))...)
}

// includeNeighbours lets Argo CD deliver ConfigMaps and Namespaces too.
func (r *Rig) includeNeighbours(ctx context.Context) error {
	const inclusions = `[{apiGroups: [cluster.x-k8s.io, argoproj.io], kinds: ["*"], clusters: ["*"]},
		{apiGroups: [""], kinds: [ConfigMap, Namespace], clusters: ["*"]}]`
	settings := Parse(fmt.Sprintf(argoSettings, "", "", ""))
	configMap, project := settings[0], settings[len(settings)-1]
	const health = "resource.customizations.health.cluster.x-k8s.io_Cluster"
	const patch = `{"data": {"resource.inclusions": %q, %q: "return {status = 'Healthy'}"}}`
	data := fmt.Appendf(nil, patch, strings.ReplaceAll(inclusions, "\t", " "), health)
	if err := r.Client.Patch(ctx, configMap, client.RawPatch(types.MergePatchType, data)); err != nil {
		return err
	}
	allowed := []byte(`{"spec": {"clusterResourceWhitelist": [{"group": "*", "kind": "*"}]}}`)
	return r.Client.Patch(ctx, project, client.RawPatch(types.MergePatchType, allowed))
}

func (r *Rig) startControllerManager(ctx context.Context) error {
	address, port := freeAddress()
	return r.run(ctx, "kube-controller-manager", "tcp", address, nil, "kube-controller-manager",
		"--kubeconfig", r.Kubeconfig, "--controllers", "garbage-collector-controller,namespace-controller", "--leader-elect=false",
		"--bind-address", "127.0.0.1", "--secure-port", port, "--cert-dir", filepath.Join(r.work, "certificates"),
		"--kube-api-qps", "200", "--kube-api-burst", "400")
}
