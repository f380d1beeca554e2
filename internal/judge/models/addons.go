package models

import (
	"cmp"
	"errors"
	"maps"
	"slices"

	"github.com/vks-cmp/vks-cmp/internal/argocd/delivery"
	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/base/report"
	"github.com/vks-cmp/vks-cmp/internal/change"
	"github.com/vks-cmp/vks-cmp/internal/judge/ledger"
	"github.com/vks-cmp/vks-cmp/internal/vks/addon"
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
)

// claimAddons knows which add-ons a change installs, uninstalls or reconfigures.
func claimAddons(c *change.Change) (claims Claims) {
	s := newCascade(c)
	var surviving []delivery.Declared
	for object := range change.Each[*change.Object](c) {
		if !addon.IsAddon(object.Latest().Object) {
			continue
		}
		if addon.IsBootstrap(object.Latest().Object) {
			claims.claimBootstrap(c, object)
		}
		claims.harmless(object, "the Clusters that it concerns have their own entries")
		claims.affect(object, c.DeliveredWith(object.Latest()), ledger.Note, object.Sentence(), "")
		if object.After.Object == nil && s.ofObject(object.Before).loss <= orphaned {
			surviving = append(surviving, object.Before)
		}
		if object.After.Object != nil {
			var faults report.Findings
			faults.AddFault(report.Error, report.AddonInvalid, errors.Join(addon.NewSet([]*manifest.Object{object.After.Object}).Faults...),
				"correct it")
			for _, fault := range faults {
				claims.add(object, EntryOf(object.Subject, fault))
			}
		}
	}

	steps := map[string]addonStep{}
	for _, one := range c.Clusters {
		leavesGit := one.Before.Object != nil && one.After.Object == nil
		if one.IsTKC() || leavesGit {
			continue
		}
		supervisor := one.Subject.Supervisor
		if _, isKnown := steps[supervisor]; !isKnown {
			steps[supervisor] = addonStepOn(c, one, surviving)
		}
		old := cmp.Or(one.Before.Object, one.Live)
		claims.Entries = append(claims.Entries, steps[supervisor].entriesOf(one, old, one.Latest().Object)...)
	}
	return claims
}

// claimBootstrap is for the list of the packages without which no node works. It serves only the Cluster of its own name.
func (claims *Claims) claimBootstrap(c *change.Change, object *change.Object) {
	own := object.Subject
	served := slices.DeleteFunc(slices.Clone(c.Clusters), func(one *change.Cluster) bool {
		mayShareNamespace := own.Namespace == "" || one.Subject.Namespace == "" || one.Subject.Namespace == own.Namespace
		return one.Subject.Name != own.Name || !mayShareNamespace || !c.Policy.MayBeSame(one.Subject.Supervisor, own.Supervisor)
	})
	if len(served) == 0 && !c.KnowsClustersIn(own.Supervisor, own.Namespace) {
		claims.unknown(object, "it "+object.Text+", and no snapshot tells whether a Cluster of its name runs", takeSnapshot)
	}
	running := slices.DeleteFunc(served, (*change.Cluster).IsNew)
	claims.affect(object, running, cluster.Unknown, object.Sentence()+", and names the packages that its nodes need", readByHand)
}

// addonStep is one Supervisor's add-on objects, before a change and after it.
type addonStep struct {
	before, after addon.Set
	// beforeIsLive is set where before comes from a state, which has the server's defaults and lacks the add-ons' values.
	beforeIsLive bool
}

// addonStepOn is that of a Cluster's Supervisor. It takes from the state the objects that the base lacks.
// surviving are those that leave Git and are not deleted.
func addonStepOn(c *change.Change, one *change.Cluster, surviving []delivery.Declared) addonStep {
	addonsAmong := func(objects []delivery.Declared) (addons []*manifest.Object) {
		for _, o := range objects {
			if addon.IsAddon(o.Object) && c.Policy.MayBeSame(one.Subject.Supervisor, o.Delivery.Server()) {
				addons = append(addons, o.Object)
			}
		}
		return addons
	}
	before, after := addonsAmong(c.Before.Objects), slices.Concat(addonsAmong(surviving), addonsAmong(c.After.Objects))
	live := slices.DeleteFunc(slices.Clone(one.State.Addons()), func(o *manifest.Object) bool {
		return slices.ContainsFunc(before, func(old *manifest.Object) bool { return old.Title() == o.Title() })
	})
	return addonStep{before: addon.NewSet(slices.Concat(live, before)), after: addon.NewSet(slices.Concat(live, after))}
}

// entriesOf lists the effects on one Cluster. old is nil for a new one.
func (s addonStep) entriesOf(one *change.Cluster, old, current *manifest.Object) (entries ledger.Ledger) {
	if s.before.IsEmpty() && s.after.IsEmpty() {
		return nil
	}
	// A label that only the live Cluster has is the Supervisor's, or another manager's, and stays.
	labelsOf := func(o *manifest.Object) map[string]string {
		all := map[string]string{}
		if one.Live != nil && old != nil && !s.beforeIsLive {
			all = (&cluster.Cluster{Object: one.Live}).AllLabels()
			maps.DeleteFunc(all, func(key, _ string) bool { return old.Has(cluster.Labels.Field(key)) })
		}
		maps.Copy(all, (&cluster.Cluster{Object: o}).AllLabels())
		return all
	}
	var before map[string]addon.Installed
	if old != nil {
		before = s.before.On(current.GetNamespace(), current.GetName(), labelsOf(old))
	}
	after := s.after.On(current.GetNamespace(), current.GetName(), labelsOf(current))

	verbs := map[ledger.Effect]string{ledger.Install: "installed", ledger.Uninstall: "UNINSTALLED", ledger.Reconfigure: "reconfigured"}
	names := slices.Concat(slices.Collect(maps.Keys(before)), slices.Collect(maps.Keys(after)))
	for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
		if effect := s.effect(before[name], after[name]); effect != "" {
			cause, clue := "the add-on "+name+" is "+verbs[effect], change.Clue{Cluster: one}
			entries = append(entries, ledger.Entry{Subject: one.Subject, Effect: effect, Cause: cause, Addon: name, Clue: clue})
		}
	}
	return entries
}

func (s addonStep) effect(before, after addon.Installed) ledger.Effect {
	same := manifest.Equal
	if s.beforeIsLive {
		same = covers
	}
	specOf := func(config *manifest.Object) manifest.Value {
		if config == nil {
			return nil
		}
		return config.Get(cluster.Spec)
	}
	switch {
	case before.Install == nil && after.Install != nil:
		return ledger.Install
	case before.Install != nil && after.Install == nil && before.Install.Retains():
		return ""
	case before.Install != nil && after.Install == nil:
		return ledger.Uninstall
	case before.Install != nil && !same(before.Install.Settings(), after.Install.Settings()):
		return ledger.Reconfigure
	case !s.beforeIsLive && !same(specOf(before.Config), specOf(after.Config)):
		return ledger.Reconfigure
	}
	return ""
}
