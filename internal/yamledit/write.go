package yamledit

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"

	"github.com/vks-cmp/vks-cmp/internal/manifest"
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
	if current, err := os.ReadFile(target); err != nil || !bytes.Equal(current, old) {
		return manifest.FileError(path, errors.New("it changed while vks-cmp was working on it; run again"))
	}
	return manifest.FileError(path, Save(target, content, info.Mode()))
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
