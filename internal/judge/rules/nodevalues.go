package rules

import (
	"fmt"
	"net/netip"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/base/report"
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
	"github.com/vks-cmp/vks-cmp/internal/vks/release"
	"github.com/vks-cmp/vks-cmp/internal/vks/snapshot"
)

// nodeValue is one row of the table of values that are admitted and then break nodes. A release note is one more row.
type nodeValue struct {
	// before is the release of VKS that mends it, or "" while none does. Where the Supervisor's is not known, the row holds.
	before release.Version
	// sources has more than one for an error. A row that rests on one is a warning.
	sources []string
	cure    string
	// find returns where a group has the fault and what it is, or nothing.
	find func(s clusterCheck, group cluster.Group) (manifest.Path, string)
}

var nodeValues = []nodeValue{
	{
		sources: []string{"VKS 3.8 release notes", "Cluster API issue 1719"},
		cure:    "use a label outside kubernetes.io and k8s.io, or one under node.kubernetes.io",
		find:    findReservedLabel,
	},
	{
		sources: []string{"a VKS proof of concept's troubleshooting table", "kops issue 5177"},
		cure:    "keep one taint for each key and effect",
		find:    findRepeatedTaint,
	},
	{
		before:  "v3.8.0",
		sources: []string{"VKS 3.8 release notes"},
		cure:    "use a login without characters that need escaping, or upgrade VKS to 3.8",
		find:    findPercentInProxy,
	},
	{
		sources: []string{"VKS 3.8 release notes", "kjin17/vks-study"},
		cure:    "use Antrea in a Cluster with Windows nodes",
		find:    findCiliumOnWindows,
	},
	{
		sources: []string{"kjin17/vks-study"},
		cure:    "create the Cluster on Kubernetes 1.35 or later; the CNI cannot be changed afterwards",
		find:    findEarlyCNIChoice,
	},
	{
		sources: []string{"kjin17/vks-study"},
		cure:    "undo the edit, or create a new Cluster without kube-proxy",
		find:    findKubeProxyTurnedOff,
	},
	{
		sources: []string{"kjin17/vks-study", "papivot/vks-best-practice"},
		cure:    "keep kube-proxy, or choose Cilium in bootstrapAddons.cniRef",
		find:    findCNIThatNeedsKubeProxy,
	},
	{
		sources: []string{"papivot/vks-advanced-config"},
		cure:    "list it under active too, or remove it",
		find:    findInactiveProfile,
	},
	{
		sources: []string{"kjin17/vks-study"},
		cure:    "give each pool a failureDomain, or use the storage class's -latebinding twin",
		find:    findImmediateClassAcrossZones,
	},
	{
		before:  "v3.7.0",
		sources: []string{"Broadcom's Cluster Creation Milestones", "kjin17/vks-study"},
		cure:    "use 1 or 3 replicas",
		find:    findLargeControlPlane(3),
	},
	{
		sources: []string{"kjin17/vks-study"},
		cure:    "use 1, 3 or 5 replicas",
		find:    findLargeControlPlane(5),
	},
	{
		sources: []string{"kjin17/vks-study"},
		cure:    "retire it first; `vks-cmp adopt` prints the steps",
		find:    findTKCPastItsEnd,
	},
	{
		sources: []string{"inferred from Cluster API's rolloutBefore"},
		cure:    "renew them 90 days before they end, or another number well under 365",
		find:    findEndlessRenewal,
	},
	{
		sources: []string{"kostenyang/vcf9.1vks"},
		cure:    "use ranges that no network of the Supervisor overlaps; only a new cluster can have other ones",
		find:    findSupervisorInRange,
	},
	{
		sources: []string{"inferred from tanzu-framework issue 2552"},
		cure:    "remove spec.paused from Git",
		find:    findDeclaredPause,
	},
}

func (s clusterCheck) checkNodeValues() {
	service := s.State().ServiceVersion()
	groups := s.Applied().Groups()
	for _, row := range nodeValues {
		isKnownToApply := row.before == "" || service != ""
		severity := report.Warning
		switch {
		case row.before != "" && service != "" && service.Compare(row.before) >= 0:
			continue
		case len(row.sources) > 1 && isKnownToApply:
			severity = report.Error
		}
		for _, group := range groups {
			// A dry run admits these, so its verdict does not count.
			if path, fault := row.find(s, group); fault != "" {
				message := fault + " (source: " + strings.Join(row.sources, "; ") + ")"
				s.findings.Add(severity, report.BreaksNodes, s.Declared().Object, path, message, row.cure)
			}
		}
	}
}

// kubeletLabel matches the labels of Kubernetes' own domains that a kubelet may set on its node.
var (
	reservedLabel = regexp.MustCompile(`^([^/]*\.)?(kubernetes|k8s)\.io/`)
	kubeletLabel  = regexp.MustCompile(`^(([^/]*\.)?(kubelet|node)\.kubernetes\.io/.*|(beta\.)?kubernetes\.io/(arch|os)|` +
		`kubernetes\.io/hostname|beta\.kubernetes\.io/instance-type|(topology|failure-domain\.beta)\.kubernetes\.io/(region|zone))$`)
)

func findReservedLabel(s clusterCheck, group cluster.Group) (manifest.Path, string) {
	path := group.VariablePath("node").Field("labels")
	keys := manifest.Keys(s.Applied().Get(path))
	if legacy := group.VariablePath("nodePoolLabels"); len(keys) == 0 && !group.IsControlPlane() {
		path = legacy
		for _, item := range s.Applied().List(legacy) {
			keys = append(keys, manifest.New(item, "").Text(manifest.At("key")))
		}
	}
	for _, key := range keys {
		if reservedLabel.MatchString(key) && !kubeletLabel.MatchString(key) {
			return path, "the kubelet refuses to start with the node label " + key + ", so no new node joins"
		}
	}
	return nil, ""
}

func findRepeatedTaint(s clusterCheck, group cluster.Group) (manifest.Path, string) {
	for _, path := range []manifest.Path{group.VariablePath("node").Field("taints"), group.VariablePath("nodePoolTaints")} {
		var seen []string
		for _, item := range s.Applied().List(path) {
			fields := manifest.New(item, "")
			taint := fields.Text(manifest.At("key")) + ":" + fields.Text(manifest.At("effect"))
			if slices.Contains(seen, taint) {
				return path, "the taint " + taint + " stands twice, so no new node registers"
			}
			seen = append(seen, taint)
		}
	}
	return nil, ""
}

var percentInLogin = regexp.MustCompile(`^(\w+://)?[^/@]*%[^/]*@`)

func findPercentInProxy(s clusterCheck, group cluster.Group) (manifest.Path, string) {
	current, legacy := group.VariablePath("osConfiguration").Field("systemProxy"), group.VariablePath("proxy")
	for _, path := range []manifest.Path{current.Field("http"), current.Field("https"), legacy.Field("httpProxy"),
		legacy.Field("httpsProxy")} {
		if percentInLogin.MatchString(s.Applied().Text(path)) {
			return path, "before VKS 3.8, a percent sign in the proxy's login keeps containerd from starting"
		}
	}
	return nil, ""
}

func (s clusterCheck) usesCilium() bool {
	return strings.Contains(s.Applied().Text(cluster.CNIPath), "cilium")
}

func findCiliumOnWindows(s clusterCheck, group cluster.Group) (manifest.Path, string) {
	if s.usesCilium() && strings.Contains(s.Applied().Text(group.SelectorPath()), "windows") {
		return group.SelectorPath(), "Cilium does not run on Windows, so the nodes of " + group.Title() + " never become ready"
	}
	return nil, ""
}

func findEarlyCNIChoice(s clusterCheck, _ cluster.Group) (manifest.Path, string) {
	const firstMinor = 35
	name := s.Applied().Text(cluster.CNIPath)
	if minor := s.Applied().Version().Minor(); name != "" && name != "antrea" && minor >= 0 && minor < firstMinor {
		return cluster.CNIPath, "bootstrapAddons chooses the CNI only from Kubernetes 1.35, so this Cluster does not get " + name
	}
	return nil, ""
}

var kubeProxyPath = cluster.Variables.Named("kubernetes").Field("value", "kubeProxyConfiguration", "enabled")

func findKubeProxyTurnedOff(s clusterCheck, _ cluster.Group) (manifest.Path, string) {
	if s.Before() != nil && s.Applied().Get(kubeProxyPath) == false && s.Before().Get(kubeProxyPath) != false {
		return kubeProxyPath, "kube-proxy can be turned off only when a Cluster is created; this edit is admitted, and it runs on"
	}
	return nil, ""
}

func findCNIThatNeedsKubeProxy(s clusterCheck, _ cluster.Group) (manifest.Path, string) {
	isBundled := slices.Contains([]string{"", "antrea", "calico"}, s.Applied().Text(cluster.CNIPath))
	if isBundled && s.Applied().Get(kubeProxyPath) == false {
		return kubeProxyPath, "Antrea and the bundled Calico need kube-proxy, so no Service works without it"
	}
	return nil, ""
}

func findInactiveProfile(s clusterCheck, group cluster.Group) (manifest.Path, string) {
	tuned := group.VariablePath("osConfiguration").Field("tuned")
	for _, name := range manifest.Keys(s.Applied().Get(tuned.Field("profiles"))) {
		if !slices.Contains(s.Applied().Texts(tuned.Field("active")), name) {
			return tuned.Field("profiles", name), "the TuneD profile " + name + " is not active, which the Supervisor denies"
		}
	}
	return nil, ""
}

func findImmediateClassAcrossZones(s clusterCheck, group cluster.Group) (manifest.Path, string) {
	zones, _ := s.State().Inventory(snapshot.KindZone, s.Declared().GetNamespace())
	class, _ := group.Variable("storageClass").(string)
	isPlaced := group.IsControlPlane() || group.FailureDomain(s.Class()) != ""
	if len(zones) < 2 || isPlaced || class == "" || strings.HasSuffix(class, snapshot.LateBinding) {
		return nil, ""
	}
	return group.Path, fmt.Sprintf("the namespace has %d zones, and %s has neither a failureDomain nor a late-binding storage class",
		len(zones), group.Title())
}

func findLargeControlPlane(most int64) func(clusterCheck, cluster.Group) (manifest.Path, string) {
	return func(_ clusterCheck, group cluster.Group) (manifest.Path, string) {
		// An even size has a rule of its own.
		if replicas, _ := group.Replicas(); group.IsControlPlane() && replicas > most && replicas%2 == 1 {
			return group.ReplicasPath(), fmt.Sprintf(
				"the control plane has %d replicas, and this VKS may allow at most %d",
				replicas,
				most,
			)
		}
		return nil, ""
	}
}

func findTKCPastItsEnd(s clusterCheck, group cluster.Group) (manifest.Path, string) {
	const lastMinor = 32
	if version := s.Applied().Version(); s.IsTKC() && group.IsControlPlane() && version.Minor() > lastMinor {
		return cluster.VersionPath, "Kubernetes 1.32 is the last for a TanzuKubernetesCluster, and this is " + string(version)
	}
	return nil, ""
}

func findEndlessRenewal(s clusterCheck, group cluster.Group) (manifest.Path, string) {
	const lifeInDays = 365
	current := group.VariablePath("kubernetes").Field("certificateRotation")
	legacy := group.VariablePath("controlPlaneCertificateRotation")
	for _, paths := range [][2]manifest.Path{
		{current.Field("renewalDaysBeforeExpiry"), current.Field("enabled")},
		{legacy.Field("daysBefore"), legacy.Field("activate")},
	} {
		days, _ := s.Applied().Get(paths[0]).(int64)
		if group.IsControlPlane() && days >= lifeInDays && s.Applied().Get(paths[1]) != false {
			const text = "certificates last %d days, and are renewed %d days before they end, so each new control plane node is replaced at once"
			return paths[0], fmt.Sprintf(text, lifeInDays, days)
		}
	}
	return nil, ""
}

// findSupervisorInRange knows the Supervisor's address only where its URL has no host name.
func findSupervisorInRange(s clusterCheck, group cluster.Group) (manifest.Path, string) {
	servers := []string{s.Delivery().Server()}
	if s.State() != nil {
		servers = append(servers, s.State().Record.Server)
	}
	for _, server := range servers {
		parsed, err := url.Parse(server)
		if err != nil || !group.IsControlPlane() {
			continue
		}
		address, _ := netip.ParseAddr(parsed.Hostname())
		for _, path := range []manifest.Path{cluster.PodRanges, cluster.ServiceRanges} {
			for _, block := range s.ranges(path) {
				if block.Contains(address) {
					return path, fmt.Sprintf("the range %s holds the Supervisor's address %s, so the nodes cannot reach it", block, address)
				}
			}
		}
	}
	return nil, ""
}

func findDeclaredPause(s clusterCheck, group cluster.Group) (manifest.Path, string) {
	if group.IsControlPlane() && s.Declared().Get(cluster.PausedPath) == false {
		return cluster.PausedPath, "Git declares paused: false, so self-heal ends the pause in which the Supervisor upgrades the add-ons"
	}
	return nil, ""
}
