package full

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/spf13/cobra"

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

func (a *app) printOrWrite(ctx context.Context, mode editMode, result sourceedit.Result) error {
	a.printNotes(result)
	printsFiles := !mode.write && !mode.check && !mode.diff
	if !printsFiles && ctx.Err() == nil && len(result.Faults) == 0 && !slices.ContainsFunc(result.Files, sourceedit.File.Changed) {
		a.Note("no file needs a change")
	}
	if mode.write {
		return a.write(ctx, result.Files)
	}
	for i, file := range result.Files {
		switch {
		case mode.check && !file.Changed():
		case mode.check:
			a.Print(file.Diff(a.redact))
			a.Found()
		case mode.diff:
			a.Print(file.Diff(a.redact))
		case len(result.Files) == 1:
			a.Print(string(file.New.Data))
		default:
			// Several files make one stream, so they need one encoding.
			text := file.New.Text
			if i > 0 && !strings.HasPrefix(text, "---") {
				a.Print("---\n")
			}
			a.Print(strings.TrimSuffix(text, "\n") + "\n")
		}
	}
	return nil
}

func (a *app) write(ctx context.Context, files []sourceedit.File) error {
	written, err := sourceedit.Write(ctx, files)
	for _, name := range written {
		a.Note("wrote %s", name)
	}
	return err
}
