// Package rig runs a real API server, Cluster API and Argo CD on loopback, with the stand-in for a Supervisor's webhooks.
package rig

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// Variables that pass what Build made to the isolated run, which cannot download.
const (
	workVariable = "VKS_CMP_E2E_WORK"
	argoVariable = "VKS_CMP_E2E_ARGO_SOURCE"
	capiVariable = "VKS_CMP_E2E_CAPI_SOURCE"
)

type build struct{ module, program, mainPackage string }

func goCommand(dir string, args ...string) (string, error) {
	command := exec.Command("go", args...)
	command.Dir, command.Stderr = dir, os.Stderr
	out, err := command.Output()
	if err != nil {
		return "", fmt.Errorf("go %s: %w", strings.Join(args, " "), err)
	}
	return strings.TrimSpace(string(out)), nil
}

// Build compiles vks-cmp, its sidecar, Cluster API and, for 2.14, Argo CD, and puts them on the PATH.
func Build() (cleanUp func(), err error) {
	if os.Getenv(workVariable) != "" {
		return func() {}, nil
	}
	needed := []string{"git", "helm", "kustomize", "redis-server"}
	builds := []build{
		{"..", "vks-cmp", "./cmd/vks-cmp"},
		{"..", "sidecar/vks-cmp", "./cmd/vks-cmp-sidecar"},
		{"capi", "capi", "sigs.k8s.io/cluster-api"},
	}
	if IsArgo3() {
		needed = append(needed, argoProgram())
	} else {
		builds = append(builds, build{".", argoProgram(), "./argocd"})
	}
	for _, program := range needed {
		if _, err := exec.LookPath(program); err != nil {
			return nil, fmt.Errorf("the suite needs %s on the PATH; see docs/contributing.md", program)
		}
	}
	// A short path, since it holds the plugin's socket.
	work, err := os.MkdirTemp("", "vks-e2e-")
	if err != nil {
		return nil, err
	}
	// It stays, so that the next run links only what changed.
	bin, err := filepath.Abs(".bin")
	if err != nil {
		return nil, err
	}
	for _, b := range builds {
		if _, err := goCommand(b.module, "build", "-o", filepath.Join(bin, b.program), b.mainPackage); err != nil {
			return nil, err
		}
	}
	variables := map[string]string{workVariable: work, "PATH": bin + string(os.PathListSeparator) + os.Getenv("PATH")}
	if variables[argoVariable], err = goCommand(".", "list", "-m", "-f", "{{.Dir}}", "github.com/argoproj/argo-cd/v2"); err != nil {
		return nil, err
	}
	if variables[capiVariable], err = goCommand("capi", "list", "-m", "-f", "{{.Dir}}", "sigs.k8s.io/cluster-api"); err != nil {
		return nil, err
	}
	for name, value := range variables {
		if err := os.Setenv(name, value); err != nil {
			return nil, err
		}
	}
	return func() { _ = os.RemoveAll(work) }, nil
}
