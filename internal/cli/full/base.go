package full

import (
	"cmp"
	"context"
	"errors"
	"regexp"
	"strings"

	"github.com/vks-cmp/vks-cmp/internal/base/filetree"
	"github.com/vks-cmp/vks-cmp/internal/base/gitrepo"
	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
)

// mergeQueueRef is the branch that GitHub makes for a group of a merge queue. It has the name of the branch that the queue is for.
var mergeQueueRef = regexp.MustCompile(`^refs/heads/gh-readonly-queue/(.+)/pr-\d+-\w+$`)

// findBase stands in for --base: the branch that the CI job names, or else the default branch of origin.
func (a *app) findBase(ctx context.Context, path string) (string, error) {
	// GitLab names it for a merge train too.
	branch := cmp.Or(a.getenv("GITHUB_BASE_REF"), a.branchOfMergeQueue(), a.getenv("CI_MERGE_REQUEST_TARGET_BRANCH_NAME"))
	if home, _ := filetree.Find(path); branch == "" && home.IsRepository() {
		clone := gitrepo.Open(ctx, home)
		defer clone.Close()
		branch = clone.BranchOf("refs/remotes/origin/HEAD")
	}
	if branch == "" {
		return "", errors.New("--base is missing, and neither a CI job nor origin/HEAD tells it; " +
			"give the branch that the change is to be merged into, such as origin/main")
	}
	return "origin/" + branch, nil
}

// branchOfMergeQueue is "" outside GitHub's merge queue.
func (a *app) branchOfMergeQueue() string {
	if match := mergeQueueRef.FindStringSubmatch(a.getenv("GITHUB_REF")); match != nil {
		return match[1]
	}
	if a.getenv("GITHUB_EVENT_NAME") != "merge_group" {
		return ""
	}
	data, err := manifest.ReadFile(a.getenv("GITHUB_EVENT_PATH"), manifest.MaxManifestBytes)
	event, parseErr := manifest.FromJSON(data, "")
	if err != nil || parseErr != nil {
		return ""
	}
	return strings.TrimPrefix(event.Text(manifest.At("merge_group", "base_ref")), "refs/heads/")
}
