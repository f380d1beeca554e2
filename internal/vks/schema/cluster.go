package schema

import (
	_ "embed"
	"runtime"
	"sync"
	"weak"

	"sigs.k8s.io/yaml"

	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
)

//go:embed outline.yaml
var outlineText []byte

var outline = sync.OnceValue(func() *manifest.Object {
	var content map[string]any
	if err := yaml.Unmarshal(outlineText, &content); err != nil {
		panic(err)
	}
	return manifest.New(content, "")
})

// origin is a schema's place in the object that defines it.
type origin struct {
	owner weak.Pointer[manifest.Object]
	name  string
}

// compiled maps an origin to a func() *Schema, for as long as its owner lives.
var compiled sync.Map

// cached is nil for a definition that is absent or cannot be compiled.
func cached(owner *manifest.Object, name string, define func() manifest.Value) *Schema {
	key := origin{weak.Make(owner), name}
	entry, known := compiled.Load(key)
	if !known {
		definition := define()
		entry, _ = compiled.LoadOrStore(key, sync.OnceValue(func() *Schema {
			s, err := Compile(definition)
			if err != nil || definition == nil {
				return nil
			}
			return s
		}))
		runtime.AddCleanup(owner, func(key origin) { compiled.Delete(key) }, key)
	}
	compile, _ := entry.(func() *Schema)
	return compile()
}

// Saved is a snapshot, as far as it holds the Supervisor's schemas.
type Saved interface {
	ClusterCRD() *manifest.Object
	SpecSchema(version string) manifest.Value
}

// OfCluster is the schema of a Cluster without its status: the Supervisor's if the snapshot
// has it, else the outline. It is nil for an API version that neither knows.
func OfCluster(state Saved, version string) *Schema {
	whole := func(spec manifest.Value) manifest.Value {
		if spec == nil {
			return nil
		}
		text := map[string]any{"type": "string"}
		return map[string]any{"type": "object", "properties": map[string]any{
			"apiVersion": text, "kind": text, "metadata": outline().Get(manifest.At("metadata")), "spec": spec,
		}}
	}
	if crd := state.ClusterCRD(); crd != nil {
		if own := cached(crd, version, func() manifest.Value { return whole(state.SpecSchema(version)) }); own != nil {
			return own
		}
	}
	return cached(outline(), version, func() manifest.Value { return whole(outline().Get(manifest.At(version))) })
}

// OfVariable is nil where the class does not define the variable, or its schema cannot be read. class may be nil.
func OfVariable(class *cluster.Class, name string) *Schema {
	if class == nil {
		return nil
	}
	return cached(class.Object, name, func() manifest.Value { return class.Schema(name) })
}

// Defaulted returns a variable's value as Cluster API's webhook fills it in. Both class and value may be nil.
func Defaulted(class *cluster.Class, name string, value manifest.Value) manifest.Value {
	if s := OfVariable(class, name); s != nil {
		return s.Defaulted(value)
	}
	return value
}

// WithDefaults returns a copy of the Cluster with the class's defaults in its top-level variables. class may be nil.
func WithDefaults(c *cluster.Cluster, class *cluster.Class) *cluster.Cluster {
	defaulted := c.Copy()
	if class == nil {
		return defaulted
	}
	for _, name := range class.VariableNames() {
		path := cluster.Variables.Named(name).Field("value")
		if value := Defaulted(class, name, c.Get(path)); value != nil {
			defaulted.Set(path, value)
		}
	}
	return defaulted
}
