package plan

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/vks-cmp/vks-cmp/internal/argocd"
	"github.com/vks-cmp/vks-cmp/internal/argocd/delivery"
	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/base/report"
	"github.com/vks-cmp/vks-cmp/internal/commands/check"
	"github.com/vks-cmp/vks-cmp/internal/repo"
	"github.com/vks-cmp/vks-cmp/internal/vks/addon"
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
)

// harmlessGroups are the API groups whose objects no Cluster's machines are made from. A Secret has a model of its own.
var harmlessGroups = []string{
	"", "apps", "argoproj.io", "autoscaling", "batch", "cert-manager.io", "coordination.k8s.io", "gateway.networking.k8s.io",
	"monitoring.coreos.com", "networking.k8s.io", "policy", "rbac.authorization.k8s.io", "scheduling.k8s.io",
	"addons.cluster.x-k8s.io", "kappctrl.k14s.io", "packaging.carvel.dev",
}

// objectChange is an object other than a Cluster that comes, goes or changes. Either side's Object may be nil.
type objectChange struct{ old, current delivery.Declared }

// latest is the object as Git last has it.
func (o objectChange) latest() delivery.Declared {
	if o.current.Object != nil {
		return o.current
	}
	return o.old
}

func (o objectChange) verb() string {
	switch {
	case o.old.Object == nil:
		return "comes"
	case o.current.Object == nil:
		return "leaves Git"
	}
	return "changes"
}

// objectChanges leaves out a loose copy of what an Application delivers in either tree.
func (c *comparison) objectChanges() (changes []objectChange) {
	isDelivered := map[string]bool{}
	for _, one := range slices.Concat(c.before.objects, c.after.objects) {
		isDelivered[one.Title()] = isDelivered[one.Title()] || one.Delivery.App != nil
	}
	indexes := map[string]int{}
	for side, objects := range [][]delivery.Declared{c.before.objects, c.after.objects} {
		for _, one := range objects {
			if one.Delivery.App == nil && isDelivered[one.Title()] {
				continue
			}
			if _, isKnown := indexes[one.Key()]; !isKnown {
				indexes[one.Key()] = len(changes)
				changes = append(changes, objectChange{})
			}
			if side == 0 {
				changes[indexes[one.Key()]].old = one
			} else {
				changes[indexes[one.Key()]].current = one
			}
		}
	}
	return changes
}

// compareObjects enters what is no Cluster, and can replace or delete one.
func (c *comparison) compareObjects() {
	reached := map[delivery.ID]delivery.Delivery{}
	changedParts := map[string]bool{}
	for _, change := range c.objectChanges() {
		if addon.IsAddon(change.latest().Object) {
			c.addonChanges = append(c.addonChanges, change)
		}
		if change.old.Object != nil && isNamespace(change.old.Object) {
			c.planNamespace(change.old, change.current)
		}
		if change.old.Object != nil && change.current.Object != nil && manifest.Equal(change.old.Content(), change.current.Content()) {
			continue
		}
		if change.current.Object != nil {
			reached[change.current.Delivery.ID()] = change.current.Delivery
		}
		if isClassPart(change.latest().Object) && change.current.Object != nil {
			changedParts[change.current.Identity()] = c.changesClassPart(change)
		}
		c.claimObject(change)
	}
	c.noteClasses(
		delivery.Select(c.Head.Deliveries, isClassPart),
		func(o *manifest.Object) bool { return changedParts[o.Identity()] },
	)
	for _, d := range reached {
		c.Findings = append(c.Findings, check.ClassesAndMalformedClusters(c.states[d.Server()], []delivery.Delivery{d})...)
	}
}

// changesClassPart is false for a class or a template that is new to the Supervisor too.
func (c *comparison) changesClassPart(change objectChange) bool {
	if change.old.Object == nil {
		return differsFromLive(c.states[change.current.Delivery.Server()], change.current.Object)
	}
	return !manifest.Equal(change.old.Get(cluster.Spec), change.current.Get(cluster.Spec))
}

func (c *comparison) claimObject(change objectChange) {
	o := change.latest()
	what := o.Title() + " " + change.verb()
	comesOrGoes := change.old.Object == nil || change.current.Object == nil
	switch {
	case change.current.Object == nil && c.fateOfObject(change.old).outcome <= released:
		c.record(Cascade, cluster.None, o.Title(), "leaves Git, and is not deleted")
	case isClassPart(o.Object) && change.current.Object != nil:
		c.record(ClusterFields, cluster.None, o.Title(), change.verb()+"; the Clusters that use it have their own entries")
	case makesMachines(o.Object):
		c.unknown(o.Object, "it "+change.verb()+onlyTopologies)
		c.Findings.Last().Binding = fingerprint(change.old.Object, change.current.Object)
	case isSecret(o.Object):
		c.claimSecret(change, c.neighboursOf(o))
	case argocd.IsConfigMap(o.Object) && changesHowArgoCDSyncs(change):
		c.unknown(o.Object, "it "+change.verb()+", and decides how Argo CD renders, compares or tracks objects")
		c.Findings.Last().Binding = fingerprint(change.old.Object, change.current.Object)
	case isNamespace(o.Object) && o.GetKind() == "Namespace", isNamespace(o.Object) && comesOrGoes:
		c.record(Cascade, cluster.None, o.Title(), change.verb()+"; the Clusters in it have their own entries")
	case addon.IsAddon(o.Object) && o.GetKind() != "ClusterBootstrap":
		c.record(Addons, cluster.None, o.Title(), change.verb()+"; the Clusters that it concerns have their own entries")
		c.noteOn(c.after.clustersOf[c.holderOf(o)], what)
		if change.current.Object != nil {
			c.Findings.AddFault(
				report.Error,
				report.AddonInvalid,
				errors.Join(addon.NewSet([]*manifest.Object{o.Object}).Faults...),
				"correct it",
			)
		}
	case slices.Contains(harmlessGroups, o.Group()):
		c.record(HarmlessThings, cluster.None, o.Title(), change.verb())
		c.noteOn(c.after.clustersOf[c.holderOf(o)], what)
	case len(c.neighboursOf(o)) == 0:
		c.record(HarmlessThings, cluster.None, o.Title(), change.verb()+", and no Cluster stands beside it")
	default:
		neighbours := c.neighboursOf(o)
		c.bearOn(neighbours, reason{cluster.Unknown, what + ", and what that does to Clusters is not known"})
		c.tieTo(neighbours, change.old.Object, change.current.Object)
	}
}

func (c *comparison) noteOn(clusters []delivery.Declared, note string) {
	for _, one := range clusters {
		c.notes[one.Key()] = append(c.notes[one.Key()], note)
	}
}

// holderOf is the work tree's Application that delivers the object, or did. It may be nil.
func (c *comparison) holderOf(o delivery.Declared) *repo.Node {
	if node := c.after.nodeOf(o.Delivery); node != nil {
		return node
	}
	return c.successors[c.before.nodeOf(o.Delivery)]
}

// neighboursOf returns the Clusters that an object may concern and that exist before the change and after it:
// those of its namespace, or else those of its Application.
func (c *comparison) neighboursOf(o delivery.Declared) []delivery.Declared {
	neighbours := c.after.clustersOf[c.holderOf(o)]
	server := o.Delivery.Server()
	isRuledOut := server != "" && c.BaseProject.RulesOut(server)
	switch {
	case isNamespace(o.Object):
		neighbours = c.after.clustersIn("", o.GetName())
	case o.GetNamespace() != "" && !isRuledOut:
		neighbours = c.after.clustersIn(server, o.GetNamespace())
	}
	return slices.DeleteFunc(
		slices.Clone(neighbours),
		func(one delivery.Declared) bool { return !c.before.hasNamesake(one.GetKind(), one) },
	)
}

// makesMachines reports whether an object of Cluster API may have machines of its own, or shape those of a Cluster.
func makesMachines(o *manifest.Object) bool {
	return cluster.IsClusterAPI(o) && !slices.Contains(harmlessGroups, o.Group())
}

func isNamespace(o *manifest.Object) bool {
	return o.Is("", "Namespace") || o.GetKind() == "SupervisorNamespace"
}

// planNamespace passes the loss of a namespace on to what is in it.
func (c *comparison) planNamespace(old, current delivery.Declared) {
	if old.Delivery.App == nil &&
		slices.ContainsFunc(c.after.objects, func(o delivery.Declared) bool { return o.Key() == old.Key() }) {
		return
	}
	f := c.fateOfObject(old)
	if current.Object != nil && isRecreatedBySync(current.Object) && c.syncs[c.after.nodeOf(current.Delivery)] {
		f = fate{outcome: deleted, why: "a sync deletes " + old.Title() + " and creates it again"}
	}
	if f.outcome < mayBeDeleted {
		return
	}
	// A SupervisorNamespace stands on another server than its Clusters.
	server := old.Delivery.Server()
	if old.GetKind() != "Namespace" {
		server = ""
	}
	f.why += "; a namespace takes all that is in it"
	for _, one := range c.before.clustersIn(server, old.GetName()) {
		own := f
		if server != "" && one.Delivery.Server() != server {
			own.outcome = mayBeDeleted
		}
		c.bearOn([]delivery.Declared{one}, own.reason())
	}
	for _, live := range c.states[old.Delivery.Server()].Clusters() {
		isInGit := c.before.hasNamesake("Cluster", delivery.Declared{Object: live.Object, Delivery: old.Delivery})
		if live.GetNamespace() == old.GetName() && !isInGit && !c.BaseProject.RulesOut(server) {
			c.state = c.states[old.Delivery.Server()]
			c.setAllGroups(delivery.Declared{Object: live.Object, Delivery: old.Delivery}, f.reason())
		}
	}
}

// syncSettings start the keys of argocd-cm that decide what is rendered, compared or pruned.
var syncSettings = []string{
	"application.instanceLabelKey", "application.resourceTrackingMethod", "installationID", "helm.", "jsonnet.", "kustomize.",
	"resource.compareoptions", "resource.customizations.ignoreDifferences", "resource.exclusions", "resource.inclusions",
}

func changesHowArgoCDSyncs(change objectChange) bool {
	settings := func(o delivery.Declared) map[string]string {
		found := map[string]string{}
		if o.Object == nil {
			return found
		}
		for _, key := range manifest.Keys(o.Get(manifest.At("data"))) {
			startsKey := func(prefix string) bool { return strings.HasPrefix(key, prefix) }
			if key == "resource.customizations" || slices.ContainsFunc(syncSettings, startsKey) {
				found[key] = o.Spelling(manifest.At("data", key))
			}
		}
		return found
	}
	return !maps.Equal(settings(change.old), settings(change.current))
}

// fingerprint stands for some objects, of which any may be nil.
func fingerprint(objects ...*manifest.Object) string {
	hash := sha256.New()
	for _, o := range objects {
		if o != nil {
			_, _ = hash.Write([]byte(manifest.Compact(o.Content())))
		}
		_, _ = hash.Write([]byte{0})
	}
	return hex.EncodeToString(hash.Sum(nil))
}
