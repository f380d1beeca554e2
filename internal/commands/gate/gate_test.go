package gate_test

import (
	"maps"
	"strings"
	"testing"

	"github.com/vks-cmp/vks-cmp/internal/change"
	"github.com/vks-cmp/vks-cmp/internal/commands/gate"
	. "github.com/vks-cmp/vks-cmp/internal/testkit"
	"github.com/vks-cmp/vks-cmp/internal/testkit/repokit"
)

func gateOn(t *testing.T, request change.Request) gate.Result {
	t.Helper()
	result, err := gate.Run(t.Context(), gate.Request{Request: request})
	Must(t, err)
	return result
}

// fleet is a synced Cluster with its Application and its snapshot. The Supervisor has two more, which other Applications manage.
func fleet(t *testing.T) Files {
	supervisor := NewSupervisor(t).Synced(false)
	return repokit.Layout(Cluster, SafeApplication).With(
		"clusters/keep.txt", "x",
		".vks-cmp.yaml", "supervisors: [{destination: 'https://supervisor.example.com', snapshot: s.snapshot}]\n",
		"s.snapshot", supervisor.String(),
	)
}

func TestABlockerPointsAtTheChangedLine(t *testing.T) {
	lineOf := func(text, part string) int {
		before, _, _ := strings.Cut(text, part)
		return strings.Count(before, "\n") + 1
	}
	const namespace = "{apiVersion: v1, kind: Namespace, metadata: {name: prod}}"
	relabelled := Replace(t, Cluster, "  namespace: prod\n", "  namespace: prod\n  labels: {team: a}\n", "large", "small")
	shrunk := Replace(t, Cluster, "replicas: 4", "replicas: 2")
	type example struct {
		base, head Files
		want       gate.Blocker
	}
	const file = "clusters/payments.yaml"
	Table(t, map[string]example{
		"the edit that rolls, not the first": {
			head: Files{file: relabelled},
			want: gate.Blocker{Why: "roll", File: file, Line: lineOf(relabelled, "small")},
		},
		"a size that another line has too": {
			head: Files{file: shrunk},
			want: gate.Blocker{Why: "shrink", File: file, Line: lineOf(Cluster, "replicas: 4")},
		},
		"a file that goes": {nil, Files{file: ""}, gate.Blocker{Why: "delete", File: file}},
		"a namespace, not its Cluster": {
			base: Files{"clusters/ns.yaml": namespace},
			head: Files{"clusters/ns.yaml": ""},
			want: gate.Blocker{Why: "delete", File: "clusters/ns.yaml"},
		},
		"a field of the Application": {
			head: Files{"app.yaml": SafeApplication + "  novel: 1\n"},
			want: gate.Blocker{Why: "unknown", File: "app.yaml", Line: strings.Count(SafeApplication, "\n") + 1},
		},
	}, func(t *testing.T, test example) {
		base := fleet(t)
		maps.Copy(base, test.base)
		got := gateOn(t, repokit.Change(t, base, test.head)).Blocking[0]
		Equal(t, []any{got.Why, got.File, got.Line}, []any{test.want.Why, test.want.File, test.want.Line})
	})
}

func TestCoverage(t *testing.T) {
	type example struct {
		files    Files
		traced   int
		untraced []string
	}
	otherPlugin := Replace(t, SafeApplication, "path: clusters", "path: clusters\n    plugin: {name: other}")
	Table(t, map[string]example{
		"Applications that Git lacks": {fleet(t), 1, []string{"Cluster prod/orders", "Cluster prod/search"}},
		"no snapshot":                 {repokit.Layout(Cluster, SafeApplication), 1, nil},
		"a plain file":                {Files{"c.yaml": Cluster}, 1, nil},
		"another plugin":              {repokit.Layout("# none", otherPlugin), 0, []string{"Application argocd/payments"}},
		"nothing at all":              {Files{"README.md": "x"}, 0, []string{"this repository"}},
	}, func(t *testing.T, test example) {
		result := gateOn(t, repokit.Change(t, test.files, Files{"docs/new.md": "text"}))
		var untraced []string
		for _, route := range result.Coverage.Untraced {
			untraced = append(untraced, route.Object)
		}
		Equal(t, []any{result.Pass, result.Coverage.Traced, untraced}, []any{true, test.traced, test.untraced})
	})
}
