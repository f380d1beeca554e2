//go:build unix

package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	. "github.com/vks-cmp/vks-cmp/internal/testkit"
)

// fakeKustomize puts a shell script on the PATH in the place of kustomize.
func fakeKustomize(t *testing.T, script string) {
	t.Helper()
	bin := t.TempDir()
	Must(t, os.WriteFile(filepath.Join(bin, "kustomize"), []byte("#!/bin/sh\n"+script), 0o755))
	t.Setenv("PATH", bin+":"+os.Getenv("PATH"))
}

func TestASignalStopsChildrenAndLeavesNothing(t *testing.T) {
	// A child inherits a signal that is ignored, as under nohup, and not one that is handled.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGHUP)
	for _, stop := range []syscall.Signal{syscall.SIGTERM, syscall.SIGHUP} {
		t.Run(stop.String(), func(t *testing.T) { interruptARendering(t, stop) })
	}
}

func interruptARendering(t *testing.T, stop syscall.Signal) {
	Repo(t, Files{"kustomization.yaml": "resources: [c.yaml]\n", "c.yaml": Cluster})
	// The pipe ends once the script and its own child, which both hold it open, are gone.
	pipe, scratch := filepath.Join(t.TempDir(), "pipe"), t.TempDir()
	Must(t, syscall.Mkfifo(pipe, 0o600))
	fakeKustomize(t, "exec 3>'"+pipe+"'; sleep 600 & echo started >&3; wait")
	p := NewProcess(t, "vks-cmp", "generate", "--kustomize-name-prefix", "a-")
	p.Env = append(os.Environ(), "TMPDIR="+scratch)
	Must(t, p.Start())
	held, err := os.Open(pipe)
	Must(t, err)
	_, err = io.ReadFull(held, make([]byte, len("started\n")))
	Must(t, errors.Join(err, p.Process.Signal(stop)))
	_, err = io.ReadAll(held)
	Must(t, errors.Join(err, held.Close()))
	_ = p.Wait()
	left, err := os.ReadDir(scratch)
	Must(t, err)
	Equal(t, []any{p.ProcessState.ExitCode(), p.Results.String(), p.Errors.String(), len(left)}, []any{2, "", "interrupted\n", 0})
}

func TestSIGTERMLeavesNothingOfABaseWhileJsonnetRuns(t *testing.T) {
	t.Parallel()
	Repo(t, Files{
		"app.yaml": Application,
		"clusters/c.jsonnet": "local f(n) = if n == 0 then 1 else f(n - 1) + f(n - 1); {apiVersion: 'cluster.x-k8s.io/v1beta1', " +
			"kind: 'Cluster', n: f(80)}",
	})
	Commit(t)
	Write(t, Files{"clusters/c.jsonnet": "[]", "clusters/c.yaml": Cluster})
	scratch := t.TempDir()
	p := NewProcess(t, "vks-cmp", "plan", ".", "--base", "HEAD")
	p.Env = append(os.Environ(), "TMPDIR="+scratch)
	Must(t, p.Start())
	list := func() []os.DirEntry {
		entries, err := os.ReadDir(scratch)
		Must(t, err)
		return entries
	}
	// The pause lets the checkout end and the evaluation start. The answer is the same if it has not.
	for range 600 {
		started := len(list()) > 0
		time.Sleep(200 * time.Millisecond)
		if started {
			break
		}
	}
	Equal(t, len(list()), 1)
	Must(t, p.Process.Signal(syscall.SIGTERM))
	_ = p.Wait()
	Equal(t, []any{p.ProcessState.ExitCode(), p.Results.String(), p.Errors.String(), len(list())}, []any{2, "", "interrupted\n", 0})
}

func TestNoLibraryLogReachesTheUser(t *testing.T) {
	Repo(t, Files{"kustomization.yaml": "resources: [c.yaml]\n", "c.yaml": Cluster, "kubeconfig": "{"})
	fakeKustomize(t, "echo 'Error: broken' >&2; exit 1")
	for want, args := range map[string][]string{
		".: kustomize build: broken\n": {"generate"},
		"kubeconfig: ":                 {"snapshot", "--kubeconfig", "kubeconfig"},
	} {
		p := NewProcess(t, "vks-cmp", args...)
		Equal(t, []any{p.Exit(), strings.Count(p.Errors.String(), "\n")}, []any{2, 1})
		Contains(t, p.Errors.String(), want)
	}
}

func TestInputPastALimitIsRefusedInLittleMemory(t *testing.T) {
	t.Parallel()
	Repo(t, Files{
		"huge/c.yaml": "", "huge.snapshot": "", "c.yaml": Cluster,
		"deep.yaml":    strings.Repeat("[", 300_000),
		"wide.yaml":    "a: [" + strings.Repeat("1,", 4<<20) + "]\n",
		"aliases.yaml": "a: &a " + strings.Repeat("x", 1<<20) + "\nb: [" + strings.Repeat("*a,", 5000) + "]\n",
	})
	for i := range 6 {
		Write(t, Files{fmt.Sprintf("many/%d.yaml", i): "a: '" + strings.Repeat(",", 350_000) + "'\n"})
	}
	Must(t, errors.Join(os.Truncate(In(t, "huge/c.yaml"), 65<<20), os.Truncate(In(t, "huge.snapshot"), 301<<20)))
	for line, want := range map[string]string{
		"generate huge":                         "limit of 64 MiB",
		"generate -":                            "<stdin>: larger than the limit of 64 MiB",
		"check c.yaml --snapshot huge.snapshot": "limit of 300 MiB",
		"patch deep.yaml":                       "limit of 200 levels",
		"generate wide.yaml":                    "wide.yaml:1: this document has more than the limit of 400000 values",
		"generate many":                         "many: its files have more than the limit of 2000000 values",
		"fix aliases.yaml":                      "aliases expand past the limit",
	} {
		p := NewProcess(t, "vks-cmp", strings.Fields(line)...)
		stdin, err := os.Open(In(t, "huge.snapshot"))
		Must(t, err)
		p.Stdin = stdin
		Equal(t, []any{p.Exit(), p.Results.String(), p.PeakMiB() < 512, stdin.Close()}, []any{2, "", true, nil})
		Contains(t, p.Errors.String(), want)
	}
}
