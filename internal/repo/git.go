package repo

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/vks-cmp/vks-cmp/internal/argocd/render"
	"github.com/vks-cmp/vks-cmp/internal/base/bounded"
)

// git always runs in the user's own clone, never in a checkout of ours: only that is a safe.directory in CI.
func git(ctx context.Context, dir string, environ []string, args ...string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, bounded.ExecTimeout())
	defer cancel()
	command := exec.CommandContext(ctx, "git", append([]string{"-C", dir, "-c", "core.fsmonitor=false"}, args...)...)
	command.Env = append(os.Environ(), environ...)
	command.WaitDelay = time.Second
	out, err := command.Output()
	if errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return "", fmt.Errorf("git did not end within the limit of %s", bounded.ExecTimeout())
	}
	if exit := new(exec.ExitError); errors.As(err, &exit) && len(exit.Stderr) > 0 {
		cause, _, _ := strings.Cut(string(exit.Stderr), "\n")
		err = fmt.Errorf("git: %s", cause)
	}
	return strings.TrimSpace(string(out)), err
}

// commitOf returns "" for a revision that the clone lacks.
func commitOf(ctx context.Context, root, revision string) string {
	commit, _ := git(ctx, root, nil, "rev-parse", "--verify", "--quiet", "--end-of-options", revision+"^{commit}")
	return commit
}

// mergeBase returns "" where the clone does not tell, as a shallow one may not.
func mergeBase(ctx context.Context, root, first, second string) string {
	commit, _ := git(ctx, root, nil, "merge-base", first, second)
	return commit
}

// ignoredIn lists the real paths of the files and directories that Git ignores.
func ignoredIn(root string) pathSet {
	listing, _ := git(context.Background(), root, nil, "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
	ignored := pathSet{}
	for name := range strings.SplitSeq(listing, "\x00") {
		if name != "" {
			ignored.add(filepath.Join(RealPath(root), name))
		}
	}
	return ignored
}

// gitLink starts the index entry of a submodule.
const gitLink = "160000 "

// checkOut writes a commit's files through an index of its own. git archive would drop and change
// files that have export attributes.
func checkOut(ctx context.Context, root, commit, tree string) error {
	if err := os.MkdirAll(tree, 0o700); err != nil {
		return err
	}
	index := tree + ".index"
	defer func() { _ = os.Remove(index) }()
	environ := []string{"GIT_INDEX_FILE=" + index, "GIT_LFS_SKIP_SMUDGE=1"}
	if _, err := git(ctx, root, environ, "read-tree", commit); err != nil {
		return err
	}
	args := append(render.WithoutFilters(ctx, root), "checkout-index", "--all", "--prefix="+tree+string(filepath.Separator))
	if _, err := git(ctx, root, environ, args...); err != nil {
		return err
	}
	listing, _ := git(ctx, root, environ, "ls-files", "--stage", "-z")
	for entry := range strings.SplitSeq(listing, "\x00") {
		fields, path, _ := strings.Cut(entry, "\t")
		if !strings.HasPrefix(entry, gitLink) {
			continue
		}
		if _, err := os.Stat(filepath.Join(root, path, ".git")); err != nil {
			continue
		}
		if err := checkOut(ctx, filepath.Join(root, path), strings.Fields(fields)[1], filepath.Join(tree, path)); err != nil {
			return fmt.Errorf("the submodule %s: %w", path, err)
		}
	}
	// This marks the checkout's root. Git itself refuses it.
	return os.WriteFile(filepath.Join(tree, ".git"), nil, 0o600)
}
