package cluster

import "strings"

// Move is where a legacy variable, or a part of one, stands from class v3.2.0 on.
type Move struct {
	// From and To are a variable's name and the keys inside it, with dots between.
	From, To string
	// Confidence is that of the pairing.
	Confidence Confidence
}

// Moves is the conversion table. The vendor names the new parents of ntp, proxy and trust, and a real class's
// description that of kubeAPIServerFQDNs. The rest is inferred from the names and the schemas.
var Moves = []Move{
	{"ntp", "osConfiguration.ntp.servers", Reported},
	{"proxy.httpProxy", "osConfiguration.systemProxy.http", Reported},
	{"proxy.httpsProxy", "osConfiguration.systemProxy.https", Reported},
	{"proxy.noProxy", "osConfiguration.systemProxy.noProxy", Reported},
	{"trust.additionalTrustedCAs", "osConfiguration.trust.additionalTrustedCAs", Inferred},
	{"user.passwordSecret", "osConfiguration.user.passwordSecret", Inferred},
	{"user.sshAuthorizedKey", "osConfiguration.user.sshAuthorizedKey", Inferred},
	{"controlPlaneCertificateRotation.activate", "kubernetes.certificateRotation.enabled", Inferred},
	{"controlPlaneCertificateRotation.daysBefore", "kubernetes.certificateRotation.renewalDaysBeforeExpiry", Inferred},
	{"kubeAPIServerFQDNs", "kubernetes.endpointFQDNs", Documented},
	{"podSecurityStandard", "kubernetes.security.podSecurityStandard", Inferred},
	{"nodePoolLabels", "node.labels", Inferred},
	{"nodePoolTaints", "node.taints", Inferred},
	{"nodePoolVolumes", "volumes", Inferred},
	{"controlPlaneVolumes", "volumes", Inferred},
	{"defaultStorageClass", "vsphereOptions.persistentVolumes.defaultStorageClass", Inferred},
	{"storageClasses", "vsphereOptions.persistentVolumes.availableStorageClasses", Inferred},
	{"defaultVolumeSnapshotClass", "vsphereOptions.persistentVolumes.defaultVolumeSnapshotClass", Inferred},
	{"volumeSnapshotClasses", "vsphereOptions.persistentVolumes.availableVolumeSnapshotClasses", Inferred},
}

// Successor spells where a legacy variable stands from class v3.2.0 on, or is "".
func Successor(variable string) string {
	for _, move := range Moves {
		if move.From == variable {
			return move.To
		} else if strings.HasPrefix(move.From, variable+".") {
			return move.To[:strings.LastIndexByte(move.To, '.')]
		}
	}
	return ""
}
