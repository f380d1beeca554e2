package repo

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/vks-cmp/vks-cmp/internal/argocd/delivery"
	"github.com/vks-cmp/vks-cmp/internal/argocd/pluginspec"
	"github.com/vks-cmp/vks-cmp/internal/argocd/render"
	"github.com/vks-cmp/vks-cmp/internal/base/filetree"
	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/repo/config"
)

// Query says what to collect.
type Query struct {
	Paths []string
	Stdin io.Reader
	// Repo holds Applications' sources; the default is each file's Git root.
	Repo string
	// Values apply to charts and kustomizations that no Application renders.
	Values pluginspec.Values
	render.Settings
	// Namespace is that of objects which get none from an Application.
	Namespace string
	// Skip, if set, leaves out a file that was found below a directory, by its path from there.
	Skip func(relative string) bool
	Scope
	// ForEditing reads every source from the work tree, whatever its revision, since only those files can be edited.
	ForEditing bool
	// FindsApplications looks in the whole of a project's repository for the Applications that render the paths.
	FindsApplications bool
	// ChecksRendering also renders each Application at the commit that Argo CD has synced, for Delivery.Synced.
	ChecksRendering bool
	// rendersOptedOut is for a caller that must see all that Argo CD runs, which ignores our annotation.
	rendersOptedOut bool
	// changed has the names of the files that a change touches. Whatever objects they hold are read.
	changed pathSet
	// revision stands for the hash of the commit that holds the files. It is "" outside a Comparison.
	revision string
	// rendersTemplates also takes what a set's template would make of a generator that gives no result.
	rendersTemplates bool
}

// Collect finds every object as it would be applied: through its Application where
// the paths or Argo CD's snapshot hold one, and otherwise as written.
func Collect(ctx context.Context, query Query) (Tree, error) {
	shared := newWorkspace(ctx, query.Scope)
	shared.readsRevisions = !query.ForEditing
	defer shared.close()
	c := newCollector(ctx, query, shared)
	isPart := query.isPartOfProject()
	if !isPart && !query.IsWholeRepository() {
		c.gather()
		return c.settle(nil), ctx.Err()
	}

	root := c.repos.Of(query.Project.Root).root
	if err := c.readRunning(root); err != nil {
		return Tree{}, err
	}
	c.addCheckouts(root)
	c.gather()
	if !isPart {
		return c.settle(nil), ctx.Err()
	}
	c.addDirectory(root, nil)
	return c.settle(nil).narrow(query.Paths), ctx.Err()
}

// CollectNode is Collect for one Application or ApplicationSet that the caller holds, and may have edited.
// It reads the work tree, and does not follow the Applications that this one delivers.
func (r *Repos) CollectNode(ctx context.Context, written *manifest.Object) *Node {
	c := newCollector(ctx, Query{Settings: r.Settings, Scope: r.Scope, rendersTemplates: true}, r.workspace())
	c.repos = r
	node := c.newNode(written, delivery.Delivery{}, nil)
	c.renderBatch()
	return node
}

// CollectProject is Collect for the whole of a project's repository. Outside any, it finds nothing.
func CollectProject(ctx context.Context, scope Scope) (Tree, error) {
	if scope.Project.Root == "" {
		return Tree{}, nil
	}
	return Collect(ctx, Query{Paths: []string{scope.Project.Root}, Scope: scope, Settings: render.Settings{Version: scope.Project.Version()}})
}

// CollectWhole is Collect for a caller that can use nothing if anything is broken.
func CollectWhole(ctx context.Context, query Query) (Tree, error) {
	tree, err := Collect(ctx, query)
	return tree, errors.Join(tree.Gaps.Err(), err)
}

// CollectApplications is CollectWhole for what Applications deliver, of which there must be some.
func CollectApplications(ctx context.Context, query Query) (Tree, error) {
	tree, err := CollectWhole(ctx, query)
	tree.Deliveries = slices.DeleteFunc(tree.Deliveries, func(d delivery.Delivery) bool { return d.App == nil })
	tree.Gaps = slices.DeleteFunc(tree.Gaps, func(gap Gap) bool { return gap.Node == nil })
	if err != nil || len(tree.Deliveries) > 0 {
		return tree, err
	}
	if unread := tree.Gaps.Of(Absent, Unread, Foreign); len(unread) > 0 {
		return tree, unread[0].Cause
	}
	const cure = "for one without a file, pipe in `kubectl get application NAME -o yaml` and give --repo"
	return tree, fmt.Errorf("%s: holds no Application; %s", query.Paths[0], cure)
}

// IsWholeRepository reports whether one of the paths is the repository's root.
func (q Query) IsWholeRepository() bool {
	return slices.ContainsFunc(
		q.Paths,
		func(path string) bool {
			return q.Project.Root != "" && filetree.KeyOf(path) == filetree.KeyOf(q.Project.Root)
		},
	)
}

// isPartOfProject reports whether the paths are to be read as parts of a project's repository.
func (q Query) isPartOfProject() bool {
	// The user's own values ask for a package by itself.
	if !q.FindsApplications || q.Repo != "" || len(q.Values) > 0 || !config.Exists(q.Project.Root) || q.IsWholeRepository() {
		return false
	}
	isOutside := func(path string) bool {
		return !filetree.IsWithin(filetree.KeyOf(q.Project.Root), filetree.KeyOf(path))
	}
	return !slices.ContainsFunc(q.Paths, isOutside)
}
