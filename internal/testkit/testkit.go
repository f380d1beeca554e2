// Package testkit is what the tests share: scratch repositories, manifests and assertions.
package testkit

import (
	"compress/gzip"
	"encoding/json"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
)

// Must ends the test on an error.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Equal reports a difference.
func Equal(t testing.TB, got, want any) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}

// Contains reports each part that text lacks.
func Contains(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is not in:\n%s", part, text)
		}
	}
}

// Lacks reports each part that text holds.
func Lacks(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if strings.Contains(text, part) {
			t.Errorf("%q is in:\n%s", part, text)
		}
	}
}

// Fails reports an error that is nil, or lacks a part.
func Fails(t testing.TB, err error, parts ...string) {
	t.Helper()
	if err == nil {
		t.Fatalf("no error; want one with %q", parts)
	}
	Contains(t, err.Error(), parts...)
}

// Replace replaces pairs of old and new text. Each old text must be there.
func Replace(t testing.TB, text string, pairs ...string) string {
	t.Helper()
	for i := 0; i < len(pairs); i += 2 {
		if !strings.Contains(text, pairs[i]) {
			t.Fatalf("%q is not in:\n%s", pairs[i], text)
		}
		text = strings.ReplaceAll(text, pairs[i], pairs[i+1])
	}
	return text
}

// Project is a path below the project's root.
func Project(path string) string {
	_, file, _, _ := runtime.Caller(0)
	return filepath.Join(filepath.Dir(file), "..", "..", filepath.FromSlash(path))
}

// Objects parses manifests.
func Objects(t testing.TB, text string) []*manifest.Object {
	t.Helper()
	file, err := manifest.ParseTemplate("test.yaml", []byte(text))
	Must(t, err)
	objects, err := file.Objects()
	Must(t, err)
	return objects
}

// Value parses one YAML value.
func Value(t testing.TB, text string) manifest.Value {
	t.Helper()
	file, err := manifest.Parse("value", []byte(text))
	Must(t, err)
	return file.Documents[0].Value
}

// Table runs each case as a parallel subtest of a parallel test.
func Table[Case any](t *testing.T, cases map[string]Case, run func(*testing.T, Case)) {
	t.Helper()
	t.Parallel()
	for name, one := range cases {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			run(t, one)
		})
	}
}

// Recording reads what the e2e suite recorded of a real program's answers.
func Recording[T any](t testing.TB, path string) (recording T) {
	t.Helper()
	unpacked, err := gzip.NewReader(strings.NewReader(Read(t, path)))
	Must(t, err)
	Must(t, json.NewDecoder(unpacked).Decode(&recording))
	return recording
}

// Sample returns all of a recording's trials, or every tenth under `go test -short`.
func Sample[T any](trials []T) (sample []T) {
	if !testing.Short() {
		return trials
	}
	for i := 0; i < len(trials); i += 10 {
		sample = append(sample, trials[i])
	}
	return sample
}
