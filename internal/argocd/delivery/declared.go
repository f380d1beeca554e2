package delivery

import (
	"cmp"
	"slices"

	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
)

// Declared is a Cluster or a TKC, with the namespace that it would get, and what delivers it.
type Declared struct {
	*manifest.Object
	Delivery Delivery
	// Rival is another Application that delivers it with other content, or "".
	Rival string
}

// Server names the Supervisor as its Application does. It is "" without an Application.
func (d Delivery) Server() string {
	if d.App == nil {
		return ""
	}
	return d.App.Server()
}

// UniqueObjects lists each wanted object once: it is its Supervisor, namespace and name. A loose file stands in
// only for an object that no Application delivers, here or among the others.
func UniqueObjects(deliveries, others []Delivery, wanted func(*manifest.Object) bool) []Declared {
	delivered := map[string]bool{}
	for _, d := range slices.Concat(deliveries, others) {
		for _, o := range d.Objects {
			if d.App != nil && !d.HasUnresolvedValues && (o.GetKind() == "Cluster" || cluster.IsTKC(o)) {
				delivered[o.GetKind()+" "+o.GetName()] = true
				delivered[o.GetKind()+" "+manifest.JoinName(cmp.Or(o.GetNamespace(), d.Namespace), o.GetName())] = true
			}
		}
	}
	var all []Declared
	indexes := map[string]int{}
	for _, d := range deliveries {
		for _, o := range d.Select(wanted) {
			key := d.Server() + " " + o.Title()
			first, isRepeated := indexes[key]
			switch {
			case d.HasUnresolvedValues || d.App == nil && delivered[o.Title()]:
			case d.App == nil:
				all = append(all, Declared{Object: o, Delivery: d})
			case !isRepeated:
				indexes[key] = len(all)
				all = append(all, Declared{Object: o, Delivery: d})
			case !manifest.Equal(all[first].Get(cluster.Spec), o.Get(cluster.Spec)):
				all[first].Rival = d.App.GetName()
			}
		}
	}
	return all
}
