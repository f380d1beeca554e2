// Package process starts helm, kustomize and git, so that none outlives its context.
package process

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// Command prepares a program with this process's environment and more. Ending ctx ends its children too.
func Command(ctx context.Context, program string, args, environ []string) *exec.Cmd {
	command := exec.CommandContext(ctx, program, args...)
	command.Env = append(inheritedEnviron(), environ...)
	command.WaitDelay = time.Second
	killWithChildren(command)
	return command
}

// inheritedEnviron lacks what would point git at one repository wherever it runs, as inside a Git hook.
func inheritedEnviron() []string {
	return slices.DeleteFunc(os.Environ(), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return slices.Contains([]string{"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY", "GIT_COMMON_DIR"}, name)
	})
}

// Find returns a program's absolute path, or "".
func Find(program string) string {
	path, err := exec.LookPath(program)
	if err != nil || !filepath.IsAbs(path) {
		return ""
	}
	return path
}
