package main

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	. "github.com/vks-cmp/vks-cmp/internal/testkit"
)

func pages(t *testing.T) []string {
	t.Helper()
	paths, err := filepath.Glob(Project("docs/*.md"))
	Must(t, err)
	return append(paths, Project("README.md"))
}

// blocks returns a page's code blocks of one language, without their indentation.
func blocks(page, language string) (found []string) {
	for _, match := range regexp.MustCompile("(?ms)^( *)```"+language+"\n(.*?)^ *```").FindAllStringSubmatch(page, -1) {
		found = append(found, strings.ReplaceAll("\n"+match[2], "\n"+match[1], "\n"))
	}
	return found
}

func TestTheManualsTranscriptsAreTrue(t *testing.T) {
	t.Parallel()
	for _, path := range pages(t) {
		// A page's transcripts are one story.
		if block := strings.Join(blocks(Read(t, path), "console"), ""); block != "" {
			block = strings.ReplaceAll(block, "\n\n$ ", "\n$ ")
			t.Run(filepath.Base(path), func(t *testing.T) {
				t.Parallel()
				enterRepositoryOf(t, path)
				for _, step := range strings.Split(block, "\n$ ")[1:] {
					runStep(t, step)
				}
			})
		}
	}
}

// enterRepositoryOf goes where a page sends its reader: the README stays in a clone, and a guide has a practice repository.
func enterRepositoryOf(t *testing.T, page string) {
	if filepath.Base(page) == "README.md" {
		Examples(t)
		return
	}
	Repo(t, nil)
	args := []string{"."}
	if strings.Contains(Read(t, page), "practice DIR --ready") {
		args = append(args, "--ready")
	}
	if p := NewProcess(t, Project("examples/practice"), args...); p.Exit() != 0 {
		t.Fatal(&p.Errors)
	}
}

// runStep runs one command of a transcript in a shell. In what it shows, … stands for any lines, or for any text in a line.
func runStep(t *testing.T, step string) {
	line, shown, _ := strings.Cut(strings.TrimSuffix(step, "\n")+"\n", "\n")
	const identity = "export GIT_{AUTHOR,COMMITTER}_NAME=test GIT_{AUTHOR,COMMITTER}_EMAIL=test@example.com KUBECONFIG=none; exec 2>&1; "
	p := NewProcess(t, "bash", "-c", identity+line)
	pattern := regexp.MustCompile("(?m)^…\n").ReplaceAllLiteralString(regexp.QuoteMeta(shown), "(.*\n)*")
	pattern = "^" + strings.ReplaceAll(pattern, "…", ".*") + "$"
	if exit := p.Exit(); exit > 1 || !regexp.MustCompile(pattern).MatchString(p.Results.String()) {
		t.Errorf("%s: exit %d\n%s", line, exit, &p.Results)
	}
}

func TestTheManualsOtherCommandsParse(t *testing.T) {
	t.Parallel()
	var lines []string
	for _, path := range pages(t) {
		lines = append(lines, regexp.MustCompile(`(?m)^vks-cmp .*`).FindAllString(strings.Join(blocks(Read(t, path), "sh"), ""), -1)...)
	}
	Equal(t, len(lines) > 5, true)
	// The manual's --checkout names a clone beside the repository.
	Repo(t, nil)
	Git(t, "init", "--quiet", "../clusters")
	for _, line := range lines {
		if p := NewProcess(t, "vks-cmp", append(strings.Fields(line)[1:], "--help")...); p.Exit() != 0 {
			t.Errorf("%s: %s", line, &p.Errors)
		}
	}
}

func TestTheREADMEsFirstCommand(t *testing.T) {
	t.Parallel()
	line := regexp.MustCompile(`(?m)^go run ./cmd/vks-cmp (.*)`).FindStringSubmatch(Read(t, Project("README.md")))[1]
	Enter(t, Project("."))
	p := NewProcess(t, "vks-cmp", strings.Fields(line)...)
	Equal(t, []any{p.Exit(), p.Errors.String()}, []any{0, ""})
	Contains(t, p.Results.String(), Ubuntu)
}

// anchorsOf spells a page's headings as links name them, one to a line.
func anchorsOf(page string) (anchors string) {
	for _, heading := range regexp.MustCompile(`(?m)^#+ (.*)`).FindAllStringSubmatch(strings.ToLower(page), -1) {
		anchors += "#" + strings.ReplaceAll(regexp.MustCompile(`[^\w -]`).ReplaceAllString(heading[1], ""), " ", "-") + "\n"
	}
	return anchors
}

func TestTheManualsLinksLeadSomewhere(t *testing.T) {
	t.Parallel()
	for _, path := range pages(t) {
		for _, link := range regexp.MustCompile(`\]\(([^)#:]+)(#[^)]*)?\)`).FindAllStringSubmatch(Read(t, path), -1) {
			target := filepath.Join(filepath.Dir(path), link[1])
			if _, err := os.Stat(target); err != nil {
				t.Errorf("%s: %v", path, err)
			} else if link[2] != "" {
				Contains(t, anchorsOf(Read(t, target)), link[2]+"\n")
			}
		}
	}
}

func TestThePreCommitHooksRun(t *testing.T) {
	t.Parallel()
	Repo(t, Files{"clusters/c.yaml": Cluster, "app.yaml": Application, "supervisor.snapshot": NewSupervisor(t).String(),
		".vks-cmp.yaml": "supervisors: [{destination: 'https://supervisor.example.com', snapshot: supervisor.snapshot}]\n"})
	Equal(t,
		[]int{NewProcess(t, "vks-cmp", "patch", ".", "--write").Exit(), NewProcess(t, "vks-cmp", "fix", ".", "--write").Exit()},
		[]int{0, 0},
	)
	Commit(t)
	for _, file := range []string{
		"examples/ci/pre-commit-config.yaml",
		".pre-commit-hooks.yaml",
	} {
		text := Read(t, Project(file))
		Value(t, text)
		commands := regexp.MustCompile(`(?m)entry: vks-cmp ([^>\n]*)`).FindAllStringSubmatch(text, -1)
		Equal(t, len(commands) > 0, true)
		for _, command := range commands {
			line := command[1]
			if p := NewProcess(t, "vks-cmp", strings.Fields(line)...); p.Exit() != 0 {
				t.Errorf("%s: %s: %s%s", file, line, &p.Results, &p.Errors)
			}
		}
	}
}
