package sidecar

import (
	"context"
	"os"
	"os/signal"
	"syscall"
	"time"
)

// grace is the time to remove scratch files after a signal. Argo CD kills a plugin 5 s after SIGTERM.
const grace = 2 * time.Second

// Main runs the process's own command line.
func Main(start CollectorStart, program Program) int {
	tuneCollector(start)
	signals := []os.Signal{os.Interrupt, syscall.SIGTERM}
	// Under nohup, a closed terminal is not meant to end the run.
	if !signal.Ignored(syscall.SIGHUP) {
		signals = append(signals, syscall.SIGHUP)
	}
	ctx, stop := signal.NotifyContext(context.Background(), signals...)
	defer stop()
	done := make(chan int)
	go func() {
		done <- Run(ctx, Invocation{Args: os.Args[1:], Environ: os.Environ(), Stdin: os.Stdin, Stdout: os.Stdout,
			Stderr: os.Stderr}, program)
	}()
	select {
	case exit := <-done:
		return exit
	case <-ctx.Done():
	}
	select {
	case exit := <-done:
		return exit
	case <-time.After(grace):
		// A read of stdin cannot be interrupted.
		_, _ = os.Stderr.WriteString("interrupted\n")
		return exitFailed
	}
}
