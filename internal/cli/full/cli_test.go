package full

import (
	"context"
	"encoding/json"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/vks-cmp/vks-cmp/internal/argocd/diff"
	"github.com/vks-cmp/vks-cmp/internal/cli/sidecar"
	"github.com/vks-cmp/vks-cmp/internal/predict/kubeclient"
	. "github.com/vks-cmp/vks-cmp/internal/testkit"
)

// asProgram makes the test program run as vks-cmp. A run then has a working directory of its own.
const asProgram = "VKS_CMP_TEST_AS_PROGRAM"

func TestMain(m *testing.M) {
	if os.Getenv(asProgram) != "" {
		os.Exit(Main())
	}
	// Argo CD's renderer, which some tests call, reads these. No plugin listens in that directory.
	_ = os.Setenv("ARGOCD_LOG_LEVEL", "panic")
	_ = os.Setenv("ARGOCD_PLUGINSOCKFILEPATH", Project("docs"))
	diff.Silence()
	kubeclient.Silence()
	os.Exit(m.Run())
}

type printed struct {
	stdout, stderr string
	exit           int
}

func runWith(t testing.TB, stdin string, environ []string, args ...string) printed {
	t.Helper()
	self, err := os.Executable()
	Must(t, err)
	p := NewProcess(t, self, args...)
	p.Stdin = strings.NewReader(stdin)
	p.Env = slices.Concat(p.Env, environ, []string{asProgram + "=1"})
	exit := p.Exit()
	return printed{p.Results.String(), p.Errors.String(), exit}
}

// vks runs a command line of plain words, and expects an exit code.
func vks(t testing.TB, exit int, line string, more ...string) printed {
	t.Helper()
	result := runWith(t, "", nil, append(strings.Fields(line), more...)...)
	if result.exit != exit {
		t.Fatalf("vks-cmp %s: exit %d, want %d\n%s%s", line, result.exit, exit, result.stdout, result.stderr)
	}
	return result
}

// refused expects exit 2, no output, and a message with these parts.
func refused(t *testing.T, line string, parts ...string) {
	t.Helper()
	result := vks(t, 2, line)
	Equal(t, result.stdout, "")
	Contains(t, result.stderr, parts...)
}

func decode[T any](t *testing.T, result printed) (value T) {
	t.Helper()
	if err := json.Unmarshal([]byte(result.stdout), &value); err != nil {
		t.Fatalf("%v\n%s%s", err, result.stdout, result.stderr)
	}
	return value
}

// fleet is a repository with a Cluster, its Application and the Supervisor's snapshot.
func fleet(t *testing.T, cluster, application string, change func(*Supervisor)) {
	t.Helper()
	state := NewSupervisor(t)
	if change != nil {
		change(state)
	}
	Repo(t, Files{"clusters/payments.yaml": cluster, "app.yaml": application, "s.snapshot": state.String()})
}

func synced(s *Supervisor) { s.Synced(false) }

func TestEveryCommandHasAnExample(t *testing.T) {
	t.Parallel()
	names := regexp.MustCompile(`(?m)^(\w+)\t`).FindAllStringSubmatch(vks(t, 0, "__complete", "").stdout, -1)
	Equal(t, len(names) > 10, true)
	for _, name := range names {
		if name[1] != "help" {
			Contains(t, vks(t, 0, name[1]+" --help").stdout, "Examples:", "vks-cmp "+name[1])
		}
	}
}

func TestCompletion(t *testing.T) {
	t.Parallel()
	for _, shell := range []string{"bash", "zsh", "fish", "powershell"} {
		Contains(t, vks(t, 0, "completion "+shell).stdout, "vks-cmp")
	}
	Contains(t, vks(t, 0, "__complete check -o", "").stdout, "sarif")
}

func TestMisuseIsRefused(t *testing.T) {
	t.Parallel()
	fleet(t, Cluster, Application, nil)
	for line, message := range map[string]string{
		"bogus":                                       "unknown command",
		"generate a b":                                "usage: vks-cmp generate",
		"generate --bogus":                            "see `vks-cmp generate --help`",
		"generate missing.yaml":                       "missing.yaml: no such file",
		"patch app.yaml --write --check":              "exclude each other",
		"patch - --write":                             "cannot edit stdin",
		"patch app.yaml --diff remote":                "use one of server, local",
		"patch app.yaml --apply":                      "--apply is for --live",
		"check clusters -o xml":                       "use one of text",
		"check clusters --snapshot s.snapshot --live": "exclude each other",
		"check clusters --snapshot app.yaml --repo x": "not a directory",
		"plan clusters":                               "something to compare with",
		"drift app.yaml":                              "--snapshot FILE or --live",
		"drift clusters --snapshot s.snapshot":        "holds no Application",
		"repair nobody --snapshot s.snapshot":         "no Cluster nobody",
		"repair orders --snapshot s.snapshot --apply": "give --live",
		"adopt --snapshot s.snapshot":                 "usage:",
	} {
		t.Run(line, func(t *testing.T) { refused(t, line, message) })
	}
}

func TestAnInterruptedRunPrintsNothing(t *testing.T) {
	t.Parallel()
	fleet(t, Cluster, Application, nil)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	before := Tree(t)
	for _, line := range []string{"generate clusters", "patch app.yaml --write", "fix clusters --write", "check ."} {
		args := strings.Fields(line)
		args[1] = In(t, args[1])
		var stdout, stderr strings.Builder
		exit := sidecar.Run(ctx, sidecar.Invocation{Args: args, Stdout: &stdout, Stderr: &stderr}, addCommands)
		Equal(t, []any{line, stdout.String(), stderr.String(), exit}, []any{line, "", "interrupted\n", 2})
	}
	Equal(t, Tree(t), before)
}

func TestSecretsReachNoReport(t *testing.T) {
	t.Parallel()
	secrets := Variable("clusterEncryptionConfigYaml", SecretValue) + Variable("proxy", `{httpProxy: "http://bob:hunter2pw@proxy:3128"}`)
	fleet(t, Replace(t, Cluster, Ubuntu, "name=vmi-31b0")+secrets, Application, func(s *Supervisor) {
		s.Live("spec topology variables [clusterEncryptionConfigYaml] value", "live-"+SecretValue)
		s.Live("spec topology variables [registry] value", "{adminPassword: hunter2live}")
		s.Live(
			"metadata annotations kubectl.kubernetes.io/last-applied-configuration",
			`'{"spec": {"topology": {"variables": [{"name": "clusterEncryptionConfigYaml", "value": "old-`+SecretValue+`"}]}}}'`,
		)
	})
	Write(t, Files{
		"one-line.json": `{"apiVersion": "cluster.x-k8s.io/v1beta1", "kind": "Cluster", "metadata": {"name": "x"}, ` +
			`"spec": {"topology": {"class": "builtin-generic", "variables": [{"name": "clusterEncryptionConfigYaml", ` +
			`"value": "` + SecretValue + `"}]}}}`,
	})
	for _, line := range []string{
		"check .", "check . -o json", "check . -o markdown", "check . -o sarif", "check . -o github", "plan .",
		"plan . -o json", "plan . -o markdown", "drift app.yaml", "drift app.yaml -o json", "adopt payments",
		"fix . --check", "patch app.yaml --check", "repair payments", "repair orders",
	} {
		result := runWith(t, "", nil, strings.Fields(line+" --snapshot s.snapshot")...)
		Lacks(t, result.stdout+result.stderr, SecretValue, "hunter2")
		if result.exit == 2 {
			t.Errorf("%s: %s", line, result.stderr)
		}
	}
}
