package e2e

import (
	"strings"
	"testing"

	"github.com/vks-cmp/vks-cmp/e2e/rig"
)

func TestAKustomizeSourceThroughThePlugin(t *testing.T) {
	s, d := newScenario(t), newCluster(v1beta1)
	s.write("base/cluster.yaml", d.yaml())
	s.write("base/kustomization.yaml", "resources: [cluster.yaml]\n")
	s.write("clusters/kustomization.yaml", "resources: [../base]\n")
	s.commit()
	s.application(withPlugin, app{
		automated: fields{},
		source:    fields{"kustomize": fields{"namePrefix": "prod-", "commonAnnotations": fields{"team": "payments"}}},
	})
	s.assertStays(synced)
	annotations := s.live(&declaration{name: "prod-payments"}).GetAnnotations()
	s.equal("the source's annotation", annotations["team"], "payments")
	s.contains(annotations["vks-cmp/declared-digest"], "sha256:")
}

func TestAHelmSourceThroughThePlugin(t *testing.T) {
	s, d := newScenario(t), newCluster(v1beta2)
	s.write("clusters/Chart.yaml", "apiVersion: v2\nname: vks\nversion: 1.0.0\n")
	s.write("clusters/values.yaml", "size: small\nstorage: gold\n")
	s.write("values/prod.yaml", "storage: platinum\n")
	s.write(
		"clusters/templates/cluster.yaml",
		strings.NewReplacer("payments", "{{ .Release.Name }}", "small", "{{ .Values.size }}", "gold", "{{ .Values.storage }}").Replace(d.yaml()),
	)
	s.commit()
	helm := fields{"valueFiles": []string{"../values/prod.yaml"}, "parameters": []any{fields{"name": "size", "value": "large"}}}
	s.application(withPlugin, app{automated: fields{}, source: fields{"helm": helm}})
	s.assertStays(synced)
	live := s.live(&declaration{name: s.name})
	s.equal("the values", []any{variable(live, "vmClass"), variable(live, "storageClass")}, []any{"large", "platinum"})
	s.contains(live.GetAnnotations()["vks-cmp/declared-digest"], "sha256:")
}

func TestPatchingAnApplicationThatHasNoFile(t *testing.T) {
	s, d := newScenario(t), newCluster(v1beta1)
	before := s.retired(d)
	s.application(defaults, app{})
	s.await(outOfSync)
	patch := []string{"patch", "--live", s.name, "-n", rig.ArgoNamespace}

	s.contains(s.vks(0, patch...).stdout, "+", "ServerSideApply=true")
	s.equal("the rules before --apply", len(s.get().Spec.IgnoreDifferences), 0)

	s.mergePatch(
		s.reference(),
		`{"metadata": {"ownerReferences": [{"apiVersion": "argoproj.io/v1alpha1", "kind": "ApplicationSet", "name": "fleet", "uid": "1"}]}}`,
	)
	s.contains(s.vks(2, append(patch, "--apply")...).stderr, "ApplicationSet fleet would revert it")
	s.mergePatch(
		s.reference(),
		`{"metadata": {"ownerReferences": null, "annotations": {"argocd.argoproj.io/tracking-id": "root:argoproj.io/Application:argocd/x"}}}`,
	)
	s.contains(s.vks(2, append(patch, "--apply")...).stderr, "parent Application root would revert it")
	s.mergePatch(s.reference(), `{"metadata": {"annotations": {"argocd.argoproj.io/tracking-id": null}}}`)

	// The controller writes the status at any time, and the guard then refuses.
	s.until(func() error { return s.try(append(patch, "--apply")...).err() })
	s.mustSync()
	s.assertStays(synced)
	s.assertReplaced(d, before)
	s.equal("a second run", s.vks(0, append(patch, "--check")...).stdout, "")
}
