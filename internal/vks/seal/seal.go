// Package seal says whether the nodes of a rendered Cluster would differ from those that were approved.
//
// A digest is a stored format. Whatever changes in this package must give every Cluster the digests that it has had,
// so the lists here are its own, and do not follow the table of package cluster.
package seal

import (
	"crypto/sha256"
	"encoding/hex"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
)

// Group is the seal of the control plane, or of one pool.
type Group struct {
	Name string
	// Size is its replicas, or the autoscaler's upper bound. It is 0 where it declares neither.
	Size   int64
	Digest string
	// Fields has a short hash for each field of the Digest, as "NAME=HASH NAME=HASH". It only serves to name what differs.
	Fields string
}

// These are known to leave the nodes alone. Every other field is sealed.
var (
	freeInSpec  = []string{"availabilityGates", "paused"}
	freeInGroup = []string{
		"deletion", "healthCheck", "machineHealthCheck", "minReadySeconds", "name", "nodeDeletionTimeout", "nodeDrainTimeout",
		"nodeVolumeDetachTimeout", "readinessGates", "replicas", "strategy", "taints",
	}
	// Only the annotations of these domains reach a controller. Of those, the ones that follow only hold work back or bound it.
	controllerDomains = []string{"cluster.x-k8s.io", "vmware.com"}
	freeAnnotations   = []string{
		"before-upgrade.hook.cluster.cluster.x-k8s.io*", "cluster.x-k8s.io/cluster-api-autoscaler-node-group-*", "cluster.x-k8s.io/paused",
		"cluster.x-k8s.io/skip-remediation", "kubernetes.vmware.com/skip-auto-cc-rebase", "topology.cluster.x-k8s.io/defer-upgrade",
		"topology.cluster.x-k8s.io/hold-upgrade-sequence", "topology.cluster.x-k8s.io/upgrade-concurrency",
	}
)

// hashes has the hash of each sealed field's value, by the field's name.
type hashes map[string][sha256.Size]byte

func (h hashes) add(name string, value manifest.Value) {
	if value != nil {
		h[name] = sha256.Sum256([]byte(manifest.Compact(value)))
	}
}

// Of seals each node group of a Cluster as its source renders it, before the plugin's own changes.
// os is the plugin's parameter, which decides the image of a pinned group.
func Of(c *cluster.Cluster, os string) (groups []Group) {
	shared := sharedFields(c)
	for _, group := range c.Groups() {
		own := maps.Clone(shared)
		own.addGroup(c, group)
		if selector, _ := group.Annotation(cluster.AnnotationOSSelector); os != "" && strings.Contains(selector, "vmi-") {
			own.add("parameter:os", os)
		}
		size, hasSize := sizeOf(group)
		if !hasSize {
			// The live size is not known then, so any size that comes may be a smaller one.
			own.add("replicas", "unset")
		}
		groups = append(groups, own.seal(group.Name, size))
	}
	return groups
}

// sharedFields are those that reach every group. Both API versions of a Cluster give the same.
func sharedFields(c *cluster.Cluster) hashes {
	shared := hashes{}
	for key, value := range mapping(c.Get(cluster.Spec)) {
		if key != "topology" && !slices.Contains(freeInSpec, key) {
			shared.add(key, value)
		}
	}
	for key, value := range mapping(c.Get(cluster.Topology)) {
		switch key {
		case "controlPlane":
		case "variables":
			shared.addVariables(value)
		case "classRef":
			shared.add("class", mapping(value)["name"])
			shared.add("classNamespace", mapping(value)["namespace"])
		case "workers":
			shared.addOthers("workers.", value, "machineDeployments")
		default:
			shared.add(key, value)
		}
	}
	shared.addAnnotations("annotation:", c.Get(cluster.Annotations))
	return shared
}

func (h hashes) addGroup(c *cluster.Cluster, group cluster.Group) {
	for key, value := range mapping(c.Get(group.Path)) {
		switch {
		case slices.Contains(freeInGroup, key):
		case key == "variables":
			h.addVariables(mapping(value)["overrides"])
		case key == "rollout":
			h.addOthers("group.rollout.", value, "strategy")
		case key == "metadata" && isStock(c.Class().Name):
			h.addAnnotations("group.annotation:", mapping(value)["annotations"])
		case key == "metadata":
			// The patches of another class can write any label or annotation into a template.
			h.addOthers("group.label:", mapping(value)["labels"])
			h.addOthers("group.annotation:", mapping(value)["annotations"], freeAnnotations...)
		default:
			h.add("group."+key, value)
		}
	}
}

func isStock(class string) bool {
	return class == "tanzukubernetescluster" || strings.HasPrefix(class, "builtin-generic-v")
}

// addVariables takes the Cluster's list, or a group's. An override replaces the whole variable.
func (h hashes) addVariables(list manifest.Value) {
	variables, _ := list.([]any)
	for _, variable := range variables {
		name, _ := mapping(variable)["name"].(string)
		h.add("variable:"+name, variable)
	}
}

func (h hashes) addAnnotations(prefix string, annotations manifest.Value) {
	for key, value := range mapping(annotations) {
		domain, _, _ := strings.Cut(key, "/")
		isRead := slices.ContainsFunc(controllerDomains, func(suffix string) bool { return strings.HasSuffix(domain, suffix) })
		if isRead && !matchesAny(freeAnnotations, key) {
			h.add(prefix+key, value)
		}
	}
}

// addOthers adds each key of a mapping that is not free.
func (h hashes) addOthers(prefix string, fields manifest.Value, free ...string) {
	for key, value := range mapping(fields) {
		if !matchesAny(free, key) {
			h.add(prefix+key, value)
		}
	}
}

func matchesAny(patterns []string, key string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool { return cluster.MatchesWord(pattern, key) })
}

func mapping(value manifest.Value) map[string]any {
	fields, _ := value.(map[string]any)
	return fields
}

func sizeOf(group cluster.Group) (size int64, isDeclared bool) {
	if replicas, isSet := group.Replicas(); isSet {
		return replicas, true
	}
	_, most := group.Bounds()
	size, err := strconv.ParseInt(most, 10, 64)
	return size, err == nil
}

func (h hashes) seal(name string, size int64) Group {
	const hintBytes, digestBytes = 3, 16
	var all, hints []byte
	for _, field := range slices.Sorted(maps.Keys(h)) {
		hash := h[field]
		all = append(strconv.AppendQuoteToASCII(all, field), hash[:]...)
		hints = hex.AppendEncode(append(hints, " "+field+"="...), hash[:hintBytes])
	}
	digest := sha256.Sum256(all)
	return Group{Name: name, Size: size, Digest: hex.EncodeToString(digest[:digestBytes]), Fields: strings.TrimSpace(string(hints))}
}
