package gitrepo

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/vks-cmp/vks-cmp/internal/base/filetree"
)

// Merge returns what merging the work tree into a commit gives, uncommitted edits included. Messages spell its files as
// those of the work tree. revision is the commit as the user names it. Edits to the files of asInIndex are passed over.
func (c *Clone) Merge(commit, revision string, asInIndex ...string) (filetree.Path, error) {
	uncommitted := map[string]submoduleEdits{}
	tree, err := c.storeWorkTree("", asInIndex, uncommitted)
	if err != nil {
		return filetree.Path{}, err
	}
	objects, err := c.reader()
	if err != nil {
		return filetree.Path{}, err
	}
	head := c.Commit("HEAD")
	// A commit names its parents even where a shallow clone hides them, as it does for the merge commit of a pull request.
	parents, _ := objects.header(head, "parent")
	if head != commit && !slices.Contains(parents, commit) {
		if tree, err = c.mergeInto(commit, revision, head, tree); err != nil {
			return filetree.Path{}, err
		}
	}
	return filetree.New(stored{clone: c, objects: objects, uncommitted: uncommitted}.root(tree), c.Home, "").Root(), nil
}

// mergeInto takes the work tree's tree, and returns that of the merge.
func (c *Clone) mergeInto(commit, revision, head, tree string) (string, error) {
	switch fork := c.MergeBase(commit, head); {
	case fork == commit:
		return tree, nil
	case fork == "" && c.IsShallow():
		return "", fmt.Errorf("this clone is too shallow to tell where the work tree left %s; run `git fetch --unshallow`", revision)
	case fork == "":
		return "", fmt.Errorf("the work tree and %s have no commit in common", revision)
	}
	found, _ := c.layout()
	environ, environErr := c.objectEnviron()
	empty, emptyErr := c.scratch.Dir("empty")
	if err := cmp.Or(environErr, emptyErr); err != nil {
		return "", err
	}
	// In an empty work tree no .gitattributes picks how a file is merged.
	environ = append(environ, "GIT_DIR="+found.gitDir, "GIT_WORK_TREE="+empty, "GIT_INDEX_FILE="+filepath.Join(empty, "no-index"))
	for _, role := range []string{"AUTHOR", "COMMITTER"} {
		environ = append(environ, "GIT_"+role+"_NAME=vks-cmp", "GIT_"+role+"_EMAIL=vks-cmp@localhost")
	}
	edited, err := c.run(call{dir: empty, args: []string{"commit-tree", "--no-gpg-sign", "-p", head, "-m", "edits", tree}, environ: environ})
	if err != nil {
		return "", err
	}
	args := append(c.WithoutPrograms(), "merge-tree", "--write-tree", "--name-only", "--no-messages", "-z", commit, edited)
	out, err := c.run(call{dir: empty, args: args, environ: environ})
	const conflicted, misused = 1, 129
	switch merged := fields(out); {
	case err == nil && len(merged) > 0:
		return merged[0], nil
	case exitCode(err) == conflicted && len(merged) > 0:
		files := cmp.Or(strings.Join(merged[1:], ", "), "a directory that was renamed")
		return "", fmt.Errorf("the change conflicts with %s in %s; merge %[1]s into it first", revision, files)
	case exitCode(err) == misused:
		const text = "%s has moved on, and only Git 2.38 or later can merge without a checkout; merge it into the change first"
		return "", fmt.Errorf(text, revision)
	}
	return "", fmt.Errorf("the change cannot be merged into %s: %w", revision, err)
}
