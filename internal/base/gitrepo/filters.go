package gitrepo

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"time"

	"github.com/vks-cmp/vks-cmp/internal/base/filetree"
)

// lfsPointer is what Git LFS stores in the place of a file.
var lfsPointer = regexp.MustCompile(`\Aversion https://git-lfs\.github\.com/spec/v1\n(?:.*\n)*?oid sha256:([0-9a-f]{64})\n`)

// unfilter returns what a checkout gives for a blob, without running a filter. That is
// the file that the work tree has for the same blob, or else the one that Git LFS keeps for a pointer.
func (c *Clone) unfilter(hash string, blob []byte, limit int64) (filetree.Content, error) {
	if checkedOut := c.filtered().byBlob[hash]; checkedOut != "" {
		if data, err := filetree.ReadFile(checkedOut, limit); err == nil && !bytes.Equal(data, blob) {
			return filetree.Content{Data: data, IsFiltered: true}, nil
		}
	}
	match := lfsPointer.FindSubmatch(blob)
	if match == nil {
		return filetree.Content{Data: blob}, nil
	}
	found, _ := c.layout()
	object := string(match[1])
	storage := cmp.Or(c.settings().value("lfs.storage"), "lfs")
	if !filepath.IsAbs(storage) {
		storage = filepath.Join(found.commonDir, storage)
	}
	data, err := filetree.ReadFile(filepath.Join(storage, "objects", object[:2], object[2:4], object), limit)
	if errors.Is(err, fs.ErrNotExist) {
		err = errors.New("Git LFS has not fetched this file; run `git lfs fetch --all`") //nolint:staticcheck // It starts with a name.
	}
	return filetree.Content{Data: data, IsFiltered: true}, err
}

// filteredFiles are the unedited files of the work tree that have one of the user's filters. Their paths are absolute.
type filteredFiles struct {
	byBlob map[string]string
	paths  map[string]bool
}

func (c *Clone) findFilteredFiles() (files filteredFiles) {
	var pathspecs []string
	for _, name := range slices.Concat(c.settings().subsections("filter", "clean"), c.settings().subsections("filter", "process")) {
		pathspecs = append(pathspecs, ":(attr:filter="+name+")")
	}
	if len(pathspecs) == 0 {
		return files
	}
	entries := c.indexEntries(c.Home.Dir(), pathspecs...)
	if len(entries) == 0 {
		return files
	}
	touched, err := c.touchedFiles()
	if err != nil {
		return files
	}
	files = filteredFiles{map[string]string{}, map[string]bool{}}
	for _, entry := range entries {
		absolute := filepath.Join(c.Home.Dir(), entry.name)
		// A pull request chooses the names, and may have put a link in the place of one.
		info, err := os.Lstat(absolute)
		if err == nil && info.Mode().IsRegular() && c.isUnedited(entry, absolute, touched[entry.name]) {
			files.byBlob[entry.hash], files.paths[absolute] = absolute, true
		}
	}
	return files
}

// isUnedited goes by the file's times and size, which is all that Git can do without the filter. A pointer tells for certain.
func (c *Clone) isUnedited(entry indexEntry, absolute string, isTouched bool) bool {
	const longestPointer = 1024
	if !isTouched {
		return true
	}
	objects, err := c.reader()
	if err != nil {
		return false
	}
	blob, _ := objects.read(entry.hash, longestPointer)
	match := lfsPointer.FindSubmatch(blob)
	if match == nil {
		return false
	}
	file, err := os.Open(absolute)
	if err != nil {
		return false
	}
	defer func() { _ = file.Close() }()
	sum := sha256.New()
	_, err = io.Copy(sum, file)
	return err == nil && hex.EncodeToString(sum.Sum(nil)) == string(match[1])
}

// touchedFiles are those whose times or size differ from the index. Git also doubts a file that is as new as the index,
// and would run its filter to make sure. It does not doubt against a copy of the index that is dated later.
func (c *Clone) touchedFiles() (map[string]bool, error) {
	found, err := c.layout()
	if err != nil {
		return nil, err
	}
	index, err := c.copyIndex(found, time.Hour)
	if err != nil {
		return nil, err
	}
	names, err := c.editedFiles(c.Home.Dir(), []string{"GIT_INDEX_FILE=" + index})
	touched := map[string]bool{}
	for _, name := range names {
		touched[name] = true
	}
	return touched, err
}
