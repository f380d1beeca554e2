package workspace

import (
	"bytes"
	"path/filepath"

	"github.com/aymanbagabas/go-udiff"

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
	return cluster.Scrub(udiff.Unified(name, name, old, current), documents...)
}
