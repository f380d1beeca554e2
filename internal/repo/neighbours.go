package repo

import (
	"context"
	"slices"

	"github.com/vks-cmp/vks-cmp/internal/argocd/delivery"
	"github.com/vks-cmp/vks-cmp/internal/base/filetree"
	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/repo/config"
)

// Neighbours returns all that may read a file of the tree: its own deliveries, and the others of its repositories,
// whether they are excluded, opted out or not. One that does not render here stands for its files, and fails to render.
func (t Tree) Neighbours(ctx context.Context, query Query) []delivery.Delivery {
	var roots []string
	for _, path := range query.Paths {
		root := filetree.RootOf(path)
		if root != "" && path != "-" && !t.isAllOf(root, query) && !slices.Contains(roots, root) {
			roots = append(roots, root)
		}
	}
	project := config.Project{Root: query.Project.Root, Repositories: query.Project.Repositories}.WithRunningOf(query.Project)
	everything := Scope{Project: project, Checkouts: query.Checkouts, ServedVersions: query.ServedVersions}
	// The only error is the context's, which the caller meets again.
	others, _ := Collect(
		ctx,
		Query{Paths: roots, Settings: query.Settings, Scope: everything, ForEditing: true, rendersOptedOut: true},
	)

	neighbours := slices.Concat(t.Deliveries, others.Deliveries)
	for _, gap := range slices.Concat(t.Gaps, others.Gaps) {
		// With the user's own values, a chart may render that does not by itself.
		isRenderedHere := gap.Node == nil && slices.ContainsFunc(t.Deliveries, func(d delivery.Delivery) bool {
			return !gap.Path.IsZero() && d.Path.Key() == gap.Path.Key()
		})
		if len(gap.Files) > 0 && !isRenderedHere {
			neighbours = append(neighbours, gap.asDelivery())
		}
	}
	return neighbours
}

// isAllOf reports whether the query left out nothing of a repository.
func (t Tree) isAllOf(root string, query Query) bool {
	namesRoot := slices.ContainsFunc(query.Paths, func(path string) bool { return filetree.KeyOf(path) == filetree.KeyOf(root) })
	excludes := query.Skip != nil || len(query.Project.Exclude)+len(query.Exclude) > 0
	return namesRoot && !excludes && !t.skipsOptedOut
}

func (g Gap) asDelivery() delivery.Delivery {
	d := delivery.Delivery{Source: g.Path.InWorkTree(), Path: g.Path, Reads: g.Files}
	d.Render = func(context.Context, delivery.Edits) ([]*manifest.Object, error) { return nil, g.Cause }
	if g.Node != nil {
		d.App, d.Owner = g.Node.App, g.Node.Written
	}
	return d
}
