package full

import (
	"maps"
	"slices"
	"strings"
	"testing"

	. "github.com/vks-cmp/vks-cmp/internal/testkit"
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
)

const adoptFlags = " --snapshot s.snapshot --repo-url https://git.example.com/fleet.git"

func TestAdoptWritesACleanCluster(t *testing.T) {
	t.Parallel()
	const batch = "spec topology workers machineDeployments [batch] "
	const bounds = "{cluster.x-k8s.io/cluster-api-autoscaler-node-group-min-size: '1', " +
		"cluster.x-k8s.io/cluster-api-autoscaler-node-group-max-size: '5', " + cluster.AnnotationOSSelector + ": "
	fleet(t, "", "", func(s *Supervisor) {
		s.Live("metadata labels team", "money").Live("spec controlPlaneEndpoint", "{host: 10.0.0.1, port: 6443}").
			Live(batch+"metadata annotations", bounds+Pin+"}")
		s.Live("spec topology variables [nodePoolLabels] value", "[{key: a, value: b}]").
			Live("spec topology variables [registry] value", "{password: hunter2}")
	})
	result := vks(t, 0, "adopt payments --destination supervisor --path prod/payments --plugin"+adoptFlags)
	Contains(t, result.stderr, "variables[registry].value.password holds a secret", "no node is replaced")
	objects := Objects(t, result.stdout)

	want := Objects(t, Cluster+Variable("nodePoolLabels", "[{key: a, value: b}]"))[0]
	want.Set(Path("metadata labels team"), "money")
	want.Set(
		Path("metadata annotations"),
		Value(t,
			"{kubernetes.vmware.com/skip-auto-cc-rebase: '', argocd.argoproj.io/sync-options: 'ServerSideApply=true,Prune=confirm,Delete=confirm'}",
		),
	)
	want.Set(Path("spec clusterNetwork"), Value(t, "services: {cidrBlocks: [10.96.0.0/16]}"))
	want.Set(Path(batch+"metadata annotations"), Value(t, bounds+"'"+Ubuntu+"'}"))
	want.Remove(Path(batch + "replicas"))
	Equal(t, objects[0].Object, want.Object)
	Equal(t, objects[1].Get(Path("spec destination")), Value(t, "{name: supervisor, namespace: prod}"))
	Equal(t,
		objects[1].Get(Path("spec source")),
		Value(t, "{repoURL: 'https://git.example.com/fleet.git', targetRevision: HEAD, path: prod/payments, plugin: {name: vks-cmp}}"),
	)
}

func TestAdoptingAFleet(t *testing.T) {
	t.Parallel()
	Repo(t, Files{"s.snapshot": NewSupervisor(t).String()})
	for range 2 {
		vks(t, 0, "adopt -A --out ."+adoptFlags)
	}
	Equal(t, slices.Sorted(maps.Keys(Tree(t))), []string{"apps/orders.yaml", "apps/payments.yaml", "apps/search.yaml",
		"clusters/prod/orders/orders.yaml", "clusters/prod/payments/payments.yaml", "clusters/prod/search/search.yaml", "s.snapshot"})
	vks(t, 0, "patch apps --check")
	vks(t, 0, "plan . --snapshot s.snapshot --fail-on unknown")

	Write(t, Files{"apps/search.yaml": "mine"})
	refused(t, "adopt -A --out ."+adoptFlags, "apps/search.yaml exists with other content")
}

func TestAdoptFailsUnlessNoNodeIsReplaced(t *testing.T) {
	t.Parallel()
	// kubectl applied the secret variable, so Argo CD's first sync would inherit and delete it.
	fleet(t, "", "", func(s *Supervisor) {
		s.Live("spec topology variables [proxy] value", "{httpProxy: 'http://bob:pw@proxy'}").
			Live("metadata annotations "+cluster.AnnotationLastApplied, "'{}'")
		s.Live(
			"metadata managedFields",
			`[{manager: kubectl-client-side-apply, operation: Update, `+
				`fieldsV1: {"f:metadata": {"f:annotations": {"f:`+cluster.AnnotationLastApplied+`": {}}},
  "f:spec": {"f:topology": {"f:variables": {'k:{"name":"proxy"}': {.: {}, "f:name": {}, "f:value": {}}}}}}}]`,
		)
	})
	result := vks(t, 1, "adopt payments"+adoptFlags)
	Equal(t, result.stdout, "")
	Contains(t, result.stderr, "is not adopted", "variables[proxy]")
}

func TestWhileTheTKCExistsAdoptPrintsTheSteps(t *testing.T) {
	t.Parallel()
	fleet(t, "", "", func(s *Supervisor) {
		s.Add(Replace(t, TKC, "payments", "orders")).Set(cluster.KindTKC, "orders", "metadata labels app.kubernetes.io/instance", `"it's; here"`)
	})
	result := vks(t, 1, "adopt orders"+adoptFlags)
	Equal(t, result.stdout, "")
	Contains(t,
		result.stderr,
		"ok       the Cluster is Ready",
		"NOT MET  no upgrade is under way",
		"unknown  Tanzu Mission Control",
		"unverified",
	)
	rest := result.stderr
	for _, command := range []string{
		`argocd app set 'it'\''s; here' --sync-policy none`,
		"kubectl label -n prod tanzukubernetescluster/orders kubernetes.vmware.com/retire-tkc=",
		"kubectl wait",
		"vks-cmp adopt",
		"argocd app sync",
		"--release-ownership",
	} {
		Contains(t, rest, command)
		_, rest, _ = strings.Cut(rest, command)
	}
}

func TestAdoptRefusesANameThatHoldsACredential(t *testing.T) {
	t.Parallel()
	fleet(t, "", "", func(s *Supervisor) { s.Live("spec topology variables [bob:hunter2@proxy] value", "x") })
	result := vks(t, 2, "adopt payments"+adoptFlags)
	Contains(t, result.stderr, "holds a secret in its name")
	Lacks(t, result.stdout+result.stderr, "hunter2")
}
