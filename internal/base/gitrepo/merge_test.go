package gitrepo_test

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/vks-cmp/vks-cmp/internal/base/filetree"
	"github.com/vks-cmp/vks-cmp/internal/base/gitrepo"
	. "github.com/vks-cmp/vks-cmp/internal/testkit"
)

// sides returns the tip of a base and what merging the test's work tree into it gives.
func sides(t *testing.T, base string) (before, after filetree.Path, err error) {
	t.Helper()
	clone := gitrepo.Open(t.Context(), filetree.HomeAt(In(t, ".")))
	t.Cleanup(clone.Close)
	before, err = clone.Tree(clone.Commit(base), base)
	Must(t, err)
	after, err = clone.Merge(clone.Commit(base), base)
	return before, after, err
}

// changes gives the content after the merge, or the error, of each file that differs.
func changes(t *testing.T, base string) Files {
	t.Helper()
	before, after, err := sides(t, base)
	Must(t, err)
	found := Files{}
	for _, change := range filetree.Diff(before, after) {
		data, err := after.Join(change.Name).Read(1 << 20)
		switch {
		case errors.Is(err, fs.ErrNotExist):
			found[change.Name] = "gone"
		case err != nil:
			found[change.Name] = err.Error()
		default:
			found[change.Name] = string(data)
		}
	}
	return found
}

const lines = "1\n2\n3\n4\n5\n6\n7\n8\n"

// forked leaves the work tree on a branch, and main with these files beyond the fork.
func forked(t *testing.T, onMain Files) {
	Repo(t, Files{"a": lines, "b": "b", ".gitignore": "ignored\n"})
	Commit(t)
	Git(t, "branch", "topic")
	Write(t, onMain)
	Commit(t)
	Git(t, "switch", "--quiet", "topic")
}

func TestAfterIsTheMergeWithEveryUncommittedEdit(t *testing.T) {
	t.Parallel()
	forked(t, Files{"a": Replace(t, lines, "1", "main"), "from-main": "x"})
	Write(t, Files{"committed": "c"})
	Commit(t)
	Write(t, Files{"staged": "s"})
	Git(t, "add", "staged")
	Write(t, Files{"a": Replace(t, lines, "8", "topic"), "untracked": "u", "ignored": "i"})
	Remove(t, "b")
	status, objects := Git(t, "status", "--porcelain"), Git(t, "count-objects")
	merged := Replace(t, lines, "1", "main", "8", "topic")
	Equal(t, changes(t, "main"), Files{"a": merged, "b": "gone", "committed": "c", "staged": "s", "untracked": "u"})
	Equal(t, []string{Git(t, "status", "--porcelain"), Git(t, "count-objects")}, []string{status, objects})
}

func TestNoFilterOrMergeDriverRuns(t *testing.T) {
	t.Parallel()
	forked(t, Files{"a": Replace(t, lines, "1", "main")})
	mark := "touch '" + In(t, "../ran") + "'; cat"
	for _, key := range []string{"filter.own.clean", "filter.own.smudge", "merge.own.driver"} {
		Git(t, "config", key, mark)
	}
	Git(t, "config", "merge.renormalize", "true")
	for _, driver := range []string{"own", "union"} {
		Write(t, Files{".gitattributes": "* filter=own merge=" + driver + "\n", "a": Replace(t, lines, "1", "topic")})
		_, _, err := sides(t, "main")
		Fails(t, err, "conflicts with main in a;")
	}
	Equal(t, filetree.Locate(In(t, "../ran")).Exists(), false)
}

func TestLineEndingsAreAsGitStoresThem(t *testing.T) {
	t.Parallel()
	forked(t, nil)
	Git(t, "config", "core.autocrlf", "true")
	Write(t, Files{"a": strings.ReplaceAll(lines, "\n", "\r\n"), "new": "x\r\n"})
	Equal(t, changes(t, "main"), Files{"new": "x\n"})
}

func TestASparseCheckoutDeletesNothing(t *testing.T) {
	t.Parallel()
	Repo(t, Files{"in/a": "a", "out/b": "b"})
	Commit(t)
	Git(t, "sparse-checkout", "set", "in")
	Write(t, Files{"in/a": "edited"})
	Equal(t, changes(t, "main"), Files{"in/a": "edited"})
	onDisk := gitrepo.Open(t.Context(), filetree.HomeAt(In(t, "."))).WorkTree(func(string) bool { return false })
	Fails(t, onDisk.Join("out/b").Err(), "git sparse-checkout disable")
}

// cloned makes a clone of the test's repository its work tree.
func cloned(t *testing.T, options ...string) {
	Git(t, "config", "uploadpack.allowFilter", "true")
	Git(t, slices.Concat([]string{"clone", "--quiet"}, options, []string{"file://" + In(t, "."), "../clone"})...)
	Enter(t, "../clone")
}

func TestAShallowCloneIsNamedUnlessItHoldsTheMerge(t *testing.T) {
	t.Parallel()
	forked(t, Files{"b": "main"})
	Write(t, Files{"c": "topic"})
	Commit(t)
	Git(t, "switch", "--quiet", "--create", "merged", "main")
	Git(t, "merge", "--quiet", "--no-edit", "topic")
	cloned(t, "--depth=1", "--no-single-branch")
	Equal(t, changes(t, "origin/main"), Files{"c": "topic"})
	Git(t, "switch", "--quiet", "topic")
	_, _, err := sides(t, "origin/main")
	Fails(t, err, "git fetch --unshallow")
}

func TestAPartialCloneFetchesWhatItLacksOrSaysSo(t *testing.T) {
	t.Parallel()
	forked(t, Files{"b": "main"})
	cloned(t, "--filter=blob:none")
	_, after, err := sides(t, "origin/main")
	Must(t, err)
	data, err := after.Join("b").Read(100)
	Must(t, err)
	Equal(t, string(data), "main")

	Remove(t, "../repo")
	_, after, err = sides(t, "origin/main")
	Must(t, err)
	_, err = after.Join("b").Read(100)
	Fails(t, err, "partial clone", "git fetch --refetch")
}

func TestSubmodules(t *testing.T) {
	type example struct {
		change func(*testing.T)
		want   Files
	}
	bump := func(t *testing.T) {
		Write(t, Files{"team/c": "bumped"})
		Git(t, "-C", "team", "commit", "--quiet", "--all", "--message=bump")
	}
	Table(t, map[string]example{
		"bumped":           {bump, Files{"team/c": "bumped"}},
		"edited, and left": {func(t *testing.T) { Write(t, Files{"team/c": "edited"}) }, Files{"team/c": "edited"}},
		"removed":          {func(t *testing.T) { Git(t, "rm", "--quiet", "team") }, Files{"team/c": "gone"}},
		"moved":            {func(t *testing.T) { Git(t, "mv", "team", "moved") }, Files{"team/c": "gone", "moved/c": "c"}},
		"not checked out":  {func(t *testing.T) { Git(t, "submodule", "--quiet", "deinit", "team") }, Files{}},
	}, func(t *testing.T, test example) {
		withSubmodule(t)
		test.change(t)
		found := changes(t, "main")
		delete(found, ".gitmodules")
		Equal(t, found, test.want)
	})
}

func withSubmodule(t *testing.T) {
	Repo(t, Files{"a": "a"})
	AddSubmodule(t, "team", Files{"c": "c"})
	Commit(t)
}

func TestASubmoduleThatIsNotFetchedIsNeverEmpty(t *testing.T) {
	t.Parallel()
	withSubmodule(t)
	cloned(t)
	Git(t, "update-index", "--cacheinfo", "160000,"+strings.Repeat("1", 40)+",team")
	Contains(t, changes(t, "main")["team"], "git submodule update --init")
}

func TestAFileInLFSIsReadWithoutItsFilter(t *testing.T) {
	t.Parallel()
	pointerTo := func(content string) (pointer, object string) {
		hash := fmt.Sprintf("%x", sha256.Sum256([]byte(content)))
		pointer = fmt.Sprintf("version https://git-lfs.github.com/spec/v1\noid sha256:%s\nsize %d\n", hash, len(content))
		return pointer, path.Join(".git/lfs/objects", hash[:2], hash[2:4], hash)
	}
	fetched, object := pointerTo("fetched")
	unfetched, _ := pointerTo("not fetched")
	Repo(t, Files{"fetched": fetched, "unfetched": unfetched, ".gitattributes": "*fetched filter=lfs\n"})
	Commit(t)
	Git(t, "config", "filter.lfs.clean", "false")
	Write(t, Files{"fetched": "fetched", object: "fetched"})
	Equal(t, changes(t, "main"), Files{})
	before, _, err := sides(t, "main")
	Must(t, err)
	before, inputs := before.Watched()
	data, err := before.Join("fetched").Read(1000)
	Must(t, err)
	Equal(t, []any{string(data), len(inputs.Filtered())}, []any{"fetched", 1})
	_, err = before.Join("unfetched").Read(1000)
	Fails(t, err, "git lfs fetch")
}
