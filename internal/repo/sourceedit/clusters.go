package sourceedit

import (
	"cmp"
	"context"
	"slices"

	"github.com/vks-cmp/vks-cmp/internal/argocd/delivery"
	"github.com/vks-cmp/vks-cmp/internal/base/filetree"
	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
)

// ClusterEdit is a change to one Cluster, which is to be written into its source.
type ClusterEdit struct {
	Delivery delivery.Delivery
	// Cluster has the namespace that it would get.
	Cluster *cluster.Cluster
	Change  func(*cluster.Cluster)
}

// isFor reports whether an object of a delivery is the edit's Cluster. A source that was given by itself stands for each
// Application of it.
func (edit ClusterEdit) isFor(d delivery.Delivery, o *manifest.Object) bool {
	namespace := cmp.Or(o.GetNamespace(), d.Namespace)
	if namespace != edit.Cluster.GetNamespace() && namespace != "" && edit.Cluster.GetNamespace() != "" {
		return false
	}
	isSameSource := isSamePath(d.Source, edit.Delivery.Source)
	if d.App != nil && edit.Delivery.App != nil {
		return isSameSource && d.App.QualifiedName() == edit.Delivery.App.QualifiedName() && d.Server() == edit.Delivery.Server()
	}
	isSameFile := o.InFile() && edit.Cluster.InFile() && isSamePath(o.File, edit.Cluster.File)
	return isSameSource || isSameFile
}

func isSamePath(a, b string) bool { return a == b || filetree.KeyOf(a) == filetree.KeyOf(b) }

// Clusters tries to write all of the edits. The files count only if every edit is made, since one
// edit can take several Clusters along. failures has the indexes of those that cannot be made.
func Clusters(
	ctx context.Context,
	edits []ClusterEdit,
	neighbours func() []delivery.Delivery,
) (files []File, failures map[int]*EditError) {
	byName := map[string][]ClusterEdit{}
	for _, edit := range edits {
		byName[edit.Cluster.GetName()] = append(byName[edit.Cluster.GetName()], edit)
	}
	editor := Editor{Neighbours: neighbours, overrides: true, Want: func(d delivery.Delivery) []*manifest.Object {
		wanted := slices.Clone(d.Written)
		for i, o := range wanted {
			candidates := byName[o.GetName()]
			if at := slices.IndexFunc(candidates, func(edit ClusterEdit) bool { return cluster.IsVKSCluster(o) && edit.isFor(d, o) }); at >= 0 {
				wanted[i] = o.Copy()
				candidates[at].Change(&cluster.Cluster{Object: wanted[i]})
			}
		}
		return wanted
	}}
	made := map[delivery.ID]*EditError{}
	var deliveries []delivery.Delivery
	for _, edit := range edits {
		if _, isListed := made[edit.Delivery.ID()]; !isListed {
			made[edit.Delivery.ID()] = nil
			deliveries = append(deliveries, edit.Delivery)
		}
	}
	editor.EditTogether(ctx, deliveries)
	for _, d := range deliveries {
		made[d.ID()] = editor.Edit(ctx, d)
	}
	editor.dropRedundantOverrides(ctx, deliveries)
	failures = map[int]*EditError{}
	for i, edit := range edits {
		key := edit.Delivery.ID()
		if made[key] == nil {
			continue
		}
		own := slices.DeleteFunc(
			slices.Clone(made[key].Changes),
			func(change FieldChange) bool { return change.Object.GetName() != edit.Cluster.GetName() },
		)
		if len(own) > 0 ||
			!slices.ContainsFunc(made[key].Changes, func(change FieldChange) bool { return byName[change.Object.GetName()] != nil }) {
			failures[i] = &EditError{made[key].Cause, own}
		}
	}
	return slices.DeleteFunc(editor.Files(), func(file File) bool { return !file.Changed() }), failures
}
