package migrate

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
	"github.com/vks-cmp/vks-cmp/internal/vks/schema"
)

// convertByTable gives wanted, which names the class already, the variables that each group needs to stay as it is.
func (m *migration) convertByTable(wanted *cluster.Cluster, class *cluster.Class) error {
	source := m.withLiveSettings()
	c := &converter{migration: m, source: source, class: class, used: map[cluster.Move]bool{}}
	shared := c.convert(
		source.VariableNames(cluster.Variables),
		func(name string) manifest.Path { return cluster.Variables.Named(name).Field("value") },
		cluster.AllGroups,
	)
	setVariables(wanted, cluster.Variables, shared)
	for _, group := range source.Groups() {
		reach := cluster.PoolsOnly
		if group.IsControlPlane() {
			reach = cluster.ControlPlaneOnly
		}
		own := c.convert(group.VariableNames(), group.VariablePath, reach)
		for name := range shared {
			// The group's legacy overrides were empty, so it must not get the shared value.
			if own[name] == nil {
				own[name] = map[string]any{}
			}
		}
		maps.DeleteFunc(own, func(name string, value any) bool {
			return manifest.Equal(value, shared[name]) && !m.Declared().Has(group.Overrides().Named(name))
		})
		setVariables(wanted, group.Overrides(), own)
	}
	for _, move := range cluster.Moves {
		if c.used[move] && move.Confidence == cluster.Inferred {
			m.note("%s becomes %s (the pairing is inferred)", move.From, move.To)
		} else if c.used[move] {
			m.note("%s becomes %s", move.From, move.To)
		}
	}
	return c.fault
}

// withLiveSettings is Git's Cluster with the user's variables that only the live one has.
func (m *migration) withLiveSettings() *cluster.Cluster {
	source := m.Declared().Copy()
	if m.Before() == nil {
		return source
	}
	for _, list := range source.VariableLists() {
		for _, name := range m.Before().VariableNames(list) {
			path := list.Named(name)
			isRemoved := m.Owners().On(path).HasArgo() && !m.Applied().Has(path)
			isDefault := manifest.Equal(m.Before().Get(path.Field("value")), schema.Defaulted(m.Outcome.Class(), name, nil))
			if !source.Has(path) && !isRemoved && !isDefault && !m.Before().IsSupervisorVariable(name) {
				source.Set(path, manifest.CopyValue(m.Before().Get(path)))
				m.note("%s is carried over from the live Cluster", path)
			}
		}
	}
	return source
}

func setVariables(c *cluster.Cluster, list manifest.Path, values map[string]any) {
	for _, name := range manifest.Keys(values) {
		c.Set(list.Named(name).Field("value"), values[name])
	}
	for _, name := range c.VariableNames(list) {
		if values[name] == nil {
			c.Prune(list.Named(name))
		}
	}
}

type converter struct {
	*migration
	source *cluster.Cluster
	class  *cluster.Class
	used   map[cluster.Move]bool
	fault  error
}

func (c *converter) stop(path manifest.Path, format string, args ...any) {
	c.fault = cmp.Or[error](c.fault, c.source.Errorf(path, format, args...))
}

// convert returns the new variables of those who receive these. reach is AllGroups for the top level.
func (c *converter) convert(names []string, pathOf func(string) manifest.Path, reach cluster.Reach) map[string]any {
	values := manifest.New(map[string]any{}, "")
	var legacy []string
	for _, name := range names {
		path := pathOf(name)
		value := c.source.Get(path)
		isSecret := cluster.HasMarker(value) || !manifest.Equal(value, cluster.Redact(path, value))
		if !c.Declared().Has(path) && isSecret {
			c.stop(
				nil,
				"the live variable %s holds a secret, which is not copied into Git; declare it there first, or let the Supervisor rebase",
				name,
			)
		}
		if c.class.Schema(name) != nil {
			values.Set(manifest.At(name), manifest.CopyValue(value))
		} else {
			legacy = append(legacy, name)
		}
	}
	for _, name := range legacy {
		c.move(values, name, pathOf(name), reach)
	}
	if user := manifest.At("osConfiguration", "user"); values.Has(user) && !values.Has(user.Field("user")) {
		values.Set(user.Field("user"), "vmware-system-user")
	}
	if proxy := manifest.At("osConfiguration", "systemProxy"); values.Has(proxy) && !values.Has(proxy.Field("noProxy")) {
		values.Set(proxy.Field("noProxy"), []any{})
	}
	return values.Object
}

// move puts one legacy variable into its new places. Whatever is left of it stops the Cluster.
func (c *converter) move(values *manifest.Object, name string, path manifest.Path, reach cluster.Reach) {
	rest := manifest.New(map[string]any{name: manifest.CopyValue(c.source.Get(path))}, "")
	for _, move := range cluster.Moves {
		from, to := manifest.At(strings.Split(move.From, ".")...), manifest.At(strings.Split(move.To, ".")...)
		value := rest.Get(from)
		rest.Prune(from)
		if manifest.IsEmpty(value) || value == "" || !arrives(cluster.Describe(path).Reach, to[0].Field, reach) {
			continue
		}
		c.used[move] = true
		value, unplaced := reshape(c.source, move, value)
		if unplaced != "" {
			c.stop(
				path,
				"%s of the variable %s has no counterpart in %s; remove it, or convert by hand",
				unplaced,
				name,
				c.class.GetName(),
			)
		}
		if values.Has(to) && !manifest.Equal(values.Get(to), value) {
			c.stop(path, "the variable %s and %s say different things; keep one", name, move.To)
		}
		values.Set(to, value)
	}
	for _, left := range manifest.Diff(nil, rest.Object) {
		c.stop(
			path,
			"the variable %s has no counterpart in %s, and is not dropped; remove it, or convert by hand",
			left.Path,
			c.class.GetName(),
		)
	}
}

// arrives reports whether a legacy variable's value belongs in a new variable of these receivers.
// node and volumes reach every group, so what was for some goes into their overrides.
func arrives(legacy cluster.Reach, variable string, receivers cluster.Reach) bool {
	if variable == "node" || variable == "volumes" {
		return legacy == receivers
	}
	return true
}

// reshape gives a value the form of its new place. unplaced names a key that has none there.
func reshape(c *cluster.Cluster, move cluster.Move, value manifest.Value) (_ manifest.Value, unplaced string) {
	items, _ := value.([]any)
	only := func(item manifest.Value, keys ...string) *manifest.Object {
		for _, key := range manifest.Keys(item) {
			if !slices.Contains(keys, key) {
				unplaced = key
			}
		}
		return manifest.New(item, "")
	}
	labels := map[string]any{}
	for i, item := range items {
		switch move.To {
		case "node.labels":
			label := only(item, "key", "value")
			labels[label.Text(manifest.At("key"))] = label.Text(manifest.At("value"))
			value = labels
		case "node.taints":
			taint := only(item, "key", "value", "effect")
			taint.Set(manifest.At("value"), taint.Text(manifest.At("value")))
		case "volumes":
			volume := only(item, "name", "mountPath", "storageClass", "capacity")
			if size, isSet := manifest.Scalar(only(volume.Get(manifest.At("capacity")), "storage").Get(manifest.At("storage"))); isSet {
				volume.Set(manifest.At("capacity"), size)
			}
		case "osConfiguration.trust.additionalTrustedCAs":
			ref := map[string]any{"name": c.LegacyTrustSecret(), "key": only(item, "name").Text(manifest.At("name"))}
			items[i] = map[string]any{"caCert": map[string]any{"secretRef": ref}}
		}
	}
	if move.From == "ntp" {
		value = []any{value}
	}
	return value, unplaced
}
