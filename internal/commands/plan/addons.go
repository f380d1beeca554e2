package plan

import (
	"cmp"
	"maps"
	"slices"

	"github.com/vks-cmp/vks-cmp/internal/argocd/delivery"
	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/vks/addon"
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
)

// Addon is what a change does to one add-on of a Cluster.
type Addon struct {
	Name string `json:"name"`
	// Effect is Install, Uninstall or Change.
	Effect string `json:"effect"`
}

// The effects on an add-on.
const (
	Install   = "install"
	Uninstall = "uninstall"
	Change    = "change"
)

// addonStep is one Supervisor's add-on objects, before a change and after it.
type addonStep struct {
	before, after addon.Set
	// beforeIsLive is set where before comes from a state, which has the server's defaults and lacks the add-ons' values.
	beforeIsLive bool
}

// changesOn lists the effects on one Cluster. old is nil for a new one, and live where the state lacks it.
func (s addonStep) changesOn(old, current, live *cluster.Cluster) (changes []Addon) {
	if s.before.IsEmpty() && s.after.IsEmpty() {
		return nil
	}
	// A label that only the live Cluster has is the Supervisor's, or another manager's, and stays.
	labelsOf := func(c *cluster.Cluster) map[string]string {
		all := map[string]string{}
		if live != nil && old != nil && !s.beforeIsLive {
			all = live.AllLabels()
			maps.DeleteFunc(all, func(key, _ string) bool { return old.Has(cluster.Labels.Field(key)) })
		}
		maps.Copy(all, c.AllLabels())
		return all
	}
	var before map[string]addon.Installed
	if old != nil {
		before = s.before.On(current.GetNamespace(), current.GetName(), labelsOf(old))
	}
	after := s.after.On(current.GetNamespace(), current.GetName(), labelsOf(current))
	names := slices.Concat(slices.Collect(maps.Keys(before)), slices.Collect(maps.Keys(after)))
	for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
		if effect := s.effect(before[name], after[name]); effect != "" {
			changes = append(changes, Addon{name, effect})
		}
	}
	return changes
}

func (s addonStep) effect(before, after addon.Installed) string {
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
		return Install
	case before.Install != nil && after.Install == nil && before.Install.Retains():
		return ""
	case before.Install != nil && after.Install == nil:
		return Uninstall
	case before.Install != nil && !same(before.Install.Settings(), after.Install.Settings()):
		return Change
	case !s.beforeIsLive && !same(specOf(before.Config), specOf(after.Config)):
		return Change
	}
	return ""
}

// addonStepOf takes from the state the objects that Git has in neither tree.
func (c *comparison) addonStepOf(server string) addonStep {
	if step, isKnown := c.addonSteps[server]; isKnown {
		return step
	}
	var before, after []*manifest.Object
	inGit := map[string]bool{}
	for _, change := range c.addonChanges {
		if !mayBeSameServer(server, change.latest().Delivery.Server()) {
			continue
		}
		inGit[change.latest().Title()] = true
		if change.old.Object != nil {
			before = append(before, change.old.Object)
		}
		if change.current.Object != nil || c.fateOfObject(change.old).outcome <= released {
			after = append(after, change.latest().Object)
		}
	}
	live := c.states[server].Addons()
	isInBase := func(o *manifest.Object) bool {
		return inGit[o.Title()] && slices.ContainsFunc(before, func(old *manifest.Object) bool { return old.Title() == o.Title() })
	}
	live = slices.DeleteFunc(slices.Clone(live), isInBase)
	c.addonSteps[server] = addonStep{
		before: addon.NewSet(slices.Concat(live, before)),
		after:  addon.NewSet(slices.Concat(live, after)),
	}
	return c.addonSteps[server]
}

// addAddons gives the Cluster that was planned last the effects on its add-ons. old's Object is nil for a new Cluster.
func (c *comparison) addAddons(old, current delivery.Declared) {
	before, _ := cluster.From(cmp.Or(old.Object, manifest.New(nil, "")))
	after, isCluster := cluster.From(current.Object)
	if !isCluster {
		return
	}
	live, _ := c.state.Cluster(current.GetNamespace(), current.GetName())
	c.setAddons(c.addonStepOf(current.Delivery.Server()).changesOn(before, after, live))
}

func (p *planner) setAddons(changes []Addon) {
	planned := &p.Clusters[len(p.Clusters)-1]
	planned.Addons = changes
	for _, change := range changes {
		p.record(Addons, cluster.None, planned.Title(), change.Effect+" the add-on "+change.Name)
	}
}
