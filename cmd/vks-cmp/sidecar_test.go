package main

import (
	"strings"
	"testing"

	. "github.com/vks-cmp/vks-cmp/internal/testkit"
)

func output(t *testing.T, program string, args ...string) string {
	t.Helper()
	p := NewProcess(t, program, args...)
	if p.Exit() != 0 {
		t.Fatalf("%s %v: %s", program, args, &p.Errors)
	}
	return p.Results.String()
}

func TestVersionNamesArgoCD(t *testing.T) {
	t.Parallel()
	required := strings.TrimSpace(output(t, "go", "list", "-m", "-f", "{{.Version}}", "github.com/argoproj/argo-cd/v2"))
	Contains(t, output(t, "vks-cmp", "version"), "(Argo CD "+required+",")
	Contains(t, output(t, "vks-cmp-sidecar", "version"), "(Argo CD not linked,")
}

func TestTheSidecarLinksNoArgoCDAndNoClientGo(t *testing.T) {
	t.Parallel()
	packages := output(t, "go", "list", "-deps", Project("cmd/vks-cmp-sidecar"))
	Contains(t, packages, "internal/argocd/render")
	Lacks(t, packages, "github.com/argoproj/", "k8s.io/client-go")
}

func TestTheSidecarGeneratesTheSame(t *testing.T) {
	t.Parallel()
	Examples(t)
	args := []string{"generate", "examples/fleet/clusters", "--recurse", "--protect", "--snapshot", "examples/fleet/supervisor.snapshot"}
	generated := output(t, "vks-cmp-sidecar", args...)
	Contains(t, generated, "vks-cmp/declared-digest")
	Equal(t, generated, output(t, "vks-cmp", args...))
	Equal(t, NewProcess(t, "vks-cmp-sidecar", "check", ".").Exit(), 2)
}
