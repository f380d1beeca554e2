package safefile_test

import (
	"context"
	"io/fs"
	"os"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/vks-cmp/vks-cmp/internal/base/safefile"
	. "github.com/vks-cmp/vks-cmp/internal/testkit"
)

func change(t *testing.T, name, old, content string) safefile.Change {
	return safefile.Change{Path: In(t, name), Old: []byte(old), New: []byte(content)}
}

func TestAFileKeepsItsModeAndTheUsersOwnSymlink(t *testing.T) {
	t.Parallel()
	Enter(t, t.TempDir())
	Write(t, Files{"a.yaml": "old", "link.yaml": "-> a.yaml"})
	Must(t, os.Chmod(In(t, "a.yaml"), 0o640))
	Must(t, safefile.Write(t.Context(), change(t, "link.yaml", "old", "new")))
	Equal(t, Tree(t), Files{"a.yaml": "new"})
	info, err := os.Stat(In(t, "link.yaml"))
	Must(t, err)
	Equal(t, info.Mode(), fs.FileMode(0o640))
}

func TestNoWriteFollowsALinkOfARepository(t *testing.T) {
	paths := map[string]string{"a file": "file", "a directory": "dir/mine", "a new directory": "dir/new/mine", "nothing yet": "dangling"}
	Table(t, paths, func(t *testing.T, path string) {
		Repo(t, Files{"../out/mine": "mine", "file": "-> ../out/mine", "dir": "-> ../out", "dangling": "-> ../out/new"})
		for _, one := range []safefile.Change{
			change(t, path, "mine", "new"),
			{Path: In(t, path), New: []byte("new")},
			{Path: In(t, path), Old: []byte("mine")},
		} {
			Fails(t, safefile.Write(t.Context(), one), "no write follows one")
		}
		Must(t, safefile.WriteReport(In(t, path), "report"))
		Equal(t, Read(t, path), "report")
		Enter(t, "../out")
		Equal(t, Tree(t), Files{"mine": "mine"})
	})
}

func TestTheDraftsOfAKilledRunAreCleared(t *testing.T) {
	t.Parallel()
	Repo(t, Files{"a/file": "old", "a/.vks-cmp-1.tmp": "draft", "b/c/.vks-cmp-2.tmp": "draft", "b/other.tmp": "kept"})
	Must(t, safefile.Write(t.Context(), change(t, "a/file", "old", "new")))
	Equal(t, Tree(t), Files{"a/file": "new", "b/other.tmp": "kept"})
}

func TestFilesAreCreatedAndRemoved(t *testing.T) {
	t.Parallel()
	Repo(t, Files{"gone": "old"})
	Must(t,
		safefile.Write(t.Context(), safefile.Change{Path: In(t, "a/b"), New: []byte("new")}, safefile.Change{
			Path: In(t, "gone"),
			Old:  []byte("old"),
		}),
	)
	Equal(t, Tree(t), Files{"a/b": "new"})
}

func TestOneFailureLeavesEveryFileAlone(t *testing.T) {
	type example struct {
		last func(*testing.T) safefile.Change
		want string
	}
	Table(t, map[string]example{
		"another's edit": {func(t *testing.T) safefile.Change { return change(t, "b", "stale", "new") }, "it changed while"},
		"a lost file":    {func(t *testing.T) safefile.Change { return change(t, "c", "old", "new") }, "no such file"},
		"a new file that has appeared": {
			func(t *testing.T) safefile.Change { return safefile.Change{Path: In(t, "b"), New: []byte("new")} }, "it changed while",
		},
	}, func(t *testing.T, test example) {
		files := Files{"a": "old", "b": "old"}
		Repo(t, files)
		Fails(t, safefile.Write(t.Context(), change(t, "a", "old", "new"), test.last(t)), test.want, "no file is changed")
		Equal(t, Tree(t), files)
	})
}

func TestAFailureAmidTheRenamesIsRolledBack(t *testing.T) {
	t.Parallel()
	files := Files{"a": "old", "b": "old"}
	Repo(t, files)
	// The second removal passes the comparison, and fails only once the first has been made.
	removal := safefile.Change{Path: In(t, "b"), Old: []byte("old")}
	Fails(t, safefile.Write(t.Context(), change(t, "a", "old", "new"), removal, removal), "no file is changed")
	Equal(t, Tree(t), files)
}

func TestAnInterruptedWriteChangesNothing(t *testing.T) {
	t.Parallel()
	Repo(t, Files{"a": "old"})
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	Fails(t, safefile.Write(ctx, change(t, "a", "old", "new")), "no file is changed")
	Equal(t, Tree(t), Files{"a": "old"})
}

func TestOfRunsAtOnceOnlyOneWrites(t *testing.T) {
	t.Parallel()
	Repo(t, Files{"f": "old"})
	winners := make([]string, 20)
	var writers errgroup.Group
	for i := range winners {
		writers.Go(func() error {
			if safefile.Write(t.Context(), change(t, "f", "old", strconv.Itoa(i))) == nil {
				winners[i] = strconv.Itoa(i)
			}
			return nil
		})
	}
	Must(t, writers.Wait())
	Equal(t, strings.Fields(strings.Join(winners, " ")), []string{Read(t, "f")})
}
