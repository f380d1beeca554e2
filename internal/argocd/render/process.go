package render

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/vks-cmp/vks-cmp/internal/base/bounded"
	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
)

// invocation is one run of helm, kustomize or git.
type invocation struct {
	// title names it in an error. Its arguments may be secret.
	title, program, dir string
	args, environ       []string
}

// failure is a program's exit with an error. Only its Error is fit to print.
type failure struct {
	error
	stderr string
}

func (f *failure) Unwrap() error { return f.error }

// boundedText takes output up to the limit on manifests.
type boundedText struct {
	text     strings.Builder
	overflow func()
	full     bool
}

func (b *boundedText) Write(data []byte) (int, error) {
	if b.text.Len()+len(data) > manifest.MaxManifestBytes {
		b.full = true
		b.overflow()
		return len(data), nil
	}
	return b.text.Write(data)
}

// run returns what the program printed. Ending ctx ends its children too.
func (j *job) run(ctx context.Context, call invocation) (string, error) {
	temporary, err := j.scratch.dir("tmp")
	if err != nil {
		return "", err
	}
	ctx, cancel := context.WithTimeout(ctx, bounded.ExecTimeout())
	defer cancel()
	stdout, stderr := &boundedText{overflow: cancel}, &boundedText{overflow: cancel}
	command := exec.CommandContext(ctx, call.program, call.args...)
	command.Dir, command.Stdout, command.Stderr = call.dir, stdout, stderr
	command.Env = slices.Concat(inheritedEnviron(), []string{"TMPDIR=" + temporary, "TMP=" + temporary}, call.environ)
	command.WaitDelay = time.Second
	killWithChildren(command)
	err = command.Run()
	switch {
	case stdout.full || stderr.full:
		return "", j.errorf("%s: its output is larger than the limit of %d MiB", call.title, manifest.MaxManifestBytes>>20)
	case err == nil:
		return stdout.text.String(), nil
	case errors.Is(ctx.Err(), context.DeadlineExceeded):
		return "", j.errorf("%s did not end within the limit of %s", call.title, bounded.ExecTimeout())
	}
	message := cmp.Or(j.summarize(stderr.text.String()), err.Error())
	return "", &failure{j.errorf("%s: %s", call.title, message), stderr.text.String()}
}

// inheritedEnviron lacks what would point git at the user's own repository, as inside a Git hook.
func inheritedEnviron() []string {
	return slices.DeleteFunc(os.Environ(), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return slices.Contains([]string{"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY", "GIT_COMMON_DIR"}, name)
	})
}

// lookPath returns a program's absolute path, or "".
func lookPath(program string) string {
	path, err := exec.LookPath(program)
	if err != nil || !filepath.IsAbs(path) {
		return ""
	}
	return path
}

func (j *job) missing(program string) error {
	return fmt.Errorf("%s: rendering this source needs %s, which is not on the PATH; install it", j.Dir, program)
}
