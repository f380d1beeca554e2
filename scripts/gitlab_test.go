//go:build unix && renderers

package scripts

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	. "github.com/vks-cmp/vks-cmp/internal/testkit"
)

var mergeRequest = []string{
	"CI_MERGE_REQUEST_PROJECT_ID=3", "CI_MERGE_REQUEST_PROJECT_PATH=team/fleet", "CI_MERGE_REQUEST_IID=5",
	"CI_MERGE_REQUEST_TARGET_BRANCH_NAME=main", "CI_PROJECT_ID=4", "CI_PROJECT_PATH=someone/fork", "VKS_CMP_TOKEN=" + token,
	"CI_REPOSITORY_URL=../server/someone/fork.git",
}

var push = []string{"CI_COMMIT_BRANCH=main", "CI_PROJECT_ID=3", "CI_PROJECT_PATH=team/fleet", "CI_REPOSITORY_URL=../server/team/fleet.git"}

// checkOutAsGitLab leaves the clone without the base branch, which only the target project has.
func checkOutAsGitLab(t *testing.T) {
	commitFleet(t)
	Git(t, "clone", "--quiet", "--bare", ".", "../server/team/fleet.git")
	Git(t, "config", "remote.origin.url", "../server/someone/fork.git")
	Git(t, "update-ref", "-d", "refs/remotes/origin/main")
	Git(t, "branch", "--delete", "main")
}

// runJob runs a job of the template as GitLab's runner does: after_script has a shell of its own, and no say in the result.
func runJob(t *testing.T, h *host, name string, wanted int, environ []string, more ...string) (log string) {
	t.Helper()
	template := readYAML(t, "templates/gate.yml")
	environ = slices.Concat(environ, []string{"CI_API_V4_URL=" + h.url, "CI_JOB_TOKEN=" + token}, more)
	script := slices.Concat(template.Texts(Path(".vks-cmp before_script")), template.Texts(Path(name+" script")))
	log, exit := shell(t, strings.Join(script, "\n"), environ...)
	after, _ := shell(t, strings.Join(template.Texts(Path(name+" after_script")), "\n"), environ...)
	if exit != wanted {
		t.Fatalf("exit %d, want %d:\n%s%s", exit, wanted, log, after)
	}
	return log + after
}

func TestTheTemplateKeepsOneComment(t *testing.T) {
	t.Parallel()
	checkOutAsGitLab(t)
	h := newHost(t)

	commitEdit(t, "large", "small")
	runJob(t, h, "vks-cmp-gate", 1, mergeRequest)
	Contains(t, h.ownComment(t), marker+"\n## vks-cmp gate: Blocked: 1 roll")

	Remove(t, "vks-cmp-report.md")
	commitEdit(t, "replicas: 4", "replicas: 5")
	Contains(t, runJob(t, h, "vks-cmp-gate", 0, mergeRequest, "VKS_CMP_FLAGS=--output=json\n--diff=server"), `"pass": true`)
	Contains(t, h.ownComment(t), "gate: Passes")

	// The merge request brings a report of its own, and the gate never starts.
	Commit(t)
	runJob(t, h, "vks-cmp-gate", 128, mergeRequest, "CI_MERGE_REQUEST_PROJECT_PATH=gone")
	Equal(t, h.ownComment(t), marker+"\nvks-cmp made no report; see the log.\n")
}

func TestTheTemplateBuildsOnceAndKeepsTheCache(t *testing.T) {
	t.Parallel()
	program, err := exec.LookPath("vks-cmp")
	Must(t, err)
	source := RepoAt(t, Files{"scripts/install": "#!/bin/sh\necho building\nmkdir -p $1\nln -s " + program + " $1\n"})
	Must(t, os.Chmod(source+"/scripts/install", 0o755))
	Enter(t, source)
	Commit(t)

	checkOutAsGitLab(t)
	h := newHost(t)
	withoutProgram := []string{
		"PATH=" + strings.ReplaceAll(os.Getenv("PATH"), filepath.Dir(program)+":", ""), "VKS_CMP_SOURCE=" + source, "VKS_CMP_REF=HEAD",
	}
	// A developer's machine may have another copy on its PATH.
	hidesOthers := `BASH_FUNC_command%%=() { [ "$2" != vks-cmp ] && builtin command "$@"; }`
	withoutProgram = append(withoutProgram, hidesOthers)
	Contains(t, runJob(t, h, "vks-cmp-cache", 0, push, withoutProgram...), "building")
	listed, _ := shell(t, "tar --list --file vks-cmp-cache.tar.gz")
	Contains(t, listed, "./cache/renderings/")

	h.artifact = Read(t, "vks-cmp-cache.tar.gz")
	Remove(t, "vks-cmp-cache.tar.gz")
	Lacks(t, runJob(t, h, "vks-cmp-gate", 0, mergeRequest, withoutProgram...), "building")
	h.artifact = "damaged"
	Contains(t, runJob(t, h, "vks-cmp-gate", 0, mergeRequest, withoutProgram...), "building")
}
