package migrate_test

import (
	"cmp"
	"testing"

	"github.com/vks-cmp/vks-cmp/internal/commands/migrate"
	"github.com/vks-cmp/vks-cmp/internal/rollout"
	"github.com/vks-cmp/vks-cmp/internal/rollout/batch"
	. "github.com/vks-cmp/vks-cmp/internal/testkit"
	"github.com/vks-cmp/vks-cmp/internal/testkit/batchkit"
	"github.com/vks-cmp/vks-cmp/internal/testkit/repokit"
)

const current = "builtin-generic-v3.4.0"

// run gives the current class every variable of its generation, with a schema for volumes alone.
func run(t *testing.T, files Files, request migrate.Goal, change func(*Supervisor)) (changed Files, told string) {
	t.Helper()
	state := repokit.State(t, false, func(s *Supervisor) {
		for _, name := range []string{"node", "osConfiguration", "kubernetes", "vsphereOptions", "volumes"} {
			schema := "{x-kubernetes-preserve-unknown-fields: true}"
			if name == "volumes" {
				schema = "{type: array, items: {type: object, required: [capacity], properties: {name: &text {type: string}, " +
					"mountPath: *text, capacity: *text}}}"
			}
			s.Set("ClusterClass", current, "spec variables ["+name+"] schema openAPIV3Schema", schema)
		}
		if change != nil {
			change(s)
		}
	})
	return batchkit.Rewrite(t, files, state, rollout.Request{}, func(wave rollout.Request) (batch.Result, error) {
		return rollout.Run(t.Context(), request, wave)
	})
}

func rebased(s *Supervisor) {
	for _, name := range []string{"ntp", "user", "TKR_DATA", "clusterEncryptionConfigYaml"} {
		s.Live("spec topology variables ["+name+"]", "")
	}
	s.Live("spec topology workers machineDeployments [batch] variables", "").Live("spec topology class", current).
		Live("spec topology variables [osConfiguration] value",
			"{ntp: {servers: [time.example.com]}, user: {passwordSecret: {name: payments-ssh-password-hashed}}}")
}

func TestClasses(t *testing.T) {
	const (
		top, controlPlane = "variables ", "controlPlane variables overrides "
		general, batch    = "workers machineDeployments [general] variables overrides ", "workers machineDeployments [batch] variables overrides "
		ntp               = "ntp: {servers: [time.example.com]}"
	)
	overriding := func(name, value string) string {
		return Replace(t, Cluster,
			"        replicas: 2\n", "        replicas: 2\n        variables: {overrides: [{name: "+name+", value: "+value+"}]}\n",
		)
	}
	type example struct {
		cluster, class string
		change         func(*Supervisor)
		// want has the values of variables, with "" for none. It is nil where the Cluster is left.
		want map[string]string
		told string
	}
	Table(t, map[string]example{
		"a live setting": {
			cluster: Cluster,
			want:    map[string]string{top + "[osConfiguration]": "{" + ntp + "}", top + "[TKR_DATA]": "", batch + "[TKR_DATA]": ""},
			told:    "[ntp] is carried over",
		},
		"labels reach only pools": {
			cluster: overriding("nodePoolTaints", "[{key: a, effect: NoSchedule}]") + Variable("nodePoolLabels", "[{key: tier, value: web}]"),
			told:    "nodePoolLabels becomes node.labels (the pairing is inferred)",
			want: map[string]string{
				top + "[node]":          "",
				controlPlane + "[node]": "",
				general + "[node]":      "{labels: {tier: web}}",
				batch + "[node]":        "{labels: {tier: web}, taints: [{key: a, value: '', effect: NoSchedule}]}",
			},
		},
		"each has its volumes": {
			cluster: overriding("nodePoolVolumes", "[]") + Variable("nodePoolVolumes", "[{name: a, capacity: {storage: 1Gi}}]") +
				Variable("controlPlaneVolumes", "[{name: b, capacity: {storage: 2Gi}}]"),
			want: map[string]string{
				top + "[volumes]":          "",
				controlPlane + "[volumes]": "[{name: b, capacity: 2Gi}]",
				general + "[volumes]":      "[{name: a, capacity: 1Gi}]",
				batch + "[volumes]":        "",
			},
		},
		"an override is whole": {
			cluster: overriding("proxy", "{httpProxy: 'http://a', httpsProxy: 'http://b'}") +
				Variable("trust", "{additionalTrustedCAs: [{name: corp}]}"),
			want: map[string]string{
				general + "[osConfiguration]": "",
				batch + "[osConfiguration]": "{" + ntp + ", systemProxy: {http: 'http://a', https: 'http://b', noProxy: []}, " +
					"trust: {additionalTrustedCAs: [{caCert: {secretRef: {name: payments-user-trusted-ca-secret, key: corp}}}]}}"},
		},
		"no counterpart": {
			cluster: Cluster + Variable("defaultRegistrySecret", "{name: a}"),
			told:    "defaultRegistrySecret.name has no counterpart",
		},
		"nor for a key": {
			cluster: Cluster + Variable("nodePoolTaints", "[{key: a, timeAdded: b}]"),
			told:    "timeAdded of the variable nodePoolTaints has no counterpart",
		},
		"against the schema": {cluster: Cluster + Variable("nodePoolVolumes", "[{name: a}]"), told: "capacity is required"},
		"no such class":      {cluster: Cluster, class: "mine", told: "the snapshot lacks it"},
		"not rebased":        {cluster: Cluster, class: migrate.Live, told: "needs no change"},
		"rebased": {cluster: Cluster + Variable("ntp", "time.example.com"), class: migrate.Live, change: rebased, told: "no node is replaced",
			want: map[string]string{top + "[osConfiguration]": "{" + ntp + "}", top + "[ntp]": ""}},
		"with an edit that it lacks": {
			cluster: Cluster + Variable("ntp", "other.example.com"),
			class:   migrate.Live,
			change:  rebased,
			told:    "would be lost",
		},
		"with a pending edit": {
			cluster: Replace(t, Cluster, "large", "small"),
			class:   migrate.Live,
			change:  rebased,
			told:    "cannot be shown that no node",
		},
	}, func(t *testing.T, test example) {
		changed, told := run(t, Files{"c.yaml": test.cluster}, migrate.Goal{Class: cmp.Or(test.class, current)}, test.change)
		Contains(t, told, test.told)
		if len(changed) == 0 != (test.want == nil) {
			t.Fatalf("%v\n%s", changed, told)
		}
		for path, value := range test.want {
			written := Objects(t, changed["c.yaml"])[0]
			Equal(t, written.Text(Path("spec topology class")), current)
			Equal(t, written.Get(Path("spec topology "+path+" value")), Value(t, cmp.Or(value, "null")))
		}
	})
}

func TestCommentsStayWithTheirValues(t *testing.T) {
	t.Parallel()
	text := Replace(t, Cluster, "v3.1.0", "v3.1.0 # ours", "        replicas: 4\n", `        replicas: 4
        nodeDrainTimeout: 10m # slow pods
        machineHealthCheck:
          maxUnhealthy: 40% # of the pool
`) + `    # The campus's own.
    - name: ntp
      value: time.example.com # stratum 2
    - name: defaultStorageClass
      value: silver # cheaper
    - name: controlPlaneVolumes
      value:
      - name: logs
        capacity:
          storage: 20Gi # a month's
`
	changed, told := run(t, Files{"c.yaml": text}, migrate.Goal{Class: current, ToV1Beta2: true}, nil)
	Contains(t,
		changed["c.yaml"]+told,
		"classRef: # ours\n",
		"nodeDrainTimeoutSeconds: 600 # slow pods\n",
		"40% # of the pool\n",
		"# The campus's own.\n        ntp:\n",
		"- time.example.com # stratum 2\n",
		"defaultStorageClass: silver # cheaper\n",
		"capacity: 20Gi # a month's\n",
	)
}

func TestTheAPIVersionNeedsNoState(t *testing.T) {
	t.Parallel()
	text := Replace(t, Cluster, "        replicas: 4\n", "        replicas: 4\n        strategy: {rollingUpdate: {maxSurge: 2}}\n")
	command := func(wave rollout.Request) (batch.Result, error) {
		return rollout.Run(t.Context(), migrate.Goal{ToV1Beta2: true}, wave)
	}
	changed, told := batchkit.Rewrite(t, Files{"c.yaml": text}, nil, rollout.Request{}, command)
	Contains(t, told, "no node is replaced")
	Contains(t, changed["c.yaml"], "/v1beta2\n", "  topology:\n    classRef:\n", "type: RollingUpdate")
}
