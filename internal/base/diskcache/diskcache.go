// Package diskcache keeps texts between runs, in a private directory of bounded size. Any failure is only a miss.
package diskcache

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

// Store is safe for concurrent use, also by several processes.
type Store struct {
	dir, edition string
	limit        int64
	// isReady makes the directory once, and makes room in it.
	isReady func() bool
	written atomic.Int64
}

// Open touches no file. A Store of another edition finds none of this one's texts. The files take at most limit bytes.
func Open(dir, edition string, limit int64) *Store {
	s := &Store{dir: dir, edition: edition, limit: limit}
	s.isReady = sync.OnceValue(s.prepare)
	return s
}

func (s *Store) pathOf(key []byte) string {
	hash := sha256.Sum256(append([]byte(s.edition+"\x00"), key...))
	return filepath.Join(s.dir, hex.EncodeToString(hash[:]))
}

// checksumOf covers the name too, so that no entry passes for another.
func checksumOf(path string, text []byte) []byte {
	hash := sha256.Sum256(append([]byte(filepath.Base(path)), text...))
	return hash[:]
}

// Get returns what Put has stored under a key.
func (s *Store) Get(key []byte) (text string, isFound bool) {
	path := s.pathOf(key)
	data, err := os.ReadFile(path)
	if err != nil || len(data) < sha256.Size || !bytes.Equal(data[:sha256.Size], checksumOf(path, data[sha256.Size:])) {
		return "", false
	}
	// The entries that were used last are the last to go.
	_ = os.Chtimes(path, time.Time{}, time.Now())
	return string(data[sha256.Size:]), true
}

// Put stores a text, unless this run has filled its half of the limit. A reader takes a half-written file for a damaged one.
func (s *Store) Put(key []byte, text string) {
	if s.written.Add(int64(sha256.Size+len(text))) > s.limit/2 || !s.isReady() {
		return
	}
	path := s.pathOf(key)
	_ = os.WriteFile(path, append(checksumOf(path, []byte(text)), text...), 0o600)
}

// prepare leaves the earlier runs the other half.
func (s *Store) prepare() bool {
	if errors.Join(os.MkdirAll(s.dir, 0o700), os.Chmod(s.dir, 0o700)) != nil {
		return false
	}
	entries, err := os.ReadDir(s.dir)
	var files []fs.FileInfo
	for _, entry := range entries {
		// The user may have named a directory that has other files.
		if info, err := entry.Info(); err == nil && len(entry.Name()) == hex.EncodedLen(sha256.Size) {
			files = append(files, info)
		}
	}
	slices.SortFunc(files, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	var size int64
	for _, file := range files {
		if size += file.Size(); size > s.limit/2 {
			_ = os.Remove(filepath.Join(s.dir, file.Name()))
		}
	}
	return err == nil
}
