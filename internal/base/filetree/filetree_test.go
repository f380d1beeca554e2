package filetree_test

import (
	"maps"
	"os"
	"testing"

	"github.com/vks-cmp/vks-cmp/internal/base/filetree"
	. "github.com/vks-cmp/vks-cmp/internal/testkit"
)

func TestNoPathLeavesItsTree(t *testing.T) {
	Table(t, map[string][2]string{
		"a plain file":            {"a/file", "text"},
		"a link inside":           {"to-file", "text"},
		"through a linked parent": {"to-dir/file", "text"},
		"a way up after a link":   {"deep/up", "text"},
		"a way out":               {"../secret", "leads out"},
		"a link out":              {"out", "leads out"},
		"out and back in":         {"back", "leads out"},
		"an absolute link":        {"absolute", "leads out"},
		"Git's own files":         {".GIT/config", "leads out"},
		"a link to those":         {"token", "leads out"},
		"a loop":                  {"loop", "too many levels"},
		"nothing":                 {"a/none", "no such file"},
	}, func(t *testing.T, test [2]string) {
		root := filetree.RootAt(RepoAt(t, Files{
			"a/file": "text", "a/b/keep": "", "../secret": "secret", ".git/config": "secret",
			"to-file": "-> a/file", "to-dir": "-> a", "to-b": "-> a/b", "deep/up": "-> ../to-b/../file",
			"out": "-> ../secret", "back": "-> ../repo/a/file", "absolute": "-> /etc/hostname", "token": "-> .git/config", "loop": "-> loop",
		}))
		data, err := root.Join(test[0]).Read(100)
		if test[1] == "text" {
			Must(t, err)
			Equal(t, string(data), "text")
		} else {
			Fails(t, err, test[1])
		}
	})
}

func TestAnAbsoluteLinkCountsOnlyInAnUnpackedCopy(t *testing.T) {
	t.Parallel()
	Repo(t, Files{"a/file": "text", "b/keep": "", "../secret": "secret", ".git/config": "secret"})
	for link, target := range map[string]string{"b/file": "a/file", "b/dir": "a", "b/out": "../secret", "b/token": ".git/config"} {
		Must(t, os.Symlink(In(t, target), In(t, link)))
	}
	unpacked := filetree.Unpacked(filetree.HomeAt(In(t, "."))).Root()
	for _, name := range []string{"b/file", "b/dir/file"} {
		data, err := unpacked.Join(name).Read(100)
		Must(t, err)
		Equal(t, string(data), "text")
		_, err = filetree.RootAt(In(t, ".")).Join(name).Read(100)
		Fails(t, err, "leads out")
	}
	for _, name := range []string{"b/out", "b/token"} {
		_, err := unpacked.Join(name).Read(100)
		Fails(t, err, "leads out")
	}
}

func TestATreeOnDiskKeepsWhatItSaw(t *testing.T) {
	t.Parallel()
	Repo(t, Files{"a": "old"})
	root := filetree.RootAt(In(t, "."))
	hash := root.Join("a").Hash()
	Equal(t, root.Join("b").Exists(), false)
	Write(t, Files{"a": "new", "b": "new"})
	data, err := root.Join("a").Read(100)
	Must(t, err)
	Equal(t, []any{string(data), root.Join("a").Hash(), root.Join("b").Exists()}, []any{"old", hash, false})
}

func TestTheDigestCoversAllThatWasLearnedAndNothingElse(t *testing.T) {
	type example struct {
		edit    Files
		differs bool
	}
	files := Files{"read": "a", "link": "-> other/x", "other/x": "x", "other/y": "x", "listed/one": "a", "unread": "a"}
	digest := func(t *testing.T, files Files) string {
		root, inputs := filetree.RootAt(RepoAt(t, files)).Watched()
		for _, name := range []string{"read", "link", "absent"} {
			_, _ = root.Join(name).Read(100)
		}
		_, err := root.Join("listed").List()
		Must(t, err)
		return inputs.Digest()
	}
	Table(t, map[string]example{
		"a file that was read":        {Files{"read": "b"}, true},
		"a link's target":             {Files{"link": "-> other/y"}, true},
		"a file behind a link":        {Files{"other/x": "b"}, true},
		"a file that was looked for":  {Files{"absent": ""}, true},
		"an entry of a listing":       {Files{"listed/two": ""}, true},
		"a file that was only listed": {Files{"listed/one": "b"}, false},
		"a neighbour":                 {Files{"unread": "b", "other/y": "b", "new": ""}, false},
	}, func(t *testing.T, test example) {
		edited := maps.Clone(files)
		maps.Copy(edited, test.edit)
		Equal(t, digest(t, edited) != digest(t, files), test.differs)
	})
}

func TestAnExportHoldsTheInputsAlone(t *testing.T) {
	t.Parallel()
	files := Files{"src/link": "-> ../base/read", "src/unread": "x", "base/read": "a", "base/rewritten": "b", "base/edited": "c"}
	root := filetree.RootAt(RepoAt(t, files))
	root, inputs := root.WithEdits(map[string][]byte{root.Join("base/edited").Key(): []byte("edit")}).Watched()
	for _, name := range []string{"src/link", "base/rewritten", "base/edited"} {
		_, err := root.Join(name).Read(100)
		Must(t, err)
	}
	Equal(t, root.Join("src/unread").Exists(), true)
	Enter(t, t.TempDir())
	Must(t, inputs.Export(root, In(t, "."), map[string][]byte{"base/rewritten": []byte("rewrite")}))
	Equal(t, Tree(t), Files{"base/read": "a", "base/rewritten": "rewrite", "base/edited": "edit"})
	Equal(t, Read(t, "src/link"), "a")
}
