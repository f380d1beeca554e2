package render

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/vks-cmp/vks-cmp/internal/base/bounded"
)

// evaluation is a Jsonnet program's output, with all that the program asked for. Jsonnet knows nothing else of the world,
// so the same answers give the same output.
type evaluation struct {
	Imports []recordedImport
	Output  string
}

type recordedImport struct {
	Question     importQuestion
	AnswerDigest string
}

func (a importAnswer) digest() string {
	return fmt.Sprintf("%q %q %x", a.Name, a.Refusal, sha256.Sum256(a.Content))
}

// holds asks the questions again in their order, up to the first other answer. So it reads just what a new evaluation would.
func (e evaluation) holds(answer func(importQuestion) importAnswer) bool {
	return !slices.ContainsFunc(e.Imports, func(old recordedImport) bool { return answer(old.Question).digest() != old.AnswerDigest })
}

// evaluateOrRecall evaluates a program, unless this run or an earlier one has done so with the same imports. A failure is not kept.
func (j *job) evaluateOrRecall(ctx context.Context, p jsonnetProgram, answer func(importQuestion) importAnswer) (jsonnetResult, error) {
	key := fmt.Sprintf("jsonnet %#v", p)
	if earlier, isKnown := j.recallEvaluation(key); isKnown && earlier.holds(answer) {
		return jsonnetResult{Output: earlier.Output}, nil
	}

	var done evaluation
	limits := bounded.Limits{Time: bounded.ExecTimeout(), MemoryMiB: jsonnetMemoryMiB}
	result, err := jsonnetTask.RunAnswering(ctx, p, limits, func(text json.RawMessage) any {
		var question importQuestion
		if err := json.Unmarshal(text, &question); err != nil {
			return importAnswer{Refusal: err.Error()}
		}
		given := answer(question)
		done.Imports = append(done.Imports, recordedImport{question, given.digest()})
		return given
	})
	if err == nil && result.Fault == "" {
		done.Output = result.Output
		j.keepEvaluation(key, done)
	}
	return result, err
}

func (j *job) recallEvaluation(key string) (earlier evaluation, isKnown bool) {
	if ofThisRun, isKnown := j.Cache.evaluations.Load(key); isKnown {
		return ofThisRun.(evaluation), true
	}
	if j.Outputs == nil {
		return earlier, false
	}
	text, isKnown := j.Outputs.Get([]byte(key))
	isKnown = isKnown && json.Unmarshal([]byte(text), &earlier) == nil
	return earlier, isKnown
}

func (j *job) keepEvaluation(key string, done evaluation) {
	j.Cache.evaluations.Store(key, done)
	if j.Outputs == nil {
		return
	}
	if text, err := json.Marshal(done); err == nil {
		j.Outputs.Put([]byte(key), string(text))
	}
}
