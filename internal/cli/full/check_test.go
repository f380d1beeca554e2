package full

import (
	"testing"

	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/commands/check"
	. "github.com/vks-cmp/vks-cmp/internal/testkit"
	"github.com/vks-cmp/vks-cmp/internal/testkit/repokit"
)

func TestCheckJSONKeys(t *testing.T) {
	t.Parallel()
	fleet(t, Replace(t, Cluster, Ubuntu, Pin), "", synced)
	got := decode[map[string][]map[string]any](t, vks(t, 0, "check clusters --snapshot s.snapshot -o json"))
	Equal(t, manifest.Keys(got["findings"][0]), []string{"file", "fix", "line", "message", "object", "rule", "severity"})
	Equal(t,
		manifest.Compact(got["clusters"]),
		`[{"name":"payments","namespace":"prod","resolved":{"images":{"batch":"vmi-31b0","control-plane":"vmi-31a0","general":"vmi-31a0"},`+
			`"release":"v1.31.4---vmware.1-fips-vkr.3","version":"v1.31.4+vmware.1-fips"}}]`,
	)
}

func TestUnknownIsNoPassAndExitCodesAgree(t *testing.T) {
	t.Parallel()
	fleet(t, Cluster, SafeApplication, nil)
	for _, format := range []string{"text", "json", "markdown", "sarif", "github"} {
		Contains(t, vks(t, 0, "check . -o "+format).stdout, "unknown")
		vks(t, 0, "check . --fail-on warning -o "+format)
		vks(t, 1, "check . --fail-on unknown -o "+format)
	}
}

func TestABrokenFileIsInTheReport(t *testing.T) {
	t.Parallel()
	fleet(t, Cluster, SafeApplication, synced)
	Write(t, Files{"other/c.yaml": Replace(t, Cluster, "    class:", "\tclass:")})
	Equal(t, repokit.Rules(decode[check.Result](t, vks(t, 2, "check . --snapshot s.snapshot -o json")).Findings), "error:unreadable")
}

func TestDayOne(t *testing.T) {
	t.Parallel()
	west := Replace(t, SafeApplication,
		"payments", "west",
		"https://supervisor.example.com", "https://west.example.com",
		"path: clusters", "path: west",
	)
	fleet(t, Cluster, SafeApplication, synced)
	Write(t, Files{
		"west.yaml":    west,
		"west/c.yaml":  Cluster,
		".gitignore":   "build/\n",
		"build/c.yaml": "kind Cluster\n" + Cluster,
		"old/c.yaml":   Replace(t, Cluster, "payments", "old"),
	})
	Commit(t)
	Contains(t, vks(t, 0, "check").stdout, "there is no snapshot", "unless you add --fail-on unknown")
	Contains(t, vks(t, 0, "init").stdout, "It lists 2 Supervisors", "vks-cmp snapshot")
	refused(t, "init", "exists already")
	Write(t, Files{"snapshots/supervisor.example.com.snapshot": Read(t, "s.snapshot")})
	initial := Read(t, ".vks-cmp.yaml")
	Write(t, Files{".vks-cmp.yaml": "supervisors: [{destination: 'https://west.example.com', snapshot: gone.snapshot}]\n"})
	refused(t, "check", "gone.snapshot")
	Write(t, Files{".vks-cmp.yaml": initial})
	result := decode[check.Result](t, vks(t, 0, "check --exclude old -o json"))
	Equal(t, []any{len(result.Clusters), result.Clusters[0].Resolved != nil, result.Clusters[1].Resolved == nil}, []any{2, true, true})
	Equal(t, repokit.Rules(result.Findings), "unknown:not-checked")
	Equal(t, effects(t, "--exclude old"), "unknown unknown unknown none none none")
	Contains(t, vks(t, 2, "snapshot").stderr, "needs a context")
}
