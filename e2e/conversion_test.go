package e2e

import (
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"
)

// tunings are the fields of a pool that v1beta2 spells otherwise. Each stands in a seeded Cluster or does not.
const tunings = `
nodeDrainTimeout: 1h30m
nodeVolumeDetachTimeout: 90500ms
nodeDeletionTimeout: 0s
metadata: {labels: {empty: ""}, annotations: {}}
readinessGates: [{conditionType: Custom}]
machineHealthCheck:
  enable: false
  nodeStartupTimeout: 10m
  maxUnhealthy: 3
  unhealthyRange: "[1-3]"
  unhealthyConditions: [{type: Ready, status: "False", timeout: 300s}]
  unhealthyMachineConditions: [{type: Custom, status: "False", timeout: 2m}]
`

const poolTunings = `
minReadySeconds: 0
variables: {overrides: []}
strategy:
  type: RollingUpdate
  remediation: {maxInFlight: 20%}
  rollingUpdate: {maxSurge: 1, maxUnavailable: 10%, deletePolicy: Oldest}
`

// someOf keeps about two in three of the keys, at each depth.
func someOf(random *rand.Rand, all fields) fields {
	some := fields{}
	for _, key := range slices.Sorted(maps.Keys(all)) {
		inner, isMapping := all[key].(fields)
		switch {
		case key != "type" && random.IntN(3) == 0:
		case isMapping:
			some[key] = someOf(random, inner)
		default:
			some[key] = all[key]
		}
	}
	return some
}

func TestMigrateRespellsAsClusterAPIConverts(t *testing.T) {
	s, random := newScenario(t), rand.New(rand.NewPCG(14, 0))
	var shared, own fields
	s.must(errors.Join(yaml.Unmarshal([]byte(tunings), &shared), yaml.Unmarshal([]byte(tunings+poolTunings), &own)))
	template := fields{
		"apiVersion": "infrastructure.cluster.x-k8s.io/v1beta2",
		"kind":       "RigMachineTemplate",
		"name":       "rig",
		"namespace":  s.name,
	}
	var clusters []*unstructured.Unstructured
	for i := range 60 {
		d := newCluster(v1beta1)
		d.name = fmt.Sprint("c", i)
		o := s.object(d.yaml())
		topology, _ := dig(o, "spec", "topology").(fields)
		topology["classNamespace"], topology["controlPlane"] = "vmware-system-vks-public", someOf(random, shared)
		first, _ := pool(o, "a").(fields)
		maps.Copy(first, someOf(random, own))
		if check, has := first["machineHealthCheck"].(fields); has && i%2 == 0 {
			check["remediationTemplate"] = template
		}
		// Paused, it gets nothing from the stand-in or the controllers.
		s.must(unstructured.SetNestedField(o.Object, true, "spec", "paused"))
		data, err := yaml.Marshal(o.Object)
		s.must(err)
		s.write("clusters/"+d.name+".yaml", string(data))
		s.must(stack.Client.Create(s.Context(), o))
		clusters = append(clusters, o)
	}
	s.vks(0, "migrate", "clusters", "--api", "v1beta2", "--write")
	for _, o := range clusters {
		converted, written := s.live(&declaration{api: v1beta2, name: o.GetName()}), s.object(s.read("clusters/"+o.GetName()+".yaml"))
		// The class's default, which the webhook added.
		variables, _ := dig(converted, "spec", "topology", "variables").([]any)
		variables = slices.DeleteFunc(variables, func(item any) bool { return dig(item, "name") == "kubernetes" })
		s.must(unstructured.SetNestedSlice(converted.Object, variables, "spec", "topology", "variables"))
		s.equal(o.GetName(), manifestText(s, dig(written, "spec")), manifestText(s, dig(converted, "spec")))
		s.must(stack.Client.Delete(s.Context(), o, client.PropagationPolicy("Background")))
	}
}

func manifestText(s *scenario, value any) string {
	data, err := yaml.Marshal(value)
	s.must(err)
	return string(data)
}
