package bounded

import (
	"encoding/json"
	"os"
	"path/filepath"
	"runtime/debug"
	"runtime/metrics"
	"time"
)

// questions and answers pass between the work and the loop that talks to the parent.
var questions, answers = make(chan json.RawMessage), make(chan json.RawMessage)

// Ask lets a task's work get something from the program that has started it.
func Ask[Answer any](question any) (answer Answer, err error) {
	data, err := json.Marshal(question)
	if err != nil {
		return answer, err
	}
	questions <- data
	err = json.Unmarshal(<-answers, &answer)
	return answer, err
}

// serve answers requests until its input ends or a limit is passed, and then ends the process.
func serve[Input, Output any](work func(Input) Output) {
	requests := make(chan request[Input])
	go func() {
		for decoder := json.NewDecoder(os.Stdin); ; {
			var next request[Input]
			if decoder.Decode(&next) != nil {
				os.Exit(0)
			}
			if next.Answer != nil {
				answers <- next.Answer
			} else {
				requests <- next
			}
		}
	}()
	responses := json.NewEncoder(os.Stdout) //nolint:forbidigo // A worker's stdout is a pipe to its parent.
	if responses.Encode(greeting{MemoryFile: ownMemoryFile()}) != nil {
		os.Exit(0)
	}
	for next := range requests {
		answer := watch(next.Limits, responses, func() Output { return work(next.Input) })
		if responses.Encode(answer) != nil || answer.Exceeded != "" {
			os.Exit(0)
		}
	}
}

// ownMemoryFile is the path of this process's statm file. The parent cannot build that path from the process ID,
// because a sandbox may number its processes anew and keep the host's /proc.
func ownMemoryFile() string {
	path, err := filepath.EvalSymlinks("/proc/self/statm")
	if err != nil {
		return ""
	}
	return path
}

// watch runs work, and leaves it behind once it passes a limit.
func watch[Output any](limits Limits, responses *json.Encoder, work func() Output) response[Output] {
	// Go collects at half the limit, so that garbage alone does not exceed it.
	debug.SetMemoryLimit(int64(limits.MemoryMiB) << 20 / 2)
	done := make(chan Output, 1)
	start := processorTime()
	go func() { done <- work() }()
	poll := time.NewTicker(5 * time.Millisecond)
	defer poll.Stop()
	for {
		select {
		case output := <-done:
			return response[Output]{Output: output}
		case question := <-questions:
			// If the asker has gone, the worker ends with its input.
			_ = responses.Encode(response[Output]{Question: question})
		case <-poll.C:
			if processorTime()-start > limits.Time {
				return response[Output]{Exceeded: limits.time()}
			}
			if memoryInUse()>>20 > limits.MemoryMiB {
				return response[Output]{Exceeded: limits.memory()}
			}
		}
	}
}

func memoryInUse() uint64 {
	samples := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}, {Name: "/memory/classes/heap/stacks:bytes"}}
	metrics.Read(samples)
	return samples[0].Value.Uint64() + samples[1].Value.Uint64()
}
