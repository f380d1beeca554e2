// Package batchkit runs the commands that edit many Clusters. It is apart from repokit because it links Argo CD, which takes seconds.
package batchkit

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/vks-cmp/vks-cmp/internal/argocd/delivery"
	"github.com/vks-cmp/vks-cmp/internal/base/report"
	"github.com/vks-cmp/vks-cmp/internal/predict"
	"github.com/vks-cmp/vks-cmp/internal/repo"
	"github.com/vks-cmp/vks-cmp/internal/rollout"
	"github.com/vks-cmp/vks-cmp/internal/rollout/batch"
	. "github.com/vks-cmp/vks-cmp/internal/testkit"
	"github.com/vks-cmp/vks-cmp/internal/testkit/repokit"
	"github.com/vks-cmp/vks-cmp/internal/vks/snapshot"
)

// Command is upgrade, set or migrate, with its goal set.
type Command func(rollout.Request) (batch.Result, error)

// Rewrite runs a command on a new repository of these files. It returns the files that change, and all that is told.
func Rewrite(t testing.TB, files Files, state *snapshot.Snapshot, request rollout.Request, run Command) (changed Files, told string) {
	t.Helper()
	root := RepoAt(t, files)
	tree, err := repo.CollectWhole(t.Context(), repo.Query{Paths: []string{root}})
	Must(t, err)
	request.Fleets, request.Neighbours = []predict.Fleet{repokit.Sync(t, tree, state)}, func() []delivery.Delivery { return tree.Deliveries }
	result, err := run(request)
	Must(t, err)
	changed = Files{}
	for _, file := range result.Files {
		name, _ := filepath.Rel(root, file.Name)
		changed[filepath.ToSlash(name)] = string(file.New.Data)
	}
	return changed, strings.Join(result.Notes, "\n") + "\n" + result.Text(report.Style{})
}
