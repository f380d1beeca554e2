package e2e

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/argoproj/gitops-engine/pkg/health"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/vks-cmp/vks-cmp/e2e/rig"
	"github.com/vks-cmp/vks-cmp/e2e/standin"
)

// repair retries, since its guard refuses when a controller has written the status meanwhile.
func (s *scenario) repair(flags ...string) (result outcome, backups string) {
	s.Helper()
	backups = s.TempDir()
	s.until(func() error {
		result = s.try(append([]string{"repair", "payments", "-n", s.name, "--live", "--apply", "--backup-dir", backups}, flags...)...)
		return result.err()
	})
	return result, backups
}

func TestRepairingAStalledUpgrade(t *testing.T) {
	s, d := newScenario(t), newCluster(v1beta1)
	s.commit(d)
	s.application(defaults, app{})
	s.mustSync()
	before := s.nodes(d)

	// Deferred pools keep their old machines, so that a wrong image in the repair would show as a new MachineSet.
	d.version = kubernetes131
	for i := range d.pools {
		d.pools[i].annotations = fields{"topology.cluster.x-k8s.io/defer-upgrade": ""}
	}
	s.commit(d)
	s.contains(s.vks(1, "check", appFile, "--live").stdout, "this sync drops the TKR_DATA entry for "+kubernetes130)
	s.mustSync()
	s.until(func() error {
		if reason, _, current := s.topologyCondition(d); !current || reason != "ReconcileFailed" {
			return errors.New("the upgrade has not stalled: " + reason)
		}
		if a := s.refresh(); a.Status.Health.Status != health.HealthStatusDegraded {
			return fmt.Errorf("the health check says %s", a.Status.Health.Status)
		}
		return nil
	})
	s.contains(
		s.vks(1, "check", "clusters", "--live", "-n", s.name).stdout,
		`the live TKR_DATA of pool "b" has no entry for `+kubernetes130,
		"[tkr-data-missing]",
	)

	result, backups := s.repair()
	s.contains(result.stderr, "repaired Cluster")
	saved, _ := filepath.Glob(filepath.Join(backups, "*"))
	info, err := os.Stat(saved[0])
	s.must(err)
	s.equal("the backup's mode", info.Mode().Perm(), os.FileMode(0o600))
	s.assertBothEntries(d)
	s.assertReplaced(d, before, "control-plane")

	result, _ = s.repair()
	s.contains(result.stderr, "nothing to do")
}

func TestRemovingAPoolThatAnOldManagerOwns(t *testing.T) {
	t.Parallel()
	start := func(s *scenario, api string) (*declaration, nodes) {
		d := newCluster(api)
		before := s.retired(d)
		s.application(withPlugin, autoSync)
		s.awaitSynced()
		return d, before
	}
	for _, api := range []string{v1beta1, v1beta2} {
		t.Run("after --release-ownership "+api, func(t *testing.T) {
			s := newScenario(t)
			d, before := start(s, api)
			spec := s.live(d).Object["spec"]
			s.repair("--release-ownership")
			s.equal("the spec", s.live(d).Object["spec"], spec)
			result, _ := s.repair("--release-ownership")
			s.contains(result.stderr, "nothing to do")

			d.pools = d.pools[:1]
			s.arrives("the removed pool", d, func(live *unstructured.Unstructured) any { return pool(live, "b") }, nil)
			s.equal("ntp", variable(s.live(d), "ntp"), timeHost)
			s.assertReplaced(d, before)
		})
	}
	t.Run("control: without it the pool stays", func(t *testing.T) {
		s := newScenario(t)
		d, _ := start(s, v1beta1)
		d.pools = d.pools[:1]
		s.declare(d)
		s.contains(s.vks(1, "check", appFile, "--live").stdout, "[removal-blocked]", `"manager"`)
		s.arrives("the removed pool", d, func(live *unstructured.Unstructured) any { return pool(live, "b", "name") }, "b")
		s.contains(s.vks(1, "drift", appFile, "--live").stdout, "hidden by an old owner")
	})
}

func TestTakingTKRDataOutOfGit(t *testing.T) {
	s, d := newScenario(t), newCluster(v1beta1)
	s.createAsOldManager(d)
	s.commit(d.with("TKR_DATA", variable(s.live(d), "TKR_DATA")))
	s.application(withPlugin, app{})
	s.mustSync()

	d.version = kubernetes131
	s.commit(d)
	s.contains(s.vks(1, "check", appFile, "--live").stdout, "[sync-deletes-entry]", "--release-ownership")
	s.repair("--release-ownership")
	s.mustSync()
	s.assertBothEntries(d)
}

func TestASnapshotByANamespaceScopedUser(t *testing.T) {
	s, d := newScenario(t), newCluster(v1beta1)
	s.commit(d)
	s.application(defaults, app{})
	s.mustSync()
	s.nodes(d)
	kubeconfig, err := stack.AddUser(s.name)
	s.must(err)
	snapshot := []string{"snapshot", "--kubeconfig", kubeconfig, "-n", s.name}
	denied := s.vks(2, snapshot...)
	s.equal("the lines of a forbidden Supervisor", []any{strings.Count(denied.stderr, "\n"), denied.stdout}, []any{1, ""})

	s.must(stack.Create(s.Context(), rig.Parse(fmt.Sprintf(`
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: %[1]s-catalog}
rules:
- {apiGroups: [run.tanzu.vmware.com], resources: [tanzukubernetesreleases, osimages], verbs: [list]}
- {apiGroups: [cluster.x-k8s.io], resources: [clusterclasses], verbs: [list]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: %[1]s}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: %[1]s-catalog}
subjects: [{kind: User, name: %[1]s}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: reader, namespace: %[1]s}
rules: [{apiGroups: [cluster.x-k8s.io, controlplane.cluster.x-k8s.io], resources: ["*"], verbs: [get, list]}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: reader, namespace: %[1]s}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: reader}
subjects: [{kind: User, name: %[1]s}]
`, s.name))...))
	var taken outcome
	s.until(func() error {
		previous := taken
		if taken = s.try(snapshot...); taken.stdout != previous.stdout || !strings.Contains(taken.stdout, "kind: MachineDeployment") {
			return errors.New("two snapshots in a row differ: " + taken.stderr)
		}
		return nil
	})
	s.contains(taken.stderr, "KubernetesRelease (absent)", "TanzuKubernetesCluster (forbidden)", "RigMachineTemplate (forbidden)")
	s.contains(
		taken.stdout,
		"lists: keyed",
		"managedFields:",
		"kind: RigControlPlane\n",
		"namespace: "+standin.PublicNamespace,
		"<redacted by vks-cmp>",
	)
	s.equal("the snapshot holds the encryption key", strings.Contains(taken.stdout, standin.EncryptionKey), false)

	s.write("supervisor.snapshot", taken.stdout)
	s.contains(
		s.vks(0, "check", "clusters", "--snapshot", "supervisor.snapshot", "--fail-on=warning,unknown", "--verbose").stdout,
		"b "+rig.Image(rig.Release130, "ubuntu"),
	)
	s.contains(s.vks(0, "check", "clusters", "--live", "--kubeconfig", kubeconfig, "-n", s.name).stdout, "the dry run got no verdict")
}
