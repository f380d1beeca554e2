package cluster

import (
	"strings"

	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
)

// Tuning is where one API version keeps a group's health check and rollout.
type Tuning struct {
	HealthCheck, HealthCheckEnabled, StartupTimeout, MaxUnhealthy manifest.Path
	MaxSurge, MaxUnavailable, MaxInFlight                         manifest.Path
	// Durations are the timeouts of a node's deletion, where they are text such as 10m. Only v1beta1 has those.
	Durations []manifest.Path
}

// Tuning locates the group's settings in its Cluster's API version.
func (g Group) Tuning() Tuning {
	at := func(words string) manifest.Path { return wordsAt(g.Path, words) }
	if g.cluster.IsV1Beta2() {
		return Tuning{
			HealthCheck: at("healthCheck"), HealthCheckEnabled: at("healthCheck enabled"),
			StartupTimeout: at("healthCheck checks nodeStartupTimeoutSeconds"),
			MaxUnhealthy:   at("healthCheck remediation triggerIf unhealthyLessThanOrEqualTo"),
			MaxSurge:       at("rollout strategy rollingUpdate maxSurge"),
			MaxUnavailable: at("rollout strategy rollingUpdate maxUnavailable"),
			MaxInFlight:    at("healthCheck remediation maxInFlight"),
		}
	}
	return Tuning{
		HealthCheck: at("machineHealthCheck"), HealthCheckEnabled: at("machineHealthCheck enable"),
		StartupTimeout: at("machineHealthCheck nodeStartupTimeout"), MaxUnhealthy: at("machineHealthCheck maxUnhealthy"),
		MaxSurge: at("strategy rollingUpdate maxSurge"), MaxUnavailable: at("strategy rollingUpdate maxUnavailable"),
		MaxInFlight: at("strategy remediation maxInFlight"),
		Durations: []manifest.Path{
			at("nodeDrainTimeout"),
			at("nodeVolumeDetachTimeout"),
			at("nodeDeletionTimeout"),
		},
	}
}

// IsV1Beta2 tells the two API versions apart.
func (c *Cluster) IsV1Beta2() bool { return strings.HasSuffix(c.GetAPIVersion(), "/v1beta2") }

// DefinesHealthCheck reports whether the group or its class has one that could be enabled. The class may be nil.
func (g Group) DefinesHealthCheck(class *Class) bool {
	tuning := g.Tuning()
	settings := len(manifest.Keys(g.cluster.Get(tuning.HealthCheck)))
	if g.cluster.Has(tuning.HealthCheckEnabled) {
		settings--
	}
	// v1beta2 counts maxInFlight as a part of the health check.
	return settings > 0 || g.cluster.Has(tuning.MaxInFlight) || class.Inherited(g, "healthCheck") != nil ||
		class.Inherited(g, "machineHealthCheck") != nil
}

// RequiredPaths are where the Cluster must have its class, its version, each pool's class and each variable's value.
func (c *Cluster) RequiredPaths() []manifest.Path {
	class, _ := c.ClassPaths()
	paths := []manifest.Path{class, VersionPath}
	for _, pool := range c.Groups()[1:] {
		paths = append(paths, pool.ClassPath())
	}
	for _, list := range c.VariableLists() {
		for _, name := range c.VariableNames(list) {
			paths = append(paths, list.Named(name).Field("value"))
		}
	}
	return paths
}

// TaintsPath is the same in both API versions.
func (g Group) TaintsPath() manifest.Path { return g.Path.Field("taints") }

// TaintKeys lists the keys of the group's own taints.
func (g Group) TaintKeys() (keys []string) {
	for _, taint := range g.cluster.List(g.TaintsPath()) {
		keys = append(keys, manifest.New(taint, "").Text(manifest.At("key")))
	}
	return keys
}

// ConditionTimeouts lists the timeouts in one of the lists of conditions of a v1beta1 health check.
func (c *Cluster) ConditionTimeouts(list manifest.Path) (timeouts []manifest.Value) {
	for _, condition := range c.List(list) {
		timeouts = append(timeouts, manifest.New(condition, "").Get(manifest.At("timeout")))
	}
	return timeouts
}
