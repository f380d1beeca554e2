// Package repokit takes a test's files through the stages before the one that it tests. It never changes directory.
package repokit

import (
	"slices"
	"strings"
	"testing"

	"github.com/vks-cmp/vks-cmp/internal/argocd/argoversion"
	"github.com/vks-cmp/vks-cmp/internal/argocd/render"
	"github.com/vks-cmp/vks-cmp/internal/base/report"
	"github.com/vks-cmp/vks-cmp/internal/change"
	"github.com/vks-cmp/vks-cmp/internal/predict"
	"github.com/vks-cmp/vks-cmp/internal/repo"
	"github.com/vks-cmp/vks-cmp/internal/supervisors"
	. "github.com/vks-cmp/vks-cmp/internal/testkit"
	"github.com/vks-cmp/vks-cmp/internal/vks/snapshot"
)

// Layout is a Cluster and its Application.
func Layout(cluster, application string) Files {
	return Files{"clusters/payments.yaml": cluster, "app.yaml": application}
}

// Settings are those for a version of Argo CD, or for "".
func Settings(t testing.TB, argoVersion string) render.Settings {
	t.Helper()
	version, err := argoversion.Parse(argoVersion)
	Must(t, err)
	return render.Settings{Version: version}
}

// Collect reads a new repository of these files, for a version of Argo CD or "".
func Collect(t testing.TB, files Files, argoVersion string) repo.Tree {
	t.Helper()
	tree, err := repo.Collect(t.Context(), repo.Query{Paths: []string{RepoAt(t, files)}, Settings: Settings(t, argoVersion)})
	Must(t, err)
	return tree
}

// State is the example Supervisor once Argo CD has synced payments, beside its old manager or alone. change may be nil.
func State(t testing.TB, keepOldManager bool, change func(*Supervisor)) *snapshot.Snapshot {
	t.Helper()
	supervisor := NewSupervisor(t).Synced(keepOldManager)
	if change != nil {
		change(supervisor)
	}
	return Index(t, supervisor)
}

// Index makes a snapshot of a Supervisor.
func Index(t testing.TB, supervisor *Supervisor) *snapshot.Snapshot {
	t.Helper()
	state, err := snapshot.New("s.snapshot", supervisor.Objects)
	Must(t, err)
	return state
}

// Sync computes the outcomes of a tree.
func Sync(t testing.TB, tree repo.Tree, state *snapshot.Snapshot) predict.Fleet {
	t.Helper()
	fleet, err := predict.Predictor{Snapshot: state}.PredictFleet(t.Context(), tree.Deliveries)
	Must(t, err)
	return fleet
}

// Rules spells the severities and rules of findings, sorted.
func Rules(findings report.Findings) string {
	var rules []string
	for _, finding := range findings {
		rules = append(rules, string(finding.Severity)+":"+string(finding.Rule))
	}
	slices.Sort(rules)
	return strings.Join(slices.Compact(rules), " ")
}

// Compare reads both sides of the change from a revision to the work tree at root.
func Compare(t testing.TB, root, base, argoVersion string) repo.Comparison {
	t.Helper()
	sides, err := repo.OpenSides(t.Context(), root, base)
	Must(t, err)
	t.Cleanup(sides.Close)
	both, err := sides.Compare(t.Context(), repo.Query{Paths: []string{root}, Settings: Settings(t, argoVersion)}, sides.Project)
	Must(t, err)
	return both
}

type quiet struct{}

func (quiet) Stage(string)        {}
func (quiet) Note(string, ...any) {}

// Request asks for the change from a revision to the test's work tree, for a version of Argo CD or "".
func Request(t testing.TB, base, argoVersion string) change.Request {
	query := repo.Query{Paths: []string{In(t, ".")}, Settings: Settings(t, argoVersion)}
	return change.Request{Base: base, Query: query, Router: &supervisors.Router{Observer: quiet{}}}
}

// ReadChange lists the change that a request names.
func ReadChange(t testing.TB, request change.Request) *change.Change {
	t.Helper()
	c, err := change.Read(t.Context(), request)
	Must(t, err)
	t.Cleanup(c.Close)
	return c
}

// Change commits some files as a new repository, and edits its work tree. head has the files that differ, and an empty one goes.
func Change(t testing.TB, base, head Files) change.Request {
	t.Helper()
	Repo(t, base)
	Commit(t)
	Git(t, "remote", "add", "origin", "https://git.example.com/fleet.git")
	Edit(t, head)
	return Request(t, "HEAD", "")
}

// Edit writes some files into the test's work tree, and removes those that are empty.
func Edit(t testing.TB, files Files) {
	t.Helper()
	for name, content := range files {
		if content == "" {
			Remove(t, name)
		} else {
			Write(t, Files{name: content})
		}
	}
}
