package e2e

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/vks-cmp/vks-cmp/e2e/rig"
)

// guard is one way in which vks-cmp protects the Clusters of an Application, by default.
type guard struct {
	name, option string
	how          settings
	// fixes is set where `fix` writes the protection into the files.
	fixes bool
}

var guards = []guard{{"the plugin", "false", withPlugin, false}, {"fix", "confirm", patchAlone, true}}

var autoPrune = app{automated: fields{"prune": true}}

// protected syncs three Clusters under auto-prune.
func (s *scenario) protected(g guard) (first, second *declaration) {
	first, second = newCluster(v1beta1), newCluster(v1beta1)
	first.name, second.name = "first", "second"
	s.declare(newCluster(v1beta1), first, second)
	s.writeApplication(g.how, autoPrune)
	if g.fixes {
		s.vks(0, "fix", ".", "--write")
	}
	s.commit()
	s.applyApplication(appFile)
	s.awaitSynced()
	s.endsUnsettled = true
	if g.option != "" {
		s.contains(s.live(first).GetAnnotations()["argocd.argoproj.io/sync-options"], "Prune="+g.option, "Delete="+g.option)
	}
	return first, second
}

func (s *scenario) isDeleted(d *declaration) bool {
	o := s.object(d.yaml())
	return stack.Client.Get(s.Context(), client.ObjectKeyFromObject(o), o) != nil || o.GetDeletionTimestamp() != nil
}

// lose takes a Cluster's file out of Git, and reports whether Argo CD's sync of that commit deletes the Cluster.
func (s *scenario) lose(d *declaration) (isDeleted bool) {
	s.git("rm", "--quiet", "clusters/"+d.name+".yaml")
	s.commit()
	s.untilController(func() error {
		operation := s.refresh().Status.OperationState
		if operation == nil || operation.SyncResult == nil || operation.SyncResult.Revision != s.revision {
			return errors.New("no sync of the commit has started")
		}
		if !operation.Phase.Completed() && !strings.Contains(operation.Message, "confirmation") {
			return fmt.Errorf("the sync is %s: %s", operation.Phase, operation.Message)
		}
		return nil
	})
	for range 3 {
		s.refresh()
	}
	return s.isDeleted(d)
}

func (s *scenario) approveDeletions(until time.Time) {
	const patch = `{"metadata": {"annotations": {"argocd.argoproj.io/deletion-approved": %q}}}`
	s.mergePatch(s.reference(), fmt.Sprintf(patch, until.UTC().Format(time.RFC3339)))
}

func (s *scenario) awaitDeleted(d *declaration) {
	s.untilController(func() error {
		if !s.isDeleted(d) {
			return fmt.Errorf("%s still exists", d.name)
		}
		return nil
	})
}

func TestWholeAfterALostFile(t *testing.T) {
	t.Parallel()
	for _, g := range guards {
		t.Run(g.name, func(t *testing.T) {
			s := newScenario(t)
			first, _ := s.protected(g)
			s.equal("the Cluster is deleted", s.lose(first), false)
		})
	}
	t.Run("control: no protection", func(t *testing.T) {
		s := newScenario(t)
		first, _ := s.protected(guard{how: patchAlone})
		s.equal("the Cluster is deleted", s.lose(first), true)
	})
}

func TestWholeAfterALostApplication(t *testing.T) {
	t.Parallel()
	for _, g := range append(guards, guard{name: "control: no protection", how: patchAlone}) {
		t.Run(g.name, func(t *testing.T) {
			s := newScenario(t)
			first, _ := s.protected(g)

			s.mergePatch(s.reference(), `{"metadata": {"finalizers": ["resources-finalizer.argocd.argoproj.io/background"]}}`)
			s.must(stack.Client.Delete(s.Context(), s.reference()))
			switch g.option {
			case "":
				s.awaitDeleted(first)
				return
			case "false":
				s.until(func() error {
					if s.get().Name != "" {
						return errors.New("the Application still exists")
					}
					return nil
				})
			default:
				// The Application waits for a confirmation, and shows no sign that it has looked.
				for range 10 {
					s.mergePatch(s.reference(), fmt.Sprintf(`{"metadata": {"annotations": {"e2e.test/touched": "%d"}}}`, time.Now().UnixNano()))
					time.Sleep(time.Second)
				}
			}
			s.equal("the Cluster is deleted", s.isDeleted(first), false)
			if g.option == "confirm" {
				s.approveDeletions(time.Now().Add(time.Second))
				s.awaitDeleted(first)
			}
		})
	}
}

// The manual's way to delete a cluster on purpose, and what the confirmation that it leaves behind does to the next loss.
func TestWholeAfterAnEarlierConfirmation(t *testing.T) {
	s := newScenario(t)
	first, second := s.protected(guards[1])

	s.equal("the first Cluster is deleted unconfirmed", s.lose(first), false)
	confirmed := time.Now().Add(time.Second)
	s.approveDeletions(confirmed)
	s.awaitDeleted(first)
	s.untilController(func() error {
		// Without kube-controller-manager nothing ends a foreground deletion, for which the sync waits.
		_ = stack.Client.Patch(
			s.Context(),
			s.object(first.yaml()),
			client.RawPatch("application/merge-patch+json", []byte(`{"metadata": {"finalizers": null}}`)),
		)
		if syncing(s.get()) || time.Since(confirmed) < 2*time.Second {
			return errors.New("the confirmed sync has not ended")
		}
		return nil
	})
	s.equal("the second Cluster is deleted unconfirmed", s.lose(second), false)
}

func TestWholeUnderRollingSync(t *testing.T) {
	if !rig.IsArgo3() {
		return
	}
	t.Parallel()
	for _, option := range []string{"confirm", "false"} {
		t.Run("Prune="+option, func(t *testing.T) {
			s, lost := newScenario(t), newCluster(v1beta1)
			lost.name = "lost"
			s.declare(newCluster(v1beta1), lost)
			s.writeApplication(patchAlone, autoPrune)
			if option == "confirm" {
				s.vks(0, "fix", ".", "--write")
			}
			template := rig.Parse(s.read(appFile))[0].Object
			metadata := fields{"name": s.name, "labels": fields{"step": "one"}, "annotations": dig(template, "metadata", "annotations")}
			step := fields{"matchExpressions": []any{fields{"key": "step", "operator": "In", "values": []any{"one"}}}}
			set, err := yaml.Marshal(fields{
				"apiVersion": "argoproj.io/v1alpha1", "kind": "ApplicationSet", "metadata": fields{"name": s.name, "namespace": rig.ArgoNamespace},
				"spec": fields{
					"generators": []any{fields{"list": fields{"elements": []any{fields{"unused": "x"}}}}},
					"strategy":   fields{"type": "RollingSync", "rollingSync": fields{"steps": []any{step}}},
					"syncPolicy": fields{"preserveResourcesOnDeletion": true},
					"template":   fields{"metadata": metadata, "spec": template["spec"]},
				},
			})
			s.must(err)
			s.write(appFile, string(set))
			if option == "false" {
				s.vks(0, "fix", ".", "--write")
			}
			s.contains(s.read("clusters/lost.yaml"), "Prune="+option)
			s.commit()
			s.must(stack.Create(s.Context(), rig.Parse(string(set))...))
			s.Cleanup(func() { _ = stack.Client.Delete(context.Background(), rig.Parse(string(set))[0]) })
			s.until(func() error {
				if a := s.get(); a.Status.OperationState == nil || !a.Status.OperationState.Phase.Successful() {
					return errors.New("the first sync has not ended")
				}
				return nil
			})
			s.equal("the Cluster is deleted", s.lose(lost), false)
		})
	}
}

func TestStillWhenProtectionIsAdded(t *testing.T) {
	s, d := newScenario(t), newCluster(v1beta1)
	s.commit(d)
	unprotected := fields{"plugin": fields{"name": "vks-cmp", "parameters": []any{fields{"name": "protect", "string": "false"}}}}
	s.application(withPlugin, app{automated: fields{}, source: unprotected})
	s.awaitSynced()
	before := s.nodes(d)
	options := func() string { return s.live(d).GetAnnotations()["argocd.argoproj.io/sync-options"] }
	s.equal("the options without protection", options(), "ServerSideApply=true")
	s.application(withPlugin, autoSync)
	s.untilController(func() error {
		if s.refresh(); !strings.Contains(options(), "Prune=false") {
			return errors.New("the protection has not arrived")
		}
		return nil
	})
	s.assertReplaced(d, before)
}
