package repo

import (
	"cmp"
	"io"
	"iter"
	"slices"

	"github.com/vks-cmp/vks-cmp/internal/base/filetree"
	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
)

// Input is a file that the user named, or that was found below a directory.
type Input struct {
	manifest.Content
	Named bool
	// Err says why the file may not be read, or could not be.
	Err           error
	file          filetree.Path
	isOnlyChanged bool
}

func load(file filetree.Path, isNamed bool) Input {
	content, err := file.ReadText()
	return Input{Content: content, Named: isNamed, Err: err, file: file}
}

// isWanted is false for a file that the user did not name, and that mentions none of the words.
func (i Input) isWanted(words []string) bool { return i.Named || i.Err != nil || i.Mentions(words...) }

// Files yields, once each, the files that the paths name, and those below them that mention one of the words.
func (r *Repos) Files(paths []string, stdin io.Reader, words ...string) iter.Seq[Input] {
	return func(yield func(Input) bool) {
		seen := pathSet{}
		for _, typed := range paths {
			found, err := r.workspace().locate(typed, stdin)
			inputs := r.filesBelow(found, words...)
			if !found.IsDir() {
				named := load(found, true)
				named.Err = cmp.Or(err, named.Err)
				inputs = slices.Values([]Input{named})
			}
			for input := range inputs {
				isFirst := !seen[input.file.Key()]
				seen.addKeys(input.file)
				if isFirst && !yield(input) {
					return
				}
			}
		}
	}
}

func (s Scope) filesBelow(dir filetree.Path, words ...string) iter.Seq[Input] {
	return func(yield func(Input) bool) {
		found, err := s.list(dir)
		if err != nil && !yield(Input{Err: err, file: dir}) {
			return
		}
		for _, file := range slices.Concat(found.files, found.packaged) {
			if input := load(file, false); input.isWanted(words) && !yield(input) {
				return
			}
		}
	}
}
