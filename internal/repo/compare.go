package repo

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/vks-cmp/vks-cmp/internal/argocd"
	"github.com/vks-cmp/vks-cmp/internal/argocd/delivery"
	"github.com/vks-cmp/vks-cmp/internal/argocd/render"
	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/base/parallel"
	"github.com/vks-cmp/vks-cmp/internal/repo/config"
)

// Comparison is what a Query's paths stand for where the work tree was forked from a Git revision, and in the work tree.
// Each delivery's Source is spelled as in the work tree.
type Comparison struct {
	Base, Head Tree
	// Changes are the files that differ, in the whole repository.
	Changes []Change
	// BaseProject is the base's project file. Its Root is the base's checkout, which exists until Close.
	BaseProject config.Project
	// Project is the work tree's.
	Project config.Project

	root   string
	shared *workspace
}

// Change is a file that comes, goes or changes.
type Change struct {
	// Path is spelled from the working directory, and Relative from the repository's root.
	Path, Relative string
	// IsInScope is false for a file outside the query's paths, and IsExcluded is set for one that both revisions exclude.
	IsInScope, IsExcluded bool
	// ShowsOurs is set where its text spells a Cluster or an Application, before or after.
	ShowsOurs bool
	// Fingerprint stands for its content, before and after.
	Fingerprint string
}

// Close removes the checkouts.
func (c Comparison) Close() {
	if c.shared != nil {
		c.shared.remove()
	}
}

// InBase spells a path of the work tree as its counterpart in the base's checkout. It is "" for one outside the repository.
func (c Comparison) InBase(path string) string {
	absoluteRoot, _ := filepath.Abs(c.root)
	absolute, _ := filepath.Abs(path)
	if path == "-" || !render.Within(absoluteRoot, absolute) {
		return ""
	}
	return filepath.Join(c.shared.base, strings.TrimPrefix(absolute, absoluteRoot))
}

// Compare collects both trees, and leaves the work tree and the index alone.  The caller closes the Comparison.
func Compare(ctx context.Context, ref string, query Query) (c Comparison, err error) {
	c = Comparison{root: cmp.Or(render.GitRoot(query.Paths[0]), render.GitRoot(".")), Project: query.Project}
	defer func() {
		if err != nil {
			c.Close()
		}
	}()
	if c.root == "" {
		return c, fmt.Errorf("--base: %s is in no Git repository", query.Paths[0])
	}
	c.shared = &workspace{readsRevisions: true, baseRef: ref}
	if err := c.checkOutBase(ctx, ref); err != nil {
		return c, fmt.Errorf("--base: %w", err)
	}
	// One that cannot be read excludes nothing.
	c.BaseProject, _ = config.Load(c.shared.base)
	query.Project, query.Version = query.Project.Since(c.BaseProject), query.Version.Or(c.BaseProject.Version())
	query.rendersOptedOut = true
	c.shared.scope = query.Scope

	baseQuery, headQuery, err := c.split(query)
	if err != nil {
		return c, err
	}
	head, base := newCollector(ctx, headQuery, c.shared), newCollector(ctx, baseQuery, c.shared)
	changed, err := c.findChanges(query, base.repos.at(c.shared.base), head.repos.at(c.root))
	if err != nil {
		return c, err
	}
	head.gather()
	base.gather()
	c.Base = base.settle(nil)
	wereOwned := map[string]bool{}
	for _, node := range c.Base.Nodes {
		wereOwned[node.Key] = wereOwned[node.Key] || len(node.Owners) > 0
	}
	c.Head = head.settle(wereOwned)
	c.renderInterim(ctx, head, changed)
	c.shared.respell(&c.Base)
	c.shared.respell(&c.Head)
	return c, ctx.Err()
}

// checkOutBase takes the merge base, since merging the work tree does not undo what the revision has gained meanwhile.
func (c *Comparison) checkOutBase(ctx context.Context, ref string) (err error) {
	if _, err := git(ctx, c.root, nil, "rev-parse", "--git-dir"); err != nil {
		return err
	}
	commit := commitOf(ctx, c.root, ref)
	if commit == "" {
		return fmt.Errorf("the repository has no revision %q; a shallow clone needs `git fetch` first", ref)
	}
	commit = cmp.Or(mergeBase(ctx, c.root, commit, "HEAD"), commit)
	c.shared.base, err = c.shared.checkOut(ctx, c.shared.cloneOf(c.root), commit, ref)
	return err
}

// split gives each tree the paths that it has.
func (c *Comparison) split(query Query) (base, head Query, err error) {
	base, head = query, query
	base.Paths, head.Paths, base.Project.Root = nil, nil, c.shared.base
	for _, path := range query.Paths {
		old := c.InBase(path)
		if old == "" {
			return base, head, fmt.Errorf("--base: %s is not a path in the repository at %s", path, c.root)
		}
		_, oldErr := os.Lstat(old)
		if oldErr == nil {
			base.Paths = append(base.Paths, old)
		}
		// A path that only the base has was deleted.
		if _, err := os.Lstat(path); err == nil || oldErr != nil {
			head.Paths = append(head.Paths, path)
		}
	}
	if query.Repo != "" {
		if base.Repo = c.InBase(query.Repo); base.Repo == "" {
			return base, head, fmt.Errorf("--base: %s is not a path in the repository at %s", query.Repo, c.root)
		}
	}
	return base, head, nil
}

// findChanges compares the files themselves. Git's diff would run the user's filters, and pass over what the index hides.
func (c *Comparison) findChanges(query Query, base, head *Repo) (changed overlap, err error) {
	before, baseErr := base.listing()
	after, headErr := head.listing()
	if err := cmp.Or(baseErr, headErr); err != nil {
		return changed, err
	}
	names := slices.Compact(slices.Sorted(slices.Values(slices.Concat(before.All, after.All))))
	scope := pathSet{}
	for _, path := range query.Paths {
		scope.add(RealPath(path))
	}
	realRoot := RealPath(c.root)
	var differing []string
	for _, name := range names {
		path := filepath.Join(realRoot, name)
		old, current := contentOf(filepath.Join(base.Root, name)), contentOf(path)
		if head.ignored().holds(path) {
			current = nil
		}
		if bytes.Equal(old, current) && (old == nil) == (current == nil) {
			continue
		}
		differing = append(differing, path)
		c.Changes = append(c.Changes, Change{
			Path:        filepath.Join(c.root, name),
			Relative:    name,
			IsInScope:   scope.holds(path),
			IsExcluded:  query.Excludes(name),
			ShowsOurs:   showsOurs(name, old) || showsOurs(name, current),
			Fingerprint: fmt.Sprintf("%x %x", sha256.Sum256(old), sha256.Sum256(current)),
		})
	}
	return newOverlap(differing), nil
}

// contentOf returns a file's bytes or a symlink's target, and nil for anything else.
func contentOf(path string) []byte {
	info, err := os.Lstat(path)
	if err != nil {
		return nil
	}
	if target, err := os.Readlink(path); info.Mode()&os.ModeSymlink != 0 && err == nil {
		return []byte("-> " + target)
	}
	if !info.Mode().IsRegular() {
		return nil
	}
	data, err := manifest.ReadFile(path, manifest.MaxSnapshotBytes)
	if err != nil {
		// What cannot be read differs from everything.
		return []byte(path)
	}
	return append([]byte{}, data...)
}

// renderInterim renders each Application of the base that syncs by itself, and that changes or goes together with its files.
func (c *Comparison) renderInterim(ctx context.Context, head *collector, changed overlap) {
	unchanged := map[string]bool{}
	for _, node := range c.Head.Nodes {
		unchanged[node.Key+sourcesOf(node)] = true
	}
	racing := slices.DeleteFunc(slices.Clone(c.Base.Nodes), func(node *Node) bool {
		return node.IsSet() || !node.App.AutoSyncs() || !changed.touches(node.footprint) || unchanged[node.Key+sourcesOf(node)]
	})
	interims := parallel.Map(racing, func(node *Node) *Interim {
		var interim Interim
		common := delivery.Delivery{App: node.App, Namespace: node.App.DestinationNamespace()}
		for _, source := range head.repos.at(c.shared.inWorkTree(node.repo.Root)).renderEach(ctx, *node.App, nil) {
			// Argo CD syncs nothing of an Application that does not render whole.
			if cmp.Or(source.err, source.NotInRepoErr, source.Malformed) != nil {
				return nil
			}
			if source.Rendering != nil {
				interim.Deliveries = append(interim.Deliveries, source.delivery(common))
			}
		}
		return &interim
	})
	for i, node := range racing {
		node.Interim = interims[i]
	}
}

func sourcesOf(node *Node) string {
	return manifest.Compact([]any{node.Get(argocd.SourcePath), node.Get(argocd.SourcesPath), node.Get(argocd.DrySourcePath)})
}
