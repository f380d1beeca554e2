package cluster_test

import (
	"testing"

	. "github.com/vks-cmp/vks-cmp/internal/testkit"
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
	"github.com/vks-cmp/vks-cmp/internal/vks/redact"
)

func parse(t *testing.T, text string) *cluster.Cluster {
	return &cluster.Cluster{Object: Objects(t, text)[0]}
}

func TestTheTable(t *testing.T) {
	t.Parallel()
	const pool = "spec topology workers machineDeployments [a] "
	for path, want := range map[string][]any{
		pool + "replicas":                                     {cluster.WrittenByUser, cluster.Scale},
		pool + "rollout after":                                {cluster.WrittenByUser, cluster.Roll},
		pool + "rollout strategy type":                        {cluster.WrittenByUser, cluster.InPlace},
		pool + "variables overrides [TKR_DATA] value":         {cluster.WrittenBySupervisor, cluster.Roll},
		"spec topology variables [user] value sshKey":         {cluster.WrittenByEither, cluster.Roll},
		"spec topology variables [novel]":                     {cluster.WrittenByUser, cluster.Unknown},
		"metadata annotations argocd.argoproj.io/tracking-id": {cluster.WrittenByTool, cluster.None},
	} {
		field := cluster.Describe(Path(path))
		Equal(t, []any{path, field.Writer, field.Effect}, append([]any{path}, want...))
	}
}

func TestValidate(t *testing.T) {
	Table(t, map[string][2]string{
		"a numeric version":   {Replace(t, Cluster, Version, "1.30"), "write it with its v, such as v1.30"},
		"a variable in it":    {Replace(t, Cluster, Version, "${K8S}"), "the unexpanded variable ${K8S}"},
		"quoted replicas":     {Replace(t, Cluster, "replicas: 4", "replicas: '4'"), `pool "general" must be a whole number`},
		"a variable twice":    {Cluster + Variable("vmClass", "x"), `lists "vmClass" twice`},
		"a label that is 1.0": {Annotated(Cluster, "a: 1.0"), "is not read as text"},
	}, func(t *testing.T, test [2]string) { Fails(t, parse(t, test[0]).Validate(), test[1]) })
}

func TestInVersionOf(t *testing.T) {
	t.Parallel()
	live := parse(t, Replace(t, Cluster, "replicas: 4", "replicas: 4\n        nodeDrainTimeout: 10s"))
	declared := parse(t, Replace(t, Cluster, "v1beta1", "v1beta2", "class: builtin-generic-v3.1.0", "classRef: {name: builtin-generic-v3.1.0}",
		"replicas: 4", "replicas: 4\n        deletion: {nodeDrainTimeoutSeconds: 10}"))
	Equal(t, live.InVersionOf(declared).Content(), declared.Content())
}

func TestShowHidesSecrets(t *testing.T) {
	t.Parallel()
	shown := redact.Policy{}.Show(
		Path("spec topology variables [registry] value"),
		Value(t, "{host: 'https://bob:hunter2@r', password: hunter2, port: 443}"),
	)
	Lacks(t, shown, "hunter2")
	Contains(t, shown, `"port":443`)
}
