package render

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/vks-cmp/vks-cmp/internal/base/bounded"
	"github.com/vks-cmp/vks-cmp/internal/base/filetree"
	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/base/process"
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
	temporary, err := j.scratch.Dir("tmp")
	if err != nil {
		return "", err
	}
	ctx, cancel := context.WithTimeout(ctx, bounded.ExecTimeout())
	defer cancel()
	stdout, stderr := &boundedText{overflow: cancel}, &boundedText{overflow: cancel}
	command := process.Command(ctx, call.program, call.args, append([]string{"TMPDIR=" + temporary, "TMP=" + temporary}, call.environ...))
	command.Dir, command.Stdout, command.Stderr = call.dir, stdout, stderr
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

// helmEnviron gives Helm a home of its own, so that it neither reads nor changes the user's.
func (j *job) helmEnviron() ([]string, error) {
	home, err := j.scratch.Dir("helm")
	// An operator's own plugins stay. Without this variable, Helm would look below its other homes.
	environ := []string{"HELM_DEBUG=false", "HELM_PLUGINS=" + cmp.Or(os.Getenv("HELM_PLUGINS"), filepath.Join(home, "plugins"))}
	for _, kind := range []string{"CACHE", "CONFIG", "DATA"} {
		dir := filepath.Join(home, kind)
		environ = append(environ, "XDG_"+kind+"_HOME="+dir, "HELM_"+kind+"_HOME="+dir)
	}
	return environ, err
}

// fingerprintOf tells apart two builds of one version, and has the variables of the environment that a renderer reads.
func fingerprintOf(program string) (facts []string) {
	if info, err := os.Stat(program); err == nil {
		facts = append(facts, fmt.Sprint(info.Size()))
	}
	for _, entry := range os.Environ() {
		if strings.HasPrefix(entry, "HELM_") || strings.HasPrefix(entry, "KUSTOMIZE_") {
			facts = append(facts, entry)
		}
	}
	slices.Sort(facts)
	return facts
}

// inCopy is where a program finds a path of a tree that has been exported to dir.
func (j *job) inCopy(dir string, p filetree.Path) string {
	j.copies[dir] = p.Root()
	return filepath.Join(dir, filepath.FromSlash(p.Name()))
}

// withoutCopies spells the paths of the copies in a program's message as those of their trees.
func (j *job) withoutCopies(message string) string {
	for dir, root := range j.copies {
		inCopy := regexp.MustCompile(regexp.QuoteMeta(dir) + `([^\s'":]*)`)
		message = inCopy.ReplaceAllStringFunc(message, func(found string) string {
			return root.Join(filepath.ToSlash(strings.TrimPrefix(found, dir))).String()
		})
	}
	return message
}

// IsPublic reports whether a remote base can be fetched without the user's keys, helpers and Git configuration.
func IsPublic(ctx context.Context, address string) bool {
	var scratch process.Scratch
	defer scratch.Remove()
	home, err := scratch.Dir(".")
	if err != nil || !isURL(address) {
		return false
	}
	ctx, cancel := context.WithTimeout(ctx, bounded.ExecTimeout())
	defer cancel()
	environ := []string{"HOME=" + home, "GIT_CONFIG_GLOBAL=" + os.DevNull, "GIT_CONFIG_NOSYSTEM=1",
		"GIT_CONFIG_COUNT=0", "GIT_TERMINAL_PROMPT=0", "GIT_ASKPASS=", "SSH_ASKPASS="}
	return process.Command(ctx, "git", []string{"-C", home, "ls-remote", "--", address, "HEAD"}, environ).Run() == nil
}

// noHooks is the setting with which git runs none.
const noHooks = "core.hooksPath=" + os.DevNull

// expandVariables replaces $NAME and ${NAME}, with the function that Argo CD uses.
var expandVariables = os.Expand

func (j *job) missing(program string) error {
	return fmt.Errorf("%s: rendering this source needs %s, which is not on the PATH; install it", j.Dir, program)
}
