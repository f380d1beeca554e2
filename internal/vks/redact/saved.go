package redact

import (
	"slices"
	"strings"

	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
)

// The tables list the fields that hold a name or a setting, with dots between nested keys. A * stands for any text.

// plainInEveryKind also has what a snapshot keeps of control planes, machine templates and Machines, whatever their kinds.
var plainInEveryKind = strings.Fields(`apiVersion kind metadata.name metadata.namespace metadata.labels.* metadata.deletionTimestamp
	metadata.managedFields.* status.phase status.version status.versions.version
	status*conditions.type status*conditions.status status*conditions.reason status*conditions.severity
	spec.clusterName spec.version spec.template.spec.version spec.template.spec.imageName
	spec*Ref.apiVersion spec*Ref.apiGroup spec*Ref.kind spec*Ref.name spec*Ref.namespace spec*Ref.uid`)

var plainInRelease = strings.Fields(`spec.kubernetesVersion spec.kubernetes*.version spec.kubernetes*.imageRepository
	spec.kubernetes*.imageTag spec.osImages.name spec.bootstrapPackages.name`)

var plainByKind = map[string][]string{
	"Cluster": strings.Fields(`spec.topology.workers.machinePools.name spec.topology.workers.machinePools.class
		spec.topology.workers.machinePools.failureDomains`),
	"MachineDeployment": strings.Fields(`spec.selector.matchLabels.* spec.template.metadata.labels.* spec.template.spec.clusterName
		spec.template.spec.failureDomain spec.template.spec*Timeout spec.template.spec.bootstrap.dataSecretName
		spec.template.spec.readinessGates.* spec.template.spec.taints.* spec.strategy.* spec.rollout* spec.deletion.*
		spec.remediation.* spec.machineNaming*`),
	cluster.KindTKC: strings.Fields(`spec.distribution.* spec.topology*.name spec.topology*.class spec.topology*.vmClass
		spec.topology*.storageClass spec.topology*.failureDomain spec.topology*.nodeDrainTimeout spec.topology*.mountPath
		spec.topology*.capacity.storage spec.topology.nodePools.labels.* spec.topology.nodePools.taints.*
		spec.settings.storage.* spec.settings.network.cni.name spec.settings.network*.cidrBlocks spec.settings.network.serviceDomain
		spec.settings.network.proxy.* spec.settings.network.trust.additionalTrustedCAs.name`),
	"KubernetesRelease":      plainInRelease,
	"TanzuKubernetesRelease": plainInRelease,
	"OSImage": strings.Fields(`spec.kubernetesVersion spec.os.type spec.os.name spec.os.version spec.os.arch
		spec.image.type spec.image.ref.*`),
	"ResourceQuota":              {"spec.hard.*"},
	"StoragePolicyQuota":         {"spec.limit", "status.total.storageClassName"},
	"StorageQuota":               {"spec.limit"},
	"VirtualMachineClass":        {"spec.hardware.memory"},
	"ClusterVirtualMachineImage": {"status.disks.*"},
	"AddonInstall": strings.Fields(`spec.clusters.* spec.stopMatchingBehavior spec.releaseFilter.* spec.addonConfigNameTemplate
		spec.crossNamespaceSelection`),
	"AddonRelease": {"spec.kubernetesVersionConstraints*"},
}

// plainWhenSaved knows the plain fields of any object that a snapshot holds. class is a Cluster's, or nil.
func plainWhenSaved(o *manifest.Object, class *cluster.Class) plainTest {
	patterns := slices.Concat(plainInEveryKind, plainByKind[o.GetKind()])
	isCluster := o.Is(cluster.APIGroup, "Cluster")
	return func(path manifest.Path, text string) bool {
		if _, _, isVariable := cluster.SplitVariable(path); isVariable {
			return isPlainInCluster(class, path, text)
		}
		if key, isAnnotation := annotationOf(path); isAnnotation {
			return isPlainAnnotation(key)
		}
		dotted := dottedKeys(path)
		switch {
		case slices.ContainsFunc(patterns, func(pattern string) bool { return cluster.MatchesWord(pattern, dotted) }):
			return true
		case cluster.IsClass(o):
			return isPlainInClass(&cluster.Class{Object: o}, path, text)
		}
		return isCluster && !path.Within(manifest.At("status")) && cluster.IsPlain(path)
	}
}

func isPlainInCluster(class *cluster.Class, path manifest.Path, text string) bool {
	// Items are told apart by their names, so those stay.
	isItemName := path[len(path)-1].Field == "name" && path[len(path)-2].By != ""
	return isItemName || cluster.IsPlain(path) || class.Lists(path, text)
}

// annotationOf returns the key of the annotation that a field is, also in a template's or a node group's metadata.
func annotationOf(path manifest.Path) (key string, found bool) {
	if len(path) < 2 || path[len(path)-2].Field != "annotations" {
		return "", false
	}
	return path[len(path)-1].Field, true
}

func isPlainAnnotation(key string) bool {
	path := cluster.Annotations.Field(key)
	field := cluster.Describe(path)
	isKnown := cluster.IsPlain(path) || field.Writer != cluster.WrittenByUser
	return isKnown && !field.Secret
}

func dottedKeys(path manifest.Path) string {
	var keys []string
	for _, step := range path {
		if step.By == "" {
			keys = append(keys, step.Field)
		}
	}
	return strings.Join(keys, ".")
}
