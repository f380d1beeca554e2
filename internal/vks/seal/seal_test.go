package seal_test

import (
	"strings"
	"testing"

	. "github.com/vks-cmp/vks-cmp/internal/testkit"
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
	"github.com/vks-cmp/vks-cmp/internal/vks/seal"
)

func sealOf(t *testing.T, text, os string) []seal.Group {
	t.Helper()
	c, _ := cluster.From(Objects(t, text)[0])
	return seal.Of(c, os)
}

// Approvals in users' repositories hold such digests. A change that fails this test stops every sealed Application.
func TestTheDigestIsAStoredFormat(t *testing.T) {
	const everyKindOfField = `apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata: {name: a, annotations: {run.tanzu.vmware.com/resolve-tkr: a, note: b}, labels: {c: d}}
spec:
  paused: false
  clusterNetwork: {services: {cidrBlocks: [10.96.0.0/16]}}
  topology:
    classRef: {name: builtin-generic-v3.4.0, namespace: vmware-system-vks-public}
    version: v1.33.1
    controlPlane: {replicas: 3, rollout: {after: "2027-01-01T00:00:00Z", strategy: {type: RollingUpdate}}}
    variables: [{name: vmClass, value: small}, {name: odd, value: {text: "<é>", number: 1.5, list: [1, true, null]}}]
    workers:
      machineDeployments:
      - name: pinned
        class: node-pool
        metadata: {annotations: {run.tanzu.vmware.com/resolve-os-image: name=vmi-1}, labels: {e: f}}
        variables: {overrides: [{name: vmClass, value: large}]}
`
	var digests []string
	for _, text := range []string{everyKindOfField, strings.Replace(everyKindOfField, "builtin-generic", "mine", 1)} {
		for _, group := range sealOf(t, text, "os-name=ubuntu") {
			digests = append(digests, group.Digest)
		}
	}
	Equal(t, digests, []string{
		"33ca99fb418f6f619550375d3c68ba37", "301257c1f74946bea91be3e633d93e1d",
		"2ffca475f2b1f17b1cb349431cc616b7", "e1a18e997026dbca7ff821a6e5019328",
	})
}

func TestWhatBreaksASeal(t *testing.T) {
	type example struct{ base, edited, want string }
	edit := func(pairs ...string) string { return Replace(t, Cluster, pairs...) }
	inPool := func(lines string) string { return edit("replicas: 4", "replicas: 4\n        "+lines) }
	autoscaled := func(most string) string {
		const prefix = "cluster.x-k8s.io/cluster-api-autoscaler-node-group-"
		return edit("replicas: 4", "metadata: {annotations: {"+prefix+"min-size: '1', "+prefix+"max-size: '"+most+"'}}")
	}
	const all, differ = "control-plane, general, batch: ", "the nodes would differ in "
	custom := func(text string) string { return Replace(t, text, "builtin-generic-v3.1.0", "mine") }
	label := inPool("metadata: {labels: {team: a}}")
	Table(t, map[string]example{
		"a pool grows":         {Cluster, edit("replicas: 4", "replicas: 9"), ""},
		"a label of the nodes": {Cluster, label, ""},
		"an annotation":        {Cluster, Annotated(Cluster, "built: today, argocd.argoproj.io/sync-wave: '1'"), ""},
		"a timeout":            {Cluster, inPool("nodeDrainTimeout: 5m"), ""},
		"a pause":              {Cluster, edit("spec:\n", "spec:\n  paused: true\n"), ""},
		"an empty key":         {Cluster, inPool("failureDomain:"), ""},
		"the other API version": {
			Cluster, edit("v1beta1", "v1beta2", "class: builtin-generic-v3.1.0", "classRef: {name: builtin-generic-v3.1.0}"), "",
		},
		"an override that says the same": {Cluster, inPool("variables: {overrides: [{name: storageClass, value: gold}]}"), ""},
		"the autoscaler may add more":    {autoscaled("5"), autoscaled("6"), ""},

		"a variable":        {Cluster, Cluster + Variable("token", SecretValue), all + differ + "variable token"},
		"a version":         {Cluster, edit(Version, Release32), all + differ + "version"},
		"an override":       {Cluster, inPool("variables: {overrides: [{name: vmClass, value: x}]}"), "general: " + differ + "variable vmClass"},
		"an OS":             {Cluster, edit("22.04", "24.04"), "batch: " + differ + "annotation run.tanzu.vmware.com/resolve-os-image"},
		"an unknown field":  {Cluster, inPool("novel: 1"), "general: " + differ + "novel"},
		"a rollout by date": {Cluster, inPool("rollout: {after: today}"), "general: " + differ + "rollout.after"},
		"a label that a class of one's own receives": {custom(Cluster), custom(label), "general: " + differ + "label team"},
		"a pool shrinks":             {Cluster, edit("replicas: 4", "replicas: 3"), "general: the size would go from 4 to 3"},
		"the autoscaler must remove": {autoscaled("5"), autoscaled("2"), "general: the size would go from 5 to 2"},
		"a size where none is known": {edit("        replicas: 4\n", ""), Cluster, "general: " + differ + "replicas"},
		"a pool is renamed":          {Cluster, edit("name: batch", "name: jobs"), "jobs: the pool is new; batch: the pool would be removed"},
	}, func(t *testing.T, test example) {
		Equal(t, strings.Join(seal.Breaches(sealOf(t, test.base, ""), sealOf(t, test.edited, "")), "; "), test.want)
	})
}

func TestTheParameterThatWidensAPinIsSealed(t *testing.T) {
	t.Parallel()
	pinned := Replace(t, Cluster, Ubuntu, Pin)
	Equal(t, seal.Breaches(sealOf(t, pinned, Ubuntu), sealOf(t, pinned, "os-name=photon")), []string{
		"batch: the nodes would differ in parameter os",
	})
}
