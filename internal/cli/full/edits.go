package full

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/base/yamlsplice"
	"github.com/vks-cmp/vks-cmp/internal/repo/sourceedit"
)

// editMode is what patch and fix do with their result. The default is to print it.
type editMode struct {
	write, check bool
	// diff makes the default a diff.
	diff bool
}

func addEditMode(cmd *cobra.Command) *editMode {
	mode := &editMode{}
	cmd.Flags().BoolVarP(&mode.write, "write", "w", false, "edit the files in place")
	cmd.Flags().BoolVar(&mode.check, "check", false, "print a diff, and exit 1 if anything would change")
	return mode
}

func (m editMode) validate(paths []string) error {
	switch {
	case m.write && m.check:
		return errors.New("--write and --check exclude each other")
	case m.write && slices.Contains(paths, "-"):
		return errors.New("--write cannot edit stdin; leave it out to print the result")
	}
	return nil
}

// printNotes prints a result's notes and faults.
func (a *app) printNotes(result sourceedit.Result) {
	a.Notes(result.Notes)
	for _, fault := range result.Faults {
		a.Fail(fault)
	}
}

func (a *app) printOrWrite(ctx context.Context, mode editMode, result sourceedit.Result) {
	a.printNotes(result)
	if mode.write {
		a.write(ctx, result.Files)
		return
	}
	for i, file := range result.Files {
		switch {
		case ctx.Err() != nil || mode.check && !file.Changed():
		case mode.check:
			a.Print(file.Diff(a.redact))
			a.Found()
		case mode.diff:
			a.Print(file.Diff(a.redact))
		case len(result.Files) == 1:
			a.Print(string(file.New))
		default:
			// Several files make one stream, so one encoding.
			text, _ := manifest.DecodeText(file.Name, file.New)
			if i > 0 && !strings.HasPrefix(text, "---") {
				a.Print("---\n")
			}
			a.Print(strings.TrimSuffix(text, "\n") + "\n")
		}
	}
}

// write writes no file if one has changed since it was read: an edit may span several.
func (a *app) write(ctx context.Context, files []sourceedit.File) {
	files = slices.DeleteFunc(slices.Clone(files), func(file sourceedit.File) bool { return !file.Changed() })
	for _, file := range files {
		if err := yamlsplice.Holds(file.Name, file.Old); err != nil {
			a.Fail(err)
			return
		}
	}
	for _, file := range files {
		if ctx.Err() != nil {
			return
		} else if err := yamlsplice.Overwrite(file.Name, file.Old, file.New); err != nil {
			a.Fail(err)
		} else {
			a.Note("wrote %s", file.Name)
		}
	}
}
