package report_test

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/vks-cmp/vks-cmp/internal/manifest"
	"github.com/vks-cmp/vks-cmp/internal/report"
	. "github.com/vks-cmp/vks-cmp/internal/testkit"
)

var hostile = report.Findings{{Rule: report.NotChecked, Severity: report.Unknown, Object: "Cluster a", File: "my dir/a,b.yaml", Line: 3, Message: "50%\n::error::<img> [x](y) \x1b[2J", Fix: "fix"}}

func TestUsersTextStaysText(t *testing.T) {
	Equal(t, hostile.Text(false), "my dir/a,b.yaml:3: unknown: Cluster a: 50%\\n::error::<img> [x](y) \\x1b[2J [not-checked]\n  fix: fix\n")
	Contains(t, hostile.Markdown()[0], `&lt;img&gt; \[x\](y)`)
	Contains(t, hostile.GitHub(), "::warning file=my dir/a%2Cb.yaml,line=3,title=not-checked::unknown: Cluster a: 50%25%0A::error::")
	Equal(t, strings.Count(hostile.GitHub(), "\n"), 1)

	const word = "it's $(a) `b` \"c\"; d"
	out, err := exec.Command("sh", "-c", report.Command("printf", "%s", word)).Output()
	Must(t, err)
	Equal(t, string(out), word)
}

func TestSARIF(t *testing.T) {
	log := manifest.New(Value(t, hostile.SARIF("v1")), "")
	result := manifest.New(manifest.New(log.List(Path("runs"))[0], "").List(Path("results"))[0], "")
	Equal(t, []any{log.Text(Path("version")), result.Text(Path("ruleId")), result.Text(Path("level"))}, []any{"2.1.0", "not-checked", "warning"})
	Equal(t, result.Get(Path("locations")), Value(t, "[{physicalLocation: {artifactLocation: {uri: 'my%20dir/a,b.yaml'}, region: {startLine: 3}}}]"))
}

func TestColours(t *testing.T) {
	Contains(t, hostile.Text(true), "\x1b[35munknown\x1b[0m")
}

func TestTheManualHasASectionForEachRule(t *testing.T) {
	manual := Read(t, Project("docs/rules.md"))
	for rule := range report.Summaries {
		Contains(t, manual, "\n### "+string(rule)+"\n")
	}
	Equal(t, strings.Count(manual, "\n### "), len(report.Summaries))
}
