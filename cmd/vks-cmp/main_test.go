package main

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/vks-cmp/vks-cmp/internal/argocd"
)

// TestMain builds the program as a release does, and puts it on the PATH.
func TestMain(m *testing.M) {
	argocd.Silence()
	bin, err := os.MkdirTemp("", "vks-cmp-bin-")
	if err == nil {
		build := exec.Command("go", "build", "-ldflags=-s -w", "-o", bin, ".")
		build.Stderr = os.Stderr
		err = build.Run()
	}
	if err == nil {
		err = os.Setenv("PATH", bin+string(filepath.ListSeparator)+os.Getenv("PATH"))
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	exit := m.Run()
	_ = os.RemoveAll(bin)
	os.Exit(exit)
}

// process is a command with its output kept.
type process struct {
	*exec.Cmd
	stdout, stderr bytes.Buffer
}

func newProcess(name string, args ...string) *process {
	p := &process{Cmd: exec.Command(name, args...)}
	p.Stdout, p.Stderr = &p.stdout, &p.stderr
	return p
}

func (p *process) exit() int {
	_ = p.Run()
	return p.ProcessState.ExitCode()
}
