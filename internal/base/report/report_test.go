package report_test

import (
	"encoding/json"
	"errors"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/base/report"
	. "github.com/vks-cmp/vks-cmp/internal/testkit"
)

var hostile = report.Findings{
	{
		Rule:     report.NotChecked,
		Severity: report.Unknown,
		Object:   "Cluster a",
		File:     "my dir/a,b.yaml",
		Line:     3,
		Message:  "50%\n::error::<img> [x](y) \x1b[2J",
		Fix:      "fix",
	},
}

func TestUsersTextStaysText(t *testing.T) {
	Equal(t,
		hostile.Text(report.Style{}),
		"Cluster a\n  my dir/a,b.yaml:3: unknown: 50%\\n::error::<img> [x](y) \\x1b[2J [not-checked]\n    fix: fix\n",
	)
	Equal(t, report.CodeInTable("a`b|c"), "`` a`b\\|c ``")
	Equal(t,
		report.Fault(errors.Join(errors.New("a\n::error::b"), &manifest.Error{File: "f", Message: "set:", Block: "x: |\n  ::error::\n"})),
		"a\\n::error::b\nf: set:\n\n  x: |\n    \\::error::\n",
	)
	Contains(t, hostile.Markdown()[0], `&lt;img&gt; \[x\](y)`)
	Contains(t, inFile(t).GitHub(), "/my dir/a%2Cb.yaml,line=3,title=not-checked::unknown: Cluster a: 50%25%0A::error::")
	Equal(t, strings.Count(hostile.GitHub(), "\n"), 1)

	const word = "it's $(a) `b` \"c\"; d"
	out, err := exec.Command("sh", "-c", report.Command("printf", "%s", word)).Output()
	Must(t, err)
	Equal(t, string(out), word)
}

func TestSARIF(t *testing.T) {
	log := manifest.New(Value(t, inFile(t).SARIF("v1")), "")
	result := manifest.New(manifest.New(log.List(Path("runs"))[0], "").List(Path("results"))[0], "")
	Equal(t,
		[]any{log.Text(Path("version")), result.Text(Path("ruleId")), result.Text(Path("level"))},
		[]any{"2.1.0", "not-checked", "warning"},
	)
	Contains(t, manifest.Compact(result.Get(Path("locations"))), `/my%20dir/a,b.yaml"},"region":{"startLine":3}`)
	Contains(t, hostile.SARIF("v1"), "A check lacked what it needs")
}

func TestColours(t *testing.T) {
	Contains(t, hostile.Text(report.Style{Colors: true}), "\x1b[35munknown\x1b[0m")
}

func TestTheManualHasASectionForEachRule(t *testing.T) {
	var declared []string
	for _, match := range regexp.MustCompile(`Rule = "(.*)"`).FindAllStringSubmatch(Read(t, "rules.go"), -1) {
		declared = append(declared, match[1])
	}
	slices.Sort(declared)
	Equal(t, report.RuleNames(), declared)
	Equal(t, strings.Count(Read(t, Project("docs/rules.md")), "\n### "), len(declared))
}

func TestACauseStandsOnce(t *testing.T) {
	t.Parallel()
	var findings report.Findings
	for _, name := range []string{"a", "b"} {
		findings = append(findings,
			report.Finding{
				Rule:     report.SyncDeletes,
				Severity: report.Error,
				Object:   "Cluster " + name,
				Message:  "it deletes",
				Fix:      "other",
				Because:  report.ClientSideApply,
			},
			report.Finding{
				Rule:        report.ClientSideApply,
				Severity:    report.Error,
				Object:      "Application " + name,
				Subject:     "Cluster " + name,
				Message:     "client-side",
				Fix:         "run `x` on it",
				Command:     "x",
				CommandPath: name + " y",
			})
	}
	Contains(t,
		findings.Text(report.Style{}),
		"Cluster b\n  error: Application b: client-side [client-side-apply]\n    so: it deletes [sync-deletes-entry]\n    fix: run `x` on it\n",
	)
	Equal(t, findings.CuresText(), "These commands cure the most. Run them in this order:\n  x 'a y' 'b y'  # 4 findings\n")
	Contains(t, findings.Markdown()[0], "#### Cluster a", "  - So: it deletes", "Fix: run `x` on it")
	// Without its cause, a consequence keeps its own cure.
	Contains(t, findings[:1].Text(report.Style{}), "error: it deletes", "fix: other")
}

func TestNoTextIsACommandToARunner(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]string{
		"::stop-commands::x":       `\::stop-commands::x`,
		"  ::error::x":             `  \::error::x`,
		"a ##[error]b ##vso[task]": `a #\#[error]b #\#vso[task]`,
		"fd00::1 ## two":           "fd00::1 ## two",
	} {
		Equal(t, report.Line(text), want)
	}
	var decoded string
	encoded := report.JSON("##[error]")
	Must(t, json.Unmarshal([]byte(encoded), &decoded))
	Equal(t, decoded, "##[error]")
	Lacks(t, encoded, "##")
}

func TestNoNameIsAFlagInAPrintedCommand(t *testing.T) {
	t.Parallel()
	Equal(t, report.CommandOn([]string{"vks-cmp", "repair"}, "--apply", "--live"), "vks-cmp repair --live -- --apply")
	Equal(t, report.PathArgument("--repo=x.yaml"), "./--repo=x.yaml")
}

// inFile is hostile, about a file that exists.
func inFile(t *testing.T) report.Findings {
	findings := slices.Clone(hostile)
	findings[0].File = filepath.Join(RepoAt(t, Files{findings[0].File: "x"}), findings[0].File)
	return findings
}

func TestAnAnnotationPointsAtAFile(t *testing.T) {
	root := RepoAt(t, Files{"overlay/kustomization.yaml": "x", "plain/c.yaml": "x"})
	for place, want := range map[string]string{
		"overlay":        "overlay/kustomization.yaml,line=1",
		"plain":          "::error title",
		"HEAD:gone.yaml": "::error title",
	} {
		Contains(t, report.Findings{{Severity: report.Error, File: filepath.Join(root, place)}}.GitHub(), want)
	}
}

func TestEveryResultOfSARIFHasALocation(t *testing.T) {
	for file, want := range map[string]string{"": `"uri": "."`, "gone/cluster.yaml": `"uri": "gone/cluster.yaml"`} {
		Contains(t, report.Findings{{Rule: report.NotChecked, File: file}}.SARIF("v1"), want)
	}
}

func TestABlockOfCodeCannotBeEndedFromInside(t *testing.T) {
	Equal(t, report.CodeBlock("a __b__\n```\n# c"), "````\na __b__\n```\n# c\n````\n")
}
