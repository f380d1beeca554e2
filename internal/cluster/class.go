package cluster

import (
	"cmp"

	"github.com/vks-cmp/vks-cmp/internal/manifest"
	"github.com/vks-cmp/vks-cmp/internal/release"
)

// Class is a ClusterClass of either API version.
type Class struct{ *manifest.Object }

// Generation tells which variables the Supervisor writes for a class.
type Generation int

// Legacy is tanzukubernetescluster and builtin-generic-v3.1.0; Current is v3.2.0 onward.
const (
	Legacy Generation = iota
	Current
)

// Generation of the Cluster's class. The class may be nil: a custom one then counts
// as legacy, since a needless rule is harmless and a missing one is not.
func (c *Cluster) Generation(class *Class) Generation {
	ref := c.Class()
	switch {
	case ref.Name == "builtin-generic", ref.IsStock() && ref.StockVersion().Compare("v3.2.0") >= 0:
		return Current
	case !ref.IsStock() && class != nil && class.HasVariables() && class.Schema(TKRData) == nil:
		return Current
	}
	return Legacy
}

// Ref names the class.
func (c *Class) Ref() ClassRef { return ClassRef{Namespace: c.GetNamespace(), Name: c.GetName()} }

// worker is the definition of a pool's worker class, with its template's fields at the top as in v1beta2.
func (c *Class) worker(name string) *manifest.Object {
	for _, item := range c.List(manifest.At("spec", "workers", "machineDeployments")) {
		if worker := manifest.New(item, c.File); worker.Text(manifest.At("class")) == name {
			if template := worker.Get(manifest.At("template")); template != nil {
				return manifest.New(template, c.File)
			}
			return worker
		}
	}
	return manifest.New(nil, c.File)
}

func (c *Class) selectorFor(g Group) string {
	definition := manifest.New(c.Get(manifest.At("spec", "controlPlane")), c.File)
	if !g.IsControlPlane() {
		definition = c.worker(g.Class())
	}
	selector, _ := definition.Annotation(AnnotationOSSelector)
	return selector
}

// HasVariables reports whether the class lists its variables. Those of an external
// patch are in the status alone, which a trimmed export lacks.
func (c *Class) HasVariables() bool {
	if len(c.List(manifest.At("status", "variables"))) > 0 {
		return true
	}
	for _, patch := range c.List(manifest.At("spec", "patches")) {
		if manifest.New(patch, "").Has(manifest.At("external", "discoverVariablesExtension")) {
			return false
		}
	}
	return len(c.List(manifest.At("spec", "variables"))) > 0
}

// VariableNames lists the variables that the class defines.
func (c *Class) VariableNames() []string {
	if names := itemNames(c.List(manifest.At("status", "variables"))); len(names) > 0 {
		return names
	}
	return itemNames(c.List(manifest.At("spec", "variables")))
}

func (c *Class) definition(variable string) *manifest.Object {
	if own := c.Get(manifest.At("spec", "variables").Named(variable)); own != nil {
		return manifest.New(own, c.File)
	}
	for _, definition := range c.List(manifest.At("status", "variables").Named(variable).Field("definitions")) {
		return manifest.New(definition, c.File)
	}
	return manifest.New(nil, c.File)
}

// Schema is a variable's OpenAPI schema, or nil if the class does not define it.
func (c *Class) Schema(variable string) manifest.Value {
	return c.definition(variable).Get(manifest.At("schema", "openAPIV3Schema"))
}

// Requires reports whether a Cluster must have the variable.
func (c *Class) Requires(variable string) bool {
	return c.definition(variable).Get(manifest.At("required")) == true
}

// Defaulted returns a variable's value as Cluster API's webhook fills it in. Both value and c may be nil.
func (c *Class) Defaulted(variable string, value manifest.Value) manifest.Value {
	if c == nil {
		return value
	}
	return applyDefaults(manifest.New(c.Schema(variable), ""), manifest.CopyValue(value))
}

func applyDefaults(schema *manifest.Object, value manifest.Value) manifest.Value {
	if value == nil {
		value = manifest.CopyValue(schema.Get(manifest.At("default")))
	}
	switch typed := value.(type) {
	case map[string]any:
		properties := manifest.At("properties")
		for _, key := range append(manifest.Keys(schema.Get(properties)), manifest.Keys(typed)...) {
			inner := schema.Get(properties.Field(key))
			if inner == nil {
				inner = schema.Get(manifest.At("additionalProperties"))
			}
			if filled := applyDefaults(manifest.New(inner, ""), typed[key]); filled != nil {
				typed[key] = filled
			}
		}
	case []any:
		for i := range typed {
			typed[i] = applyDefaults(manifest.New(schema.Get(manifest.At("items")), ""), typed[i])
		}
	}
	return value
}

// Window is the range of Kubernetes minor versions that the class's labels claim; an end may be "".
func (c *Class) Window() (oldest, newest release.Version) {
	minimum, _ := c.Label("kubernetes.vmware.com/min-version-supported")
	maximum, _ := c.Label("kubernetes.vmware.com/max-version-supported")
	return release.ParseVersion(minimum), release.ParseVersion(maximum)
}

// Supports reports whether the version lies in the Window.
func (c *Class) Supports(version release.Version) bool {
	oldest, newest := c.Window()
	return version.Minor() >= oldest.Minor() && version.Minor() <= cmp.Or(newest, version).Minor()
}

// PlansUpgrades reports whether Cluster API lets a Cluster of this class skip minor versions.
func (c *Class) PlansUpgrades() bool {
	return c.Has(manifest.At("spec", "kubernetesVersions")) || c.Has(manifest.At("spec", "upgrade", "external"))
}

// TemplateKinds are the kinds of the templates that make a group's nodes.
func (c *Class) TemplateKinds(g Group) []string {
	definition, parts := c.worker(g.Class()), []manifest.Path{manifest.At("bootstrap"), manifest.At("infrastructure")}
	if g.IsControlPlane() {
		definition = manifest.New(c.Get(manifest.At("spec", "controlPlane")), c.File)
		parts = []manifest.Path{nil, manifest.At("machineInfrastructure")}
	}
	var kinds []string
	for _, part := range parts {
		if kind := cmp.Or(definition.Text(part.Field("ref", "kind")), definition.Text(part.Field("templateRef", "kind"))); kind != "" {
			kinds = append(kinds, kind)
		}
	}
	return kinds
}
