package cluster

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
)

// MachinePools is where a Cluster has workers of the kind that no stock class offers.
var MachinePools = Topology.Field("workers", "machinePools")

// StockWorkerClass is the one worker class of every stock class.
const StockWorkerClass = "node-pool"

// AllGroups returns Groups, and then the MachinePools.
func (c *Cluster) AllGroups() []Group {
	groups := c.Groups()
	for _, name := range itemNames(c.List(MachinePools)) {
		groups = append(groups, Group{name, MachinePools.Named(name), c})
	}
	return groups
}

// IsMachinePool tells a MachinePool from a MachineDeployment.
func (g Group) IsMachinePool() bool { return g.Path.Within(MachinePools) }

// WorkerClasses lists those that the class offers for a pool of g's kind.
func (c *Class) WorkerClasses(g Group) (names []string) {
	for _, item := range c.List(Spec.Field("workers", g.Path[len(Pools)-1].Field)) {
		names = append(names, manifest.New(item, "").Text(manifest.At("class")))
	}
	return names
}

// ListsWorkers is false for an export that was trimmed of them.
func (c *Class) ListsWorkers() bool { return c.Has(Spec.Field("workers")) || !c.Ref().IsStock() }

// Versions are the only Kubernetes versions that the class allows, if it lists any.
func (c *Class) Versions() []string { return c.Texts(Spec.Field("kubernetesVersions")) }

// LacksControlPlaneMachines reports whether the class is known to make no machines for its control plane.
func (c *Class) LacksControlPlaneMachines() bool {
	kinds := c.providerKinds()
	return kinds["the control plane"] != "" && kinds[controlPlaneMachines] == ""
}

const controlPlaneMachines = "the control plane's machines"

// providerKinds maps each part whose kind cannot change to its template's kind and API group.
func (c *Class) providerKinds() map[string]string {
	kinds := map[string]string{}
	add := func(part string, definition *manifest.Object, path manifest.Path) {
		for _, ref := range []manifest.Path{path.Field("ref"), path.Field("templateRef")} {
			if kind := definition.Text(ref.Field("kind")); kind != "" {
				group, _, _ := strings.Cut(definition.Text(ref.Field("apiVersion")), "/")
				kinds[part] = kind + "." + group
			}
		}
	}
	add("the infrastructure", c.Object, Spec.Field("infrastructure"))
	add("the control plane", c.Object, Spec.Field("controlPlane"))
	add(controlPlaneMachines, c.Object, Spec.Field("controlPlane", "machineInfrastructure"))
	for _, list := range []string{"machineDeployments", "machinePools"} {
		for _, item := range c.List(Spec.Field("workers", list)) {
			worker := manifest.New(item, "")
			part := fmt.Sprintf("the %s of class %s", list, worker.Text(manifest.At("class")))
			add(part, worker, manifest.At("infrastructure"))
			add(part, worker, manifest.At("template", "infrastructure"))
		}
	}
	return kinds
}

// Incompatibilities says why Cluster API lets no Cluster go from c to next.
func (c *Class) Incompatibilities(next *Class) (causes []string) {
	before, after := c.providerKinds(), next.providerKinds()
	for _, part := range slices.Sorted(maps.Keys(before)) {
		if after[part] != "" && after[part] != before[part] {
			causes = append(causes, fmt.Sprintf("the template of %s changes its kind from %s to %s", part, before[part], after[part]))
		}
	}
	if before["the control plane"] != "" && after["the control plane"] != "" &&
		c.LacksControlPlaneMachines() != next.LacksControlPlaneMachines() {
		causes = append(causes, "only one of the two has a template for "+controlPlaneMachines)
	}
	return causes
}
