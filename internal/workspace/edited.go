package workspace

import (
	"bytes"
	"path/filepath"
	"strings"

	"github.com/pmezard/go-difflib/difflib"

	"github.com/vks-cmp/vks-cmp/internal/cluster"
	"github.com/vks-cmp/vks-cmp/internal/manifest"
)

// Edited is a file's bytes before and after a command.
type Edited struct {
	Name     string
	Old, New []byte
}

// Changed reports whether there is anything to write.
func (e Edited) Changed() bool { return !bytes.Equal(e.Old, e.New) }

// Diff is the change as a unified diff for a CI log, so without secrets.
func (e Edited) Diff() string {
	old, _ := manifest.DecodeText(e.Name, e.Old)
	current, _ := manifest.DecodeText(e.Name, e.New)
	var documents []*manifest.Object
	if file, err := manifest.ParseTemplate(e.Name, e.Old); err == nil {
		documents, _ = file.Objects()
		for _, document := range file.Documents {
			documents = append(documents, manifest.New(document.Value, e.Name))
		}
	}
	name := filepath.ToSlash(e.Name)
	// Writing to a string cannot fail.
	diff, _ := difflib.GetUnifiedDiffString(difflib.UnifiedDiff{A: diffLines(old), B: diffLines(current), FromFile: name, ToFile: name, Context: 3})
	return cluster.Scrub(diff, documents...)
}

func diffLines(text string) []string { return difflib.SplitLines(strings.TrimSuffix(text, "\n")) }
