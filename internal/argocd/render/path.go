package render

import (
	"context"
	"fmt"
	"strings"

	"github.com/gobwas/glob"

	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
)

// Path is Render for a Dir that may also be a file.
func Path(ctx context.Context, request Request) (*Rendering, error) {
	file := request.Dir
	switch {
	case file.IsDir():
		return Render(ctx, request)
	case strings.HasSuffix(file.Base(), ".jsonnet") && file.Exists():
		request.Dir = file.Dir()
		request.Source = request.Source.Copy()
		request.Source.Set(manifest.At("directory", "include"), glob.QuoteMeta(file.Base()))
		return Render(ctx, request)
	case file.Key() == request.SnapshotKey:
		return nil, fmt.Errorf("%s: the snapshot is the file to render", file)
	}
	parsed, err := file.Parse(nil)
	if err != nil {
		return nil, err
	}
	objects, err := objectsOf(parsed)
	return &Rendering{Objects: objects, Type: Directory}, err
}
