package sourceedit

import (
	"cmp"
	"context"
	"slices"

	"github.com/vks-cmp/vks-cmp/internal/argocd/delivery"
	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/repo"
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
)

// Wish is a change to one Cluster, which is to be written into its source.
type Wish struct {
	Delivery delivery.Delivery
	// Cluster has the namespace that it would get.
	Cluster *cluster.Cluster
	Change  func(*cluster.Cluster)
}

// isFor reports whether an object of a delivery is the wish's Cluster. A source that was given by itself stands for each Application of it.
func (w Wish) isFor(d delivery.Delivery, o *manifest.Object) bool {
	namespace := cmp.Or(o.GetNamespace(), d.Namespace)
	if namespace != w.Cluster.GetNamespace() && namespace != "" && w.Cluster.GetNamespace() != "" {
		return false
	}
	isSameSource := repo.RealPath(d.Source) == repo.RealPath(w.Delivery.Source)
	if d.App != nil && w.Delivery.App != nil {
		return isSameSource && d.App.Name() == w.Delivery.App.Name() && d.Server() == w.Delivery.Server()
	}
	return isSameSource || o.InFile() && w.Cluster.InFile() && repo.RealPath(o.File) == repo.RealPath(w.Cluster.File)
}

// Clusters tries to write all of the wishes. The files count only if no wish is unmet, since one
// edit can take several Clusters along. unmet has the wishes' indexes.
func Clusters(ctx context.Context, wishes []Wish, neighbours func() []delivery.Delivery) (files []File, unmet map[int]*Unmet) {
	byName := map[string][]Wish{}
	for _, wish := range wishes {
		byName[wish.Cluster.GetName()] = append(byName[wish.Cluster.GetName()], wish)
	}
	editor := Editor{Neighbours: neighbours, Want: func(d delivery.Delivery) []*manifest.Object {
		wanted := slices.Clone(d.Written)
		for i, o := range wanted {
			candidates := byName[o.GetName()]
			if at := slices.IndexFunc(candidates, func(w Wish) bool { return cluster.IsVKSCluster(o) && w.isFor(d, o) }); at >= 0 {
				wanted[i] = o.Copy()
				candidates[at].Change(&cluster.Cluster{Object: wanted[i]})
			}
		}
		return wanted
	}}
	// A delivery's first object tells it from the others.
	made := map[**manifest.Object]*Unmet{}
	var deliveries []delivery.Delivery
	for _, wish := range wishes {
		if _, isListed := made[&wish.Delivery.Written[0]]; !isListed {
			made[&wish.Delivery.Written[0]] = nil
			deliveries = append(deliveries, wish.Delivery)
		}
	}
	editor.TryTogether(ctx, deliveries)
	for _, d := range deliveries {
		made[&d.Written[0]] = editor.Make(ctx, d)
	}
	unmet = map[int]*Unmet{}
	for i, wish := range wishes {
		key := &wish.Delivery.Written[0]
		if made[key] == nil {
			continue
		}
		own := slices.DeleteFunc(slices.Clone(made[key].Needs), func(n Need) bool { return n.Object.GetName() != wish.Cluster.GetName() })
		if len(own) > 0 || !slices.ContainsFunc(made[key].Needs, func(n Need) bool { return byName[n.Object.GetName()] != nil }) {
			unmet[i] = &Unmet{made[key].Cause, own}
		}
	}
	return slices.DeleteFunc(editor.Files(), func(file File) bool { return !file.Changed() }), unmet
}
