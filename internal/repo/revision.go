package repo

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/vks-cmp/vks-cmp/internal/argocd"
	"github.com/vks-cmp/vks-cmp/internal/argocd/render"
	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/repo/config"
)

func git(ctx context.Context, dir string, environ []string, args ...string) (string, error) {
	command := exec.CommandContext(ctx, "git", append([]string{"-C", dir, "-c", "core.fsmonitor=false"}, args...)...)
	command.Env = append(os.Environ(), environ...)
	out, err := command.Output()
	if exit := new(exec.ExitError); errors.As(err, &exit) && len(exit.Stderr) > 0 {
		cause, _, _ := strings.Cut(string(exit.Stderr), "\n")
		err = fmt.Errorf("git %s: %s", args[0], cause)
	}
	return strings.TrimSpace(string(out)), err
}

// Comparison is what a Query's paths stand for at a Git revision, and in the work tree.
type Comparison struct{ Base, Head Collection }

// comparer holds the checkouts of one comparison.
type comparer struct {
	root, scratch, ref string
	query              Query
	checkouts          map[string]*Repo
	// moved holds the sources whose targetRevision differs between the sides.
	moved map[string]bool
}

// Compare collects both sides, and leaves the work tree and the index alone. Each delivery's Source is spelled
// as in the work tree.
func Compare(ctx context.Context, ref string, query Query) (both Comparison, err error) {
	c := &comparer{
		root:      cmp.Or(render.GitRoot(query.Paths[0]), render.GitRoot(".")),
		ref:       ref,
		checkouts: map[string]*Repo{},
		moved:     map[string]bool{},
	}
	if c.root == "" {
		return both, fmt.Errorf("--base: %s is in no Git repository", query.Paths[0])
	}
	if c.scratch, err = os.MkdirTemp("", "vks-cmp-"); err != nil {
		return both, err
	}
	defer func() { _ = os.RemoveAll(c.scratch) }()
	tree := filepath.Join(c.scratch, "tree")
	if err := checkOut(ctx, c.root, ref, tree); err != nil {
		return both, err
	}
	// One that cannot be read excludes nothing.
	old, _ := config.Load(tree)
	c.query = query
	c.query.Project, c.query.Version = query.Project.Since(old), query.Version.Or(old.Version())
	both, err = c.collect(ctx, tree)
	if err == nil && c.findMoved(both) {
		c.query.at = c.checkoutFor
		both, err = c.collect(ctx, tree)
	}
	if config.Exists(tree) && (old.ArgoCD != query.Project.ArgoCD || !slices.Equal(old.Repositories, query.Project.Repositories)) {
		both.Head.Doubts = append(both.Head.Doubts, &manifest.Error{File: query.Project.Path(config.FileName),
			Message: "argocd or repositories changes, and this plan reads both sides as the base revision has them"})
	}
	return both, err
}

func (c *comparer) collect(ctx context.Context, tree string) (both Comparison, err error) {
	base, head := c.query, c.query
	base.Paths, head.Paths, base.Project.Root = nil, nil, tree
	for _, path := range c.query.Paths {
		old, err := relocate(path, c.root, tree)
		if err != nil {
			return both, err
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
	if base.Repo != "" {
		if base.Repo, err = relocate(base.Repo, c.root, tree); err != nil {
			return both, err
		}
	}
	if both.Base, err = Collect(ctx, base); err != nil {
		return both, err
	}
	for i, d := range both.Base.Deliveries {
		both.Base.Deliveries[i].Source = filepath.Join(c.root, strings.TrimPrefix(d.Source, tree))
	}
	for i, fault := range both.Base.Faults {
		both.Base.Faults[i] = errors.New(
			strings.NewReplacer(tree+string(filepath.Separator), c.ref+":", tree, c.ref).Replace(fault.Error()),
		)
	}
	both.Head, err = Collect(ctx, head)
	return both, err
}

func sourceKey(app argocd.Application, index int) string {
	return fmt.Sprint(app.QualifiedName(), " ", index)
}

func (c *comparer) findMoved(both Comparison) bool {
	revisions := map[string]string{}
	for _, app := range slices.Concat(both.Base.Applications, both.Head.Applications) {
		for i, source := range app.Sources() {
			key := sourceKey(app.Application, i)
			if old, known := revisions[key]; known && old != source.TargetRevision() {
				c.moved[key] = true
			}
			revisions[key] = source.TargetRevision()
		}
	}
	return len(c.moved) > 0
}

// checkoutFor is nil for a source that stays on its revision, or follows the branch that is being changed.
func (c *comparer) checkoutFor(ctx context.Context, app argocd.Application, index int) (*Repo, error) {
	source := app.Sources()[index]
	revision := source.TargetRevision()
	for i, other := range app.Sources() {
		if i != index && other.Path() == "" && c.moved[sourceKey(app, i)] && source.BorrowsValues() {
			return nil, errors.New("the revision of the source that lends it values moves")
		}
	}
	isTrunk := slices.Contains([]string{"", "HEAD", "main", "master", strings.TrimPrefix(c.ref, "origin/")}, revision)
	if !c.moved[sourceKey(app, index)] || isTrunk || source.Path() == "" {
		return nil, nil
	}
	if c.checkouts[revision] == nil {
		tree := filepath.Join(c.scratch, fmt.Sprintf("at-%x", sha256.Sum256([]byte(revision))))
		if checkOut(ctx, c.root, "origin/"+revision, tree) != nil && checkOut(ctx, c.root, revision, tree) != nil {
			return nil, fmt.Errorf("its targetRevision moves, and the clone lacks %s; fetch it", revision)
		}
		c.checkouts[revision] = &Repo{Root: tree, Settings: c.query.Settings, isGiven: true}
	}
	return c.checkouts[revision], nil
}

func relocate(path, root, tree string) (string, error) {
	absoluteRoot, _ := filepath.Abs(root)
	absolute, _ := filepath.Abs(path)
	if path == "-" || !render.Within(absoluteRoot, absolute) {
		return "", fmt.Errorf("--base: %s is not a path in the repository at %s", path, root)
	}
	return filepath.Join(tree, strings.TrimPrefix(absolute, absoluteRoot)), nil
}

// gitLink starts the index entry of a submodule.
const gitLink = "160000 "

// checkOut uses an index of its own. git archive would drop and change files that have export attributes.
func checkOut(ctx context.Context, root, ref, tree string) error {
	gitDir, err := git(ctx, root, nil, "rev-parse", "--absolute-git-dir")
	if err != nil {
		return fmt.Errorf("--base: %w", err)
	}
	commit, err := git(ctx, root, nil, "rev-parse", "--verify", "--quiet", "--end-of-options", ref+"^{commit}")
	if err != nil {
		return fmt.Errorf("--base: the repository has no revision %q; a shallow clone needs `git fetch` first", ref)
	}
	environ := []string{"GIT_INDEX_FILE=" + tree + ".index", "GIT_LFS_SKIP_SMUDGE=1"}
	if err = os.MkdirAll(tree, 0o700); err == nil {
		_, err = git(ctx, root, environ, "read-tree", commit)
	}
	if err == nil {
		args := append(render.WithoutFilters(ctx, root), "checkout-index", "--all", "--prefix="+tree+string(filepath.Separator))
		_, err = git(ctx, root, environ, args...)
	}
	if err != nil {
		return fmt.Errorf("--base: %w", err)
	}
	listing, _ := git(ctx, root, environ, "ls-files", "--stage", "-z")
	for entry := range strings.SplitSeq(listing, "\x00") {
		fields, path, _ := strings.Cut(entry, "\t")
		if _, err := os.Stat(filepath.Join(root, path, ".git")); err == nil && strings.HasPrefix(entry, gitLink) {
			if err := checkOut(ctx, filepath.Join(root, path), strings.Fields(fields)[1], filepath.Join(tree, path)); err != nil {
				return fmt.Errorf("the submodule %s: %w", path, err)
			}
		}
	}
	// This marks the copy's root, and lets it tell the repository's remotes.
	return os.WriteFile(filepath.Join(tree, ".git"), []byte("gitdir: "+gitDir+"\n"), 0o600)
}
