// Package testkit is what the tests share: scratch repositories, manifests and assertions.
package testkit

import (
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
)

// Files are contents by slash-separated path.
type Files map[string]string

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

// Shared is a path in the folder of other people's files that may stand beside the checkout. Without it the test is skipped.
func Shared(t testing.TB, path string) string {
	t.Helper()
	path = Project("../shared/" + path)
	if _, err := os.Stat(path); err != nil {
		t.Skip("the third-party files are not beside this checkout")
	}
	return path
}

// Read returns a file's text.
func Read(t testing.TB, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	Must(t, err)
	return string(data)
}

// Write adds files below the working directory.
func Write(t testing.TB, files Files) {
	t.Helper()
	WriteIn(t, "", files)
}

// WriteIn adds files below a directory. A content of "-> target" makes a symlink.
func WriteIn(t testing.TB, dir string, files Files) {
	t.Helper()
	for name, content := range files {
		path := filepath.Join(dir, name)
		Must(t, os.MkdirAll(filepath.Dir(path), 0o755))
		if target, isLink := strings.CutPrefix(content, "-> "); isLink {
			Must(t, os.Symlink(target, path))
		} else {
			Must(t, os.WriteFile(path, []byte(content), 0o644))
		}
	}
}

// RepoAt is Repo for a parallel test: it returns the work tree, and does not enter it.
func RepoAt(t testing.TB, files Files) string {
	t.Helper()
	root := filepath.Join(t.TempDir(), "repo")
	Must(t, os.MkdirAll(filepath.Join(root, ".git"), 0o755))
	WriteIn(t, root, files)
	return root
}

// With returns the files with more pairs of path and content.
func (f Files) With(pairs ...string) Files {
	all := maps.Clone(f)
	for pair := range slices.Chunk(pairs, 2) {
		all[pair[0]] = pair[1]
	}
	return all
}

// Repo makes a directory that counts as a Git work tree the working directory.
func Repo(t testing.TB, files Files) {
	t.Helper()
	t.Chdir(t.TempDir())
	Must(t, os.Mkdir(".git", 0o755))
	Write(t, files)
}

// Examples is Repo with a copy of the project's examples.
func Examples(t testing.TB) {
	t.Helper()
	Repo(t, nil)
	Must(t, os.CopyFS("examples", os.DirFS(Project("examples"))))
}

// Git runs git in the working directory.
func Git(t testing.TB, args ...string) string {
	t.Helper()
	out, err := exec.Command("git", append([]string{"-c", "user.name=test", "-c", "user.email=test@example.com"}, args...)...).CombinedOutput()
	if err != nil {
		t.Fatalf("git %v: %v\n%s", args, err, out)
	}
	return string(out)
}

// Commit commits the working directory.
func Commit(t testing.TB) {
	t.Helper()
	Git(t, "init", "--quiet")
	Git(t, "add", "--all")
	Git(t, "commit", "--quiet", "--allow-empty", "--message=state")
}

// Tree returns every file below the working directory, outside .git.
func Tree(t testing.TB) Files {
	t.Helper()
	files := Files{}
	Must(t, filepath.WalkDir(".", func(path string, entry fs.DirEntry, err error) error {
		if path == ".git" {
			return filepath.SkipDir
		}
		if err == nil && entry.Type().IsRegular() {
			files[filepath.ToSlash(path)] = Read(t, path)
		}
		return err
	}))
	return files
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
