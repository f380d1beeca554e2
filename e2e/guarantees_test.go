package e2e

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/argoproj/argo-cd/v2/pkg/apis/application/v1alpha1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/vks-cmp/vks-cmp/e2e/rig"
	"github.com/vks-cmp/vks-cmp/e2e/standin"
)

const (
	synced    = v1alpha1.SyncStatusCodeSynced
	outOfSync = v1alpha1.SyncStatusCodeOutOfSync
	timeHost  = "time.example.com"
)

var everyGroup = []string{"a", "b", "control-plane"}

// retired is a Cluster that another manager created with ntp, and Git declaring it without.
func (s *scenario) retired(d *declaration) nodes {
	s.Helper()
	s.commit(d)
	return s.createAsOldManager(d.with(d.time()))
}

func TestStillOnTakeOver(t *testing.T) {
	t.Parallel()
	forOurs(t, func(s *scenario, d *declaration, how settings) {
		before := s.retired(d)
		s.application(how, autoSync)
		s.assertStays(synced)
		name, value := d.time()
		s.equal(name, variable(s.live(d), name), value)
		s.assertReplaced(d, before)
		if d.class == standin.CurrentClass {
			// There the time server is the user's to declare, so drift tells that Git lacks it.
			s.contains(s.vks(1, "drift", appFile, "--live").stdout, "payments: Synced", "Git lacks spec.topology.variables["+name+"]")
			return
		}
		s.contains(s.vks(0, "drift", appFile, "--live").stdout, "payments: Synced")
	})
	for _, how := range []settings{defaults, rulesAlone} {
		t.Run("control: "+how.name+" drop a variable and replace nodes", func(t *testing.T) {
			s, d := newScenario(t), newCluster(v1beta1)
			before := s.retired(d)
			s.application(how, app{})
			s.contains(s.vks(1, "check", appFile, "--live").stdout, "[client-side-apply]", "deletes spec.topology.variables[ntp]")
			s.mustSync()
			s.assertStays(outOfSync)
			s.equal("ntp", variable(s.live(d), "ntp"), nil)
			s.assertReplaced(d, before, everyGroup...)
		})
	}
}

func TestStillOnTakeOverFromClientSideApply(t *testing.T) {
	t.Parallel()
	start := func(s *scenario) (*declaration, nodes) {
		d := newCluster(v1beta1)
		s.commit(d)
		s.application(defaults, app{})
		s.mustSync()
		s.editLive(d, func(live *unstructured.Unstructured) {
			list, _ := dig(live, "spec", "topology", "variables").([]any)
			s.must(unstructured.SetNestedSlice(live.Object, append(list, fields{"name": "ntp", "value": timeHost}), "spec", "topology", "variables"))
		})
		return d, s.nodes(d)
	}
	for _, how := range ours {
		t.Run(how.name, func(t *testing.T) {
			s := newScenario(t)
			d, before := start(s)
			s.application(how, app{})
			s.mustSync()
			s.assertStays(synced)
			s.equal("ntp", variable(s.live(d), "ntp"), timeHost)
			s.assertReplaced(d, before)
		})
	}
	t.Run("control: another client-side sync replaces nodes", func(t *testing.T) {
		s := newScenario(t)
		d, before := start(s)
		s.mustSync()
		s.assertStays(outOfSync)
		s.assertReplaced(d, before, everyGroup...)
	})
}

// spellings are Clusters that the Supervisor stores otherwise than Git spells them. Each has a pool on another OS.
func spellings(like *declaration) (clusters []*declaration) {
	for name, version := range map[string]string{
		"by-name":    "v1.30.8---vmware.1-fips-vkr.1",
		"by-release": rig.Release130,
		"as-stored":  kubernetes130,
		"by-prefix":  "v1.30",
		"rebased":    kubernetes130,
	} {
		d := newCluster(like.api)
		d.class = like.class
		if d.name, d.version = name, version; name == "rebased" {
			d.class = standin.RebasedFrom
		}
		clusters = append(clusters, d)
	}
	return clusters
}

func TestQuietUnderSelfHeal(t *testing.T) {
	t.Parallel()
	forOurs(t, func(s *scenario, d *declaration, how settings) {
		clusters := spellings(d)
		s.commit(clusters...)
		s.application(how, app{automated: fields{"selfHeal": true}})
		s.awaitSynced()
		for _, d := range clusters {
			s.nodes(d)
		}
		s.assertStays(synced)
		s.contains(fmt.Sprint(dig(s.live(&declaration{api: d.api, name: "rebased"}), "spec", "topology")), standin.RebasedTo)
	})
	t.Run("control: server-side apply alone stays OutOfSync", func(t *testing.T) {
		s := newScenario(t)
		s.commit(spellings(newCluster(v1beta1))...)
		s.application(serverSideApply, app{})
		s.mustSync()
		statuses := map[string]v1alpha1.SyncStatusCode{}
		s.until(func() error {
			for _, resource := range s.assertStays(outOfSync).Status.Resources {
				statuses[resource.Name] = resource.Status
			}
			if statuses["as-stored"] != synced {
				return errors.New("Argo CD has not seen the new Clusters")
			}
			return nil
		})
		s.equal("the statuses", statuses, map[string]v1alpha1.SyncStatusCode{
			"as-stored":  synced,
			"by-name":    outOfSync,
			"by-release": outOfSync,
			"by-prefix":  outOfSync,
			"rebased":    outOfSync,
		})
		s.contains(
			s.vks(1, "drift", appFile, "--live").stdout,
			"spec.topology.version: the Supervisor rewrites what Git declares",
			"class: "+standin.RebasedTo,
		)
	})
}

func (s *scenario) arrives(what string, d *declaration, got func(live *unstructured.Unstructured) any, want any) {
	s.Helper()
	s.commit(d)
	s.awaitSynced()
	s.equal(what, got(s.live(d)), want)
}

func ofVariable(name string, inner ...string) func(*unstructured.Unstructured) any {
	return func(live *unstructured.Unstructured) any { return variable(live, name, inner...) }
}

func releaseOf(live *unstructured.Unstructured) any {
	return strings.ReplaceAll(live.GetLabels()["run.tanzu.vmware.com/tkr"], "---", "+")
}

func (s *scenario) startsToDeclareUser(d *declaration, how settings) {
	d = d.with("user", fields{"sshAuthorizedKey": "ssh-ed25519 mine"})
	if s.declare(d); how.name == patchAlone.name {
		// Without the digest, the rule for user hides this edit until patch removes it.
		s.contains(s.vks(1, "patch", appFile, "--check", "--unmask").stdout, `select(.name == "user")`)
		s.vks(0, "patch", appFile, "--write", "--unmask")
		s.applyApplication(appFile)
	}
	s.arrives("user, which Git starts to declare", d, ofVariable("user", "sshAuthorizedKey"), "ssh-ed25519 mine")
}

func TestHonestAboutEdits(t *testing.T) {
	t.Parallel()
	kubelet := func(settings fields) fields { return fields{"kubeletConfiguration": settings} }
	forOurs(t, func(s *scenario, d *declaration, how settings) {
		time, _ := d.time()
		d = d.with(d.time()).with("kubernetes", kubelet(fields{"maxPods": 100, "podPidsLimit": 2000}))
		d.version = rig.Release131
		s.commit(d)
		s.application(how, autoSync)
		s.awaitSynced()

		d = d.with("vmClass", "large")
		s.arrives("vmClass", d, ofVariable("vmClass"), "large")
		d = d.with("kubernetes", kubelet(fields{"maxPods": 200, "podPidsLimit": 2000}))
		s.arrives("a changed nested key", d, ofVariable("kubernetes", "kubeletConfiguration", "maxPods"), int64(200))
		d = d.with("kubernetes", kubelet(fields{"maxPods": 200}))
		s.arrives("a removed nested key", d, ofVariable("kubernetes", "kubeletConfiguration"), fields{"maxPods": int64(200)})
		delete(d.variables, time)
		s.arrives("a removed variable", d, ofVariable(time), nil)
		d.pools[0].replicas = 3
		s.arrives("replicas", d, func(live *unstructured.Unstructured) any { return pool(live, "a", "replicas") }, int64(3))
		d.version = rig.Release131Newer
		s.arrives("a newer release of the same Kubernetes version", d, releaseOf, rig.Release131Newer)

		if d.class == standin.LegacyClass {
			s.startsToDeclareUser(d, how)
		}

		s.mergePatch(s.reference(), `{"spec": {"syncPolicy": {"automated": null}}}`)
		s.editLive(d, func(live *unstructured.Unstructured) {
			item, _ := dig(live, "spec", "topology", "variables", "vmClass").(fields)
			item["value"] = "huge"
		})
		s.await(outOfSync)
		s.contains(s.vks(1, "drift", appFile, "--live").stdout, "variables[vmClass].value: edited live by kubectl-edit")
	})

	hides := func(how settings, edit func(*declaration), got func(*unstructured.Unstructured) any, stale any) func(*testing.T) {
		return func(t *testing.T) {
			s, d := newScenario(t), newCluster(v1beta1)
			d.version, d.pools = rig.Release131, d.pools[:1]
			if how.name == article.name {
				d.version = kubernetes131
			}
			s.commit(d)
			s.application(how, autoSync)
			s.awaitSynced()
			// A moment of OutOfSync, from a controller's write, would start a sync and carry the edit.
			s.nodes(d)
			edit(d)
			s.commit(d)
			s.assertStays(synced)
			s.equal("the live value", got(s.live(d)), stale)
			s.contains(s.vks(1, "drift", appFile, "--live").stdout, "hidden by")
		}
	}
	t.Run(
		"control: the article's settings hide a vmClass edit",
		hides(article, func(d *declaration) { d.variables["vmClass"] = "large" }, ofVariable("vmClass"), "small"),
	)
	t.Run(
		"control: server-side diff alone hides a newer release",
		hides(serverSideDiff, func(d *declaration) { d.version = rig.Release131Newer }, releaseOf, rig.Release131),
	)
	t.Run("control: RespectIgnoreDifferences never applies a vmClass edit", func(t *testing.T) {
		s, d := newScenario(t), newCluster(v1beta1)
		s.commit(d)
		s.application(respect, app{})
		s.mustSync()
		s.nodes(d)
		s.commit(d.with("vmClass", "large"))
		s.mustSync()
		s.assertStays(outOfSync)
		s.equal("vmClass", variable(s.live(d), "vmClass"), "small")
	})
}

func pinned() *declaration {
	d := newCluster(v1beta1)
	d.controlPlane.selector, d.pools[1].selector = "name="+rig.Image(rig.Release130, "photon"), "name="+rig.Image(rig.Release130, "ubuntu")
	return d
}

func entries(data any) []string {
	mapping, _ := data.(fields)
	return slices.Sorted(maps.Keys(mapping))
}

func (s *scenario) assertBothEntries(d *declaration) {
	s.Helper()
	live := s.live(d)
	s.equal("the Cluster's entries", entries(variable(live, "TKR_DATA")), []string{kubernetes130, kubernetes131})
	override := pool(live, "b", "variables", "overrides", "TKR_DATA", "value")
	s.equal("the pool's entries", entries(override), []string{kubernetes130, kubernetes131})
	s.equal("the pool's old image", dig(override, kubernetes130, "osImageRef", "name"), rig.Image(rig.Release130, "ubuntu"))
	s.equal("the pool's new image", dig(override, kubernetes131, "osImageRef", "name"), rig.Image(rig.Release131Newer, "ubuntu"))
}

func TestStillWhenAPinIsWidened(t *testing.T) {
	t.Parallel()
	for _, how := range ours {
		t.Run(how.name, func(t *testing.T) {
			s, d := newScenario(t), pinned()
			before := s.retired(d)
			s.vks(0, "snapshot", "--catalog", "-n", s.name, "--out", "catalog.snapshot")
			a := autoSync
			if how.name == withPlugin.name {
				a.source = fields{"plugin": fields{"name": "vks-cmp", "env": []any{fields{"name": "SNAPSHOT", "value": "../catalog.snapshot"}}}}
			} else {
				s.vks(0, "fix", "clusters", "--snapshot", "catalog.snapshot", "--write")
			}
			s.commit()
			s.application(how, a)
			s.awaitSynced()
			s.equal("the selector", pool(s.live(d), "b", "metadata", "annotations", selectorKey), "os-name=ubuntu,os-version=22.04")
			s.assertReplaced(d, before)

			s.write("clusters/payments.yaml", strings.Replace(s.read("clusters/payments.yaml"), kubernetes130, kubernetes131, 1))
			s.commit()
			s.vks(0, "check", appFile, "--live")
			s.awaitSynced()
			s.assertBothEntries(d)
			s.assertReplaced(d, before, everyGroup...)
		})
	}
	t.Run("control: the pin blocks the upgrade", func(t *testing.T) {
		s, d := newScenario(t), pinned()
		s.retired(d)
		d.version = kubernetes131
		s.commit(d)
		s.application(article, app{})
		s.contains(s.vks(1, "check", appFile, "--live").stdout, "[image-pinned]", "[supervisor-denied]")
		succeeded, message := s.sync()
		s.equal("the sync succeeded", succeeded, false)
		s.contains(message, "Could not resolve KR/OSImage")

		s.application(serverSideDiff, app{})
		s.await(v1alpha1.SyncStatusCodeUnknown)
		s.contains(s.vks(1, "drift", appFile, "--live").stdout, "payments: Unknown", "a sync would fail", "Could not resolve KR/OSImage")
	})
}

func TestWholeWithABrokenFileUnderAutoPrune(t *testing.T) {
	t.Parallel()
	breakOne := func(s *scenario, how settings) *declaration {
		kept, broken := newCluster(v1beta1), newCluster(v1beta1)
		broken.name = "orders"
		s.commit(kept, broken)
		s.application(how, app{automated: fields{"prune": true}})
		s.until(func() error {
			if a := s.refresh(); a.Status.OperationState == nil || !a.Status.OperationState.Phase.Successful() {
				return errors.New("the first sync has not ended")
			}
			return nil
		})
		s.write("clusters/orders.yaml", strings.Replace(broken.yaml(), "kind: Cluster", "kind Cluster", 1))
		s.commit()
		s.driftRefuses = true
		return broken
	}
	t.Run("plugin", func(t *testing.T) {
		s := newScenario(t)
		broken := breakOne(s, withPlugin)
		s.until(func() error {
			conditions := conditionsOf(s.refresh())
			if !strings.Contains(conditions, "ComparisonError") || !strings.Contains(conditions, "not valid YAML") {
				return fmt.Errorf("the conditions are: %s", conditions)
			}
			return nil
		})
		a := s.refresh()
		s.contains(conditionsOf(a), "orders.yaml:")
		s.equal("a sync is under way", syncing(a), false)
		s.equal("the Cluster is being deleted", s.live(broken).GetDeletionTimestamp() != nil, false)
	})
	t.Run("control: Argo CD skips the file and deletes its cluster", func(t *testing.T) {
		s := newScenario(t)
		breakOne(s, defaults)
		s.until(func() error {
			s.refresh()
			clusters, err := stack.List(s.Context(), "cluster.x-k8s.io/v1beta2", "Cluster", s.name)
			if slices.ContainsFunc(clusters, func(o unstructured.Unstructured) bool {
				return o.GetName() == "orders" && o.GetDeletionTimestamp() == nil
			}) {
				return errors.New("orders still exists")
			}
			return err
		})
	})
}

func TestStillWhenSwitchingToThePluginAndBack(t *testing.T) {
	t.Parallel()
	start := func(s *scenario) (*declaration, nodes) {
		d := pinned()
		before := s.retired(d)
		s.application(patchAlone, app{source: fields{"directory": fields{"recurse": true}}})
		s.mustSync()
		s.vks(0, "patch", appFile, "--write", "--plugin")
		s.applyApplication(appFile)
		s.mustSync()
		s.awaitSynced()
		s.contains(s.live(d).GetAnnotations()["vks-cmp/declared-digest"], "sha256:")
		s.assertReplaced(d, before)
		return d, before
	}
	t.Run("with --no-plugin", func(t *testing.T) {
		s := newScenario(t)
		d, before := start(s)
		s.vks(0, "patch", appFile, "--write", "--no-plugin")
		s.applyApplication(appFile)
		s.mustSync()
		s.assertStays(synced)
		s.equal("the digest", s.live(d).GetAnnotations()["vks-cmp/declared-digest"], "")
		s.assertReplaced(d, before)
	})
	t.Run("control: going back to default settings replaces nodes", func(t *testing.T) {
		s := newScenario(t)
		d, before := start(s)
		s.application(defaults, app{})
		s.mustSync()
		s.assertReplaced(d, before, everyGroup...)
	})
}

func TestHonestAboutAClusterThatLeftGit(t *testing.T) {
	s, kept, gone := newScenario(t), newCluster(v1beta1), newCluster(v1beta1)
	gone.name = "orders"
	s.commit(kept, gone)
	s.application(withPlugin, autoSync)
	s.awaitSynced()
	s.git("rm", "--quiet", "clusters/orders.yaml")
	s.commit()
	s.assertStays(outOfSync)
	s.contains(s.vks(1, "drift", appFile, "--live").stdout, "orders: OutOfSync", "a sync that prunes deletes it")
}
