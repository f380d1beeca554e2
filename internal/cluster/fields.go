package cluster

import (
	"slices"
	"strings"

	"github.com/vks-cmp/vks-cmp/internal/manifest"
)

// Variables that the code has to know by name.
const (
	TKRData          = "TKR_DATA"
	EncryptionConfig = "clusterEncryptionConfigYaml"
)

// Writer says who puts a field into a Cluster.
type Writer int

const (
	// User fields come from Git.
	User Writer = iota
	// Either fields are written by the Supervisor unless Git declares them.
	Either
	// Supervisor fields do not belong in Git.
	Supervisor
	// Server fields are the API server's bookkeeping, which cannot be applied.
	Server
	// Tool fields are kept by Argo CD, kubectl or vks-cmp for themselves.
	Tool
)

// Effect is what a change does to a node group.
type Effect string

// The effects, which are also the words of `plan -o json`.
const (
	None     Effect = "none"
	InPlace  Effect = "in-place"
	Scale    Effect = "scale"
	Create   Effect = "create"
	Deferred Effect = "deferred"
	Unknown  Effect = "unknown"
	Roll     Effect = "roll"
	Delete   Effect = "delete"
)

// Effects lists them from the mildest to the worst.
var Effects = []Effect{None, InPlace, Scale, Create, Deferred, Unknown, Roll, Delete}

// Worse reports whether e is worse than other.
func (e Effect) Worse(other Effect) bool {
	return slices.Index(Effects, e) > slices.Index(Effects, other)
}

// Reach says which of the groups that receive a variable use it.
type Reach int

// The reaches.
const (
	AllGroups Reach = iota
	ControlPlaneOnly
	PoolsOnly
)

// Field is one row of the table.
type Field struct {
	// pattern is a path's words. "variable" stands for a top-level variable or an
	// override, "group" for the control plane or a pool, and a * for any text.
	pattern string
	Writer  Writer
	// Generation is the one for which the Supervisor injects the variable.
	Generation Generation
	Secret     bool
	Immutable  bool
	// Effect of a change, for a variable on a stock class.
	Effect Effect
	Reach  Reach
	// Unverified marks an Effect that rests on one report or on inference.
	Unverified bool
}

// fields is the table. The row with the longest matching pattern applies.
var fields = []Field{
	{pattern: "status", Writer: Server, Effect: None},
	{pattern: "metadata", Effect: None},
	{pattern: "metadata managedFields", Writer: Server, Effect: None},
	{pattern: "metadata resourceVersion", Writer: Server, Effect: None},
	{pattern: "metadata uid", Writer: Server, Effect: None},
	{pattern: "metadata generation", Writer: Server, Effect: None},
	{pattern: "metadata selfLink", Writer: Server, Effect: None},
	{pattern: "metadata creationTimestamp", Writer: Server, Effect: None},
	{pattern: "metadata deletionTimestamp", Writer: Server, Effect: None},
	{pattern: "metadata deletionGracePeriodSeconds", Writer: Server, Effect: None},
	{pattern: "metadata annotations " + AnnotationLastApplied, Writer: Server, Secret: true, Effect: None},
	{pattern: "metadata annotations " + AnnotationDigest, Writer: Tool, Effect: None},
	{pattern: "metadata annotations " + AnnotationIgnore, Writer: Tool, Effect: None},
	{pattern: "metadata annotations " + AnnotationWarnings, Writer: Tool, Effect: None},
	{pattern: "metadata annotations argocd.argoproj.io/tracking-id", Writer: Tool, Effect: None},
	{pattern: "metadata labels argocd.argoproj.io/instance", Writer: Tool, Effect: None},
	{pattern: "metadata labels app.kubernetes.io/instance", Writer: Tool, Effect: None},
	{pattern: "metadata finalizers", Writer: Supervisor, Effect: None},
	{pattern: "metadata ownerReferences", Writer: Supervisor, Effect: None},
	{pattern: "metadata labels run.tanzu.vmware.com/tkr", Writer: Supervisor, Effect: None},
	{pattern: "metadata labels cluster.x-k8s.io/cluster-name", Writer: Supervisor, Effect: None},
	{pattern: "metadata labels topology.cluster.x-k8s.io/owned", Writer: Supervisor, Effect: None},
	{pattern: "metadata annotations tkg.tanzu.vmware.com/paused", Writer: Supervisor, Effect: None},
	{pattern: "metadata annotations cluster.x-k8s.io/conversion-data", Writer: Server, Secret: true, Effect: None},
	{pattern: "metadata annotations topology.internal.cluster.x-k8s.io/*", Writer: Supervisor, Effect: None},
	{pattern: "metadata annotations runtime.cluster.x-k8s.io/pending-hooks", Writer: Supervisor, Effect: None},
	{pattern: "metadata annotations *resolved-kr-data", Writer: Supervisor, Effect: None},
	{pattern: "metadata annotations *tkr-spec", Writer: Supervisor, Effect: None},
	{pattern: "metadata annotations " + AnnotationSkipRebase, Writer: Either, Effect: None},

	{pattern: "spec paused", Writer: Either, Effect: None},
	{pattern: "spec controlPlaneEndpoint", Writer: Supervisor, Effect: Unknown},
	{pattern: "spec controlPlaneRef", Writer: Supervisor, Effect: Unknown},
	{pattern: "spec infrastructureRef", Writer: Supervisor, Effect: Unknown},
	{pattern: "spec availabilityGates", Effect: None},
	{pattern: "spec clusterNetwork", Effect: Unknown},
	{pattern: "spec clusterNetwork pods", Immutable: true, Effect: Unknown},
	{pattern: "spec clusterNetwork services", Immutable: true, Effect: Unknown},
	{pattern: "spec clusterNetwork serviceDomain", Immutable: true, Effect: Unknown, Unverified: true},
	{pattern: "spec topology version", Effect: Roll},
	{pattern: "spec topology class", Effect: Roll},
	{pattern: "spec topology classNamespace", Writer: Either, Effect: Unknown},
	{pattern: "spec topology classRef name", Effect: Roll},
	{pattern: "spec topology classRef namespace", Writer: Either, Effect: Unknown},
	{pattern: "spec topology rolloutAfter", Effect: Unknown},

	{pattern: "group replicas", Effect: Scale},
	{pattern: "group metadata annotations " + autoscalerPrefix + "*", Effect: Scale},
	{pattern: "group metadata", Effect: InPlace},
	{pattern: "group class", Effect: Roll},
	{pattern: "group failureDomain", Effect: Roll},
	{pattern: "group rollout after", Effect: Roll},
	{pattern: "group rollout", Effect: InPlace},
	{pattern: "group strategy", Effect: InPlace},
	{pattern: "group deletion", Effect: InPlace},
	{pattern: "group node*Timeout", Effect: InPlace},
	{pattern: "group minReadySeconds", Effect: InPlace},
	{pattern: "group readinessGates", Effect: InPlace},
	{pattern: "group healthCheck", Effect: InPlace},
	{pattern: "group machineHealthCheck", Effect: InPlace},
	{pattern: "group taints", Effect: InPlace},

	{pattern: "variable " + TKRData, Writer: Supervisor, Effect: Roll},
	{pattern: "variable user", Writer: Either, Effect: Roll, Unverified: true},
	{pattern: "variable " + EncryptionConfig, Writer: Supervisor, Secret: true, Effect: Roll, Reach: ControlPlaneOnly, Unverified: true},
	{pattern: "variable ntp", Writer: Either, Effect: Roll, Unverified: true},
	{pattern: "variable extensionCert", Writer: Supervisor, Effect: Unknown},
	{pattern: "variable defaultRegistrySecret data", Secret: true, Effect: Unknown},
	{pattern: "variable vmClass", Effect: Roll},
	{pattern: "variable storageClass", Effect: Roll},
	{pattern: "variable volumes", Effect: Roll},
	{pattern: "variable node", Effect: Roll},
	{pattern: "variable resourceConfiguration", Effect: Roll},
	{pattern: "variable nodePoolVolumes", Effect: Roll, Reach: PoolsOnly},
	{pattern: "variable nodePoolLabels", Effect: Roll, Reach: PoolsOnly},
	{pattern: "variable nodePoolTaints", Effect: Roll, Reach: PoolsOnly},
	{pattern: "variable controlPlaneVolumes", Effect: Roll, Reach: ControlPlaneOnly},
	{pattern: "variable kubeAPIServerFQDNs", Effect: Roll, Reach: ControlPlaneOnly},
	{pattern: "variable podSecurityStandard", Effect: Roll, Reach: ControlPlaneOnly, Unverified: true},
	{pattern: "variable controlPlaneCertificateRotation", Effect: Roll, Reach: ControlPlaneOnly, Unverified: true},
	{pattern: "variable kubernetes certificateRotation", Writer: Either, Generation: Current, Effect: Roll, Reach: ControlPlaneOnly, Unverified: true},
	{pattern: "variable kubernetes endpointFQDNs", Effect: Roll, Reach: ControlPlaneOnly},
	{pattern: "variable kubernetes apiServerConfiguration", Effect: Roll, Reach: ControlPlaneOnly},
	{pattern: "variable kubernetes etcdConfiguration", Effect: Roll, Reach: ControlPlaneOnly},
	{pattern: "variable kubernetes security podSecurityStandard", Effect: Roll, Reach: ControlPlaneOnly, Unverified: true},
	{pattern: "variable kubernetes kubeletConfiguration", Effect: Roll},
	{pattern: "variable vsphereOptions", Effect: Roll, Unverified: true},
	// From VKS 3.6, trust and proxy settings change in place on Linux; earlier they roll.
	{pattern: "variable proxy", Effect: Roll, Unverified: true},
	{pattern: "variable trust", Effect: Roll, Unverified: true},
	{pattern: "variable osConfiguration", Effect: Roll, Unverified: true},
}

// patterns are the rows' patterns, split once.
var patterns = func() [][]string {
	split := make([][]string, len(fields))
	for i, field := range fields {
		split[i] = strings.Fields(field.pattern)
	}
	return split
}()

// Describe returns the table's row for a field. One without a row is the user's, with an unknown effect.
func Describe(path manifest.Path) Field {
	words := wordsOf(path)
	best, length := Field{Effect: Unknown}, 0
	for i, pattern := range patterns {
		if len(pattern) > length && len(pattern) <= len(words) && slices.EqualFunc(pattern, words[:len(pattern)], MatchesWord) {
			best, length = fields[i], len(pattern)
		}
	}
	return best
}

// MatchesWord reports whether word fits a pattern in which one * stands for any text.
func MatchesWord(pattern, word string) bool {
	if prefix, suffix, wild := strings.Cut(pattern, "*"); wild {
		return strings.HasPrefix(word, prefix) && strings.HasSuffix(word, suffix)
	}
	return pattern == word
}

func wordsOf(path manifest.Path) []string {
	var words []string
	if variable, inner, ok := SplitVariable(path); ok {
		words, path = []string{"variable", variable}, inner
	} else if _, inner, ok := SplitGroup(path); ok {
		words, path = []string{"group"}, inner
	}
	for _, step := range path {
		words = append(words, step.Field+step.Is)
	}
	return words
}

// SplitGroup cuts a path after the control plane or pool that it lies in.
func SplitGroup(path manifest.Path) (group, inner manifest.Path, ok bool) {
	length := len(Topology) + 1
	switch {
	case path.Within(Pools) && len(path) > len(Pools):
		length = len(Pools) + 1
	case !path.Within(Topology) || len(path) < length || path[length-1].Field != "controlPlane":
		return nil, nil, false
	}
	return path[:length], path[length:], true
}

var overrides = manifest.At("variables", "overrides")

// SplitVariable names the variable or override that a path lies in, and the path inside its value.
func SplitVariable(path manifest.Path) (name string, inner manifest.Path, ok bool) {
	list := Variables
	if _, inGroup, isGroup := SplitGroup(path); isGroup {
		path, list = inGroup, overrides
	}
	if !path.Within(list) || len(path) == len(list) {
		return "", nil, false
	}
	return path[len(list)].Is, path[min(len(list)+2, len(path)):], true
}

// Injected lists what the Supervisor writes into the variables of a generation's
// Clusters: whole variables for Legacy, keys inside one for Current.
func Injected(generation Generation) []manifest.Path {
	var paths []manifest.Path
	for i, field := range fields {
		if words := patterns[i]; words[0] == "variable" && field.Writer != User && field.Generation == generation {
			path := Variables.Named(words[1])
			if len(words) > 2 {
				path = path.Field("value").Field(words[2:]...)
			}
			paths = append(paths, path)
		}
	}
	return paths
}

// WrittenBySupervisor reports whether a variable's value is the Supervisor's own. For
// `user`, which Git may declare too, the name of the generated Secret tells.
func (c *Cluster) WrittenBySupervisor(variable string) bool {
	path := Variables.Named(variable)
	generated := variable == "user" && c.Text(path.Field("value", "passwordSecret", "name")) == c.GetName()+"-ssh-password-hashed"
	return generated || Describe(path).Writer == Supervisor
}

// Strip removes the metadata, status and spec fields outside the topology that these
// writers own, and returns their paths.
func Strip(o *manifest.Object, writers ...Writer) []manifest.Path {
	var removed []manifest.Path
	for _, parent := range []manifest.Path{nil, manifest.At("spec"), manifest.At("metadata"), Annotations, Labels} {
		for _, key := range manifest.Keys(o.Get(parent)) {
			if path := parent.Field(key); slices.Contains(writers, Describe(path).Writer) {
				o.Prune(path)
				removed = append(removed, path)
			}
		}
	}
	return removed
}
