package process

import (
	"os"
	"path"
	"path/filepath"
	"sync"
)

// Scratch is a private directory, which is made on first use. The zero value is ready, and safe for concurrent use.
type Scratch struct {
	turn sync.Mutex
	// base is absolute and has no symlink.
	base string
}

// Dir makes a directory in the scratch space. name has slashes.
func (s *Scratch) Dir(name string) (string, error) {
	s.turn.Lock()
	defer s.turn.Unlock()
	if s.base == "" {
		made, err := os.MkdirTemp("", "vks-cmp-")
		if err != nil {
			return "", err
		}
		absolute, _ := filepath.Abs(made)
		if s.base, err = filepath.EvalSymlinks(absolute); err != nil {
			return "", err
		}
	}
	dir := filepath.Join(s.base, filepath.FromSlash(name))
	return dir, os.MkdirAll(dir, 0o700)
}

// NewDir makes a directory that no other caller gets.
func (s *Scratch) NewDir() (string, error) {
	base, err := s.Dir(".")
	if err != nil {
		return "", err
	}
	return os.MkdirTemp(base, "")
}

// Path is the absolute path of a name in the scratch space, once Dir has made that.
func (s *Scratch) Path(name string) string {
	s.turn.Lock()
	defer s.turn.Unlock()
	return filepath.Join(s.base, filepath.FromSlash(name))
}

// Write saves a file, and returns its absolute path.
func (s *Scratch) Write(name string, data []byte) (string, error) {
	if _, err := s.Dir(path.Dir(name)); err != nil {
		return "", err
	}
	return s.Path(name), os.WriteFile(s.Path(name), data, 0o600)
}

// Remove deletes all of it.
func (s *Scratch) Remove() {
	s.turn.Lock()
	defer s.turn.Unlock()
	if s.base != "" {
		_ = os.RemoveAll(s.base)
	}
	s.base = ""
}
