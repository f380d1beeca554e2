package repo

import (
	"path/filepath"
	"slices"

	"github.com/vks-cmp/vks-cmp/internal/repo/config"
)

// Scope says which files count, and what repository they are.
type Scope struct {
	Project config.Project
	// Exclude are globs beyond the project's.
	Exclude []string
	// ServedVersions, if set, tells from any goroutine which versions of Cluster API a destination is known to serve.
	ServedVersions func(destination string) []string
	// Progress, if set, is told what is being done, from any goroutine.
	Progress func(string)
}

// skips returns the test of the files below dir that are not read: those excluded, and those that Git ignores.
func (s Scope) skips(dir string) func(path string) bool {
	root := boundaryOf(dir)
	ignored := ignoredIn(root)
	// A directory that the user names is read even if Git ignores it.
	if ignored.holds(RealPath(dir)) {
		ignored = nil
	}
	absoluteRoot, _ := filepath.Abs(root)
	realRoot := RealPath(root)
	return func(name string) bool {
		absolute, _ := filepath.Abs(name)
		relative, _ := filepath.Rel(absoluteRoot, absolute)
		return ignored.holds(filepath.Join(realRoot, relative)) || s.Excludes(filepath.ToSlash(relative))
	}
}

// Excludes reports whether the project or a flag leaves out a path, which starts at the repository's root.
func (s Scope) Excludes(relative string) bool {
	return config.Matches(s.Project.Exclude, relative) || config.Matches(s.Exclude, relative)
}

// walk is Walk without what the scope skips.
func (s Scope) walk(dir string) (Listing, error) {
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
