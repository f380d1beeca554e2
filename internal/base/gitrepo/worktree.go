package gitrepo

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/vks-cmp/vks-cmp/internal/base/filetree"
)

// indexEntry is a line of `git ls-files --stage -t`.
type indexEntry struct {
	treeEntry
	// isSparse is set where a sparse checkout leaves it out.
	isSparse bool
}

func (c *Clone) indexEntries(dir string, pathspecs ...string) (entries []indexEntry) {
	listing, _ := c.run(call{dir: dir, args: append([]string{"ls-files", "--stage", "-t", "-z", "--"}, pathspecs...)})
	for _, line := range fields(listing) {
		head, name, _ := strings.Cut(line, "\t")
		if words := strings.Fields(head); len(words) == 4 {
			entries = append(entries, indexEntry{treeEntry{mode: words[1], name: name, hash: words[2]}, words[0] == "S"})
		}
	}
	return entries
}

// errIgnored is the cause of a file that is on disk, and counts as absent.
type errIgnored struct{}

func (errIgnored) Error() string        { return "Git ignores this file, so Argo CD does not get it" }
func (errIgnored) Is(target error) bool { return target == fs.ErrNotExist }

// WorkTree returns the files on disk, without those that Git ignores and isKept does not ask for.
// What a sparse checkout leaves out is unavailable, and so is a submodule that is not checked out.
func (c *Clone) WorkTree(isKept func(name string) bool) filetree.Path {
	exceptions := map[string]*filetree.Node{}
	for _, name := range fields(c.ask("ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")) {
		if name = path.Clean(name); !isKept(name) {
			exceptions[name] = &filetree.Node{Name: path.Base(name), Cause: errIgnored{}}
		}
	}
	var entries []indexEntry
	if c.isOnDisk(".gitmodules") || c.settings().value("core.sparsecheckout") == "true" {
		entries = c.indexEntries(c.Home.Dir())
	}
	for _, entry := range entries {
		name := entry.name
		node := &filetree.Node{Kind: filetree.Unavailable, Hash: entry.hash, IsSubmodule: entry.mode == modeSubmodule}
		switch {
		case entry.isSparse && !c.isOnDisk(name):
			for !c.isOnDisk(path.Dir(name)) {
				name = path.Dir(name)
			}
			node.Cause = errors.New("the sparse checkout leaves this out; run `git sparse-checkout disable`")
		case node.IsSubmodule && c.isOnDisk(name) && !c.isOnDisk(name+"/.git"):
			node.Cause = errors.New("this submodule is not checked out; run `git submodule update --init --recursive`")
		default:
			continue
		}
		node.Name, exceptions[name] = path.Base(name), node
	}
	return filetree.OnDisk(c.Home, exceptions).Root()
}

func (c *Clone) isOnDisk(name string) bool {
	_, err := os.Lstat(filepath.Join(c.Home.Dir(), filepath.FromSlash(name)))
	return err == nil
}

// Ignored returns those of some files that Git would not add.
func (c *Clone) Ignored(names []string) []string {
	// It exits with 1 where there is none.
	out, _ := c.run(call{args: []string{"check-ignore", "-z", "--stdin"}, stdin: strings.Join(names, "\x00")})
	return fields(out)
}

// Ignores reports whether Git would leave a new file of this name out of a commit.
func (c *Clone) Ignores(name string) bool { return c.ask("check-ignore", "--", name) != "" }

// copyIndex returns the path of a copy in scratch space, which is dated this much later than the index.
// By that date Git tells which files may have been edited in the moment in which they were added.
func (c *Clone) copyIndex(of layout, later time.Duration) (string, error) {
	dir, err := c.scratch.NewDir()
	if err != nil {
		return "", err
	}
	index := filepath.Join(dir, "index")
	info, err := os.Stat(of.index)
	if errors.Is(err, fs.ErrNotExist) {
		return index, nil
	}
	data, readErr := os.ReadFile(of.index)
	if err := cmp.Or(err, readErr, os.WriteFile(index, data, 0o600)); err != nil {
		return "", err
	}
	return index, os.Chtimes(index, time.Time{}, info.ModTime().Add(later))
}

// editedFiles lists the files that differ from an index, and the submodules that are at another commit.
func (c *Clone) editedFiles(dir string, environ []string) ([]string, error) {
	args := append(c.WithoutPrograms(), "diff-files", "--name-only", "-z", "--ignore-submodules=dirty")
	listing, err := c.run(call{dir: dir, args: args, environ: environ})
	return fields(listing), err
}

// storeWorkTree writes what `git add --all` and a commit would hold into scratch space, and returns the hash of its tree.
// mount is "" for the clone itself, or the path of a submodule. Edits to the files of asInIndex are passed over.
func (c *Clone) storeWorkTree(mount string, asInIndex []string, uncommitted map[string]submoduleEdits) (string, error) {
	dir := filepath.Join(c.Home.Dir(), mount)
	found, err := c.layoutOf(dir)
	if err != nil {
		return "", err
	}
	index, indexErr := c.copyIndex(found, 0)
	environ, objectsErr := c.objectEnviron(found.objects)
	environ = append(environ, "GIT_INDEX_FILE="+index)
	if err := cmp.Or(indexErr, objectsErr); err != nil {
		return "", err
	}
	edited, editedErr := c.editedFiles(dir, environ)
	added, addedErr := c.run(call{dir: dir, args: []string{"ls-files", "-z", "--others", "--exclude-standard"}, environ: environ})
	if err := cmp.Or(editedErr, addedErr); err != nil {
		return "", err
	}
	names := slices.DeleteFunc(append(edited, fields(added)...), func(name string) bool {
		// A name with a final slash is another clone that stands in this one.
		return strings.HasSuffix(name, "/") || slices.Contains(asInIndex, name) || c.filtered().paths[filepath.Join(dir, name)]
	})
	// A large file is streamed and not compressed, so it costs little more than its hash.
	options := append(c.WithoutPrograms(), "-c", "core.splitIndex=false", "-c", "core.safecrlf=false",
		"-c", "core.compression=0", "-c", "core.looseCompression=0", "-c", "pack.compression=0", "-c", "core.bigFileThreshold=4m")
	if len(names) > 0 {
		args := slices.Concat(options, []string{"update-index", "--add", "--remove", "--replace", "-z", "--stdin"})
		if _, err := c.run(call{dir: dir, args: args, environ: environ, stdin: strings.Join(names, "\x00") + "\x00"}); err != nil {
			return "", err
		}
	}
	if err := c.storeSubmodules(mount, uncommitted); err != nil {
		return "", err
	}
	return c.run(call{dir: dir, args: append(options, "write-tree", "--missing-ok"), environ: environ})
}

// storeSubmodules notes the work tree of each submodule that has uncommitted edits.
func (c *Clone) storeSubmodules(mount string, uncommitted map[string]submoduleEdits) error {
	if !c.isOnDisk(path.Join(mount, ".gitmodules")) {
		return nil
	}
	for _, entry := range c.indexEntries(filepath.Join(c.Home.Dir(), mount)) {
		inner := path.Join(mount, entry.name)
		if entry.mode != modeSubmodule || !c.isOnDisk(inner+"/.git") {
			continue
		}
		tree, err := c.storeWorkTree(inner, nil, uncommitted)
		if err != nil {
			return fmt.Errorf("the submodule %s: %w", inner, err)
		}
		head, _ := c.run(call{dir: filepath.Join(c.Home.Dir(), inner), args: []string{"rev-parse", "HEAD", "HEAD^{tree}"}})
		if commit, committed, _ := strings.Cut(head, "\n"); committed != tree {
			uncommitted[inner] = submoduleEdits{commit, tree}
		}
	}
	return nil
}
