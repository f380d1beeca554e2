package e2e

import (
	"strings"
	"testing"

	"github.com/vks-cmp/vks-cmp/e2e/standin"
)

func TestAdoptingALiveCluster(t *testing.T) {
	s, d := newScenario(t), pinned().with("ntp", timeHost)
	d.annotations = fields{"kubernetes.vmware.com/skip-auto-cc-rebase": ""}
	before := s.createAsOldManager(d)
	adopt := []string{"adopt", "payments", "-n", s.name, "--live", "--repo-url", "file://" + s.repo, "--revision", "main", "--out", "."}

	tkc := s.object("apiVersion: run.tanzu.vmware.com/v1alpha3\nkind: TanzuKubernetesCluster\nmetadata: {name: payments}")
	s.must(stack.Create(s.Context(), tkc))
	s.contains(s.vks(1, adopt...).stderr, "kubectl label -n "+s.name+" tanzukubernetescluster/payments kubernetes.vmware.com/retire-tkc=")
	s.must(stack.Client.Delete(s.Context(), tkc))

	s.contains(s.vks(0, adopt...).stderr, "no node is replaced")
	written := s.read("clusters/" + s.name + "/payments/payments.yaml")
	s.contains(written, "skip-auto-cc-rebase", "os-name=ubuntu,os-version=22.04")
	for _, unwanted := range []string{standin.EncryptionKey, "TKR_DATA", "status:", "controlPlaneRef", "vmi-"} {
		s.equal("the manifest holds "+unwanted, strings.Contains(written, unwanted), false)
	}
	s.commit()
	s.applyApplication("apps/payments.yaml")
	s.mustSync()
	s.assertStays(synced)
	s.equal("ntp", variable(s.live(d), "ntp"), timeHost)
	s.assertReplaced(d, before)
}

func TestDriftCuresAFieldThatTheProductHasNeverSeen(t *testing.T) {
	t.Parallel()
	for surprise, test := range map[string]struct {
		how  settings
		rule string
	}{
		"list":  {localDiff, `.value.additionalTrustedCAs[]? | select(.name == "supervisor-ca")`},
		"stamp": {patchAlone, `.metadata.annotations["standin.test/admitted-at"]`},
	} {
		t.Run(surprise, func(t *testing.T) {
			trust := func(name string) fields { return fields{"additionalTrustedCAs": []any{fields{"name": name}}} }
			s, d := newScenario(t), newCluster(v1beta2).with("trust", trust("corporate-ca"))
			d.annotations = fields{standin.Surprise: surprise}
			s.commit(d)
			s.application(test.how, app{})
			s.mustSync()
			s.nodes(d)
			s.assertStays(outOfSync)

			s.contains(s.vks(0, "drift", appFile, "--live", "--write").stdout, "written by the Supervisor", test.rule)
			s.vks(0, append([]string{"patch", appFile, "--check"}, test.how.patch...)...)
			s.applyApplication(appFile)
			s.assertStays(synced)

			s.commit(d.with("trust", trust("another-ca")))
			s.await(outOfSync)
		})
	}
}
