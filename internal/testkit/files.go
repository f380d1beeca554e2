package testkit

import (
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
)

// Files are contents by slash-separated path.
type Files map[string]string

// With returns the files with more pairs of path and content.
func (f Files) With(pairs ...string) Files {
	all := maps.Clone(f)
	for pair := range slices.Chunk(pairs, 2) {
		all[pair[0]] = pair[1]
	}
	return all
}

// Read returns a file's text.
func Read(t testing.TB, path string) string {
	t.Helper()
	data, err := os.ReadFile(In(t, path))
	Must(t, err)
	return string(data)
}

// Write adds files to the test's work tree.
func Write(t testing.TB, files Files) {
	t.Helper()
	WriteIn(t, In(t, "."), files)
}

// WriteIn adds files below a directory. A content of "-> target" makes a symlink.
func WriteIn(t testing.TB, dir string, files Files) {
	t.Helper()
	for name, content := range files {
		path := name
		if !filepath.IsAbs(name) {
			path = filepath.Join(dir, name)
		}
		Must(t, os.MkdirAll(filepath.Dir(path), 0o755))
		if target, isLink := strings.CutPrefix(content, "-> "); isLink {
			Must(t, os.Symlink(target, path))
		} else {
			Must(t, os.WriteFile(path, []byte(content), 0o644))
		}
	}
}

// RepoAt returns a new directory that counts as a Git work tree.
func RepoAt(t testing.TB, files Files) string {
	t.Helper()
	root := filepath.Join(t.TempDir(), "repo")
	Must(t, os.MkdirAll(filepath.Join(root, ".git"), 0o755))
	WriteIn(t, root, files)
	return root
}

// workTrees maps the name of a test to its work tree. Tests run in parallel, so none may change directory.
var workTrees sync.Map

// Repo gives the test a new directory that counts as a Git work tree. In the test and its subtests,
// the helpers of this package take a relative path from there.
func Repo(t testing.TB, files Files) {
	t.Helper()
	Enter(t, RepoAt(t, files))
}

// Enter makes a directory the one from which the test's relative paths start.
func Enter(t testing.TB, dir string) {
	name := t.Name()
	workTrees.Store(name, In(t, dir))
	t.Cleanup(func() { workTrees.Delete(name) })
}

// In spells a path of the test's work tree for code that knows nothing of it.
func In(t testing.TB, name string) string {
	for test := t.Name(); test != "." && !filepath.IsAbs(name); test = path.Dir(test) {
		if dir, found := workTrees.Load(test); found {
			return filepath.Join(dir.(string), name)
		}
	}
	return name
}

// Remove deletes files or directories of the test's work tree.
func Remove(t testing.TB, names ...string) {
	t.Helper()
	for _, name := range names {
		Must(t, os.RemoveAll(In(t, name)))
	}
}

// Examples is Repo with a copy of the project's examples.
func Examples(t testing.TB) {
	t.Helper()
	Repo(t, nil)
	Must(t, os.CopyFS(In(t, "examples"), os.DirFS(Project("examples"))))
}

// Git runs git in the test's work tree.
func Git(t testing.TB, args ...string) string {
	t.Helper()
	options := []string{"-C", In(t, "."), "-c", "user.name=test", "-c", "user.email=test@example.com"}
	out, err := exec.Command("git", append(options, args...)...).CombinedOutput()
	if err != nil {
		t.Fatalf("git %v: %v\n%s", args, err, out)
	}
	return string(out)
}

// Commit commits the test's work tree, on the branch main.
func Commit(t testing.TB) {
	t.Helper()
	Git(t, "init", "--quiet", "--initial-branch=main")
	Git(t, "add", "--all")
	Git(t, "commit", "--quiet", "--allow-empty", "--message=state")
}

// Tree returns every file of the test's work tree, outside .git.
func Tree(t testing.TB) Files {
	t.Helper()
	files := Files{}
	Must(t, fs.WalkDir(os.DirFS(In(t, ".")), ".", func(name string, entry fs.DirEntry, err error) error {
		if name == ".git" {
			return fs.SkipDir
		}
		if err == nil && entry.Type().IsRegular() {
			files[name] = Read(t, name)
		}
		return err
	}))
	return files
}

// AddSubmodule adds a new repository of these files to the test's work tree.
func AddSubmodule(t testing.TB, name string, files Files) {
	t.Helper()
	origin := t.TempDir()
	WriteIn(t, origin, files)
	Git(t, "-C", origin, "init", "--quiet", "--initial-branch=main")
	Git(t, "-C", origin, "add", "--all")
	Git(t, "-C", origin, "commit", "--quiet", "--message=state")
	Git(t, "init", "--quiet", "--initial-branch=main")
	Git(t, "-c", "protocol.file.allow=always", "submodule", "--quiet", "add", origin, name)
}
