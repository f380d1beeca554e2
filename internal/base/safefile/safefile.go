// Package safefile is the only writer of users' files. It writes all the files of an edit, or none.
package safefile

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/gofrs/flock"

	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
)

// Change is what is to become of one file.
type Change struct {
	Path string
	// Old is the content from which New was made. It is nil for a file that must not exist yet.
	Old []byte
	// New is nil for a file that is to be removed.
	New []byte
}

// ErrChanged is the refusal to write over another's edit.
var ErrChanged = errors.New("it changed while vks-cmp was working on it; run again")

// Replacing is the change that gives a file this content, whatever it holds now.
func Replacing(path string, content []byte) (Change, error) {
	if err := refuseHeldLink(path); err != nil {
		return Change{}, err
	}
	old, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return Change{Path: path, New: content}, nil
	}
	return Change{Path: path, Old: old, New: content}, manifest.FileError(path, err)
}

// Write makes all of the changes, or none. Half of an edit can leave a source that renders no Cluster,
// which Argo CD would prune. A file keeps its mode and its owner. A path through a repository's symlink is refused.
//
// All that can fail for want of space or permission happens first, on drafts beside the files, and ctx
// can stop that. The drafts are then renamed into place without a pause.
func Write(ctx context.Context, changes ...Change) error {
	defer lock()()
	clearOldDrafts(changes)
	var drafts []*draft
	defer func() {
		for _, d := range drafts {
			d.discard()
		}
	}()
	for _, change := range changes {
		d := &draft{Change: change}
		drafts = append(drafts, d)
		if err := cmp.Or(ctx.Err(), d.prepare()); err != nil {
			return fmt.Errorf("%w; no file is changed", err)
		}
	}
	for i, d := range drafts {
		if err := d.commit(); err != nil {
			return rollBack(drafts[:i], err)
		}
	}
	return nil
}

// rollBack restores the files that were written before the cause stopped the rest.
func rollBack(written []*draft, cause error) error {
	var stillChanged []string
	for _, d := range written {
		undo := &draft{Change: Change{Path: d.Path, Old: d.New, New: d.Old}}
		if undo.prepare() != nil || undo.commit() != nil {
			stillChanged = append(stillChanged, d.Path)
		}
		undo.discard()
	}
	if len(stillChanged) > 0 {
		return fmt.Errorf("%w; these files are written and could not be restored: %s", cause, strings.Join(stillChanged, ", "))
	}
	return fmt.Errorf("%w; no file is changed", cause)
}

// lock keeps the user's other runs from replacing a file between our comparison and our rename.
// Where no lock can be had, as in a container without a home, the comparison stands alone.
func lock() (unlock func()) {
	cache, err := os.UserCacheDir()
	if err != nil || os.MkdirAll(filepath.Join(cache, "vks-cmp"), 0o700) != nil {
		return func() {}
	}
	file := flock.New(filepath.Join(cache, "vks-cmp", "write.lock"))
	_ = file.Lock()
	return func() { _ = file.Unlock() }
}
