package change

import (
	"cmp"
	"context"
	"path"
	"slices"
	"strings"

	"github.com/vks-cmp/vks-cmp/internal/argocd/delivery"
	"github.com/vks-cmp/vks-cmp/internal/base/filetree"
	"github.com/vks-cmp/vks-cmp/internal/repo"
	"github.com/vks-cmp/vks-cmp/internal/repo/config"
	"github.com/vks-cmp/vks-cmp/internal/supervisors"
)

// Request names a change: the work tree, merged into a revision.
type Request struct {
	// Base is the revision that the work tree is to be merged into.
	Base   string
	Query  repo.Query
	Router *supervisors.Router
	// Outputs are files that this run writes. They are no part of the change.
	Outputs []string
}

// Read opens both sides and their Supervisors, and lists the change. The caller must close it.
func Read(ctx context.Context, request Request) (c *Change, err error) {
	sides, err := repo.OpenSides(ctx, request.Query.Paths[0], request.Base, request.Outputs...)
	if err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			sides.Close()
		}
	}()

	// Each side has its own project file and snapshots. A --snapshot that Git does not track serves both from the disk.
	var givenBefore, givenAfter filetree.Path
	given, isInside := sides.NameOf(request.Router.SnapshotFile)
	if request.Router.SnapshotFile != "" && isInside && sides.After.Join(given).Exists() {
		givenBefore, givenAfter = sides.Before.Join(given), sides.After.Join(given)
	}
	baseRouter, router := request.Router.In(sides.BaseProject, givenBefore), request.Router.In(sides.Project, givenAfter)

	request.Query.ServedVersions = router.ServedVersions
	waitForSnapshots := router.Preload()
	compare := func(withArgoCDOf config.Project) (repo.Comparison, error) {
		both, err := sides.Compare(ctx, request.Query, withArgoCDOf)
		waitForSnapshots()
		return both, cmp.Or(err, router.Place(both.Base.Deliveries), router.Place(both.Head.Deliveries))
	}
	both, err := compare(sides.Project)
	if err != nil {
		return nil, err
	}
	states, err := statesOf(ctx, both, router)
	if err != nil {
		return nil, err
	}

	staleness := router.TakeStaleness()
	// The caller's router has the same project, and would tell of Argo CD's snapshot again.
	request.Router.TakeStaleness()

	var baseStates States
	isSnapshot := func(file repo.ChangedFile) bool { return file.Name == given || path.Ext(file.Name) == ".snapshot" }
	readsChangedSnapshot := slices.ContainsFunc(both.Changes, isSnapshot) && !router.Live
	if readsChangedSnapshot || !slices.Equal(both.BaseProject.Supervisors, both.Project.Supervisors) {
		// A snapshot of the base that cannot be read may be just what the change mends. Nothing is known of it then.
		baseStates, _ = statesOf(ctx, both, baseRouter)
	}
	c = List(ctx, both, states, baseStates)
	c.Staleness = staleness
	if !changesArgoCDsSnapshot(sides) {
		return c, ctx.Err()
	}

	// The base's snapshot may show other routes. If it cannot be read, the base knows none.
	baseProject := sides.BaseProject
	if _, err := baseProject.Running(); err != nil {
		baseProject = config.Project{}
	}
	if both, err = compare(baseProject); err != nil {
		return nil, err
	}
	baseStates, _ = statesOf(ctx, both, baseRouter)
	c.ByBase = listByBase(ctx, both, baseStates)
	return c, ctx.Err()
}

func changesArgoCDsSnapshot(sides repo.Sides) bool {
	old, current := sides.BaseProject.ArgoCD, sides.Project.ArgoCD
	before, after := sides.Before.Join(old.SnapshotPath()), sides.After.Join(current.SnapshotPath())
	if !before.Exists() && !after.Exists() {
		return false
	}
	return before.StoredHash() != after.StoredHash() || old.Snapshot != current.Snapshot || old.Context != current.Context
}

// Sides are the two revisions as Git stores them.
func (c *Change) Sides() repo.Sides { return c.both.Sides }

// NameOf names a file from the repository's root. It takes one as messages spell it, and leaves one alone that lies outside.
func (c *Change) NameOf(spelled string) string {
	if spelled == "" {
		return ""
	}
	// A file of the base is spelled with its revision.
	if name, isOfBase := strings.CutPrefix(spelled, c.both.Ref+":"); isOfBase {
		return name
	}
	if name, isInside := c.both.NameOf(spelled); isInside {
		return name
	}
	return spelled
}

// Close ends the programs that read the two revisions.
func (c *Change) Close() { c.both.Close() }

// statesOf opens every Supervisor that either side delivers to, and every snapshot that the project lists.
func statesOf(ctx context.Context, both repo.Comparison, router *supervisors.Router) (States, error) {
	deliveries := slices.Concat(both.Head.Deliveries, both.Base.Deliveries)
	for _, node := range slices.Concat(both.Head.Nodes, both.Base.Nodes) {
		if !node.IsSet() && len(node.Deliveries) == 0 {
			deliveries = append(deliveries, delivery.Delivery{App: node.App, Namespace: node.App.DestinationNamespace()})
		}
	}
	states := States{}
	sites, err := router.Route(ctx, deliveries)
	for _, site := range sites {
		for _, d := range site.Deliveries {
			states[d.Server()] = site.Snapshot
		}
		if !router.UsesProject() {
			states[""] = site.Snapshot
		}
	}
	if err != nil || router.Live || !router.UsesProject() {
		return states, err
	}
	for _, entry := range router.Project.Supervisors {
		if states[entry.Destination], err = router.SnapshotOf(entry.Destination); err != nil {
			return states, err
		}
	}
	return states, nil
}
