package cluster

import (
	"cmp"
	"slices"

	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/vks/release"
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
	behaviour, isStock := c.Behaviour(class)
	switch {
	case c.Class().Name == "builtin-generic", isStock && behaviour.Compare(FirstCurrentClass) >= 0:
		return Current
	case !isStock && class != nil && class.HasVariables() && class.Schema(TKRData) == nil:
		return Current
	}
	return Legacy
}

// FirstCurrentClass is the version of the first stock class of the Current generation.
const FirstCurrentClass release.Version = "v3.2.0"

// HasCurrentStockClass reports whether the Supervisor writes nothing into the Cluster's variables but its class's defaults.
func (c *Cluster) HasCurrentStockClass() bool {
	return c.Class().IsStock() && c.Generation(nil) == Current
}

// Behaviour is the version of the stock class that the Cluster's class is, or behaves as. The class may be nil.
func (c *Cluster) Behaviour(class *Class) (version release.Version, isStock bool) {
	if ref := c.Class(); ref.IsStock() {
		return ref.StockVersion(), true
	}
	if class == nil {
		return "", false
	}
	version = class.StockPatch()
	return version, version != ""
}

// StockPatch is the settings.version of the stock external patch, or "" unless that is the class's only external one.
func (c *Class) StockPatch() (version release.Version) {
	for _, item := range c.Patches() {
		patch := manifest.New(item, "")
		external := manifest.At("external")
		extension := cmp.Or(patch.Text(external.Field("generatePatchesExtension")), patch.Text(external.Field("generateExtension")))
		switch {
		case extension == "":
		case extension != "generate-patches.runtime-extension" || patch.Has(manifest.At("enabledIf")):
			return ""
		default:
			version = release.ParseVersion(patch.Text(external.Field("settings", "version")))
		}
	}
	return version
}

// DefinesInline reports whether a variable is the class's own, which no external patch receives.
func (c *Class) DefinesInline(variable string) bool {
	isExternal := func(definition manifest.Value) bool {
		return manifest.New(definition, "").Text(manifest.At("from")) != "inline"
	}
	// Without the status, a stock name may be the external patch's too.
	mayBeStock := !c.Has(statusVariables.Named(variable)) &&
		slices.ContainsFunc(patterns, func(words []string) bool { return words[0] == "variable" && words[1] == variable })
	return c.Has(ownVariables.Named(variable)) && !mayBeStock &&
		!slices.ContainsFunc(c.List(statusVariables.Named(variable).Field("definitions")), isExternal)
}

// WithVariablesOf returns a copy of the class that lists the variables which source's external patches define.
func (c *Class) WithVariablesOf(source *Class) *Class {
	listed := &Class{c.Copy()}
	for _, name := range source.VariableNames() {
		if path := statusVariables.Named(name); source.Has(path) && !source.DefinesInline(name) {
			listed.Set(path, source.Get(path))
		}
	}
	return listed
}

var (
	ownVariables    = Spec.Field("variables")
	statusVariables = manifest.At("status", "variables")
)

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

// Patches are the class's patches as written.
func (c *Class) Patches() []manifest.Value { return c.List(Spec.Field("patches")) }

// HasVariables reports whether the class lists its variables. Those of an external
// patch are in the status alone, which a trimmed export lacks.
func (c *Class) HasVariables() bool {
	if len(c.List(statusVariables)) > 0 {
		return true
	}
	for _, patch := range c.Patches() {
		if manifest.New(patch, "").Has(manifest.At("external", "discoverVariablesExtension")) {
			return false
		}
	}
	return len(c.List(ownVariables)) > 0
}

// VariableNames lists the variables that the class defines.
func (c *Class) VariableNames() []string {
	names := itemNames(c.List(statusVariables))
	for _, name := range itemNames(c.List(ownVariables)) {
		if !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

func (c *Class) definition(variable string) *manifest.Object {
	if own := c.Get(ownVariables.Named(variable)); own != nil {
		return manifest.New(own, c.File)
	}
	for _, definition := range c.List(statusVariables.Named(variable).Field("definitions")) {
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

// Window is the range of Kubernetes minor versions that the class's labels claim; an end is "" where it is open.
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

// IsClass reports whether the object is a ClusterClass.
func IsClass(o *manifest.Object) bool { return o.Is(APIGroup, "ClusterClass") }

// Inherited returns a field of the group's definition in the class, such as its failureDomain. c may be nil.
func (c *Class) Inherited(g Group, field string) manifest.Value {
	if c == nil {
		return nil
	} else if g.IsControlPlane() {
		return c.Get(Spec.Field("controlPlane", field))
	}
	for _, item := range c.List(Spec.Field("workers", "machineDeployments")) {
		if worker := manifest.New(item, ""); worker.Text(manifest.At("class")) == g.Class() && worker.Has(manifest.At(field)) {
			return worker.Get(manifest.At(field))
		}
	}
	return c.worker(g.Class()).Get(manifest.At(field))
}

// Lists reports whether a variable's schema names this text among the values that the field can have. c may be nil.
func (c *Class) Lists(path manifest.Path, text string) bool {
	name, inner, isVariable := SplitVariable(path)
	if c == nil || !isVariable {
		return false
	}
	definition := manifest.New(c.Schema(name), "")
	for i := 0; definition.Object != nil; {
		switch {
		case definition.Has(manifest.At("items")):
			definition = manifest.New(definition.Get(manifest.At("items")), "")
		case i == len(inner):
			return slices.Contains(definition.Texts(manifest.At("enum")), text)
		case inner[i].By != "":
			i++
		default:
			next := definition.Get(manifest.At("properties", inner[i].Field))
			if next == nil {
				next = definition.Get(manifest.At("additionalProperties"))
			}
			definition = manifest.New(next, "")
			i++
		}
	}
	return false
}
