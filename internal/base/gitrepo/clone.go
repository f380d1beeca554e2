// Package gitrepo reads a user's clone: its revisions as Git stores them, its work tree, and what merging that gives.
// It writes only to scratch space, and runs no filter, merge driver or hook that a repository's files could pick.
package gitrepo

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"

	"github.com/vks-cmp/vks-cmp/internal/base/bounded"
	"github.com/vks-cmp/vks-cmp/internal/base/filetree"
	"github.com/vks-cmp/vks-cmp/internal/base/process"
)

// Clone is a Git work tree with its repository. It is safe for concurrent use, and must be closed.
type Clone struct {
	Home filetree.Home
	// ctx ends the programs that trees start when they are read.
	ctx      context.Context
	settings func() settings
	layout   func() (layout, error)
	filtered func() filteredFiles

	scratch process.Scratch

	turn sync.Mutex
	// readers are by the directories of objects that they have beyond the clone's own.
	readers map[string]*objectReader
}

// Open runs nothing yet.
func Open(ctx context.Context, home filetree.Home) *Clone {
	c := &Clone{Home: home, ctx: ctx, readers: map[string]*objectReader{}}
	c.settings = sync.OnceValue(c.readSettings)
	c.layout = sync.OnceValues(c.readLayout)
	c.filtered = sync.OnceValue(c.findFilteredFiles)
	return c
}

// Close ends its programs and removes its scratch space.
func (c *Clone) Close() {
	c.turn.Lock()
	defer c.turn.Unlock()
	for _, reader := range c.readers {
		reader.close()
	}
	c.scratch.Remove()
}

// call is one run of git.
type call struct {
	// dir is the clone's where it is "". Only the user's own directories are a safe.directory in CI.
	dir           string
	args, environ []string
	stdin         string
}

func (c *Clone) command(ctx context.Context, run call) *exec.Cmd {
	options := []string{"-C", cmp.Or(run.dir, c.Home.Dir()), "-c", "core.fsmonitor=false", "-c", "core.hooksPath=" + os.DevNull}
	// Argo CD's clone has none of this one's replacements.
	environ := append([]string{"GIT_TERMINAL_PROMPT=0", "GIT_NO_REPLACE_OBJECTS=1"}, run.environ...)
	return process.Command(ctx, "git", append(options, run.args...), environ)
}

// run returns what git has printed, also where it fails.
func (c *Clone) run(run call) (string, error) {
	ctx, cancel := context.WithTimeout(c.ctx, bounded.ExecTimeout())
	defer cancel()
	command := c.command(ctx, run)
	command.Stdin = strings.NewReader(run.stdin)
	out, err := command.Output()
	if exit := new(exec.ExitError); errors.Is(ctx.Err(), context.DeadlineExceeded) {
		err = errTimeLimit()
	} else if errors.As(err, &exit) && len(exit.Stderr) > 0 {
		cause, _, _ := strings.Cut(string(exit.Stderr), "\n")
		err = &failure{"git: " + cause, exit}
	}
	return strings.TrimSuffix(string(out), "\n"), err
}

func errTimeLimit() error {
	return fmt.Errorf("git did not end within the limit of %s", bounded.ExecTimeout())
}

// failure is git's exit with a message.
type failure struct {
	message string
	exit    *exec.ExitError
}

func (f *failure) Error() string { return f.message }
func (f *failure) Unwrap() error { return f.exit }

func exitCode(err error) int {
	if exit := new(exec.ExitError); errors.As(err, &exit) {
		return exit.ExitCode()
	}
	return -1
}

// ask is for a question whose answer is "" where git has none.
func (c *Clone) ask(args ...string) string {
	out, err := c.run(call{args: args})
	if err != nil {
		return ""
	}
	return out
}

// fields splits what git has printed with -z.
func fields(listing string) []string {
	return strings.FieldsFunc(listing, func(r rune) bool { return r == 0 })
}

// layout is where a repository keeps its files. All paths are absolute.
type layout struct {
	gitDir, commonDir, objects, index string
	isShallow                         bool
}

func (c *Clone) readLayout() (layout, error) { return c.layoutOf(c.Home.Dir()) }

func (c *Clone) layoutOf(dir string) (layout, error) {
	args := strings.Fields("rev-parse --git-dir --git-common-dir --git-path objects --git-path index --is-shallow-repository")
	out, err := c.run(call{dir: dir, args: args})
	lines := strings.Split(out, "\n")
	if err != nil || len(lines) != 5 {
		return layout{}, cmp.Or(err, errors.New("git does not tell where the repository is"))
	}
	for i, line := range lines[:4] {
		if !filepath.IsAbs(line) {
			lines[i] = filepath.Join(dir, line)
		}
	}
	return layout{lines[0], lines[1], lines[2], lines[3], lines[4] == "true"}, nil
}

// IsShallow reports whether the clone lacks older commits.
func (c *Clone) IsShallow() bool {
	found, _ := c.layout()
	return found.isShallow
}

// Err says why git cannot read the clone.
func (c *Clone) Err() error {
	_, err := c.layout()
	return err
}
