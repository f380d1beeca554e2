package render

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/gobwas/glob"

	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
)

// Path is Render for a Dir that may also be a file, or "-" for stdin.
func Path(ctx context.Context, request Request, stdin io.Reader) (*Rendering, error) {
	path := request.Dir
	info, _ := os.Stat(path)
	switch {
	case path != "-" && info != nil && info.IsDir():
		return Render(ctx, request)
	case strings.HasSuffix(path, ".jsonnet") && info != nil:
		request.Dir = filepath.Dir(path)
		request.Source = request.Source.Copy()
		request.Source.Set(manifest.At("directory", "include"), glob.QuoteMeta(filepath.Base(path)))
		return Render(ctx, request)
	}
	if given, err := os.Stat(request.Snapshot); err == nil && info != nil && os.SameFile(given, info) {
		return nil, fmt.Errorf("%s: the snapshot is the file to render", path)
	}
	if path != "-" && request.Root != "" && isSymlink(path) {
		if _, err := Confine(request.Root, path); err != nil {
			return nil, err
		}
	}
	name, data, err := manifest.ReadInput(path, stdin)
	if err != nil {
		return nil, err
	}
	file, err := manifest.Parse(name, data)
	if err != nil {
		return nil, err
	}
	objects, err := objectsOf(file)
	return &Rendering{Objects: objects, Type: Directory}, err
}
