package repo

import "path/filepath"

// pathSet holds absolute paths of files and directories.
type pathSet map[string]bool

func (s pathSet) add(paths ...string) {
	for _, path := range paths {
		s[path] = true
	}
}

// holds reports whether the set has the path, or a directory above it.
func (s pathSet) holds(path string) bool {
	for !s[path] {
		if filepath.Dir(path) == path {
			return false
		}
		path = filepath.Dir(path)
	}
	return true
}

// overlap tells whether any of some files lies at, below or above a path.
type overlap struct{ files, parents pathSet }

func newOverlap(files []string) overlap {
	o := overlap{pathSet{}, pathSet{}}
	for _, path := range files {
		o.files.add(path)
		for parent := filepath.Dir(path); !o.parents[parent]; parent = filepath.Dir(parent) {
			o.parents.add(parent)
		}
	}
	return o
}

func (o overlap) touches(paths []string) bool {
	for _, path := range paths {
		if o.parents[path] || o.files.holds(path) {
			return true
		}
	}
	return false
}
