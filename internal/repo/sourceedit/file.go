package sourceedit

import (
	"bytes"
	"context"
	"strings"

	"github.com/pmezard/go-difflib/difflib"

	"github.com/vks-cmp/vks-cmp/internal/base/filetree"
	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/base/report"
	"github.com/vks-cmp/vks-cmp/internal/base/safefile"
	"github.com/vks-cmp/vks-cmp/internal/vks/redact"
)

// File is a file's content before and after a command.
type File struct {
	Name     string
	Old, New manifest.Content
}

// Changed reports whether there is anything to write.
func (f File) Changed() bool { return !bytes.Equal(f.Old.Data, f.New.Data) }

// Diff is the change as a unified diff for a CI log. Each line is masked after it was compared.
func (f File) Diff(v redact.Policy) string {
	old, current := f.Old.Text, f.New.Text
	name := report.Line(strings.ReplaceAll(f.Name, `\`, "/"))
	// Writing to a string cannot fail.
	diff, _ := difflib.GetUnifiedDiffString(difflib.UnifiedDiff{A: diffLines(old), B: diffLines(current), Context: 3})
	mask := v.Lines(f.Name, old, current)
	var out strings.Builder
	out.WriteString("--- " + name + "\n+++ " + name + "\n")
	for line := range strings.Lines(diff) {
		if line[0] != '@' {
			line = report.Disarm(line[:1] + mask(line[1:]))
		}
		out.WriteString(line)
	}
	return out.String()
}

func diffLines(text string) []string { return difflib.SplitLines(strings.TrimSuffix(text, "\n")) }

// Result is what a command has to write, and what it has to say.
type Result struct {
	Files []File
	Notes []string
	// Faults are about files that are left as they are. The others are still written.
	Faults []error
}

// Write writes the files that change, all or none, and returns their names.
func Write(ctx context.Context, files []File) (written []string, err error) {
	var changes []safefile.Change
	for _, file := range files {
		if file.Changed() {
			changes = append(changes, safefile.Change{Path: file.place(), Old: file.Old.Data, New: file.New.Data})
			written = append(written, file.Name)
		}
	}
	if err := safefile.Write(ctx, changes...); err != nil {
		return nil, err
	}
	return written, nil
}

// ByHand is the error of an edit that the user has to make, with the YAML for it.
func ByHand(place *manifest.Error, snippets ...string) error {
	block := strings.Join(snippets, "\n")
	if strings.Contains(block, redact.Hidden) {
		block += "# " + redact.Hidden + " stands for a value; " + redact.Hint + "\n"
	}
	return &manifest.Error{
		File:    place.File,
		Line:    place.Line,
		Message: place.Message + "; nothing is edited. Set these fields by hand:",
		Block:   block,
	}
}

// place is where the file is written. One that was read through a link inside its repository is edited under its own name.
func (f File) place() string {
	if target, err := filetree.Locate(f.Name).Real(); err == nil && f.Old.Data != nil {
		return target.String()
	}
	return f.Name
}
