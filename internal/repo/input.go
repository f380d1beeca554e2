package repo

import (
	"cmp"
	"io"
	"iter"
	"path/filepath"
	"slices"

	"github.com/vks-cmp/vks-cmp/internal/argocd/render"
	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
)

// Input is a file that the user named, or that was found below a directory.
type Input struct {
	manifest.Content
	Named bool
	// Err says why the file may not be read, or could not be.
	Err error
}

// reader reads each file once. Of those that the user did not name, it takes only the ones that mention one of its words.
type reader struct {
	stdin io.Reader
	words []string
	seen  map[string]bool
}

// read takes a file that may not lead out of boundary. One that the user named has none but its repository.
func (r *reader) read(path, boundary string) (Input, bool) {
	if !r.isFirst(RealPath(path)) {
		return Input{}, false
	}
	return r.load(path, boundary)
}

func (r *reader) isFirst(realPath string) bool {
	wasSeen := r.seen[realPath]
	r.seen[realPath] = true
	return !wasSeen
}

// load is read for a file that may have been read already. It may run side by side.
func (r *reader) load(path, boundary string) (Input, bool) {
	input := Input{Content: manifest.Content{Name: path}, Named: boundary == ""}
	if boundary == "" && path != "-" {
		boundary = render.GitRoot(filepath.Dir(path))
	}
	if boundary != "" {
		_, input.Err = render.Confine(boundary, path)
	}
	if input.Err == nil {
		name, data, err := manifest.ReadInput(path, r.stdin)
		input.Content, input.Err = manifest.NewContent(name, data), err
	}
	return input, input.Named || input.Err != nil || input.Mentions(r.words...)
}

func boundaryOf(dir string) string { return cmp.Or(render.GitRoot(dir), dir) }

// Files yields the files that the paths name, and those below them that mention one of the words.
func (s Scope) Files(paths []string, stdin io.Reader, words ...string) iter.Seq[Input] {
	r := &reader{stdin, words, map[string]bool{}}
	return func(yield func(Input) bool) {
		for _, path := range paths {
			files, boundary := []string{path}, ""
			if IsDir(path) {
				tree, err := s.walk(path)
				if err != nil && !yield(Input{Err: err}) {
					return
				}
				files, boundary = slices.Concat(tree.Files, tree.Packaged), boundaryOf(path)
			}
			for _, file := range files {
				if input, wanted := r.read(file, boundary); wanted && !yield(input) {
					return
				}
			}
		}
	}
}

// readInside reads a file that may not lead out of its repository. One that cannot be read is empty.
func readInside(boundary, path string) manifest.Content {
	if _, err := render.Confine(boundary, path); err != nil {
		return manifest.Content{Name: path}
	}
	data, _ := manifest.ReadFile(path, manifest.MaxManifestBytes)
	return manifest.NewContent(path, data)
}
