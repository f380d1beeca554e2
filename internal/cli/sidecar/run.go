// Package sidecar is what both programs share: running a command line, output, exit
// codes, and the commands generate and version. It links no Argo CD and no client-go.
package sidecar

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/base/report"
)

// The exit codes.
const (
	exitFine    = 0
	exitFinding = 1
	exitFailed  = 2
)

// Invocation is what a run reads from and writes to.
type Invocation struct {
	Args           []string
	Environ        []string
	Stdin          io.Reader
	Stdout, Stderr io.Writer
}

// Session is the state of one run.
type Session struct {
	Invocation
	// out is written to Stdout only once the command is done, so output is never partial.
	out      strings.Builder
	exit     int
	progress progress
}

// Run runs one command line and returns its exit code.
func Run(ctx context.Context, invocation Invocation, program Program) (exit int) {
	s := &Session{Invocation: invocation}
	defer func() {
		if cause := recover(); cause != nil {
			s.Fail(fmt.Errorf("internal error (%T); please report it with the command that you ran", cause))
			exit = exitFailed
		}
	}()
	root := s.root(program)
	root.SetArgs(append([]string{}, invocation.Args...))
	err := root.ExecuteContext(ctx)
	s.progress.stop(s.Stderr)
	if ctx.Err() != nil {
		err = errors.New("interrupted")
	}
	if err != nil && strings.HasPrefix(err.Error(), "unknown command") {
		err = unknownCommand(root, invocation.Args)
	}
	if err == nil {
		_, err = io.WriteString(s.Stdout, s.out.String())
	}
	if err != nil {
		s.Fail(err)
	}
	return s.exit
}

// unknownCommand is one line. Cobra's own suggestion takes several, and an error's line breaks are escaped.
func unknownCommand(root *cobra.Command, args []string) error {
	var names []string
	for _, command := range root.Commands() {
		names = append(names, command.Name())
	}
	word := args[max(slices.IndexFunc(args, func(arg string) bool { return !strings.HasPrefix(arg, "-") }), 0)]
	if nearest := manifest.Nearest(word, names); nearest != "" {
		return fmt.Errorf("unknown command %q; did you mean %s?", word, nearest)
	}
	return fmt.Errorf("unknown command %q; `vks-cmp --help` lists the commands", word)
}

// Program adds to the root command what one program has beyond generate and version.
type Program func(session *Session, root *cobra.Command)

func (s *Session) root(program Program) *cobra.Command {
	root := &cobra.Command{
		Use:   "vks-cmp",
		Short: "Run VKS clusters from Argo CD without drift and without replacing nodes",
		Long: "vks-cmp lets Argo CD run VMware vSphere Kubernetes Service clusters without drift and without replacing nodes.\n\n" +
			"Exit codes: 0 all is well; 1 the command found something, which its own --help tells; 2 it could not do its job.",
		Version:       versionLine(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetVersionTemplate("{{.Version}}\n")
	root.SetOut(&s.out)
	root.SetErr(s.Stderr)
	root.SetFlagErrorFunc(func(command *cobra.Command, err error) error {
		return fmt.Errorf("%w; see `%s --help`", err, command.CommandPath())
	})
	root.AddCommand(s.generate(), s.version())
	program(s, root)
	return root
}

// Takes is cobra's argument check with a message that shows the usage.
func Takes(least, most int) cobra.PositionalArgs {
	return func(command *cobra.Command, args []string) error {
		hasTooMany := most >= 0 && len(args) > most
		if len(args) < least || hasTooMany {
			return fmt.Errorf("usage: %s; see `%s --help`", command.UseLine(), command.CommandPath())
		}
		return nil
	}
}

// Print adds to the results.
func (s *Session) Print(text string) { s.out.WriteString(text) }

// Note prints a line that is no result. It stays one line, whatever the arguments hold.
func (s *Session) Note(format string, args ...any) {
	s.tell(report.Line(fmt.Sprintf(format, args...)) + "\n")
}

// NoteBlock prints a line, and under it text of several lines.
func (s *Session) NoteBlock(text string) {
	first, rest, _ := strings.Cut(text, "\n")
	s.tell(report.Line(first) + "\n" + report.Block(rest))
}

func (s *Session) tell(text string) {
	s.progress.clearFor(s.Stderr, func() { _, _ = io.WriteString(s.Stderr, text) })
}

// Notes prints each line once.
func (s *Session) Notes(lines []string) {
	seen := map[string]bool{}
	for _, line := range lines {
		if !seen[line] {
			seen[line] = true
			s.Note("%s", line)
		}
	}
}

// Fail reports an error after which the command may still go on with other files.
func (s *Session) Fail(err error) {
	s.tell(report.Fault(err))
	s.Failed()
}

// Failed is Fail for an error that the results tell.
func (s *Session) Failed() { s.exit = exitFailed }

// Found makes the exit code at least that of a finding.
func (s *Session) Found() { s.exit = max(s.exit, exitFinding) }
