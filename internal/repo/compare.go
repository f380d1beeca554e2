package repo

import (
	"context"
	"fmt"
	"slices"

	"github.com/vks-cmp/vks-cmp/internal/base/filetree"
	"github.com/vks-cmp/vks-cmp/internal/repo/config"
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
)

// Comparison is what Argo CD runs from the whole of a repository, on each side of a change.
type Comparison struct {
	Sides
	Base, Head Tree
	// Changes are the files that differ.
	Changes []ChangedFile
	// shown has the Clusters and TKCs that the query's paths stand for, by destination and title. It is nil for all.
	shown map[[2]string]bool
}

// ChangedFile is one that comes, goes or changes.
type ChangedFile struct {
	filetree.Change
	// IsExcluded is set for one that both revisions exclude.
	IsExcluded bool
}

// Compare collects both sides whole. The query's paths only say what is to be shown, and which packages get its values.
// Both sides take Argo CD's snapshot from one project, since merging a new snapshot does nothing to Argo CD.
func (s Sides) Compare(ctx context.Context, query Query, withArgoCDOf config.Project) (c Comparison, err error) {
	c = Comparison{Sides: s}
	query.Project, query.Version = s.Project.Since(s.BaseProject), query.Version.Or(s.BaseProject.Version())
	query.Project = query.Project.WithRunningOf(withArgoCDOf)
	query.rendersOptedOut, query.ChecksRendering = true, true
	s.shared.scope = query.Scope
	names, err := s.namesOf(query.Paths)
	if err != nil {
		return c, err
	}
	query.changed = pathSet{}
	for _, change := range filetree.Diff(s.Before, s.After) {
		c.Changes = append(c.Changes, ChangedFile{change, query.Excludes(change.Name)})
		query.changed[change.Name] = true
	}

	query.revision = commitBefore
	base, err := s.gather(ctx, query, s.Before, names, nil)
	if err != nil {
		return c, err
	}
	c.Base = base.settle(nil)
	if len(c.Changes) > 0 {
		query.revision = commitAfter
	}
	head, err := s.gather(ctx, query, s.After, names, c.Base.onlyLiveKeys())
	if err != nil {
		return c, err
	}
	wereOwned := map[string]bool{}
	for _, node := range c.Base.Nodes {
		wereOwned[node.Key] = wereOwned[node.Key] || len(node.Owners) > 0
	}
	c.Head = head.settle(wereOwned)
	head.addInterims(c.Base.Nodes, c.Head.Nodes)
	if !slices.Contains(names, ".") {
		c.shown = shownBy(query.Paths, c.Base, c.Head)
	}
	return c, ctx.Err()
}

func (s Sides) namesOf(paths []string) (names []string, err error) {
	for _, typed := range paths {
		name, isInside := s.NameOf(typed)
		if !isInside {
			return nil, fmt.Errorf("--base: %s is not a path in the repository at %s", typed, s.After)
		}
		if !s.Before.Join(name).Exists() && !s.After.Join(name).Exists() && !s.clone.disk.Join(name).Exists() {
			return nil, s.After.Join(name).Err()
		}
		names = append(names, name)
	}
	return names, nil
}

// gather reads one side. names are the user's paths. onlyLiveInBase is nil for the base itself.
func (s Sides) gather(
	ctx context.Context,
	query Query,
	root filetree.Path,
	names []string,
	onlyLiveInBase map[string]bool,
) (*collector, error) {
	query.Project = query.Project.In(root)
	c := newCollector(ctx, query, s.shared)
	c.repos.side = &Repo{root: root, Settings: query.Settings, all: c.repos, clone: s.clone, commit: query.revision}
	if query.Repo != "" {
		name, isInside := s.NameOf(query.Repo)
		if !isInside {
			return nil, fmt.Errorf("--base: %s is not a path in the repository at %s", query.Repo, s.After)
		}
		// A side that lacks the directory has none of its sources.
		c.repos.side.root, _ = root.Join(name).AsRoot()
	}
	if err := c.readRunning(root); err != nil {
		return nil, err
	}
	if c.running != nil {
		c.running.onlyLiveInBase = onlyLiveInBase
	}
	c.addCheckouts(root)
	for _, name := range names {
		if len(query.Values) > 0 && root.Join(name).Exists() {
			c.addPath(root.Join(name), query.Values)
		}
	}
	c.addDirectory(root, nil)
	if tip, fork := s.trunk(); !tip.IsZero() {
		c.addTrunk(tip, fork)
	}
	return c, nil
}

func shownBy(paths []string, trees ...Tree) map[[2]string]bool {
	shown := map[[2]string]bool{}
	for _, tree := range trees {
		for _, d := range tree.narrow(paths).Deliveries {
			for _, o := range d.Select(cluster.HoldsNodes) {
				key := [2]string{d.Server(), o.QualifiedName()}
				shown[key] = shown[key] || d.IsAskedFor(o)
			}
		}
	}
	return shown
}

// Shows reports whether the user's paths stand for a Cluster, which is given as NAMESPACE/NAME.
func (c Comparison) Shows(destination, name string) bool {
	return c.shown == nil || c.shown[[2]string{destination, name}]
}
