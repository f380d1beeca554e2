package patch

import (
	"cmp"
	"context"
	"io"

	"github.com/vks-cmp/vks-cmp/internal/repo/sourceedit"
)

// Paths patches the files that the paths name, and those below them. The result's files are those that were named or hold an
// Application.
func (p *Patcher) Paths(ctx context.Context, paths []string, stdin io.Reader) (all sourceedit.Result) {
	applications := 0
	for input := range p.repos.Files(paths, stdin, "argoproj.io/v1", "kind: Application") {
		var result Result
		err := cmp.Or(ctx.Err(), input.Err)
		if err == nil {
			result, err = p.File(ctx, input.Content)
		}
		applications += result.Applications
		all.Notes = append(all.Notes, result.Notes...)
		switch {
		case ctx.Err() != nil:
			return sourceedit.Result{}
		case err != nil:
			all.Faults = append(all.Faults, err)
		case input.Named || result.Applications > 0:
			all.Files = append(all.Files, sourceedit.File{Name: input.Name, Old: input.Content, New: result.Content})
		}
	}
	if applications+len(all.Faults) == 0 {
		all.Notes = append(all.Notes, "found no Application or ApplicationSet")
	}
	return all
}
