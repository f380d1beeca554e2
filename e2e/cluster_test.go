package e2e

import (
	"cmp"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/vks-cmp/vks-cmp/e2e/standin"
)

const (
	v1beta1, v1beta2 = "v1beta1", "v1beta2"
	selectorKey      = "run.tanzu.vmware.com/resolve-os-image"
	ubuntu           = "os-name=ubuntu"
	kubernetes130    = "v1.30.8+vmware.1-fips"
	kubernetes131    = "v1.31.4+vmware.1-fips"
	kubernetes132    = "v1.32.3+vmware.1-fips"
)

type fields = map[string]any

// declaration is a Cluster as a user would write it.
type declaration struct {
	api, name, class, version string
	annotations               fields
	controlPlane              group
	pools                     []group
	variables                 fields
}

type group struct {
	name, selector, failureDomain string
	replicas                      int
	labels, annotations           fields
	overrides                     fields
	// rollingUpdate takes the place of the class's.
	rollingUpdate fields
}

// newCluster has a Photon pool a, and an Ubuntu pool b.
func newCluster(api string) *declaration {
	return &declaration{
		api: api, name: "payments", class: standin.LegacyClass, version: kubernetes130,
		controlPlane: group{replicas: 1},
		pools:        []group{{name: "a", replicas: 1}, {name: "b", replicas: 1, selector: ubuntu}},
		variables:    fields{"vmClass": "small", "storageClass": "gold"},
	}
}

func (d *declaration) with(variable string, value any) *declaration {
	changed := *d
	changed.variables, changed.pools = maps.Clone(d.variables), slices.Clone(d.pools)
	changed.variables[variable] = value
	return &changed
}

// time is the variable and the value by which the Cluster's class takes a time server.
func (d *declaration) time() (name string, value any) {
	if d.class == standin.CurrentClass {
		return "osConfiguration", fields{"ntp": fields{"servers": []any{timeHost}}}
	}
	return "ntp", timeHost
}

func variableList(values fields) (list []any) {
	for _, name := range slices.Sorted(maps.Keys(values)) {
		list = append(list, fields{"name": name, "value": values[name]})
	}
	return list
}

func (g group) fields(api string) fields {
	out, metadata, annotations := fields{"replicas": g.replicas}, fields{}, fields{}
	if maps.Copy(annotations, g.annotations); g.selector != "" {
		annotations[selectorKey] = g.selector
	}
	for key, value := range map[string]fields{"annotations": annotations, "labels": g.labels} {
		if len(value) > 0 {
			metadata[key], out["metadata"] = value, metadata
		}
	}
	if g.name != "" {
		out["name"], out["class"] = g.name, "node-pool"
	}
	if g.failureDomain != "" {
		out["failureDomain"] = g.failureDomain
	}
	if len(g.overrides) > 0 {
		out["variables"] = fields{"overrides": variableList(g.overrides)}
	}
	switch strategy := (fields{"type": "RollingUpdate", "rollingUpdate": g.rollingUpdate}); {
	case g.rollingUpdate == nil:
	case api == v1beta2:
		out["rollout"] = fields{"strategy": strategy}
	default:
		out["strategy"] = strategy
	}
	return out
}

func (d *declaration) yaml() string {
	var pools []any
	for _, pool := range d.pools {
		pools = append(pools, pool.fields(d.api))
	}
	topology := fields{
		"class": d.class, "version": d.version, "controlPlane": d.controlPlane.fields(d.api),
		"workers": fields{"machineDeployments": pools}, "variables": variableList(d.variables),
	}
	if d.api == v1beta2 {
		topology["classRef"] = fields{"name": d.class}
		delete(topology, "class")
	}
	metadata := fields{"name": d.name}
	if len(d.annotations) > 0 {
		metadata["annotations"] = d.annotations
	}
	spec := fields{"topology": topology, "clusterNetwork": fields{"services": fields{"cidrBlocks": []any{"10.96.0.0/12"}}}}
	data, err := yaml.Marshal(fields{
		"apiVersion": "cluster.x-k8s.io/" + cmp.Or(d.api, v1beta1),
		"kind":       "Cluster",
		"metadata":   metadata,
		"spec":       spec,
	})
	if err != nil {
		panic(err)
	}
	return string(data)
}

// dig follows fields, and list items by their name.
func dig(value any, steps ...string) any {
	if o, isObject := value.(*unstructured.Unstructured); isObject {
		value = o.Object
	}
	for _, step := range steps {
		mapping, _ := value.(fields)
		items, _ := value.([]any)
		value = mapping[step]
		for _, item := range items {
			if dig(item, "name") == step {
				value = item
			}
		}
	}
	return value
}

func variable(live *unstructured.Unstructured, name string, inner ...string) any {
	return dig(dig(live, "spec", "topology", "variables", name, "value"), inner...)
}

func pool(live *unstructured.Unstructured, name string, inner ...string) any {
	return dig(dig(live, "spec", "topology", "workers", "machineDeployments", name), inner...)
}
