package repo

import (
	"context"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/vks-cmp/vks-cmp/internal/repo/config"
)

// Scope says which files count, and what repository they are.
type Scope struct {
	Project config.Project
	// Exclude are globs beyond the project's.
	Exclude []string
	// Progress, if set, is told what is being done, from any goroutine.
	Progress func(string)
}

// skips returns the test of the files below dir that are not read: those excluded, and those that Git ignores.
func (s Scope) skips(dir string) func(path string) bool {
	root := boundaryOf(dir)
	listing, _ := git(context.Background(), root, nil, "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
	ignored := map[string]bool{}
	for name := range strings.SplitSeq(listing, "\x00") {
		ignored[strings.TrimSuffix(name, "/")] = name != ""
	}
	absoluteRoot, _ := filepath.Abs(root)
	isIgnored := func(relative string) bool {
		for relative != "." && !ignored[relative] {
			relative = path.Dir(relative)
		}
		return ignored[relative]
	}
	fromRoot := func(name string) string {
		absolute, _ := filepath.Abs(name)
		relative, _ := filepath.Rel(absoluteRoot, absolute)
		return filepath.ToSlash(relative)
	}
	// A directory that the user names is read even if Git ignores it.
	heedsGit := !isIgnored(fromRoot(dir))
	globs := slices.Concat(s.Project.Exclude, s.Exclude)
	return func(name string) bool {
		relative := fromRoot(name)
		isLeftToGit := heedsGit && isIgnored(relative)
		return isLeftToGit || config.Matches(globs, relative)
	}
}

// walk is Walk without what the scope skips.
func (s Scope) walk(dir string) (Tree, error) {
	tree, err := Walk(dir)
	skips := s.skips(dir)
	for _, list := range []*[]string{&tree.Files, &tree.Packaged, &tree.Packages} {
		*list = slices.DeleteFunc(*list, skips)
	}
	return tree, err
}

func (s Scope) reportProgress(stage string) {
	if s.Progress != nil {
		s.Progress(stage)
	}
}
