// Package fix writes generate's changes, less the computed annotations, into the files
// that hold them, for an Argo CD without the plugin.
package fix

import (
	"cmp"
	"context"
	"io"
	"slices"
	"strings"
	"sync"

	"github.com/vks-cmp/vks-cmp/internal/argocd/appset"
	"github.com/vks-cmp/vks-cmp/internal/argocd/delivery"
	"github.com/vks-cmp/vks-cmp/internal/argocd/normalize"
	"github.com/vks-cmp/vks-cmp/internal/argocd/pluginspec"
	"github.com/vks-cmp/vks-cmp/internal/argocd/render"
	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/repo"
	"github.com/vks-cmp/vks-cmp/internal/repo/sourceedit"
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
	"github.com/vks-cmp/vks-cmp/internal/vks/snapshot"
	"github.com/vks-cmp/vks-cmp/internal/vks/syncoption"
)

// Request is one run of `vks-cmp fix`.
type Request struct {
	Paths  []string
	Stdin  io.Reader
	Values pluginspec.Values
	render.Settings
	repo.Scope
	// SnapshotOf gives the project's snapshot of a destination, or nil. It serves where the Values name none.
	SnapshotOf func(destination string) (*snapshot.Snapshot, error)
}

// Run computes the edits, and writes nothing. A fault in one file leaves the others fixed.
// The result's files are those that change, and those that hold a Cluster or were named.
func Run(ctx context.Context, request Request) (result sourceedit.Result, err error) {
	options, err := normalize.NewOptions(request.Values, snapshot.Load)
	if err != nil {
		return result, err
	}
	options.ForFiles = true
	query := repo.Query{
		Paths:      request.Paths,
		Stdin:      request.Stdin,
		Values:     request.Values,
		Settings:   request.Settings,
		Scope:      request.Scope,
		ForEditing: true,
	}
	if query.Skip, err = skipped(request); err != nil {
		return result, err
	}
	tree, err := repo.Collect(ctx, query)
	if err != nil {
		return result, err
	}
	var clusters []*cluster.Cluster
	for _, d := range tree.Deliveries {
		clusters = append(clusters, cluster.Select(d.Written)...)
	}
	states, err := request.statesOf(tree.Deliveries)
	if err := cmp.Or(err, options.CheckOS(clusters)); err != nil {
		return result, err
	}
	f := &fixer{options: options, states: states, Result: sourceedit.Result{Faults: tree.Gaps.Of(repo.Broken).Causes()}}
	for _, gap := range tree.Gaps.Of(repo.Template, repo.Absent, repo.Unread, repo.Doubtful) {
		f.Notes = append(f.Notes, gap.Cause.Error())
	}
	f.editor = sourceedit.Editor{
		Want:       f.want,
		Optional:   f.isOptional,
		Neighbours: sync.OnceValue(func() []delivery.Delivery { return tree.Neighbours(ctx, query) }),
	}
	if !options.Protection.Off {
		f.options.Protection = protectionFor(options.Protection, f.editor.Neighbours())
	}
	for _, input := range tree.Named {
		f.editor.Add(input.Content)
	}
	f.editor.EditTogether(ctx, tree.Deliveries)
	for _, d := range tree.Deliveries {
		f.fix(ctx, d)
	}
	for _, name := range f.editor.TakenAlong(ctx, tree.Deliveries) {
		f.Notes = append(f.Notes, name+" shares an edited file, and gets the same fix")
	}
	// A named file that has a fault is not printed as if it were fine.
	f.Files = slices.DeleteFunc(f.editor.Files(), func(file sourceedit.File) bool {
		return !file.Changed() &&
			slices.ContainsFunc(f.Faults, func(fault error) bool { return strings.HasPrefix(fault.Error(), file.Name+":") })
	})
	return f.Result, ctx.Err()
}

// statesOf loads the snapshot of each destination that has a Cluster.
func (r Request) statesOf(deliveries []delivery.Delivery) (states map[string]*snapshot.Snapshot, err error) {
	states = map[string]*snapshot.Snapshot{}
	if r.SnapshotOf == nil || r.Values.Text(pluginspec.Snapshot) != "" {
		return states, nil
	}
	for _, d := range deliveries {
		if slices.ContainsFunc(d.Written, cluster.IsVKSCluster) {
			if states[d.Server()], err = r.SnapshotOf(d.Server()); err != nil {
				return nil, err
			}
		}
	}
	return states, nil
}

// skipped applies recurse, include and exclude. Unlike a source, a directory is read whole by default.
func skipped(request Request) (func(relative string) bool, error) {
	selects, err := render.Selection(request.Values.Text("include"), request.Values.Text("exclude"))
	_, recurseSet := request.Values[pluginspec.Recurse]
	if !recurseSet && request.Values.Text("include")+request.Values.Text("exclude") == "" {
		return nil, nil
	}
	return func(relative string) bool {
		isTooDeep := recurseSet && !request.Values.On(pluginspec.Recurse) && strings.Contains(relative, "/")
		return !selects(relative) || isTooDeep
	}, err
}

// protectionFor fits the protection to the Applications that deliver Clusters. It is one for the whole run,
// since Clusters of different Applications may share a file.
func protectionFor(asked normalize.Protection, deliveries []delivery.Delivery) normalize.Protection {
	for _, d := range deliveries {
		if d.App == nil || !slices.ContainsFunc(d.Objects, cluster.HoldsNodes) {
			continue
		}
		asked.Confirms = true
		for _, action := range normalize.Actions {
			// RollingSync starts a sync again and again, so nobody gets to confirm a prune.
			isNeverAsked := action == syncoption.Prune && appset.SyncsInSteps(d.Owner)
			if d.App.HasSyncOption(action+"=false") || d.App.ApprovesDeletions() || isNeverAsked {
				asked.Never = append(asked.Never, action)
			}
		}
	}
	return asked
}

type fixer struct {
	sourceedit.Result
	options normalize.Options
	editor  sourceedit.Editor
	// states are by destination.
	states map[string]*snapshot.Snapshot
}

func (f *fixer) normalized(d delivery.Delivery) (normalize.Result, error) {
	options := f.options
	options.Namespace, options.Snapshot = d.Namespace, cmp.Or(options.Snapshot, f.states[d.Server()])
	return normalize.Objects(d.Written, options)
}

func (f *fixer) want(d delivery.Delivery) []*manifest.Object {
	if normalized, err := f.normalized(d); err == nil {
		return normalized.Objects
	}
	return d.Written
}

// isOptional holds for the sync option without the protection, since the Application's own does as well.
func (f *fixer) isOptional(need sourceedit.FieldChange) bool {
	return f.options.Protection.Off && need.Path.Within(cluster.SyncOptionsPath)
}

func (f *fixer) fix(ctx context.Context, d delivery.Delivery) {
	normalized, err := f.normalized(d)
	if err != nil {
		f.Faults = append(f.Faults, err)
		return
	}
	f.Notes = append(f.Notes, normalized.Warnings...)
	failure := f.editor.Edit(ctx, d)
	switch {
	case failure == nil:
		f.noteStripped(d)
	case len(failure.Changes) == 0 || failure.Changes[0].Object.InFile() ||
		slices.ContainsFunc(failure.Changes, func(n sourceedit.FieldChange) bool { return !f.isOptional(n) }):
		f.Faults = append(f.Faults, failure.Err(d.Redact))
	default:
		const note = "the sync option has no place in the source's files; `vks-cmp patch` sets it on the Application"
		f.Notes = append(f.Notes, failure.Changes[0].Object.Errorf(nil, note).Error())
	}
}

func (f *fixer) noteStripped(d delivery.Delivery) {
	for _, c := range cluster.Select(d.Written) {
		if removed := cluster.Strip(c.Copy().Object, cluster.IsByServer); len(removed) > 0 && c.InFile() {
			f.Notes = append(
				f.Notes,
				c.Errorf(removed[0], "removed %s and the API server's other fields, which cannot be applied", removed[0]).Error(),
			)
		}
	}
}
