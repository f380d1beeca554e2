package cli

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/vks-cmp/vks-cmp/internal/manifest"
	"github.com/vks-cmp/vks-cmp/internal/workspace"
	"github.com/vks-cmp/vks-cmp/internal/yamledit"
)

// editMode is what patch and fix do with their result. The default is to print it.
type editMode struct{ write, check bool }

func addEditMode(command *cobra.Command) *editMode {
	mode := &editMode{}
	command.Flags().BoolVarP(&mode.write, "write", "w", false, "edit the files in place")
	command.Flags().BoolVar(&mode.check, "check", false, "print a diff, and exit 1 if anything would change")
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

func (a *app) deliver(ctx context.Context, mode editMode, files []workspace.Edited) {
	for i, file := range files {
		switch {
		case ctx.Err() != nil || (mode.write || mode.check) && !file.Changed():
		case mode.check:
			a.print(file.Diff())
			a.found()
		case mode.write:
			if err := yamledit.Overwrite(file.Name, file.Old, file.New); err != nil {
				a.fail(err)
			} else {
				a.note("wrote %s", file.Name)
			}
		case len(files) == 1:
			a.out.Write(file.New)
		default:
			// Several files make one stream, so one encoding.
			text, _ := manifest.DecodeText(file.Name, file.New)
			if i > 0 && !strings.HasPrefix(text, "---") {
				a.print("---\n")
			}
			a.print(strings.TrimSuffix(text, "\n") + "\n")
		}
	}
}
