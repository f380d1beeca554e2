package snapshot_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	. "github.com/vks-cmp/vks-cmp/internal/testkit"
	"github.com/vks-cmp/vks-cmp/internal/vks/redact"
	"github.com/vks-cmp/vks-cmp/internal/vks/snapshot"
)

func exported(t *testing.T, s *Supervisor) string {
	t.Helper()
	objects, _, err := snapshot.Export(
		snapshot.Record{Namespace: "prod", Lists: snapshot.ListsKeyed},
		s.Drop("ConfigMap").Objects,
		redact.Keep{},
	)
	Must(t, err)
	data, err := manifest.Encode(objects)
	Must(t, err)
	return string(data)
}

func TestExportIsSortedAndFreeOfChurn(t *testing.T) {
	_, want, _ := strings.Cut(Read(t, Project("examples/fleet/supervisor.snapshot")), "\n")
	s := NewSupervisor(t).Live("metadata uid", "abc").Live("metadata generation", "7").Live("status observedGeneration", "7")
	s.Set("OSImage", "vmi-30a0", "metadata resourceVersion", "'9'").Set("MachineDeployment", "orders-batch", "status observedGeneration", "1")
	live := s.Get("Cluster", "payments")
	manifest.New(live.List(Path("status conditions"))[0], "").Set(Path("lastTransitionTime"), "now")
	manifest.New(live.List(Path("metadata managedFields"))[0], "").Set(Path("time"), "now")
	slices.Reverse(s.Objects)
	Equal(t, exported(t, s), want)
}

func TestExportHoldsNoSecret(t *testing.T) {
	s := NewSupervisor(t)
	for name, value := range map[string]string{
		"clusterEncryptionConfigYaml": "SECRET",
		"proxy": "{httpProxy: 'http://bob:SECRET@proxy:3128', httpsProxy: 'bob:SECRET@proxy:3128', " +
			"noProxy: [kept.example.com]}",
		"user":                  "{password: SECRET, sshAuthorizedKey: kept-public-key, passwordSecret: {name: kept-name}}",
		"defaultRegistrySecret": "{data: SECRET}",
		"oidc":                  "{clientSecret: SECRET, files: ['-----BEGIN RSA PRIVATE KEY----- SECRET']}",
	} {
		s.Live("spec topology variables ["+name+"] value", "# flow\n"+value).
			Live("spec topology controlPlane variables overrides ["+name+"] value", "# flow\n"+value)
	}
	live := s.Get("Cluster", "payments")
	whole := manifest.Compact(live.Object)
	live.Set(Path("metadata annotations kubectl.kubernetes.io/last-applied-configuration"), whole)
	live.Set(Path("metadata annotations cluster.x-k8s.io/conversion-data"), whole)
	s.Set("KubeadmControlPlane", "payments", "spec kubeadmConfigSpec files", "[{content: SECRET}]")
	s.Set("ClusterClass", "builtin-generic-v3.1.0", "spec variables [adminPassword] schema openAPIV3Schema default", "SECRET")
	text := exported(t, s)
	Lacks(t, text, "SECRET")
	Contains(t, text, "kept.example.com", "kept-name", "kept-public-key", "proxy:3128", "last-applied-configuration")
}

func TestANewerFormatIsRefused(t *testing.T) {
	_, err := snapshot.Parse("s", []byte(NewSupervisor(t).Set("ConfigMap", "vks-cmp-snapshot", "data format", "'2'").String()))
	Fails(t, err, `snapshot format "2"`)
}

func TestKubectlsOutputTellsTheListsByTheirOwners(t *testing.T) {
	for owned, want := range map[string]snapshot.Lists{"{}": snapshot.ListsAtomic, `{'k:{"name":"a"}': {}}`: snapshot.ListsKeyed} {
		s := NewSupervisor(t).Drop("ConfigMap").
			Live("metadata managedFields", `[{fieldsV1: {"f:spec": {"f:topology": {"f:variables": `+owned+`}}}}]`)
		state, err := snapshot.New("s", s.Objects)
		Must(t, err)
		live, err := state.Cluster("prod", "payments")
		Must(t, err)
		Equal(t, state.Lists(live), want)
	}
}
