package sidecar

import (
	"cmp"
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/vks-cmp/vks-cmp/internal/base/report"
)

const clearLine = "\r\x1b[K"

// progress is one line on a terminal that says what is being done.
type progress struct {
	mutex            sync.Mutex
	stage            string
	isShown, isEnded bool
}

// ShowProgress reports the stage on Stderr, a terminal, once the work has taken this long.
func (s *Session) ShowProgress(after time.Duration) {
	started := time.Now()
	go func() {
		time.Sleep(after)
		for s.progress.draw(s.Stderr, time.Since(started)) {
			time.Sleep(200 * time.Millisecond)
		}
	}()
}

// Stage names what is being done. Any goroutine may call it.
func (s *Session) Stage(text string) {
	s.progress.mutex.Lock()
	defer s.progress.mutex.Unlock()
	s.progress.stage = text
}

func (p *progress) draw(terminal io.Writer, elapsed time.Duration) (goesOn bool) {
	// A line that wraps cannot be cleared.
	const widest = 60
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if !p.isEnded {
		p.isShown = true
		_, _ = fmt.Fprintf(terminal, "%s%.*s… %d s", clearLine, widest, report.Line(cmp.Or(p.stage, "working")), int(elapsed.Seconds()))
	}
	return !p.isEnded
}

// clearFor takes the line away, and lets something else print.
func (p *progress) clearFor(terminal io.Writer, other func()) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if p.isShown {
		p.isShown = false
		_, _ = io.WriteString(terminal, clearLine)
	}
	other()
}

func (p *progress) stop(terminal io.Writer) { p.clearFor(terminal, func() { p.isEnded = true }) }
