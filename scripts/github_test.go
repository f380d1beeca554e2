//go:build unix && renderers

package scripts

import (
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	. "github.com/vks-cmp/vks-cmp/internal/testkit"
)

// job runs the action's own steps. The programs are on the PATH, as if the cache had restored them.
type job struct {
	*host
	temp        string
	expressions map[string]string
	environ     []string
}

func newJob(t *testing.T, h *host, environ ...string) *job {
	temp := t.TempDir()
	WriteIn(t, temp, Files{"summary": "", "output": ""})
	return &job{
		host: h, temp: temp,
		expressions: map[string]string{"github.token": token, "github.event.pull_request.number": "5"},
		environ: append([]string{
			"GITHUB_ACTION_PATH=" + Project("."), "RUNNER_TEMP=" + temp, "GITHUB_API_URL=" + h.url, "GITHUB_REPOSITORY=team/fleet",
			"GITHUB_STEP_SUMMARY=" + temp + "/summary", "GITHUB_OUTPUT=" + temp + "/output",
			"GITHUB_EVENT_NAME=pull_request", "GITHUB_REF=refs/pull/5/merge", "GITHUB_BASE_REF=main",
		}, environ...),
	}
}

func stepsOfAction(t *testing.T) (steps []*manifest.Object) {
	for _, step := range readYAML(t, "action.yml").List(Path("runs steps")) {
		steps = append(steps, manifest.New(step, ""))
	}
	return steps
}

// run takes steps by their ids, and returns the worst exit code.
func (j *job) run(t *testing.T, ids ...string) (log string, exit int) {
	for _, step := range stepsOfAction(t) {
		if !slices.Contains(ids, step.Text(Path("id"))) {
			continue
		}
		environ := slices.Clone(j.environ)
		for _, name := range manifest.Keys(step.Get(Path("env"))) {
			environ = append(environ, name+"="+j.expressions[strings.Trim(step.Text(Path("env "+name)), "${} ")])
		}
		output, own := shell(t, step.Text(Path("run")), environ...)
		log, exit = log+output, max(exit, own)
	}
	return log, exit
}

func (j *job) expect(t *testing.T, wanted int) (log string) {
	t.Helper()
	log, exit := j.run(t, "prepare", "gate", "comment")
	if exit != wanted {
		t.Fatalf("exit %d, want %d:\n%s", exit, wanted, log)
	}
	return log
}

func TestTheActionKeepsOneCommentAndWritesTheSummary(t *testing.T) {
	t.Parallel()
	commitFleet(t)
	h := newHost(t)

	commitEdit(t, "large", "small")
	j := newJob(t, h)
	Contains(t, j.expect(t, 1), "::error ")
	Contains(t, h.ownComment(t), marker+"\n## vks-cmp gate: Blocked: 1 roll")
	Equal(t, marker+"\n"+Read(t, j.temp+"/summary"), h.ownComment(t))

	commitEdit(t, "replicas: 4", "replicas: 5")
	newJob(t, h).expect(t, 0)
	Contains(t, h.ownComment(t), "gate: Passes")

	newJob(t, h, "GITHUB_BASE_REF=gone").expect(t, 2)
	Contains(t, h.ownComment(t), "Could not run")

	newJob(t, h).run(t, "prepare", "comment")
	Contains(t, h.ownComment(t), "made no report")
	Equal(t, Git(t, "status", "--porcelain"), "")
}

func TestAForkPassesThoughItCannotComment(t *testing.T) {
	t.Parallel()
	commitFleet(t)
	j := newJob(t, newHost(t))
	j.isReadOnly = true
	Contains(t, j.expect(t, 0), "::warning::vks-cmp could not comment")
	Contains(t, Read(t, j.temp+"/summary"), "gate: Passes")
}

func TestTheActionBlocksInAMergeQueue(t *testing.T) {
	t.Parallel()
	commitFleet(t)
	commitEdit(t, "large", "small")
	j := newJob(t, newHost(t))
	j.run(t, "prepare")
	j.environ = append(j.environ, "GITHUB_EVENT_NAME=merge_group", "GITHUB_BASE_REF=")
	j.environ = append(j.environ, "GITHUB_REF=refs/heads/gh-readonly-queue/main/pr-5-0a1b")
	_, exit := j.run(t, "gate")
	Equal(t, exit, 1)
}

func TestOnlyTheBaseBranchFillsTheCache(t *testing.T) {
	t.Parallel()
	commitFleet(t)
	// A sealed Application without a seal blocks even a gate that has no change to judge.
	Equal(t, NewProcess(t, "vks-cmp", "patch", "--plugin", "--seal", "--write").Exit(), 0)
	Commit(t)
	h := newHost(t)
	push := newJob(t, h, "GITHUB_EVENT_NAME=push", "GITHUB_REF=refs/heads/main", "GITHUB_BASE_REF=")
	log, exit := push.run(t, "prepare", "gate")
	Contains(t, log, "Blocked")
	entries, err := os.ReadDir(push.temp + "/vks-cmp/cache/renderings")
	Must(t, err)
	Equal(t, []int{exit, len(entries)}, []int{0, 1})

	for _, step := range stepsOfAction(t) {
		switch condition := step.Text(Path("if")); {
		case strings.HasPrefix(step.Text(Path("uses")), "actions/cache/save"):
			Contains(t, condition, "github.event_name == 'push'")
		case strings.HasPrefix(step.Text(Path("uses")), "actions/cache"):
			Contains(t, condition, "steps.prepare.outputs.restore == 'true'")
		}
	}
	restores := func(token string) bool {
		j := newJob(t, h)
		j.expressions["github.token"] = token
		j.run(t, "prepare")
		return strings.Contains(Read(t, j.temp+"/output"), "restore=true")
	}
	Equal(t, []bool{restores(token), restores("lacks the permission")}, []bool{true, false})
	h.ownCaches = 1
	Equal(t, restores(token), false)
}

func TestASitesImageGetsTheFlagsAsTextAndNoToken(t *testing.T) {
	t.Parallel()
	commitFleet(t)
	j := newJob(t, newHost(t), mockProgram(t, "docker", `printf '<%s>' "$@"; env; exit 1`))
	maps.Copy(j.expressions, map[string]string{"inputs.image": "own/vks-cmp:1", "inputs.flags": "--a=$(false) b\n\n  --c=*\n"})
	log := j.expect(t, 1)
	Contains(t, log, "<own/vks-cmp:1><vks-cmp><gate><--a=$(false) b><--c=*><-o><github>")
	Lacks(t, log, token)
}

func TestTheScheduledExamplesLogInToEachSupervisor(t *testing.T) {
	Table(t, map[string]string{"waves": "github-next-wave.yaml", "snapshots": "github-snapshots.yaml"}, func(t *testing.T, name string) {
		login := manifest.New(readYAML(t, "examples/ci/"+name).List(Path("jobs propose steps"))[1], "")
		Equal(t, login.Has(Path("env KUBECTL_VSPHERE_PASSWORD")), true)
		temp := t.TempDir()
		log, _ := shell(t, login.Text(Path("run")), mockProgram(t, "kubectl", `echo "$* > ${KUBECONFIG##*/}"`),
			"SUPERVISORS=east west", "VSPHERE_USERNAME=reader", "RUNNER_TEMP="+temp, "GITHUB_ENV="+temp+"/env")
		const rest = " --vsphere-username reader > kubeconfig\n"
		Equal(t, log, "vsphere login --server east"+rest+"vsphere login --server west"+rest)
		Equal(t, Read(t, temp+"/env"), "KUBECONFIG="+temp+"/kubeconfig\n")
	})
}
