package workspace

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/vks-cmp/vks-cmp/internal/argocd"
)

func git(ctx context.Context, dir string, environ []string, args ...string) (string, error) {
	command := exec.CommandContext(ctx, "git", append([]string{"-C", dir}, args...)...)
	command.Env = append(os.Environ(), environ...)
	out, err := command.Output()
	if exit := new(exec.ExitError); errors.As(err, &exit) && len(exit.Stderr) > 0 {
		cause, _, _ := strings.Cut(string(exit.Stderr), "\n")
		err = fmt.Errorf("git %s: %s", args[0], cause)
	}
	return strings.TrimSpace(string(out)), err
}

// Revision is what a Query's paths stood for at a Git revision.
type Revision struct {
	Collection
	// Found are the Query's paths that the revision has.
	Found []string
}

// CollectAt is Collect at a revision of the paths' repository, whose work tree and
// index it leaves alone. Each delivery's Source is spelled as in the work tree.
func CollectAt(ctx context.Context, ref string, query Query) (Revision, error) {
	root := cmp.Or(argocd.GitRoot(query.Paths[0]), argocd.GitRoot("."))
	if root == "" {
		return Revision{}, fmt.Errorf("--base: %s is in no Git repository", query.Paths[0])
	}
	scratch, err := os.MkdirTemp("", "vks-cmp-")
	if err != nil {
		return Revision{}, err
	}
	defer func() { _ = os.RemoveAll(scratch) }()
	tree := filepath.Join(scratch, "tree")
	if err := checkOut(ctx, root, ref, tree); err != nil {
		return Revision{}, err
	}
	var revision Revision
	paths := query.Paths
	query.Paths = nil
	for _, path := range paths {
		old, err := relocate(path, root, tree)
		if err != nil {
			return Revision{}, err
		}
		if _, err := os.Lstat(old); err == nil {
			query.Paths, revision.Found = append(query.Paths, old), append(revision.Found, path)
		}
	}
	if query.Repo != "" {
		if query.Repo, err = relocate(query.Repo, root, tree); err != nil {
			return Revision{}, err
		}
	}
	revision.Collection, err = Collect(ctx, query)
	for i, d := range revision.Deliveries {
		revision.Deliveries[i].Source = filepath.Join(root, strings.TrimPrefix(d.Source, tree))
	}
	for i, fault := range revision.Faults {
		revision.Faults[i] = errors.New(strings.NewReplacer(tree+string(filepath.Separator), ref+":", tree, ref).Replace(fault.Error()))
	}
	return revision, err
}

func relocate(path, root, tree string) (string, error) {
	absoluteRoot, _ := filepath.Abs(root)
	absolute, _ := filepath.Abs(path)
	if path == "-" || !argocd.Within(absoluteRoot, absolute) {
		return "", fmt.Errorf("--base: %s is not a path in the repository at %s", path, root)
	}
	return filepath.Join(tree, strings.TrimPrefix(absolute, absoluteRoot)), nil
}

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
	if err = os.Mkdir(tree, 0o700); err == nil {
		_, err = git(ctx, root, environ, "read-tree", commit)
	}
	if err == nil {
		_, err = git(ctx, root, environ, "checkout-index", "--all", "--prefix="+tree+string(filepath.Separator))
	}
	if err != nil {
		return fmt.Errorf("--base: %w", err)
	}
	// This marks the copy's root, and lets it tell the repository's remotes.
	return os.WriteFile(filepath.Join(tree, ".git"), []byte("gitdir: "+gitDir+"\n"), 0o600)
}
