package approval_test

import (
	"strings"
	"testing"

	"github.com/vks-cmp/vks-cmp/internal/argocd/approval"
	"github.com/vks-cmp/vks-cmp/internal/base/filetree"
	. "github.com/vks-cmp/vks-cmp/internal/testkit"
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
)

const (
	east = ".vks-cmp/approvals/east/prod/payments.approval"
	west = ".vks-cmp/approvals/west/prod/payments.approval"
)

// approvalOf seals a Cluster for an Application.
func approvalOf(t testing.TB, text, application string) string {
	seal := approval.Source{Application: application}.SealOf(cluster.Select(Objects(t, text))[0])
	file := approval.File{Format: approval.Format, ID: "k3x9", Reason: "meant", Approved: []approval.Entry{{Why: "seal"}}, Seal: &seal}
	data, err := file.Encode()
	Must(t, err)
	return string(data)
}

func TestWhichFileAClusterIsHeldTo(t *testing.T) {
	type example struct {
		files Files
		want  string
	}
	upgraded := Replace(t, Cluster, Version, Release32)
	own, anothers := approvalOf(t, Cluster, "payments"), approvalOf(t, upgraded, "payments-west")
	Table(t, map[string]example{
		"its own":                    {Files{east: own}, ""},
		"as Windows checks it out":   {Files{east: strings.ReplaceAll(own, "\n", "\r\n")}, ""},
		"none":                       {Files{"README.md": "x"}, approval.NoSeal},
		"that of a renamed one":      {Files{east: approvalOf(t, Cluster, "old")}, ""},
		"its own beside a namesake":  {Files{east: own, west: anothers}, ""},
		"only those of two others":   {Files{east: approvalOf(t, Cluster, "a"), west: approvalOf(t, Cluster, "b")}, approval.NoSeal},
		"one that holds and one not": {Files{east: own, west: approvalOf(t, upgraded, "payments")}, "would differ in version"},
		"one of a deleted Cluster":   {Files{east: own[:strings.Index(own, "\nseal:")+1]}, approval.NoSeal},
		"a conflict":                 {Files{east: "<<<<<<< HEAD\n" + own}, east + ":"},
		"text after its end":         {Files{east: own + "}\n"}, "is no approval"},
		"an empty one":               {Files{east: "\n"}, "is no approval"},
		"a secret in its place":      {Files{east: "format: " + SecretValue}, "is no approval"},
		"one of a later release":     {Files{east: "format: 3\nnovel: 1"}, "reads format 2, not 3"},
	}, func(t *testing.T, test example) {
		Repo(t, test.files)
		source := approval.Source{Root: filetree.RootAt(In(t, ".")), Application: "payments"}
		refusal := source.Check(Objects(t, Cluster))[0].Refusal
		Contains(t, refusal, test.want)
		Equal(t, refusal == "", test.want == "")
		Lacks(t, refusal, SecretValue[:6])
	})
}

func TestAnApprovalOfFormat1StillOpens(t *testing.T) {
	t.Parallel()
	Repo(t, Files{"a.approval": `format: 1
id: k3x9
reason: a larger class
approved:
- object: Cluster prod/payments
  why: roll
  digest: 719c93265b15947111e295aa84c7d5eb725f320a0f8db61787c63e10446e5671
`})
	file, err := approval.Read(filetree.Locate(In(t, "a.approval")))
	Must(t, err)
	Equal(t, file, approval.File{Format: 1, ID: "k3x9", Reason: "a larger class"})
}

func TestNoNameLeavesTheDirectory(t *testing.T) {
	t.Parallel()
	Equal(t, approval.NameOfObject("https://10.0.0.1:6443", "Cluster", "prod", "a"), approval.Dir+"/10.0.0.1-6443/prod/a.approval")
	Equal(t, approval.NameOfObject("", "Secret", "", "a"), approval.Dir+"/_/_/Secret_a.approval")
	seen := map[string]bool{}
	for _, text := range []string{"..", ".", "../a", "a/b", "a-b", "a b", ".git", strings.Repeat("a", 300), strings.Repeat("a", 301)} {
		name := approval.NameOfObject(text, "Cluster", text, text)
		Equal(t, []any{strings.Count(name, "/"), strings.Contains(name, "/."), seen[name]}, []any{4, false, false})
		seen[name] = true
	}
}

func TestWhichPathsIncludeTheApprovals(t *testing.T) {
	t.Parallel()
	for paths, want := range map[string]bool{
		"": true, "/": true, ".;/.vks-cmp": true, "../../.vks-cmp/approvals": true, ".": false, "/base;..": false, "/.vks-cmp/other": false,
	} {
		if approval.IsAmong(paths, "clusters/a") != want {
			t.Errorf("%q: want %t", paths, want)
		}
	}
}

func BenchmarkCheck(b *testing.B) {
	Repo(b, Files{east: approvalOf(b, Cluster, "payments")})
	source, objects := approval.Source{Root: filetree.RootAt(In(b, "."))}, Objects(b, Cluster)
	for b.Loop() {
		source.Check(objects)
	}
}
