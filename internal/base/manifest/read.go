package manifest

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Limits on input. docs/limits.md states them.
const (
	MaxManifestBytes = 64 << 20
	MaxSnapshotBytes = 300 << 20
	maxNesting       = 200
	maxAliasBytes    = 16 << 20
)

// Stdin is the name that messages give to standard input.
const Stdin = "<stdin>"

// ReadFile returns a file's bytes, refusing more than limit.
func ReadFile(path string, limit int64) ([]byte, error) { return ReadFileAs(path, path, limit) }

// ReadFileAs is ReadFile for a path that messages call name.
func ReadFileAs(name, path string, limit int64) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, FileError(name, err)
	}
	defer func() { _ = file.Close() }()
	info, err := file.Stat()
	switch {
	case err != nil:
		return nil, FileError(name, err)
	case info.Size() > limit:
		return nil, TooLarge(name, limit)
	case !info.Mode().IsRegular():
		return Read(name, file, limit)
	}
	data := make([]byte, info.Size())
	_, err = io.ReadFull(file, data)
	return data, FileError(name, err)
}

// ReadInput returns the name and bytes of a file of manifests, or of stdin for "-".
func ReadInput(path string, stdin io.Reader) (name string, data []byte, err error) {
	if path == "-" {
		data, err = Read(Stdin, stdin, MaxManifestBytes)
		return Stdin, data, err
	}
	data, err = ReadFile(path, MaxManifestBytes)
	return path, data, err
}

// CheckNotLFS refuses the stub that Git LFS leaves in the place of a file.
func CheckNotLFS(name string, data []byte) error {
	if !bytes.HasPrefix(data, []byte("version https://git-lfs.github.com/spec/")) {
		return nil
	}
	return &Error{
		File:    name,
		Line:    1,
		Message: "a Git LFS pointer, not the file itself; run `git lfs pull`, or enable LFS for the repository in Argo CD",
	}
}

// Read returns a stream's bytes, refusing more than limit.
func Read(name string, stream io.Reader, limit int64) ([]byte, error) {
	// Chunks, because a growing buffer would hold twice the limit before refusing.
	var chunks [][]byte
	for total := int64(0); total <= limit; {
		chunk := make([]byte, 256<<10)
		n, err := io.ReadFull(stream, chunk)
		chunks, total = append(chunks, chunk[:n]), total+int64(n)
		isAtEnd := errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF)
		if isAtEnd && total <= limit {
			return bytes.Join(chunks, nil), nil
		}
		if err != nil && total <= limit {
			return nil, FileError(name, err)
		}
	}
	return nil, TooLarge(name, limit)
}

// TooLarge is the refusal of input past a size limit.
func TooLarge(name string, limit int64) error {
	return &Error{File: name, Message: fmt.Sprintf("larger than the limit of %d MiB", limit>>20)}
}

// FileError words an operating system's error as "path: cause". It keeps nil.
func FileError(path string, err error) error {
	if err == nil {
		return nil
	}
	if pathError := new(fs.PathError); errors.As(err, &pathError) {
		err = pathError.Err
	}
	return &Error{File: path, Message: err.Error(), cause: err}
}

// Decode reads UTF-8, or what a byte order mark announces, as Argo CD does. Parse reports what is no text.
func Decode(data []byte) string {
	// The decoder does not fail: a bad unit of UTF-16 becomes U+FFFD.
	text, _, _ := transform.String(unicode.BOMOverride(transform.Nop), string(data))
	return text
}

// Content is a file as it was read: its bytes for an edit, and its text for everything else.
type Content struct {
	Name string
	Data []byte
	// Text is Data as UTF-8 without a byte order mark.
	Text string
}

// NewContent decodes a file's bytes.
func NewContent(name string, data []byte) Content { return Content{name, data, Decode(data)} }

// Mentions reports whether the text holds any of the words.
func (c Content) Mentions(words ...string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(c.Text, word) })
}

// Load reads and parses one file of manifests.
func Load(path string) (*File, error) {
	data, err := ReadFile(path, MaxManifestBytes)
	if err != nil {
		return nil, err
	}
	return Parse(path, data)
}
