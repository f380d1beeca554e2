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
	// Rival is another Application that delivers it too, or "".
	Rival string
}

// Server names the Supervisor as its Application does. Without an Application it is "", unless a snapshot tells.
func (d Delivery) Server() string {
	if d.App == nil {
		return d.Supervisor
	}
	return d.App.Server()
}

// UniqueObjects lists each wanted object once: it is its Supervisor, namespace and name. A loose file stands in
// only for an object that no Application delivers, here or among the others.
func UniqueObjects(deliveries, others []Delivery, wanted func(*manifest.Object) bool) []Declared {
	delivered := deliveredTitles(slices.Concat(deliveries, others))
	var all []Declared
	indexes := map[string]int{}
	for _, d := range deliveries {
		if d.HasUnresolvedValues {
			continue
		}
		for _, o := range d.Select(wanted) {
			one := Declared{Object: o, Delivery: d}
			first, isRepeated := indexes[one.Key()]
			switch {
			case d.App == nil && delivered[o.Title()]:
			case d.App == nil:
				all = append(all, one)
			case !isRepeated:
				indexes[one.Key()] = len(all)
				all = append(all, one)
			case all[first].Delivery.App == d.App:
				// Of an Application's sources, the last wins.
				one.Rival = all[first].Rival
				all[first] = one
			case areRivals(all[first], one):
				all[first].Rival = d.App.GetName()
			}
		}
	}
	return all
}

// Key is the same for one object in two revisions.
func (d Declared) Key() string { return d.Delivery.Server() + " " + d.Group() + " " + d.Title() }

// deliveredTitles has the title of each Cluster and TKC of an Application, with its namespace and without.
func deliveredTitles(deliveries []Delivery) map[string]bool {
	titles := map[string]bool{}
	for _, d := range deliveries {
		if d.App == nil || d.HasUnresolvedValues {
			continue
		}
		for _, o := range d.Objects {
			if o.GetKind() == "Cluster" || cluster.IsTKC(o) {
				titles[o.GetKind()+" "+o.GetName()] = true
				titles[o.GetKind()+" "+manifest.JoinName(cmp.Or(o.GetNamespace(), d.Namespace), o.GetName())] = true
			}
		}
	}
	return titles
}

// areRivals is false for equal copies that may go to different Supervisors: through two Argo CDs, or through a live generator.
func areRivals(first, second Declared) bool {
	areNamesakes := first.Delivery.App.GetName() == second.Delivery.App.GetName()
	mayBeApart := areNamesakes || manifest.Placeholder.MatchString(first.Delivery.Server())
	return !mayBeApart || !manifest.Equal(first.Get(cluster.Spec), second.Get(cluster.Spec))
}
