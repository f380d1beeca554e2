package repo

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/vks-cmp/vks-cmp/internal/argocd"
	"github.com/vks-cmp/vks-cmp/internal/argocd/appset"
	"github.com/vks-cmp/vks-cmp/internal/argocd/delivery"
	"github.com/vks-cmp/vks-cmp/internal/argocd/pluginspec"
	"github.com/vks-cmp/vks-cmp/internal/argocd/render"
	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/base/report"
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
	// Skip, if set, leaves out a file that was found below dir.
	Skip func(dir, path string) bool
	Scope
	// at is as in Repo.
	at func(context.Context, argocd.Application, int) (*Repo, error)
}

// Collection is what a Query's paths stand for.
type Collection struct {
	Deliveries []delivery.Delivery
	// Applications are all that were met, whatever they deliver.
	Applications []Application
	Foreign      []ForeignSource
	// Guesses tell of Applications whose Clusters depend on a live generator.
	Guesses []error
	// Named are the files that the user named, and that could be read.
	Named []Input
	// Unread are the sources that are not in the work tree.
	Unread []error
	// Doubts are about sources that were read, but perhaps not as Argo CD reads them.
	Doubts []error
	// Faults are the files and sources that could not be read. The rest is still collected.
	Faults []error
}

// Application is one that is written or generated.
type Application struct {
	*appset.Instance
	Owner *manifest.Object
	// Unread is set where a source of it is among the Collection's Unread.
	Unread bool
}

// ForeignSource is a source that is never read from the work tree.
type ForeignSource struct {
	Owner              *manifest.Object
	Application, Cause string
	// Held differs if anything differs that this repository says of it.
	Held string
}

// Gaps are findings for what was not read, since a report must not look complete without it.
func (c Collection) Gaps() report.Findings {
	var findings report.Findings
	findings.AddFault(report.Error, report.Unreadable, errors.Join(c.Faults...), "correct it; what it holds was not judged")
	findings.AddFault(report.Unknown, report.NotChecked, errors.Join(c.Unread...),
		`give the source's repository with --repo, or annotate the Application vks-cmp/managed: "false" if it has no Cluster`)
	findings.AddFault(
		report.Unknown,
		report.NotChecked,
		errors.Join(c.Doubts...),
		"correct that, so that it is judged as Argo CD reads it",
	)
	findings.AddFault(
		report.Unknown,
		report.NotChecked,
		errors.Join(c.Guesses...),
		"check the generated Applications: `kubectl get applications -o yaml | vks-cmp check - --repo .`",
	)
	if len(c.Foreign) > 0 {
		var names []string
		for _, source := range c.Foreign {
			names = append(names, source.Application)
		}
		findings.Add(report.Unknown, report.NotChecked, c.Foreign[0].Owner, nil,
			fmt.Sprintf("a source cannot be read: %s (of this sort: %s)", c.Foreign[0].Cause, strings.Join(slices.Compact(names), ", ")),
			"list the Supervisors in "+config.FileName+`, or annotate an Application vks-cmp/managed: "false" if it has no Cluster`)
	}
	return findings
}

// CollectProject is Collect for the whole of a project's repository. Outside any, it finds nothing.
func CollectProject(ctx context.Context, project config.Project) (Collection, error) {
	if project.Root == "" {
		return Collection{}, nil
	}
	return Collect(ctx, Query{
		Paths:    []string{project.Root},
		Scope:    Scope{Project: project},
		Settings: render.Settings{Version: project.Version()},
	})
}

// UnreadFor returns the faults of what may hold Clusters of one of the project's Supervisors.
func (c Collection) UnreadFor(config.SupervisorConfig) []error {
	return slices.Concat(c.Faults, c.Unread)
}

// Objects are those of every delivery, as they are written.
func (c Collection) Objects() (objects []*manifest.Object) {
	for _, d := range c.Deliveries {
		objects = append(objects, d.Written...)
	}
	return objects
}

// CollectWhole is Collect for a caller that can use nothing unless all was read.
func CollectWhole(ctx context.Context, query Query) (Collection, error) {
	collection, err := Collect(ctx, query)
	return collection, errors.Join(append(collection.Faults, err)...)
}

// CollectApplications is CollectWhole for what Applications deliver, of which there must be some.
func CollectApplications(ctx context.Context, query Query) ([]delivery.Delivery, error) {
	collection, err := CollectWhole(ctx, query)
	deliveries := slices.DeleteFunc(collection.Deliveries, func(d delivery.Delivery) bool { return d.App == nil })
	switch {
	case err != nil || len(deliveries) > 0:
		return deliveries, err
	case len(collection.Unread) > 0:
		return nil, collection.Unread[0]
	case len(collection.Foreign) > 0:
		return nil, collection.Foreign[0].Owner.Errorf(nil, "a source cannot be read: %s", collection.Foreign[0].Cause)
	}
	return nil, fmt.Errorf(
		"%s: holds no Application; for one without a file, pipe in `kubectl get application NAME -o yaml` and give --repo",
		query.Paths[0],
	)
}

// Neighbours returns the deliveries that query gave, and the others of the repositories that its paths lie in.
func (c Collection) Neighbours(ctx context.Context, query Query) []delivery.Delivery {
	var roots []string
	for _, path := range query.Paths {
		root := render.GitRoot(path)
		isCollected := RealPath(root) == RealPath(path) && query.Skip == nil && len(query.Project.Exclude) == 0
		if root != "" && path != "-" && !isCollected && !slices.Contains(roots, root) {
			roots = append(roots, root)
		}
	}
	// What does not render today has nothing that an edit could change.
	others, _ := Collect(
		ctx,
		Query{Paths: roots, Settings: query.Settings, Scope: Scope{Project: config.Project{Repositories: query.Project.Repositories}}},
	)
	return slices.Concat(c.Deliveries, others.Deliveries)
}
