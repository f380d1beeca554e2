package repo

import (
	"slices"

	"github.com/vks-cmp/vks-cmp/internal/base/filetree"
	"github.com/vks-cmp/vks-cmp/internal/repo/config"
)

// Scope says which files count, and what repository they are.
type Scope struct {
	Project config.Project
	// Exclude are globs beyond the project's.
	Exclude []string
	// Checkouts supply other repositories.
	Checkouts []Checkout
	// ServedVersions, if set, tells from any goroutine which versions of Cluster API a destination is known to serve.
	ServedVersions func(destination string) []string
	// Progress, if set, is told what is being done, from any goroutine.
	Progress func(string)
}

// Excludes reports whether the project or a flag leaves out a path, which starts at the repository's root.
func (s Scope) Excludes(relative string) bool {
	return config.Matches(s.Project.Exclude, relative) || config.Matches(s.Exclude, relative)
}

// list leaves out what the scope excludes. Outside any repository, its globs start at dir.
func (s Scope) list(dir filetree.Path) (listing, error) {
	found, err := list(dir)
	isExcluded := func(p filetree.Path) bool {
		if !dir.IsInRepository() {
			return s.Excludes(p.From(dir))
		}
		return s.Excludes(p.Name())
	}
	for _, paths := range []*[]filetree.Path{&found.files, &found.packaged, &found.packages, &found.unavailable} {
		*paths = slices.DeleteFunc(*paths, isExcluded)
	}
	return found, err
}

func (s Scope) reportProgress(stage string) {
	if s.Progress != nil {
		s.Progress(stage)
	}
}
