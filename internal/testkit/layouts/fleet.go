// Package layouts writes one fleet in every layout that the manual promises, and knows what the plain tools render from each.
// It imports none of the product's code that reads or renders a repository.
package layouts

import (
	"fmt"
	"slices"
)

// Fleet is what a repository says of its Clusters, whatever its layout.
type Fleet struct {
	// VMClass and Version are the defaults.
	VMClass, Version string
	Clusters         []Member
	Readme           string
}

// Member is one Cluster. VMClass is "" where it takes the default.
type Member struct {
	Name, VMClass string
	Workers       int
}

// NewFleet returns three Clusters, of which one overrides the default.
func NewFleet() Fleet {
	return Fleet{
		VMClass:  "best-effort-large",
		Version:  "v1.32.3+vmware.1-fips",
		Clusters: []Member{{Name: "amber", Workers: 3}, {Name: "blue", VMClass: "best-effort-small", Workers: 2}, {Name: "coral", Workers: 4}},
	}
}

// Edit is a change to a fleet, with what it does to the nodes.
type Edit struct {
	Name  string
	Apply func(*Fleet)
	// Harm has roll, shrink or delete, by the name of each Cluster that gets it.
	Harm map[string]string
}

// Edits do not undo each other, and any of them may follow any other in this order.
var Edits = []Edit{
	{"a README", func(f *Fleet) { f.Readme += "More.\n" }, nil},
	{"a pool grows", func(f *Fleet) { f.Clusters[0].Workers += 2 }, nil},
	{"a pool shrinks", func(f *Fleet) { f.Clusters[1].Workers-- }, map[string]string{"blue": "shrink"}},
	{"an override comes", func(f *Fleet) { f.Clusters[0].VMClass = "guaranteed-large" }, map[string]string{"amber": "roll"}},
	{"an override goes", func(f *Fleet) { f.Clusters[1].VMClass = "" }, map[string]string{"blue": "roll"}},
	{"the default changes", func(f *Fleet) { f.VMClass = "best-effort-xlarge" }, map[string]string{"amber": "roll", "coral": "roll"}},
	{
		"a new version",
		func(f *Fleet) { f.Version = "v1.33.1+vmware.1-fips" },
		map[string]string{"amber": "roll", "blue": "roll", "coral": "roll"},
	},
	{"a Cluster comes", func(f *Fleet) { f.Clusters = append(f.Clusters, Member{Name: "dune", Workers: 1}) }, nil},
	{"a Cluster goes", func(f *Fleet) { f.Clusters = slices.Delete(f.Clusters, 2, 3) }, map[string]string{"coral": "delete"}},
}

// With returns a copy of the fleet with the edits made.
func (f Fleet) With(edits ...Edit) Fleet {
	f.Clusters = slices.Clone(f.Clusters)
	for _, edit := range edits {
		edit.Apply(&f)
	}
	return f
}

// manifestOf takes each value as it is to be spelled, so that a template can pass its actions.
func manifestOf(name, version, vmClass, workers string) string {
	return fmt.Sprintf(`apiVersion: cluster.x-k8s.io/v1beta1
kind: Cluster
metadata:
  name: %s
  namespace: prod
  annotations:
    argocd.argoproj.io/sync-options: ServerSideApply=true,Prune=confirm,Delete=confirm
spec:
  clusterNetwork:
    services:
      cidrBlocks: [10.96.0.0/16]
  topology:
    class: builtin-generic-v3.4.0
    version: %s
    controlPlane:
      replicas: 3
    workers:
      machineDeployments:
      - name: general
        class: node-pool
        replicas: %s
    variables:
    - name: vmClass
      value: %s
    - name: storageClass
      value: gold
`, name, version, workers, vmClass)
}
