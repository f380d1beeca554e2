package yamlsplice

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"

	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
)

// Reencode returns text in the encoding that data was saved in.
func Reencode(data []byte, text string) ([]byte, error) {
	return savedAs(data).NewEncoder().Bytes([]byte(text))
}

// Overwrite gives a file new content in one step, and keeps its mode and any symlink to
// it. It refuses if the file no longer holds old.
func Overwrite(path string, old, content []byte) error {
	target, err := filepath.EvalSymlinks(path)
	if err != nil {
		return manifest.FileError(path, err)
	}
	info, err := os.Stat(target)
	if err != nil {
		return manifest.FileError(path, err)
	}
	defer lock(filepath.Dir(target))()
	if err := Holds(path, old); err != nil {
		return err
	}
	return manifest.FileError(path, Save(target, content, info.Mode()))
}

// ErrChanged is the refusal to write over another's edit.
var ErrChanged = errors.New("it changed while vks-cmp was working on it; run again")

// Holds is an error unless the file has this content.
func Holds(path string, content []byte) error {
	if current, err := os.ReadFile(path); err != nil || !bytes.Equal(current, content) {
		return manifest.FileError(path, ErrChanged)
	}
	return nil
}

// Create makes a file, unless one with other content has appeared.
func Create(path string, content []byte) error {
	defer lock(filepath.Dir(path))()
	if _, err := os.Lstat(path); err == nil {
		return Holds(path, content)
	}
	return manifest.FileError(path, Save(path, content, 0o644))
}

// Save makes the file hold all of content, or leaves it as it was.
func Save(path string, content []byte, mode os.FileMode) error {
	// Argo CD would render a leftover whose name ended in .yaml.
	draft, err := os.CreateTemp(filepath.Dir(path), ".vks-cmp-*.tmp")
	if err != nil {
		return err
	}
	_, err = draft.Write(content)
	if err = errors.Join(err, draft.Chmod(mode), draft.Sync(), draft.Close()); err == nil {
		err = os.Rename(draft.Name(), path)
	}
	if err != nil {
		_ = os.Remove(draft.Name())
	}
	return err
}
