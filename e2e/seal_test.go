package e2e

import (
	"fmt"
	"net/http/cgi"
	"net/http/httptest"
	"os/exec"
	"strings"
	"testing"

	"github.com/vks-cmp/vks-cmp/e2e/rig"
)

var (
	withSeal = settings{name: "sealed", patch: []string{"--plugin", "--seal"}}
	// relentless would carry out whatever the plugin gave it, also the lack of a Cluster.
	relentless = fields{"selfHeal": true, "prune": true, "allowEmpty": true}
)

// seal lets Argo CD sync a Cluster without the plugin, and then seals it in one merge. It returns the nodes.
func (s *scenario) seal(d *declaration) nodes {
	s.Helper()
	s.write(".vks-cmp.yaml", "supervisors: [{destination: '"+stack.Server()+"'}]\n")
	s.application(patchAlone, app{automated: relentless})
	s.commit()
	s.awaitSynced()
	before := s.nodes(d)
	s.vks(0, "snapshot")
	s.commit()

	s.writeApplication(withSeal, app{automated: relentless})
	s.contains(s.vks(1, "gate", "--base", "HEAD").stdout, "Blocked: 1 seal")
	s.vks(0, "approve", "--base", "HEAD", "--reason", "seal it")
	s.vks(0, "gate", "--base", "HEAD")
	s.commit()
	s.applyApplication(appFile)
	s.assertStays(synced)
	s.assertReplaced(d, before)
	return before
}

// assertHeld waits for Argo CD to show the refusal, and finds the Cluster as it was.
func (s *scenario) assertHeld(d *declaration, before nodes, causes ...string) {
	s.Helper()
	spec := dig(s.live(d), "spec")
	// Argo CD sees an edit outside its repository only once it renders anew.
	for range 3 {
		var conditions string
		s.until(func() error {
			if conditions = conditionsOf(s.refreshAs("hard")); !strings.Contains(conditions, "The seal holds back") {
				return fmt.Errorf("the conditions are: %s", conditions)
			}
			return nil
		})
		s.contains(conditions, append(causes, "ComparisonError", "Cluster "+s.name+"/payments", "vks-cmp approve")...)
	}
	s.equal("the Cluster's spec", dig(s.live(d), "spec"), spec)
	s.equal("the Cluster is being deleted", s.live(d).GetDeletionTimestamp() != nil, false)
	s.assertReplaced(d, before)
	s.endsUnsettled = true
}

func TestTheSealHoldsAPushPastTheGateUntilItIsApproved(t *testing.T) {
	s, d := newScenario(t), newCluster(v1beta1)
	s.declare(d)
	before := s.seal(d)

	grown := d.with("vmClass", "small")
	grown.pools[0].replicas, grown.pools[0].labels = 2, fields{"team": "a"}
	s.commit(grown)
	s.awaitSynced()

	larger := grown.with("vmClass", "large")
	s.commit(larger)
	s.assertHeld(d, before, "control-plane, a, b: the nodes would differ in variable vmClass")

	s.contains(s.vks(0, "approve", "--base", "HEAD", "--reason", "it was meant").stdout, "roll: Cluster", "seal: Cluster")
	s.commit()
	s.awaitSynced()
	s.assertReplaced(d, before, "a", "b", "control-plane")
}

func TestTheSealHoldsAMovedTag(t *testing.T) {
	s, d := newScenario(t), newCluster(v1beta1)
	s.declare(d)
	before := s.seal(d)
	s.git("tag", "release")
	s.mergePatch(s.reference(), `{"spec": {"source": {"targetRevision": "release"}}}`)

	smaller := d.with("vmClass", "small")
	smaller.pools = smaller.pools[:1]
	s.commit(smaller)
	s.git("tag", "--force", "release")
	s.assertHeld(d, before, "b: the pool would be removed")
}

func TestTheSealHoldsAnEditInARemoteBase(t *testing.T) {
	s, d := newScenario(t), newCluster(v1beta1)
	base := &scenario{T: t, repo: t.TempDir()}
	base.git("init", "--quiet", "--initial-branch=main")
	base.write("clusters/kustomization.yaml", "resources: [payments.yaml]\n")
	base.commit(d)
	git, err := exec.LookPath("git")
	s.must(err)
	server := httptest.NewServer(&cgi.Handler{
		Path: git, Args: []string{"http-backend"}, Env: []string{"GIT_PROJECT_ROOT=" + base.repo, "GIT_HTTP_EXPORT_ALL=1"},
	})
	t.Cleanup(server.Close)

	const label = "patches: [{target: {kind: Cluster}, patch: '{kind: Cluster, metadata: {name: any, labels: {team: a}}}'}]\n"
	s.write("clusters/kustomization.yaml", "resources: ['"+server.URL+"/.git//clusters?ref=main']\n"+label)
	before := s.seal(d)
	base.commit(d.with("vmClass", "large"))
	s.assertHeld(d, before, "variable vmClass")
}

func TestTheSealHoldsAParameterThatIsSetByHand(t *testing.T) {
	if !rig.IsArgo3() {
		return
	}
	s, d := newScenario(t), newCluster(v1beta1)
	d.pools[0].replicas = 2
	s.write("clusters/templates/cluster.yaml", strings.Replace(d.yaml(), "replicas: 2", "replicas: {{ .Values.size }}", 1))
	s.write("clusters/Chart.yaml", "apiVersion: v2\nname: cluster\nversion: 1.0.0\n")
	s.write("clusters/values.yaml", "size: 2\n")
	before := s.seal(d)
	s.argocd("app", "set", s.name, "--plugin-env", "HELM_PARAMETERS=size=1", "--validate=false")
	s.assertHeld(d, before, "a: the size would go from 2 to 1")
}
