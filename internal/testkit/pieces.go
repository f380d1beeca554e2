package testkit

// More manifests, and lines to append to Application.
const (
	Release32   = "v1.32.3+vmware.1-fips"
	Release33   = "v1.33.1+vmware.1-fips"
	Pin         = "name=vmi-31b0"
	SafeOptions = "  syncPolicy:\n    syncOptions: [ServerSideApply=true, ClientSideApplyMigration=false]\n"
	AutoSync    = "  syncPolicy:\n    automated: {}\n"
	UsesPlugin  = "    plugin: {name: vks-cmp}\n"
	PointerRule = "  ignoreDifferences:\n  - {group: cluster.x-k8s.io, kind: Cluster, jsonPointers: [/spec/topology/variables]}\n"
	OwnClass    = `apiVersion: cluster.x-k8s.io/v1beta1
kind: ClusterClass
metadata: {name: mine, namespace: prod}
spec:
  variables: [{name: vmClass, schema: {openAPIV3Schema: {type: string}}}]
  infrastructure: {ref: {apiVersion: example.com/v1, kind: VSphereClusterTemplate, name: cluster}}
  controlPlane: {ref: {apiVersion: example.com/v1, kind: KubeadmControlPlaneTemplate, name: plane}}
  workers:
    machineDeployments:
    - class: node-pool
      template:
        metadata: {annotations: {run.tanzu.vmware.com/resolve-os-image: os-name=photon}}
        bootstrap: {ref: {apiVersion: example.com/v1, kind: KubeadmConfigTemplate, name: nodes}}
        infrastructure: {ref: {apiVersion: example.com/v1, kind: VSphereMachineTemplate, name: machines}}
`
	SecretValue = "c2VjcmV0LWFlcy1rZXk"
	TKC         = "apiVersion: run.tanzu.vmware.com/v1alpha3\nkind: TanzuKubernetesCluster\nmetadata: {name: payments, namespace: prod}\n"
)

// SafeApplication has the settings that patch gives.
var SafeApplication = Annotated(Application, `argocd.argoproj.io/compare-options: "ServerSideDiff=true,IncludeMutationWebhook=true"`) +
	SafeOptions

// JQRule is an ignore rule for Clusters, to append to Application.
func JQRule(expression string) string {
	return "  ignoreDifferences:\n  - {group: cluster.x-k8s.io, kind: Cluster, jqPathExpressions: ['" + expression + "']}\n"
}

// ArgoConfig is argocd-cm, with data written as the inside of a flow mapping.
func ArgoConfig(data string) string {
	return "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: argocd-cm}\ndata: {" + data + "}\n"
}

// LiveStatus is the status of a synced Application with one resource, to append to Application.
func LiveStatus(revision, group, kind, name string) string {
	return "status:\n  sync: {status: Synced, revision: '" + revision + "'}\n" +
		"  resources: [{group: '" + group + "', kind: " + kind + ", namespace: prod, name: " + name + "}]\n"
}

// HoldsPayments is a LiveStatus with Cluster, at a commit that no clone has.
var HoldsPayments = LiveStatus("0123456789012345678901234567890123456789", "cluster.x-k8s.io", "Cluster", "payments")

// DestinationSecret registers a cluster with Argo CD. labels are written as the inside of a flow mapping.
func DestinationSecret(name, labels string) string {
	return "apiVersion: v1\nkind: Secret\n" +
		"metadata: {name: " + name + ", labels: {argocd.argoproj.io/secret-type: cluster, " + labels + "}}\n" +
		"stringData: {name: " + name + ", server: 'https://" + name + ".example.com', config: " + SecretValue + "}\n"
}
