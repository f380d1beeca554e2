package cli

import (
	"context"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/mitchellh/go-ps"

	"github.com/vks-cmp/vks-cmp/internal/argocd"
	_ "github.com/vks-cmp/vks-cmp/internal/argocd/untranslated"
	"github.com/vks-cmp/vks-cmp/internal/supervisor"
)

// grace is the time to remove scratch files after a signal. Argo CD kills a plugin 5 s after SIGTERM.
const grace = 2 * time.Second

// Main runs the process's own command line.
func Main() int {
	argocd.Silence()
	supervisor.Silence()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	done := make(chan int)
	go func() {
		done <- Run(ctx, Invocation{Args: os.Args[1:], Environ: os.Environ(), Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr})
	}()
	select {
	case exit := <-done:
		return exit
	case <-ctx.Done():
	}
	// Argo CD's renderer starts helm and kustomize without the context, and may start more.
	for deadline := time.After(grace); ; {
		killDescendants()
		select {
		case exit := <-done:
			return exit
		case <-deadline:
			_, _ = os.Stderr.WriteString("interrupted\n")
			return exitFailed
		case <-time.After(50 * time.Millisecond):
		}
	}
}

func killDescendants() {
	processes, _ := ps.Processes()
	children := map[int][]int{}
	for _, process := range processes {
		children[process.PPid()] = append(children[process.PPid()], process.Pid())
	}
	for queue := children[os.Getpid()]; len(queue) > 0; {
		pid := queue[0]
		queue, children[pid] = append(queue[1:], children[pid]...), nil
		if process, err := os.FindProcess(pid); err == nil {
			_ = process.Kill()
		}
	}
}
