package argocd

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// scratch is a throwaway copy of the part of a repository that a source reads, for
// a renderer that writes into its source or that must see other contents.
type scratch struct {
	// paths are the files and directories to copy.
	paths []string
	// edits replace files of the copy; nil removes one.
	edits  map[string][]byte
	forced bool
}

func (s *scratch) needed() bool { return s.forced || len(s.edits) > 0 }

func (s *scratch) include(path string) { s.paths = append(s.paths, path) }

func (s *scratch) edit(path string, data []byte) {
	if s.edits == nil {
		s.edits = map[string][]byte{}
	}
	s.edits[path] = data
}

// mirror is where the copy under base has a path of the repository at root.
func mirror(base, root, path string) string {
	return filepath.Join(base, strings.TrimPrefix(path, root))
}

// fill makes the copy. The caller removes base, also after an error.
func (s *scratch) fill(root string) (base string, err error) {
	if base, err = os.MkdirTemp("", "vks-cmp-"); err != nil {
		return "", err
	}
	copied := map[string]bool{}
	// Copying a symlink appends its target.
	for i := 0; i < len(s.paths); i++ {
		err := filepath.WalkDir(s.paths[i], func(path string, entry fs.DirEntry, err error) error {
			if err != nil {
				return err
			}
			if copied[path] || entry.Name() == ".git" {
				if entry.IsDir() {
					return filepath.SkipDir
				}
				return nil
			}
			copied[path] = true
			return s.copyEntry(base, root, path, entry)
		})
		if err != nil {
			return base, err
		}
	}
	return base, nil
}

func (s *scratch) copyEntry(base, root, path string, entry fs.DirEntry) error {
	copyPath := mirror(base, root, path)
	if entry.IsDir() {
		return os.MkdirAll(copyPath, 0o700)
	}
	if err := os.MkdirAll(filepath.Dir(copyPath), 0o700); err != nil {
		return err
	}
	data, edited := s.edits[path]
	switch {
	case edited && data == nil:
		return nil
	case edited:
	case entry.Type()&fs.ModeSymlink != 0:
		target, err := filepath.EvalSymlinks(path)
		if err != nil || !Within(root, target) {
			// A source that reads such a link has been refused already.
			return nil //nolint:nilerr
		}
		s.include(target)
		relative, err := filepath.Rel(filepath.Dir(path), target)
		if err != nil {
			return err
		}
		return os.Symlink(relative, copyPath)
	case !entry.Type().IsRegular():
		return nil
	default:
		var err error
		if data, err = os.ReadFile(path); err != nil {
			return err
		}
	}
	return os.WriteFile(copyPath, data, 0o600)
}
