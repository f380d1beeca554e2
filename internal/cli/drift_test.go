package cli

import (
	"cmp"
	"strings"
	"testing"

	"github.com/vks-cmp/vks-cmp/internal/drift"
	"github.com/vks-cmp/vks-cmp/internal/manifest"
	. "github.com/vks-cmp/vks-cmp/internal/testkit"
)

func drifts(t *testing.T) string {
	t.Helper()
	object := decode[drift.Result](t, runWith(t.Context(), "", nil, "drift", "app.yaml", "--snapshot", "s.snapshot", "-o", "json")).Objects[0]
	words := []string{object.Status}
	for _, difference := range object.Differences {
		words = append(words, string(difference.Cause)+":"+strings.TrimPrefix(difference.Field, "spec.topology."))
	}
	return strings.Join(words, " ")
}

func TestDriftCauses(t *testing.T) {
	resized, local := Replace(t, Cluster, "large", "small"), Application+safeOptions
	editedLive := func(s *Supervisor) {
		live := s.Live("spec topology controlPlane replicas", "5").Get("Cluster", "payments")
		entries := live.List(Path("metadata managedFields"))
		manifest.New(entries[0], "").Remove(Path("fieldsV1 f:spec f:topology f:controlPlane"))
		live.Set(Path("metadata managedFields"), append(entries, Value(t,
			`{manager: kubectl-edit, operation: Update, fieldsType: FieldsV1, fieldsV1: {"f:spec": {"f:topology": {"f:controlPlane": {"f:replicas": {}}}}}}`)))
	}
	for name, test := range map[string]struct {
		cluster, application string
		oldManager           bool
		change               func(*Supervisor)
		want, text           string
	}{
		"patched":                       {want: "Synced", text: "approximated"},
		"default settings":              {application: Application, want: "OutOfSync supervisor:variables[ntp] supervisor:variables[TKR_DATA] supervisor:variables[clusterEncryptionConfigYaml] supervisor:variables[user]", text: "vks-cmp patch"},
		"a respelled version":           {cluster: Replace(t, Cluster, Version, "v1.31"), application: local, want: "OutOfSync supervisor:version", text: "server-side diff"},
		"which server-side diff quiets": {cluster: Replace(t, Cluster, Version, "v1.31"), want: "Synced"},
		"an edit in Git":                {cluster: resized, want: "OutOfSync git:variables[vmClass].value"},
		"a removal in Git":              {cluster: Replace(t, Cluster, BatchPool, ""), want: "OutOfSync git:workers.machineDeployments[batch]"},
		"a live edit":                   {change: editedLive, want: "OutOfSync live:controlPlane.replicas", text: "edited live by kubectl-edit"},
		"behind a rule":                 {cluster: resized, application: local + pointerRule, want: "Synced hidden:variables[vmClass].value", text: "ignore rule /spec/topology/variables"},
		"behind an old owner":           {cluster: Replace(t, Cluster, BatchPool, ""), oldManager: true, want: "Synced hidden:workers.machineDeployments[batch]", text: "--release-ownership"},
		"a rebased class": {application: local, want: "OutOfSync supervisor:class", text: "        class: builtin-generic-v3.4.0\n        variables:\n          - name: osConfiguration\n",
			change: func(s *Supervisor) {
				s.Live("spec topology class", "builtin-generic-v3.4.0").Live("spec topology variables [osConfiguration] value", "{ntp: {servers: [time]}}")
			}},
	} {
		t.Run(name, func(t *testing.T) {
			fleet(t, cmp.Or(test.cluster, Cluster), cmp.Or(test.application, safeApplication), func(s *Supervisor) {
				if s.Synced(test.oldManager); test.change != nil {
					test.change(s)
				}
			})
			Equal(t, drifts(t), test.want)
			Contains(t, vks(t, min(1, len(test.want)-len("Synced")), "drift app.yaml --snapshot s.snapshot").stdout, test.text)
		})
	}
}

func TestDriftWritesAProvenRule(t *testing.T) {
	const name = `odd" name) | .`
	fleet(t, Cluster, Application+jqRule(`.spec.topology.variables[] | select(.name | test("ntp|TKR_DATA|user|Yaml"))`), func(s *Supervisor) {
		s.Synced(false).Get("Cluster", "payments").Set(Path("spec topology variables").Named(name).Field("value"), "injected")
	})
	Contains(t, vks(t, 1, "drift app.yaml --snapshot s.snapshot").stdout, `.spec.topology.variables[]? | select(.name == "odd\" name) | .")`)
	vks(t, 0, "drift app.yaml --snapshot s.snapshot --write")
	Equal(t, drifts(t), "Synced")
	patched(t, "")
	Contains(t, Read(t, "app.yaml"), "odd")
}

func TestDriftDerivesNoRuleThatHidesADeclaredField(t *testing.T) {
	fleet(t, Cluster+Variable("fqdns", "[mine]"), Application+safeOptions, func(s *Supervisor) {
		s.Synced(false).Live("spec topology variables [fqdns] value", "[mine, injected]")
	})
	before := Tree(t)
	Lacks(t, vks(t, 1, "drift app.yaml --snapshot s.snapshot --write").stdout, "ignore rule")
	Equal(t, Tree(t), before)
}

func TestDriftOnAnotherClusterAPIKind(t *testing.T) {
	deployment := "apiVersion: cluster.x-k8s.io/v1beta1\nkind: MachineDeployment\nmetadata: {name: payments-batch}\nspec: {taints: [{key: mine}]}\n"
	fleet(t, deployment, Application, func(s *Supervisor) {
		s.Set("MachineDeployment", "payments-batch", "spec taints", "[{key: mine}, {key: injected}]")
	})
	Contains(t, vks(t, 0, "drift app.yaml --snapshot s.snapshot --write").stdout, `.spec.taints[]? | select(.key == "injected")`)
	Equal(t, drifts(t), "Synced")
}
