package sidecar

import (
	"strings"
	"testing"
	"time"

	. "github.com/vks-cmp/vks-cmp/internal/testkit"
)

func TestProgressMakesWayForNotes(t *testing.T) {
	t.Parallel()
	var terminal strings.Builder
	s := &Session{Invocation: Invocation{Stderr: &terminal}}
	s.Stage("rendering a\nb")
	s.progress.draw(&terminal, 2*time.Second)
	s.Note("wrote %s", "x\n::error::")
	s.progress.stop(&terminal)
	Equal(t, s.progress.draw(&terminal, 3*time.Second), false)
	Equal(t, terminal.String(), clearLine+`rendering a\nb… 2 s`+clearLine+`wrote x\n::error::`+"\n")
}
