// Package cli is the commands: their flags, wiring and exit codes. Only it prints.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/vks-cmp/vks-cmp/internal/report"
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

// app is the state of one run.
type app struct {
	Invocation
	// out is written to Stdout only once the command is done, so output is never partial.
	out  strings.Builder
	exit int
}

// Run runs one command line and returns its exit code.
func Run(ctx context.Context, invocation Invocation) (exit int) {
	a := &app{Invocation: invocation}
	defer func() {
		if cause := recover(); cause != nil {
			a.fail(fmt.Errorf("internal error (%T); please report it with the command that you ran", cause))
			exit = exitFailed
		}
	}()
	root := a.root()
	root.SetArgs(append([]string{}, invocation.Args...))
	err := root.ExecuteContext(ctx)
	if ctx.Err() != nil {
		err = errors.New("interrupted")
	}
	if err == nil {
		_, err = io.WriteString(a.Stdout, a.out.String())
	}
	if err != nil {
		a.fail(err)
	}
	return a.exit
}

func (a *app) root() *cobra.Command {
	root := &cobra.Command{
		Use:   "vks-cmp",
		Short: "Run VKS clusters from Argo CD without drift and without replacing nodes",
		Long: "vks-cmp lets Argo CD run VMware vSphere Kubernetes Service clusters without drift and without replacing nodes.\n\n" +
			"Exit codes: 0 fine; 1 an error finding, or --check would change something; 2 could not do the job.",
		Example:       "  vks-cmp patch apps/ --write\n  vks-cmp check . --snapshot supervisor.snapshot",
		Version:       versionLine(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetVersionTemplate("{{.Version}}\n")
	root.SetOut(&a.out)
	root.SetErr(a.Stderr)
	root.SetFlagErrorFunc(func(command *cobra.Command, err error) error {
		return fmt.Errorf("%w; see `%s --help`", err, command.CommandPath())
	})
	root.AddCommand(a.generate(), a.patch(), a.fix(), a.snapshot(), a.check(), a.plan(), a.drift(), a.adopt(), a.repair(), a.version())
	root.InitDefaultCompletionCmd()
	if completion, _, err := root.Find([]string{"completion"}); err == nil {
		completion.Example = "  source <(vks-cmp completion bash)"
	}
	return root
}

// takes is cobra's argument check with a message that shows the usage.
func takes(least, most int) cobra.PositionalArgs {
	return func(command *cobra.Command, args []string) error {
		if len(args) < least || most >= 0 && len(args) > most {
			return fmt.Errorf("usage: %s; see `%s --help`", command.UseLine(), command.CommandPath())
		}
		return nil
	}
}

func (a *app) print(text string) { a.out.WriteString(text) }

func (a *app) note(format string, args ...any) { _, _ = fmt.Fprintf(a.Stderr, format+"\n", args...) }

func (a *app) notes(lines []string) {
	seen := map[string]bool{}
	for _, line := range lines {
		if !seen[line] {
			seen[line] = true
			a.note("%s", line)
		}
	}
}

// fail reports an error after which the command may still go on with other files.
func (a *app) fail(err error) {
	a.note("%s", strings.TrimRight(err.Error(), "\n"))
	a.exit = exitFailed
}

func (a *app) found() { a.exit = max(a.exit, exitFinding) }

func isTerminal(stream io.Writer) bool {
	file, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

func (a *app) colors() report.Colors {
	for _, entry := range a.Environ {
		if value, set := strings.CutPrefix(entry, "NO_COLOR="); set && value != "" || entry == "TERM=dumb" {
			return false
		}
	}
	return report.Colors(isTerminal(a.Stdout))
}
