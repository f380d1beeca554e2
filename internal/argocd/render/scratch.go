package render

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// scratch is the one directory that a rendering writes to. It is made on first use.
type scratch struct {
	base  string
	files int
}

func (s *scratch) remove() {
	if s.base != "" {
		_ = os.RemoveAll(s.base)
	}
}

// dir makes a directory in the scratch space.
func (s *scratch) dir(name string) (string, error) {
	if s.base == "" {
		made, err := os.MkdirTemp("", "vks-cmp-")
		if err != nil {
			return "", err
		}
		s.base = resolveExisting(made)
	}
	path := filepath.Join(s.base, name)
	return path, os.MkdirAll(path, 0o700)
}

// write saves data under a name of ours, in which Helm finds no comma to split at.
func (s *scratch) write(data []byte) (string, error) {
	dir, err := s.dir("files")
	if err != nil {
		return "", err
	}
	s.files++
	path := filepath.Join(dir, fmt.Sprint(s.files, ".yaml"))
	return path, os.WriteFile(path, data, 0o600)
}

const copyDir = "copy"

// mirror is where the copy has an absolute path.
func (s *scratch) mirror(path string) string {
	return filepath.Join(s.base, copyDir, strings.TrimPrefix(path, filepath.VolumeName(path)))
}

// copy mirrors what the source has reached, as edited, and returns the source's directory there.
// Git's files, and symlinks that lead out of the repository, are left behind.
func (s *scratch) copy(repo *repository) (string, error) {
	if _, err := s.dir(copyDir); err != nil {
		return "", err
	}
	c := copier{scratch: s, repo: repo, queue: repo.reached, copied: map[string]bool{}}
	for len(c.queue) > 0 {
		path := c.queue[0]
		c.queue = c.queue[1:]
		if err := c.copyPath(path); err != nil {
			return "", err
		}
	}
	return s.mirror(repo.dir), nil
}

type copier struct {
	*scratch
	repo   *repository
	queue  []string
	copied map[string]bool
}

// copyPath copies a file or tree, and each symlink on the way to it.
func (c *copier) copyPath(path string) error {
	for step := path; step != c.repo.root && Within(c.repo.root, step); step = filepath.Dir(step) {
		if link := filepath.Join(resolveExisting(filepath.Dir(step)), filepath.Base(step)); isSymlink(link) && !c.copied[link] {
			c.copied[link] = true
			if err := c.copyLink(link); err != nil {
				return err
			}
		}
	}
	target := resolveExisting(path)
	if !exists(target) {
		return nil
	}
	return filepath.WalkDir(target, func(path string, entry fs.DirEntry, err error) error {
		isGit := err == nil && isGitDir(entry.Name())
		skip := c.copied[path] || isGit
		c.copied[path] = true
		switch {
		case err != nil:
			return err
		case skip && entry.IsDir():
			return filepath.SkipDir
		case skip:
			return nil
		case entry.IsDir():
			return os.MkdirAll(c.mirror(path), 0o700)
		case entry.Type()&fs.ModeSymlink != 0:
			return c.copyLink(path)
		case entry.Type().IsRegular() && !c.repo.isIgnored(path):
			return c.copyFile(path, entry)
		}
		return nil
	})
}

func (c *copier) copyLink(link string) error {
	target := resolveExisting(link)
	if !exists(target) || !isContent(c.repo.root, target) || !isContent(c.repo.root, link) {
		return nil
	}
	c.queue = append(c.queue, target)
	relative, err := filepath.Rel(filepath.Dir(link), target)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(c.mirror(link)), 0o700); err != nil {
		return err
	}
	return os.Symlink(relative, c.mirror(link))
}

func (c *copier) copyFile(path string, entry fs.DirEntry) error {
	info, err := entry.Info()
	if err != nil {
		return err
	}
	data, replaced := c.repo.rewrites[path]
	if !replaced {
		data, replaced = c.repo.edits[path]
	}
	if !replaced {
		if data, err = os.ReadFile(path); err != nil {
			return err
		}
	}
	if err := os.MkdirAll(filepath.Dir(c.mirror(path)), 0o700); err != nil {
		return err
	}
	// A function that the operator allows must stay executable.
	return os.WriteFile(c.mirror(path), data, info.Mode().Perm()&0o700|0o600)
}
