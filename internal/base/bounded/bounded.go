// Package bounded runs users' code, such as a Go template or Jsonnet, within limits of time and memory.
// Go can stop neither a goroutine nor an allocation, so the code runs in a second process of this program.
package bounded

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"sync"
	"time"
)

// workerVariable names the task that a process has been started to serve.
const workerVariable = "VKS_CMP_WORKER"

// Limits bound one run of a task.
type Limits struct {
	// Time is processor time, so that a busy machine gives the same answer as an idle one.
	Time      time.Duration
	MemoryMiB uint64
}

// UnfinishedError says why a run gave no answer: it exceeded a limit, or its worker did not start. The users' code may be sound.
type UnfinishedError struct {
	cause       string
	IsPastLimit bool
}

func (e *UnfinishedError) Error() string { return e.cause }

// PastLimit is the error of a run that has passed a limit, such as "2s of processor time".
func PastLimit(limit string) *UnfinishedError {
	return &UnfinishedError{cause: "did not end within the limit of " + limit, IsPastLimit: true}
}

// ExecTimeout is Argo CD's limit on one run of a renderer, with its own variable and default. As there, 0 means no limit.
func ExecTimeout() time.Duration {
	const practicallyNone = 365 * 24 * time.Hour
	limit, err := time.ParseDuration(os.Getenv("ARGOCD_EXEC_TIMEOUT"))
	if err != nil {
		return 90 * time.Second
	}
	return cmp.Or(limit, practicallyNone)
}

// Task is work whose input and output travel as JSON.
type Task[Input, Output any] struct {
	name string
	// idle holds the processes that wait for more, since starting one takes far longer than most runs.
	idle chan *process
}

// Define must be called from an init function, after all that work uses is initialised.
// In a process that was started to serve the task, it does so and never returns.
func Define[Input, Output any](name string, work func(Input) Output) *Task[Input, Output] {
	if os.Getenv(workerVariable) == name {
		serve(work)
	}
	return &Task[Input, Output]{name, make(chan *process, runtime.GOMAXPROCS(0))}
}

// greeting is what a worker says once it has started.
type greeting struct {
	// MemoryFile is the worker's statm file under /proc, or "" on a system that has none.
	MemoryFile string
}

type request[Input any] struct {
	Input  Input
	Limits Limits
	// Answer is set in the place of the others, after a Question.
	Answer json.RawMessage `json:",omitempty"`
}

type response[Output any] struct {
	Output Output
	// Exceeded is the limit that ended the run, or "".
	Exceeded string
	// Question is set where the work has not ended, and waits for an answer.
	Question json.RawMessage `json:",omitempty"`
}

// Run returns the work's output, or an *UnfinishedError, or the context's error.
func (t *Task[Input, Output]) Run(ctx context.Context, input Input, limits Limits) (Output, error) {
	return t.RunAnswering(ctx, input, limits, nil)
}

// RunAnswering is Run for work that calls Ask. answerTo gets each question, and returns a value for JSON.
func (t *Task[Input, Output]) RunAnswering(
	ctx context.Context,
	input Input,
	limits Limits,
	answerTo func(question json.RawMessage) any,
) (Output, error) {
	var answer response[Output]
	p, err := t.process(ctx)
	if err != nil {
		unstarted := &UnfinishedError{cause: "could not run, because its process did not start: " + err.Error()}
		return answer.Output, cmp.Or(ctx.Err(), error(unstarted))
	}
	guarded, end := context.WithCancelCause(ctx)
	defer end(nil)
	go func() { end(guard(guarded, p.MemoryFile, limits)) }()
	stopWatching := context.AfterFunc(guarded, p.kill)
	answer, err = exchange[Input, Output](p, request[Input]{Input: input, Limits: limits})
	for err == nil && answer.Question != nil {
		var reply request[Input]
		if reply.Answer, err = json.Marshal(answerTo(answer.Question)); err == nil {
			answer, err = exchange[Input, Output](p, reply)
		}
	}
	if stopWatching() && err == nil && answer.Exceeded == "" {
		t.keep(p)
		return answer.Output, nil
	}
	p.kill()
	if ctx.Err() != nil {
		return answer.Output, ctx.Err()
	}
	if passed := context.Cause(guarded); passed != nil {
		return answer.Output, passed
	}
	// A process that dies without a word has asked for more memory or stack at once than it could get.
	return answer.Output, PastLimit(cmp.Or(answer.Exceeded, limits.memory()))
}

func exchange[Input, Output any](p *process, next request[Input]) (answer response[Output], err error) {
	if err = p.requests.Encode(next); err == nil {
		err = p.responses.Decode(&answer)
	}
	return answer, err
}

func (l Limits) memory() string { return fmt.Sprintf("%d MiB of memory", l.MemoryMiB) }

func (l Limits) time() string { return l.Time.String() + " of processor time" }

// process is a worker. It ends when its input does, so it cannot outlive this program.
type process struct {
	greeting
	requests  *json.Encoder
	responses *json.Decoder
	kill      func()
	// retirement kills it once it has been idle for a while.
	retirement *time.Timer
}

func (t *Task[Input, Output]) process(ctx context.Context) (*process, error) {
	for {
		select {
		case p := <-t.idle:
			if p.retirement.Stop() {
				return p, nil
			}
		default:
			return start(ctx, t.name)
		}
	}
}

func (t *Task[Input, Output]) keep(p *process) {
	p.retirement = time.AfterFunc(time.Second, p.kill)
	select {
	case t.idle <- p:
	default:
	}
}

// start waits for the greeting, so that a slow or failed start is never taken for a passed limit.
func start(ctx context.Context, task string) (*process, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	command := exec.Command(self)
	command.Env = append(os.Environ(), workerVariable+"="+task)
	stdin, inErr := command.StdinPipe()
	stdout, outErr := command.StdoutPipe()
	if err := cmp.Or(inErr, outErr); err != nil {
		return nil, err
	}
	if err := command.Start(); err != nil {
		return nil, err
	}
	kill := sync.OnceFunc(func() {
		_ = command.Process.Kill()
		_ = command.Wait()
	})
	p := &process{requests: json.NewEncoder(stdin), responses: json.NewDecoder(stdout), kill: kill}
	const timeToStart = time.Minute
	starting, end := context.WithTimeout(ctx, timeToStart)
	defer end()
	stopWatching := context.AfterFunc(starting, kill)
	err = p.responses.Decode(&p.greeting)
	if !stopWatching() {
		return nil, starting.Err()
	}
	if err != nil {
		kill()
		return nil, fmt.Errorf("%s (%w)", command.ProcessState, err)
	}
	return p, nil
}
