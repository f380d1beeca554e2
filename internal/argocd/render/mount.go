package render

import (
	"path"
	"slices"
	"strings"

	"github.com/vks-cmp/vks-cmp/internal/base/filetree"
)

// mount is a tree from which Kustomize gets files: the source's repository, or a remote base.
type mount struct {
	// root is watched by the inputs, which are all that its copy holds.
	root   filetree.Path
	inputs *filetree.Inputs
	// dir is the copy's name in the scratch space.
	dir string
	// rewrites replace files in the copy alone, by their names.
	rewrites map[string][]byte
}

// addMount must get the source's own repository first.
func (r *kustomizationReader) addMount(root filetree.Path, dir string) *mount {
	m := &mount{dir: dir, rewrites: map[string][]byte{}}
	m.root, m.inputs = root.Watched()
	r.mounts = append(r.mounts, m)
	return m
}

func (r *kustomizationReader) mountOf(p filetree.Path) *mount {
	return r.mounts[slices.IndexFunc(r.mounts, func(m *mount) bool { return m.root.Is(p.Root()) })]
}

// isOwn is false for a path in a remote base.
func (r *kustomizationReader) isOwn(p filetree.Path) bool { return p.Root().Is(r.dir.Root()) }

// inScratch is the name that a path has in the scratch space.
func (r *kustomizationReader) inScratch(p filetree.Path) string {
	return path.Join(r.mountOf(p).dir, p.Name())
}

// wayBetween spells a path from a directory of any mount, as a kustomization in the copy needs it.
func (r *kustomizationReader) wayBetween(dir, target filetree.Path) string {
	return strings.Repeat("../", strings.Count(r.inScratch(dir), "/")+1) + r.inScratch(target)
}

// rewrite gives the copy of a file another content.
func (r *kustomizationReader) rewrite(file filetree.Path, content []byte) error {
	target, err := file.Real()
	r.mountOf(file).rewrites[target.Name()] = content
	return err
}

// takeAll makes each file below a directory an input, for a plugin whose reads cannot be told.
func takeAll(dir filetree.Path, seen map[string]bool) error {
	if seen[dir.Key()] {
		return nil
	}
	seen[dir.Key()] = true
	return dir.Walk(func(entry filetree.Entry) error {
		if entry.Kind == filetree.Link && entry.IsDir() {
			return takeAll(entry.Path, seen)
		}
		entry.Hash()
		return nil
	})
}
