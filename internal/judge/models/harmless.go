package models

import (
	"slices"

	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/change"
	"github.com/vks-cmp/vks-cmp/internal/judge/ledger"
)

// harmlessKinds are, by API group, those from which no Cluster's machines are made, and which make no Cluster or Application.
var harmlessKinds = map[string][]string{
	"": {
		"ConfigMap", "Endpoints", "LimitRange", "PersistentVolumeClaim", "Pod", "ResourceQuota", "Service", "ServiceAccount",
	},
	"addons.cluster.x-k8s.io":   {"ClusterResourceSet"},
	"apps":                      {"DaemonSet", "Deployment", "ReplicaSet", "StatefulSet"},
	"argoproj.io":               {"AnalysisTemplate", "ClusterAnalysisTemplate", "Rollout"},
	"autoscaling":               {"HorizontalPodAutoscaler"},
	"batch":                     {"CronJob", "Job"},
	"cert-manager.io":           {"ClusterIssuer", "Issuer"},
	"coordination.k8s.io":       {"Lease"},
	"gateway.networking.k8s.io": {"GRPCRoute", "Gateway", "GatewayClass", "HTTPRoute", "ReferenceGrant", "TCPRoute", "TLSRoute"},
	"monitoring.coreos.com": {
		"Alertmanager", "AlertmanagerConfig", "PodMonitor", "Probe", "Prometheus", "PrometheusRule", "ScrapeConfig", "ServiceMonitor",
	},
	"networking.k8s.io":         {"Ingress", "IngressClass", "NetworkPolicy"},
	"policy":                    {"PodDisruptionBudget"},
	"rbac.authorization.k8s.io": {"ClusterRole", "ClusterRoleBinding", "Role", "RoleBinding"},
	"scheduling.k8s.io":         {"PriorityClass"},
	"vmoperator.vmware.com":     {"VirtualMachine", "VirtualMachineService"},
}

// claimHarmlessThings knows the objects that have nothing to do with nodes: by their kind, or by where they stand.
func claimHarmlessThings(c *change.Change) (claims Claims) {
	for object := range change.Each[*change.Object](c) {
		latest := object.Latest()
		switch {
		case isArgoCDs(latest.Object) || makesMachines(latest.Object) || len(secretsWrittenBy(object)) > 0:
			// A model of their own speaks for these.
		case isNamespace(latest.Object) && object.ComesOrGoes():
		case isHarmlessKind(object):
			claims.harmless(object, "no machine is made from its kind")
			claims.affect(object, c.DeliveredWith(latest), ledger.Note, object.Sentence(), "")
		case latest.Delivery.App == nil && len(object.Clusters) == 0 && !appliesLooseFiles(c):
			claims.harmless(object, "no Application delivers it, and every Cluster has one")
		case latest.Delivery.App != nil && isWorkloadCluster(c, object.Subject.Supervisor):
			claims.harmless(object, "its destination holds neither Clusters nor Applications")
		}
	}
	return claims
}

func isHarmlessKind(object *change.Object) bool {
	o := object.Latest()
	switch kindOf(o.Object) {
	case "/Namespace":
		return changesOnly(object, "metadata labels", "metadata annotations", "status")
	case "kappctrl.k14s.io/App", "packaging.carvel.dev/PackageInstall":
		// With a cluster of its own, it installs into a guest. Otherwise it may install anything where it stands.
		guest := manifest.At("spec", "cluster")
		wasForGuest := object.Before.Object == nil || object.Before.Has(guest)
		return wasForGuest && o.Has(guest)
	}
	return slices.Contains(harmlessKinds[o.Group()], o.GetKind())
}

func isWorkloadCluster(c *change.Change, destination string) bool {
	return !c.MayBeSupervisor(destination) && !c.MayHoldApplications(destination)
}

// appliesLooseFiles reports whether something unknown applies this repository's files, as it does for a Cluster without an Application.
func appliesLooseFiles(c *change.Change) bool {
	isLoose := func(one *change.Cluster) bool { return one.Subject.Source != "" }
	mayReadAnything := func(route *change.Route) bool { return route.MayReadAnything }
	return slices.ContainsFunc(c.Clusters, isLoose) || slices.ContainsFunc(c.Untraced, mayReadAnything)
}
