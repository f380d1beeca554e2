package sidecar_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/spf13/cobra"

	"github.com/vks-cmp/vks-cmp/internal/cli/sidecar"
	. "github.com/vks-cmp/vks-cmp/internal/testkit"
)

func TestOutputIsWholeOrAbsent(t *testing.T) {
	type example struct {
		run            func(*sidecar.Session) error
		exit           int
		stdout, stderr string
	}
	Table(t, map[string]example{
		"fine":      {func(*sidecar.Session) error { return nil }, 0, "start", ""},
		"a finding": {func(s *sidecar.Session) error { s.Found(); return nil }, 1, "start", ""},
		"an error":  {func(*sidecar.Session) error { return errors.New("broken") }, 2, "", "broken"},
		"a panic":   {func(*sidecar.Session) error { panic(SecretValue) }, 2, "", "internal error (string)"},
	}, func(t *testing.T, test example) {
		var stdout, stderr strings.Builder
		invocation := sidecar.Invocation{Args: []string{"try"}, Stdout: &stdout, Stderr: &stderr}
		exit := sidecar.Run(t.Context(), invocation, func(s *sidecar.Session, root *cobra.Command) {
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
