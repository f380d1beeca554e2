package e2e

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"

	"sigs.k8s.io/yaml"
)

// validCluster uses most of what a Cluster can say, so that a slip has much to hit.
const validCluster = `
kind: Cluster
metadata:
  labels: {team: shop}
  annotations: {topology.cluster.x-k8s.io/upgrade-concurrency: "2"}
spec:
  clusterNetwork:
    serviceDomain: cluster.local
    pods: {cidrBlocks: [192.168.0.0/16]}
    services: {cidrBlocks: [10.96.0.0/12]}
  topology:
    %[1]s
    version: v1.31.4+vmware.1-fips
    controlPlane:
      replicas: 3
      metadata: {labels: {tier: control}, annotations: {example.com/owner: shop}}
      %[2]s
    workers:
      machineDeployments:
      - name: general
        class: node-pool
        replicas: 2
        failureDomain: zone-a
        minReadySeconds: 10
        taints: [{key: example.com/dedicated, value: shop, effect: NoSchedule, propagation: Always}]
        variables: {overrides: [{name: vmClass, value: large}, {name: node, value: {labels: {tier: web}}}]}
        %[3]s
      - name: elastic
        class: node-pool
        metadata:
          annotations:
            cluster.x-k8s.io/cluster-api-autoscaler-node-group-min-size: "1"
            cluster.x-k8s.io/cluster-api-autoscaler-node-group-max-size: "3"
    variables:
    - {name: vmClass, value: small}
    - {name: storageClass, value: gold}
    - {name: kubernetes, value: {etcdConfiguration: {maximumDBSizeGiB: 4}, kubeletConfiguration: {maxPods: 100, logFormat: json}}}
    - {name: osConfiguration, value: {ntp: {servers: [time.example.com]}, systemProxy: {http: "http://proxy.example.com"}}}
    - {name: resourceConfiguration, value: {cpu: 500m}}
`

var spelledIn = map[string][]any{
	v1beta1: {
		"class: builtin-generic-v3.4.0",
		"nodeDrainTimeout: 10m",
		`strategy: {type: RollingUpdate, rollingUpdate: {maxSurge: 1, maxUnavailable: 0}, remediation: {maxInFlight: 1}}
        machineHealthCheck:
          enable: true
          maxUnhealthy: 40%
          nodeStartupTimeout: 5m
          unhealthyConditions: [{type: Ready, status: Unknown, timeout: 5m}]`,
	},
	v1beta2: {
		"classRef: {name: builtin-generic-v3.4.0}",
		"deletion: {nodeDrainTimeoutSeconds: 600}",
		`rollout: {strategy: {type: RollingUpdate, rollingUpdate: {maxSurge: 1, maxUnavailable: 0}}}
        healthCheck:
          enabled: true
          checks: {nodeStartupTimeoutSeconds: 300, unhealthyNodeConditions: [{type: Ready, status: Unknown, timeoutSeconds: 300}]}
          remediation: {maxInFlight: 1, triggerIf: {unhealthyLessThanOrEqualTo: 40%}}`,
	},
}

func newValidCluster(api, name string) (object fields) {
	text := "apiVersion: cluster.x-k8s.io/" + api +
		strings.Replace(fmt.Sprintf(validCluster, spelledIn[api]...), "metadata:\n", "metadata:\n  name: "+name+"\n", 1)
	if err := yaml.Unmarshal([]byte(text), &object); err != nil {
		panic(err)
	}
	return object
}

// spot is one key of one mapping. outer is the mapping around that one, or nil.
type spot struct {
	outer, parent fields
	key, path     string
}

func spotsOf(value any, outer fields, path string) (spots []spot) {
	items, _ := value.([]any)
	for i, item := range items {
		spots = append(spots, spotsOf(item, outer, fmt.Sprintf("%s[%d]", path, i))...)
	}
	mapping, _ := value.(fields)
	for _, key := range slices.Sorted(maps.Keys(mapping)) {
		if path != "" || key == "spec" {
			spots = append(spots, spot{outer, mapping, key, path + "." + key})
		}
		spots = append(spots, spotsOf(mapping[key], mapping, path+"."+key)...)
	}
	return spots
}

var (
	wrongTypes = []any{nil, true, 7, 2.5, "7", "yes", fields{}, []any{}, fields{"a": "b"}, []any{"a"}}
	wrongTexts = []any{
		"", "Bad_Name", "a b", "a/b/c", "v1.31+x", "10", "10%", "-5m", "10s", "1d", "10.0.0.0",
		"node.kubernetes.io/unready", strings.Repeat("x", 64), strings.Repeat("x", 300),
	}
	wrongSizes = []any{0, -1, 1, 2, 3, 10, 1 << 33}
)

func pick[T any](random *rand.Rand, choices []T) T { return choices[random.IntN(len(choices))] }

// slip makes one of the mistakes that people make in YAML, and says which.
func slip(random *rand.Rand, object fields) string {
	at := pick(random, spotsOf(object, nil, ""))
	value := at.parent[at.key]
	items, isList := value.([]any)
	switch choice := random.IntN(9); {
	case choice == 0:
		delete(at.parent, at.key)
		misspelled := pick(random, []string{at.key[:len(at.key)-1], strings.ToUpper(at.key[:1]) + at.key[1:], at.key + "s", at.key + "/x/y"})
		at.parent[misspelled] = value
		return at.path + " is spelled " + misspelled
	case choice == 1 && at.outer != nil:
		delete(at.parent, at.key)
		at.outer[at.key] = value
		return at.path + " is indented too little"
	case choice == 2:
		sibling := pick(random, slices.Sorted(maps.Keys(at.parent)))
		if inner, isMapping := at.parent[sibling].(fields); isMapping && sibling != at.key {
			inner[at.key] = value
		}
		delete(at.parent, at.key)
		return at.path + " is missing, or under " + sibling
	case choice == 3 && at.key != "name":
		at.parent[at.key] = []any{value}
	case choice == 4:
		at.parent[at.key] = pick(random, wrongTypes)
	case isList && choice%2 == 0:
		at.parent[at.key] = append(items, items[0])
	case isList:
		at.parent[at.key] = append(items, pick(random, wrongTexts))
	default:
		switch value.(type) {
		case float64:
			at.parent[at.key] = pick(random, wrongSizes)
		case fields:
			at.parent[at.key] = pick(random, []any{fields{}, nil})
		default:
			at.parent[at.key] = pick(random, wrongTexts)
		}
		if dig(at.parent, "class") == "node-pool" && random.IntN(4) == 0 {
			at.parent[at.key], at.parent["replicas"] = value, 2
			return at.path + " gets replicas beside it"
		}
	}
	return fmt.Sprintf("%s is %.70v (%T)", at.path, fmt.Sprint(at.parent[at.key]), at.parent[at.key])
}
