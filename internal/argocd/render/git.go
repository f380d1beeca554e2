package render

import (
	"context"
	"os"
	"os/exec"
	"strings"

	"github.com/vks-cmp/vks-cmp/internal/base/bounded"
)

// WithoutFilters returns the options with which git, run in dir, starts none of the user's filter programs.
// A repository's .gitattributes chooses among those, so its author would choose what runs.
func WithoutFilters(ctx context.Context, dir string) (options []string) {
	// git exits 1 where it finds no such key.
	keys, _ := exec.CommandContext(ctx, "git", "-C", dir, "config", "--null", "--name-only", "--get-regexp", `^filter\.`).Output()
	for key := range strings.SplitSeq(string(keys), "\x00") {
		if key != "" {
			// An empty value turns a command off, and is false for filter.NAME.required.
			options = append(options, "-c", key+"=")
		}
	}
	return options
}

// IsPublic reports whether a remote base can be fetched without the user's keys, helpers and Git configuration.
func IsPublic(ctx context.Context, address string) bool {
	if !isURL(address) {
		return false
	}
	home, err := os.MkdirTemp("", "vks-cmp-")
	if err != nil {
		return false
	}
	defer func() { _ = os.RemoveAll(home) }()
	ctx, cancel := context.WithTimeout(ctx, bounded.ExecTimeout())
	defer cancel()
	command := exec.CommandContext(ctx, "git", "-C", home, "ls-remote", "--", address, "HEAD")
	command.Env = append(inheritedEnviron(), "HOME="+home, "GIT_CONFIG_GLOBAL="+os.DevNull, "GIT_CONFIG_NOSYSTEM=1",
		"GIT_CONFIG_COUNT=0", "GIT_TERMINAL_PROMPT=0", "GIT_ASKPASS=", "SSH_ASKPASS=")
	killWithChildren(command)
	return command.Run() == nil
}
