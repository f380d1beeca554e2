package full

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/commands/check"
	. "github.com/vks-cmp/vks-cmp/internal/testkit"
	"github.com/vks-cmp/vks-cmp/internal/testkit/repokit"
)

func TestCheckJSONKeys(t *testing.T) {
	fleet(t, Replace(t, Cluster, Ubuntu, Pin), "", synced)
	got := decode[map[string][]map[string]any](t, vks(t, 0, "check clusters --snapshot s.snapshot -o json"))
	Equal(t, manifest.Keys(got["findings"][0]), []string{"file", "fix", "line", "message", "object", "rule", "severity"})
	Equal(t, manifest.Compact(got["clusters"]), `[{"name":"payments","namespace":"prod","resolved":{"images":{"batch":"vmi-31b0","control-plane":"vmi-31a0","general":"vmi-31a0"},"release":"v1.31.4---vmware.1-fips-vkr.3","version":"v1.31.4+vmware.1-fips"}}]`)
}

func TestUnknownIsNoPassAndExitCodesAgree(t *testing.T) {
	fleet(t, Cluster, SafeApplication, nil)
	for _, format := range []string{"text", "json", "markdown", "sarif", "github"} {
		Contains(t, vks(t, 0, "check . -o "+format).stdout, "unknown")
		vks(t, 0, "check . --fail-on warning -o "+format)
		vks(t, 1, "check . --fail-on unknown -o "+format)
	}
}

func TestABrokenFileIsInTheReport(t *testing.T) {
	fleet(t, Cluster, SafeApplication, synced)
	Write(t, Files{"other/c.yaml": Replace(t, Cluster, "    class:", "\tclass:")})
	Equal(t, repokit.Rules(decode[check.Result](t, vks(t, 2, "check . --snapshot s.snapshot -o json")).Findings), "error:unreadable")
}

// The recordings are of VMware's own resolver.
func TestCheckGivesTheRecordedAnswers(t *testing.T) {
	catalog, cases := Shared(t, "resolver/snapshot.yaml"), Read(t, Shared(t, "resolver/cases.jsonl"))
	var clusters strings.Builder
	want, got := map[string]*check.Resolved{}, map[string]*check.Resolved{}
	for line := range strings.Lines(cases) {
		var recorded struct {
			Cluster  map[string]any
			Resolved *check.Resolved
		}
		Must(t, json.Unmarshal([]byte(line), &recorded))
		want[manifest.New(recorded.Cluster, "").GetName()] = recorded.Resolved
		fmt.Fprintln(&clusters, manifest.Compact(recorded.Cluster))
	}
	for _, c := range decode[check.Result](t, runWith(t.Context(), clusters.String(), nil, "check", "-", "-o", "json", "--snapshot", catalog)).Clusters {
		got[c.Name] = c.Resolved
	}
	Equal(t, got, want)
}

func TestDayOne(t *testing.T) {
	west := Replace(t, SafeApplication, "payments", "west", "https://supervisor.example.com", "https://west.example.com", "path: clusters", "path: west")
	fleet(t, Cluster, SafeApplication, synced)
	Write(t, Files{"west.yaml": west, "west/c.yaml": Cluster, ".gitignore": "build/\n", "build/c.yaml": "kind Cluster\n" + Cluster, "old/c.yaml": Replace(t, Cluster, "payments", "old")})
	Commit(t)
	refused(t, "check", "usage:")
	Contains(t, vks(t, 0, "init").stdout, "It lists 2 Supervisors", "vks-cmp snapshot")
	refused(t, "init", "exists already")
	Write(t, Files{"snapshots/supervisor.example.com.snapshot": Read(t, "s.snapshot")})
	t.Chdir("clusters")
	result := decode[check.Result](t, vks(t, 0, "check --exclude old -o json"))
	Equal(t, []any{len(result.Clusters), result.Clusters[0].Resolved != nil, result.Clusters[1].Resolved == nil}, []any{2, true, true})
	Equal(t, repokit.Rules(result.Findings), "unknown:not-checked")
	Equal(t, effects(t, "--exclude old"), "unknown unknown unknown none none none")
	Contains(t, vks(t, 2, "snapshot").stderr, "needs a snapshot and a context")
}
