package filetree

import (
	"cmp"
	"maps"
	"path"
	"slices"
)

// Change is a file or a link that comes, goes or changes, or something Unavailable that does.
type Change struct {
	// Name is the path from the root.
	Name string
	// Before and After name its content. Each is "" on a side that lacks it.
	Before, After string
}

// Diff compares two trees of Git by their hashes, and reads no file.
func Diff(before, after Path) (changes []Change) {
	diff(".", before.tree.root, after.tree.root, &changes)
	return changes
}

func diff(name string, before, after *Node, changes *[]Change) {
	if before.Kind == after.Kind && before.Hash == after.Hash && before.IsExecutable == after.IsExecutable {
		return
	}
	oldEntries, oldContent := entriesOrContent(before)
	entries, content := entriesOrContent(after)
	if oldContent != content {
		*changes = append(*changes, Change{name, oldContent, content})
	}
	names := slices.Concat(slices.Collect(maps.Keys(oldEntries)), slices.Collect(maps.Keys(entries)))
	for _, entry := range slices.Compact(slices.Sorted(slices.Values(names))) {
		diff(path.Join(name, entry), cmp.Or(oldEntries[entry], absent), cmp.Or(entries[entry], absent), changes)
	}
}

// entriesOrContent returns the entries of a directory that can be listed, and a name for the content of anything else.
func entriesOrContent(node *Node) (entries map[string]*Node, content string) {
	switch {
	case node.Kind == Absent:
		return nil, ""
	case node.Kind == Link:
		return nil, "link " + node.Hash
	case node.IsExecutable:
		return nil, "executable " + node.Hash
	case node.Kind != Dir:
		return nil, node.Hash
	}
	listing, err := node.list()
	if err != nil {
		return nil, node.Hash
	}
	entries = map[string]*Node{}
	for _, entry := range listing {
		entries[entry.Name] = entry
	}
	return entries, ""
}
