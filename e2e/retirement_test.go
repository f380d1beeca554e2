package e2e

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/vks-cmp/vks-cmp/e2e/rig"
)

const tkcFile = "clusters/payments.yaml"

func tkcOf(d *declaration, labels string) string {
	const text = `apiVersion: run.tanzu.vmware.com/v1alpha3
kind: TanzuKubernetesCluster
metadata:
  name: %s
  labels: {team: shop, %s}
spec:
  topology:
    controlPlane: {replicas: 1, vmClass: small, storageClass: gold, tkr: {reference: {name: %s}}}
    nodePools: [{name: %s, replicas: %d, vmClass: small, storageClass: gold}]
`
	return fmt.Sprintf(text, d.name, labels, d.version, d.pools[0].name, d.pools[0].replicas)
}

// mergeThroughGate commits the work tree, if the gate lets it pass.
func (s *scenario) mergeThroughGate() {
	s.Helper()
	s.vks(0, "gate", "--base", "main")
	s.commit()
}

// The stand-in has no TKC controller. The test makes the TKC's Cluster, and removes the TKC when it is to be retired.
func TestTheRetirementGuideWithTheGateRequired(t *testing.T) {
	s, d := newScenario(t), newCluster(v1beta1)
	before := s.createAsOldManager(d)
	s.write(tkcFile, tkcOf(d, ""))
	s.write(".vks-cmp.yaml", fmt.Sprintf("supervisors: [{destination: '%s', context: envtest, snapshot: s.snapshot}]\n", stack.Server()))
	s.write("s.snapshot", "{apiVersion: v1, kind: ConfigMap, metadata: {name: none}}")
	s.writeApplication(serverSideApply, autoSync)
	s.commit()
	s.applyApplication(appFile)
	tkc := s.object(tkcOf(d, ""))
	s.until(func() error { return stack.Client.Get(s.Context(), client.ObjectKeyFromObject(tkc), tkc) })
	s.vks(0, "snapshot")
	s.commit()
	s.contains(s.vks(0, "status").stdout, "retired")

	s.write(tkcFile, tkcOf(d, "kubernetes.vmware.com/retire-tkc: ''"))
	s.contains(s.vks(1, "gate", "--base", "main").stdout, "tkc-retired-in-git")
	s.git("checkout", "--", ".")

	s.writeApplication(serverSideApply, app{})
	s.mergeThroughGate()
	s.applyApplication(appFile)
	s.refresh()
	s.must(stack.Client.Delete(s.Context(), tkc))
	s.vks(0, "snapshot")
	s.mergeThroughGate()

	s.must(os.Remove(filepath.Join(s.repo, tkcFile)))
	s.vks(0, "adopt", d.name, "-n", s.name, "--out", ".", "--path", "clusters")
	s.vks(0, "patch", "--write")
	s.mergeThroughGate()
	s.applyApplication(appFile)
	s.mustSync()
	// repair gives up if a controller writes to the Cluster meanwhile.
	s.until(func() error {
		result := s.try("repair", d.name, "-n", s.name, "--live", "--release-ownership", "--apply", "--backup-dir", t.TempDir())
		if result.exit != 0 {
			return errors.New(result.stderr)
		}
		return nil
	})
	s.vks(0, "snapshot")
	s.mergeThroughGate()

	application := s.object(s.read(appFile))
	s.must(unstructured.SetNestedMap(application.Object, fields{"selfHeal": true}, "spec", "syncPolicy", "automated"))
	application.SetNamespace(rig.ArgoNamespace)
	data, err := yaml.Marshal(application.Object)
	s.must(err)
	s.write(appFile, string(data))
	s.mergeThroughGate()
	s.applyApplication(appFile)
	s.assertStays(synced)
	s.assertReplaced(d, before)
}
