package cluster

import (
	"math"
	"slices"
	"strings"
	"time"

	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
)

// groupRespellings are where a group's fields of v1beta1 stand in v1beta2. A new name that ends in Seconds takes a number.
var groupRespellings = [][2]string{
	{"nodeDrainTimeout", "deletion nodeDrainTimeoutSeconds"},
	{"nodeVolumeDetachTimeout", "deletion nodeVolumeDetachTimeoutSeconds"},
	{"nodeDeletionTimeout", "deletion nodeDeletionTimeoutSeconds"},
	{"strategy type", "rollout strategy type"},
	{"strategy rollingUpdate maxSurge", "rollout strategy rollingUpdate maxSurge"},
	{"strategy rollingUpdate maxUnavailable", "rollout strategy rollingUpdate maxUnavailable"},
	{"strategy rollingUpdate deletePolicy", "deletion order"},
	{"strategy remediation maxInFlight", "healthCheck remediation maxInFlight"},
	{"machineHealthCheck enable", "healthCheck enabled"},
	{"machineHealthCheck nodeStartupTimeout", "healthCheck checks nodeStartupTimeoutSeconds"},
	{"machineHealthCheck unhealthyConditions", "healthCheck checks unhealthyNodeConditions"},
	{"machineHealthCheck unhealthyMachineConditions", "healthCheck checks unhealthyMachineConditions"},
	{"machineHealthCheck maxUnhealthy", "healthCheck remediation triggerIf unhealthyLessThanOrEqualTo"},
	{"machineHealthCheck unhealthyRange", "healthCheck remediation triggerIf unhealthyInRange"},
	{"machineHealthCheck remediationTemplate", "healthCheck remediation templateRef"},
}

func wordsAt(base manifest.Path, words string) manifest.Path {
	return base.Field(strings.Fields(words)...)
}

// ToV1Beta2 respells a valid v1beta1 Cluster as Cluster API's conversion does. It returns the fields that v1beta2 has no place for.
func (c *Cluster) ToV1Beta2() (dropped []manifest.Path) {
	if c.IsV1Beta2() {
		return nil
	}
	drop := func(path manifest.Path) {
		if c.Remove(path) {
			dropped = append(dropped, path)
		}
	}
	c.SetAPIVersion(APIGroup + "/v1beta2")
	c.move(Topology.Field("class"), Topology.Field("classRef", "name"))
	c.move(Topology.Field("classNamespace"), Topology.Field("classRef", "namespace"))
	drop(Topology.Field("rolloutAfter"))
	for _, ref := range References[1:] {
		group, _, _ := strings.Cut(c.Text(ref.Field("apiVersion")), "/")
		c.Set(ref.Field("apiGroup"), group)
		c.keepOnly(ref, "apiGroup", "kind", "name")
	}
	for _, group := range c.AllGroups() {
		c.respellGroup(group.Path)
	}
	for _, list := range c.AllVariableLists() {
		for _, name := range c.VariableNames(list) {
			drop(list.Named(name).Field("definitionFrom"))
		}
	}
	if c.Get(References[0].Field("port")) == int64(0) {
		c.Remove(References[0].Field("port"))
	}
	dropEmpty(c.Get(Spec))
	return dropped
}

func (c *Cluster) respellGroup(group manifest.Path) {
	for _, pair := range groupRespellings {
		c.move(wordsAt(group, pair[0]), wordsAt(group, pair[1]))
	}
	// v1beta2 requires the type that v1beta1 leaves to a default.
	if strategy := wordsAt(group, "rollout strategy"); c.Has(strategy) && !c.Has(strategy.Field("type")) {
		c.Set(strategy.Field("type"), "RollingUpdate")
	}
	c.keepOnly(wordsAt(group, "healthCheck remediation templateRef"), "apiVersion", "kind", "name")
	for _, list := range []string{"unhealthyNodeConditions", "unhealthyMachineConditions"} {
		for _, condition := range c.List(wordsAt(group, "healthCheck checks "+list)) {
			(&Cluster{manifest.New(condition, "")}).move(manifest.At("timeout"), manifest.At("timeoutSeconds"))
		}
	}
}

func (c *Cluster) move(from, to manifest.Path) {
	value := c.Get(from)
	if value == nil {
		return
	}
	if span, err := time.ParseDuration(c.Text(from)); err == nil && strings.HasSuffix(to[len(to)-1].Field, "Seconds") {
		value = int64(min(span.Seconds(), math.MaxInt32))
	}
	c.Remove(from)
	c.Set(to, value)
}

func (c *Cluster) keepOnly(mapping manifest.Path, keys ...string) {
	for _, key := range manifest.Keys(c.Get(mapping)) {
		if !slices.Contains(keys, key) {
			c.Remove(mapping.Field(key))
		}
	}
}

// dropEmpty removes the empty values that v1beta2 denies. Variables' values, labels and annotations stay as they are.
func dropEmpty(value manifest.Value) {
	items, _ := value.([]any)
	for _, item := range items {
		dropEmpty(item)
	}
	fields, _ := value.(map[string]any)
	_, isTaint := fields["effect"]
	for key, inner := range fields {
		if key == "value" && !isTaint {
			continue
		}
		if key != "labels" && key != "annotations" {
			dropEmpty(inner)
		}
		if manifest.IsEmpty(inner) || inner == "" {
			delete(fields, key)
		}
	}
}
