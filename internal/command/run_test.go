package command_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/spf13/cobra"

	"github.com/vks-cmp/vks-cmp/internal/command"
	. "github.com/vks-cmp/vks-cmp/internal/testkit"
)

func TestOutputIsWholeOrAbsent(t *testing.T) {
	type example struct {
		run            func(*command.Session) error
		exit           int
		stdout, stderr string
	}
	Table(t, map[string]example{
		"fine":      {func(*command.Session) error { return nil }, 0, "start", ""},
		"a finding": {func(s *command.Session) error { s.Found(); return nil }, 1, "start", ""},
		"an error":  {func(*command.Session) error { return errors.New("broken") }, 2, "", "broken"},
		"a panic":   {func(*command.Session) error { panic(SecretValue) }, 2, "", "internal error (string)"},
	}, func(t *testing.T, test example) {
		var stdout, stderr strings.Builder
		exit := command.Run(t.Context(), command.Invocation{Args: []string{"try"}, Stdout: &stdout, Stderr: &stderr}, func(s *command.Session, root *cobra.Command) {
			root.AddCommand(&cobra.Command{Use: "try", RunE: func(*cobra.Command, []string) error {
				s.Print("start")
				return test.run(s)
			}})
		})
		Equal(t, []any{exit, stdout.String()}, []any{test.exit, test.stdout})
		Contains(t, stderr.String(), test.stderr)
		Lacks(t, stderr.String(), SecretValue)
	})
}
