package testkit

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// RunWithProgram builds vks-cmp and vks-cmp-sidecar with these flags, puts them on the PATH, and runs the tests.
func RunWithProgram(m *testing.M, flags ...string) int {
	bin, err := os.MkdirTemp("", "vks-cmp-bin-")
	if err != nil {
		panic(err)
	}
	defer func() { _ = os.RemoveAll(bin) }()
	args := append([]string{"build", "-ldflags=-s -w", "-o", bin}, flags...)
	args = append(args, Project("cmd/vks-cmp"), Project("cmd/vks-cmp-sidecar"))
	if output, err := exec.Command("go", args...).CombinedOutput(); err != nil {
		panic(string(output))
	}
	if err := os.Setenv("PATH", bin+string(filepath.ListSeparator)+os.Getenv("PATH")); err != nil {
		panic(err)
	}
	return m.Run()
}

// Process is a command with its output kept.
type Process struct {
	*exec.Cmd
	Results, Errors bytes.Buffer
}

// NewProcess prepares a command in the test's work tree.
func NewProcess(t testing.TB, name string, args ...string) *Process {
	p := &Process{Cmd: exec.Command(name, args...)}
	p.Dir = In(t, ".")
	// Each test has a cache of its own, beside its work tree.
	p.Env = append(slices.DeleteFunc(os.Environ(), isOfCIJob), "VKS_CMP_CACHE_DIR="+In(t, "../cache"))
	p.Stdout, p.Stderr = &p.Results, &p.Errors
	return p
}

// isOfCIJob finds the variables from which the gate would take the base of the job that runs the tests.
func isOfCIJob(variable string) bool {
	return strings.HasPrefix(variable, "GITHUB_") || strings.HasPrefix(variable, "CI_MERGE_REQUEST_")
}

// Exit runs the command to its end.
func (p *Process) Exit() int {
	_ = p.Run()
	return p.ProcessState.ExitCode()
}
